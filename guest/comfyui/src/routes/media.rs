//! The media proxy. A body flows from ComfyUI to the reader without entering the plugin.

use dsh_wasm_sdk::http::header::{self, HeaderName};
use dsh_wasm_sdk::http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use dsh_wasm_sdk::{Error, Result, routes};

use crate::Comfy;
use crate::media::File;
use crate::server::{Server, ServerError, segment};

const ASKED: [HeaderName; 3] = [header::RANGE, header::IF_RANGE, header::IF_NONE_MATCH];
const ANSWERED: [HeaderName; 5] = [
    header::CONTENT_LENGTH,
    header::CONTENT_RANGE,
    header::CONTENT_TYPE,
    header::ETAG,
    header::LAST_MODIFIED,
];

/// A file by name, or in the older form by job, node and position.
#[derive(serde::Deserialize)]
struct Query {
    file: Option<String>,
    subfolder: Option<String>,
    #[serde(rename = "type")]
    area: Option<String>,
    prompt: Option<String>,
    node: Option<String>,
    index: Option<usize>,
}

pub async fn media(comfy: &Comfy, request: Request) -> Result<Response> {
    let (server, file) = (comfy.server(), locate(comfy, routes::query(&request)?).await?);
    let (method, path) = (request.method().clone(), Server::view_path(&file));
    let fetching = async {
        let response =
            server.send(method.clone(), &path, only(&ASKED, request.headers()), None).await?;
        match response.status() {
            StatusCode::NOT_MODIFIED | StatusCode::RANGE_NOT_SATISFIABLE => Ok(response),
            _ => server.successful(&path, response).await,
        }
    };
    let mut response = fetching.await.map_err(|error| failure(&file, &error))?;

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

/// A file that is gone is a 404; anything else is the server's trouble.
pub fn failure(file: &File, error: &ServerError) -> Error {
    if !error.is_not_found() {
        return Error::with_status(StatusCode::BAD_GATEWAY, error.to_string());
    }
    let message = format!(
        "{} is no longer on the server. To make it again, call comfyui_job with action free, then rerun.",
        file.filename
    );
    Error::with_status(StatusCode::NOT_FOUND, message)
}

async fn locate(comfy: &Comfy, query: Query) -> Result<File> {
    let bad = |message| Error::with_status(StatusCode::BAD_REQUEST, message);
    if let Some(filename) = query.file.filter(|name| !name.is_empty()) {
        let area = query.area.filter(|area| !area.is_empty()).unwrap_or_else(|| "output".into());
        if !["output", "temp", "input"].contains(&area.as_str()) {
            return Err(bad("type must be output, temp or input."));
        }
        return Ok(File::within(&query.subfolder.unwrap_or_default(), &filename, &area));
    }
    let (prompt_id, node) =
        query.prompt.zip(query.node).ok_or_else(|| bad("Give file, or prompt and node."))?;
    let entry = comfy.server().history(&prompt_id).await;
    let end = match entry
        .map_err(|error| Error::with_status(StatusCode::BAD_GATEWAY, error.to_string()))?
    {
        Some(entry) => Some(entry.end()),
        None => comfy.tracker().run(&prompt_id)?.and_then(|run| run.end),
    };
    let index = query.index.unwrap_or_default();
    let found = end
        .into_iter()
        .flat_map(|end| end.media)
        .find(|media| media.node == node && media.index == index);
    found
        .map(|media| media.file)
        .ok_or_else(|| Error::with_status(StatusCode::NOT_FOUND, "That job has no such file."))
}

fn only(names: &[HeaderName], headers: &HeaderMap) -> HeaderMap {
    names.iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}
