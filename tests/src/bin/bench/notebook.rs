//! The notebook plugin beside Jupyter Server, on the same ipykernel.

use dsh_wasm_tests::Mcp;
use dsh_wasm_tests::notebook::Notebooks;
use serde_json::json;

use crate::{median, row, timed};

const STARTS: usize = 3;

pub async fn measure() {
    let home = Notebooks::home().await;
    let (mut their_starts, mut their_sums, mut starts) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..STARTS {
        let printed = xtask::rivals::jupyter()
            .env("HOME", home.workspace())
            .current_dir(home.workspace())
            .output()
            .unwrap();
        let theirs: Vec<f64> = String::from_utf8_lossy(&printed.stdout)
            .split_whitespace()
            .flat_map(str::parse)
            .collect();
        let &[start, sum] = &theirs[..] else {
            panic!("{}", String::from_utf8_lossy(&printed.stderr))
        };
        their_starts.push(start);
        their_sums.push(sum);

        home.until_no_process().await;
        let (time, mcp) = timed(async {
            let mcp = Mcp::over_stdio(home.command(&["mcp"]), Vec::new()).await;
            mcp.call("nb_new", json!({})).await.ok();
            assert_eq!(
                mcp.call("nb_execute", json!({"code": "1+1"})).await.structured["result"],
                "2"
            );
            mcp
        })
        .await;
        starts.push(time);
        mcp.call("nb_close", json!({"discard": true})).await.ok();
        mcp.close().await;
    }
    let [their_start, their_sum] = [their_starts, their_sums].map(median);
    row(
        "From no process to a notebook's first result",
        median(starts),
        "ms",
        &format!("Jupyter Server: {their_start:.0} ms"),
        Some(their_start / 3.0),
    );

    let books = Notebooks::on(home).await;
    books.tool("new", json!({"path": "n.ipynb"})).await;
    let (sum, mut times) =
        (json!({"cellId": books.add("code", "1+1").await, "wait": true}), [Vec::new(), Vec::new()]);
    for _ in 0..101 {
        times[0].push(timed(books.tool("run_cell", json!({"cellId": sum["cellId"]}))).await.0);
        times[1].push(timed(books.post("/cell/run", sum.clone())).await.0);
    }
    let [mcp, route] = times.map(median);
    row(
        "A cell of `1+1` over MCP",
        mcp,
        "ms",
        &format!("route: {route:.2} ms; Jupyter Server: {their_sum:.2} ms"),
        Some(their_sum / 3.0),
    );
    row(
        "Printing 100,000 lines",
        timed(books.run("for i in range(100_000): print(i)")).await.0,
        "ms",
        "",
        None,
    );
    for more in [100, 900] {
        books.tool("add_cell", json!({"cells": vec![json!({"source": "total = sum(range(10))\n".repeat(10)}); more]})).await;
        let (edit, _) =
            timed(books.tool("edit_cell", json!({"cellId": sum["cellId"], "source": more}))).await;
        let ((state, cells), (save, _)) = (
            timed(books.tool("ping", json!({}))).await,
            timed(books.tool("save", json!({}))).await,
        );
        row(
            &format!("An edit among {} cells", cells["cells"]),
            edit,
            "ms",
            &format!("ping: {state:.1} ms; saving: {save:.1} ms"),
            None,
        );
    }
}
