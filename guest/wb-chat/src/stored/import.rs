//! Copies one of WorkBuddy's conversations to where the CLI can resume it.
//!
//! Both programs only append, so the two files alone tell which of them has grown.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use dsh_wasm_sdk::{Error, Result, files, task};

use super::{COPIES, Original, granted};

const PIECE_BYTES: u64 = 1 << 20;

enum Copy {
    /// It has all of the original, and perhaps turns of its own.
    Whole,
    /// It is absent, or has nothing that the original lacks.
    Behind,
    Diverged,
}

impl Original {
    /// Gives the id of the copy. One with turns of its own is never replaced. `claim` keeps other
    /// turns away from a copy.
    pub async fn import(&self, slug: &str, claim: impl Fn(&str) -> Result<()>) -> Result<String> {
        let (folder, mut id, mut number) = (granted(COPIES).join(slug), self.id.clone(), 1);
        let failed = |cause| files::unwritten(&format!("a copy into wb-chat.{COPIES}"), &cause);
        loop {
            claim(&id)?;
            let target = folder.join(format!("{id}.jsonl"));
            match self
                .compare(&target)
                .await
                .map_err(|cause| Error::new(format!("Cannot read the conversation: {cause}.")))?
            {
                Copy::Whole => return Ok(id),
                Copy::Behind => {
                    let draft = target.with_extension("draft");
                    let copied = self.copy(&draft).await.and_then(|()| fs::rename(&draft, target));
                    return copied
                        .map(|()| id)
                        .inspect_err(|_| drop(fs::remove_file(draft)))
                        .map_err(failed);
                }
                Copy::Diverged => number += 1,
            }
            id = format!("{}-{number}", self.id);
        }
    }

    async fn compare(&self, target: &Path) -> io::Result<Copy> {
        let Some(mut copy) = files::optional(File::open(target))? else { return Ok(Copy::Behind) };
        let mut original = self.open()?;
        loop {
            let (ours, theirs) = (piece(&mut copy).await?, piece(&mut original).await?);
            match (ours.starts_with(&theirs), theirs.len() as u64 == PIECE_BYTES) {
                (true, true) => {}
                (true, false) => return Ok(Copy::Whole),
                (false, _) if theirs.starts_with(&ours) => return Ok(Copy::Behind),
                (false, _) => return Ok(Copy::Diverged),
            }
        }
    }

    async fn copy(&self, draft: &Path) -> io::Result<()> {
        draft.parent().map_or(Ok(()), fs::create_dir_all)?;
        let (mut original, mut copy, mut last) = (self.open()?, File::create(draft)?, b'\n');
        files::keep_private(&draft.to_string_lossy()).map_err(io::Error::other)?;
        while let bytes @ [.., end] = piece(&mut original).await?.as_slice() {
            copy.write_all(bytes)?;
            last = *end;
        }
        // The CLI's first line must not join one that is unfinished.
        if last != b'\n' {
            copy.write_all(b"\n")?;
        }
        copy.sync_all()
    }

    /// Without a byte order mark, with which the CLI would lose the first message.
    fn open(&self) -> io::Result<impl Read + use<>> {
        let (mut file, mut start) = (File::open(&self.file)?, Vec::new());
        (&file).take(3).read_to_end(&mut start)?;
        if start != "\u{feff}".as_bytes() {
            io::Seek::rewind(&mut file)?;
        }
        Ok(file)
    }
}

/// Other calls get a turn before each.
async fn piece(file: &mut impl Read) -> io::Result<Vec<u8>> {
    task::pause().await;
    let mut bytes = Vec::with_capacity(PIECE_BYTES as usize);
    file.take(PIECE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
