//! A home with the notebook plugin on a real ipykernel.

use reqwest::Method;
use serde_json::{Value, json};

use crate::{Answer, Home, Listener, Mcp, Served, eventually};

pub struct Notebooks {
    pub served: Served,
    pub mcp: Mcp,
    pub home: Home,
}

impl Notebooks {
    /// Its `HOME` is a throwaway one.
    pub async fn home() -> Home {
        let home = Home::warm();
        let [workspace, user] = [home.workspace(), home.workspace().with_file_name("user")]
            .map(|it| it.display().to_string());
        let home = home.with_variable("HOME", &user).with_variable("SOME_API_KEY", "kept back");
        home.write(format!("{workspace}/.keep"), "");
        home.run(&["plugin", "enable", "notebook", "--yes"]).await.ok();
        home.set("notebook.python", &xtask::python::program().display().to_string()).await;
        home
    }

    /// With one new notebook.
    pub async fn new() -> Self {
        let notebooks = Self::on(Self::home().await).await;
        notebooks.tool("new", json!({"path": "n.ipynb"})).await;
        notebooks
    }

    pub async fn on(home: Home) -> Self {
        Self {
            served: home.serve().await,
            mcp: Mcp::over_stdio(home.command(&["mcp", "--workspace", "."]), Vec::new()).await,
            home,
        }
    }

    pub async fn call(&self, name: &str, arguments: Value) -> Answer {
        self.mcp.call(&format!("nb_{name}"), arguments).await
    }

    pub async fn tool(&self, name: &str, arguments: Value) -> Value {
        self.call(name, arguments).await.ok().structured
    }

    /// The code of a tool's failure.
    pub async fn refused(&self, name: &str, arguments: Value) -> Value {
        self.call(name, arguments).await.structured["code"].take()
    }

    pub async fn add(&self, cell_type: &str, source: &str) -> Value {
        self.tool("add_cell", json!({"cellType": cell_type, "source": source})).await["cell"]["id"]
            .take()
    }

    /// Adds a cell, runs it, and gives its summary.
    pub async fn run(&self, source: &str) -> Value {
        self.tool("run_cell", json!({"cellId": self.add("code", source).await})).await["cell"]
            .take()
    }

    /// With a body it is a POST.
    pub async fn send(&self, route: &str, body: Option<Value>) -> reqwest::Response {
        let request = self.served.request(
            if body.is_some() { Method::POST } else { Method::GET },
            &format!("/nb2{route}"),
        );
        request.body(body.map(|it| it.to_string()).unwrap_or_default()).send().await.unwrap()
    }

    pub async fn get(&self, route: &str) -> Value {
        self.send(route, None).await.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn post(&self, route: &str, body: Value) -> Value {
        self.send(route, Some(body)).await.error_for_status().unwrap().json().await.unwrap()
    }

    /// As the page has it.
    pub async fn cell(&self, id: &Value) -> Value {
        self.get("/state").await["notebook"]["cells"]
            .as_array()
            .unwrap()
            .iter()
            .find(|cell| cell["id"] == *id)
            .unwrap()
            .clone()
    }

    pub async fn until_kernel(&self, state: &str) {
        eventually(state, async || {
            self.get("/state").await["notebook"]["kernel"]["state"] == state
        })
        .await;
    }

    pub async fn listen(&self, route: &str, body: Option<Value>) -> Listener {
        Listener::new(self.send(route, body).await)
    }
}
