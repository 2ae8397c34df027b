//! The list of WorkBuddy's skills for the engine's system prompt.

use dsh_wasm_sdk::text::{Frontmatter, cut};
use dsh_wasm_sdk::{files, programs};
use serde::Deserialize;

use crate::paths;
use crate::settings::SkillContext;

const HEAD: &str =
    "These skills are installed. When one fits the task, first read its SKILL.md, and follow it.\n";
/// For the line that says that the list is cut.
const RESERVED_CHARS: usize = 60;

#[derive(Default)]
pub struct Skills {
    pub prompt: String,
    pub count: usize,
    pub source: Option<String>,
    /// The engine must be allowed to read these.
    pub folders: Vec<String>,
}

#[derive(Deserialize)]
struct Mirror {
    skills: Vec<Skill>,
}

#[derive(Deserialize)]
struct Skill {
    name: String,
    #[serde(default)]
    description: String,
    path: String,
}

impl Skills {
    pub fn find(context: &SkillContext) -> Self {
        if !context.enabled {
            return Self::default();
        }
        let mut folders: Vec<_> = context
            .skill_dirs
            .iter()
            .filter_map(|it| programs::real_folder(&paths::expand(it)))
            .collect();
        let mirror = paths::expand(&context.mirror_path);
        let (source, skills) = match super::read_json::<Mirror>(&mirror) {
            Some(Mirror { skills }) => (mirror, skills),
            None => (folders.join(", "), folders.iter().flat_map(|it| in_folder(it)).collect()),
        };
        let (mut prompt, mut count) = (HEAD.to_owned(), 0);
        let mut room = context.max_chars.saturating_sub(HEAD.len() + RESERVED_CHARS);
        for Skill { name, description, path } in &skills {
            let line = format!(
                "- {}: {} ({path})\n",
                cut(name, 80),
                cut(description, context.description_chars)
            );
            let Some(left) = room.checked_sub(line.chars().count()) else {
                prompt +=
                    &format!("The list is cut: {} more are not shown.\n", skills.len() - count);
                break;
            };
            // No argument of a command can hold a NUL.
            prompt += &line.replace('\0', "");
            (room, count) = (left, count + 1);
            let own =
                programs::real_folder(path).or_else(|| programs::real_folder(paths::parent(path)));
            folders.extend(
                own.filter(|own| folders.iter().all(|it| paths::inside(own, it).is_none())),
            );
        }
        if count == 0 {
            Self::default()
        } else {
            Self { prompt, count, source: Some(source), folders }
        }
    }
}

fn in_folder(folder: &str) -> impl Iterator<Item = Skill> {
    programs::list_folder(folder).into_iter().filter_map(move |name| {
        let own = files::join(folder, &name);
        let file = programs::list_folder(&own)
            .into_iter()
            .find(|it| it.eq_ignore_ascii_case("SKILL.md"))?;
        let path = files::join(&own, &file);
        let (named, description) = describe(&programs::read_text(&path)?);
        Some(Skill { name: if named.is_empty() { name } else { named }, description, path })
    })
}

/// Its name, and its description or else its first paragraph.
fn describe(text: &str) -> (String, String) {
    let (frontmatter, body) = Frontmatter::split(text);
    let mut frontmatter = frontmatter.unwrap_or_default();
    let is_prose = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let paragraph = || {
        body.lines()
            .skip_while(|it| !is_prose(it))
            .take_while(is_prose)
            .collect::<Vec<_>>()
            .join(" ")
    };
    (
        frontmatter.take("name"),
        Some(frontmatter.take("description")).filter(|it| !it.is_empty()).unwrap_or_else(paragraph),
    )
}

#[test]
fn a_skill_is_described_as_editors_save_it() {
    for text in [
        "---\nname: pdf\ndescription: Reads 文件\n---\nBody",
        "\u{feff}---\r\ndescription: >\r\n  Reads\r\n\r\n  文件\r\nname: 'pdf'\r\n---\r\nBody",
        "---\nname: pdf\n---\n# Title\n\nReads\n文件\n\nMore",
    ] {
        assert_eq!(describe(text), ("pdf".into(), "Reads 文件".into()));
    }
}
