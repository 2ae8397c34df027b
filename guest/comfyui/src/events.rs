//! What happens in the plugin, as a short log that pages follow and resume.

use std::collections::VecDeque;
use std::fmt::Write;

use tokio::sync::watch;

const MAX_KEPT: usize = 512;
/// Only the newest of each of these matters, so a slow reader skips the others.
const PASSING: [&str; 4] = ["progress", "preview", "queue", "server"];

#[derive(serde::Serialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Event {
    /// The reader must load everything afresh.
    Reset,
    Server {
        connected: bool,
    },
    Queue {
        remaining: Option<u64>,
    },
    Run {
        prompt_id: String,
        workflow_id: Option<String>,
        workflow_name: String,
        status: &'static str,
        error: Option<String>,
    },
    Progress {
        prompt_id: String,
        node: Option<String>,
        value: Option<u64>,
        max: Option<u64>,
    },
    Preview {
        prompt_id: String,
        url: String,
    },
    Assets {
        change: &'static str,
        prompt_id: String,
    },
    Library,
    LoadArea,
    Jobs,
    Pack {
        slug: String,
    },
}

impl Event {
    /// Its kind, and its JSON.
    fn encoded(&self) -> (String, String) {
        let data = serde_json::json!(self);
        (data["kind"].as_str().unwrap_or_default().into(), data.to_string())
    }
}

pub struct Events(watch::Sender<Log>);

#[derive(Default)]
struct Log {
    /// Tells this instance's numbers from an earlier one's.
    epoch: u64,
    last: u64,
    /// The newest event that has been dropped for room.
    forgotten: u64,
    entries: VecDeque<(u64, String, String)>,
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

    pub fn send(&self, event: Event) {
        let (kind, data) = event.encoded();
        self.0.send_modify(|log| {
            if PASSING.contains(&kind.as_str()) {
                log.entries.retain(|entry| entry.1 != kind);
            }
            log.last += 1;
            log.entries.push_back((log.last, kind, data));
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
            let (kind, data) = Event::Reset.encoded();
            return format!("id: {epoch}-{last}\nevent: {kind}\ndata: {data}\n\n");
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
        [Event::Library, Event::Server { connected: false }, Event::Server { connected: true }]
            .into_iter()
            .for_each(|it| events.send(it));
        let resumed = "id: 7-3\nevent: server\ndata: {\"kind\":\"server\",\"connected\":true}\n\n";
        assert_eq!(events.reader(Some("7-1")).take(), resumed);
        assert_eq!(events.reader(Some("7-3")).take(), "");
        (0..MAX_KEPT).for_each(|_| events.send(Event::Library));
        for id in [None, Some("7-1"), Some("6-500"), Some("7-9999")] {
            assert!(events.reader(id).take().starts_with("id: 7-515\nevent: reset\n"));
        }
    }
}
