use dsh_wasm_tests::flow::{Flows, add_up, and, route};
use dsh_wasm_tests::{Home, assert_contains};
use reqwest::Method;
use serde_json::{Value, json};

const HASH: &str = "b3275b268b690688897c45854ce62bb61a0e83b5eebefe180fa5dde9d5075495";

#[tokio::test]
async fn it_is_off_until_the_user_has_agreed_to_what_it_asks_for() {
    let home = Home::warm();
    let refused = home.run(&["plugin", "enable", "flow"]).await;
    assert_contains!(refused.out, "call your other tools", "use your model");
    assert_contains!(refused.failed(1), "flow stays off");
    assert!(!home.run(&["tools"]).await.ok().contains("workflow_run"));
    home.run(&["plugin", "enable", "flow", "--yes"]).await.ok();
    assert_eq!(
        home.run(&["tools"]).await.ok().lines().filter(|it| it.starts_with("workflow_")).count(),
        14
    );
}

#[tokio::test]
async fn the_first_template_has_its_hash_and_result_through_mcp_and_the_routes() {
    let flows = Flows::new().await;
    assert_eq!(
        flows.tool("draft_create", json!({"template": add_up()})).await["semanticHash"],
        HASH
    );
    assert_eq!(flows.get("/templates/add-up").await["semanticHash"], HASH);
    assert_eq!(
        flows.tool("draft_validate", json!({"id": "add-up"})).await,
        json!({"revision": 1, "diagnostics": []})
    );
    assert_eq!(
        flows.post("/templates/add-up/publish", json!({"expectedRevision": 1})).await["semanticHash"],
        HASH
    );
    let asked = json!({"id": "add-up", "revision": 1, "inputs": {"xs": [1, 2, 3]}});
    assert_eq!(flows.tool("run", asked.clone()).await["outputs"], json!({"n": 6}));
    let run = flows.post("/runs", asked).await;
    assert_eq!(flows.until(&run, "completed").await["outputs"], json!({"n": 6}));

    let stream = flows
        .served
        .request(Method::GET, &format!("/flow{}", route(&run, "/events?after=2")))
        .header("last-event-id", "4");
    let stream = stream.send().await.unwrap().text().await.unwrap();
    let ids: Vec<u64> =
        stream.lines().filter_map(|it| it.strip_prefix("id: ")?.parse().ok()).collect();
    assert_eq!(ids, Vec::from_iter(5..=14));
    assert_contains!(stream, "run.completed", "event: end");
    let node =
        flows.tool("run_get", json!({"runId": run["runId"], "nodeId": "add"})).await["node"].take();
    assert_eq!((&node["inputs"], &node["output"]), (&json!({"xs": [1, 2, 3]}), &json!({"n": 6})));
    assert_eq!(flows.tool("run_get", json!({"limit": 1})).await["runs"][0]["runId"], run["runId"]);

    let listed = flows.tool("nodes_list", json!({"query": "PROBE"})).await;
    assert_eq!((listed["nodes"].as_array().unwrap().len(), &listed["toolsTotal"]), (12, &json!(1)));
    let skill = include_str!("../../../guest/flow/skill.md")
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("json")
        .unwrap();
    assert_eq!(flows.tool("validate", json!({"template": skill})).await["diagnostics"], json!([]));
}

