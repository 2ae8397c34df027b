//! Background tasks and time.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

/// Runs a future beside the current one. It goes on after the call that spawned it has answered.
pub fn spawn(future: impl Future<Output = ()> + 'static) {
    wit_bindgen::spawn_local(future);
}

/// Lets the plugin's other calls take a turn.
pub async fn pause() {
    sleep(Duration::from_nanos(1)).await;
}

pub async fn sleep(duration: Duration) {
    let nanoseconds = u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
    wasip3::clocks::monotonic_clock::wait_for(nanoseconds).await;
}

/// The result of `future`, or `None` if `stop` comes first. The loser is dropped.
pub async fn until<T>(stop: impl Future, future: impl Future<Output = T>) -> Option<T> {
    match select(pin!(future), pin!(stop)).await {
        Either::Left((value, _)) => Some(value),
        Either::Right(_) => None,
    }
}

/// The result of `future`, or `None` if it takes longer than `limit`.
pub async fn timeout<T>(limit: Duration, future: impl Future<Output = T>) -> Option<T> {
    until(sleep(limit), future).await
}
