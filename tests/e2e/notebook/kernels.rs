use std::os::unix::fs::PermissionsExt;

use dsh_wasm_tests::notebook::Notebooks;
use dsh_wasm_tests::studio::column;
use dsh_wasm_tests::{Home, assert_contains, eventually};
use serde_json::json;

/// A program that notes its start in the workspace, and then is Python with `$0` known to cells.
fn interpreter(home: &Home, path: &str, has_ipykernel: bool) -> String {
    let (python, log) = (xtask::python::program(), home.workspace().join("started"));
    let script = format!(
        "#!/bin/sh\necho \"$0\" >> {}\nWHO=\"$0\" exec {} {} \"$@\"",
        log.display(),
        python.display(),
        if has_ipykernel { "" } else { "-S" }
    );
    let path = home.write(path, script);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

#[tokio::test]
async fn interpreters_are_tried_in_order_and_the_workspaces_only_for_a_cell() {
    let home = Notebooks::home().await;
    home.set("notebook.python", "").await;
    let (user, started) = (
        home.workspace().with_file_name("user").display().to_string(),
        home.workspace().join("started"),
    );
    let (venv, conda) = (
        interpreter(&home, ".venv/bin/python", true),
        interpreter(&home, &format!("{user}/.conda/envs/good/bin/python"), true),
    );
    interpreter(&home, &format!("{user}/.conda/envs/bad/bin/python"), false);
    let books = Notebooks::on(home).await;
    books.tool("new", json!({})).await;
    let listed = books.tool("kernel_list", json!({})).await["kernels"].take();
    assert_eq!(json!([listed[0]["kind"], listed[0]["hasIpykernel"]]), json!(["venv", null]));
    assert_eq!(
        listed.as_array().unwrap().iter().find(|it| it["name"] == "bad").unwrap()["hasIpykernel"],
        false
    );
    assert!(!std::fs::read_to_string(&started).unwrap().contains(".venv"));
    let who =
        async || books.run("import os; print(os.environ['WHO'], end='')").await["stdout"].take();
    assert_eq!(who().await, venv);

    std::fs::remove_file(venv).unwrap();
    assert_contains!(
        books.tool("kernel_restart", json!({})).await["kernel"]["message"],
        "bad/bin/python has no ipykernel"
    );
    assert_eq!(who().await, conda);
    let selected = interpreter(&books.home, &format!("{user}/selected"), true);
    books.home.write(
        books.home.path().join("envsel-state.json"),
        json!({"version": 1, "selections": {"default": {"python": {"python": selected}}}})
            .to_string(),
    );
    books.tool("kernel_restart_and_run_all", json!({})).await;
    assert_eq!(books.tool("get", json!({})).await["cells"][1]["summary"]["stdout"], selected);
    assert_eq!(books.get("/diagnostics").await["why"], "envsel");

    assert_contains!(books.call("kernel_select", json!({"name": "absent"})).await.error(), conda);
    assert_eq!(books.tool("kernel_select", json!({"name": "good"})).await["python"], conda);
    assert_eq!(books.get("/state").await["notebook"]["cells"][1]["outputs"], json!([]));

    let spec = json!({"argv": [selected, "-m", "ipykernel_launcher", "-f", "{connection_file}"], "language": "snake", "env": {"SPEC": "yes"}});
    books
        .home
        .write(format!("{user}/.local/share/jupyter/kernels/snake/kernel.json"), spec.to_string());
    books.tool("kernel_select", json!({"name": "snake"})).await;
    books.home.write("deeper/.keep", "");
    books.tool("set_cwd", json!({"dir": "deeper"})).await;
    assert_eq!(
        books.run("import os; os.environ['SPEC'], os.getcwd()[-6:]").await["result"],
        "('yes', 'deeper')"
    );
    books.tool("kernel_restart_and_clear", json!({})).await;
    assert_eq!(
        column(&books.get("/state").await["notebook"]["cells"], "execCount"),
        json!([null, null, null, null])
    );
}

#[tokio::test]
async fn a_dead_kernel_is_restarted_once_and_each_notebook_has_its_own() {
    let books = Notebooks::new().await;
    let die =
        "import os, sys; os.write(2, b'last words\\n'); import time; time.sleep(0.2); os._exit(7)";
    let (dying, waiting) = (books.add("code", die).await, books.add("code", "1").await);
    assert_eq!(
        column(&books.tool("run_all", json!({})).await["results"], "status"),
        json!(["ok", "error", "cancelled"])
    );
    books.until_kernel("idle").await;
    books.tool("run_cell", json!({"cellId": dying})).await;
    books.until_kernel("dead").await;
    assert_contains!(
        books.tool("ping", json!({})).await["kernel"]["message"],
        "exit code 7",
        "last words"
    );
    assert_eq!(
        books.tool("run_cell", json!({"cellId": waiting, "source": "mine = 1"})).await["done"]["status"],
        "ok"
    );

    books.home.set("notebook.maxKernels", "2").await;
    for expected in ["NameError", "KERNEL_LIMIT"] {
        books.tool("new", json!({})).await;
        assert_eq!(books.run("mine").await["error"]["ename"], expected);
    }
    assert_eq!(
        books.tool("execute", json!({"code": "mine", "notebook": "n.ipynb"})).await["result"],
        "1"
    );
    books.tool("close", json!({"notebook": "n.ipynb", "discard": true})).await;
    assert_eq!(books.run("2").await["result"], "2");
}

#[tokio::test]
async fn after_a_stop_an_unload_a_trap_and_a_kill_no_process_is_left_and_no_edit_is_lost() {
    let home = Notebooks::home().await;
    home.set("harness.memoryMiB", "64").await;
    home.until_no_process().await;
    let mut books = Notebooks::on(home).await;
    books.tool("new", json!({"path": "n.ipynb"})).await;
    books.tool("save", json!({})).await;
    let first = books.get("/state").await["notebook"]["cells"][0]["id"].take();
    for ending in ["TERM", "unload", "trap", "KILL"] {
        let spawn = "import os, subprocess\nprint(os.getpid(), subprocess.Popen(['sleep', '500'], start_new_session=True).pid)";
        let ids: Vec<_> = books.run(spawn).await["stdout"]
            .as_str()
            .unwrap()
            .split_whitespace()
            .map(|id| format!("/proc/{id}"))
            .collect();
        let connection = std::fs::read_dir(books.home.path().join("dsh-wasm/passing"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        assert_eq!(connection.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        books.post("/cell/edit", json!({"cellId": first, "source": ending})).await;
        match ending {
            "unload" => {
                books.home.run(&["plugin", "disable", "notebook"]).await.ok();
                books.home.run(&["plugin", "enable", "notebook"]).await.ok();
            }
            "trap" => {
                let large = books.home.write(
                    "large.ipynb",
                    format!(
                        "{{\"nbformat\": 4, \"cells\": [], \"x\": \"{}\"}}",
                        "x".repeat(60 << 20)
                    ),
                );
                assert_contains!(
                    books.call("open", json!({"path": large})).await.error(),
                    "was stopped"
                );
            }
            signal => {
                books.home.signal_owner(signal);
                books.home.until_no_process().await;
                books = Notebooks::on(books.home).await;
            }
        }
        eventually(ending, async || ids.iter().all(|id| !std::path::Path::new(id).exists())).await;
        let state = books.get("/state").await;
        assert_eq!(
            json!([state["notebook"]["cells"][0]["source"], state["tabs"][0]["dirty"]]),
            json!([ending, true])
        );
    }
    assert_eq!(books.tool("revert_cell", json!({"cellId": first})).await["source"], "trap");
}

#[tokio::test]
async fn commands_in_a_terminal_share_one_kernel() {
    let home = Notebooks::home().await;
    assert_contains!(
        Home::warm().run(&["plugin", "enable", "notebook"]).await.out,
        "RUN ANY CODE outside the sandbox"
    );
    home.run(&["notebook", "new"]).await.ok();
    home.run(&["notebook", "execute", "--code", "x = 41"]).await.ok();
    assert_eq!(home.call("nb_execute", json!({"code": "x + 1"})).await.json()["result"], "42");
    home.run(&["notebook", "close", "--discard"]).await.ok();
    home.until_no_process().await;
}

#[tokio::test]
async fn a_kernel_that_is_slow_to_fail_is_given_up_with_the_cause() {
    let frozen = async {
        let books = Notebooks::new().await;
        let id = books.add("code", "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)").await;
        books.post("/cell/run", json!({"cellId": id, "wait": true})).await;
        assert_contains!(
            books.tool("ping", json!({})).await["kernel"]["message"],
            "stopped answering"
        );
    };
    let unready = async {
        let home = Notebooks::home().await;
        let program = interpreter(&home, "bin/python", true);
        home.set("notebook.python", &program).await;
        let (books, script) =
            (Notebooks::on(home).await, std::fs::read_to_string(&program).unwrap());
        books.tool("new", json!({"path": "absent/n.ipynb"})).await;
        assert_contains!(books.run("1").await["error"]["evalue"], "There is no directory");
        books.tool("new", json!({})).await;
        books.home.write(&program, "#!/bin/sh\nsleep 500");
        assert_contains!(books.run("1").await["error"]["evalue"], "no kernel within 30 s");
        let clash = "#!/bin/sh\nmkdir \"$0.once\" 2>/dev/null && echo 'Address already in use' >&2 && exit 1";
        books.home.write(&program, script.replace("#!/bin/sh", clash));
        assert_eq!(books.run("1").await["result"], "1");
    };
    let timed = async {
        let books = Notebooks::new().await;
        let id = books.run("import threading\nthreading.Timer(7, lambda: (print('stray'), open('printed', 'w'))).start()").await["id"].take();
        let typed = books.add("code", "1").await;
        books.post("/cell/edit", json!({"cellId": typed, "source": "2"})).await;
        eventually("it has printed", async || books.home.workspace().join("printed").exists())
            .await;
        books.post("/cell/edit", json!({"cellId": typed, "source": "3"})).await;
        for _ in 0..52 {
            books.tool("run_cell", json!({"cellId": typed})).await;
        }
        let history = books.tool("cell_history", json!({"cellId": typed})).await;
        assert_eq!(
            (column(&history["versions"], "source"), history["history"].as_array().unwrap().len()),
            (json!(["1", "2"]), 50)
        );
        assert_eq!(
            [
                books.cell(&id).await["outputs"].to_string().contains("stray"),
                books.cell(&typed).await["outputs"].to_string().contains("stray")
            ],
            [false; 2]
        );
    };
    tokio::join!(frozen, unready, timed);
}
