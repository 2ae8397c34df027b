//! An input whose text is a JSON list of `{file, …}`, as MiniMax's `media_state`. Each item is a parameter.

use serde_json::Value;

use super::Parameter;
use crate::Object;

const VIDEO_EXTENSIONS: [&str; 6] = ["mp4", "webm", "mov", "mkv", "avi", "m4v"];

pub fn read(value: &Value) -> Option<Vec<Object>> {
    let items: Vec<Object> = serde_json::from_str(value.as_str()?).ok()?;
    items.iter().all(|item| item.get("file").is_some_and(Value::is_string)).then_some(items)
}

/// One parameter for each item, like `whole` otherwise.
pub fn parameters(whole: &Parameter, items: &[Object]) -> Vec<Parameter> {
    let folder = items.first().and_then(|item| Some(item["file"].as_str()?.rsplit_once('/')?.0));
    let parameter = |(item, number): (&Object, usize)| Parameter {
        name: format!("media_{number}"),
        label: format!("{} {number}", whole.label),
        default: item.get("name").and_then(Value::as_str).unwrap_or_default().into(),
        upload: Some("media".into()),
        rest: folder.map(|folder| ("subfolder".into(), folder.into())).into_iter().collect(),
        ..whole.clone()
    };
    items.iter().zip(1..).map(parameter).collect()
}

/// `files` go onto `items` by position: `None` leaves an item as it is, and `""` removes it.
pub fn write(mut items: Vec<Object>, files: Vec<Option<String>>) -> Value {
    items.resize(items.len().max(files.len()), Object::new());
    for (item, file) in items.iter_mut().zip(files) {
        let Some(file) = file else { continue };
        if file.is_empty() {
            item.clear();
            continue;
        }
        let path = file.rsplit_once(" [").map_or(file.as_str(), |(path, _)| path);
        let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let kind = if VIDEO_EXTENSIONS.contains(&extension.as_str()) { "video" } else { "picture" };
        item.insert("name".into(), path.rsplit('/').next().into());
        item.insert("kind".into(), kind.into());
        item.insert("file".into(), file.into());
        for key in ["duration", "width", "height"] {
            item.entry(key).or_insert(Value::Null);
        }
    }
    items.retain(|item| !item.is_empty());
    Value::from(items).to_string().into()
}
