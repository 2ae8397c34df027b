//! What a caller may pass to a loader: a workspace file, an earlier output, or a file on the server.

use comfyui_graph::{LoaderFile, nearest};
use dsh_wasm_sdk::{Call, Error, Result};

use super::form::Origin;
use super::uploads::{self, Size};
use crate::media::File;
use crate::runs::{Draft, Prepared, Workflow};
use crate::server::Freshness;
use crate::{Comfy, picture};

/// Enough for a picture's header, behind any metadata.
const HEADER_BYTES: usize = 256 << 10;

impl Comfy {
    /// Plans a run, with the load area and with each passed file where its loader finds it.
    pub async fn prepare(
        &self,
        draft: &mut Draft,
        freshness: Freshness,
        call: Option<&Call>,
    ) -> Result<Prepared> {
        let (tracker, mut needs_sizes) = (self.tracker(), false);
        if let Workflow::Library { parameters, .. } = &*draft.workflow {
            needs_sizes = parameters.iter().any(|parameter| parameter.name == "width");
            let is_unset = |it: &comfyui_graph::Parameter| {
                it.upload.is_some() && !draft.values.parameters.contains_key(&it.name)
            };
            if draft.values.purpose == comfyui_graph::Purpose::Run
                && parameters.iter().any(is_unset)
            {
                let slots = self.slots()?.into_iter().flatten();
                let slots = slots.map(|it| comfyui_graph::Slot {
                    name: self.file_in(&it).name(),
                    kind: it.kind.name(),
                });
                draft.values.slots = slots.collect();
            }
        }
        let mut prepared = tracker.prepare(draft, freshness).await?;
        let (mut notes, mut differs) = (Vec::new(), false);
        for (given, kind) in &prepared.plan.files {
            if draft.values.files.contains_key(given) {
                continue;
            }
            let name = self.loader_name(given, kind, call, &mut notes).await?;
            let size =
                if needs_sizes && kind == "image" { self.measure(&name).await } else { None };
            differs |= name != *given || size.is_some();
            draft.values.files.insert(
                given.clone(),
                LoaderFile { name, size: size.map(|it| (it.width, it.height)) },
            );
        }
        if differs {
            prepared = tracker.prepare(draft, freshness).await?;
        }
        prepared.notes.extend(notes);
        Ok(prepared)
    }

    /// What nothing explains is passed on, because a loader may take more than it lists.
    async fn loader_name(
        &self,
        given: &str,
        kind: &str,
        call: Option<&Call>,
        notes: &mut Vec<String>,
    ) -> Result<String> {
        if let Some(file) = self.linked_file(given) {
            return Ok(file.name());
        }
        let mut unread = None;
        if let Some(call) = call {
            match call.read_file(given, uploads::MAX_BYTES as u64).await {
                Ok(bytes) => {
                    let origin = Origin::File { path: given.into(), subfolder: String::new() };
                    return Ok(self.upload(origin, bytes).await?.name());
                }
                Err(error) => unread = Some(error),
            }
        }
        let found = self.files_called(given).await?;
        let file = found.iter().find(|file| file.kind().name() == kind).or(found.first());
        notes.extend(
            unread
                .filter(|_| file.is_none())
                .map(|error| format!("{given} is not on the server. {error}")),
        );
        Ok(file.filter(|file| file.area != "input").map_or_else(|| given.into(), File::name))
    }

    /// The file behind a link, a copy that a result named, or `name [output]`.
    fn linked_file(&self, text: &str) -> Option<File> {
        let annotated = Some(File::from_name(text)).filter(|file| file.area != "input");
        annotated.or_else(|| self.tracker().delivered(text)).or_else(|| File::from_link(text))
    }

    /// The files on the server that a text stands for. A job's id stands for all of its files.
    pub async fn files_called(&self, text: &str) -> Result<Vec<File>> {
        if let Some(file) = self.linked_file(text) {
            return Ok(vec![file]);
        }
        let tracker = self.tracker();
        tracker.file_ended().await;
        let ended = tracker.run(text)?.and_then(|run| Some(run.end?.media));
        if let Some(media) = ended.or(self.assets.get(text)?.map(|asset| asset.media)) {
            return Ok(media.into_iter().map(|media| media.file).collect());
        }
        let input = File::from_name(&text.replace('\\', "/"));
        if tracker.server.look_at(&input).await.is_ok() {
            return Ok(vec![input]);
        }
        // The harness puts part of a hash before the name of a local copy.
        let copied = input
            .filename
            .split_once('-')
            .filter(|(hash, _)| hash.len() == 12 && input.subfolder.ends_with("/copies"));
        let mut outputs =
            self.assets.files_named(copied.map_or(&input.filename, |(_, name)| name))?;
        outputs.retain(|it| {
            copied.is_some() || input.subfolder.is_empty() || it.subfolder == input.subfolder
        });
        if outputs.len() > 1 {
            let names = nearest("", outputs.iter().map(File::name));
            return Err(Error::invalid(format!(
                "Several outputs are called {text}. Use one of {names}."
            )));
        }
        Ok(outputs)
    }

    /// The size on record or, for an output, in its header.
    async fn measure(&self, name: &str) -> Option<Size> {
        let file = File::from_name(name);
        match file.area.as_str() {
            "input" => self.size_of(name),
            _ => picture::size(&self.server().start_of(&file, HEADER_BYTES).await.ok()?),
        }
    }
}
