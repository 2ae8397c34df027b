//! Reads the rest of a request that was answered early. A client that is cut off while it still
//! sends never sees the answer, such as that its file is too large.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::Request;
use futures::{StreamExt, stream};
use tokio::runtime::Handle;

const PATIENCE: Duration = Duration::from_secs(10);

struct Draining(Option<BodyDataStream>, Handle);

pub async fn drain(request: Request) -> Request {
    request.map(|body| {
        if body.is_end_stream() {
            return body;
        }
        let draining = Draining(Some(body.into_data_stream()), Handle::current());
        Body::from_stream(
            stream::unfold(draining, async |mut draining| {
                let piece = draining.0.as_mut()?.next().await;
                draining.0.take_if(|_| !matches!(piece, Some(Ok(_))));
                Some((piece?, draining))
            })
            .fuse(),
        )
    })
}

impl Drop for Draining {
    fn drop(&mut self) {
        let Some(mut rest) = self.0.take() else { return };
        self.1.spawn(async move {
            tokio::time::timeout(PATIENCE, async { while let Some(Ok(_)) = rest.next().await {} })
                .await
        });
    }
}
