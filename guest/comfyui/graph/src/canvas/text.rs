//! Text that the editor rewrites for each run: dynamic prompts and patterns in file names.

use crate::{Chance, LocalTime};

/// Deeper braces are taken as plain text.
const MAX_NESTING: usize = 64;

/// Drops comments, picks one choice from each `{a|b}`, and unescapes `\{`, `\}` and `\|`.
pub fn expand_prompt(text: &str, chance: &mut dyn Chance) -> String {
    expand(text, chance, 0)
}

pub fn may_expand(text: &str) -> bool {
    text.contains(['{', '\\']) || text.contains("//") || text.contains("/*")
}

/// Text that [`expand_prompt`] gives back as it is, unless it has a comment, which cannot be escaped.
pub fn escape_prompt(text: &str) -> String {
    if text.contains('{') { text.replace('{', r"\{").replace('}', r"\}") } else { text.into() }
}

fn expand(text: &str, chance: &mut dyn Chance, depth: usize) -> String {
    let text = without_comments(text);
    let (mut result, mut rest) = (String::with_capacity(text.len()), text.chars());
    while let Some(next) = rest.next() {
        match next {
            '\\' => keep_escape(&mut result, &mut rest),
            '{' if depth < MAX_NESTING => {
                let choices = choices(&mut rest);
                let chosen = &choices[chance.below(choices.len() as u64) as usize];
                result += &expand(chosen, chance, depth + 1);
            }
            _ => result.push(next),
        }
    }
    let mut unescaped = String::with_capacity(result.len());
    let mut rest = result.chars().peekable();
    while let Some(next) = rest.next() {
        unescaped.push(rest.next_if(|it| next == '\\' && "{}|".contains(*it)).unwrap_or(next));
    }
    unescaped
}

/// After a final backslash the editor writes JavaScript's `undefined`, and the picture depends on it.
fn keep_escape(text: &mut String, rest: &mut std::str::Chars) {
    text.push('\\');
    match rest.next() {
        Some(escaped) => text.push(escaped),
        None => text.push_str("undefined"),
    }
}

/// Reads up to the closing brace, or to the end if there is none.
fn choices(rest: &mut std::str::Chars) -> Vec<String> {
    let (mut choices, mut choice, mut open) = (Vec::new(), String::new(), 0);
    while let Some(next) = rest.next() {
        match next {
            '}' if open == 0 => break,
            '|' if open == 0 => choices.push(std::mem::take(&mut choice)),
            '\\' => keep_escape(&mut choice, rest),
            _ => {
                open += i32::from(next == '{') - i32::from(next == '}');
                choice.push(next);
            }
        }
    }
    choices.push(choice);
    choices
}

fn without_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    let mut blocks_close = true;
    while let Some((before, after)) = rest.split_once('/') {
        kept += before;
        let block =
            after.strip_prefix('*').filter(|_| blocks_close).map(|inside| inside.split_once("*/"));
        blocks_close &= block != Some(None);
        rest = match block.flatten() {
            Some((_, behind)) => behind,
            None if after.starts_with('/') => {
                after.find(['\n', '\r', '\u{2028}', '\u{2029}']).map_or("", |end| &after[end..])
            }
            None => {
                kept.push('/');
                after
            }
        };
    }
    kept + rest
}

/// Fills in `%date:yyyy-MM-dd%` and `%Node.widget%`. Other patterns are the server's.
pub fn fill_patterns(
    text: &str,
    now: LocalTime,
    mut widget: impl FnMut(&str, &str) -> Option<String>,
) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('%') {
        result += before;
        let Some((pattern, behind)) =
            after.split_once('%').filter(|(pattern, _)| !pattern.is_empty())
        else {
            result.push('%');
            rest = after;
            continue;
        };
        let filled = match pattern.split('.').collect::<Vec<_>>()[..] {
            [node, name] => widget(node, name).map(|it| {
                it.replace(|it: char| it.is_ascii_control() || r#"/?<>\:*|""#.contains(it), "_")
            }),
            ref parts => parts[0].strip_prefix("date:").map(|format| format_date(format, now)),
        };
        result += &filled.unwrap_or_else(|| format!("%{pattern}%"));
        rest = behind;
    }
    result + rest
}

fn format_date(format: &str, now: LocalTime) -> String {
    let (mut result, mut rest) = (String::new(), format);
    while let Some(letter) = rest.chars().next() {
        let run = rest
            .chars()
            .take(if letter == 'y' { 4 } else { 2 })
            .take_while(|it| *it == letter)
            .count();
        let number = match (letter, run) {
            ('y', 2) => Some(now.year % 100),
            ('y', 4) => Some(now.year),
            ('M', _) => Some(now.month),
            ('d', _) => Some(now.day),
            ('h', _) => Some(now.hour),
            ('m', _) => Some(now.minute),
            ('s', _) => Some(now.second),
            _ => None,
        };
        let taken;
        (taken, rest) = rest.split_at(run * letter.len_utf8());
        result += &number.map_or_else(|| taken.into(), |number| format!("{number:0run$}"));
    }
    result
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    struct Last;

    impl Chance for Last {
        fn below(&mut self, bound: u64) -> u64 {
            bound - 1
        }
    }

    #[test]
    fn prompts_lose_comments_and_choose_at_any_depth() {
        let text = "a {red|{dark|pale} blue} \\{car\\} /* x\ny */ 1/2 \\(b\\) // z\r\nend /* {open";
        assert_eq!(
            expand_prompt(text, &mut Last),
            "a pale blue {car}  1/2 \\(b\\) \r\nend /* open"
        );
        assert_eq!(expand_prompt("a\\", &mut Last), "a\\undefined");
    }

    #[test]
    fn file_names_get_dates_and_widgets_and_keep_the_servers_patterns() {
        let now = LocalTime { year: 2027, month: 1, day: 2, hour: 13, minute: 4, second: 5 };
        let widget =
            |node: &str, name: &str| (node == "A" && name == "b").then(|| "x/y".to_owned());
        let filled =
            fill_patterns("%date:yyyy-MM-dd/yy年M月 hhmmss%_%A.b%_%A.c%_%width%_5%", now, widget);
        assert_eq!(filled, "2027-01-02/27年1月 130405_x_y_%A.c%_%width%_5%");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn escaped_text_expands_to_itself(text in "[a{}| 猫]{0,12}") {
            prop_assert_eq!(expand_prompt(&escape_prompt(&text), &mut Last), text);
        }
    }
}
