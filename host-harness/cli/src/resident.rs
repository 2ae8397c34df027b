//! Gives back memory that an idle process has no use for.

use dsh_wasm_runtime::Plugin;

/// Most of what is resident is code that has run once, and its neighbours on disk. The system's
/// cache keeps those pages, so code that runs again costs only a minor fault.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
pub fn trim(plugins: &[Plugin]) {
    let own = trim as *const () as usize;
    let is_held = |code: &std::ops::Range<usize>| {
        code.contains(&own) || plugins.iter().any(|plugin| plugin.image().contains(&code.start))
    };
    let range = |text: &str| {
        let (start, end) = text.split_once('-')?;
        Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
    };
    let mut code = None;
    for line in std::fs::read_to_string("/proc/self/smaps").unwrap_or_default().lines() {
        match (&line.split_whitespace().collect::<Vec<_>>()[..], &code) {
            ([addresses, rights, _, _, _, ..], _) if !addresses.ends_with(':') => {
                code = range(addresses).filter(|it| *rights == "r-xp" && is_held(it));
            }
            // SAFETY: it stays mapped while we hold its owner, and none of its pages differs from
            // its file, so each comes back as it was.
            (["Anonymous:", "0", _], Some(code)) => unsafe {
                libc::madvise(code.start as *mut libc::c_void, code.len(), libc::MADV_DONTNEED);
            },
            _ => {}
        }
    }
    // SAFETY: it has no preconditions.
    unsafe { libc::malloc_trim(0) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn trim(_: &[Plugin]) {}
