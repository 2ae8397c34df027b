use flow_engine::expr::compile;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn evaluate(source: &str) -> Result<Value, String> {
    let input = json!({"a": 3, "seed": u64::MAX, "rows": [{"k": "b", "n": 2}, {"k": "a", "n": 2}, {"k": "c", "n": 1}], "long": "x".repeat(200_000)});
    let result = compile(&format!("{{v: {source}}}"))?.run(&input, 10_000);
    result.map(|mut it| it["v"].take()).map_err(|it| format!("{} {}", it.code, it.message))
}

#[test]
fn each_operator_and_function_gives_its_value() {
    let table = r#"
        input.a-1 + 2 * 3 % 4 / 8 → 2.25
        -input["a"] < -2 == !0 ? 'y\'"' : 1/0 → "y'\""
        [null ?? 0 ?? 1, 0 || "" || 7, 1 && null && 1/0, [] && {},] → [0, 7, null, {}]
        [{a: [1]} === {"a": [1.0]}, 1 == "1", "\uff5e" < "😀", "a" + "b"] → [true, false, true, "ab"]
        [upper("aß"), lower("É"), trim(" a "), split("a,b", ","), split("😀b", "")] → ["ASS", "é", "a", ["a", "b"], ["😀", "b"]]
        [join([1, null, {b: 1, a: 0.5}]), join(["a", "b"], " ")] → ["1,,{\"a\":0.5,\"b\":1}", "a b"]
        format("{{ rows.0.k }}/{{seed}} {{", input) → "b/18446744073709551615 {{"
        [string(null), string(1e21), json("a"), parseJson("[1]"), number(" 1e2 "), boolean("")] → ["", "1e+21", "\"a\"", [1], 100, false]
        [len("😀é"), len([1]), len({}), keys({b: 1, a: 2}), values({b: 1})] → [2, 1, 0, ["b", "a"], [1]]
        [get(input, ["rows", 2, "k"]), get(input, "x.y", 5), get({a: null}, "a", 5), has(input, "a.b"), coalesce(null, 0)] → ["c", 5, null, false, 0]
        [concat([1], [2]), concat("a", "b"), slice("😀bc", 1), slice([1, 2, 3], -2, -1), slice([1], 5, 0)] → [[1, 2], "ab", "bc", [2], []]
        [sum([]), min([2, 1]), max([2, 1]), unique([1, [1], 1.0, [1]]), sort([10, 9])] → [0, 1, 2, [1, [1]], [9, 10]]
        [mapGet([{a: 1}, {}], "a", 0), mapGet(filterEq(input.rows, "n", 2), "k")] → [[1, 0], ["b", "a"]]
        [mapGet(sortBy(input.rows, "n", "desc"), "k"), mapGet(sortBy(input.rows, "n", "asc", "k", "asc"), "k")] → [["b", "a", "c"], ["c", "a", "b"]]
        joinBy(withIndex([{}, {}], "i", 1), [{i: 2, x: 0}, {i: 1}], "i") → [{"i": 1}, {"i": 2, "x": 0}]
        input.seed → 18446744073709551615"#;
    for (source, expected) in table.lines().filter_map(|line| line.split_once(" → ")) {
        assert_eq!(evaluate(source), Ok(serde_json::from_str(expected).unwrap()), "{source}");
    }
}

#[test]
fn each_mistake_is_named() {
    let table = r#"
        input.b → no member "b"
        input.rows[3] → no member 3
        1 + "1" → cannot take number and string
        1 % 0 → Division by zero
        1e308 * 10 → not a finite
        number("inf") → not a finite
        input["constr" + "uctor"] → not allowed
        parseJson('{"__proto__": 1}') → not allowed
        {prototype: 1} → not allowed at offset 13
        "😀" + now() → not `now`, at offset 18
        len(1, 2) → Wrong number of arguments
        min([]) → empty
        sort([1, "a"]) → all numbers or all strings
        withIndex(input.rows, "n") → has the field n already
        joinBy(input.rows, input.rows, "n") → exactly once
        split(input.long, "") → SCRIPT_BUDGET_EXCEEDED
        join(split(slice(input.long, 0, 99), ""), input.long) → SCRIPT_BUDGET_EXCEEDED
        [input, input, input, input] → SCRIPT_BUDGET_EXCEEDED"#;
    for (source, expected) in table.lines().filter_map(|line| line.split_once(" → ")) {
        dsh_wasm_tests::assert_contains!(evaluate(source).unwrap_err(), expected);
    }
    for (open, close) in [("(", ")"), ("!", ""), ("0 ? 0 : ", "")] {
        let nested =
            |times: usize| evaluate(&format!("{}1{}", open.repeat(times), close.repeat(times)));
        assert!(
            nested(63).is_ok() && nested(64).unwrap_err().contains("Nested more than 64"),
            "{open}"
        );
    }
    assert_eq!(evaluate(&["1"; 9000].join("+")), Ok(json!(9000)));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Config::default() })]

    #[test]
    fn no_source_panics(parts in prop::collection::vec(r#"input|slice\(|get\(|sortBy\(|[-+*/%!?:.,()\[\]{}"'\\é1e ]"#, 0..14)) {
        let outcome = compile(&parts.concat()).map(|script| script.run(&json!({"e": [1]}), 100));
        prop_assert!(outcome.map_or_else(|it| it.contains("offset"), |it| it.is_err() || it.unwrap().is_object()));
    }

    #[test]
    fn any_text_is_a_literal(text in ".{0,12}") {
        prop_assert_eq!(compile(&json!({"v": text}).to_string()).unwrap().run(&json!({}), 100), Ok(json!({"v": text})));
    }
}
