use dsh_wasm_tests::browser;
use dsh_wasm_tests::comfy::Comfy;

#[tokio::test]
async fn the_page_works_in_chromium() {
    browser::test(&Comfy::take().await, "studio/");
}
