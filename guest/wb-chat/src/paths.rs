//! Paths of the host's machine, which may be Windows.

use dsh_wasm_sdk::{Error, Result, files, programs};

use crate::settings::Settings;

pub const SEPARATORS: [char; 2] = ['/', '\\'];
const MAX_SLUG_BYTES: usize = 255;
const KEPT_SLUG_BYTES: usize = 180;

/// A first part `~` is the user's home folder.
pub fn expand(path: &str) -> String {
    let path = path.trim();
    let inner = path.strip_prefix('~').filter(|it| it.is_empty() || it.starts_with(SEPARATORS));
    match inner.zip(programs::variable("USERPROFILE").or_else(|| programs::variable("HOME"))) {
        Some(("", home)) => home,
        Some((inner, home)) => files::join(&home, &inner[1..]),
        None => path.into(),
    }
}

pub fn parent(path: &str) -> &str {
    path.trim_end_matches(SEPARATORS).rsplit_once(SEPARATORS).map_or("", |(folder, _)| folder)
}

/// What follows `folder` in `path`, if that is inside it by whole parts.
pub fn inside<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    // Elsewhere a backslash is part of a name.
    let separators = &SEPARATORS[..if folder.starts_with('/') { 1 } else { 2 }];
    let rest = path.strip_prefix(folder.trim_end_matches(separators))?;
    rest.strip_prefix(separators).or(rest.is_empty().then_some(rest))
}

/// The real path of an allowed folder for the engine. Real paths are spelt as the file system
/// spells them, so case counts only where it does there.
pub fn working_folder(settings: &Settings, asked: Option<&str>) -> Result<String> {
    let default = expand(&settings.default_cwd);
    let path = asked.map(expand).filter(|it| !it.is_empty()).unwrap_or(default.clone());
    if path == default && !programs::is_folder(&path) {
        programs::make_folder(&path).map_err(|cause| {
            Error::invalid(format!("Cannot make {path}: {cause}. Change wb-chat.defaultCwd."))
        })?;
    }
    let real = programs::real_folder(&path).ok_or_else(|| {
        Error::invalid(format!(
            "There is no folder {path}. Give the absolute path of one that exists."
        ))
    })?;
    let mut allowed =
        settings.allowed_cwds.iter().filter_map(|it| programs::real_folder(&expand(it)));
    if !allowed.any(|folder| inside(&real, &folder).is_some()) {
        let allowed = settings.allowed_cwds.join(", ");
        return Err(Error::invalid(format!(
            "{real} is outside the allowed folders ({allowed}). Choose another, or add it to wb-chat.allowedCwds."
        )));
    }
    Ok(real)
}

/// The name of the folder in which the engine keeps the conversations of a real path.
pub fn slug(path: &str) -> String {
    let parts = path.split(['/', '\\', ':', '-']).filter(|part| !part.is_empty());
    let mut slug = parts.collect::<Vec<_>>().join("-");
    if matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic()) {
        slug[..1].make_ascii_lowercase();
    }
    if slug.len() <= MAX_SLUG_BYTES {
        return slug;
    }
    let hash = slug.bytes().fold(5381, |hash: u32, byte| hash.wrapping_mul(33) ^ u32::from(byte));
    let places = (0..=hash.checked_ilog(36).unwrap_or(0)).rev();
    let digits: String =
        places.filter_map(|place| char::from_digit(hash / 36u32.pow(place) % 36, 36)).collect();
    format!("{}-{digits}", &slug[..slug.floor_char_boundary(KEPT_SLUG_BYTES)])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn only_a_drive_letter_changes_its_case() {
        assert_eq!(slug(r"C:\Users\alice"), "c-Users-alice");
        assert_eq!(slug("/Users/My Proj.v1_x/中文 a--b/"), "Users-My Proj.v1_x-中文 a-b");
    }

    #[test]
    fn a_folder_holds_only_whole_parts() {
        assert_eq!(inside("/home/a/b", "/home/a/"), Some("b"));
        assert_eq!(inside("/home", "/"), Some("home"));
        assert_eq!(inside(r"C:\a", r"C:\a"), Some(""));
        assert_eq!(inside(r"C:\a\b", r"C:\"), Some(r"a\b"));
        for path in ["/home/ab", r"/home/a\b", "/home/A", "/home"] {
            assert_eq!(inside(path, "/home/a"), None);
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_slug_is_one_name_that_a_file_system_takes(path in r"[/\\:\-aB 猫]{0,400}") {
            let slug = slug(&path);
            prop_assert!(slug.len() <= MAX_SLUG_BYTES && !slug.contains(['/', '\\', ':']) && !slug.starts_with('-'));
        }
    }
}
