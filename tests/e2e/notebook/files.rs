use std::fs;
use std::path::{Path, PathBuf};

use dsh_wasm_tests::notebook::Notebooks;
use dsh_wasm_tests::studio::column;
use dsh_wasm_tests::{assert_contains, shared};
use serde_json::{Value, json};

/// For each file, whether `nbformat.validate` passes it.
fn validity(files: &[PathBuf]) -> Vec<bool> {
    let script = "import json, sys, nbformat\nfor path in sys.argv[1:]:\n try: nbformat.validate(json.load(open(path, encoding='utf-8-sig'))); print(1)\n except Exception: print(0)";
    let printed = std::process::Command::new(xtask::python::program())
        .args(["-c", script])
        .args(files)
        .output()
        .unwrap();
    String::from_utf8(printed.stdout).unwrap().lines().map(|line| line == "1").collect()
}

async fn edit_in_every_way(books: &Notebooks) {
    let (added, cells) = (
        books.add("bash", "echo 狐\n").await,
        books.tool("list", json!({"cells": true})).await["cells"].take(),
    );
    for (cell, cell_type) in cells
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["id"] != added)
        .zip(["markdown", "code", "bash", "raw"])
    {
        books
            .tool(
                "edit_cell",
                json!({"cellId": cell["id"], "cellType": cell_type, "source": "new\n"}),
            )
            .await;
    }
    books.tool("run_cell", json!({"cellId": added})).await;
}

#[tokio::test]
async fn real_notebooks_save_byte_for_byte_and_stay_valid_when_edited() {
    let Some(folder) = shared("notebooks") else { return };
    let books = Notebooks::on(Notebooks::home().await).await;
    books.home.set("notebook.eager", "false").await;
    let originals = fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "ipynb"));
    let (originals, mut edited): (Vec<_>, Vec<PathBuf>) = (originals.collect(), Vec::new());
    for original in &originals {
        let (bytes, name) = (fs::read(original).unwrap(), original.file_name().unwrap());
        let path = books.home.write(name, &bytes);
        books.tool("open", json!({"path": path})).await;
        fs::remove_file(&path).unwrap();
        books.tool("save", json!({})).await;
        assert!(fs::read(&path).unwrap() == bytes, "{path}");
        edit_in_every_way(&books).await;
        books.tool("save", json!({})).await;
        books.tool("close", json!({})).await;
        edited.push(path.into());
    }
    let before = validity(&originals);
    let spoilt: Vec<_> = edited
        .iter()
        .zip(&before)
        .zip(validity(&edited))
        .filter(|((_, before), after)| **before && !after)
        .collect();
    assert!(spoilt.is_empty() && before.iter().filter(|it| **it).count() >= 30, "{spoilt:?}");
}

#[tokio::test]
async fn what_is_written_is_what_jupyter_would_write() {
    let books = Notebooks::new().await;
    books.run("from IPython.display import *\nprint('a\\nb'); display(HTML('<b>\\n</b>'), JSON({'k': [1]})); 1").await;
    books.run("1 / 0").await;
    edit_in_every_way(&books).await;
    books.run("display(HTML('<b>\\n</b>'), JSON({'k': [1]})); print('é'); 1").await;
    assert!(!books.home.workspace().join("n.ipynb").exists());
    let path = books.tool("save", json!({})).await["path"].as_str().unwrap().to_owned();
    let rewrite = "import sys, nbformat; print(nbformat.writes(nbformat.read(sys.argv[1], 4)))";
    let theirs = std::process::Command::new(xtask::python::program())
        .args(["-c", rewrite, &path])
        .output()
        .unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), String::from_utf8(theirs.stdout).unwrap());
    assert_eq!(validity(&[path.into()]), [true]);
    books.tool("clear_outputs", json!({})).await;
    assert!(
        !books.tool("get", json!({"includeOutputs": true})).await.to_string().contains("stream")
    );
}

#[tokio::test]
async fn a_file_that_has_changed_or_is_no_notebook_is_never_overwritten() {
    let books = Notebooks::on(Notebooks::home().await).await;
    books.home.set("notebook.eager", "false").await;
    let written = |source: &str| {
        let cell = json!({"cell_type": "code", "source": format!("%%script bash\n{source}"), "outputs": [], "execution_count": null, "metadata": {"dsh2": {"executions": [{"status": "ok"}]}}});
        format!(
            "\u{feff}{:#}",
            json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
        )
        .replace('\n', "\r\n")
    };
    let (path, read) = (books.home.write("笔记 A.IPYNB", written("one")), |path: &str| {
        fs::read_to_string(Path::new(path)).unwrap()
    });
    books.tool("open", json!({"path": "笔记 A.IPYNB"})).await;
    books.home.write(&path, written("other"));
    let cell = books.tool("get", json!({})).await["cells"][0].take();
    assert_eq!([&cell["source"], &cell["cellType"]], ["other", "bash"]);
    books.tool("edit_cell", json!({"cellId": cell["id"], "source": "mine"})).await;
    assert_eq!(books.tool("open", json!({"path": "./笔记 A.IPYNB"})).await["activated"], true);
    books.home.write(&path, written("theirs"));
    assert_eq!(books.refused("save", json!({})).await, "FILE_CHANGED");
    assert_eq!(books.refused("close", json!({})).await, "UNSAVED");
    assert_eq!(
        (read(&path), &books.get("/notebooks").await["tabs"][0]["changedOnDisk"]),
        (written("theirs"), &json!(true))
    );

    for (name, content) in [
        ("text.ipynb", "words"),
        ("old.ipynb", r#"{"nbformat": 3, "worksheets": []}"#),
        ("data.json", "{}"),
    ] {
        let other = books.home.write(name, content);
        for (tool, arguments) in
            [("open", json!({"path": name})), ("save", json!({"path": name, "force": true}))]
        {
            assert_eq!(books.refused(tool, arguments).await, "NOT_A_NOTEBOOK");
        }
        assert_eq!(read(&other), content);
    }
    let taken = books.home.write("taken.ipynb", written(""));
    assert_eq!(books.refused("save", json!({"path": taken})).await, "FILE_EXISTS");
    books.tool("save", json!({"path": taken, "force": true})).await;
    assert_eq!(column(&books.tool("list", json!({})).await["tabs"], "key"), json!([taken]));
    assert_contains!(read(&taken), "\"%%script bash\\n\",\r\n        \"mine\"");
    assert!(!read(&taken).contains("\"id\""));

    books.tool("close", json!({})).await;
    books.tool("open", json!({"path": taken})).await;
    let history: Value = books.tool("cell_history", json!({"cellId": cell["id"]})).await;
    assert_eq!(
        [&history["versions"][0]["source"], &history["history"][0]["status"]],
        ["other", "ok"]
    );
}
