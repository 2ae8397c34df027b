//! A home with its routes and its tools at hand.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use reqwest::Method;
use serde_json::{Value, json};

use crate::gateway::{Action, Gateway};
use crate::{Answer, Home, Mcp, Served};

pub struct Studio {
    pub served: Served,
    pub mcp: Mcp,
    pub home: Home,
    /// Each route and each tool's action that has answered without an error.
    pub used: Mutex<BTreeSet<String>>,
}

/// The address of a ComfyUI that never answers.
pub async fn nowhere() -> String {
    Gateway::http("", |_| Action::Drop).await.url
}

pub fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

/// Each file below a folder, by its path from there, and each empty folder.
pub fn tree(folder: &Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        match entry.path().is_dir().then(|| tree(&entry.path())) {
            None => found.push((name, Some(std::fs::read(entry.path()).unwrap()))),
            Some(inner) if inner.is_empty() => found.push((name, None)),
            Some(inner) => found.extend(inner.into_iter().map(|(path, it)| (name.join(path), it))),
        }
    }
    found.sort();
    found
}

pub fn png(width: u32, height: u32, shade: u8) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let picture = image::RgbImage::from_pixel(width, height, image::Rgb([shade, 90, 160]));
    picture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

impl Home {
    /// A path in the ComfyUI plugin's folder.
    pub fn data(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join("data/dsh-comfyui").join(name)
    }

    pub fn write_data(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        self.write(self.data(name), content);
    }
}

impl Studio {
    pub async fn at(url: &str) -> Self {
        Self::on(Home::at(url).await).await
    }

    pub async fn offline() -> Self {
        Self::at(&nowhere().await).await
    }

    pub async fn on(home: Home) -> Self {
        let served = home.serve().await;
        let mcp = Mcp::over_stdio(home.command(&["mcp"]), vec![home.workspace()]).await;
        Self { served, mcp, home, used: Mutex::default() }
    }

    /// Ends every process in order.
    pub async fn close(mut self) -> Home {
        self.mcp.close().await;
        self.served.child.kill().await.unwrap();
        self.home.until_no_process().await;
        self.home
    }

    /// `route` is without the prefix.
    pub async fn send(
        &self,
        method: Method,
        route: &str,
        body: impl Into<reqwest::Body>,
    ) -> reqwest::Response {
        let request = self.served.request(method.clone(), &format!("/comfyui/{route}")).body(body);
        self.note(&method, route, request.send().await.unwrap())
    }

    fn note(&self, method: &Method, route: &str, response: reqwest::Response) -> reqwest::Response {
        if response.status().is_success() {
            self.used
                .lock()
                .unwrap()
                .insert(format!("{method} {}", route.split('?').next().unwrap()));
        }
        response
    }

    pub async fn bytes(&self, route: &str) -> Vec<u8> {
        self.send(Method::GET, route, "")
            .await
            .error_for_status()
            .unwrap()
            .bytes()
            .await
            .unwrap()
            .into()
    }

    pub async fn get(&self, route: &str) -> Value {
        succeeded(self.send(Method::GET, route, "").await).await
    }

    pub async fn post(&self, route: &str, body: Value) -> Value {
        self.post_bytes(route, body.to_string()).await
    }

    pub async fn post_bytes(&self, route: &str, body: impl Into<reqwest::Body>) -> Value {
        succeeded(self.send(Method::POST, route, body).await).await
    }

    /// The message of a request that fails with `status`. That of a soft route is 200.
    pub async fn refused(
        &self,
        status: u16,
        route: &str,
        body: impl Into<Option<Value>>,
    ) -> String {
        let response = match body.into() {
            Some(body) => self.send(Method::POST, route, body.to_string()).await,
            None => self.send(Method::GET, route, "").await,
        };
        failure(status, response).await
    }

    pub async fn upload(&self, name: &str, subfolder: &str, content: &[u8]) -> Value {
        let field = "--edge\r\nContent-Disposition: form-data; name=";
        let head = format!(
            "{field}\"subfolder\"\r\n\r\n{subfolder}\r\n{field}\"image\"; filename=\"{name}\"\r\n\r\n"
        );
        let request = self.served.request(Method::POST, "/comfyui/upload");
        let request = request.header("content-type", "multipart/form-data; boundary=edge");
        let response =
            request.body([head.as_bytes(), content, b"\r\n--edge--\r\n"].concat()).send().await;
        succeeded(self.note(&Method::POST, "upload", response.unwrap())).await
    }

    /// `tool` is without `comfyui_`.
    pub async fn tool(&self, tool: &str, arguments: Value) -> Answer {
        let action = format!("{tool} {}", arguments["action"].as_str().unwrap_or_default());
        let answer = self.mcp.call(&format!("comfyui_{tool}"), arguments).await;
        self.used.lock().unwrap().extend((!answer.failed).then_some(action));
        answer
    }

    /// Saves a prompt with its recognised parameters, and gives its id.
    pub async fn add(&self, name: &str, workflow: Value) -> String {
        let parameters =
            self.post("workflows/recognize", json!({ "workflow": workflow })).await["parameters"]
                .take();
        let saved = self
            .post(
                "workflows",
                json!({"name": name, "workflow": workflow, "parameters": parameters}),
            )
            .await;
        saved["workflow"]["id"].as_str().unwrap().into()
    }

    /// Runs a workflow of the library.
    pub async fn run(&self, id: &str, parameters: Value) -> Answer {
        let mut answer = self
            .tool("workflow", json!({"action": "run", "id": id, "parameters": parameters}))
            .await;
        answer.structured = answer.structured["result"].clone();
        answer
    }

    pub async fn pack(&self, id: &str, mut action: Value) -> Value {
        action["id"] = id.into();
        self.post("workflows/skill", action).await["pack"].take()
    }
}

async fn succeeded(response: reqwest::Response) -> Value {
    let (status, answer) = (response.status(), response.json::<Value>().await.unwrap());
    assert!(status.is_success() && answer["ok"] != false, "{status}: {answer}");
    answer
}

pub async fn failure(status: u16, response: reqwest::Response) -> String {
    let (actual, answer) = (response.status(), response.json::<Value>().await.unwrap());
    assert!(actual == status && answer["ok"] != true, "{actual}: {answer}");
    answer["error"].as_str().unwrap().into()
}

/// One field of each item of a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|item| item[field].clone())
        .collect()
}
