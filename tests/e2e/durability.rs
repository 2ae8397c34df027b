//! Nothing that was acknowledged is lost: under concurrent writes, kills, a full disk or a damaged file.

use std::collections::BTreeSet;
use std::fs;

use dsh_wasm_tests::studio::{Studio, column, failure, nowhere, tree};
use dsh_wasm_tests::{Home, Served, assert_contains, prompts};
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

fn texts(list: &Value, field: &str) -> BTreeSet<String> {
    column(list, field).as_array().unwrap().iter().map(|it| it.as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn two_hundred_changes_of_each_kind_at_once_all_survive() {
    let studio = Studio::offline().await;
    let id = studio.add("pack", prompts::picture()).await;
    studio.pack(&id, json!({"action": "enable"})).await;
    let changes = (0..200).flat_map(|number| {
        let name = format!("{number}.png");
        [
            ("workflows", json!({"name": name, "workflow": prompts::picture()})),
            ("current-image", json!({ "name": name })),
            ("media-size", json!({"name": name, "width": number + 1, "height": 1})),
        ]
    });
    let appending = (0..200).map(|number| {
        studio.tool(
            "skill",
            json!({"action": "append", "workflow_id": id, "path": "a/log.md", "content": number}),
        )
    });
    tokio::join!(
        join_all(changes.map(|(route, body)| studio.post(route, body))),
        join_all(appending)
    );

    let studio = Studio::on(studio.close().await).await;
    assert_eq!(texts(&studio.get("workflows").await["workflows"], "name").len(), 201);
    let slots = studio.get("loadarea").await["slots"].take();
    assert_eq!(
        column(&slots, "width")
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.as_u64().unwrap())
            .sum::<u64>(),
        200 * 201 / 2
    );
    let log = studio.get(&format!("workflows/skill?id={id}&path=a/log.md")).await["content"].take();
    assert_eq!(log.as_str().unwrap().split_whitespace().collect::<BTreeSet<_>>().len(), 200);
}

/// Change `number`: in turn a save, a pack file, a slot, a rename (which keeps a version) and a deleted asset.
fn change(number: usize, id: &str) -> (&'static str, Value) {
    let text = number.to_string();
    match number % 5 {
        0 => ("workflows", json!({"name": text, "workflow": prompts::picture()})),
        1 => (
            "workflows/skill",
            json!({"id": id, "action": "write", "path": format!("a/{text}.md"), "content": text.repeat(1000)}),
        ),
        2 => ("current-image", json!({ "name": text })),
        3 => ("workflows", json!({"id": id, "name": text, "workflow": prompts::picture()})),
        _ => ("assets/delete", json!({ "promptId": text })),
    }
}

/// The numbers of the changes that show.
async fn visible(served: &Served, home: &Home, id: &str, assets: usize) -> BTreeSet<String> {
    let get = async |route: &str| {
        served
            .get(&format!("/comfyui/{route}"))
            .await
            .error_for_status()
            .unwrap()
            .json::<Value>()
            .await
            .unwrap()
    };
    let mut numbers = texts(&get("workflows").await["workflows"], "name");
    numbers.extend(texts(&get(&format!("workflows/versions?id={id}")).await["versions"], "name"));
    numbers.extend(texts(&get("loadarea").await["slots"], "name"));
    let kept = texts(&get("assets").await["assets"], "promptId");
    numbers.extend(
        (4..assets)
            .step_by(5)
            .map(|number| number.to_string())
            .filter(|number| !kept.contains(number)),
    );
    let pack = get(&format!("workflows/skill?id={id}")).await["pack"].take();
    for path in texts(&pack["files"], "path").iter().filter(|path| *path != "SKILL.md") {
        let number = path.trim_start_matches("a/").trim_end_matches(".md");
        assert_eq!(
            fs::read_to_string(home.data("skills").join(pack["slug"].as_str().unwrap()).join(path))
                .unwrap(),
            number.repeat(1000)
        );
        numbers.insert(number.into());
    }
    numbers
}

#[tokio::test(flavor = "multi_thread")]
async fn a_harness_killed_at_two_hundred_moments_keeps_every_acknowledged_change() {
    const MOST: usize = 4000;
    let home = Home::warm();
    home.write_data(
        "assets.json",
        (4..MOST)
            .step_by(5)
            .map(|it| json!({"promptId": it.to_string()}))
            .collect::<Value>()
            .to_string(),
    );
    home.set("comfyui.baseUrl", &nowhere().await).await;
    home.set("comfyui.maxAssets", "1000").await;
    let studio = Studio::on(home).await;
    let id = studio.add("kept", prompts::picture()).await;
    studio.pack(&id, json!({"action": "enable"})).await;
    let (home, mut next, mut acknowledged) = (studio.close().await, 0, BTreeSet::new());

    let mut moments = fastrand::Rng::with_seed(1);
    for _ in 0..=200 {
        let served = home.serve().await;
        let missing: Vec<_> =
            acknowledged.difference(&visible(&served, &home, &id, MOST).await).cloned().collect();
        assert_eq!(missing, [""; 0]);
        let owner =
            home.processes().into_iter().find(|process| process.2.contains("__owner")).unwrap().0;
        let moment = std::time::Duration::from_micros(moments.u64(..25_000));
        let killing = tokio::task::spawn_blocking(move || {
            std::thread::sleep(moment);
            Home::signal(owner, "KILL");
        });
        // Four at a time, so that the plugin is always in the middle of a write.
        for _ in 0..MOST / 201 / 4 {
            next += 4;
            let sending = (next - 4..next).map(async |number| {
                let (route, body) = change(number, &id);
                let sent = served
                    .request(Method::POST, &format!("/comfyui/{route}"))
                    .json(&body)
                    .send()
                    .await
                    .ok()?;
                (sent.json::<Value>().await.ok()?["ok"] == true).then(|| number.to_string())
            });
            acknowledged.extend(join_all(sending).await.into_iter().flatten());
        }
        killing.await.unwrap();
        home.until_no_process().await;
    }
    assert!(
        (400..next - 400).contains(&acknowledged.len()),
        "{} of {next} were acknowledged",
        acknowledged.len()
    );
}

/// A limit on the size of files stands in for the disk: every write past it fails in the same places.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_gives_an_error_and_no_damage() {
    // The harness inherits this, and then gets an error in place of the signal.
    // SAFETY: ignoring a signal runs no code.
    #[expect(unsafe_code)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    let studio = Studio::offline().await;
    let id = studio.add("kept", prompts::picture()).await;
    studio.pack(&id, json!({"action": "enable"})).await;
    let package =
        studio.bytes(&format!("workflows/export/dsh-comfyui-presets-1.zip?ids={id}")).await;
    let owner = studio
        .home
        .processes()
        .into_iter()
        .find(|process| process.2.contains("__owner"))
        .unwrap()
        .0;
    let limit = |bytes: &str| {
        xtask::run(
            std::process::Command::new("prlimit")
                .args([format!("--pid={owner}"), format!("--fsize={bytes}:")]),
        )
        .unwrap()
    };
    let files = || {
        tree(&studio.home.data(""))
            .into_iter()
            .filter(|(path, content)| content.is_some() && !path.ends_with("store.redb"))
            .collect::<Vec<_>>()
    };
    let before = files();

    limit("20");
    let changes = [(500, 0), (200, 1), (500, 2), (500, 3)]
        .map(|(status, number)| (status, change(number, &id)));
    for (status, (route, body)) in changes.clone() {
        assert_contains!(studio.refused(status, route, body).await, "Cannot ", "free space");
    }
    let imported = studio.send(Method::POST, "workflows/import/apply?select=0", package).await;
    assert_contains!(imported.text().await.unwrap(), "free space");
    assert_eq!((files(), &studio.get("workflows").await["total"]), (before, &json!(1)));

    limit("unlimited");
    for (_, (route, body)) in changes {
        studio.post(route, body).await;
    }
    assert_eq!(
        studio.get(&format!("workflows/versions?id={id}")).await["versions"][0]["name"],
        "kept"
    );
}

