//! What must change on a canvas so that it gives the prompt of one run.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::convert::{self, Conversion};
use super::model::{Key, Place};
use super::text;
use crate::Problem;
use crate::parameters::Target;
use crate::source::{Treatment, treatment};

pub type Texts = FxHashMap<Target, String>;

/// The texts of the prompt that are no longer those on the canvas.
pub fn edited_texts(conversion: &Conversion) -> Texts {
    let texts = conversion.origins.iter().filter_map(|origin| {
        let value = conversion.prompt.nodes[origin.node].inputs.get(origin.input)?;
        let text = value.as_str().filter(|_| origin.widget.value.as_ref() != Some(value))?;
        Some((conversion.target(origin), text.into()))
    });
    texts.collect()
}

/// The values that the canvas must hold to give this prompt. Where it cannot, a warning says so.
pub fn changes<'a>(
    conversion: &mut Conversion<'_, 'a>,
    given: &FxHashSet<Target>,
    edited: &Texts,
    mut choices: Option<&mut Vec<String>>,
) -> Vec<(Place<'a>, Value)> {
    let mut wanted = IndexMap::<_, Vec<_>>::new();
    let mut unplaced = given.clone();
    for origin in &conversion.origins {
        let (node, target) = (&conversion.prompt.nodes[origin.node], conversion.target(origin));
        let value = node.inputs.get(origin.input).filter(|value| !value.is_array());
        let Some((place, value)) = origin.widget.place.as_ref().zip(value) else { continue };
        let saved = origin.widget.value.as_ref().and_then(Value::as_str).unwrap_or_default();
        let (edited, is_dynamic) =
            (edited.get(&target), edited.get(&target).map_or(saved, String::as_str).contains('|'));
        let changed =
            match (treatment(origin, &node.class_type), value.as_str(), unplaced.remove(&target)) {
                _ if convert::sent(origin.widget).is_some_and(|sent| {
                    sent == *value
                        || sent
                            .as_f64()
                            .is_some_and(|it| value.is_f64() && Some(it) == value.as_f64())
                }) =>
                {
                    None
                }
                (Some(Treatment::DynamicPrompt), Some(text), given)
                    if given || is_dynamic || edited.is_some() =>
                {
                    choices.iter_mut().filter(|_| !given && is_dynamic).for_each(|choices| {
                        choices.push(format!("node {}, input {}: {text}", target.0, target.1))
                    });
                    Some(text::escape_prompt(text).into())
                }
                (Some(_), _, false) if edited.is_none() => None,
                _ => Some(value.get("__value__").unwrap_or(value).clone()),
            };
        wanted.entry(place).or_default().push((target, changed));
    }

    let mut changes = Vec::new();
    for (place, uses) in wanted {
        let mut changed = uses.iter().filter_map(|(target, value)| Some((target, value.as_ref()?)));
        let Some((target, value)) = changed.next() else { continue };
        if uses.iter().all(|(_, other)| other.as_ref() == Some(value)) {
            changes.push((place.clone(), value.clone()));
        } else if given.contains(target) {
            unplaced.insert(target.clone());
        }
    }
    for (id, input) in unplaced {
        let Some((position, _, node)) = conversion.prompt.nodes.get_full(&id) else { continue };
        // A dynamic combo's new children go in with it.
        let parent = conversion.origins.iter().find(|it| {
            it.node == position
                && it.holder.is_none()
                && input.split('.').next() == Some(it.input)
                && it.input != input
        });
        match parent.and_then(|it| it.widget.place.as_ref()).zip(node.inputs.get(&input)) {
            Some((place, value)) => changes
                .push((Place { key: Key::Name(input.into()), ..place.clone() }, value.clone())),
            None => {
                let message = "this run uses your value, but the canvas saved with its files cannot show it, because a link or a shared widget feeds this input";
                conversion.warnings.push(Problem::new(&id, node, &input, message.into()));
            }
        }
    }
    changes
}
