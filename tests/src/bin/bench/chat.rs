//! What wb-chat adds to a piece of text, and how fast it opens a long conversation.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use dsh_wasm_tests::chat::{Chats, conversation, delta};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{median, mib, row, timed};

const PIECES: usize = 200;

pub async fn measure() {
    let chats = Chats::new().await;
    pieces(&chats).await;
    history(&chats).await;
}

/// The model lets one piece go, and the clock runs until it arrives from the real CLI.
async fn pieces(chats: &Chats) {
    let say: Vec<_> =
        (0..PIECES).flat_map(|number| [json!(null), json!(format!("word{number}. "))]).collect();
    let task = json!({ "say": say }).to_string();
    let mut bare = tokio::process::Command::new(xtask::codebuddy::launcher());
    bare.args([
        "-p",
        &task,
        "--output-format",
        "stream-json",
        "--include-partial-messages",
        "--model",
        "mock",
    ]);
    let mut bare = bare
        .env("HOME", &chats.user)
        .current_dir(&chats.user)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(bare.stdout.take().unwrap()).lines();
    let (mut floor, mut ours) = (Vec::new(), Vec::new());
    for number in 0..PIECES {
        let wanted = format!("\"word{number}. \"");
        chats.model.go_on();
        floor.push(
            timed(async { while !lines.next_line().await.unwrap().unwrap().contains(&wanted) {} })
                .await
                .0,
        );
    }
    while lines.next_line().await.unwrap().is_some() {}
    bare.wait().await.unwrap();
    let mut reply = chats.listen("chat/send", Some(json!({ "task": task }))).await;
    for number in 0..PIECES {
        chats.model.go_on();
        ours.push(timed(reply.next(&format!("word{number}. "))).await.0);
    }
    reply.rest().await;
    let floor = median(floor);
    row(
        "wb-chat: added to a piece of text",
        median(ours) - floor,
        "ms",
        &format!("the bare CLI: {floor:.2} ms"),
        Some(5.0),
    );

    // The CLI's own delays could hide ours, so here the engine only passes on what it is given.
    let pipe = chats.path("pipe");
    xtask::run(std::process::Command::new("mkfifo").arg(&pipe)).unwrap();
    chats.fake_engine("exec cat ~/pipe").await;
    let mut reply = chats.listen("chat/send", Some(json!({"task": "Hi"}))).await;
    let (mut engine, mut whole) = (File::create(pipe).unwrap(), Vec::new());
    for _ in 0..PIECES {
        let line = format!("{}\n", delta("word. "));
        let passing = async {
            engine.write_all(line.as_bytes()).unwrap();
            reply.next("word. ").await
        };
        whole.push(timed(passing).await.0);
    }
    row("wb-chat: from an engine's pipe to the reader", median(whole), "ms", "", Some(5.0));
}

async fn history(chats: &Chats) {
    let owner = chats.home.processes().into_iter().find(|it| it.2.contains("__owner")).unwrap().0;
    let peak = || mib([owner], "VmHWM");
    let pair = conversation("/a", &["And what then?", &"Then the 猫 left. ".repeat(100)]);
    for megabytes in [20, 200, 2000] {
        let path = chats.home.write(".workbuddy/projects/p/long.jsonl", "");
        let (mut file, block) =
            (File::create(&path).unwrap(), pair.repeat(1_000_000 / pair.len() + 1));
        (0..megabytes).for_each(|_| file.write_all(block.as_bytes()).unwrap());
        file.sync_all().unwrap();
        // This starts the peak afresh.
        std::fs::write(format!("/proc/{owner}/clear_refs"), "5").unwrap();
        let (before, mut times) = (peak(), Vec::new());
        for _ in 0..5 {
            let (time, read) = timed(chats.get("chat/wb-transcript?sessionId=long")).await;
            assert_eq!(read["returned"], 40);
            times.push(time);
        }
        let beside =
            format!("the first time: {:.0} ms; peak memory +{:.1} MiB", times[0], peak() - before);
        row(
            &format!("wb-chat: open a conversation of {megabytes} MB"),
            median(times),
            "ms",
            &beside,
            Some(100.0),
        );
    }
    for count in [200, 2000] {
        (0..count).for_each(|number| {
            drop(chats.home.write(
                format!(".workbuddy/projects/p{}/{number}.jsonl", number % 20),
                pair.repeat(if number % 10 == 0 { 200 } else { 5 }),
            ))
        });
        let (time, _) = timed(chats.get("chat/wb-sessions?limit=25")).await;
        row(&format!("wb-chat: list 25 of {count} conversations"), time, "ms", "", None);
    }
}