#[tokio::test]
async fn a_damaged_file_is_named_and_kept_and_the_rest_works() {
    let names = [
        "workflows.json",
        "current-image.json",
        "assets.json",
        "tracked.json",
        "media-sizes.json",
        "media-hashes.json",
    ];
    let home = Home::warm();
    names.iter().for_each(|name| home.write_data(name, "[{\"id\": \"cut"));
    home.set("comfyui.baseUrl", &nowhere().await).await;
    let studio = Studio::on(home).await;
    let save = json!({"name": "a", "workflow": prompts::picture()});
    assert_contains!(
        studio.refused(500, "workflows", save.clone()).await,
        studio.home.data(names[0]).display(),
        "line 1"
    );
    assert_contains!(
        studio.refused(500, "current-image", json!({"action": "addSlot"})).await,
        names[1]
    );
    assert_contains!(
        studio.tool("workflow", json!({"action": "list"})).await.ok().text,
        names[0],
        names[1]
    );
    assert_contains!(
        studio.get("assets").await["problems"],
        names[2],
        names[3],
        names[4],
        names[5]
    );
    assert_contains!(studio.home.run(&["doctor"]).await.out, names[0], names[1], names[2]);
    assert!(
        names.iter().all(|name| fs::read(studio.home.data(name)).unwrap() == b"[{\"id\": \"cut")
    );

    let home = studio.close().await;
    home.write_data("workflows.json", "[]");
    home.write_data("store.redb", "damaged");
    let studio = Studio::on(home).await;
    studio.post("workflows", save).await;
    assert_contains!(studio.refused(500, "assets", None).await, "store.redb", "move it away");
    assert_eq!(fs::read(studio.home.data("store.redb")).unwrap(), b"damaged");
}

#[tokio::test]
async fn a_body_over_its_limit_is_refused_before_its_end() {
    let studio = Studio::offline().await;
    failure(
        413,
        studio.send(Method::POST, "workflows/skill/import?id=a&name=a.png", vec![0; 5 << 20]).await,
    )
    .await;
    // This one states no length, and never ends.
    let (mut reader, mut writer) =
        tokio::net::TcpStream::connect(&studio.served.origin["http://".len()..])
            .await
            .unwrap()
            .into_split();
    let head = format!(
        "POST /comfyui/workflows HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\ntransfer-encoding: chunked\r\n\r\n",
        studio.served.token
    );
    writer.write_all(head.as_bytes()).await.unwrap();
    let chunk = format!("10000\r\n{}\r\n", " ".repeat(0x10000));
    tokio::spawn(async move { while writer.write_all(chunk.as_bytes()).await.is_ok() {} });
    let mut status = [0; 12];
    reader.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}
