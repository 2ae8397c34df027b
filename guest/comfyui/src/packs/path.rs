//! The names that a pack may use. Every path is checked here, wherever it comes from.

use std::fmt;

use dsh_wasm_sdk::{Result, bail};

pub const MAIN: &str = "SKILL.md";
pub const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_TEXT_BYTES: usize = 256 << 10;

/// The extensions that are allowed, by the directory that an imported file goes to.
const TYPES: [(&str, &[&str]); 3] = [
    ("references", &["md", "txt", "json", "yaml", "yml"]),
    ("scripts", &["mjs", "js", "ts", "py", "sh"]),
    ("assets", &["png", "jpg", "jpeg", "webp", "gif", "svg", "csv"]),
];

/// `SKILL.md`, or `<directory>/<file>`.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
pub struct PackPath(String);

impl PackPath {
    pub fn main() -> Self {
        Self(MAIN.into())
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().replace('\\', "/");
        let path = text.trim_start_matches("./").trim_start_matches('/').trim();
        if path == MAIN {
            return Ok(Self::main());
        }
        let Some((folder, file)) =
            path.split_once('/').filter(|(_, file)| !file.contains('/') && !path.contains(".."))
        else {
            bail!(
                "{:?} is not a path of a pack. Use {MAIN} or <directory>/<file>, such as references/notes.md.",
                cut(path)
            );
        };
        let folder = directory(folder)?;
        if !is_name(file, 64, &['.', '-']) {
            bail!(
                "{:?} is not a file name for a pack. Use up to 64 letters, digits, Chinese characters, _, - and dots.",
                cut(file)
            );
        }
        usual_directory(file)?;
        Ok(Self(format!("{folder}/{file}")))
    }

    /// The place of an imported file: in `bucket`, or else where its type belongs.
    pub fn for_import(name: &str, bucket: Option<&str>) -> Result<Self> {
        let name = name.trim().rsplit(['/', '\\']).next().unwrap_or_default();
        let bucket = bucket.filter(|bucket| !bucket.trim().is_empty());
        Self::parse(&format!("{}/{name}", bucket.map_or(usual_directory(name), directory)?))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_main(&self) -> bool {
        self.0 == MAIN
    }

    pub fn directory(&self) -> Option<&str> {
        Some(self.0.split_once('/')?.0)
    }

    pub fn mime_type(&self) -> &'static str {
        let text = match self.0.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "json" => "application/json",
            "csv" => "text/csv; charset=utf-8",
            "md" => "text/markdown; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        };
        crate::media::File::from_name(&self.0).mime_type().unwrap_or(text)
    }

    /// Text is limited for the model's sake, and the rest for the disk's.
    pub fn check_size(&self, bytes: u64) -> Result<()> {
        let limit =
            if usual_directory(&self.0)? == "assets" { MAX_FILE_BYTES } else { MAX_TEXT_BYTES };
        if bytes > limit as u64 {
            bail!(
                "{self} would have {bytes} bytes, and such a file may have {} KiB. Split or shrink it.",
                limit >> 10
            );
        }
        Ok(())
    }
}

impl fmt::Display for PackPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub fn directory(name: &str) -> Result<&str> {
    let name = name.trim().trim_end_matches('/');
    if !is_name(name, 40, &['-']) {
        bail!(
            "{:?} is not a directory name for a pack. Use up to 40 letters, digits, Chinese characters, _ and -.",
            cut(name)
        );
    }
    Ok(name)
}

fn usual_directory(file: &str) -> Result<&'static str> {
    let extension = file.rsplit_once('.').unwrap_or_default().1.to_lowercase();
    match TYPES.iter().find(|(_, extensions)| extensions.contains(&extension.as_str())) {
        Some((directory, _)) => Ok(directory),
        None => bail!(
            "A pack cannot hold {:?}. Its types are {}.",
            cut(file),
            TYPES.map(|it| it.1).concat().join(", ")
        ),
    }
}

fn is_name(name: &str, limit: usize, inner: &[char]) -> bool {
    let is_letter =
        |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '\u{4e00}'..='\u{9fa5}');
    name.starts_with(is_letter)
        && name.chars().count() <= limit
        && name.chars().all(|it| is_letter(it) || inner.contains(&it))
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}

/// The name of a new pack's folder.
pub fn slug(name: &str, id: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("-");
    stem.truncate(40);
    format!("{}{}", if stem.is_empty() { "workflow" } else { &stem }, slug_suffix(id))
}

pub fn slug_suffix(id: &str) -> String {
    let letters = id.chars().filter(char::is_ascii_alphanumeric).take(8);
    format!("-{}", letters.collect::<String>().to_lowercase())
}

pub fn is_slug(text: &str) -> bool {
    (1..=80).contains(&text.len())
        && !text.starts_with('-')
        && text.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn paths_are_normalised_before_they_are_judged() {
        let parsed = |text| PackPath::parse(text).ok().map(|path| path.0);
        for main in ["/SKILL.md", " SKILL.md", "./SKILL.md", r"\SKILL.md", "/ SKILL.md"] {
            assert_eq!(parsed(main).unwrap(), MAIN);
        }
        assert_eq!(parsed("a /b.md").unwrap(), "a/b.md");
        assert_eq!(parsed(r"风格库\胶片.JSON").unwrap(), "风格库/胶片.JSON");
        for refused in [
            "a.md", "a/b/c.md", "a/b..md", "../a.md", "a/.b.md", "a/b.exe", "a.b/c.md", "C:/a.md",
            "a b/c.md",
        ] {
            assert_eq!(parsed(refused), None, "{refused}");
        }
        assert_eq!(PackPath::for_import(r"C:\x\a.PY", None).unwrap().0, "scripts/a.PY");
        assert_eq!(slug("SDXL 人像写真", "16924a21-f604"), "sdxl-16924a21");
        assert_eq!(slug("旁白配音", "2adca210-bce4"), "workflow-2adca210");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Config::default() })]

        #[test]
        fn an_accepted_path_stays_in_its_pack(text in r"([./\\ :\x00]|a|猫|\.\.|/a\.md|SKILL\.md){0,5}") {
            if let Ok(path) = PackPath::parse(&text) {
                let parts: Vec<_> = Path::new(&path.0).components().collect();
                prop_assert!(parts.iter().all(|part| matches!(part, Component::Normal(_))));
                prop_assert_eq!(parts.len(), if path.is_main() { 1 } else { 2 });
                prop_assert_eq!(PackPath::parse(&path.0).unwrap(), path);
            }
        }

        #[test]
        fn every_name_gives_a_slug(name in ".{0,90}", id in ".{0,12}") {
            prop_assert!(is_slug(&slug(&name, &id)));
        }
    }
}
