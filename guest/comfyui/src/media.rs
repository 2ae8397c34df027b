//! The files and texts that a run leaves on the server.

use comfyui_graph::Object;
use dsh_wasm_sdk::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::server::ServerError;

/// A node's files are numbered through these lists first, as old links expect.
const FIRST_LISTS: [&str; 4] = ["images", "videos", "gifs", "audio"];

const AREAS: [&str; 3] = ["output", "temp", "input"];

/// How a link names a file.
#[derive(Deserialize)]
pub struct Address {
    file: Option<String>,
    subfolder: Option<String>,
    #[serde(rename = "type")]
    area: Option<String>,
}

impl Address {
    /// `None` if it names none.
    pub fn file(self) -> Result<Option<File>, Error> {
        let area = self.area.as_deref().filter(|area| !area.is_empty()).unwrap_or("output");
        if !AREAS.contains(&area) {
            return Err(Error::invalid("type must be output, temp or input."));
        }
        let name = self.file.filter(|name| !name.is_empty());
        Ok(name.map(|name| File::within(&self.subfolder.unwrap_or_default(), &name, area)))
    }
}

/// The three parts by which ComfyUI names a file.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, schemars::JsonSchema)]
pub struct File {
    pub filename: String,
    #[serde(default)]
    pub subfolder: String,
    /// `output`, `temp` or `input`.
    #[serde(rename = "type")]
    pub area: String,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Image,
    Video,
    Audio,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Deserialize, Serialize, schemars::JsonSchema)]
pub struct Media {
    #[serde(flatten)]
    pub file: File,
    pub node: String,
    /// Among the files of its node.
    pub index: usize,
    pub kind: Kind,
    /// The version of the file, where that was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
    /// What a loader takes. This and the links are set only in answers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(!default, !skip_serializing_if)]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(!default, !skip_serializing_if)]
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thumbnail: Option<String>,
    /// Whatever else ComfyUI said about it, such as `format` or `frame_rate`.
    #[serde(flatten)]
    pub rest: Object,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Text {
    pub node: String,
    pub text: String,
}

impl File {
    /// A folder before the name moves into `subfolder`, because `/view` would drop it.
    pub fn within(subfolder: &str, path: &str, area: &str) -> Self {
        let (folder, filename) = path.rsplit_once('/').unwrap_or(("", path));
        let folders: Vec<_> = [subfolder, folder].into_iter().filter(|it| !it.is_empty()).collect();
        Self { filename: filename.into(), subfolder: folders.join("/"), area: area.into() }
    }

    /// From the name that a loader takes.
    pub fn from_name(name: &str) -> Self {
        let marked = AREAS
            .into_iter()
            .find_map(|area| Some((name.strip_suffix(&format!(" [{area}]"))?, area)));
        let (path, area) = marked.unwrap_or((name, "input"));
        Self::within("", path, area)
    }

    /// From a link to the media route.
    pub fn from_link(link: &str) -> Option<Self> {
        serde_urlencoded::from_str::<Address>(link.split_once("/media?")?.1).ok()?.file().ok()?
    }

    pub fn path(&self) -> String {
        if self.subfolder.is_empty() {
            self.filename.clone()
        } else {
            format!("{}/{}", self.subfolder, self.filename)
        }
    }

    /// The name that a loader takes.
    pub fn name(&self) -> String {
        if self.area == "input" { self.path() } else { format!("{} [{}]", self.path(), self.area) }
    }

    /// Its route, without the plugin's prefix.
    pub fn route(&self) -> String {
        format!("/media?{}", self.query("file"))
    }

    /// A link for the plugin's own pages.
    pub fn link(&self) -> String {
        format!("/comfyui{}", self.route())
    }

    /// Likewise, to a picture's thumbnail. With an `etag` a browser can keep it for good.
    pub fn thumbnail(&self, etag: Option<&str>) -> Option<String> {
        let version =
            etag.map(|etag| format!("&v={}", crate::server::segment(etag))).unwrap_or_default();
        let is_picture = self.mime_type().is_some_and(crate::picture::is_readable);
        is_picture.then(|| format!("/comfyui/thumbnail?{}{version}", self.query("file")))
    }

    /// A file that is gone is a 404; anything else is the server's trouble.
    pub fn failure(&self, error: &ServerError) -> Error {
        match (error.is_not_found(), self.area.as_str()) {
            (false, _) => Error::upstream(error),
            (true, "input") => {
                Error::not_found(format!("{} is not on the server. Upload it.", self.filename))
            }
            (true, _) => Error::not_found(format!(
                "{} is no longer on the server. To make it again, call comfyui_job with action free, then rerun.",
                self.filename
            )),
        }
    }

    /// The query that names it, with the file's name under `key`.
    pub fn query(&self, key: &str) -> String {
        let pairs = [(key, &self.filename), ("subfolder", &self.subfolder), ("type", &self.area)];
        serde_urlencoded::to_string(pairs).expect("pairs of strings always encode")
    }

