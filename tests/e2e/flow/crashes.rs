use dsh_wasm_tests::flow::{Flows, and, node, probe, route, template};
use dsh_wasm_tests::studio::column;
use dsh_wasm_tests::{Answer, Finished, Home, eventually};
use serde_json::{Value, json};

#[cfg(target_os = "linux")]
#[tokio::test]
async fn killed_at_every_commit_boundary_it_repeats_no_effect() {
    let mut flows = Flows::new().await;
    let append = |id: &str| probe(id, "append", json!(id));
    flows
        .publish(template(
            "child",
            vec![probe("item", "append", json!({"input": "item"}))],
            "",
            json!({}),
        ))
        .await;
    let each = node(
        "each",
        "core.foreach",
        json!({"templateId": "child", "revision": 1}),
        json!({"items": {"literal": ["x", "y"]}}),
    );
    let nodes = vec![append("a"), append("b"), append("c"), each, append("d")];
    let asked = flows
        .publish(template("parent", nodes, "start>a a>b a>c b>each c>each each>d d>end", json!({})))
        .await;

    let (mut had_effect, mut had_none) = (0, 0);
    for boundary in 0.. {
        let home = flows.stop("TERM").await;
        home.write(home.path().join("data/dsh-probe/ledger"), "");
        let asked = and(asked.clone(), "idempotencyKey", json!(boundary.to_string()));
        let is_answered = killed_at(&home, boundary, "workflow_run", &asked).await;

        flows = Flows::on(home).await;
        let mut run = flows.tool("run", asked.clone()).await;
        while let Some(label) = run["needsAttention"][0].as_str() {
            let (run_id, node) =
                label.split_once('/').unwrap_or((run["runId"].as_str().unwrap(), label));
            let target = flows.get(&format!("/runs/{run_id}?nodeId={node}")).await["node"]["inputs"]["target"].take();
            let is_done = flows.ledger().iter().any(|line| target == **line);
            *(if is_done { &mut had_effect } else { &mut had_none }) += 1;
            let resolution =
                if is_done { json!({"output": {"result": ""}}) } else { json!("retry") };
            flows
                .post(
                    &route(&run, "/control"),
                    json!({"action": "resume", "unknownNodeResolutions": {label: resolution}}),
                )
                .await;
            run = flows.tool("run", asked.clone()).await;
        }
        let mut lines = flows.ledger();
        lines.sort();
        assert_eq!(
            (&run["status"], lines.concat()),
            (&json!("completed"), "abcdxy".into()),
            "at {boundary}: {run} "
        );
        let trace = flows.get(&route(&run, "")).await;
        assert_eq!(
            column(&trace["events"], "seq"),
            Value::from_iter(1..=trace["seq"].as_u64().unwrap())
        );
        if boundary > 14 && is_answered {
            break;
        }
    }
    assert!(had_effect >= 4 && had_none >= 4, "{had_effect} {had_none}");
}

#[tokio::test]
async fn killed_inside_calls_it_pauses_on_each_and_repeats_only_an_idempotent_one() {
    let flows = Flows::new().await;
    let slow = |id: &str| probe(id, "append-slowly", json!(id));
    let plain = flows
        .publish(template(
            "plain",
            vec![slow("a"), slow("b")],
            "start>a start>b a>end b>end",
            json!({}),
        ))
        .await;
    let idempotent = flows
        .publish(template(
            "idempotent",
            vec![and(slow("c"), "policy", json!({"idempotent": true}))],
            "",
            json!({}),
        ))
        .await;
    let (plain, idempotent) =
        (flows.post("/runs", plain).await, flows.post("/runs", idempotent).await);
    eventually("all three are inside their calls", async || flows.ledger().len() == 3).await;

    let flows = Flows::on(flows.stop("KILL").await).await;
    assert_eq!(flows.until(&plain, "needs_attention").await["needsAttention"], json!(["a", "b"]));
    eventually("the idempotent one is called again", async || flows.ledger().len() == 4).await;
    assert_eq!(
        (&*flows.ledger()[3], &flows.get(&route(&idempotent, "")).await["nodes"][1]["attempt"]),
        ("c", &json!(1))
    );
}

#[tokio::test]
async fn unloading_answers_callers_and_the_run_goes_on_with_its_deadline() {
    let flows = Flows::new().await;
    let nodes = vec![
        probe("a", "append", json!("a")),
        probe("nap", "sleep", json!("800")),
        node("wait", "core.wait", json!({"ms": 1500}), json!({})),
        probe("b", "append", json!("b")),
    ];
    let call = flows
        .mcp
        .begin("workflow_run", flows.publish(template("t", nodes, "", json!({}))).await)
        .await;
    eventually("it has begun", async || flows.ledger().len() == 1).await;
    flows.home.run(&["plugin", "disable", "flow"]).await.ok();
    let run = Answer::of(call).await.ok().structured;
    assert_eq!(run["pauseReason"], "shutdown");
    assert_eq!(flows.served.get("/flow/runs").await.status(), 404);

    flows.home.run(&["plugin", "enable", "flow"]).await.ok();
    let deadline = flows.until(&run, "wait").await["nodes"][3]["deadline"].take();
    let home = flows.stop("KILL").await;
    home.run(&["tools"]).await.ok();
    // With no client left, the harness stays for the run.
    home.until_no_process().await;
    let flows = Flows::on(home).await;
    assert_eq!(flows.ledger(), ["a", "b"]);
    let waited = flows.until(&run, "completed").await["nodes"][3].take();
    assert_eq!(waited["startedAt"].as_u64().unwrap() + 1500, deadline);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn killed_while_making_its_store_it_starts_again() {
    let home = Flows::new().await.stop("TERM").await;
    for boundary in 0..10 {
        std::fs::remove_dir_all(home.path().join("data/dsh-flow")).unwrap();
        killed_at(&home, boundary, "workflow_list", &json!({})).await;
        assert_eq!(home.call("workflow_list", json!({})).await.json(), json!({"workflows": []}));
        home.until_no_process().await;
    }
}

/// Whether the call was answered all the same.
#[cfg(target_os = "linux")]
async fn killed_at(home: &Home, boundary: u32, tool: &str, arguments: &Value) -> bool {
    let (killer, source) =
        (home.workspace().join("kill_at.so"), xtask::root().join("tests/peers/kill_at.c"));
    if !killer.exists() {
        xtask::run(
            std::process::Command::new("cc")
                .args(["-shared", "-fPIC", "-o"])
                .arg(&killer)
                .arg(source),
        )
        .unwrap();
    }
    let mut command = home.command(&["call", tool, &arguments.to_string()]);
    let finished = Finished::of(
        command.env("LD_PRELOAD", killer).env("KILL_AT", boundary.to_string()).spawn().unwrap(),
    )
    .await;
    home.until_no_process().await;
    finished.code == Some(0)
}
