//! Cells run in order, one at a time, whether or not anybody watches.

use std::rc::Rc;
use std::time::{Duration, Instant};

use dsh_wasm_sdk::{Job, stamp, task};
use serde_json::json;
use tokio::sync::watch;

use super::{SharedCell, Tab};
use crate::events::{Author, News};
use crate::ipynb::cell::{CellType, Status};
use crate::records::Execution;

const INTERRUPT_PATIENCE: Duration = Duration::from_secs(5);

pub struct Turn {
    pub cell: SharedCell,
    /// The user started it, and so can answer `input()`.
    pub is_attended: bool,
    /// It is no cell of the notebook.
    pub is_scratch: bool,
    interrupts: watch::Sender<u32>,
}

impl Turn {
    /// Returns once it has been interrupted more often than this.
    pub async fn interrupted(&self, times: u32) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.interrupts.subscribe().wait_for(|count| *count > times).await;
    }

    pub fn interrupts(&self) -> u32 {
        *self.interrupts.borrow()
    }
}

impl Tab {
    /// One that does not run, or is queued or running already, is passed over.
    pub fn enqueue(self: &Rc<Self>, cell: &SharedCell, by: Author) {
        if !cell.borrow().cell_type.runs()
            || cell.borrow().status.is_pending()
            || self.is_ended.get()
        {
            return;
        }
        cell.borrow_mut().status = Status::Queued;
        self.book.borrow_mut().typing = None;
        let is_scratch = self.find(&cell.borrow().id).is_err();
        let turn = Turn {
            cell: cell.clone(),
            is_attended: by == Author::User,
            is_scratch,
            interrupts: Default::default(),
        };
        self.report(&turn, News::Queued { cell_id: &cell.borrow().id });
        let mut runs = self.runs.borrow_mut();
        runs.is_trusted = true;
        runs.queue.push_back(turn);
        if !std::mem::replace(&mut runs.is_working, true) {
            task::spawn(self.clone().work(Job::new("a notebook's cell")));
        }
    }

    pub fn is_working(&self) -> bool {
        self.runs.borrow().is_working
    }

    pub fn current(&self) -> Option<SharedCell> {
        self.runs.borrow().current.as_ref().map(|turn| turn.cell.clone())
    }

    /// The running cell, or else the last that ran.
    pub fn latest(&self) -> Option<SharedCell> {
        self.runs.borrow().latest.clone()
    }

    /// False if the cell has not stopped in time. Its variables are then still there.
    pub async fn interrupt(&self) -> bool {
        let current = self.runs.borrow().current.clone();
        self.cancel_queue();
        let has_stopped = || {
            current
                .as_ref()
                .zip(self.runs.borrow().current.as_ref())
                .is_none_or(|(then, now)| !Rc::ptr_eq(then, now))
        };
        task::timeout(INTERRUPT_PATIENCE, self.until(has_stopped)).await.is_some()
    }

    /// The running cell too.
    pub(super) fn cancel_queue(&self) {
        let queue = std::mem::take(&mut self.runs.borrow_mut().queue);
        queue.iter().for_each(|turn| self.conclude(turn, Status::Cancelled));
        self.runs
            .borrow()
            .current
            .iter()
            .for_each(|turn| turn.interrupts.send_modify(|count| *count += 1));
    }

    pub(super) fn unqueue(&self, cell: &SharedCell) {
        let at = self.runs.borrow().queue.iter().position(|turn| Rc::ptr_eq(&turn.cell, cell));
        let turn = at.and_then(|at| self.runs.borrow_mut().queue.remove(at));
        turn.inspect(|turn| self.conclude(turn, Status::Cancelled));
    }

    async fn work(self: Rc<Self>, _job: Job) {
        while let Some(turn) = self.next_turn() {
            let (started, is_shell) =
                (Instant::now(), turn.cell.borrow().cell_type == CellType::Bash);
            let status = if is_shell {
                self.run_in_shell(&turn).await
            } else {
                self.run_in_kernel(&turn).await
            };
            self.runs.borrow_mut().current = None;
            if turn.cell.borrow().status == Status::Running {
                let (mut cell, duration_ms) =
                    (turn.cell.borrow_mut(), started.elapsed().as_millis() as u64);
                cell.duration_ms = Some(duration_ms);
                let execution = Execution {
                    exec_count: cell.exec_count,
                    status,
                    duration_ms,
                    finished_at: stamp::now_ms(),
                };
                self.book
                    .borrow_mut()
                    .executions
                    .extend((!turn.is_scratch).then(|| (cell.id.clone(), json!(execution))));
            }
            self.conclude(&turn, status);
            if status == Status::Error && !turn.is_scratch && !turn.cell.borrow().expects_error() {
                self.cancel_queue();
            }
            self.store_soon();
        }
        self.changed.send_replace(());
    }

    fn next_turn(&self) -> Option<Rc<Turn>> {
        let mut runs = self.runs.borrow_mut();
        runs.current = runs.queue.pop_front().map(Rc::new);
        runs.is_working = runs.current.is_some();
        runs.latest = runs.current.as_ref().map(|turn| turn.cell.clone()).or(runs.latest.take());
        runs.current.clone()
    }

    /// Gives the source that runs.
    pub(super) fn begin(&self, turn: &Turn) -> String {
        {
            let mut cell = turn.cell.borrow_mut();
            cell.clear();
            (cell.status, cell.starts) = (Status::Running, cell.starts + 1);
        }
        let cell = turn.cell.borrow();
        self.report(turn, News::Cleared { cell_id: &cell.id });
        self.report(turn, News::Started { cell_id: &cell.id, exec_count: None });
        self.touch_output(turn);
        self.changed.send_replace(());
        cell.source.clone()
    }

    fn conclude(&self, turn: &Turn, status: Status) {
        turn.cell.borrow_mut().status = status;
        let cell = turn.cell.borrow();
        self.report(
            turn,
            News::Done {
                cell_id: &cell.id,
                status,
                exec_count: cell.exec_count,
                duration_ms: cell.duration_ms,
            },
        );
        self.changed.send_replace(());
    }

    pub(super) fn touch_output(&self, turn: &Turn) {
        if !turn.is_scratch {
            self.touch(Some(&turn.cell));
        }
    }

    pub(super) fn report(&self, turn: &Turn, news: News) {
        if !turn.is_scratch {
            self.send(news);
        }
    }
}
