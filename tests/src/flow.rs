//! Workflow templates in few words, and a home that runs them.

use reqwest::Method;
use serde_json::{Value, json};

use crate::{Home, Mcp, Served, component, eventually};

pub fn node(id: &str, kind: &str, with: Value, inputs: Value) -> Value {
    json!({"id": id, "uses": format!("{kind}@1"), "with": with, "inputs": inputs})
}

pub fn script(id: &str, source: &str, inputs: Value) -> Value {
    node(id, "core.script", json!({"language": "dsh.expr@1", "source": source}), inputs)
}

/// A call of the probe. `append` adds `target` to its ledger, and `append-slowly` then takes a minute.
pub fn probe(id: &str, action: &str, target: Value) -> Value {
    let target = if target.is_string() { json!({"literal": target}) } else { target };
    node(
        id,
        "dsh.tool",
        json!({"name": "probe_act"}),
        json!({"action": {"literal": action}, "target": target}),
    )
}

pub fn output(node: &str, path: Value) -> Value {
    json!({"output": {"node": node, "path": path}})
}

pub fn and(mut value: Value, key: &str, part: Value) -> Value {
    value[key] = part;
    value
}

/// With a start and an end. `edges` reads like `start>a a:true>end`; without any, the nodes form a chain.
/// `outputs` are the end's inputs. `requires` is left to [`Flows::complete`].
pub fn template(id: &str, nodes: Vec<Value>, edges: &str, outputs: Value) -> Value {
    let passed: Value = outputs
        .as_object()
        .unwrap()
        .keys()
        .map(|name| (name, output("end", json!([name]))))
        .collect();
    let nodes = [
        vec![node("start", "core.start", json!({}), json!({}))],
        nodes,
        vec![node("end", "core.end", json!({}), outputs)],
    ]
    .concat();
    let chain = nodes.windows(2).map(|pair| {
        format!("{}>{} ", pair[0]["id"].as_str().unwrap(), pair[1]["id"].as_str().unwrap())
    });
    let edges = if edges.is_empty() { chain.collect() } else { edges.to_owned() };
    let edges = edges.split_whitespace().map(|edge| {
        let (source, target) = edge.split_once('>').unwrap();
        let (source, port) = source.split_once(':').unwrap_or((source, "success"));
        json!({"id": edge, "source": source, "target": target, "sourcePort": port})
    });
    json!({
        "apiVersion": "dsh.workflow/v1alpha1", "kind": "WorkflowTemplate", "metadata": {"id": id, "name": id},
        "spec": {"inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}, "nodes": nodes, "edges": edges.collect::<Value>(), "outputs": passed},
    })
}

pub fn add_up() -> Value {
    serde_json::from_str(include_str!("../canvases/add-up.json")).unwrap()
}

pub struct Flows {
    pub served: Served,
    pub mcp: Mcp,
    pub home: Home,
}

impl Flows {
    /// With the probe installed.
    pub async fn new() -> Self {
        let home = Home::warm();
        home.run(&["plugin", "enable", "flow", "--yes"]).await.ok();
        home.run(&["plugin", "install", "--yes", &component("probe")]).await.ok();
        Self::on(home).await
    }

    pub async fn on(home: Home) -> Self {
        Self { served: home.serve().await, mcp: home.mcp().await, home }
    }

    /// Ends the owner with a signal, such as `KILL`.
    pub async fn stop(self, signal: &str) -> Home {
        self.home.signal_owner(signal);
        let Self { home, served, mcp } = self;
        drop((served, mcp));
        home.until_no_process().await;
        home
    }

    pub async fn send(&self, method: Method, route: &str, body: impl ToString) -> (u16, Value) {
        let response = self
            .served
            .request(method, &format!("/flow{route}"))
            .body(body.to_string())
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    pub async fn get(&self, route: &str) -> Value {
        succeeded(self.send(Method::GET, route, "").await)
    }

    pub async fn post(&self, route: &str, body: Value) -> Value {
        succeeded(self.send(Method::POST, route, body).await)
    }

    /// The status and the code, such as `404 NOT_FOUND`.
    pub async fn refused(&self, route: &str, body: impl ToString) -> String {
        let (status, answer) = self.send(Method::POST, route, body).await;
        format!("{status} {}", answer["error"]["code"].as_str().unwrap_or_default())
    }

    pub async fn tool(&self, name: &str, arguments: Value) -> Value {
        self.mcp.call(&format!("workflow_{name}"), arguments).await.ok().structured
    }

    /// Adds what it requires.
    pub async fn complete(&self, mut template: Value) -> Value {
        template["spec"]["requires"] =
            self.post("/validate", json!({"template": template})).await["requires"].take();
        template
    }

    /// Gives the arguments that run it.
    pub async fn publish(&self, template: Value) -> Value {
        let (id, template) = (template["metadata"]["id"].clone(), self.complete(template).await);
        let known = self.mcp.call("workflow_draft_read", json!({"id": id})).await.structured;
        let draft = self.tool("draft_import", json!({"templateJson": template.to_string(), "expectedRevision": known["revision"]})).await;
        json!({"id": id, "revision": self.tool("publish", json!({"id": id, "expectedRevision": draft["revision"]})).await["revision"]})
    }

    pub async fn run(&self, template: Value, inputs: Value) -> Value {
        self.tool("run", json!({"template": self.complete(template).await, "inputs": inputs})).await
    }

    /// Its trace, once it has this status or reason for a pause.
    pub async fn until(&self, run: &Value, state: &str) -> Value {
        let mut trace = Value::Null;
        eventually(state, async || {
            trace = self.get(&route(run, "")).await;
            trace["status"] == state || trace["pauseReason"] == state
        })
        .await;
        trace
    }

    pub fn ledger(&self) -> Vec<String> {
        let text = std::fs::read_to_string(self.home.path().join("data/dsh-probe/ledger"));
        text.unwrap_or_default().lines().map(String::from).collect()
    }
}

pub fn route(run: &Value, rest: &str) -> String {
    format!("/runs/{}{rest}", run["runId"].as_str().unwrap_or_else(|| panic!("no run: {run}")))
}

#[track_caller]
fn succeeded((status, answer): (u16, Value)) -> Value {
    assert_eq!(status, 200, "{answer}");
    answer
}
