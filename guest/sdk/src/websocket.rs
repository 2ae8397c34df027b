//! A WebSocket client, under the same grants and credentials as HTTP.

pub use crate::bindings::dsh_wasm::plugin::websocket::{ConnectError, Message, Socket};
