//! Text that people wrote: shortening it, and reading the frontmatter of a Markdown file.

/// One line of at most `chars` characters.
pub fn cut(text: &str, chars: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let line: Vec<_> = words.skip(1).take(chars + 1).collect();
    match line.len() > chars {
        true => line[..chars.saturating_sub(1)].iter().chain(&['…']).collect(),
        false => line.into_iter().collect(),
    }
}

/// The lines between the two `---` at the start of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frontmatter<'t>(pub Vec<&'t str>);

impl<'t> Frontmatter<'t> {
    /// With the body.
    pub fn split(text: &'t str) -> (Option<Self>, &'t str) {
        let text = text.trim_start_matches('\u{feff}');
        Self::read(text.trim_start()).map_or((None, text), |(lines, body)| (Some(lines), body))
    }

    fn read(mut rest: &'t str) -> Option<(Self, &'t str)> {
        let mut lines = std::iter::from_fn(|| {
            let end = rest
                .find(['\r', '\n'])
                .map_or(rest.len(), |at| at + if rest[at..].starts_with("\r\n") { 2 } else { 1 });
            let line;
            (line, rest) = rest.split_at(end);
            (end > 0).then_some(line.trim_end())
        });
        lines.next().filter(|line| *line == "---")?;
        let mut read = Vec::new();
        loop {
            match lines.next()? {
                "---" => break,
                line => read.push(line),
            }
        }
        Some((Self(read), rest.trim_start_matches(['\r', '\n'])))
    }

    /// Removes a key, and gives its value as one line. That is empty if there is no such key.
    pub fn take(&mut self, key: &str) -> String {
        let (mut parts, mut is_inside) = (Vec::new(), false);
        self.0.retain(|line| {
            let value = line.split_once(':').filter(|(name, _)| name.trim_end() == key);
            // YAML lets a value go on in indented lines, after `>` or `|`.
            is_inside =
                value.is_some() || is_inside && line.chars().next().is_none_or(char::is_whitespace);
            parts.extend(is_inside.then(|| value.map_or(*line, |(_, value)| value).trim()));
            !is_inside || line.is_empty()
        });
        parts.retain(|part| !matches!(*part, "" | ">" | "|" | ">-" | "|-" | ">+" | "|+"));
        let value = parts.join(" ");
        let unquoted = ['"', '\''].iter().find_map(|it| value.strip_prefix(*it)?.strip_suffix(*it));
        unquoted.unwrap_or(&value).into()
    }
}

#[test]
fn a_cut_text_is_one_line_that_says_so() {
    assert_eq!(cut(" 猫\n\n and  dog ", 9), "猫 and dog");
    assert_eq!(cut("猫 and dogs", 9), "猫 and do…");
}
