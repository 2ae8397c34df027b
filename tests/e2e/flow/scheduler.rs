use std::io::Write;
use std::process::Command;
use std::rc::Rc;

use dsh_wasm_tests::flow::{node, output, probe, template};
use fastrand::Rng;
use flow_engine::kinds::Registry;
use flow_engine::run::{Checkpoint, Input, NodeStatus, Resolution, Run, Status};
use flow_engine::template::DEFAULT_CEILINGS;
use flow_engine::{Plan, compile};
use serde_json::{Value, json};

use super::compiler::{Small, plan};

/// The port that each node takes if it branches, and each edge's source, target and port.
type Graph = (Vec<Option<&'static str>>, Vec<(usize, usize, &'static str)>);

fn random_graph(rng: &mut Rng) -> Graph {
    let last = rng.usize(2..16);
    let choice = |at| {
        (at > 0 && at < last && rng.u8(..5) < 2).then(|| if rng.bool() { "true" } else { "false" })
    };
    let choices: Vec<_> = (0..=last).map(choice).collect();
    let ports =
        |at: usize| if choices[at].is_some() { &["true", "false"][..] } else { &["success"] };
    let mut wires = Vec::new();
    for at in 0..=last {
        wires.extend(
            ports(at)
                .iter()
                .filter(|_| at < last)
                .map(|port| (at, rng.usize(at + 1..=last), *port)),
        );
        for _ in
            0..usize::from(at > 0 && (wires.iter().all(|wire| wire.1 != at) || rng.u8(..4) == 0))
        {
            let source = rng.usize(..at);
            wires.push((source, at, *rng.choice(ports(source)).unwrap()));
        }
    }
    wires.sort();
    wires.dedup();
    rng.shuffle(&mut wires);
    (choices, wires)
}

fn written((choices, wires): &Graph, outputs: Value) -> Value {
    let last = choices.len() - 1;
    let name = |at| {
        [(0, "start"), (last, "end")]
            .iter()
            .find(|it| it.0 == at)
            .map_or(format!("n{at}"), |it| it.1.into())
    };
    let nodes = (1..last).map(|at| match choices[at] {
        Some(port) => node(
            &name(at),
            "core.condition",
            json!({"operator": "truthy"}),
            json!({"left": {"literal": port == "true"}}),
        ),
        None => probe(&name(at), "calls", json!("")),
    });
    let edges: String = wires
        .iter()
        .map(|(source, target, port)| format!("{}:{port}>{} ", name(*source), name(*target)))
        .collect();
    template("random", nodes.collect(), &edges, outputs)
}

/// Calls end in any order. With `crashes` the run is often rebuilt from what it has committed.
fn drive(plan: Rc<Plan>, rng: &mut Rng, crashes: bool) -> Run {
    let mut run = Run::new("run".into(), plan.clone(), json!({}), DEFAULT_CEILINGS, 0);
    let (mut stored, mut in_flight, mut called, mut seq) =
        (vec![Default::default(); plan.steps.len()], Vec::new(), Vec::new(), 0);
    let done = || json!({"result": 1});
    run.apply(Input::Admit, 0);
    loop {
        let (commit, head) = (run.take_commit(), run.head().clone());
        assert!(
            commit.events.iter().map(|it| it.seq).eq(seq + 1..=head.seq),
            "events have no gaps"
        );
        seq = head.seq;
        for node in commit.nodes {
            stored[node] = (
                serde_json::from_value(json!(run.nodes()[node])).unwrap(),
                run.held_output(node).cloned(),
            );
        }
        for call in commit.calls {
            assert!(!called.contains(&call.node), "a node is called once");
            called.push(call.node);
            in_flight.push(call.node);
        }
        assert!(in_flight.len() <= 4);
        if head.status.is_final() {
            return run;
        }
        if crashes && rng.u8(..3) == 0 {
            run = Run::restore(
                plan.clone(),
                Checkpoint { head, inputs: json!({}), nodes: stored.clone() },
            )
            .unwrap();
            run.apply(Input::Interrupted, 0);
            run.apply(Input::Admit, 0);
            in_flight.sort();
            assert_eq!(
                run.held().collect::<Vec<_>>(),
                in_flight,
                "exactly the calls in flight are in doubt"
            );
            in_flight.drain(..).for_each(|node| {
                drop(run.apply(Input::Resolve(node, Resolution::Output(done())), 0))
            });
        } else {
            run.apply(
                Input::Finished(
                    in_flight.swap_remove(rng.usize(..in_flight.len())),
                    Ok(done().into()),
                ),
                0,
            );
        }
    }
}

fn states(run: &Run) -> Value {
    let node = |status| match status {
        NodeStatus::Succeeded => json!("taken"),
        other => json!(other),
    };
    json!([
        run.nodes().iter().map(|it| node(it.status)).collect::<Value>(),
        run.edges().map(|(_, state)| json!(state)).collect::<Value>()
    ])
}

#[test]
fn on_10_000_random_graphs_all_states_agree_with_graphon() {
    let (mut rng, registry) = (Rng::with_seed(8), Registry::default());
    let graphs: Vec<_> = (0..10_000).map(|_| random_graph(&mut rng)).collect();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(
        graphs.iter().map(|it| format!("{}\n", json!(it))).collect::<String>().as_bytes(),
    )
    .unwrap();
    let oracle = Command::new(xtask::python::program())
        .arg(xtask::root().join("tests/peers/graphon_states.py"))
        .stdin(file.reopen().unwrap())
        .output()
        .unwrap();
    let theirs: Vec<Value> = serde_json::Deserializer::from_slice(&oracle.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert_eq!(theirs.len(), graphs.len(), "{}", String::from_utf8_lossy(&oracle.stderr));
    assert!(theirs.iter().filter(|it| it[0].to_string().contains("skipped")).count() > 3000);
    for (index, (graph, theirs)) in graphs.iter().zip(theirs).enumerate() {
        let run = drive(plan(&registry, written(graph, json!({}))), &mut rng, index % 2 == 0);
        assert_eq!((run.head().status, states(&run)), (Status::Completed, theirs), "{graph:?}");
    }
}

#[test]
fn a_binding_without_a_warning_always_has_its_value() {
    let (mut rng, registry, mut unwarned) = (Rng::with_seed(9), Registry::default(), 0);
    for _ in 0..1000 {
        let graph = random_graph(&mut rng);
        let template = written(
            &graph,
            json!({"it": output(&format!("n{}", rng.usize(1..graph.0.len() - 1)), json!([]))}),
        );
        if compile(&template, &registry, &Small)
            .diagnostics
            .iter()
            .all(|it| it.code != "BINDING_MAY_BE_SKIPPED")
        {
            assert_eq!(
                drive(plan(&registry, template), &mut rng, false).head().error,
                None,
                "{graph:?}"
            );
            unwarned += 1;
        }
    }
    assert!(unwarned > 400, "{unwarned}");
}
