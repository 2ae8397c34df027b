//! The flow plugin. The first three try its engine directly.

mod compiler;
mod expressions;
mod scheduler;

mod approvals;
mod crashes;
mod runs;
mod templates;
