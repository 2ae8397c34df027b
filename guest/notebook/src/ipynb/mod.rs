//! A notebook file. It is kept as its own text, and only what changes is written anew.

pub mod cell;
pub mod output;
pub mod raw;

use std::collections::HashSet;

use serde_json::Value;
use serde_json::value::RawValue;

use self::cell::Cell;
use self::raw::{Fields, Style, span};

pub const EMPTY: &str = r#"{
 "cells": [],
 "metadata": {
  "kernelspec": {
   "display_name": "Python 3",
   "language": "python",
   "name": "python3"
  }
 },
 "nbformat": 4,
 "nbformat_minor": 5
}
"#;

/// All of a file but its cells.
pub struct Frame {
    /// Up to the bracket before the cells, and from the one after them.
    before: String,
    after: String,
    /// The white space inside those brackets.
    padding: (String, String),
    pub style: Style,
    /// From format 4.5 on, cells have their ids in the file.
    pub has_ids: bool,
    pub kernel_name: Option<String>,
    pub language: String,
}

/// A cell without an id of its own gets `name(its index)`. The error says why this is no notebook.
pub fn read(
    text: &str,
    mut name: impl FnMut(usize) -> String,
) -> Result<(Frame, Vec<Cell>), String> {
    let fields: Fields = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("it is no JSON object ({error})"))?;
    let field = |key: &str| {
        fields
            .get(key)
            .and_then(|it| serde_json::from_str::<Value>(it.get()).ok())
            .unwrap_or_default()
    };
    match field("nbformat").as_u64() {
        Some(4) => {}
        Some(other) => {
            return Err(format!(
                "it has nbformat {other}, and only 4 is read; convert it with `jupyter nbconvert --to notebook`"
            ));
        }
        None => return Err("it has no nbformat".into()),
    }
    let list = *fields.get("cells").ok_or("it has no cells")?;
    let parts: Vec<&RawValue> =
        serde_json::from_str(list.get()).map_err(|_| "its cells are no list")?;
    let (style, all) = (Style::of(text), span(text, list));
    let (mut cells, mut ids, mut end) = (Vec::new(), HashSet::new(), all.start + 1);
    for (index, part) in parts.iter().enumerate() {
        let mut cell = Cell::read(part.get().into())
            .map_err(|cause| format!("its cell {} {cause}", index + 1))?;
        if cell.id.is_empty() || !ids.insert(cell.id.clone()) {
            cell.id = name(index);
        }
        cell.gap = (index > 0).then(|| text[end..span(text, part).start].into());
        end = span(text, part).end;
        cells.push(cell);
    }
    let padding = match parts.first() {
        Some(first) => {
            (text[all.start + 1..span(text, first).start].into(), text[end..all.end - 1].into())
        }
        None => (style.line(2), style.line(1)),
    };
    let metadata = field("metadata");
    let language = [&metadata["kernelspec"]["language"], &metadata["language_info"]["name"]]
        .into_iter()
        .find_map(Value::as_str);
    let frame = Frame {
        before: text[..=all.start].into(),
        after: text[if parts.is_empty() { end } else { all.end - 1 }..].into(),
        padding,
        style,
        has_ids: field("nbformat_minor").as_u64() >= Some(5),
        kernel_name: metadata["kernelspec"]["name"].as_str().map(String::from),
        language: language.unwrap_or("python").to_lowercase(),
    };
    Ok((frame, cells))
}

impl Frame {
    /// Each cell is its gap and its text.
    pub fn write(&self, cells: impl IntoIterator<Item = (Option<String>, String)>) -> String {
        let (mut text, usual) = (self.before.clone(), format!(",{}", self.padding.0));
        for (index, (gap, cell)) in cells.into_iter().enumerate() {
            text += if index == 0 { &self.padding.0 } else { gap.as_ref().unwrap_or(&usual) };
            text += &cell;
        }
        if text.len() > self.before.len() {
            text += &self.padding.1;
        }
        text + &self.after
    }

    pub fn is_python(&self) -> bool {
        self.language.contains("python")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::cell::CellType;
    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn only_what_is_edited_changes(space in "(\r?\n[ \t]{0,3})?", source in "(%%bash\r?\n)?[a\n\"é ]{0,6}", edit in "[b\n]{1,4}") {
            let cell = format!(r#"{{"source" :{}, "x": 1.50e0, "cell_type": "code","outputs":[{{"y": "\ud800"}}]}}"#, json!(source));
            let text = format!("\u{feff}{{{space}\"cells\": [{space}{cell} ,{cell}{space}],\"nbformat\": 4, \"z\": 1E2}}{space}");
            let (frame, mut cells) = read(&text, |index| index.to_string()).unwrap();
            let write = |cells: &mut [Cell]| frame.write(cells.iter_mut().map(|it| (it.gap.clone(), it.text(&frame.style).into())));
            prop_assert_eq!(&write(&mut cells), &text);
            prop_assert_eq!(cells[0].cell_type == CellType::Bash, source.starts_with('%'));

            let cell_type = cells[0].cell_type;
            cells[0].change(edit.clone(), cell_type, &frame.style);
            let written = write(&mut cells);
            let (_, again) = read(&written, |index| index.to_string()).unwrap();
            prop_assert_eq!((&again[0].source, again[0].cell_type), (&edit, cell_type));
            prop_assert_eq!((written.matches("1.50e0").count(), written.matches("\\ud800").count(), written.matches(&cell).count()), (2, 2, 1));
        }
    }
}
