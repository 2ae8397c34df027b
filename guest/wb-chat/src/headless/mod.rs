//! The transport that runs the CLI once for each message.

mod engine;
mod info;
mod output;
pub mod profiles;
mod skills;

use std::rc::Rc;

use dsh_wasm_sdk::programs::{self, Program};
use dsh_wasm_sdk::{Error, Result, task};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use self::engine::Found;
pub use self::engine::{Engine, KEY_SETTING};
use self::output::Output;
use self::skills::Skills;
use crate::settings::Settings;
use crate::stored::{Original, check_id};
use crate::turns::{Running, Turn};
use crate::views::{Event, Stopped};
use crate::{Chat, check_message, paths};

const MAX_ECHOED_CHARS: usize = 120;
const MAX_MODEL_BYTES: usize = 200;
const STREAMING: [&str; 4] = ["-p", "--output-format", "stream-json", "--include-partial-messages"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Message {
    task: String,
    /// What the engine may do. wb_chat_info lists the profiles.
    pub profile: Option<String>,
    /// The absolute path of the folder to work in.
    cwd: Option<String>,
    /// Empty is the engine's default.
    model: Option<String>,
    /// Continues this conversation, in the folder where it began.
    session_id: Option<String>,
    /// Continues the folder's last conversation.
    continue_session: Option<bool>,
    /// Continues a copy of one of WorkBuddy's conversations, in that one's own folder.
    wb_session: Option<WbSession>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WbSession {
    session_id: String,
}

/// A message that has passed every check. No process has started, and nothing has been copied.
pub struct Checked {
    settings: Rc<Settings>,
    engine: Found,
    pub task: String,
    pub profile: String,
    pub cwd: String,
    model: String,
    arguments: Vec<String>,
    skills: usize,
    /// The conversation, where it is known.
    claim: Option<String>,
    original: Option<Original>,
}

impl Chat {
    pub fn check_headless(&self, message: Message) -> Result<Checked> {
        let settings = self.settings()?;
        check_message(&message.task, settings.max_message_chars)?;
        let profile = message.profile.unwrap_or(settings.default_profile.clone());
        let permissions = profiles::find(&settings, &profile)?;
        let model = message.model.as_ref().unwrap_or(&settings.default_model).trim().to_owned();
        if model.starts_with('-')
            || model.contains(char::is_control)
            || model.len() > MAX_MODEL_BYTES
        {
            return Err(Error::invalid("That is not a model's id. Give one such as glm-5.3."));
        }
        let session_id = message.session_id.filter(|it| !it.is_empty());
        session_id.iter().try_for_each(|it| check_id(it))?;
        let original =
            message.wb_session.map(|it| self.stores.by_id(&it.session_id)).transpose()?;
        let own_cwd = original.as_ref().map(|it| it.cwd(&settings)).transpose()?;
        let cwd = paths::working_folder(&settings, own_cwd.or(message.cwd).as_deref())?;
        let skills = Skills::find(&settings.skill_context);

        let mut arguments = STREAMING.map(String::from).to_vec();
        arguments.extend(["--max-turns".into(), settings.max_turns.to_string()]);
        arguments.extend(permissions.arguments(&cwd, &skills.folders)?);
        for (option, value) in [("--model", &model), ("--append-system-prompt", &skills.prompt)] {
            arguments
                .extend([option.into(), value.clone()].into_iter().filter(|_| !value.is_empty()));
        }
        let claim = match (&original, session_id) {
            (Some(original), _) => Some(original.id.clone()),
            (None, Some(id)) => {
                arguments.extend(["--session-id".into(), id.clone()]);
                Some(id)
            }
            (None, None) if message.continue_session == Some(true) => {
                arguments.push("-c".into());
                self.stores.own_sessions(&paths::slug(&cwd), 1).pop().map(|it| it.session_id)
            }
            (None, None) => None,
        };
        let engine = Engine::find(&settings)?;
        Ok(Checked {
            settings,
            engine,
            task: message.task,
            profile,
            cwd,
            model,
            arguments,
            skills: skills.count,
            claim,
            original,
        })
    }

    pub async fn send_headless(&self, checked: Checked) -> Result<Rc<Turn>> {
        let Checked {
            settings,
            engine,
            task,
            profile,
            cwd,
            model,
            mut arguments,
            skills,
            claim,
            original,
        } = checked;
        let running = self.turns.begin(&settings, claim.as_deref().map(conversation))?;
        let mut imported_anew = false;
        if let Some(original) = &original {
            let copy =
                original.import(&paths::slug(&cwd), |id| running.claim(conversation(id))).await?;
            imported_anew = copy != original.id;
            arguments.extend(["--resume".into(), copy]);
        }
        let argv_echo = arguments.iter().map(|argument| match argument.chars().count() {
            chars if chars > MAX_ECHOED_CHARS => format!("<{chars} characters>"),
            _ => crate::mask::mask(argument),
        });
        let argv_echo = argv_echo.collect();
        let program = engine.start(arguments, &cwd, &task)?;
        let (turn, output) = (running.turn(), Output::new(profile.clone()));
        let resumed_wb_session = original.map(|it| it.id);
        turn.send(Event::Start {
            turn: turn.id.clone(),
            profile,
            cwd,
            model,
            resumed_wb_session,
            imported_anew,
            skills_injected: skills,
            argv_echo,
        });
        task::spawn(follow(running, settings, program, output));
        Ok(turn)
    }
}

fn conversation(id: &str) -> String {
    format!("the conversation {id}")
}

/// The engine exits with 0 after most failures, so only its lines are believed.
async fn follow(running: Running, settings: Rc<Settings>, program: Program, mut output: Output) {
    let mut outcome = None;
    let mut pass_on = |output: &mut Output| {
        for event in output.events.drain(..) {
            match &event {
                // Only this turn knows a new conversation's id yet.
                Event::Session { session_id } => drop(running.claim(conversation(session_id))),
                Event::Done(done) => outcome = Some(Ok(json!(done))),
                Event::Error { message } => outcome = Some(Err(Error::upstream(message))),
                _ => {}
            }
            running.send(event);
        }
    };
    let reading = async {
        while let Some(piece) = program.read().await {
            output.push(&piece.bytes, piece.is_error);
            pass_on(&mut output);
        }
    };
    let stopped =
        running.run(settings.request_timeout_ms, settings.detach_grace_ms, reading).await.err();
    program.kill();
    let code = program.wait().await;
    output.finish();
    pass_on(&mut output);
    let outcome = outcome.unwrap_or_else(|| {
        let message = match stopped {
            None => format!("The engine ended without a result, with the code {code}. Run `{}` in a terminal to see whether it is logged in.", settings.codebuddy_path),
            Some(Stopped::Timeout) => format!("The reply took more than {} ms. Ask for less, or raise wb-chat.requestTimeoutMs.", settings.request_timeout_ms),
            Some(_) => return Err(Error::new("The reply was stopped.")),
        };
        running.send(Event::Error { message: message.clone() });
        Err(Error::upstream(message))
    });
    running.send(Event::Exit { code, stopped });
    running.finish(outcome);
}

fn read_json<T: DeserializeOwned>(path: &str) -> Option<T> {
    serde_json::from_str(programs::read_text(path)?.trim_start_matches('\u{feff}')).ok()
}
