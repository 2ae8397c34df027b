use std::rc::Rc;

use dsh_wasm_tests::flow::{add_up, and, node, output, script, template};
use flow_engine::document::{self, Unreadable};
use flow_engine::kinds::Registry;
use flow_engine::template::{DEFAULT_CEILINGS, Limits};
use flow_engine::{Plan, Schema, World, compile};
use serde_json::{Value, json};

/// It has the tool `probe_act`, and `add-up` and `deep` at revision 1.
pub struct Small;

impl World for Small {
    fn tool(&self, name: &str) -> Option<Schema> {
        let schema = json!({"type": "object", "required": ["action"], "additionalProperties": false, "properties": {"action": {"type": "string"}, "target": {"type": "string"}}});
        (name == "probe_act").then(|| Schema::new(schema))
    }

    fn agent_tool(&self) -> String {
        "subagent".into()
    }

    fn published(&self, id: &str, revision: u32) -> Option<Rc<Plan>> {
        let inner = node(
            "inner",
            "core.subworkflow",
            json!({"templateId": "add-up", "revision": 1}),
            json!({"xs": {"literal": []}}),
        );
        match (id, revision) {
            ("add-up", 1) => Some(plan(&Registry::default(), add_up())),
            ("deep", 1) => {
                Some(plan(&Registry::default(), template("deep", vec![inner], "", json!({}))))
            }
            _ => None,
        }
    }

    fn ceilings(&self) -> Option<Limits> {
        Some(DEFAULT_CEILINGS)
    }
}

