use dsh_wasm_tests::flow::{Flows, and, node, output, probe, route, script, template};
use dsh_wasm_tests::model::{Model, says};
use dsh_wasm_tests::studio::column;
use dsh_wasm_tests::{assert_contains, eventually};
use serde_json::{Value, json};

fn container(kind: &str, child: &Value, more: Value, inputs: Value) -> Value {
    node(
        "each",
        kind,
        and(and(more, "templateId", child["id"].clone()), "revision", child["revision"].clone()),
        inputs,
    )
}

fn wait(id: &str, with: Value) -> Value {
    node(id, "core.wait", with, json!({}))
}

#[tokio::test]
async fn failures_are_retried_routed_or_end_the_run_as_the_policy_says() {
    let flows = Flows::new().await;
    let picky = and(
        probe("a", "calls", json!("")),
        "expects",
        json!({"schema": {"properties": {"result": {"const": "3"}}}}),
    );
    let picky = and(
        picky,
        "policy",
        json!({"retry": {"maxAttempts": 3, "backoffMs": 5, "on": ["NODE_OUTPUT_EXPECTATION_FAILED"]}}),
    );
    let handled = and(
        probe("b", "wrong", json!("")),
        "policy",
        json!({"onError": "port", "retry": {"maxAttempts": 3, "on": ["OTHER"]}}),
    );
    let merged =
        json!({"firstOf": [output("c", json!([])), output("b", json!(["error", "code"]))]});
    let nodes = vec![picky, handled, probe("c", "append", json!("c"))];
    let run = flows
        .run(
            template("t", nodes, "start>a a>b b>c b:error>end c>end", json!({"it": merged})),
            json!({}),
        )
        .await;
    assert_eq!(run["outputs"], json!({"it": "TOOL_FAILED"}));
    let nodes = flows.get(&route(&run, "")).await["nodes"].take();
    assert_eq!(
        (column(&nodes, "attempt"), &nodes[3]["status"]),
        (json!([1, 3, 1, 0, 1]), &json!("skipped"))
    );

    let limited = |name: &str, value: u64, nodes| {
        let mut template = template("t", nodes, "", json!({}));
        template["spec"]["policies"] = json!({name: value});
        template
    };
    let table = [
        (limited("maxNodeRuns", 2, vec![script("a", "{}", json!({}))]), "POLICY_LIMIT"),
        (limited("maxDurationMs", 50, vec![probe("a", "sleep", json!("50000"))]), "POLICY_LIMIT"),
        (
            limited("maxOutputBytes", 9, vec![script("a", "{long: 'enough'}", json!({}))]),
            "OUTPUT_TOO_LARGE",
        ),
        (template("t", Vec::new(), "", json!({"it": {"input": "absent"}})), "BINDING_UNRESOLVED"),
        (
            template(
                "t",
                vec![node("a", "dsh.llm", json!({"prompt": "Hi"}), json!({}))],
                "",
                json!({}),
            ),
            "E_NO_LLM",
        ),
    ];
    for (template, code) in table {
        assert_eq!(flows.run(template, json!({})).await["error"]["code"], code);
    }
    let waited = flows
        .run(limited("maxDurationMs", 500, vec![wait("a", json!({"ms": 700}))]), json!({}))
        .await;
    assert_eq!(waited["status"], "completed");
}

#[tokio::test]
async fn containers_run_their_children_and_a_rerun_repeats_only_what_failed() {
    let flows = Flows::new().await;
    let step = script(
        "a",
        "{state: input.state * 2, done: input.index == 2}",
        json!({"state": {"input": "state"}, "index": {"input": "index"}}),
    );
    let double = flows
        .publish(template(
            "double",
            vec![step],
            "",
            json!({"state": output("a", json!(["state"])), "done": output("a", json!(["done"]))}),
        ))
        .await;
    for (limit, expected) in
        [(9, json!({"state": 8, "iterations": 3})), (2, json!({"state": 4, "iterations": 2}))]
    {
        let repeat = container(
            "core.loop",
            &double,
            json!({"maxIterations": limit}),
            json!({"state": {"literal": 1}}),
        );
        let run = flows
            .run(
                template(
                    "t",
                    vec![repeat],
                    "start>each each>end each:exhausted>end",
                    json!({"it": output("each", json!([]))}),
                ),
                json!({}),
            )
            .await;
        assert_eq!(run["outputs"]["it"], expected);
    }
    let once = container(
        "core.subworkflow",
        &double,
        json!({}),
        json!({"state": {"literal": 4}, "index": {"literal": 0}}),
    );
    assert_eq!(
        flows
            .run(
                template(
                    "t",
                    vec![once],
                    "",
                    json!({"it": output("each", json!(["outputs", "state"]))})
                ),
                json!({})
            )
            .await["outputs"]["it"],
        8
    );

    let child = |source| {
        template(
            "child",
            vec![
                probe("a", "append", json!({"input": "item"})),
                script("b", source, json!({"n": {"input": "index"}})),
            ],
            "",
            json!({"n": output("b", json!(["n"]))}),
        )
    };
    let parent = |child: &Value| {
        let each = container(
            "core.foreach",
            child,
            json!({"maxConcurrency": 1, "maxItems": 3}),
            json!({"items": {"input": "items"}}),
        );
        template(
            "parent",
            vec![probe("first", "append", json!("first")), each],
            "",
            json!({"results": output("each", json!(["results"]))}),
        )
    };
    let faulty = flows.publish(parent(&flows.publish(child("{n: 1 / (input.n - 1)}")).await)).await;
    let failed =
        flows.tool("run", and(faulty.clone(), "inputs", json!({"items": ["x", "y", "z"]}))).await;
    assert_contains!(failed["error"], "CHILD_FAILED", "at b with SCRIPT_FAILED");
    let mended = flows.publish(parent(&flows.publish(child("{n: input.n}")).await)).await;
    let rerun = flows
        .tool("rerun", json!({"runId": failed["runId"], "revision": mended["revision"]}))
        .await;
    assert_eq!(
        column(&rerun["outputs"]["results"], "outputs"),
        json!([{"n": 0}, {"n": 1}, {"n": 2}])
    );
    assert_eq!(flows.ledger(), ["first", "x", "y", "z"]);
    flows.tool("rerun", json!({"runId": rerun["runId"], "fromNode": "each"})).await;
    assert_eq!(flows.ledger()[4..], ["x", "y", "z"]);

    let with = async |items| {
        flows.tool("run", and(faulty.clone(), "inputs", json!({"items": items}))).await
    };
    assert_eq!(with(json!([])).await["outputs"], json!({"results": []}));
    assert_eq!(with(json!([1, 2, 3, 4])).await["error"]["code"], "FOREACH_ITEM_LIMIT");
}

