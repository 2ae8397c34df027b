//! Finding and starting the CLI.

use std::cell::RefCell;
use std::time::Duration;

use dsh_wasm_sdk::programs::{self, Command, Program};
use dsh_wasm_sdk::{Error, Result, files, task, text};

use crate::paths;
use crate::settings::Settings;

pub const KEY_SETTING: &str = "apiKeyEnv";
const SCRIPT: &str = r"node_modules\@tencent-ai\codebuddy-code\bin\codebuddy";
const VERSION_LIMIT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Engine {
    /// With the path that it was read from.
    version: RefCell<Option<(String, String)>>,
}

pub struct Found {
    pub path: String,
    environment: Vec<(String, String)>,
}

impl Engine {
    pub fn find(settings: &Settings) -> Result<Found> {
        let configured = &settings.codebuddy_path;
        let path = programs::find(&paths::expand(configured)).ok_or_else(|| {
            Error::unavailable(format!(
                "There is no program {configured}. Run `npm install -g @tencent-ai/codebuddy-code`, or set wb-chat.codebuddyPath."
            ))
        })?;
        let key =
            dsh_wasm_sdk::secret(KEY_SETTING).map(|key| (settings.api_key_env.trim().into(), key));
        Ok(Found { path, environment: Vec::from_iter(key) })
    }

    pub async fn version(&self, found: &Found) -> Option<String> {
        if let Some((_, version)) = self.version.borrow().as_ref().filter(|it| it.0 == found.path) {
            return Some(version.clone());
        }
        let program = found.start(vec!["--version".into()], paths::parent(&found.path), "").ok()?;
        let printed = async {
            loop {
                break match program.read().await? {
                    it if it.is_error => continue,
                    it => Some(it.bytes),
                };
            }
        };
        let version =
            text::cut(&String::from_utf8_lossy(&task::timeout(VERSION_LIMIT, printed).await??), 40);
        self.version.replace(Some((found.path.clone(), version.clone())));
        Some(version)
    }
}

impl Found {
    /// The message goes on its input, where no other user can see it and no option can hide in it.
    pub fn start(&self, mut arguments: Vec<String>, folder: &str, input: &str) -> Result<Program> {
        let mut program = self.path.clone();
        // On Windows npm installs a command as scripts for shells, and no shell may read the arguments.
        if !program.starts_with('/')
            && let Some(script) = programs::find(&files::join(paths::parent(&program), SCRIPT))
        {
            arguments.insert(0, script);
            program = "node".into();
        }
        let command = Command {
            program,
            arguments,
            folder: folder.into(),
            environment: self.environment.clone(),
        };
        let program = Program::start(&command).map_err(Error::unavailable)?;
        program.write(input.as_bytes());
        program.close_input();
        Ok(program)
    }
}
