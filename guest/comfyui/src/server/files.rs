//! The files that a server holds: looking at them, and adding one.

use std::collections::HashMap;
use std::rc::Rc;

use dsh_wasm_sdk::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use dsh_wasm_sdk::{Blob, Error};
use serde::Deserialize;

use super::{Cause, MAX_JSON_BYTES, Result, Server};
use crate::media::File;

/// What the server says about a file without sending it.
pub struct Served {
    pub etag: Option<String>,
    pub size: Option<u64>,
}

impl Server {
    pub fn view_path(file: &File) -> String {
        format!("/view?{}", file.query("filename"))
    }

    pub async fn look_at(&self, file: &File) -> Result<Served> {
        let path = Self::view_path(file);
        let response = self.send(Method::HEAD, &path, HeaderMap::new(), &Default::default).await?;
        let response = self.successful(&path, response).await?;
        let text = |name| response.headers().get(name)?.to_str().ok();
        Ok(Served {
            etag: text(header::ETAG).map(Into::into),
            size: text(header::CONTENT_LENGTH).and_then(|size| size.parse().ok()),
        })
    }

    /// A whole file, outside the plugin's memory.
    pub async fn download(&self, file: &File) -> Result<Blob> {
        let path = Self::view_path(file);
        let blob = self.get_body(&path).await?.into_blob(self.settings().max_media_bytes).await;
        blob.map_err(|failure| self.error(&path, Cause::Transport(failure)))
    }

    pub async fn start_of(&self, file: &File, bytes: usize) -> dsh_wasm_sdk::Result<Vec<u8>> {
        let path = Self::view_path(file);
        let headers =
            HeaderMap::from_iter([(header::RANGE, format!("bytes=0-{}", bytes - 1).parse()?)]);
        let response = self.send(Method::GET, &path, headers, &Default::default).await?;
        Ok(self.read(&path, self.successful(&path, response).await?.into_body(), bytes).await?)
    }

    /// Sends a form. A name that another file has is changed by the server.
    pub async fn upload(&self, content_type: &str, form: Blob) -> dsh_wasm_sdk::Result<File> {
        const PATH: &str = "/upload/image";
        #[derive(Deserialize)]
        struct Stored {
            name: String,
            subfolder: Option<String>,
        }
        let (form, headers) = (
            Rc::new(form),
            HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_str(content_type)?)]),
        );
        let sending = async {
            let response = self.send(Method::POST, PATH, headers, &|| form.clone().into()).await?;
            let body = self.successful(PATH, response).await?.into_body();
            self.parse::<Stored>(PATH, &self.read(PATH, body, MAX_JSON_BYTES).await?)
        };
        match sending.await {
            Ok(stored) => {
                Ok(File::within(&stored.subfolder.unwrap_or_default(), &stored.name, "input"))
            }
            Err(error) if error.status() == Some(StatusCode::PAYLOAD_TOO_LARGE) => {
                Err(Error::with_status(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    "The file is larger than ComfyUI takes. Shrink it, or start ComfyUI with a higher --max-upload-size.",
                ))
            }
            Err(error) => Err(Error::upstream(error)),
        }
    }

    /// ComfyUI looks for saved checkpoints and VAEs in its output folder too, after its model folders.
    pub async fn output_folder(&self) -> Option<String> {
        let folders: HashMap<String, Vec<String>> =
            self.get("/internal/folder_paths").await.ok()?;
        let parents = |kind: &'static str| {
            let paths = folders.get(kind).map_or(&[][..], Vec::as_slice).iter().skip(1);
            paths.filter_map(move |path| path.strip_suffix(kind)?.strip_suffix(['/', '\\']))
        };
        parents("checkpoints")
            .rfind(|parent| parents("vae").any(|it| it == *parent))
            .map(Into::into)
    }

    /// Whether its address is on this machine.
    pub fn is_local(&self) -> bool {
        let address = self.address.parse::<dsh_wasm_sdk::http::Uri>().unwrap_or_default();
        let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse::<std::net::IpAddr>().is_ok_and(|it| it.is_loopback())
    }

    /// TTS-Audio-Suite lists new voices only after this. Other servers answer 404.
    pub async fn rescan_voices(&self) {
        let _ = self.get_body("/api/tts-audio-suite/voice-library?refresh=1").await;
    }
}
