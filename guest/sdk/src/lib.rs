//! Write a dsh-wasm plugin: implement [`Plugin`], name it in [`export!`], and build a `cdylib` for
//! `wasm32-wasip2`. `guest/example` is a whole plugin.
//!
//! A plugin has one thread. Its calls take turns at each `.await`, so `Rc` and `RefCell` do where
//! other programs need locks.

mod blob;
mod call;
mod definition;
mod error;
pub mod events;
pub mod files;
#[doc(hidden)]
pub mod glue;
pub mod http;
mod offload;
mod output;
mod principal;
pub mod routes;
mod schema;
pub mod stamp;
#[cfg(feature = "store")]
pub mod store;
pub mod task;
pub mod text;
pub mod websocket;
pub mod workspace;

pub use bindings::dsh_wasm::plugin::calls::{Audience, Decision, Location, SharedFile};
pub use bindings::dsh_wasm::plugin::clock::{LocalTime, now as local_time};
pub use bindings::dsh_wasm::plugin::jobs::Job;
pub use bindings::dsh_wasm::plugin::log::{Level, write as log};
pub use bindings::dsh_wasm::plugin::model::{ListedModel, ModelRequest, Reply};
pub use bindings::dsh_wasm::plugin::principals::{Cause, Failure};
pub use bindings::dsh_wasm::plugin::programs;
pub use bindings::dsh_wasm::plugin::secrets::get as secret;
pub use bindings::dsh_wasm::plugin::toolbox::{Invocation, ListedTool};
pub use bindings::exports::dsh_wasm::plugin::lifecycle::{Directory, Finding};
pub use bindings::exports::dsh_wasm::plugin::manifest::{Credential, Effects, Services};
pub use blob::Blob;
pub use call::Call;
pub use definition::{Definition, Tool};
pub use error::{Error, Result};
pub use offload::Offload;
pub use output::Output;
pub use principal::Principal;
pub use wasip3::random::random::get_random_u64 as random;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "dsh-wasm:plugin/own-interfaces",
        pub_export_macro: true,
        default_bindings_module: "dsh_wasm_sdk::bindings",
    });
}

/// The state of a running plugin. Tools and routes are its methods.
#[expect(async_fn_in_trait, reason = "a plugin has one thread, so no future needs to be Send")]
pub trait Plugin: Sized + 'static {
    /// Each field needs a default, which `#[serde(default)]` on a `Serialize` type puts into the
    /// schema. Use [`NoSettings`] for none.
    type Settings: serde::de::DeserializeOwned + schemars::JsonSchema;

    /// What the plugin offers and asks for. Nothing is granted while this runs.
    fn define() -> Definition<Self>;

    /// Builds the state. The last instance may have ended at any point, without [`Plugin::stop`].
    async fn start(settings: Self::Settings, directories: Vec<Directory>) -> Result<Self>;

    /// Applies settings that the user changed.
    async fn settings_changed(&self, _settings: Self::Settings) -> Result<()> {
        Ok(())
    }

    /// Forgets what was kept for a conversation.
    async fn conversation_ended(&self, _conversation: &str) {}

    /// Checks what the plugin depends on, for `dsh-wasm doctor`.
    async fn check(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// Stores what is left. The instance is dropped afterwards, with its tasks and sockets.
    async fn stop(&self) {}
}

/// The settings of a plugin that has none.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

/// Makes a [`Plugin`] this component's export.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        // A native build, for tests, has no exports and would otherwise find the plugin unused.
        const _: fn() -> $crate::Definition<$plugin> = <$plugin as $crate::Plugin>::define;

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use $crate::glue::wasip3;
            type Exports = $crate::glue::Exports<$plugin>;
    $crate::bindings::export!(Exports with_types_in $crate::bindings);
            wasip3::http::service::export!(Exports);
        };
    };
}
