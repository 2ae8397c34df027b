//! Notes that an agent keeps from one conversation to the next.

use std::{fs, io};

use dsh_wasm_sdk::http::{Method, Request, Response};
use dsh_wasm_sdk::{
    Call, Definition, Directory, Effects, NoSettings, Plugin, Result, Tool, files, routes,
};

struct Notes;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Add {
    /// What to remember.
    text: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Find {
    /// Text that the notes must contain, in any case. Leave it out for all notes.
    query: Option<String>,
}

impl Notes {
    async fn add(&self, note: Add, _: &Call) -> Result<String> {
        let notes = format!("{}{}\n", read()?, note.text.replace('\n', " "));
        files::replace(&files::data("notes.txt"), notes.as_bytes())?;
        Ok(format!("Saved as note {}.", notes.lines().count()))
    }

    async fn find(&self, find: Find, _: &Call) -> Result<String> {
        let query = find.query.unwrap_or_default().to_lowercase();
        Ok(read()?.split_inclusive('\n').filter(|it| it.to_lowercase().contains(&query)).collect())
    }

    async fn all(&self, _: Request) -> Result<Response> {
        routes::json(&serde_json::json!({ "notes": read()? }))
    }
}

fn read() -> io::Result<String> {
    let path = files::data("notes.txt");
    if fs::exists(&path)? { fs::read_to_string(path) } else { Ok(String::new()) }
}

impl Plugin for Notes {
    type Settings = NoSettings;

    fn define() -> Definition<Self> {
        Definition::new("notes", "0.1.0", "Notes that outlive a conversation")
            .tool(Tool::new("notes_add", "Save a note", Self::add))
            .tool(Tool::new("notes_find", "Find notes", Self::find).effects(Effects::READ_ONLY))
            .route(Method::GET, "/all", Self::all)
            .page(include_str!("page.html"))
    }

    async fn start(_: NoSettings, _: Vec<Directory>) -> Result<Self> {
        Ok(Self)
    }
}

dsh_wasm_sdk::export!(Notes);
