//! One cell in the kernel: its messages become its outputs.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::{Result, task};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::Tab;
use super::queue::Turn;
use crate::events::{News, Shown};
use crate::ipynb::cell::Status;
use crate::ipynb::output::{Bundle, Change, Content, Output};
use crate::kernel::{Channel, Exchange, Message};
use crate::refusal;

/// For what a cell's threads print after it has ended.
const AFTERMATH: Duration = Duration::from_secs(5);
/// An interrupt that lands outside the user's code gets no reply.
const REPLY_PATIENCE: Duration = Duration::from_millis(500);
/// Past this many messages of a cell, texts wait a moment, so that a flood makes few events.
const FLOOD: usize = 50;
pub const GATHERING: Duration = Duration::from_millis(15);
const RICHEST_FIRST: [&str; 9] = [
    "text/html",
    "image/svg+xml",
    "image/png",
    "image/jpeg",
    "image/gif",
    "text/latex",
    "text/markdown",
    "application/json",
    "text/plain",
];

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    cell_id: String,
    prompt: String,
    password: bool,
    #[serde(skip)]
    header: Value,
}

impl Tab {
    pub(super) async fn run_in_kernel(self: &Rc<Self>, turn: &Rc<Turn>) -> Status {
        let Some(ready) = task::until(turn.interrupted(0), self.ready_kernel())
            .await
            .filter(|_| turn.interrupts() == 0)
        else {
            return Status::Cancelled;
        };
        let code = self.begin(turn);
        let kernel = match ready {
            Ok(kernel) => kernel,
            Err(error) => {
                self.output(turn, Content::error(error.code(), error.to_string()), None);
                return Status::Error;
            }
        };
        if let Some(folder) = kernel.destination.take() {
            kernel
                .quietly(&format!("enter(bytes.fromhex('{}').decode())", hex::encode(folder)))
                .await;
        }
        self.set_busy(true);
        let content = json!({"code": code, "silent": false, "store_history": !turn.is_scratch, "user_expressions": {}, "allow_stdin": turn.is_attended, "stop_on_error": false});
        let mut exchange = kernel.request(Channel::Shell, "execute_request", content).await;
        let (mut reply, mut is_idle, mut has_begun, mut passed_on, mut count) =
            (None::<Value>, false, false, 0, 0);
        while reply.is_none() || !is_idle {
            // The kernel ignores an interrupt until it has begun.
            if has_begun && turn.interrupts() > passed_on {
                passed_on = turn.interrupts();
                kernel.interrupt().await;
            }
            let other = async {
                match () {
                    () if is_idle && passed_on > 0 => task::sleep(REPLY_PATIENCE).await,
                    () if has_begun => turn.interrupted(passed_on).await,
                    () => std::future::pending().await,
                }
            };
            let message = match task::until(other, exchange.messages.recv()).await {
                Some(Some(message)) => message,
                None if !is_idle => continue,
                _ => break,
            };
            count += 1;
            let mut batch = vec![message];
            if count > FLOOD && batch[0].kind() == "stream" {
                task::sleep(GATHERING).await;
                batch.extend(std::iter::from_fn(|| exchange.messages.try_recv().ok()));
            }
            for message in joined(batch) {
                match message.kind() {
                    "execute_reply" => reply = Some(message.content),
                    "status" => is_idle = message.content["execution_state"] == "idle",
                    kind => {
                        has_begun |= kind == "execute_input";
                        self.hear(turn, message);
                    }
                }
            }
        }
        self.drop_question();
        self.set_busy(false);
        if !is_idle && turn.interrupts() == 0 {
            self.output(
                turn,
                Content::error(
                    "KernelDied",
                    "The kernel ended during this cell, and its variables are gone.",
                ),
                None,
            );
        }
        task::spawn(self.clone().aftermath(turn.clone(), exchange));
        match reply {
            Some(reply) if reply["status"] == "ok" => Status::Ok,
            _ if turn.interrupts() > 0 => Status::Cancelled,
            _ => Status::Error,
        }
    }

    async fn aftermath(self: Rc<Self>, turn: Rc<Turn>, mut exchange: Exchange) {
        let starts = turn.cell.borrow().starts;
        let listening = async {
            while let Some(message) = exchange.messages.recv().await
                && turn.cell.borrow().starts == starts
            {
                self.hear(&turn, message);
            }
        };
        task::timeout(AFTERMATH, listening).await;
    }

