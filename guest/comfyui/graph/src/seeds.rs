//! New seeds.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Number, Value};

use crate::parameters::Target;
use crate::{Chance, Definitions, Object, Prompt};

/// Every client and every node copes with a seed below this.
const BOUND: i128 = 1 << 32;

/// A random seed within the `min` and `max` of an input.
pub fn draw(range: &Object, chance: &mut dyn Chance) -> Value {
    let bound = |key| Some(range.get(key)?.as_f64()? as i128);
    let low = bound("min").unwrap_or_default().clamp(0, u64::MAX.into());
    let high = bound("max").unwrap_or(BOUND).clamp(0, BOUND - 1).max(low);
    ((low + i128::from(chance.below((high - low + 1) as u64))) as u64).into()
}

/// For run `repeat` of several that must differ: a seed that was `given` counts up, and all others
/// are drawn. Seeds that were equal stay so.
pub fn vary(
    prompt: &mut Prompt,
    given: &FxHashSet<Target>,
    repeat: u64,
    definitions: &Definitions,
    chance: &mut dyn Chance,
) {
    let (mut drawn, unbounded) = (FxHashMap::default(), Object::new());
    for seed in prompt.seeds(definitions) {
        let range =
            prompt.input(definitions, &seed.node, &seed.input).map_or(&unbounded, |it| &it.config);
        let counted =
            seed.value.as_number().and_then(Number::as_i128).map(|it| it + i128::from(repeat));
        let value = match counted.and_then(Number::from_i128) {
            Some(counted) if given.contains(&(seed.node.clone(), seed.input.clone())) => {
                counted.into()
            }
            _ => {
                let key = (seed.value.to_string(), range.get("max").map(Value::to_string));
                drawn.entry(key).or_insert_with(|| draw(range, chance)).clone()
            }
        };
        prompt.nodes[&seed.node].inputs.insert(seed.input, value);
    }
}
