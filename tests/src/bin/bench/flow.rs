//! Durable workflows over MCP, with every commit synced, beside Temporal's development server.

use dsh_wasm_tests::flow::{Flows, add_up, and, node, probe, route, script, template};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{median, row, timed};

const AT_ONCE: usize = 64;
const STEPS: usize = 10;

/// Runs a second.
async fn rate(flows: &Flows, asked: &Value, count: usize) -> f64 {
    let run = async |_| assert_eq!(flows.tool("run", asked.clone()).await["status"], "completed");
    let (time, ()) = timed(stream::iter(0..count).for_each_concurrent(AT_ONCE, run)).await;
    count as f64 * 1000.0 / time
}

fn chain(id: &str, nodes: impl Iterator<Item = Value>) -> Value {
    let mut template = template(id, nodes.collect(), "", json!({}));
    template["spec"]["policies"] = json!({"maxNodeRuns": 100_000});
    template
}

fn calls(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|at| probe(&format!("n{at}"), "calls", json!("")))
}

pub async fn measure() {
    let flows = Flows::new().await;
    let printed = xtask::rivals::temporal()
        .arg(flows.home.workspace())
        .args([AT_ONCE, STEPS, 128].map(|it| it.to_string()))
        .output()
        .unwrap();
    let theirs: Vec<f64> =
        String::from_utf8_lossy(&printed.stdout).split_whitespace().flat_map(str::parse).collect();
    let &[.., their_runs, their_steps] = &theirs[..] else {
        panic!("{}", String::from_utf8_lossy(&printed.stderr))
    };

    let small = and(flows.publish(add_up()).await, "inputs", json!({"xs": [1, 2, 3]}));
    let stepped = flows.publish(chain("stepped", calls(STEPS))).await;
    rate(&flows, &stepped, AT_ONCE).await;
    row(
        "Small runs, 64 at once",
        rate(&flows, &small, 10_000).await,
        "a second",
        &format!("Temporal: {their_runs:.0}; wanted: 1000"),
        None,
    );
    let steps = STEPS as f64 * rate(&flows, &stepped, 2000).await;
    row(
        "Tool steps, 64 runs at once",
        steps,
        "a second",
        &format!("Temporal: {their_steps:.0}; wanted: 2000"),
        None,
    );

    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..101 {
        times[0].push(timed(flows.tool("run", small.clone())).await.0);
        times[1].push(timed(flows.post("/runs", small.clone())).await.0);
        times[2].push(timed(flows.home.call("workflow_run", small.clone())).await.0);
    }
    let [mcp, routes, terminal] = times.map(median);
    row(
        "One small run alone, over MCP",
        mcp,
        "ms",
        &format!("route: {routes:.2} ms; terminal: {terminal:.2} ms"),
        None,
    );

    // Five steps an item, so that the last of 2,000 items has the 10,000th.
    flows.publish(chain("five", calls(5))).await;
    let each = json!({"templateId": "five", "revision": 1, "maxItems": 2000, "maxConcurrency": 1});
    let long = flows
        .publish(chain(
            "long",
            [node("each", "core.foreach", each, json!({"items": {"literal": vec![0; 2000]}}))]
                .into_iter(),
        ))
        .await;
    let run = flows.post("/runs", long).await;
    flows.tool("run_get", json!({"runId": run["runId"], "wait": true})).await;
    let last = flows.until(&run, "completed").await["seq"].as_u64().unwrap();
    let step = async |after: u64| {
        let events =
            flows.get(&route(&run, &format!("?after={after}&limit=200"))).await["events"].take();
        let times: Vec<_> = events
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["type"] == "node.progress")
            .flat_map(|it| it["at"].as_f64())
            .collect();
        median(times.windows(5).map(|it| (it[4] - it[0]) / 20.0).collect())
    };
    let first = step(0).await;
    row(
        "A step near the 10,000th of one run",
        step(last - 200).await,
        "ms",
        &format!("from the 10th: {first:.2} ms"),
        Some(first * 1.25),
    );

    for count in [198, 1998] {
        let large = flows
            .complete(chain(
                "large",
                (0..count).map(|at| {
                    script(&format!("n{at}"), "{n: input.n + 1}", json!({"n": {"literal": at}}))
                }),
            ))
            .await;
        let (checking, _) = timed(flows.tool("validate", json!({"template": large}))).await;
        let (running, _) = timed(flows.tool("run", json!({"template": large}))).await;
        row(
            &format!("Validating {} nodes", count + 2),
            checking,
            "ms",
            &format!("a test run: {running:.0} ms"),
            None,
        );
    }
}
