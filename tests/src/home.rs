//! A fresh home, and the binary's commands on it.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::{Mcp, eventually, scratch};

pub struct Home {
    folder: tempfile::TempDir,
    options: Vec<String>,
    environment: Vec<(String, String)>,
}

pub struct Finished {
    pub code: Option<i32>,
    pub out: String,
    pub error: String,
}

/// A running `dsh-wasm serve`.
pub struct Served {
    pub origin: String,
    pub token: String,
    pub child: Child,
    http: reqwest::Client,
}

impl Home {
    /// It shares its compiled components with the other homes.
    pub fn warm() -> Self {
        let (home, compiled) = (Self::cold(), crate::compiled());
        std::fs::create_dir_all(&compiled).unwrap();
        std::fs::create_dir_all(home.path().join("dsh-wasm")).unwrap();
        std::os::unix::fs::symlink(compiled, home.path().join("dsh-wasm/compiled")).unwrap();
        home
    }

    pub fn cold() -> Self {
        let home = Self { folder: scratch(), options: Vec::new(), environment: Vec::new() };
        std::fs::create_dir(home.workspace()).unwrap();
        home
    }

    /// A home whose ComfyUI is at `url`.
    pub async fn at(url: &str) -> Self {
        let home = Self::warm();
        home.set("comfyui.baseUrl", url).await;
        home
    }

    /// Adds options to every later command.
    pub fn with(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(ToString::to_string));
        self
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// The folder in which commands run.
    pub fn workspace(&self) -> PathBuf {
        self.folder.path().join("workspace")
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> String {
        let path = self.workspace().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path().join("dsh-wasm/owner.log")).unwrap_or_default()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(crate::binary());
        command
            .arg("--home")
            .arg(self.path())
            .args(&self.options)
            .args(arguments)
            .current_dir(self.workspace());
        command
            .env_remove("COMFYUI_API_KEY")
            .env_remove("DSH_WASM_TOKEN")
            .envs(self.environment.clone());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Finished {
        Finished::of(self.command(arguments).spawn().unwrap()).await
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Finished {
        self.run(&["call", tool, &arguments.to_string()]).await
    }

    pub async fn set(&self, key: &str, value: &str) {
        self.run(&["config", "set", key, value]).await.ok();
    }

    pub async fn mcp(&self) -> Mcp {
        let mut command = self.command(&["mcp"]);
        command.stderr(Stdio::inherit());
        Mcp::over_stdio(command, Vec::new()).await
    }

    pub async fn serve(&self) -> Served {
        let mut child = self.command(&["serve", "--port", "0"]).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next_line().await.unwrap();
        let Some((origin, token)) = line.as_ref().and_then(|line| line.split_once("/?token="))
        else {
            panic!("serve did not start: {}", Finished::of(child).await.error);
        };
        Served::new(origin, token, child)
    }

    /// Id, resident KiB and command line of each process on this home.
    pub fn processes(&self) -> Vec<(u32, u64, String)> {
        let listed = std::process::Command::new("ps")
            .args(["-axww", "-o", "pid=,rss=,args="])
            .output()
            .unwrap();
        let home = self.path().display().to_string();
        let lines = String::from_utf8_lossy(&listed.stdout).into_owned();
        let processes = lines.lines().filter(|line| line.contains(&home)).map(|line| {
            let mut fields = line.split_whitespace();
            (
                fields.next().unwrap().parse().unwrap(),
                fields.next().unwrap().parse().unwrap(),
                line.into(),
            )
        });
        processes.collect()
    }

    pub async fn until_no_process(&self) {
        eventually("all processes end", async || self.processes().is_empty()).await;
    }

    /// Sends a signal, such as `KILL`, to this home's owner.
    pub fn signal_owner(&self, name: &str) {
        self.processes()
            .iter()
            .filter(|process| process.2.contains("__owner"))
            .for_each(|it| Self::signal(it.0, name));
    }

    pub fn signal(process: u32, name: &str) {
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{name} {process}")])
            .output()
            .unwrap();
    }
}

impl Drop for Home {
    /// An owner stays for as long as it has a job.
    fn drop(&mut self) {
        self.signal_owner("KILL");
    }
}

impl Finished {
    pub async fn of(child: Child) -> Self {
        let output = child.wait_with_output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), error: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.out, self.error);
        self.out
    }

    /// The result of a command that succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// The message of a command that exited with `code`.
    #[track_caller]
    pub fn failed(self, code: i32) -> String {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.error);
        self.error
    }
}

impl Served {
    pub fn new(origin: &str, token: &str, child: Child) -> Self {
        Self { origin: origin.into(), token: token.into(), child, http: reqwest::Client::new() }
    }

    /// A request with the token.
    pub fn request(&self, method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
        self.http.request(method, format!("{}{path}", self.origin)).bearer_auth(&self.token)
    }

    /// `workflow` is JSON, and may be followed by further fields of the request.
    pub async fn convert(&self, workflow: &str) -> reqwest::Response {
        self.request(reqwest::Method::POST, "/comfyui/convert")
            .body(format!("{{\"workflow\":{workflow}}}"))
            .send()
            .await
            .unwrap()
    }

    pub async fn get(&self, path: &str) -> reqwest::Response {
        self.request(reqwest::Method::GET, path).send().await.unwrap()
    }
}
