use dsh_wasm_tests::notebook::Notebooks;
use dsh_wasm_tests::studio::column;
use dsh_wasm_tests::{assert_contains, eventually};
use serde_json::json;

/// Python that waits until the test has made a file.
fn gate(name: &str) -> String {
    format!("import os, time\nwhile not os.path.exists('{name}'): time.sleep(0.01)\n")
}

#[tokio::test]
async fn lines_arrive_as_they_are_printed_and_a_cell_outlasts_its_call_and_the_browser() {
    let books = Notebooks::new().await;
    let id = books
        .add("code", &format!("print('one')\n{}print('two')\n{}6 * 7", gate("a"), gate("b")))
        .await;
    let mut page = books.listen("/events", None).await;
    assert_eq!(
        books.tool("run_cell", json!({"cellId": id, "timeout": 1})).await["done"]["status"],
        "running"
    );
    let (first, _) = page.next("stream.append").await;
    assert_contains!(first["text"], "one");
    books.post("/cell/run", json!({"cellId": id})).await;
    assert_eq!(books.tool("list_vars", json!({})).await["stale"], true);
    drop(page);

    books.home.write("a", "");
    let request = books
        .served
        .request(reqwest::Method::GET, "/nb2/events?after=1")
        .header("last-event-id", first["seq"].to_string());
    let mut resumed = request.send().await.unwrap();
    let mut text = String::new();
    while !text.contains("two") {
        text += &String::from_utf8_lossy(&resumed.chunk().await.unwrap().unwrap());
    }
    assert!(
        text.starts_with("retry: 2000\nevent: hello")
            && !text.contains("\"one")
            && !text.contains("resync"),
        "{text}"
    );
    books.listen(&format!("/events?after={}", first["seq"]), None).await.next("two").await;
    books.listen("/events?after=1", None).await.next("event: resync").await;
    assert_eq!(books.tool("wait", json!({"timeout": 2})).await["done"]["status"], "running");
    assert!(!books.mcp.progress().is_empty());

    books.home.write("b", "");
    let cell = books.tool("wait", json!({"cellId": id})).await["cell"].take();
    assert_eq!(
        json!([cell["stdout"], cell["result"], cell["execCount"], cell["outputBlocks"]]),
        json!(["one\ntwo\n", "42", 1, 2])
    );
    assert_eq!(
        column(&books.tool("cell_history", json!({"cellId": id})).await["history"], "status"),
        json!(["ok"])
    );
}

#[tokio::test]
async fn outputs_follow_jupyters_rules_and_the_model_sees_a_plot() {
    let books = Notebooks::new().await;
    let plot =
        books.add("py", "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()").await;
    let plotted = books.call("run_cell", json!({"cellId": plot})).await.ok();
    assert!(
        image::load_from_memory(&plotted.images[0]).unwrap().width() > 300
            && plotted.text.len() < 1000,
        "{}",
        plotted.text
    );

    let many = books.run("for i in range(10_000): print(i, flush=True)\n'last'").await;
    assert_eq!(
        column(&books.cell(&many["id"]).await["outputs"], "type"),
        json!(["stream", "result"])
    );
    assert_contains!(many["stdout"].as_str().unwrap(), "0\n1\n", "characters …]", "9999\n");
    assert_eq!(
        books.run("print('10%', end='\\r', flush=True); print('done\\r')").await["stdout"],
        "done\n"
    );

    let shown = books
        .run("from IPython.display import *\nh = display('old', display_id=True); h.display('old')")
        .await;
    assert_eq!(books.run("print('gone'); clear_output(wait=True); h.update('new'); print('kept'); clear_output(wait=True)").await["stdout"], "kept\n");
    assert_eq!(
        books.tool("get", json!({"cellId": shown["id"]})).await["summary"]["result"],
        "'new'\n'new'"
    );
    let late = books.run("import threading\nthreading.Timer(0.3, print, ['late']).start()").await;
    eventually("late text joins its cell", async || {
        books.cell(&late["id"]).await["outputs"].to_string().contains("late")
    })
    .await;

    for (source, blocks) in
        [("for i in range(600): display(i)", 501), ("print('x\\n' * 250_000)", 2)]
    {
        let outputs = books.cell(&books.run(source).await["id"]).await["outputs"].take();
        assert_contains!(outputs[blocks - 1]["text"], "is cut here");
    }
    assert_eq!(
        books.tool("execute", json!({"code": "import os; 'SOME_API_KEY' in os.environ"})).await["result"],
        "False"
    );
}

