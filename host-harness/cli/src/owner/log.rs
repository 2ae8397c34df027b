//! The owner's log: two files of bounded size in the home.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use dsh_wasm_runtime::Home;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const MAX_BYTES: u64 = 4 << 20;

pub fn path(home: &Home) -> PathBuf {
    home.private().join("owner.log")
}

/// `DSH_WASM_LOG` sets our level. Libraries only warn, because their lower levels quote requests.
pub fn start(home: &Home) {
    let level = std::env::var("DSH_WASM_LOG").ok().and_then(|level| level.parse().ok());
    let filter = Targets::new()
        .with_default(Level::WARN)
        .with_target("dsh_wasm", level.unwrap_or(Level::INFO));
    let path = path(home);
    let layer =
        tracing_subscriber::fmt::layer().with_target(false).with_writer(move || Log(path.clone()));
    tracing_subscriber::registry().with(layer).with(filter).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

struct Log(PathBuf);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            fs::rename(&self.0, self.0.with_added_extension("old"))?;
        }
        File::options().create(true).append(true).open(&self.0)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
