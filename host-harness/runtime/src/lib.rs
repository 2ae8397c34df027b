//! Loads a plugin component, enforces its grants and keeps it alive.
//!
//! A [`Runtime`] turns a compiled component into a [`Plugin`]. The plugin's calls run in one
//! instance on a thread of its own. This crate knows no plugin by name, and no front end: those
//! reach it through [`Caller`].

mod activity;
mod blob;
mod call;
mod credentials;
mod engine;
mod file_manager;
mod granted;
mod grants;
mod imports;
mod instance;
mod key;
mod limits;
mod manifest;
mod network;
mod origin;
mod plugin;
mod programs;
mod sandbox;
mod schema;
pub mod services;
mod verify;
mod wants;
mod wasi;
mod websocket;
mod workspace;

pub use activity::{Activity, Busy};
pub use bindings::dsh_wasm::plugin::calls::{Audience, Context, Location, SharedFile};
pub use bindings::dsh_wasm::plugin::model::{ListedModel, ModelRequest};
pub use bindings::dsh_wasm::plugin::principals::{Cause, Decision, Failure};
pub use bindings::dsh_wasm::plugin::toolbox::ListedTool;
pub use bindings::exports::dsh_wasm::plugin::lifecycle::Finding;
pub use bindings::exports::dsh_wasm::plugin::manifest::{Effects, Services, Skill};
pub use bindings::exports::dsh_wasm::plugin::tools::{FollowUp, Image, ToolCall};
pub use call::{Call, Caller, Output, Progress, Question};
pub use credentials::{Credentials, Environment, Lease};
pub use engine::{CONTRACT, Runtime, compile};
pub use granted::Grant;
pub use grants::{Grants, Home};
pub use key::{Key, random_token};
pub use limits::Limits;
pub use manifest::{Manifest, Tool};
pub use origin::Origin;
pub use plugin::Plugin;
pub use programs::{GUARD_COMMAND, guard};
pub use schema::{Object, Schema};
pub use wants::Want;
pub use wasi::Body;
pub use workspace::Workspace;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "dsh-wasm:plugin/own-interfaces",
        imports: { default: trappable },
        exports: { default: async | store },
        with: {
            "dsh-wasm:plugin/blobs.blob": crate::blob::Blob,
            "dsh-wasm:plugin/calls.call": crate::call::OpenCall,
            "dsh-wasm:plugin/jobs.job": crate::imports::Job,
            "dsh-wasm:plugin/model": crate::services::bindings::dsh_wasm::plugin::model,
            "dsh-wasm:plugin/principals": crate::services::bindings::dsh_wasm::plugin::principals,
            "dsh-wasm:plugin/toolbox": crate::services::bindings::dsh_wasm::plugin::toolbox,
            "dsh-wasm:plugin/programs.connection": crate::programs::Connection,
            "dsh-wasm:plugin/programs.port": crate::programs::Port,
            "dsh-wasm:plugin/programs.private-file": crate::programs::PrivateFile,
            "dsh-wasm:plugin/programs.program": crate::programs::Program,
            "dsh-wasm:plugin/websocket.socket": crate::websocket::Socket,
        },
    });
}

/// Locks a mutex whose data stays valid even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