#[tokio::test]
async fn a_stale_change_is_refused_and_a_published_revision_never_changes() {
    let flows = Flows::new().await;
    let file =
        flows.home.write("ADD.JSON", format!("\u{feff}{:#}", add_up()).replace('\n', "\r\n"));
    let first = flows.home.call("workflow_draft_import", json!({"file": file})).await.json();
    assert_eq!(
        flows.refused("/templates", json!({"template": add_up()})).await,
        "409 DRAFT_EXISTS"
    );
    let publish = async |revision| {
        flows.tool("publish", json!({"id": "add-up", "expectedRevision": revision})).await["revision"].take()
    };
    assert_eq!([publish(1).await, publish(1).await], [1, 1]);

    let moved = and(add_up(), "layout", json!({"canvas": {}}));
    let diff = flows.tool("diff", json!({"id": "add-up", "candidate": moved})).await;
    assert_eq!([&diff["semanticChanged"], &diff["layoutChanged"]], [false, true]);
    let second = flows
        .tool("draft_update", json!({"id": "add-up", "expectedRevision": 1, "template": moved}))
        .await;
    assert!(second["semanticHash"] == HASH && second["contentHash"] != first["contentHash"]);
    for stale in [
        json!({"expectedRevision": 1}),
        json!({"expectedRevision": 2, "expectedHash": first["contentHash"]}),
    ] {
        let (status, answer) =
            flows.send(Method::PUT, "/templates/add-up", and(stale, "template", add_up())).await;
        assert_eq!(
            (status, &answer["error"]["code"], &answer["error"]["details"]["revision"]),
            (409, &json!("REVISION_CONFLICT"), &json!(2))
        );
    }
    assert_eq!(publish(2).await, 2);
    assert_eq!(
        flows.tool("list", json!({"id": "add-up", "revision": 1})).await["template"],
        add_up()
    );

    let invalid = "metadata: {id: add-up}\nspec: {nodes: [{id: add}]}";
    let diff = flows.post("/templates/add-up/diff", json!({"candidate": invalid})).await;
    assert_eq!(
        diff["nodes"],
        json!({"added": [], "removed": ["start", "end"], "changed": ["add"]})
    );
    flows.tool("draft_import", json!({"templateJson": invalid, "expectedRevision": 2})).await;
    assert_eq!(
        flows.refused("/templates/add-up/publish", json!({"expectedRevision": 3})).await,
        "422 TEMPLATE_INVALID"
    );
}

#[tokio::test]
async fn bad_input_gets_its_code_and_makes_no_run() {
    let flows = Flows::new().await;
    let asked = flows.publish(add_up()).await;
    let table = [
        ("/runs", "{".to_owned(), "400 INVALID_ARGUMENT"),
        ("/runs", json!({"id": "add-up"}).to_string(), "400 INVALID_ARGUMENT"),
        ("/runs", and(asked.clone(), "template", add_up()).to_string(), "400 INVALID_ARGUMENT"),
        ("/runs", and(asked.clone(), "input", json!({})).to_string(), "400 INVALID_ARGUMENT"),
        ("/runs", and(asked.clone(), "inputs", json!({"xs": 1})).to_string(), "422 INPUT_INVALID"),
        ("/runs", and(asked, "revision", json!(2)).to_string(), "404 NOT_FOUND"),
        (
            "/runs",
            json!({"template": and(add_up(), "kind", json!("Other"))}).to_string(),
            "422 TEMPLATE_INVALID",
        ),
        (
            "/templates",
            r#"{"template": {"metadata": {"id": "a", "id": "b"}}}"#.into(),
            "422 TEMPLATE_INVALID",
        ),
        (
            "/templates",
            json!({"template": {"layout": "x".repeat(2 << 20)}}).to_string(),
            "413 LIMIT_EXCEEDED",
        ),
        ("/runs/absent/rerun", String::new(), "404 NOT_FOUND"),
    ];
    for (path, body, expected) in table {
        assert_eq!(flows.refused(path, &body).await, expected, "{path} {body:.200}");
    }
    assert_eq!(flows.get("/runs").await["runs"], Value::Array(Vec::new()));

    let home = flows.stop("TERM").await;
    let file = home.write(home.path().join("data/dsh-flow/flow.redb"), "damaged".repeat(999));
    assert_contains!(
        home.call("workflow_run", json!({"template": add_up(), "inputs": {"xs": []}}))
            .await
            .failed(1),
        "Cannot open",
        file
    );
    assert_eq!(std::fs::read_to_string(file).unwrap(), "damaged".repeat(999));
}
