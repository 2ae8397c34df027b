use dsh_wasm_tests::notebook::Notebooks;
use dsh_wasm_tests::studio::column;
use serde_json::{Value, json};

async fn sources(books: &Notebooks) -> Value {
    column(&books.tool("get", json!({})).await["cells"], "source")
}

#[tokio::test]
async fn every_change_can_be_undone() {
    let books = Notebooks::new().await;
    let added = books
        .tool(
            "add_cell",
            json!({"cells": [{"source": "a = 1\na"}, {"cellType": "markdown", "source": "😀b"}]}),
        )
        .await["cells"]
        .take();
    let (a, b) = (&added[0]["id"], &added[1]["id"]);
    assert_eq!(
        books
            .tool("edit_and_run_cell", json!({"cellId": a, "source": "a = 2\na", "reason": "two"}))
            .await["cell"]["result"],
        "2"
    );
    assert_eq!(
        books.refused("edit_cell", json!({"cellId": a, "oldText": "a", "newText": "c"})).await,
        "INVALID_ARGUMENT"
    );
    assert_eq!(
        books.refused("edit_cell", json!({"cellId": a, "source": "", "expectedVersion": 1})).await,
        "VERSION_CONFLICT"
    );
    assert_eq!(
        books.refused("edit_cell", json!({"cellId": a, "cellType": "cobol"})).await,
        "INVALID_ARGUMENT"
    );
    assert_eq!(books.refused("add_cell", json!({"after": "absent"})).await, "NO_CELL");
    assert_eq!(books.refused("revert_cell", json!({"cellId": b})).await, "NO_VERSION");
    books
        .tool(
            "edit_cell",
            json!({"cellId": a, "oldText": "2", "newText": "3", "expectedVersion": 2}),
        )
        .await;
    assert_eq!(books.cell(a).await["stale"], true);
    for typed in ["a = 4", "a = 45"] {
        books.post("/cell/edit", json!({"cellId": a, "source": typed})).await;
    }
    books.tool("edit_cell", json!({"cellId": a, "cellType": "raw"})).await;
    assert_eq!(books.cell(a).await["outputs"], json!([]));
    let versions = books.tool("cell_history", json!({"cellId": a})).await["versions"].take();
    assert_eq!(
        (column(&versions, "version"), column(&versions, "by")),
        (json!([1, 2, 3, 5]), json!(["agent", "agent", "user", "agent"]))
    );
    assert_eq!(
        books.tool("revert_cell", json!({"cellId": a, "version": 1, "run": true})).await["cell"]["result"],
        "1"
    );
    assert_eq!(books.tool("revert_cell", json!({"cellId": a})).await["cellType"], "raw");

    books.tool("move_cell", json!({"cellId": b, "toIndex": -4})).await;
    books.post("/cell/split", json!({"cellId": b, "offset": 2})).await;
    assert_eq!(sources(&books).await, json!(["😀", "b", "", "a = 45"]));
    books.post("/cell/merge", json!({"cellId": b})).await;
    assert_eq!(books.send("/cell/merge", Some(json!({"cellId": a}))).await.status(), 409);
    books.tool("delete_cell", json!({"cellId": b})).await;
    books.tool("revert_cell", json!({"cellId": b})).await;
    assert_eq!(sources(&books).await, json!(["😀\nb", "", "a = 45"]));

    for number in 0..55 {
        books.tool("edit_cell", json!({"cellId": a, "source": number})).await;
        books.tool("delete_cell", json!({"cellId": books.add("code", "").await})).await;
    }
    let kept = [
        books.tool("cell_history", json!({"cellId": a})).await["versions"].take(),
        books.get("/state").await["notebook"]["deleted"].take(),
    ];
    assert_eq!(kept.map(|it| it.as_array().unwrap().len()), [50, 50]);
    assert_eq!(books.tool("ping", json!({})).await["cells"], 3);
    assert_eq!(books.tool("list", json!({"cells": true})).await["cells"][2]["firstLine"], "54");
}

#[tokio::test]
async fn the_routes_refuse_what_is_outside_too_large_or_without_the_token() {
    let books = Notebooks::on(Notebooks::home().await).await;
    for name in [
        "a/p.PNG",
        "a/x.exe",
        "secret.txt",
        "a/b/n.ipynb",
        "a/b/c/deep.ipynb",
        "a/node_modules/no.ipynb",
    ] {
        books.home.write(name, "");
    }
    std::os::unix::fs::symlink(
        books.home.workspace().join("secret.txt"),
        books.home.workspace().join("a/link.txt"),
    )
    .unwrap();
    books.tool("new", json!({"path": "a/new.ipynb"})).await;
    assert_eq!(
        column(&books.get("/fs/list?dir=a").await["entries"], "rel"),
        json!(["b/n.ipynb", "b", "b/c"])
    );
    let reads = [
        ("/file?path=p.PNG", 200),
        ("/file?path=x.exe", 415),
        ("/file?path=../secret.txt", 403),
        ("/file?path=link.txt", 403),
        ("/file?path=no.png", 404),
        ("/fs/list?dir=..", 403),
        ("/health", 200),
    ];
    for (route, status) in reads {
        assert_eq!(books.send(route, None).await.status(), status, "{route}");
    }
    let writes = [
        ("/notebook/open", json!({"path": "../absent.ipynb"}), 403),
        ("/notebook/open", json!({}), 400),
        ("/cell/add", json!({"source": "x".repeat(4 << 20)}), 413),
    ];
    for (route, body, status) in writes {
        assert_eq!(books.send(route, Some(body)).await.status(), status, "{route}");
    }
    books.home.set("notebook.token", "word").await;
    assert_eq!(
        [
            books.send("/state", None).await.status(),
            books.send("/state?token=word", None).await.status()
        ],
        [401, 200]
    );
    books.home.set("notebook.enabled", "false").await;
    assert_eq!(books.refused("ping", json!({})).await, "DISABLED");
}
