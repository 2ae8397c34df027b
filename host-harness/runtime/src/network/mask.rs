//! Keeps a secret from coming back to the plugin in a gateway's "invalid key: …" page.

use bytes::Bytes;
use http::{HeaderMap, Response};
use http_body_util::{BodyExt, Full, Limited};

use crate::wasi::{HttpError, WasiBody};

/// A shorter secret would match ordinary content.
const MIN_SECRET_BYTES: usize = 6;
const MAX_ERROR_BODY_BYTES: usize = 16 << 20;

/// Drops headers that hold a secret, and stars it out in the body of any answer but a success.
pub async fn secrets(
    response: Response<WasiBody>,
    secrets: &[String],
) -> Result<Response<WasiBody>, HttpError> {
    let secrets: Vec<_> =
        secrets.iter().map(String::as_bytes).filter(|it| it.len() >= MIN_SECRET_BYTES).collect();
    if secrets.is_empty() {
        return Ok(response);
    }
    let (mut head, mut body) = response.into_parts();
    let clean = |value: &[u8]| secrets.iter().all(|secret| find(value, secret).is_none());
    let headers = head.headers.iter().filter(|(_, value)| clean(value.as_bytes()));
    head.headers =
        headers.map(|(name, value)| (name.clone(), value.clone())).collect::<HeaderMap>();

    if head.status.as_u16() >= 300 {
        let collected = Limited::new(body, MAX_ERROR_BODY_BYTES).collect().await;
        let mut bytes =
            Vec::from(collected.map_err(|_| HttpError::HttpResponseIncomplete)?.to_bytes());
        for secret in secrets {
            let mut rest = bytes.as_mut_slice();
            while let Some(start) = find(rest, secret) {
                let found;
                (found, rest) = rest[start..].split_at_mut(secret.len());
                found.fill(b'*');
            }
        }
        body = Full::new(Bytes::from(bytes)).map_err(HttpError::from).boxed_unsync();
    }
    Ok(Response::from_parts(head, body))
}

fn find(bytes: &[u8], secret: &[u8]) -> Option<usize> {
    bytes.windows(secret.len()).position(|window| window == secret)
}
