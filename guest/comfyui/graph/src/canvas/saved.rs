//! A canvas as its file has it. Fields stay unparsed until they are wanted, because most never are,
//! and because years of editors and node packs have written them in many types.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// A field of any type, or none.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Loose<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Loose<'a> {
    pub fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    pub fn is_absent(self) -> bool {
        self.0.is_none()
    }

    /// A string's content, or the JSON of anything else. So the ids `7`, `7.0` and `"7"` are equal.
    pub fn text(self) -> Cow<'a, str> {
        match self.json().strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => plain.into(),
            Some(_) => self.parse::<String>().unwrap_or_default().into(),
            None => self.json().strip_suffix(".0").unwrap_or(self.json()).into(),
        }
    }

    pub fn index(self) -> Option<usize> {
        self.text().parse().ok()
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    pub fn value(self) -> Value {
        self.parse().unwrap_or_default()
    }

    /// The items of a list that read as `T`.
    pub fn items<T: Deserialize<'a>>(self) -> impl Iterator<Item = T> {
        self.parse::<Vec<Self>>().unwrap_or_default().into_iter().filter_map(Self::parse)
    }
}

/// The root, a subgraph's definition, or a legacy group node's.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedGraph<'a> {
    pub id: Loose<'a>,
    pub name: Loose<'a>,
    pub last_node_id: Loose<'a>,
    pub state: Loose<'a>,
    pub nodes: Option<Vec<SavedNode<'a>>>,
    pub links: Option<Vec<Loose<'a>>>,
    pub inputs: Option<Vec<SavedPort<'a>>>,
    pub outputs: Option<Vec<SavedPort<'a>>>,
    pub groups: Loose<'a>,
    pub extra: Option<Extra<'a>>,
    pub definitions: Option<SavedDefinitions<'a>>,
    pub external: Loose<'a>,
    pub config: Loose<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedDefinitions<'a> {
    pub subgraphs: Option<Vec<SavedGraph<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Extra<'a> {
    #[serde(rename = "groupNodes")]
    pub group_nodes: Option<indexmap::IndexMap<String, SavedGraph<'a>>>,
    pub links_added_by_ue: Loose<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedNode<'a> {
    pub id: Loose<'a>,
    #[serde(rename = "type")]
    pub kind: Loose<'a>,
    pub title: Loose<'a>,
    pub mode: Loose<'a>,
    pub pos: Loose<'a>,
    pub size: Loose<'a>,
    pub color: Loose<'a>,
    pub flags: Loose<'a>,
    pub inputs: Option<Vec<SavedSlot<'a>>>,
    pub outputs: Loose<'a>,
    pub properties: Loose<'a>,
    pub widgets_values: Loose<'a>,
    pub widgets_values_named: Loose<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedSlot<'a> {
    pub name: Loose<'a>,
    pub label: Loose<'a>,
    #[serde(rename = "type")]
    pub kind: Loose<'a>,
    pub link: Loose<'a>,
    pub widget: Loose<'a>,
}

/// An input or output of a subgraph.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedPort<'a> {
    pub name: Loose<'a>,
    pub label: Loose<'a>,
    #[serde(rename = "type")]
    pub kind: Loose<'a>,
    #[serde(rename = "linkIds")]
    pub link_ids: Option<Vec<Loose<'a>>>,
}

/// Reads both the row and the object form. The last fields only make room for a longer row.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedLink<'a> {
    pub id: Loose<'a>,
    pub origin_id: Loose<'a>,
    pub origin_slot: Loose<'a>,
    _target_id: Loose<'a>,
    _target_slot: Loose<'a>,
    _kind: Loose<'a>,
    _parent: Loose<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct SavedGroup<'a> {
    pub title: Loose<'a>,
    bounding: Loose<'a>,
}

impl<'a> SavedGraph<'a> {
    pub fn nodes(&self) -> &[SavedNode<'a>] {
        self.nodes.as_deref().unwrap_or_default()
    }

    pub fn subgraphs(&self) -> &[Self] {
        self.definitions.as_ref().and_then(|it| it.subgraphs.as_deref()).unwrap_or_default()
    }
}

impl<'a> SavedNode<'a> {
    pub fn inputs(&self) -> &[SavedSlot<'a>] {
        self.inputs.as_deref().unwrap_or_default()
    }

    /// `null` unless the node has that property. Most nodes are ruled out without parsing.
    pub fn property(&self, name: &str) -> Value {
        if !self.properties.json().contains(name) {
            return Value::Null;
        }
        self.properties.value().get_mut(name).map(Value::take).unwrap_or_default()
    }

    /// Such as `comfyui-kjnodes 1.1.0`.
    pub fn pack(&self) -> Option<String> {
        let properties = self.properties.value();
        let name = properties["cnr_id"].as_str().or(properties["aux_id"].as_str())?;
        Some(format!("{name} {}", properties["ver"].as_str().unwrap_or_default()).trim().into())
    }

    pub fn output_kind(&self, slot: usize) -> Option<Cow<'a, str>> {
        Some(self.outputs.items::<SavedSlot>().nth(slot)?.kind.text())
    }

    pub fn position(&self) -> [f64; 2] {
        pair(&self.pos.value())
    }

    /// Left, top, width and height, with its title bar.
    pub fn bounds(&self) -> [f64; 4] {
        const TITLE_HEIGHT: f64 = 30.0;
        let ([x, y], [width, height]) = (self.position(), pair(&self.size.value()));
        /// A collapsed node is as wide as its title, which only a browser can measure.
        const COLLAPSED_WIDTH: f64 = 160.0;
        let [width, height] = if self.flags.value()["collapsed"] == true {
            [width.min(COLLAPSED_WIDTH), 0.0]
        } else {
            [width, height]
        };
        [x, y - TITLE_HEIGHT, width, height + TITLE_HEIGHT]
    }

    pub fn centre(&self) -> [f64; 2] {
        let [left, top, width, height] = self.bounds();
        [left + width / 2.0, top + height / 2.0]
    }
}

impl SavedGroup<'_> {
    pub fn bounds(&self) -> Bounds {
        Bounds(self.bounding.parse().unwrap_or_default())
    }
}

pub struct Bounds(pub [f64; 4]);

impl Bounds {
    pub fn contains(&self, [x, y]: [f64; 2]) -> bool {
        let [left, top, width, height] = self.0;
        (left..left + width).contains(&x) && (top..top + height).contains(&y)
    }
}

/// Some editors saved `[x, y]` as `{"0": x, "1": y}`.
fn pair(value: &Value) -> [f64; 2] {
    [(0, "0"), (1, "1")]
        .map(|(index, key)| value[index].as_f64().or(value[key].as_f64()).unwrap_or_default())
}
