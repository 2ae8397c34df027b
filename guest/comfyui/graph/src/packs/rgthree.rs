//! rgthree: switches that exist only in the browser, the Power Lora Loader's rows, and the Seed node.

use serde_json::{Value, json};

use crate::canvas::model::{Control, Graph, Key, Mode, Node, Place, Role, Source, Widget};
use crate::canvas::widgets::{self, Reading};
use crate::edit::respelt;
use crate::{Chance, Class, Problem, Prompt, nearest};

const SUFFIX: &str = " (rgthree)";

/// The group switches have already written their effect into the modes that the file holds.
pub fn role(class_type: &str) -> Option<Role<'static>> {
    match class_type.strip_suffix(SUFFIX)? {
        "Reroute" => Some(Role::Reroute),
        "Fast Groups Muter"
        | "Fast Groups Bypasser"
        | "Fast Muter"
        | "Fast Bypasser"
        | "Mute / Bypass Repeater"
        | "Mute / Bypass Relay"
        | "Random Unmuter"
        | "Label"
        | "Bookmark"
        | "Node Collector"
        | "Node Combiner"
        | "Fast Actions Button" => Some(Role::Decoration),
        _ => None,
    }
}

pub fn read_widgets<'a>(
    node: &Node<'a>,
    class: &'a Class,
    owner: (usize, usize),
) -> Option<Reading<'a>> {
    let name = node.class_type.strip_suffix(SUFFIX)?;
    let mut reading = widgets::read(node.saved, class, owner);
    match name {
        "Power Lora Loader" => reading.widgets.extend(lora_rows(node, owner)),
        "Seed" => {
            // -1 asks for a random seed; -2 and -3 step from the last one, of which a file has none.
            let seed = reading.widgets.first_mut()?;
            let special = seed
                .value
                .as_ref()
                .and_then(Value::as_i64)
                .is_some_and(|it| (-3..=-1).contains(&it));
            seed.control = Some(if special { Control::Randomize } else { Control::Fixed });
        }
        "Power Primitive" => reading.widgets.extend(positional(node, owner, ["type", "value"])),
        "Power Puter" => {
            let [mut outputs, code] = positional(node, owner, ["outputs", "code"]);
            // Older files have one type by itself, and spell one of them shorter.
            let saved = outputs.value.take().unwrap_or("STRING".into());
            let kinds = saved["outputs"].as_array().cloned().unwrap_or(vec![saved]);
            let kinds: Vec<_> = kinds
                .into_iter()
                .map(|kind| if kind == "BOOL" { "BOOLEAN".into() } else { kind })
                .collect();
            outputs.value = Some(json!({ "outputs": kinds }));
            reading.widgets.extend([outputs, code]);
        }
        name if name.contains("Power Prompt") => {
            // The menus only insert text, and the sizes have no widgets.
            reading.widgets.retain(|it| {
                !it.name.starts_with("target_")
                    && !it.name.starts_with("crop_")
                    && it.input.and_then(|it| it.options.as_ref()).is_none_or(|it| it.len() > 1)
            });
            reading
                .widgets
                .iter_mut()
                .filter(|it| it.name.starts_with("insert_"))
                .for_each(|it| (it.value, it.place) = (Some("CHOOSE".into()), None));
        }
        "Image Comparer" | "Display Any" | "Display Int" => {}
        _ => return Some(reading),
    }
    // Their further values belong to buttons.
    reading.misfit = None;
    Some(reading)
}

/// Widgets that the class does not declare, and its server half reads all the same.
fn positional<'a, const N: usize>(
    node: &Node<'a>,
    (graph, at): (usize, usize),
    names: [&'static str; N],
) -> [Widget<'a>; N] {
    let values = node.saved.widgets_values.value();
    std::array::from_fn(|position| {
        let place = Some(Place { graph, node: at, key: Key::Position(position) });
        Widget {
            name: names[position].into(),
            value: values.get(position).cloned(),
            place,
            ..Widget::default()
        }
    })
}

/// Each object with a `lora` becomes an input, even one that is switched off.
fn lora_rows<'a>(node: &Node<'a>, (graph, at): (usize, usize)) -> Vec<Widget<'a>> {
    let separate = node.saved.property("Show Strengths") == "Separate Model & Clip";
    let values =
        node.saved.widgets_values.parse::<Vec<Value>>().unwrap_or_default().into_iter().enumerate();
    let rows = values.filter(|(_, value)| value.get("lora").is_some()).zip(1..).map(
        |((position, mut row), number)| {
            if let Some(row) = row.as_object_mut() {
                let two = row.shift_remove("strengthTwo").filter(|it| !it.is_null());
                row.extend(separate.then(|| ("strengthTwo".into(), two.unwrap_or(1.into()))));
            }
            let place = Some(Place { graph, node: at, key: Key::Position(position) });
            Widget {
                name: format!("lora_{number}").into(),
                value: Some(row),
                place,
                ..Widget::default()
            }
        },
    );
    rows.collect()
}

