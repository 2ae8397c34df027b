//! Paths of the host, which may be Windows.

const SEPARATORS: [char; 2] = ['/', '\\'];

pub fn name(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

pub fn parent(path: &str) -> &str {
    path.rfind(SEPARATORS).map_or("", |at| &path[..at.max(1)])
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches(SEPARATORS))
        .is_some_and(|rest| rest.starts_with(SEPARATORS))
}

/// In lower case.
pub fn extension(path: &str) -> String {
    name(path).rsplit_once('.').map_or("", |it| it.1).to_lowercase()
}