#[tokio::test]
async fn a_run_is_paused_signalled_cancelled_queued_and_never_begun_twice() {
    let flows = Flows::new().await;
    let nodes = vec![
        wait("go", json!({"signal": "go"})),
        probe("a", "append", output("go", json!(["payload"]))),
        wait("early", json!({"signal": "early"})),
    ];
    let asked = and(
        flows.publish(template("signalled", nodes, "", json!({}))).await,
        "idempotencyKey",
        json!("k"),
    );
    let (run, again) = tokio::join!(flows.tool("run", asked.clone()), flows.tool("run", asked));
    assert_eq!((&run["pauseReason"], &run["runId"]), (&json!("wait"), &again["runId"]));
    let control = async |run: &Value, order: Value| {
        flows.tool("run_control", and(order, "runId", run["runId"].clone())).await
    };
    control(&run, json!({"action": "signal", "signal": "early"})).await;
    control(&run, json!({"action": "pause"})).await;
    assert_eq!(
        control(&run, json!({"action": "signal", "signal": "go", "payload": "sent"})).await["pauseReason"],
        "user"
    );
    assert_eq!(
        flows.refused(&route(&run, "/control"), json!({"action": "signal", "signal": "go"})).await,
        "400 INVALID_ARGUMENT"
    );
    assert!(flows.ledger().is_empty());
    assert_eq!(control(&run, json!({"action": "resume"})).await["status"], "completed");
    assert_eq!(
        flows.refused(&route(&run, "/control"), json!({"action": "cancel"})).await,
        "409 RUN_FINISHED"
    );

    flows.home.set("flow.maxActiveRuns", "1").await;
    let slow = flows
        .publish(template("slow", vec![probe("a", "append-slowly", json!("slow"))], "", json!({})))
        .await;
    let parent = flows
        .publish(template(
            "parent",
            vec![container("core.subworkflow", &slow, json!({}), json!({}))],
            "",
            json!({}),
        ))
        .await;
    let call = flows.mcp.begin("workflow_run", parent).await;
    eventually("the call begins", async || flows.ledger().len() == 2).await;
    let queued = flows
        .post(
            "/runs",
            flows
                .publish(template(
                    "quick",
                    vec![probe("a", "append", json!("quick"))],
                    "",
                    json!({}),
                ))
                .await,
        )
        .await;
    assert_eq!(flows.get(&route(&queued, "")).await["nodes"][0]["status"], "ready");
    call.cancel(None).await.unwrap();
    flows.until(&queued, "completed").await;
    eventually("the cancel reaches the call", async || {
        flows.ledger().contains(&"cancelled".into())
    })
    .await;
    let cancelled = flows.get("/runs").await["runs"][1].take();
    assert_eq!(
        flows.get(&route(&cancelled, "?nodeId=each")).await["node"]["children"][0]["status"],
        "cancelled"
    );
    assert_eq!(
        flows.tool("rerun", json!({"runId": cancelled["runId"]})).await["pauseReason"],
        "needs_attention"
    );
}

#[tokio::test]
async fn the_model_gets_the_prompt_the_inputs_and_the_key_and_its_reply_is_checked() {
    let flows = Flows::on(
        Flows::new().await.stop("TERM").await.with_variable("DSH_WASM_MODEL_KEY", "sk-test"),
    )
    .await;
    let model = Model::serve(&flows.home, |prompt| {
        says(if prompt.starts_with("Good") {
            &["```json\n{\"n\"", ": 4}\n```"]
        } else {
            &["{\"n\": \"four\"}"]
        })
    })
    .await;
    let asking = |prompt: &str| {
        let schema = json!({"properties": {"n": {"$ref": "#/$defs/count"}}, "$defs": {"count": {"type": "integer"}}});
        let llm = node(
            "a",
            "dsh.llm",
            json!({"prompt": prompt, "system": "Be brief", "outputSchema": schema}),
            json!({"b": {"literal": 1}, "a": {"literal": 2}}),
        );
        template("t", vec![llm], "", json!({"n": output("a", json!(["structured", "n"]))}))
    };
    assert_eq!(flows.run(asking("Good"), json!({})).await["outputs"], json!({"n": 4}));
    assert_eq!(
        flows.run(asking("Bad"), json!({})).await["error"]["code"],
        "NODE_OUTPUT_EXPECTATION_FAILED"
    );
    assert_contains!(
        model.requests.lock().unwrap()[0],
        "Bearer sk-test",
        "Be brief",
        r#"{\"a\":2,\"b\":1}"#,
        "$defs"
    );
}
