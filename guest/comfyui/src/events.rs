//! What happens in the plugin, as a short log that pages follow and resume.

use std::collections::VecDeque;
use std::fmt::Write;

use serde_json::Value;
use tokio::sync::watch;

const MAX_KEPT: usize = 512;
/// Only the newest of each of these matters, so a slow reader skips the others.
const PASSING: [&str; 4] = ["progress", "preview", "queue", "server"];

pub struct Events(watch::Sender<Log>);

#[derive(Default)]
struct Log {
    /// Tells this instance's numbers from an earlier one's.
    epoch: u64,
    last: u64,
    /// The newest event that has been dropped for room.
    forgotten: u64,
    entries: VecDeque<(u64, &'static str, String)>,
}

pub struct Reader {
    log: watch::Receiver<Log>,
    /// `None` until the reader has been told to load everything afresh.
    seen: Option<u64>,
}

impl Events {
    pub fn new(epoch: u64) -> Self {
        Self(watch::Sender::new(Log { epoch, ..Log::default() }))
    }

    pub fn send(&self, kind: &'static str, data: Value) {
        self.0.send_modify(|log| {
            if PASSING.contains(&kind) {
                log.entries.retain(|entry| entry.1 != kind);
            }
            log.last += 1;
            log.entries.push_back((log.last, kind, data.to_string()));
            if log.entries.len() > MAX_KEPT {
                log.forgotten = log.entries.pop_front().map_or(0, |entry| entry.0);
            }
        });
    }

    pub fn readers(&self) -> usize {
        self.0.receiver_count()
    }

    /// Goes on after the event with this id, if that is still possible.
    pub fn reader(&self, last_id: Option<&str>) -> Reader {
        let log = self.0.borrow();
        let number =
            last_id.and_then(|id| id.strip_prefix(&format!("{}-", log.epoch))?.parse().ok());
        Reader { log: self.0.subscribe(), seen: number.filter(|number| *number <= log.last) }
    }
}

impl Reader {
    /// What is new, as server-sent events.
    pub fn take(&mut self) -> String {
        let log = self.log.borrow_and_update();
        let (Log { epoch, last, .. }, mut text) = (&*log, String::new());
        let Some(seen) = self.seen.replace(*last).filter(|seen| *seen >= log.forgotten) else {
            return format!("id: {epoch}-{last}\nevent: reset\ndata: {{}}\n\n");
        };
        for (number, kind, data) in log.entries.iter().filter(|entry| entry.0 > seen) {
            // Writing to a string cannot fail.
            let _ = write!(text, "id: {epoch}-{number}\nevent: {kind}\ndata: {data}\n\n");
        }
        text
    }

    /// False once there will be no more.
    pub async fn changed(&mut self) -> bool {
        self.log.changed().await.is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_resumes_while_it_can_and_is_reset_otherwise() {
        let events = Events::new(7);
        ["library", "progress", "progress"]
            .into_iter()
            .for_each(|kind| events.send(kind, 0.into()));
        assert_eq!(events.reader(Some("7-1")).take(), "id: 7-3\nevent: progress\ndata: 0\n\n");
        assert_eq!(events.reader(Some("7-3")).take(), "");
        (0..MAX_KEPT).for_each(|_| events.send("library", 0.into()));
        for id in [None, Some("7-1"), Some("6-500"), Some("7-9999")] {
            assert_eq!(events.reader(id).take(), "id: 7-515\nevent: reset\ndata: {}\n\n");
        }
    }
}
