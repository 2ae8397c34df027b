//! A node's inputs in the editor's order, which decides what a bypassed node passes on.

use std::borrow::Cow;

use super::model::{MATCH_TYPE, Slot};
use super::saved::SavedNode;
use super::widgets::Reading;
use crate::Input;

const AUTOGROW: &str = "COMFY_AUTOGROW_V3";

/// Sockets come first, then widgets, each dynamic combo followed by its own inputs in turn.
pub fn of_class<'a>(saved: &'a SavedNode<'a>, reading: &Reading<'a>) -> Vec<Slot<'a>> {
    let mut slots = Vec::with_capacity(reading.inputs.len());
    let is_widget = |name: &str| reading.widgets.iter().any(|widget| widget.name == name);
    for widgets in [false, true] {
        for (name, input) in &reading.inputs {
            let is_child = name.len() > input.name.len();
            if (is_child || is_widget(name)) != widgets {
                continue;
            }
            match input.kind.as_str() {
                AUTOGROW => grown(saved, name, input, &mut slots),
                _ => slots.push(Slot::new(name.clone(), kind(saved, name, input))),
            }
        }
    }
    let combos = || reading.inputs.iter().filter(|(_, input)| input.is_dynamic_combo());
    attach(saved, &mut slots, |name| !combos().any(|(combo, _)| is_child(name, combo)));
    slots
}

/// Gives each slot its saved entry by name, and adds the saved ones that are `kept`.
pub fn attach<'a>(
    saved: &'a SavedNode<'a>,
    slots: &mut Vec<Slot<'a>>,
    kept: impl Fn(&str) -> bool,
) {
    let declared = slots.len();
    for entry in saved.inputs() {
        let name = crate::packs::input_name(saved, entry.name.text());
        match slots[..declared].iter_mut().find(|slot| slot.name == name) {
            Some(slot) => slot.saved = Some(entry),
            None if kept(&name) => {
                slots.push(Slot { saved: Some(entry), ..Slot::new(name, entry.kind.text()) })
            }
            None => {}
        }
    }
}

/// The sockets of an input that grows: those of a new node, then further ones that the file has.
fn grown<'a>(saved: &'a SavedNode<'a>, name: &str, input: &'a Input, slots: &mut Vec<Slot<'a>>) {
    let first = slots.len();
    let kind = input.grown_kind().unwrap_or("*");
    slots.extend(
        input
            .grown_names()
            .take(input.grown_minimum() + 1)
            .map(|it| Slot::new(format!("{name}.{it}"), kind)),
    );
    let usual = slots.len();
    for entry in saved.inputs() {
        let entry_name = entry.name.text();
        if is_child(&entry_name, name)
            && !slots[first..usual].iter().any(|slot| slot.name == entry_name)
        {
            slots.push(Slot::new(entry_name, entry.kind.text()));
        }
    }
}

fn kind<'a>(saved: &SavedNode<'a>, name: &str, input: &'a Input) -> Cow<'a, str> {
    if input.kind != MATCH_TYPE {
        return input.kind.as_str().into();
    }
    saved.inputs().iter().find(|it| it.name.text() == name).map_or("*".into(), |it| it.kind.text())
}

fn is_child(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.'))
}