    fn hear(self: &Rc<Self>, turn: &Turn, message: Message) {
        let (kind, cell_id) = (message.kind().to_owned(), turn.cell.borrow().id.clone());
        let Message { header, content, .. } = message;
        match kind.as_str() {
            "execute_input" if !turn.is_scratch => {
                let mut cell = turn.cell.borrow_mut();
                (cell.exec_count, cell.outputs.is_changed) =
                    (content["execution_count"].as_u64(), true);
                self.send(News::Started { cell_id: &cell_id, exec_count: cell.exec_count });
            }
            "clear_output" if content["wait"] == true => {
                turn.cell.borrow_mut().outputs.clears_next = true
            }
            "clear_output" => {
                turn.cell.borrow_mut().outputs.clear();
                self.report(turn, News::Cleared { cell_id: &cell_id });
            }
            "input_request" => {
                let question = Question {
                    cell_id,
                    prompt: content["prompt"].as_str().unwrap_or_default().into(),
                    password: content["password"] == true,
                    header,
                };
                self.send(News::Asked(&question));
                self.runs.borrow_mut().question = Some(question);
            }
            "update_display_data" => self.update_display(content),
            _ => {
                let display_id = content["transient"]["display_id"].as_str().map(String::from);
                Content::read(&kind, content)
                    .into_iter()
                    .for_each(|content| self.output(turn, content, display_id.clone()));
            }
        }
    }

    pub(super) fn output(
        self: &Rc<Self>,
        turn: &Turn,
        content: Content,
        display_id: Option<String>,
    ) {
        if !turn.cell.borrow().cell_type.runs() {
            return;
        }
        let changes = turn.cell.borrow_mut().outputs.add(content, display_id);
        let cell = turn.cell.borrow();
        let (cell_id, blocks) = (cell.id.as_str(), &cell.outputs.blocks);
        for change in &changes {
            let news = match change {
                Change::Cleared => News::Cleared { cell_id },
                Change::Appended { block, .. } | Change::Added(block) => {
                    match (&blocks[*block].content, change) {
                        (Content::Stream { name, .. }, Change::Appended { erase, text, .. }) => {
                            News::Appended { cell_id, out_id: *block, name, text, erase: *erase }
                        }
                        (Content::Stream { .. }, _) => continue,
                        (Content::Display { data, metadata }, _) => {
                            News::Display(shown(cell_id, *block, data, metadata))
                        }
                        (Content::Result { data, metadata }, _) => {
                            News::Result(shown(cell_id, *block, data, metadata))
                        }
                        (Content::Error { ename, evalue, traceback }, _) => {
                            News::Error { cell_id, out_id: *block, ename, evalue, traceback }
                        }
                    }
                }
            };
            self.report(turn, news);
        }
        self.touch_output(turn);
        if !cell.status.is_pending() {
            self.store_soon();
        }
    }

    /// In every block with that id, whichever cell has it.
    pub(super) fn update_display(self: &Rc<Self>, fields: Value) {
        let id = fields["transient"]["display_id"].as_str().map(String::from);
        let (Some(_), Some(Content::Display { data, metadata })) =
            (&id, Content::read("display_data", fields))
        else {
            return;
        };
        for shared in self
            .cells()
            .iter()
            .filter(|cell| cell.borrow().outputs.blocks.iter().any(|it| it.display_id == id))
        {
            self.touch(Some(shared));
            let cell = &mut *shared.borrow_mut();
            cell.outputs.is_changed = true;
            for Output { out_id, content, .. } in
                cell.outputs.blocks.iter_mut().filter(|it| it.display_id == id)
            {
                *content = Content::Display { data: data.clone(), metadata: metadata.clone() };
                self.send(News::Update(shown(&cell.id, *out_id, &data, &metadata)));
            }
            self.store_soon();
        }
    }

    pub async fn answer(&self, value: String) -> Result<()> {
        let asked = self.drop_question().zip(self.live_kernel());
        let (question, kernel) =
            asked.ok_or_else(|| refusal(409, "NO_QUESTION", "No cell is waiting for input."))?;
        kernel
            .answer(Channel::Stdin, "input_reply", &question.header, json!({"value": value}))
            .await;
        Ok(())
    }

    fn drop_question(&self) -> Option<Question> {
        let question = self.runs.borrow_mut().question.take();
        question.inspect(|_| self.send(News::Answered))
    }
}

pub fn richest(data: &Bundle) -> &str {
    RICHEST_FIRST
        .into_iter()
        .find(|mime| data.contains_key(*mime))
        .or(data.keys().next().map(String::as_str))
        .unwrap_or_default()
}

fn shown<'a>(cell_id: &'a str, out_id: usize, data: &'a Bundle, metadata: &'a Bundle) -> Shown<'a> {
    Shown { cell_id, out_id, mime: richest(data), data, metadata }
}

/// Texts of one stream that follow each other become one.
fn joined(mut messages: Vec<Message>) -> Vec<Message> {
    messages.dedup_by(|next, first| {
        let is_same = [&next, &first].iter().all(|it| it.kind() == "stream")
            && next.content["name"] == first.content["name"];
        if let (true, Some(Value::String(text)), Some(more)) =
            (is_same, first.content.get_mut("text"), next.content["text"].as_str())
        {
            text.push_str(more);
        }
        is_same
    });
    messages
}
