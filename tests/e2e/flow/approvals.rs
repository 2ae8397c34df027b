use dsh_wasm_tests::flow::{Flows, and, node, output, probe, route, template};
use dsh_wasm_tests::{Finished, Mcp, assert_contains};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

fn asking() -> Value {
    let ask = node(
        "ask",
        "dsh.human-approval",
        json!({"action": "pay", "reason": "Pay this?"}),
        json!({"sum": {"literal": 12}}),
    );
    let edges = "start>ask ask:approved>pay ask:rejected>end pay>end";
    template(
        "asking",
        vec![ask, probe("pay", "append", json!("paid"))],
        edges,
        json!({"outcome": output("ask", json!(["outcome"]))}),
    )
}

#[tokio::test]
async fn the_page_decides_with_a_token_that_no_tool_shows_and_that_works_once() {
    let flows = Flows::new().await;
    let child = flows.publish(asking()).await;
    let each = node(
        "each",
        "core.foreach",
        json!({"templateId": child["id"], "revision": 1, "maxConcurrency": 2}),
        json!({"items": {"literal": [1, 2, 3]}}),
    );
    let run = flows.run(template("t", vec![each], "", json!({})), json!({})).await;
    assert_eq!(run["pauseReason"], "approval");

    let flows = Flows::on(flows.stop("KILL").await).await;
    for (open, approved) in [(2, true), (2, false), (1, true)] {
        let approvals = flows.until(&run, "approval").await["approvals"].take();
        assert_eq!(
            (approvals.as_array().unwrap().len(), &approvals[0]["inputs"]),
            (open, &json!({"sum": 12}))
        );
        let read =
            flows.tool("run_get", json!({"runId": approvals[0]["runId"], "nodeId": "ask"})).await;
        assert!(!read.to_string().contains(approvals[0]["token"].as_str().unwrap()));
        let decision = json!({"token": approvals[0]["token"], "approved": approved});
        flows.post(&route(&run, "/approval"), decision.clone()).await;
        assert_eq!(flows.refused(&route(&run, "/approval"), decision).await, "409 TOKEN_USED");
    }
    flows.until(&run, "completed").await;
    assert_eq!(flows.ledger(), ["paid", "paid"]);
}

#[tokio::test]
async fn an_mcp_client_puts_the_question_to_its_user_with_and_without_sessions() {
    let flows = Flows::new().await;
    let asked = flows.publish(asking()).await;
    for sessions in [true, false] {
        let (yes, blank) = (
            json!({"action": "accept", "content": {"approve": true}}),
            json!({"action": "accept", "content": {}}),
        );
        let mcp = Mcp::with_user(
            &flows.served,
            sessions,
            vec![json!({"action": "decline"}), blank, yes.clone(), yes],
        )
        .await;
        let rejected = mcp.call_asking("workflow_run", asked.clone()).await;
        assert_eq!(rejected["outputs"]["outcome"], "rejected");
        let undecided = mcp.call_asking("workflow_run", asked.clone()).await;
        assert_eq!(undecided["pauseReason"], "approval");
        let resumed = mcp
            .call_asking(
                "workflow_run_control",
                json!({"runId": undecided["runId"], "action": "resume"}),
            )
            .await;
        assert_eq!(resumed["outputs"]["outcome"], "allowed-once");
        assert_eq!(
            mcp.call_asking("workflow_rerun", json!({"runId": resumed["runId"]})).await["status"],
            "completed"
        );
        assert_eq!(mcp.questions(), ["flow: Pay this? (pay)\nsum: 12"; 4]);
    }
    assert_eq!(flows.ledger(), ["paid", "paid"]);
}

#[tokio::test]
async fn a_terminal_decides_and_a_pipe_does_not() {
    let flows = Flows::new().await;
    let asked = flows.publish(asking()).await.to_string();
    let piped = flows.home.command(&["call", "workflow_run", &asked]);
    let mut typed = tokio::process::Command::new(xtask::python::program());
    typed
        .args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"])
        .arg(piped.as_std().get_program())
        .args(piped.as_std().get_args());
    typed.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
    for (mut command, expected) in [(piped, "\"approval\""), (typed, "allowed-once")] {
        let mut child = command.spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(b"y\n").await.unwrap();
        assert_contains!(Finished::of(child).await.ok(), expected);
    }
}

#[tokio::test]
async fn only_a_person_settles_a_call_that_was_cut_off() {
    let flows = Flows::new().await;
    let policy = json!({"timeoutMs": 100, "retry": {"maxAttempts": 3, "backoffMs": 0}});
    let late = and(
        and(probe("a", "sleep", json!("50000")), "policy", policy),
        "expects",
        json!({"schema": {"properties": {"result": {"type": "string"}}}}),
    );
    let run = flows
        .run(
            template("t", vec![late], "", json!({"it": output("a", json!(["result"]))})),
            json!({}),
        )
        .await;
    assert_eq!(run["needsAttention"], json!(["a"]));
    let settle =
        |resolution| json!({"action": "resume", "unknownNodeResolutions": {"a": resolution}});
    let by_model = flows
        .mcp
        .call("workflow_run_control", and(settle(json!("retry")), "runId", run["runId"].clone()))
        .await;
    assert_contains!(by_model.error(), "APPROVAL_REQUIRED");
    assert_eq!(
        flows.refused(&route(&run, "/control"), settle(json!({"output": {"result": 1}}))).await,
        "400 INVALID_ARGUMENT"
    );
    assert_eq!(
        flows.post(&route(&run, "/control"), settle(json!({"output": {"result": "seen"}}))).await["outputs"]
            ["it"],
        "seen"
    );

    let trapped = flows
        .run(
            template("t", vec![probe("a", "panic", json!("on purpose"))], "", json!({})),
            json!({}),
        )
        .await;
    assert_eq!(
        flows.post(&route(&trapped, "/control"), settle(json!("fail"))).await["error"]["code"],
        "OUTCOME_UNKNOWN"
    );
}
