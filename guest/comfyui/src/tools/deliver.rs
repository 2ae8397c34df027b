//! Hands a run's files to the caller: links or copies, and pictures for a model.

use dsh_wasm_sdk::http::Failure;
use dsh_wasm_sdk::{Audience, Call, Error, Result, SharedFile};
use futures::{StreamExt, stream};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use crate::media::Media;
use crate::picture;
use crate::runs::Tracker;
use crate::server::{Cause, Server};

pub const MAX_PICTURES: usize = 4;
const PARALLEL_FILES: usize = 4;

#[derive(Serialize)]
pub struct Delivered {
    /// Its `url` is a signed link where a page is served, else the local copy as a `file:` address.
    #[serde(flatten)]
    pub media: Media,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Why the file is not available.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    picture: Option<Result<Picture>>,
}

/// Its type and bytes.
type Picture = (&'static str, Vec<u8>);

/// `cached` names the nodes whose files are from an earlier run, and may be gone.
pub async fn deliver(
    tracker: &Tracker,
    media: &[Media],
    cached: &[String],
    pictures: usize,
    call: &Call,
) -> Vec<Delivered> {
    let mut pictures = if call.audience() == Audience::Model { pictures } else { 0 };
    let deliveries = media.iter().map(|media| {
        let show = pictures > 0 && media.file.mime_type().is_some_and(picture::is_readable);
        pictures -= usize::from(show);
        async move {
            let mut item = Delivered {
                media: Media { name: media.file.name(), url: String::new(), ..media.clone() },
                path: None,
                error: None,
                picture: None,
            };
            let filled = item.fill(&tracker.server, show, cached.contains(&media.node), call).await;
            item.path
                .iter()
                .chain(item.url())
                .for_each(|place| tracker.note_delivery(place, &media.file));
            item.error = filled.err().map(|error| error.to_string());
            item
        }
    });
    stream::iter(deliveries).buffered(PARALLEL_FILES).collect().await
}

/// The pictures for the model, and why any is not among them.
pub fn take_pictures(items: &mut [Delivered]) -> (Vec<Picture>, Vec<String>) {
    let (mut pictures, mut notes) = (Vec::new(), Vec::new());
    for item in items {
        match item.picture.take() {
            Some(Ok(picture)) => pictures.push(picture),
            Some(Err(error)) => {
                notes.push(format!("{} is not shown: {error}", item.media.file.filename))
            }
            None => {}
        }
    }
    (pictures, notes)
}

impl std::fmt::Display for Delivered {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place = self.error.as_ref().or(self.path.as_ref()).or(self.url());
        write!(formatter, "{}: {}", self.media.kind.name(), place.unwrap_or(&self.media.name))
    }
}

impl Delivered {
    fn url(&self) -> Option<&String> {
        Some(&self.media.url).filter(|url| !url.is_empty())
    }

    async fn fill(&mut self, server: &Server, show: bool, cached: bool, call: &Call) -> Result<()> {
        let (file, settings) = (&self.media.file, server.settings());
        let mut content = None;
        if show {
            match server.get_bytes(&Server::view_path(file), settings.max_media_bytes).await {
                Ok(bytes) => content = Some(bytes),
                Err(error) if error.is_not_found() => return Err(file.failure(&error)),
                Err(error) if matches!(error.cause, Cause::Transport(Failure::TooLarge(_))) => {
                    self.picture = Some(Err(Error::new("it is larger than comfyui.maxMediaBytes")));
                }
                Err(error) => self.picture = Some(Err(error.into())),
            }
        } else if cached
            && let Err(error) = server.look_at(file).await
            && error.is_not_found()
        {
            return Err(file.failure(&error));
        }

        let route = file.route();
        let sharing =
            call.share(SharedFile { name: file.filename.clone(), route, content: content.clone() });
        let scaling = async { Some(picture::for_model(content?).await) };
        let (location, picture) = futures::future::join(sharing, scaling).await;
        self.picture = self.picture.take().or(picture);
        let location = location?;
        let link = location
            .url
            .map(|url| with_origin(url, settings.media_host.trim().trim_end_matches('/')));
        self.media.url =
            link.or_else(|| location.path.as_deref().map(file_url)).unwrap_or_default();
        self.path = location.path;
        Ok(())
    }
}

fn with_origin(url: String, origin: &str) -> String {
    match url.splitn(4, '/').nth(3) {
        Some(path) if origin.contains("://") => format!("{origin}/{path}"),
        Some(path) if !origin.is_empty() => format!("http://{origin}/{path}"),
        _ => url,
    }
}

fn file_url(path: &str) -> String {
    const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?');
    let path = path.replace('\\', "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), RESERVED))
}
