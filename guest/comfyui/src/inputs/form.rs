//! The form that ComfyUI's upload route takes. It is made outside the plugin, which never holds the file.

use std::convert::Infallible;

use dsh_wasm_sdk::{Offload, Result, bail};
use futures::FutureExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::uploads::Size;
use crate::picture;

pub const BUILD: Offload<Origin, Form> = Offload::new("upload-form", build);

#[derive(Deserialize, Serialize)]
pub enum Origin {
    /// A file's bytes. Outside a subfolder, the start of its hash joins its name.
    File { path: String, subfolder: String },
    /// A browser's form, whose names are kept.
    Form { content_type: String },
}

#[derive(Deserialize, Serialize)]
pub struct Form {
    pub content_type: String,
    pub subfolder: String,
    /// SHA-256.
    pub hash: String,
    pub size: Option<Size>,
}

fn build(origin: Origin, bytes: Vec<u8>) -> Result<(Form, Vec<u8>)> {
    let (path, subfolder, content, marked) = match origin {
        Origin::File { path, subfolder } => {
            (path, subfolder.clone(), bytes, subfolder.trim().is_empty())
        }
        Origin::Form { content_type } => {
            let Some(Ok((Some((name, content)), subfolder))) =
                read(&content_type, bytes).now_or_never()
            else {
                bail!("Expected a multipart form with a file in the field image.");
            };
            (name, subfolder, content, false)
        }
    };
    if content.is_empty() {
        bail!("{path} is empty. Choose another file.");
    }
    let subfolder = subfolder.trim().replace('\\', "/").trim_matches('/').to_owned();
    if subfolder.contains("..") || subfolder.contains(|it: char| it.is_control() || it == ':') {
        bail!("{subfolder:?} is not a folder inside ComfyUI's input folder. Use a plain name.");
    }
    let hash = format!("{:x}", Sha256::digest(&content));
    let name = name(&path, marked.then(|| &hash[..10]));
    // No file holds its own hash.
    let field = format!("--{hash}\r\nContent-Disposition: form-data; name=");
    let head = format!(
        "{field}\"subfolder\"\r\n\r\n{subfolder}\r\n{field}\"image\"; filename=\"{name}\"\r\n\r\n"
    );
    let body = [head.as_bytes(), &content, format!("\r\n--{hash}--\r\n").as_bytes()].concat();
    let content_type = format!("multipart/form-data; boundary={hash}");
    Ok((Form { content_type, subfolder, hash, size: picture::size(&content) }, body))
}

/// The file's name and bytes, and the subfolder.
async fn read(
    content_type: &str,
    bytes: Vec<u8>,
) -> multer::Result<(Option<(String, Vec<u8>)>, String)> {
    let stream = futures::stream::iter([Ok::<_, Infallible>(bytes)]);
    let mut form = multer::Multipart::new(stream, multer::parse_boundary(content_type)?);
    let (mut file, mut subfolder) = (None, String::new());
    while let Some(field) = form.next_field().await? {
        match (field.name(), field.file_name().map(str::to_owned)) {
            (Some("image"), Some(name)) => file = Some((name, field.bytes().await?.into())),
            (Some("subfolder"), _) => subfolder = field.text().await?,
            _ => {}
        }
    }
    Ok((file, subfolder))
}

/// A name that is safe in a header, and that ComfyUI serves: it refuses any with `..`.
fn name(path: &str, mark: Option<&str>) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.replace(|it: char| it.is_control() || r#"<>:"|?*;"#.contains(it), "_");
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let stem = stem[..stem.floor_char_boundary(180)].replace("..", "_");
    let stem =
        Some(stem.trim_matches(['.', ' '])).filter(|stem| !stem.is_empty()).unwrap_or("file");
    match mark.filter(|mark| !stem.ends_with(mark)) {
        Some(mark) => format!("{stem}_{mark}{extension}"),
        None => format!("{stem}{extension}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_name_and_content_make_a_form_that_reads_back(path in r#"([./\\"; \r\n]|猫|a){0,9}"#, content in r"(\r\n|--|a){1,9}") {
            let origin = Origin::File { path, subfolder: "猫/b".into() };
            let (form, body) = build(origin, content.clone().into()).unwrap();
            let (file, subfolder) = read(&form.content_type, body).now_or_never().unwrap().unwrap();
            let (name, read) = file.unwrap();
            prop_assert!(!name.contains("..") && !name.contains(['/', '\\']) && !name.starts_with('.'));
            prop_assert_eq!((read, subfolder), (content.into_bytes(), "猫/b".into()));
        }
    }
}
