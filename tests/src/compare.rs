//! Whether two prompts mean the same to the server.

use serde_json::Value;

/// One line for each difference. A value counts only if the server reads it. Load3D's `image` does
/// not, because it names screenshots that the editor takes and uploads for each run.
pub fn differences(object_info: &Value, expected: &Value, actual: &Value) -> Vec<String> {
    let keys = |a: &Value, b: &Value| {
        [a, b]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|it| it.keys().cloned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let mut found = Vec::new();
    for id in keys(expected, actual) {
        let (want, got) = (&expected[&id], &actual[&id]);
        if want["class_type"] != got["class_type"] {
            found.push(format!(
                "node {id}: expected {}, got {}",
                want["class_type"], got["class_type"]
            ));
            continue;
        }
        let groups = &object_info[want["class_type"].as_str().unwrap()]["input"];
        for name in keys(&want["inputs"], &got["inputs"]) {
            let (want, got) = (want["inputs"].get(&name), got["inputs"].get(&name));
            let parent = name.split('.').next().unwrap();
            let declared = groups["required"].get(parent).or(groups["optional"].get(parent));
            let counts = declared.is_some_and(|spec| spec[0] != "LOAD_3D" || name != "image")
                || name == "index"
                || want.into_iter().chain(got).any(Value::is_array);
            if counts && !want.zip(got).is_some_and(|(want, got)| same(want, got)) {
                found.push(format!("node {id}, input {name}: expected {want:?}, got {got:?}"));
            }
        }
    }
    found
}

/// The editor holds every number as a double.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}
