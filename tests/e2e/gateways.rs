//! ComfyUI behind gateways, and older servers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::request::Parts;
use dsh_wasm_tests::comfy::Comfy;
use dsh_wasm_tests::gateway::{Action, Gateway};
use dsh_wasm_tests::{Home, assert_contains, eventually, prompts};
use serde_json::json;

/// Passes on only what is under `prefix`, without it.
fn under(prefix: &str, head: &mut Parts) -> Action {
    match head.uri.to_string().strip_prefix(prefix).filter(|rest| rest.starts_with('/')) {
        Some(rest) => head.uri = rest.parse().unwrap(),
        None => return Action::Answer(404, String::new()),
    }
    Action::Pass
}

/// A run uses the socket, `/prompt`, `/history` and `/view`.
async fn assert_works(home: &Home) {
    let mcp = home.mcp().await;
    assert_eq!(mcp.run(prompts::slow(0.5)).await.ok().images.len(), 1);
    assert!(mcp.saw_steps());
    let prompt_id = mcp.queue(prompts::slow(60.0)).await;
    assert_eq!(mcp.job("cancel", &prompt_id).await.ok().status(), "interrupted");
    mcp.close().await;
}

#[tokio::test]
async fn the_path_and_the_key_are_on_every_request() {
    let comfy = Comfy::take().await;
    let schemes = [
        ("Bearer", "s3cret-key", "authorization", "Bearer s3cret-key", "/comfy"),
        ("basic", "user:password", "authorization", "Basic dXNlcjpwYXNzd29yZA==", "/comfy/"),
        ("X-API-Key", "s3cret-key", "x-api-key", "s3cret-key", "/comfy"),
    ];
    for (scheme, key, header, expected, path) in schemes {
        let refused = Arc::new(AtomicUsize::new(0));
        let refusing = refused.clone();
        let gateway = Gateway::http(&comfy.url, move |head| {
            if head.headers.get(header).is_some_and(|value| value == expected)
                && head.uri.path().starts_with("/comfy/")
            {
                return under("/comfy", head);
            }
            refusing.fetch_add(1, Ordering::Relaxed);
            Action::Answer(401, String::new())
        })
        .await;
        let home = Home::at(&format!("{}{path}", gateway.url)).await;
        home.set("comfyui.apiKeyScheme", scheme).await;
        assert_contains!(
            home.call("comfyui_job", json!({"action": "queue"})).await.failed(1),
            "401",
            "COMFYUI_API_KEY",
            gateway.url
        );

        assert_works(&home.with_variable("COMFYUI_API_KEY", key)).await;
        assert_eq!(refused.load(Ordering::Relaxed), 1);
    }
}

#[tokio::test]
async fn a_proxy_that_forwards_only_api_is_found_out_once() {
    let comfy = Comfy::take().await;
    let rule = |head: &mut Parts| {
        if head.uri.path().starts_with("/api/") {
            Action::Pass
        } else {
            Action::Answer(404, String::new())
        }
    };
    let gateway = Gateway::http(&comfy.url, rule).await;
    assert_works(&Home::at(&gateway.url).await).await;
    assert_eq!(
        gateway.count("POST /prompt") + gateway.count("GET /view") + gateway.count("POST /api/api"),
        0
    );
}

#[tokio::test]
async fn https_needs_a_trusted_certificate() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::https(&comfy.url, |_| Action::Pass).await;
    let home = Home::at(&gateway.url).await;
    assert_contains!(
        home.call("comfyui_job", json!({"action": "queue"})).await.failed(1),
        "certificate is not trusted"
    );
    home.until_no_process().await;
    let roots = home.write("roots.pem", &gateway.certificate);
    assert_works(&home.with_variable("SSL_CERT_FILE", &roots)).await;
}

#[tokio::test]
async fn polling_alone_gets_through_errors() {
    let comfy = Comfy::take().await;
    let looks = AtomicUsize::new(0);
    let gateway = Gateway::http(&comfy.url, move |head| match head.uri.path() {
        "/ws" => Action::Answer(403, String::new()),
        path if path == "/queue" || path.starts_with("/history") => {
            match looks.fetch_add(1, Ordering::Relaxed) {
                0 => Action::Answer(502, "<html>".into()),
                2 => Action::Answer(200, "<html>".into()),
                3 => Action::Drop,
                _ => Action::Pass,
            }
        }
        _ => Action::Pass,
    })
    .await;
    let home = Home::at(&gateway.url).await;
    home.set("comfyui.pollIntervalMs", "200").await;
    assert_eq!(home.mcp().await.run(prompts::picture()).await.ok().images.len(), 1);
}

#[tokio::test]
async fn an_older_server_makes_its_own_ids_and_has_no_cancel_route() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |head| match head.uri.path() {
        "/prompt" => {
            Action::EditRequest(|body| drop(body.as_object_mut().unwrap().remove("prompt_id")))
        }
        "/interrupt" => Action::EditRequest(|body| *body = json!({})),
        path if path.starts_with("/api/jobs") => Action::Answer(404, String::new()),
        _ => Action::Pass,
    })
    .await;
    let home = Home::at(&gateway.url).await;
    assert_works(&home).await;

    let (mcp, foreign) = (home.mcp().await, comfy.submit(prompts::slow(1.5)).await);
    let waiting = mcp.queue(prompts::picture()).await;
    assert_eq!(mcp.job("cancel", &waiting).await.ok().status(), "interrupted");
    assert_eq!(comfy.outcome(&foreign).await, "execution_success");
}

#[tokio::test]
async fn a_new_address_applies_at_once_and_the_old_job_is_not_forgotten() {
    let comfy = Comfy::take().await;
    let gateway = Gateway::http(&comfy.url, |_| Action::Pass).await;
    let home = Home::at(&comfy.url).await;
    let mcp = home.mcp().await;
    let prompt_id = mcp.queue(prompts::slow(1.0)).await;

    home.set("comfyui.baseUrl", &gateway.url).await;
    assert_contains!(mcp.job("wait", &prompt_id).await.error(), "was sent to", comfy.url);
    mcp.run(prompts::picture()).await.ok();
    eventually("the socket moves", async || gateway.count("GET /ws") == 1).await;
    assert_eq!(gateway.count("GET /object_info/EmptyImage"), 1);

    home.set("comfyui.baseUrl", &comfy.url).await;
    assert_eq!(mcp.job("wait", &prompt_id).await.ok().status(), "completed");
}
