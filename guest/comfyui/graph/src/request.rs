//! What a caller wants of one run.

use rustc_hash::FxHashMap;

use crate::{LocalTime, Object, Overrides};

pub struct Request<'r> {
    /// By a parameter's name, or as `<node title or id>.<input>`.
    pub parameters: &'r Object,
    pub overrides: &'r Overrides,
    /// Runs only the flow with this index.
    pub flow: Option<usize>,
    pub purpose: Purpose,
    /// Which of several runs this is, if their seeds must differ.
    pub repeat: Option<u64>,
    /// How often this canvas has run, for the controls `increment` and `decrement`.
    pub earlier_runs: u64,
    /// The load area, for a library workflow's loaders.
    pub slots: &'r [Slot],
    /// What the names in [`crate::Plan::files`] stand for, once that is known.
    pub files: &'r Files,
    pub now: LocalTime,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Run,
    /// Seeds stay as they were saved.
    Convert,
    /// So do dynamic prompts and the patterns in file names.
    Save,
    /// Nothing changes but what is passed.
    Replay,
}

#[derive(Clone)]
pub struct Slot {
    pub name: String,
    /// `image`, `video` or `audio`.
    pub kind: &'static str,
}

/// A file as a loader takes it.
#[derive(Clone)]
pub struct LoaderFile {
    pub name: String,
    /// Width and height, of a picture.
    pub size: Option<(u32, u32)>,
}

pub type Files = FxHashMap<String, LoaderFile>;
