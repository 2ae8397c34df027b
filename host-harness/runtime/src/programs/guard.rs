//! The process between the harness and a program. It outlives a killed harness just long enough
//! to end all that the program has started.
//!
//! Its input is frames: a little-endian length and that many bytes for the program, or one of two
//! lengths that are orders. The end of its input ends the program.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::thread;

/// The binary that embeds the runtime must call [`guard`] for this first argument.
pub const GUARD_COMMAND: &str = "__guard";
pub(super) const CLOSE_INPUT: u32 = 0;
pub(super) const INTERRUPT: u32 = u32::MAX;

/// Gives the exit code.
pub fn guard(mut words: impl Iterator<Item = OsString>) -> i32 {
    let program = words.next().unwrap_or_default();
    let mut command = Command::new(&program);
    tree::prepare(command.args(words).stdin(Stdio::piped()));
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            eprintln!("Cannot start {}: {error}.", program.display());
            return 127;
        }
    };
    let (id, input, (writes, written)) = (child.id(), child.stdin.take(), channel::<Vec<u8>>());
    // A program that does not read must not keep this from seeing the end.
    thread::spawn(move || {
        input.map(|mut input| {
            written.iter().take_while(|it| !it.is_empty()).try_for_each(|it| input.write_all(&it))
        })
    });
    thread::spawn(move || {
        let (mut orders, mut length) = (std::io::stdin(), [0; 4]);
        while orders.read_exact(&mut length).is_ok() {
            match u32::from_le_bytes(length) {
                INTERRUPT => tree::interrupt(id),
                length => {
                    let mut bytes = vec![0; length as usize];
                    // The program may have closed its input.
                    orders
                        .read_exact(&mut bytes)
                        .map(|()| drop(writes.send(bytes)))
                        .unwrap_or_default();
                }
            }
        }
        tree::kill(id);
    });
    let code = child.wait().map_or(1, tree::code);
    tree::kill(id);
    tree::kill_orphans();
    code
}

#[cfg(unix)]
mod tree {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitStatus};

    use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};

    pub fn prepare(command: &mut Command) {
        // Orphans then become this process's children, whichever session they have made.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).unwrap_or_default();
        command.process_group(0);
    }

    fn signal(group: u32, signal: Signal) {
        Pid::from_raw(group as i32).map(|group| kill_process_group(group, signal));
    }

    pub fn interrupt(id: u32) {
        signal(id, Signal::INT);
    }

    pub fn kill(id: u32) {
        signal(id, Signal::KILL);
    }

    pub fn code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(128 + status.signal().unwrap_or(0))
    }

    /// Each death makes its children ours.
    pub fn kill_orphans() {
        let own = std::process::id().to_string();
        let child = |entry: std::fs::DirEntry| {
            let (id, stat) = (
                Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?,
                std::fs::read(entry.path().join("stat")).ok()?,
            );
            (String::from_utf8_lossy(&stat).rsplit(')').next()?.split(' ').nth(2)? == own)
                .then_some(id)
        };
        let children =
            || std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child);
        while children()
            .filter(|id| {
                kill_process(*id, Signal::KILL)
                    .and_then(|()| waitpid(Some(*id), WaitOptions::empty()))
                    .is_ok()
            })
            .count()
            > 0
        {}
    }
}

#[cfg(windows)]
mod tree {
    use std::os::windows::process::CommandExt;
    use std::process::{Command, ExitStatus};

    pub fn prepare(command: &mut Command) {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NO_WINDOW);
    }

    pub fn interrupt(_: u32) {}

    pub fn kill(id: u32) {
        // It may have ended already.
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
    }

    pub fn code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }

    pub fn kill_orphans() {}
}
