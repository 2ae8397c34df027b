//! The files of the original plugin that go into the store, once each. They are left as they are.

use std::collections::{HashMap, HashSet};

use dsh_wasm_sdk::store::{Changes, Table};
use dsh_wasm_sdk::{Result, files, stamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::assets::{Asset, Assets, Series};
use crate::data::Data;
use crate::inputs::uploads::{HASHES, SIZES, Size, Uploaded};
use crate::runs::{Records, Run};
use crate::server::{End, Status};

/// By file name.
const IMPORTED: Table<()> = Table::new("imported");

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tracked {
    runs: Vec<Asset>,
    archived: HashSet<String>,
}

/// Returns what is wrong with those that cannot be read. They are tried again at the next start.
pub fn import(data: &Data, assets: &Assets, records: &Records) -> Vec<String> {
    let outcomes = [
        once(data, "assets.json", |changes, listed: Vec<Asset>| {
            let mut seen = HashSet::new();
            assets.add(
                changes,
                Series::Imported,
                listed.into_iter().rev().filter(|it| seen.insert(it.prompt_id.clone())),
            )
        }),
        once(data, "tracked.json", |changes, tracked: Tracked| {
            let runs = tracked.runs.into_iter().map(|run| Run {
                end: tracked.archived.contains(&run.prompt_id).then(|| End {
                    status: Status::Completed,
                    media: assets.get(&run.prompt_id).ok().flatten().unwrap_or_default().media,
                    ..End::default()
                }),
                client_id: Some(String::new()),
                name: run.workflow_name.unwrap_or_default(),
                queued_at_ms: stamp::from_iso(&run.ts).unwrap_or_default(),
                prompt_id: run.prompt_id,
                source: run.source,
                ..Run::default()
            });
            records.import(changes, &runs.collect::<Vec<_>>())
        }),
        once(data, "media-sizes.json", |changes, sizes: HashMap<String, Size>| {
            sizes.iter().try_for_each(|(name, size)| changes.put(&SIZES, name, size))
        }),
        once(data, "media-hashes.json", |changes, hashes: HashMap<String, String>| {
            hashes.into_iter().try_for_each(|(hash, name)| {
                changes.put(&HASHES, &hash, &Uploaded { name, etag: None })
            })
        }),
    ];
    outcomes.into_iter().filter_map(|outcome| Some(outcome.err()?.to_string())).collect()
}

fn once<T: DeserializeOwned>(
    data: &Data,
    name: &str,
    import: impl FnOnce(&Changes, T) -> Result<()>,
) -> Result<()> {
    if !files::data(name).exists() || data.store.get(&IMPORTED, name)?.is_some() {
        return Ok(());
    }
    let Some(content) = data.read(name)? else { return Ok(()) };
    data.store.write(|changes| {
        import(changes, content)?;
        changes.put(&IMPORTED, name, &())
    })
}
