//! Numbered server-sent events, kept so that a reader can resume.

use std::collections::VecDeque;
use std::fmt::Display;

use futures::{Stream, stream};
use tokio::sync::watch;

pub struct Log(watch::Sender<Kept>);

struct Kept {
    last: u64,
    /// The newest event that has been dropped for room.
    forgotten: u64,
    frames: VecDeque<Frame>,
    bytes: usize,
    max_events: usize,
    max_bytes: usize,
    has_ended: bool,
}

struct Frame {
    number: u64,
    text: String,
}

/// An event without a number.
pub fn frame(name: &str, data: impl Display) -> String {
    format!("event: {name}\ndata: {data}\n\n")
}

impl Log {
    /// Its numbers start from the clock, so that no cursor from before a restart falls inside it.
    pub fn new(max_events: usize, max_bytes: usize) -> Self {
        Self::after(crate::stamp::now_ms() * 1000, max_events, max_bytes)
    }

    /// Its first event follows `last`.
    pub fn after(last: u64, max_events: usize, max_bytes: usize) -> Self {
        let (frames, forgotten) = (VecDeque::new(), last);
        Self(watch::Sender::new(Kept {
            last,
            forgotten,
            frames,
            bytes: 0,
            max_events,
            max_bytes,
            has_ended: false,
        }))
    }

    pub fn last(&self) -> u64 {
        self.0.borrow().last
    }

    /// The oldest cursor that can resume.
    pub fn forgotten(&self) -> u64 {
        self.0.borrow().forgotten
    }

    pub fn readers(&self) -> usize {
        self.0.receiver_count()
    }

    /// Returns when it has no reader.
    pub async fn deserted(&self) {
        self.0.closed().await;
    }

    /// `data` is one line.
    pub fn send(&self, name: &str, data: impl Display) {
        self.0.send_modify(|kept| {
            kept.last += 1;
            let text = format!("id: {}\n{}", kept.last, frame(name, data));
            kept.bytes += text.len();
            kept.frames.push_back(Frame { number: kept.last, text });
            while (kept.frames.len() > kept.max_events || kept.bytes > kept.max_bytes)
                && let Some(oldest) = kept.frames.pop_front()
            {
                kept.bytes -= oldest.text.len();
                kept.forgotten = oldest.number;
            }
        });
    }

    /// Takes back the events of this name, so that a slow reader skips them.
    pub fn withdraw(&self, name: &str) {
        self.0.send_if_modified(|Kept { frames, bytes, .. }| {
            frames.retain(|it| {
                it.text.lines().nth(1).and_then(|it| it.strip_prefix("event: ")) != Some(name)
            });
            *bytes = frames.iter().map(|it| it.text.len()).sum();
            false
        });
    }

    /// Readers get what is left, and then their streams end.
    pub fn end(&self) {
        self.0.send_modify(|kept| kept.has_ended = true);
    }

    /// The events after a cursor. A reader without one that can resume gets the [`frame`] that `gap`
    /// makes of the last number, and goes on from there.
    pub fn follow(
        &self,
        after: Option<u64>,
        gap: fn(u64) -> String,
    ) -> impl Stream<Item = String> + use<> {
        let mut log = self.0.subscribe();
        log.mark_changed();
        stream::unfold(Some((log, after)), move |reader| async move {
            let (mut log, seen) = reader?;
            log.changed().await.ok()?;
            let kept = log.borrow_and_update();
            let (last, goes_on) = (kept.last, !kept.has_ended);
            let text = match seen.filter(|seen| (kept.forgotten..=last).contains(seen)) {
                Some(seen) => {
                    let start = kept.frames.partition_point(|it| it.number <= seen);
                    kept.frames.range(start..).map(|it| it.text.as_str()).collect()
                }
                None => format!("id: {last}\n{}", gap(last)),
            };
            drop(kept);
            Some((text, goes_on.then_some((log, Some(last)))))
        })
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt};

    use super::*;

    #[test]
    fn a_reader_resumes_while_it_can_and_is_told_of_a_gap_otherwise() {
        let log = Log::after(70, 3, 1000);
        let read = |after| {
            Box::pin(log.follow(after, |last| frame("gap", last)))
                .next()
                .now_or_never()
                .flatten()
                .unwrap()
        };
        log.send("library", 1);
        log.send("server", false);
        log.withdraw("server");
        log.send("server", true);
        assert_eq!(read(Some(71)), "id: 73\nevent: server\ndata: true\n\n");
        assert_eq!(read(Some(73)), "");
        (0..3).for_each(|_| log.send("library", 2));
        for after in [None, Some(72), Some(5), Some(9999)] {
            assert_eq!(read(after), "id: 76\nevent: gap\ndata: 76\n\n");
        }
        log.end();
        assert_eq!(log.follow(Some(75), |_| String::new()).count().now_or_never(), Some(1));
    }
}
