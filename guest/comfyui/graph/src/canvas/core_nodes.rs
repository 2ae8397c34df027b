//! What the editor does for single classes of ComfyUI's own.

use serde_json::Value;

use super::model::{Node, Widget};
use crate::Input;

/// The editor fills in `%date:…%` and `%Node.widget%` in the `filename_prefix` of these.
const SAVERS: &[&str] = &[
    "CLIPSave",
    "LoraSave",
    "ModelSave",
    "Save3DAdvanced",
    "SaveAnimatedPNG",
    "SaveAnimatedWEBP",
    "SaveAudio",
    "SaveAudioAdvanced",
    "SaveAudioMP3",
    "SaveAudioOpus",
    "SaveGLB",
    "SaveGaussianSplat",
    "SaveImage",
    "SaveImageAdvanced",
    "SaveLatent",
    "SavePointCloud",
    "SaveSVGNode",
    "SaveVideo",
    "SaveWEBM",
    "VAESave",
];

pub fn fills_file_names(class_type: &str) -> bool {
    SAVERS.contains(&class_type)
}

/// The value of a widget that only the editor has, for `%Node.widget%`.
pub fn editors_value(node: &Node, name: &str) -> Option<Value> {
    // A control whose definition gives its default is named after that default.
    let control = node.widgets.windows(2).find(|pair| {
        pair[0]
            .input
            .is_some_and(|it| it.config.get("control_after_generate").is_some_and(|it| it == name))
    });
    match (node.class_type.as_ref(), name) {
        ("Note" | "MarkdownNote", "text") => Some(node.saved.widgets_values.value()[0].clone()),
        ("PrimitiveNode", "control_after_generate") => {
            node.saved.widgets_values.value().get(1).cloned()
        }
        ("PreviewAny" | "SaveText", "preview_mode") => Some(false.into()),
        ("PreviewAny" | "SaveText", "preview_text") => Some("".into()),
        (class, "audioUI") if class.contains("Audio") => Some("".into()),
        (_, "upload")
            if node.widgets.iter().any(|it| it.input.is_some_and(|it| it.upload().is_some())) =>
        {
            Some("image".into())
        }
        _ => control?[1].value.clone(),
    }
}

/// Whether the editor captures this input in the browser for each run: a 3D view, a camera or a microphone.
pub fn is_captured_live(input: &Input) -> bool {
    matches!(input.kind.as_str(), "WEBCAM" | "AUDIO_RECORD")
        || input.kind == "LOAD_3D" && input.name == "image"
}

pub fn adjust(node: &mut Node) {
    match node.class_type.as_ref() {
        "KSampler" | "KSamplerAdvanced" => {
            // The samplers had this prefix in the first versions.
            if let Some(Widget { value: Some(Value::String(name)), .. }) =
                node.widget_mut("sampler_name")
                && let Some(plain) = name.strip_prefix("sample_")
            {
                *name = plain.into();
            }
        }
        "CustomCombo" => {
            // It saves its choice, an index that is not trusted, and then its options.
            let saved: Vec<Value> = node.saved.widgets_values.parse().unwrap_or_default();
            let options = saved
                .get(2..)
                .filter(|options| !options.is_empty())
                .map_or(vec!["".into()], <[_]>::to_vec);
            let index = options.iter().position(|option| Some(option) == node.first_value());
            let widget = |name: String, value| Widget {
                name: name.into(),
                value: Some(value),
                ..Widget::default()
            };
            node.widgets.push(widget("index".into(), index.map_or((-1).into(), Value::from)));
            node.widgets.extend(
                options
                    .into_iter()
                    .zip(1..)
                    .map(|(option, number)| widget(format!("option{number}"), option)),
            );
        }
        _ => {}
    }
}
