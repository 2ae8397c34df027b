//! Which inputs one broadcaster may feed, and how strongly it claims them.

use std::borrow::Cow;

use regress::Regex;
use serde_json::Value;

use super::{Broadcast, PROMPTS, SEED, settings};
use crate::canvas::model::{Graph, Node, Slot};
use crate::canvas::saved::{Bounds, SavedGroup};

pub struct Target<'t, 'a> {
    /// `None` for an output of the subgraph.
    pub node: Option<&'t Node<'a>>,
    pub slot: &'t Slot<'a>,
}

pub struct Rules {
    pub priority: f64,
    settings: Value,
    title: Option<Pattern>,
    input: Option<Pattern>,
    /// A target must stand inside one of these or, with `false`, outside all.
    places: Vec<(Vec<Bounds>, bool)>,
    /// A target must have this colour or, with `false`, another.
    colour: Option<(String, bool)>,
    /// The types that it sends more than once, for which the label decides.
    repeated: Vec<String>,
}

/// A JavaScript pattern, unanchored, and whether it is inverted.
struct Pattern(Regex, bool);

impl Pattern {
    fn read(settings: &Value, key: &str) -> Option<Self> {
        let regex = Regex::new(source(settings, key)?).ok()?;
        Some(Self(regex, is_on(&settings[format!("{key}_regex_invert")])))
    }

    fn allows(&self, text: &str) -> bool {
        self.0.find(text).is_some() != self.1
    }
}

fn source<'s>(settings: &'s Value, key: &str) -> Option<&'s str> {
    settings[format!("{key}_regex")].as_str().filter(|it| !matches!(*it, "" | ".*"))
}

fn is_on(value: &Value) -> bool {
    *value == true || value.as_f64().is_some_and(|it| it > 0.0)
}

impl Rules {
    pub fn read(graph: &Graph, node: &Node, sent: &[Broadcast]) -> Self {
        let mut settings = settings(node);
        if (node.class_type == SEED || settings["seed_inputs"] == true)
            && source(&settings, "input").is_none()
        {
            settings["input_regex"] = "seed".into();
        }
        let repeated =
            sent.iter().filter(|it| sent.iter().filter(|other| other.kind == it.kind).count() > 1);
        let repeated: Vec<_> = repeated.map(|it| it.kind.to_string()).collect();
        // 1 asks for the broadcaster's own, 2 for any other.
        let limit = |key: &str| {
            settings[key]
                .as_u64()
                .or(settings[key].as_bool().map(u64::from))
                .filter(|it| matches!(it, 1 | 2))
                .map(|it| it == 1)
        };
        let (group, colour) = (limit("group_restricted"), limit("color_restricted"));

        let own_groups = || {
            graph
                .saved
                .groups
                .items::<SavedGroup>()
                .map(|it| it.bounds())
                .filter(|it| it.contains(node.saved.centre()))
        };
        let mut places: Vec<_> =
            group.map(|inside| (own_groups().collect(), inside)).into_iter().collect();
        if let Some(pattern) = Pattern::read(&settings, "group") {
            let groups = graph
                .saved
                .groups
                .items::<SavedGroup>()
                .filter(|it| pattern.allows(&it.title.text()));
            places.push((groups.map(|it| it.bounds()).collect(), true));
        }

        let patterned = ["title", "input", "group", "prompt", "negative"]
            .iter()
            .any(|key| source(&settings, key).is_some());
        let bonuses = [
            (node.class_type == PROMPTS, 10.0),
            (patterned || !repeated.is_empty(), 20.0),
            (group.is_some(), 3.0),
            (colour.is_some(), 6.0),
        ];
        let usual = 10.0
            + bonuses.iter().filter(|(applies, _)| *applies).map(|(_, bonus)| bonus).sum::<f64>();
        let own =
            settings["priority"].as_f64().or_else(|| settings["priority"].as_str()?.parse().ok());
        Self {
            priority: own.filter(|it| *it != 0.0).unwrap_or(usual),
            title: Pattern::read(&settings, "title"),
            input: Pattern::read(&settings, "input"),
            places,
            colour: colour.map(|same| (node.saved.color.text().into(), same)),
            repeated,
            settings,
        }
    }

    pub fn allow(&self, broadcast: &Broadcast, Target { node, slot }: &Target) -> bool {
        let typed = match (broadcast.kind.as_ref(), slot.kind.as_ref()) {
            (sent, wanted) if sent == wanted => true,
            ("STRING", "COMBO") => is_on(&self.settings["string_to_combo"]),
            (_, wanted) => wanted == "*" && is_on(&self.settings["send_to_any"]),
        };
        let title = || node.map_or(Cow::from("subgraph output node"), Node::title);
        let name = || slot.label().unwrap_or(slot.name.clone());
        let stands_in = |node: &Node, (groups, inside): &(Vec<Bounds>, bool)| {
            groups.iter().any(|it| it.contains(node.saved.centre())) == *inside
        };
        typed
            && self.places.iter().all(|place| node.is_some_and(|node| stands_in(node, place)))
            && self.colour.iter().all(|(colour, same)| {
                node.is_some_and(|node| (node.saved.color.text() == *colour) == *same)
            })
            && self.title.iter().all(|pattern| pattern.allows(&title()))
            && self.input.iter().all(|pattern| pattern.allows(&name()))
            && self.label_fits(broadcast, &name(), &title())
    }

    fn label_fits(
        &self,
        Broadcast { kind, label, .. }: &Broadcast,
        name: &str,
        title: &str,
    ) -> bool {
        if !self.repeated.iter().any(|it| it == kind)
            && !is_on(&self.settings["apply_to_unrepeated"])
        {
            return true;
        }
        match self.settings["repeated_type_rule"].as_u64().unwrap_or_default() {
            0 => label == name,
            1 => name.starts_with(label.as_ref()) || label.starts_with(name),
            2 => name.ends_with(label.as_ref()) || label.ends_with(name),
            3 => label == title,
            _ => Regex::new(label).is_ok_and(|regex| regex.find(name).is_some()),
        }
    }
}
