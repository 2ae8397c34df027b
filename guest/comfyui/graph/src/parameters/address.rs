//! Which inputs a name that a caller gave stands for.

use super::{Hints, Parameter, Target};
use crate::{Node, Prompt, nearest};

/// A parameter's name, `<node>.<input>` with the node's id, title or class, or an input that only one node has.
pub fn targets(
    name: &str,
    parameters: &[Parameter],
    prompt: &Prompt,
    hints: &Hints,
) -> Result<Vec<Target>, String> {
    if let Some(parameter) = parameters.iter().find(|parameter| parameter.name == name) {
        return Ok(parameter.targets().collect());
    }
    let promoted: Vec<_> =
        hints.iter().filter(|(_, hint)| hint.aliases.iter().any(|alias| alias == name)).collect();
    if let Some((_, first)) = promoted.first() {
        if promoted.iter().any(|(_, hint)| hint.group != first.group) {
            let ids: indexmap::IndexSet<_> =
                promoted.iter().map(|(_, hint)| &hint.aliases[0]).collect();
            return Err(format!("{name} fits several nodes. Use one of {}", nearest(name, ids)));
        }
        return Ok(promoted.into_iter().map(|(target, _)| target.clone()).collect());
    }

    // Titles and inputs can both hold dots, so each dot is tried.
    let ways: [fn(&str, &Node, &str) -> bool; 3] = [
        |id, _, wanted| id == wanted,
        |_, node, wanted| node.title().is_some_and(|title| title.eq_ignore_ascii_case(wanted)),
        |_, node, wanted| node.class_type == wanted,
    ];
    for (way, (dot, _)) in
        ways.iter().flat_map(|way| name.rmatch_indices('.').map(move |dot| (way, dot)))
    {
        let (wanted, input) = (&name[..dot], &name[dot + 1..]);
        match prompt
            .nodes
            .iter()
            .filter(|(id, node)| way(id, node, wanted))
            .map(|(id, _)| id)
            .collect::<Vec<_>>()[..]
        {
            [] => {}
            [id] => return Ok(vec![(id.clone(), input.into())]),
            ref ids => {
                return Err(format!(
                    "{name} fits several nodes. Use one of {}",
                    nearest(name, ids.iter().map(|id| format!("{id}.{input}")))
                ));
            }
        }
    }
    if let Some((node, _)) = name.rsplit_once('.') {
        let nodes = prompt
            .nodes
            .iter()
            .map(|(id, it)| format!("{id} ({})", it.title().unwrap_or(&it.class_type)));
        return Err(format!("{name} names no active node. The nodes are {}", nearest(node, nodes)));
    }
    let others: Vec<_> = other_inputs(parameters, prompt).collect();
    let dotted = |(node, input): &(&str, &str)| format!("{node}.{input}");
    match others.iter().filter(|(_, input)| *input == name).collect::<Vec<_>>()[..] {
        [(node, input)] => Ok(vec![((*node).into(), (*input).into())]),
        [] => Err(format!(
            "there is no parameter {name}. The parameters are {}; the other inputs are {}",
            nearest(name, parameters.iter().map(|parameter| &parameter.name)),
            nearest(name, others.iter().map(dotted))
        )),
        ref several => Err(format!(
            "{name} fits several nodes. Use one of {}",
            nearest(name, several.iter().copied().map(dotted))
        )),
    }
}

/// The node and name of each input that has no link and is no parameter.
pub fn other_inputs<'p>(
    parameters: &[Parameter],
    prompt: &'p Prompt,
) -> impl Iterator<Item = (&'p str, &'p str)> + use<'p> {
    let taken: rustc_hash::FxHashSet<_> = parameters.iter().flat_map(Parameter::targets).collect();
    let inputs =
        prompt.nodes.iter().flat_map(|(id, node)| node.inputs.iter().map(move |input| (id, input)));
    inputs
        .filter(move |(id, (name, value))| {
            !value.is_array() && !taken.contains(&(id.to_string(), name.to_string()))
        })
        .map(|(id, (name, _))| (id.as_str(), name.as_str()))
}
