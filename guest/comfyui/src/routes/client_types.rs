//! The schema from which the page's TypeScript types are made.

use schemars::JsonSchema;

use super::{assets, canvases, editing, inputs, jobs, packs, presets, workflows};

/// The answer of each route that the page reads.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code)]
struct Answers {
    test: super::Tested,
    event: crate::events::Event,
    summaries: editing::Summaries,
    item: editing::Item,
    checked: editing::Checked,
    recognised: editing::Recognised,
    input_options: editing::InputOptions,
    saved: workflows::Saved,
    versions: workflows::Versions,
    canvases: canvases::Canvases,
    raw_canvas: canvases::RawCanvas,
    analysed: canvases::Analysed,
    extracted: canvases::Extracted,
    brought: canvases::Brought,
    pack: packs::PackState,
    pack_file: packs::PackFile,
    last_export: presets::LastExport,
    package: presets::Package,
    imported: presets::Imported,
    load_area: inputs::LoadArea,
    uploaded: inputs::Stored,
    assets: assets::AssetPage,
    deletion: crate::assets::delete::Deletion,
    started: jobs::Started,
    jobs: jobs::JobPage,
    job: jobs::JobState,
}

#[test]
fn the_schema_of_the_routes_is_current() {
    xtask::assert_schema_is_current::<Answers>("client-ui/src/comfyui/api/schema.json");
}
