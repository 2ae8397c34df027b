//! The files that go into a run: uploads, the load area, and what a caller's words stand for.

pub mod form;
pub mod load_area;
mod resolve;
pub mod uploads;
