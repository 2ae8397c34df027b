use std::sync::Arc;

use dsh_wasm_tests::model::{Model, says};
use dsh_wasm_tests::notebook::Notebooks;
use dsh_wasm_tests::{assert_contains, eventually};
use futures::{StreamExt, stream};
use serde_json::json;
use tokio::sync::Notify;

#[tokio::test]
async fn a_reply_streams_and_only_a_whole_one_changes_a_cell() {
    let books = Notebooks::new().await;
    let wish = |instruction: &str| {
        Some(json!({"mode": "rewrite", "code": "1", "instruction": instruction}))
    };
    assert_eq!(
        books.listen("/ai/stream", wish("any")).await.next("error").await.0["code"],
        "E_NO_LLM"
    );
    assert_eq!(books.post("/ai/complete", json!({"prefix": "a"})).await["suggestion"], "");
    assert_eq!(
        books.send("/ai/stream", Some(json!({"mode": "sing", "code": ""}))).await.status(),
        400
    );

    // Each reply that is held back has a clone of this.
    let release = Arc::new(Notify::new());
    let held = Arc::downgrade(&release);
    let model = Model::serve(&books.home, move |prompt| {
        match held.upgrade().filter(|_| prompt.contains("slowly")) {
            Some(release) => says(&["```python\nfox "])
                .chain(
                    stream::once(async move { release.notified().await })
                        .map(|()| "* 2\n```".into()),
                )
                .boxed(),
            None => says(if prompt.contains("nothing at all") { &[] } else { &["fox + 1"] }),
        }
    })
    .await;
    books.run("fox = 20").await;
    let mut lines = books.listen("/ai/stream", wish("slowly")).await;
    assert_eq!(lines.next("start").await.0["model"], "scripted");
    lines.next("delta").await;
    release.notify_one();
    assert_eq!(lines.next("done").await.0["text"], "fox * 2");
    let mut lines = books.listen("/ai/stream", wish("slowly")).await;
    lines.next("delta").await;
    drop(lines);
    eventually("closing the response stops the model", async || Arc::strong_count(&release) == 1)
        .await;

    let id = books.add("code", "fox").await;
    let apply = |instruction| json!({"cellId": id, "instruction": instruction, "run": true});
    assert_eq!(books.refused("apply_suggestion", apply("nothing at all")).await, "EMPTY_REPLY");
    assert_eq!(books.refused("apply_suggestion", apply(" ")).await, "INVALID_ARGUMENT");
    let (refusal, ()) = tokio::join!(books.refused("apply_suggestion", apply("slowly")), async {
        eventually("the model is asked", async || Arc::strong_count(&release) == 2).await;
        books.post("/cell/edit", json!({"cellId": id, "source": "typed"})).await;
        release.notify_one();
    });
    assert_eq!(refusal, "VERSION_CONFLICT");
    assert_eq!(books.tool("apply_suggestion", apply("add one")).await["cell"]["result"], "21");
    assert_contains!(
        model.requests.lock().unwrap().last().unwrap(),
        "fox = 20",
        r#"\"repr\":\"20\""#,
        "typed"
    );
    assert_eq!(books.post("/ai/complete", json!({"prefix": "a"})).await["suggestion"], "fox + 1");
    assert_eq!(
        books.get("/ai/health").await["model"],
        books.get("/ai/models").await["models"][0]["model"]
    );
}