#[tokio::test]
async fn an_error_cancels_the_rest_and_quiet_queries_leave_no_trace() {
    let books = Notebooks::on(Notebooks::home().await).await;
    let cell = |source: &str, tags| json!({"cell_type": "code", "source": source, "metadata": {"tags": tags}, "outputs": [], "execution_count": null});
    let cells = [
        cell("xs = [1, 2]", json!([])),
        cell("xs[5]", json!(["raises-exception"])),
        cell("1 / 0", json!([])),
        cell("never = 1", json!([])),
    ];
    books.home.write(
        "sub/e.ipynb",
        json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}).to_string(),
    );
    books.tool("open", json!({"path": "sub/e.ipynb"})).await;
    let note = books.add("md", "# Title").await;
    assert_eq!(books.tool("run_cell", json!({"cellId": note})).await["skipped"], true);
    assert_eq!(
        column(&books.tool("run_all", json!({})).await["results"], "status"),
        json!(["ok", "error", "error", "cancelled"])
    );
    let error = books.tool("error_context", json!({})).await;
    assert!(
        error["ename"] == "ZeroDivisionError" && !error.to_string().contains("\\u001b"),
        "{error}"
    );

    let variables = json!([{"name": "xs", "type": "list", "repr": "[1, 2]"}]);
    assert_eq!(
        books.tool("context", json!({"includeVariables": true})).await["variables"],
        variables
    );
    assert_eq!(books.tool("inspect_object", json!({"name": "xs"})).await["len"], 2);
    assert_eq!(books.tool("inspect_object", json!({"name": "never"})).await["found"], false);
    assert_eq!(
        books.refused("inspect_object", json!({"name": "xs.clear()"})).await,
        "INVALID_ARGUMENT"
    );
    assert_eq!(
        books.post("/complete", json!({"code": "'😀'; xs.app", "cursorPos": 12})).await["cursorEnd"],
        12
    );
    assert_contains!(
        books.post("/inspect", json!({"code": "len", "cursorPos": 3})).await["text"],
        "number of items"
    );
    assert_eq!(books.tool("list_vars", json!({})).await["vars"], variables);
    let place = books.run("import os; os.path.basename(os.getcwd())").await;
    assert_eq!(json!([place["execCount"], place["result"]]), json!([4, "'sub'"]));

    assert_eq!(books.run("input()").await["error"]["ename"], "StdinNotImplementedError");
    let (asking, mut page) =
        (books.add("code", "input('Name? ')").await, books.listen("/events", None).await);
    books.post("/cell/run", json!({"cellId": asking})).await;
    assert_eq!(page.next("input.request").await.0["prompt"], "Name? ");
    books.post("/kernel/input", json!({"value": "狐"})).await;
    assert_eq!(books.tool("wait", json!({"cellId": asking})).await["cell"]["result"], "'狐'");
}

#[tokio::test]
async fn an_interrupt_cancels_and_keeps_the_variables() {
    let books = Notebooks::new().await;
    let (endless, next) = (
        books.add("code", "kept = 1\nprint('begun')\nwhile True: pass").await,
        books.add("code", "2").await,
    );
    // The first comes while the kernel is still starting.
    for has_begun in [false, true] {
        let mut page = books.listen("/events", None).await;
        books.post("/runAll", json!({})).await;
        if has_begun {
            page.next("stream.append").await;
        }
        assert_eq!(books.tool("kernel_interrupt", json!({})).await.get("stuck"), None);
        assert_eq!(
            [books.cell(&endless).await["status"].take(), books.cell(&next).await["status"].take()],
            ["cancelled"; 2]
        );
    }
    assert_eq!(books.run("kept").await["result"], "1");

    let mut page = books.listen("/events", None).await;
    let deaf = books.add("code", "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nprint('deaf')\nwhile True: pass").await;
    books.post("/cell/run", json!({"cellId": deaf})).await;
    page.next("stream.append").await;
    assert_eq!(books.tool("kernel_interrupt", json!({})).await["stuck"], true);
    books.tool("kernel_restart", json!({})).await;
    assert_eq!(books.run("kept").await["error"]["ename"], "NameError");
}

#[tokio::test]
async fn shell_cells_need_no_python() {
    let home = Notebooks::home().await;
    home.set("notebook.python", "/absent/python").await;
    home.set("notebook.shellTimeoutMs", "3000").await;
    let books = Notebooks::on(home).await;
    books.tool("new", json!({})).await;
    assert_contains!(
        books.run("1").await["error"]["evalue"],
        "kernel unavailable",
        "/absent/python"
    );
    let shell = async |source| {
        books.tool("run_cell", json!({"cellId": books.add("sh", source).await})).await["cell"]
            .take()
    };
    assert_eq!(
        shell(r"printf '\xe7\x8b'; sleep 0.1; printf '\x90\n'; cat").await["stdout"],
        "狐\n"
    );
    assert_eq!(shell("exit 3").await["error"]["ename"], "ShellError");
    assert_eq!(shell("sleep 50").await["error"]["ename"], "ShellTimeout");
    let (id, mut page) =
        (books.add("bash", "echo begun; sleep 50").await, books.listen("/events", None).await);
    let call = books.mcp.begin("nb_run_cell", json!({"cellId": id})).await;
    page.next("stream.append").await;
    call.cancel(None).await.unwrap();
    assert_eq!(page.next("cell.done").await.0["status"], "cancelled");
}
