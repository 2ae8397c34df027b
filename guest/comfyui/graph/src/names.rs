//! Lists of names for messages.

const MAX_LISTED: usize = 12;
/// Comparing costs the product of two lengths, and no real name is longer.
const MAX_COMPARED_BYTES: usize = 200;

/// `names` joined by commas. Of a long list it gives those most like `wanted`, and the count.
pub fn nearest<S: AsRef<str>>(wanted: &str, names: impl IntoIterator<Item = S>) -> String {
    let mut names: Vec<_> = names.into_iter().collect();
    let total = names.len();
    if total > MAX_LISTED {
        let plain =
            |name: &str| name[..name.floor_char_boundary(MAX_COMPARED_BYTES)].to_lowercase();
        let wanted = plain(wanted);
        names.sort_by_cached_key(|name| {
            (-1e6 * strsim::sorensen_dice(&wanted, &plain(name.as_ref()))) as i32
        });
    }
    let listed = names.iter().take(MAX_LISTED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match total {
        0 => "none".into(),
        1..=MAX_LISTED => listed,
        _ => format!("{listed} (the nearest of {total})"),
    }
}

/// A value as it reads in a message, cut if it is long.
pub fn quote(value: &serde_json::Value) -> String {
    let text = value.to_string();
    match text.floor_char_boundary(MAX_COMPARED_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_list_is_cut_to_the_nearest() {
        let names = (0..100).map(|n| format!("model{n}.ckpt")).chain(["Flux.safetensors".into()]);
        let listed = super::nearest("flux.safetensor", names);
        assert!(
            listed.starts_with("Flux.safetensors, ") && listed.ends_with("(the nearest of 101)")
        );
    }
}
