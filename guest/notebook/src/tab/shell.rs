//! A shell cell: a process of its own, which needs no Python.

use std::rc::Rc;
use std::time::Duration;

use dsh_wasm_sdk::programs::{self, Command, PrivateFile, Program};
use dsh_wasm_sdk::task;

use super::Tab;
use super::executing::GATHERING;
use super::queue::Turn;
use crate::ipynb::cell::Status;
use crate::ipynb::output::Content;
use crate::settings::Shell;

impl Tab {
    pub(super) async fn run_in_shell(self: &Rc<Self>, turn: &Turn) -> Status {
        let (source, limit) = (self.begin(turn), self.around.shared.settings().shell_timeout_ms);
        let running = task::timeout(Duration::from_millis(limit), self.run_script(turn, &source));
        let error = match task::until(turn.interrupted(0), running).await {
            None => return Status::Cancelled,
            Some(Some(Ok(0))) => return Status::Ok,
            Some(Some(Ok(code))) => {
                Content::error("ShellError", format!("It ended with exit code {code}."))
            }
            Some(Some(Err(cause))) => Content::error("ShellError", cause),
            Some(None) => Content::error(
                "ShellTimeout",
                format!("It was stopped after {limit} ms. Raise notebook.shellTimeoutMs."),
            ),
        };
        self.output(turn, error, None);
        Status::Error
    }

    async fn run_script(self: &Rc<Self>, turn: &Turn, source: &str) -> Result<i32, String> {
        let (program, options, extension, script): (_, &[_], _, _) =
            match self.around.shared.settings().shell {
                Shell::Pwsh => (
                    "pwsh",
                    &["-NoProfile", "-File"],
                    ".ps1",
                    format!("[Console]::OutputEncoding = [Text.Encoding]::UTF8\n{source}"),
                ),
                Shell::Auto if programs::find("bash").is_some() => {
                    ("bash", &[], ".sh", source.replace("\r\n", "\n"))
                }
                Shell::Bash => ("bash", &[], ".sh", source.replace("\r\n", "\n")),
                Shell::Auto | Shell::Cmd => {
                    ("cmd", &["/D", "/Q", "/C"], ".cmd", format!("chcp 65001 >nul\r\n{source}"))
                }
            };
        let file = PrivateFile::create(extension, script.as_bytes())?;
        let arguments = options.iter().map(ToString::to_string).chain([file.path()]).collect();
        let environment = self
            .live_kernel()
            .map(|kernel| kernel.candidate.environment.clone())
            .unwrap_or_default();
        let program = Program::start(&Command {
            program: program.into(),
            arguments,
            folder: self.cwd(),
            environment,
        })?;
        program.close_input();
        let mut unfinished = [Vec::new(), Vec::new()];
        while let Some(piece) = program.read().await {
            // A character may be cut between two pieces.
            let bytes = &mut unfinished[usize::from(piece.is_error)];
            bytes.extend(piece.bytes);
            let cut = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let text = String::from_utf8_lossy(bytes.drain(..bytes.len() - cut).as_slice()).into();
            self.output(
                turn,
                Content::Stream {
                    name: if piece.is_error { "stderr" } else { "stdout" }.into(),
                    text,
                },
                None,
            );
            task::sleep(GATHERING / 5).await;
        }
        Ok(program.wait().await)
    }
}
