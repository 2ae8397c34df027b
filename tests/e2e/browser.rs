use dsh_wasm_tests::browser;
use dsh_wasm_tests::comfy::Comfy;

#[tokio::test]
async fn the_page_works_in_chromium() {
    browser::test(&Comfy::take().await, "studio/");
}

#[tokio::test]
async fn the_bridge_works_on_both_generations_of_dsh() {
    browser::test(&Comfy::take().await, "dsh/");
}
