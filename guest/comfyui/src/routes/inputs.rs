//! The routes of the load area and of uploads.

use std::collections::{HashMap, HashSet};

use dsh_wasm_sdk::http::{Request, Response, header};
use dsh_wasm_sdk::{Error, Result, routes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{body, ok};
use crate::Comfy;
use crate::assets::{Asset, Search};
use crate::inputs::form::Origin;
use crate::inputs::load_area::Slot;
use crate::inputs::uploads::{self, HASHES, SIZES, Size, Uploaded};
use crate::media::{File, Kind, Media};

#[derive(Serialize, JsonSchema)]
pub struct LoadArea {
    /// The first slot that is filled.
    current: Option<Loadable>,
    slots: Vec<Option<Loadable>>,
    files: Vec<Loadable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Loadable {
    #[serde(flatten)]
    slot: Slot,
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    thumbnail: Option<String>,
    #[serde(flatten)]
    size: Option<Size>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workflow_name: Option<String>,
}

/// A file as ComfyUI has it.
#[derive(Serialize, JsonSchema)]
pub struct Stored {
    name: String,
    subfolder: String,
}

/// `made` is the run that made it.
fn describe(comfy: &Comfy, slot: &Slot, file: &File, made: Option<(&Asset, &Media)>) -> Loadable {
    Loadable {
        slot: slot.clone(),
        url: file.link(),
        thumbnail: file.thumbnail(made.and_then(|(_, media)| media.etag.as_deref())),
        size: comfy.size_of(&slot.name),
        ts: made.map(|(asset, _)| asset.ts.clone()),
        workflow_name: made.and_then(|(asset, _)| asset.workflow_name.clone()),
    }
}

/// While ComfyUI is away it lacks the imported files, and has an `error`.
pub async fn load_area(comfy: &Comfy, _: Request) -> Result<Response> {
    let imported = comfy.imported_files().await;
    comfy.tracker().file_ended().await;
    let (assets, _) =
        comfy.assets.find(&Search::default(), 0, comfy.settings().max_assets).unwrap_or_default();
    let mut files: Vec<_> = imported
        .iter()
        .flatten()
        .map(|slot| describe(comfy, slot, &File::from_name(&slot.name), None))
        .collect();
    let (mut seen, mut makers) = (HashSet::new(), HashMap::new());
    for (asset, media) in
        assets.iter().flat_map(|asset| asset.media.iter().map(move |media| (asset, media)))
    {
        let slot = Slot { name: media.file.name(), kind: media.kind, source: "generated" };
        if media.kind != Kind::Other
            && media.file.area == "output"
            && seen.insert(slot.name.clone())
        {
            files.push(describe(comfy, &slot, &media.file, Some((asset, media))));
            makers.insert(slot.name, (asset, media));
        }
    }
    let slots = comfy.slots()?.into_iter().map(|slot| {
        let (file, slot) = (comfy.file_in(slot.as_ref()?), slot?);
        Some(describe(comfy, &slot, &file, makers.get(&file.name()).copied()))
    });
    let slots: Vec<_> = slots.collect();
    let error = imported.err().map(|error| error.to_string());
    ok(LoadArea { current: slots.iter().flatten().next().cloned(), slots, files, error })
}

pub async fn change_slots(comfy: &Comfy, request: Request) -> Result<Response> {
    let mut asked: comfyui_graph::Object = body(request).await?;
    asked.entry("action").or_insert("pick".into());
    let change = serde_json::from_value(asked.into());
    comfy.change_slots(
        change.map_err(|error| Error::invalid(format!("The request is not valid: {error}.")))?,
    )?;
    let slots = comfy.slots()?;
    ok(json!({"slots": slots.len(), "loaded": slots.iter().flatten().count()}))
}

pub async fn upload(comfy: &Comfy, request: Request) -> Result<Response> {
    let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let origin = Origin::Form { content_type: content_type.unwrap_or_default().into() };
    let file = comfy.upload(origin, routes::blob(request, uploads::MAX_BYTES).await?).await?;
    ok(Stored { name: file.filename, subfolder: file.subfolder })
}

pub async fn record_size(comfy: &Comfy, request: Request) -> Result<Response> {
    #[derive(Deserialize)]
    struct Asked {
        name: String,
        width: f64,
        height: f64,
    }
    let Asked { name, width, height } = body(request).await?;
    let size = Size { width: width.round() as u32, height: height.round() as u32 };
    if size.width == 0 || size.height == 0 {
        return Err(Error::invalid("width and height must be positive."));
    }
    let name = file_name(name)?;
    comfy.data.store.write(|changes| changes.put(&SIZES, &name, &size))?;
    ok(json!({}))
}

#[derive(Deserialize)]
struct Hashed {
    hash: String,
    #[serde(default)]
    name: String,
}

impl Hashed {
    fn hash(&self) -> Result<String> {
        let is_hash = self.hash.len() == 64 && self.hash.bytes().all(|it| it.is_ascii_hexdigit());
        is_hash
            .then(|| self.hash.to_lowercase())
            .ok_or_else(|| Error::invalid("hash must be a SHA-256 in 64 hex digits."))
    }
}

pub async fn look_up(comfy: &Comfy, request: Request) -> Result<Response> {
    ok(match comfy.uploaded(&body::<Hashed>(request).await?.hash()?).await? {
        Some(name) => json!({"found": true, "name": name}),
        None => json!({"found": false}),
    })
}

pub async fn record_hash(comfy: &Comfy, request: Request) -> Result<Response> {
    let asked: Hashed = body(request).await?;
    let (hash, name) = (asked.hash()?, file_name(asked.name)?);
    let etag =
        comfy.server().look_at(&File::from_name(&name)).await.ok().and_then(|served| served.etag);
    comfy.data.store.write(|changes| changes.put(&HASHES, &hash, &Uploaded { name, etag }))?;
    ok(json!({}))
}

fn file_name(name: String) -> Result<String> {
    Some(name)
        .filter(|name| (1..=1024).contains(&name.len()))
        .ok_or_else(|| Error::invalid("Give the file's name."))
}