/// While the file loads, a repeater gives its mode to those of its nodes that are loaded before it.
/// If a relay then changes the repeater's mode, all of them follow.
pub fn repeat_modes(graph: &mut Graph) {
    for at in 0..graph.nodes.len() {
        if graph.nodes[at].class_type.strip_suffix(SUFFIX) != Some("Mute / Bypass Repeater") {
            continue;
        }
        let (switches, nodes): (Vec<_>, Vec<_>) = wired_into(&graph.nodes[at])
            .into_iter()
            .partition(|it| matches!(graph.nodes[*it].role, Role::Decoration));
        let saved = graph.nodes[at].mode;
        let relayed = switches
            .into_iter()
            .filter_map(|relay| relayed(graph, &graph.nodes[relay]))
            .next_back()
            .filter(|mode| *mode != saved);
        for node in nodes.into_iter().filter(|node| *node < at || relayed.is_some()) {
            graph.nodes[node].mode = relayed.unwrap_or(saved);
        }
    }
}

/// The mode that a relay sends: what its properties say for all inputs muted, all bypassed, or any active.
fn relayed(graph: &Graph, relay: &Node) -> Option<Mode> {
    let modes: Vec<_> = wired_into(relay).into_iter().map(|node| graph.nodes[node].mode).collect();
    let agreed = modes.first().copied().filter(|first| modes.iter().all(|mode| mode == first));
    let mode = if modes.contains(&Mode::Active) { Mode::Active } else { agreed? };
    let property = match mode {
        Mode::Active => "on_any_active_inputs",
        Mode::Muted => "on_muted_inputs",
        Mode::Bypassed => "on_bypassed_inputs",
    };
    match relay.saved.property(property).as_str()? {
        "ACTIVE" => Some(Mode::Active),
        "MUTE" => Some(Mode::Muted),
        "BYPASS" => Some(Mode::Bypassed),
        _ => None,
    }
}

fn wired_into(switch: &Node) -> Vec<usize> {
    let sources = switch.inputs.iter().filter_map(|slot| match slot.source? {
        Source::Output { node, .. } => Some(node),
        Source::Port(_) => None,
    });
    sources.collect()
}

/// A Random Unmuter whose nodes are all muted makes one of them active for this run.
pub fn unmute_one(graph: &mut Graph, chance: &mut dyn Chance) {
    for at in 0..graph.nodes.len() {
        let switch = &graph.nodes[at];
        if switch.mode != Mode::Active
            || switch.class_type.strip_suffix(SUFFIX) != Some("Random Unmuter")
        {
            continue;
        }
        let sources = wired_into(switch);
        if !sources.is_empty() && sources.iter().all(|node| graph.nodes[*node].mode == Mode::Muted)
        {
            graph.nodes[sources[chance.below(sources.len() as u64) as usize]].mode = Mode::Active;
        }
    }
}

const LORA_ROWS: &str = "Power Lora Loader (rgthree)";

/// Whether [`mend_loras`] has anything to look at.
pub fn uses_lora_rows(prompt: &Prompt) -> bool {
    prompt.nodes.values().any(|node| node.class_type == LORA_ROWS)
}

/// Gives the rows of a Power Lora Loader the server's spelling. The node skips a file that it cannot
/// find and the run succeeds, so each such row is returned as a warning.
pub fn mend_loras(prompt: &mut Prompt, installed: &[String]) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for (id, node) in prompt.nodes.iter_mut().filter(|(_, node)| node.class_type == LORA_ROWS) {
        for (input, row) in &mut node.inputs {
            let on = row["on"] == true;
            let Some(Value::String(name)) = row.get_mut("lora") else { continue };
            if let Some(option) = respelt(name, installed.iter().map(String::as_str)) {
                *name = option.into();
            }
            // The node itself finds a file without its folder or extension.
            let file = name.rsplit(['/', '\\']).next().unwrap_or_default();
            let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
            if on && name != "None" && !installed.iter().any(|it| it.contains(stem)) {
                let message = format!(
                    "{name} is not installed, so the node skips it. The server has {}",
                    nearest(name, installed)
                );
                warnings.push(Problem {
                    node: id.clone(),
                    class_type: Some(LORA_ROWS.into()),
                    input: Some(input.clone()),
                    message,
                });
            }
        }
    }
    warnings
}
