//! `dsh-wasm serve`: who gets in, the settings route, and what MCP lists.

use dsh_wasm_tests::{Home, Mcp, assert_contains};
use reqwest::{Client, Method};
use rmcp::model::GetPromptRequestParams;
use serde_json::{Value, json};

#[tokio::test]
async fn the_server_wants_its_token_its_host_and_its_own_origin() {
    let home = Home::warm();
    let served = home.serve().await;
    let client = Client::builder().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let get = |path: &str| client.get(format!("{}{path}", served.origin));
    let status =
        async |request: reqwest::RequestBuilder| request.send().await.unwrap().status().as_u16();

    for path in
        ["/", "/dsh-wasm/api/plugins", "/mcp", "/comfyui/ping", "/comfyui/config", "/?token=wrong"]
    {
        assert_eq!(
            (status(get(path)).await, status(get(path).bearer_auth("wrong")).await),
            (401, 401)
        );
    }
    let opened = get(&format!("/?token={}", served.token)).send().await.unwrap();
    let cookie = opened.headers()["set-cookie"].to_str().unwrap();
    assert_contains!(cookie, "HttpOnly");
    let page = get("/").header("cookie", cookie.split(';').next().unwrap()).send().await.unwrap();
    assert_contains!(
        page.headers()["content-security-policy"].to_str().unwrap(),
        "default-src 'none'",
        "nonce-"
    );
    assert_contains!(
        served.get("/dsh-wasm/api/plugins").await.text().await.unwrap(),
        "comfyui_run",
        "/comfyui/main.js",
        r#""kind":"origin""#
    );

    let ping = |host| served.request(Method::GET, "/comfyui/ping").header("host", host);
    let write = |origin: &str| {
        served
            .request(Method::POST, "/comfyui/config")
            .header("origin", origin)
            .json(&json!({"patch": {}}))
    };
    assert_eq!((status(ping("[::1]:9")).await, status(ping("gateway.example")).await), (200, 403));
    assert_eq!(
        (status(write(&served.origin)).await, status(write("http://127.0.0.1:9")).await),
        (200, 403)
    );
    home.set("harness.publicUrl", "https://gateway.example").await;
    assert_eq!(
        (status(ping("gateway.example")).await, status(write("https://gateway.example")).await),
        (200, 200)
    );
    assert_eq!(served.get("/comfyuix/ping").await.status(), 404);

    let port = served.origin.rsplit(':').next().unwrap();
    assert_contains!(home.run(&["serve", "--port", port]).await.failed(1), "Choose another --port");
    drop(served);
    home.until_no_process().await;
}

#[tokio::test]
async fn settings_change_through_the_route() {
    let home = Home::warm();
    let served = home.serve().await;
    let patch = async |patch| {
        served
            .request(Method::POST, "/comfyui/config")
            .json(&json!({"patch": patch}))
            .send()
            .await
            .unwrap()
    };

    let changed: Value = patch(json!({"timeoutMs": "6000"})).await.json().await.unwrap();
    assert_eq!(
        (&changed["config"]["timeoutMs"], &changed["config"]["hasApiKey"]),
        (&json!(6000), &json!(false))
    );
    let refused = patch(json!({"timeoutMs": 7000, "maxMediaItems": 51})).await;
    assert_eq!(refused.status(), 409);
    assert_contains!(refused.text().await.unwrap(), "comfyui.maxMediaItems");
    assert_eq!(home.run(&["config", "get", "comfyui.timeoutMs"]).await.ok(), "6000\n");
}

#[tokio::test]
async fn every_transport_lists_the_same_tools_and_the_skill() {
    let home = Home::warm();
    let (listed, served) = (home.run(&["tools", "--json"]).await.json(), home.serve().await);
    assert!(listed.to_string().len() < 8000);
    for mcp in [
        home.mcp().await,
        Mcp::over_http(&served, true).await,
        Mcp::over_http(&served, false).await,
    ] {
        let tools = mcp.client.list_all_tools().await.unwrap();
        assert_eq!(serde_json::to_value(&tools).unwrap(), listed["tools"]);
        let read_only = |name| {
            tools
                .iter()
                .find(|it| it.name == name)
                .unwrap()
                .annotations
                .as_ref()
                .unwrap()
                .read_only_hint
        };
        assert_eq!(
            (read_only("comfyui_object_info"), read_only("comfyui_run")),
            (Some(true), Some(false))
        );

        let name = mcp.client.list_all_prompts().await.unwrap().remove(0).name;
        let prompt = mcp.client.get_prompt(GetPromptRequestParams::new(name)).await.unwrap();
        assert_contains!(prompt.messages[0].content.as_text().unwrap().text, "comfyui_job");
    }
}
