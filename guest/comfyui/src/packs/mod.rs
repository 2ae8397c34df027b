//! Skill packs: a folder of guidance for one workflow, and the gate that makes an agent read it.

pub mod document;
pub mod folder;
pub mod path;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use dsh_wasm_sdk::files::join;
use dsh_wasm_sdk::{Call, Directory, Error, Result, bail, files};

pub use self::folder::Pack;
pub use self::path::PackPath;
use crate::Comfy;
use crate::data::Data;
use crate::language::Language;
use crate::library::Entry;

pub const FOLDER: &str = "skills";

pub const SUGGESTED_DIRECTORIES: [&str; 10] = [
    "references",
    "scripts",
    "assets",
    "templates",
    "agents",
    "examples",
    "prompts",
    "commands",
    "docs",
    "data",
];

pub struct Packs {
    data: Rc<Data>,
    /// `None` while the folder that the user chose is out of reach.
    root: Option<PathBuf>,
    /// That folder as the user knows it.
    pub shown: String,
    /// The workflows whose `SKILL.md` each conversation has read.
    read: RefCell<HashMap<String, HashSet<String>>>,
}

impl Packs {
    pub fn new(data: Rc<Data>, granted: Option<&Directory>, setting: &str) -> Self {
        let is_absolute = setting.starts_with(['/', '\\']) || setting.get(1..2) == Some(":");
        let (root, shown) = match granted {
            Some(granted) => (Some(granted.path.clone().into()), granted.host_path.clone()),
            None if is_absolute => (None, setting.into()),
            None => (Some(files::data(FOLDER)), data.shown(FOLDER)),
        };
        Self { data, root, shown, read: RefCell::default() }
    }

    pub fn open(&self, slug: &str) -> Result<Pack> {
        if !path::is_slug(slug) {
            bail!(
                "{slug:?} cannot be the folder of a pack. Mend skillDir in workflows.json, or disable the pack."
            );
        }
        let (folder, shown) = (self.root()?.join(slug), join(&self.shown, slug));
        Ok(Pack { data: self.data.clone(), slug: slug.into(), folder, shown })
    }

    pub fn attached(&self, entry: &Entry) -> Result<Option<Pack>> {
        entry.skill_dir.as_deref().map(|slug| self.open(slug)).transpose()
    }

    pub fn of(&self, entry: &Entry) -> Result<Pack> {
        let none = || {
            format!(
                "{} has no skill pack. The action enable of comfyui_skill starts one.",
                entry.name
            )
        };
        self.attached(entry)?.ok_or_else(|| Error::new(none()))
    }

    /// The attached pack, or else one that was disabled.
    pub fn any_of(&self, entry: &Entry) -> Result<Option<Pack>> {
        let suffix = path::slug_suffix(&entry.id);
        let folders = files::optional(fs::read_dir(self.root()?))?.into_iter().flatten().flatten();
        let names = folders.filter_map(|folder| folder.file_name().into_string().ok());
        let disabled = || names.filter(|name| name.ends_with(&suffix) && path::is_slug(name)).min();
        entry.skill_dir.clone().or_else(disabled).map(|slug| self.open(&slug)).transpose()
    }

    pub fn mark_read(&self, entry: &Entry, call: &Call) {
        if let Some(conversation) = call.conversation() {
            self.read.borrow_mut().entry(conversation.into()).or_default().insert(entry.id.clone());
        }
    }

    /// A call that belongs to no conversation is a person's, and passes.
    pub fn check_gate(&self, entry: &Entry, call: &Call) -> Result<()> {
        let has_read = |conversation| {
            self.read.borrow().get(conversation).is_some_and(|it| it.contains(&entry.id))
        };
        if entry.require_skill
            && entry.skill_dir.is_some()
            && !call.conversation().is_none_or(has_read)
        {
            bail!(
                "Nothing was queued: {} has a skill pack that must be read first. Call comfyui_workflow with action skill and id {}, then run again.",
                entry.name,
                entry.id
            );
        }
        Ok(())
    }

    pub fn forget(&self, conversation: &str) {
        self.read.borrow_mut().remove(conversation);
    }

    fn root(&self) -> Result<&PathBuf> {
        let shown = &self.shown;
        let message = || {
            format!(
                "The skill folder {shown} cannot be opened. Connect it and restart, or change comfyui.skillsDir."
            )
        };
        self.root.as_ref().ok_or_else(|| Error::new(message()))
    }
}

impl Comfy {
    /// Attaches a workflow's pack. With `outline`, a missing `SKILL.md` is started in that language.
    pub fn enable_pack(&self, entry: &Rc<Entry>, outline: Option<Language>) -> Result<Rc<Entry>> {
        let pack = match self.packs.any_of(entry)? {
            Some(pack) => pack,
            None => self.packs.open(&path::slug(&entry.name, &entry.id))?,
        };
        if let Some(language) = outline.filter(|_| !pack.folder.join(path::MAIN).exists()) {
            pack.write(&PackPath::main(), &self::outline(entry, language), None)?;
        }
        match entry.skill_dir {
            Some(_) => Ok(entry.clone()),
            None => self.library.set_pack(&entry.id, Some(&pack.slug), false),
        }
    }

    pub fn require_pack(&self, entry: &Entry, required: bool) -> Result<Rc<Entry>> {
        self.library.set_pack(&entry.id, Some(&self.packs.of(entry)?.slug), required)
    }
}

fn outline(entry: &Entry, language: Language) -> String {
    let [when, key, cautions, references] = language.pick(
        ["适用场景", "关键参数", "注意事项", "参考资料"],
        ["When to use it", "Key parameters", "Cautions", "References"],
    );
    let parameters = entry.contents().unwrap_or_default().1;
    let bullets: String =
        parameters.iter().map(|parameter| format!("- `{}`\n", parameter.name)).collect();
    let (name, description) = (&entry.name, entry.description.trim());
    let body = format!(
        "# {name}\n\n## {when}\n\n{description}\n\n## {key}\n\n{bullets}\n## {cautions}\n\n## {references}\n"
    );
    document::Document::default().write(Some(name), &body)
}