    pub fn mime_type(&self) -> Option<&'static str> {
        Some(match self.filename.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "png" => "image/png",
            "jpg" | "jpeg" => "image/jpeg",
            "gif" => "image/gif",
            "webp" => "image/webp",
            "bmp" => "image/bmp",
            "tif" | "tiff" => "image/tiff",
            "avif" => "image/avif",
            "svg" => "image/svg+xml",
            "mp4" | "m4v" => "video/mp4",
            "webm" => "video/webm",
            "mov" => "video/quicktime",
            "mkv" => "video/x-matroska",
            "avi" => "video/x-msvideo",
            "mp3" => "audio/mpeg",
            "wav" => "audio/wav",
            "ogg" | "opus" => "audio/ogg",
            "flac" => "audio/flac",
            "m4a" => "audio/mp4",
            "aac" => "audio/aac",
            "glb" => "model/gltf-binary",
            "gltf" => "model/gltf+json",
            "obj" => "model/obj",
            "stl" => "model/stl",
            "usdz" => "model/vnd.usdz+zip",
            "fbx" | "ply" | "splat" | "spz" => "model/mesh",
            _ => return None,
        })
    }

    /// By the extension alone: ComfyUI lists videos under `images`, and node packs under `gifs`.
    pub fn kind(&self) -> Kind {
        match self.mime_type().and_then(|it| it.split('/').next()) {
            Some("image") => Kind::Image,
            Some("video") => Kind::Video,
            Some("audio") => Kind::Audio,
            _ => Kind::Other,
        }
    }
}

impl Media {
    pub fn new(file: File, node: &str, index: usize, rest: Object) -> Self {
        let (etag, name, url, thumbnail) = Default::default();
        Self { kind: file.kind(), file, node: node.into(), index, etag, name, url, thumbnail, rest }
    }

    /// For the plugin's own pages.
    pub fn link(&mut self) {
        (self.name, self.url) = (self.file.name(), self.file.link());
        self.thumbnail = self.file.thumbnail(self.etag.as_deref());
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Video => "video",
            Self::Audio => "audio",
            Self::Other => "other",
        }
    }
}

/// Gathers from a history entry's `outputs`. Saved files come before previews.
pub fn gather(outputs: &Object) -> (Vec<Media>, Vec<Text>) {
    let (mut media, mut texts) = (Vec::new(), Vec::new());
    for (node, lists) in outputs {
        let mut lists: Vec<_> = lists.as_object().into_iter().flatten().collect();
        lists.sort_by_key(|(key, _)| {
            FIRST_LISTS.iter().position(|it| it == key).unwrap_or(usize::MAX)
        });
        let first = media.len();
        for (key, list) in lists {
            for item in list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice) {
                if let Some((file, rest)) = as_file(key, item) {
                    media.push(Media::new(file, node, media.len() - first, rest));
                } else if let Some(text) = item.as_str() {
                    texts.push(Text { node: node.clone(), text: text.into() });
                } else if key == "text" && !item.is_null() {
                    texts.push(Text { node: node.clone(), text: item.to_string() });
                }
            }
        }
    }
    media.sort_by_key(|media| media.file.area != "output");
    (media, texts)
}

fn as_file(key: &str, item: &Value) -> Option<(File, Object)> {
    // A 3D preview gives a bare name.
    if let Some(path) = item.as_str().filter(|_| key != "text") {
        let file = File::within("", path, "output");
        return file.mime_type()?.starts_with("model/").then(|| (file, Object::new()));
    }
    let (subfolder, area) = (item["subfolder"].as_str(), item["type"].as_str());
    let file = File::within(
        subfolder.unwrap_or_default(),
        item["filename"].as_str()?,
        area.unwrap_or("output"),
    );
    let mut rest = item.as_object()?.clone();
    rest.retain(|key, _| {
        ![
            "filename",
            "subfolder",
            "type",
            "node",
            "index",
            "kind",
            "url",
            "path",
            "error",
            "name",
            "etag",
            "thumbnail",
        ]
        .contains(&key.as_str())
    });
    Some((file, rest))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn files_come_from_any_key_and_are_judged_by_their_names() {
        let file = |name, area| json!({"filename": name, "subfolder": "", "type": area});
        let outputs = json!({
            "1": {"images": [file("a.PNG", "temp")], "animated": [true]},
            "2": {"3d": [file("b.glb", "output")], "gifs": [file("c.mp4", "output")]},
            "3": {"result": ["3d/d.glb", null], "text": ["e.glb", 5]},
            "4": null,
        });
        let (media, texts) = gather(outputs.as_object().unwrap());
        let media: Vec<_> =
            media.iter().map(|it| (it.file.query("f"), it.index, it.kind)).collect();
        let expected = [
            ("f=c.mp4&subfolder=&type=output".into(), 0, Kind::Video),
            ("f=b.glb&subfolder=&type=output".into(), 1, Kind::Other),
            ("f=d.glb&subfolder=3d&type=output".into(), 0, Kind::Other),
            ("f=a.PNG&subfolder=&type=temp".into(), 0, Kind::Image),
        ];
        assert_eq!(media, expected);
        assert_eq!(texts.iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), ["e.glb", "5"]);
    }
}
