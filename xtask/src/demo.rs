//! `cargo xtask demo`: one picture from a real ComfyUI, then the page.

use std::io::IsTerminal;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xtask::{binary, comfyui, target};

const PROMPT: &str = "a red fox in fresh snow, morning light";

pub fn run() -> Result<()> {
    let folder = target().join("demo");
    let harness = |options: &[String]| {
        let mut command = Command::new(binary(crate::QUICK, "dsh-wasm"));
        command.arg("--home").arg(folder.join("home")).args(options);
        command
    };

    // The doctor fails when nothing answers at ComfyUI's usual address.
    let (mut options, mut ours) = (Vec::new(), None);
    if harness(&[]).arg("doctor").output()?.status.success() {
        eprintln!("Using the ComfyUI that is running.");
    } else {
        comfyui::install()?;
        eprintln!("Starting ComfyUI. Its model has random weights, so the picture will be noise.");
        let server = ours.insert(comfyui::Server::start(&folder.join("comfyui"), 0)?);
        options.push(format!("--set=comfyui.baseUrl={}", server.url()));
    }

    let (side, steps) = if ours.is_some() { (128, 4) } else { (1024, 20) };
    let inputs =
        json!({"6": {"text": PROMPT}, "5": {"width": side, "height": side}, "3": {"steps": steps}});
    let make = |arguments: Value| -> Result<Option<String>> {
        let mut call = harness(&options);
        call.args(["call", "comfyui_run", &arguments.to_string(), "--out"])
            .arg(&folder)
            .stderr(Stdio::inherit());
        let result: Value = serde_json::from_slice(&call.output()?.stdout).unwrap_or_default();
        Ok(result["media"][0]["path"].as_str().map(Into::into))
    };
    let picture = match make(json!({"template": "txt2img", "inputs": inputs}))? {
        Some(picture) => picture,
        None => {
            eprintln!("Making a picture that needs no model instead.");
            let workflow = json!({
                "1": {"class_type": "EmptyImage", "inputs": {"width": 256, "height": 256, "batch_size": 1, "color": 0x336699}},
                "2": {"class_type": "SaveImage", "inputs": {"images": ["1", 0], "filename_prefix": "dsh-comfyui"}},
            });
            make(json!({"workflow": workflow}))?.context("ComfyUI made no picture.")?
        }
    };

    let mut serve = harness(&options)
        .args(["serve", "--port", "0"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut address = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(serve.stdout.take().context("it is piped")?),
        &mut address,
    )?;
    println!("Page: {}\nPicture: {picture}", address.trim());
    if std::io::stdin().is_terminal() {
        eprintln!("Press Enter to stop.");
        std::io::stdin().read_line(&mut String::new())?;
    } else {
        eprintln!("The page stays open only when the demo runs in a terminal.");
    }
    Ok(serve.kill().and_then(|()| serve.wait().map(drop))?)
}