/// With what it requires added.
pub fn plan(registry: &Registry, mut template: Value) -> Rc<Plan> {
    template["spec"]["requires"] = json!(compile(&template, registry, &Small).needs);
    let compiled = compile(&template, registry, &Small);
    compiled.plan.unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

fn found(template: &Value) -> Vec<String> {
    let diagnostics = compile(template, &Registry::default(), &Small).diagnostics;
    diagnostics
        .iter()
        .map(|it| format!("{} {}", it.code, it.path.trim_start_matches("/spec/")))
        .collect()
}

#[test]
fn all_problems_come_in_one_pass_each_with_its_place() {
    let child = |id: &str, name: &str, revision| {
        node(id, "core.subworkflow", json!({"templateId": name, "revision": revision}), json!({}))
    };
    let nodes = vec![
        and(
            script(
                "a",
                "{n: 1 +}",
                json!({"x": {"input": "absent"}, "y": {"secret": {"ref": "k"}}}),
            ),
            "policy",
            json!({"retry": {"maxAttempts": 11}}),
        ),
        node(
            "b",
            "dsh.tool",
            json!({"name": "probe_act"}),
            json!({"target": {"literal": 1}, "more": output("c", json!([]))}),
        ),
        node(
            "c",
            "core.condition",
            json!({"operator": "like"}),
            json!({"left": output("b", json!(["answer"])), "right": output("ghost", json!([]))}),
        ),
        node(
            "d",
            "dsh.tool",
            json!({"name": "probe_act"}),
            json!({"action": output("c", json!(["result"]))}),
        ),
        node("e", "dsh.tool", json!({"name": "absent"}), json!({})),
        and(
            node("f", "other.kind", json!({}), json!({})),
            "expects",
            json!({"schema": {"$ref": "http://127.0.0.1/schema"}}),
        ),
        child("g", "absent", 1),
        child("h", "broken", 1),
        child("i", "deep", 1),
        script("i", "{}", json!({})),
    ];
    let edges = "start>a a>b b>c c:true>d c:maybe>end d>end d>end a>e e>f f>e g>h h>i i>end end>nowhere nobody>end";
    let mut broken = template("broken", nodes, edges, json!({"late": output("d", json!([]))}));
    let spec = &mut broken["spec"];
    spec["inputSchema"] = json!({"properties": {"topic": {}}});
    spec["policies"] = json!({"maxNodeRuns": 100_001, "subworkflowMaxDepth": 1});
    spec["outputs"] = json!({"a": {"literal": 1}, "b": output("a", json!([]))});
    broken["spec"]["requires"] = json!(compile(&broken, &Registry::default(), &Small).needs[1..]);
    broken["spec"]["requires"][1] = broken["spec"]["requires"][0].clone();
    broken["metadata"]["revision"] = json!(3);
    let mut all = found(&broken);
    all.sort();
    let expected = "BINDING_LITERAL_INVALID nodes/2/inputs/target/literal, BINDING_MAY_BE_SKIPPED nodes/11/inputs/late, \
        BINDING_NOT_UPSTREAM nodes/2/inputs/more, BINDING_OUTPUT_PATH_INVALID nodes/3/inputs/left, BINDING_TYPE_MISMATCH nodes/4/inputs/action, \
        DANGLING_EDGE_SOURCE edges/14/source, DANGLING_EDGE_TARGET edges/13/target, DUPLICATE_EDGE_ID edges/6/id, DUPLICATE_NODE_ID nodes/10/id, \
        GRAPH_CYCLE nodes/5, NODE_CANNOT_REACH_END nodes/5, NODE_CANNOT_REACH_END nodes/6, NODE_CONFIG_INVALID nodes/3/with/operator, \
        NODE_CONFIG_SEMANTIC_INVALID nodes/1/with/source, POLICY_EXCEEDS_CEILING policies/maxNodeRuns, REQUIRED_BINDING_MISSING nodes/2/inputs/action, \
        REQUIRED_OUTPUT_PORT_MISSING nodes/3, SUBWORKFLOW_CYCLE nodes/8/with/revision, SUBWORKFLOW_NOT_FOUND nodes/7/with/templateId, \
        SUBWORKFLOW_TOO_DEEP nodes/9/with/templateId, TEMPLATE_SCHEMA_INVALID /metadata, TEMPLATE_SCHEMA_INVALID nodes/1/inputs/y, \
        TEMPLATE_SCHEMA_INVALID nodes/1/policy/retry/maxAttempts, UNKNOWN_BINDING_NODE nodes/3/inputs/right, UNKNOWN_NODE_TYPE nodes/6/uses, \
        UNKNOWN_OUTPUT_PORT edges/4/sourcePort, UNKNOWN_TARGET_BINDING nodes/2/inputs/more, UNKNOWN_TOOL nodes/5/with/name, \
        UNKNOWN_WORKFLOW_INPUT nodes/1/inputs/x, UNREACHABLE_NODE nodes/7, UNREACHABLE_NODE nodes/8, UNREACHABLE_NODE nodes/9, \
        WORKFLOW_OUTPUT_BINDING_INVALID outputs/a, WORKFLOW_OUTPUT_SOURCE_NOT_END outputs/b, WORKFLOW_REQUIREMENT_DUPLICATE requires/1, \
        WORKFLOW_REQUIREMENT_UNDECLARED nodes/1, WORKFLOW_REQUIREMENT_UNDECLARED nodes/7, WORKFLOW_SCHEMA_INVALID nodes/6/expects/schema";
    let expected: Vec<_> = expected.split(", ").collect();
    let strays: Vec<_> =
        all.iter().map(String::as_str).filter(|it| !expected.contains(it)).collect();
    let missing: Vec<_> = expected.iter().filter(|it| !all.contains(&it.to_string())).collect();
    assert!(strays.is_empty() && missing.is_empty(), "{strays:?} {missing:?}");

    assert!(found(&json!([])).ends_with(&["START_COUNT nodes".into(), "END_COUNT nodes".into()]));
    let mut backwards = template("backwards", Vec::new(), "start>end end>start", json!({}));
    backwards["spec"]["requires"] = json!([{"kind": "tool", "uses": "probe_act"}]);
    assert_eq!(
        found(&backwards),
        [
            "START_HAS_INCOMING nodes/0",
            "END_HAS_OUTGOING nodes/1",
            "GRAPH_CYCLE nodes/0",
            "WORKFLOW_REQUIREMENT_UNUSED requires/0"
        ]
    );
    assert_eq!(found(&add_up()), [""; 0]);
}

#[test]
fn a_document_is_read_without_loss_and_within_limits() {
    let read = document::read(r#"{"a": {"b": 1, "b": 2}, "c": [9007199254740991, 9007199254740992, -18446744073709551616]}"#).unwrap();
    assert_eq!(
        read.losses.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(),
        ["/a/b", "/c/1", "/c/2"]
    );
    let yaml =
        document::read("\u{feff}retry:\r\n  on: [no, '1', 1, ~, true]\r\n名: 值\r\n").unwrap();
    assert_eq!(yaml.value, json!({"retry": {"on": ["no", "1", 1, null, true]}, "名": "值"}));
    let sized = |bytes: usize| format!("{{}}{}", " ".repeat(bytes - 2));
    let nested = |depth: usize| format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
    let listed = |name: &str, count| json!({"spec": {name: vec![0; count]}}).to_string();
    let texts = |more: usize| {
        [
            sized((2 << 20) + more),
            nested(120 + more),
            listed("nodes", 2000 + more),
            listed("edges", 10_000 + more),
        ]
    };
    assert!(texts(0).iter().all(|text| document::read(text).is_ok()));
    assert!(
        texts(1).iter().all(|text| matches!(document::read(text), Err(Unreadable::TooLarge(_))))
    );
}
