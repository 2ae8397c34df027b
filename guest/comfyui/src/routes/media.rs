//! The media proxy. A body flows from ComfyUI to the reader without entering the plugin.

use dsh_wasm_sdk::http::header::{self, HeaderName};
use dsh_wasm_sdk::http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use dsh_wasm_sdk::{Error, Result, routes};

use crate::media::{Address, File};
use crate::server::{Server, segment};
use crate::{Comfy, thumbnails};

const ASKED: [HeaderName; 3] = [header::RANGE, header::IF_RANGE, header::IF_NONE_MATCH];
const ANSWERED: [HeaderName; 5] = [
    header::CONTENT_LENGTH,
    header::CONTENT_RANGE,
    header::CONTENT_TYPE,
    header::ETAG,
    header::LAST_MODIFIED,
];

#[derive(serde::Deserialize)]
struct Query {
    /// These three are the older way to name a file.
    prompt: Option<String>,
    node: Option<String>,
    index: Option<usize>,
    /// The `ETag` of the picture that a thumbnail must show.
    v: Option<String>,
}

pub async fn media(comfy: &Comfy, request: Request) -> Result<Response> {
    let (server, file) = (comfy.server(), locate(comfy, &request).await?);
    let (method, path) = (request.method().clone(), Server::view_path(&file));
    let fetching = async {
        let response = server
            .send(method.clone(), &path, only(&ASKED, request.headers()), &Default::default)
            .await?;
        match response.status() {
            StatusCode::NOT_MODIFIED | StatusCode::RANGE_NOT_SATISFIABLE => Ok(response),
            _ => server.successful(&path, response).await,
        }
    };
    let mut response = fetching.await.map_err(|error| file.failure(&error))?;

    let mut headers = only(&ANSWERED, response.headers());
    let limit = server.settings().max_media_bytes as u64;
    let length =
        headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
    if method == Method::GET
        && !request.headers().contains_key(header::RANGE)
        && length.is_some_and(|it| it > limit)
    {
        let message = format!(
            "{} is larger than comfyui.maxMediaBytes ({limit}). Raise that, read it in ranges, or save it with --out.",
            file.filename
        );
        return Err(Error::with_status(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    const UNKNOWN: &str = "application/octet-stream";
    if headers.get(header::CONTENT_TYPE).is_none_or(|it| it == UNKNOWN) {
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static(file.mime_type().unwrap_or(UNKNOWN)),
        );
    }
    let name = segment(&file.filename).to_string().replace("%2E", ".");
    headers
        .insert(header::CONTENT_DISPOSITION, format!("inline; filename*=UTF-8''{name}").parse()?);
    headers.insert(header::ACCEPT_RANGES, HeaderValue::from_static("bytes"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, max-age=3600"));
    *response.headers_mut() = headers;
    Ok(response)
}

pub async fn thumbnail(comfy: &Comfy, request: Request) -> Result<Response> {
    let (file, Query { v, .. }) = (locate(comfy, &request).await?, routes::query(&request)?);
    let caching =
        if v.is_some() { "private, max-age=31536000, immutable" } else { "private, max-age=60" };
    let mut response =
        routes::answer("image/jpeg", thumbnails::get(&comfy.server(), &file, v).await?);
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static(caching));
    Ok(response)
}

async fn locate(comfy: &Comfy, request: &Request) -> Result<File> {
    if let Some(file) = routes::query::<Address>(request)?.file()? {
        return Ok(file);
    }
    let Query { prompt, node, index, .. } = routes::query(request)?;
    let (prompt_id, node) =
        prompt.zip(node).ok_or_else(|| Error::invalid("Give file, or prompt and node."))?;
    let media = match comfy.server().history(&prompt_id).await.map_err(Error::upstream)? {
        Some(entry) => Some(entry.end().media),
        None => match comfy.assets.get(&prompt_id)? {
            Some(asset) => Some(asset.media),
            None => comfy.tracker().run(&prompt_id)?.and_then(|run| Some(run.end?.media)),
        },
    };
    let found = media
        .into_iter()
        .flatten()
        .find(|it| it.node == node && it.index == index.unwrap_or_default());
    found.map(|media| media.file).ok_or_else(|| Error::not_found("That job has no such file."))
}

fn only(names: &[HeaderName], headers: &HeaderMap) -> HeaderMap {
    names.iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}
