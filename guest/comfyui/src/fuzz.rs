//! What `cargo xtask fuzz` feeds. A panic, a hang and too much memory are findings.
#![allow(unsafe_code, reason = "libFuzzer's entry points are exported by name")]

use std::io::{Cursor, Write};
use std::path::{Component, Path};

use comfyui_graph::{
    Chance, Class, Definitions, LocalTime, Object, Purpose, Request, Source, embedded,
};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::packs::PackPath;
use crate::packs::document::Document;
use crate::presets::unpack::unpack;

thread_local! {
    static PARSER: String = std::env::var("PARSER").unwrap();
    static DEFINITIONS: Definitions = {
        let classes: Object = comfyui_graph::json::parse(&std::fs::read("object_info.json").unwrap()).unwrap();
        classes.into_iter().map(|(name, class)| (name, Class::from_value(class).into())).collect()
    };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    PARSER.with(|parser| match parser.as_str() {
        "canvas" => DEFINITIONS.with(|definitions| canvas(&text, definitions)),
        "embedded" => drop(Source::from_embedded(&embedded::extract(bytes))),
        "path" => path(&text),
        _ => preset(bytes),
    })
});

// Changed bytes seldom leave JSON valid, so most changes to JSON are made to its values.
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let value = serde_json::from_slice::<Value>(&bytes[..size]).ok().filter(Value::is_object);
    let changed =
        value.filter(|_| random.u8(..4) > 0).map(|it| change(it, &mut random).to_string());
    match changed.filter(|text| text.len() <= max_size) {
        Some(text) => {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, size, max_size),
    }
});

fn change(mut whole: Value, random: &mut Rng) -> Value {
    fn anywhere<'v>(value: &'v mut Value, random: &mut Rng) -> &'v mut Value {
        let length = value.as_array().map(Vec::len).or(value.as_object().map(Object::len));
        let at =
            length.filter(|length| *length > 0 && random.u8(..10) > 0).map(|it| random.usize(..it));
        match (value, at) {
            (Value::Array(items), Some(at)) => anywhere(&mut items[at], random),
            (Value::Object(fields), Some(at)) => {
                anywhere(fields.values_mut().nth(at).unwrap(), random)
            }
            (value, _) => value,
        }
    }
    let mut odd = json!([
        null,
        -1,
        -10,
        -20,
        random.u8(..8),
        random.u8(..),
        u32::MAX,
        u64::MAX,
        i64::MIN,
        1e300,
        "",
        "猫",
        "{a|{b|c}}",
        "%date:yy%%A.b%",
        [],
        {},
        "Reroute",
        "PrimitiveNode",
        "SetNode",
        "GetNode",
        "Anything Everywhere",
        "VHS_VideoCombine",
        "Seed (rgthree)",
    ]);
    let value = anywhere(if random.bool() { &mut whole } else { &mut odd }, random).clone();
    match anywhere(&mut whole, random) {
        Value::Array(items) if random.bool() => items.push(value),
        place => *place = value,
    }
    whole
}

struct Last;

impl Chance for Last {
    fn below(&mut self, bound: u64) -> u64 {
        bound - 1
    }
}

fn canvas(text: &str, definitions: &Definitions) {
    let Ok(source) = Source::from_json(text) else { return };
    let _ = (source.classes(), source.analyse(definitions, &mut Last));
    if let Ok(converted) = source.convert(definitions, LocalTime::default(), &mut Last) {
        comfyui_graph::check(&converted.prompt, definitions);
    }
    let request = Request {
        parameters: &Object::from_iter([("prompt".into(), "a".into()), ("seed".into(), 1.into())]),
        overrides: &Default::default(),
        flow: None,
        purpose: Purpose::Run,
        repeat: Some(1),
        earlier_runs: 1,
        slots: &[],
        files: &Default::default(),
        now: LocalTime::default(),
    };
    let _ = source.plan(definitions, &request, &mut Last);
}

fn path(text: &str) {
    let (name, bucket) = text.split_once('\n').map_or((text, None), |(name, it)| (name, Some(it)));
    for path in [PackPath::parse(text), PackPath::for_import(name, bucket)].into_iter().flatten() {
        let parts: Vec<_> = Path::new(path.as_str()).components().collect();
        assert!(
            parts.len() <= 2 && parts.iter().all(|it| matches!(it, Component::Normal(_))),
            "{path}"
        );
        assert_eq!(PackPath::parse(path.as_str()).ok(), Some(path));
    }
    let document = Document::parse(text);
    Document::parse(&document.write(Some(&document.shown_summary()), name));
}

/// A zip as it is, and anything else as the manifest of one.
fn preset(bytes: &[u8]) {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));

    for (name, content) in [
        ("preset.json", bytes),
        ("skills/a/SKILL.md", b"a"),
        ("skills/a/b/c.md", b"b"),
        ("canvases/c.json", b"{}"),
    ] {
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name, stored).unwrap();
        zip.write_all(content).unwrap();
    }
    let whole =
        if bytes.starts_with(b"PK") { bytes.into() } else { zip.finish().unwrap().into_inner() };
    let _ = unpack(vec![0], whole);
}
