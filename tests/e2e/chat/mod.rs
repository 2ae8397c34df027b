//! The wb-chat plugin.

mod app;
mod endings;
mod engine;
mod refusals;
mod stored;
mod tools;
