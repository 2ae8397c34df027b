//! `SKILL.md`: a body, after frontmatter of which only `summary` is read.

use dsh_wasm_sdk::text::{Frontmatter, cut};

const MAX_SHOWN_CHARS: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document<'t> {
    pub summary: String,
    /// The other lines of the frontmatter.
    others: Vec<&'t str>,
    pub body: &'t str,
    pub has_frontmatter: bool,
}

impl<'t> Document<'t> {
    pub fn parse(text: &'t str) -> Self {
        let (frontmatter, body) = Frontmatter::split(text);
        let (has_frontmatter, mut rest) = (frontmatter.is_some(), frontmatter.unwrap_or_default());
        Self { summary: rest.take("summary"), others: rest.0, body, has_frontmatter }
    }

    /// The summary, or else the start of the body.
    pub fn shown_summary(&self) -> String {
        if !self.summary.is_empty() {
            return self.summary.clone();
        }
        let mut lines =
            self.body.split(['\r', '\n']).map(|line| line.trim().trim_start_matches('#').trim());
        cut(lines.find(|line| !line.is_empty()).unwrap_or_default(), MAX_SHOWN_CHARS)
    }

    /// This frontmatter above another body. An empty `summary` removes the summary.
    pub fn write(&self, summary: Option<&str>, body: &str) -> String {
        let summary =
            summary.unwrap_or(&self.summary).split_whitespace().collect::<Vec<_>>().join(" ");
        let summary = (!summary.is_empty()).then(|| format!("summary: {summary}"));
        let lines: Vec<_> =
            summary.as_deref().into_iter().chain(self.others.iter().copied()).collect();
        if lines.is_empty() {
            body.into()
        } else {
            format!("---\n{}\n---\n\n{body}", lines.join("\n"))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn frontmatter_is_read_as_editors_save_it() {
        for text in [
            "---\nsummary: a: b\nauthor: 小林\n---\n\nBody",
            "\u{feff}--- \r\nauthor: 小林\r\nsummary: \"a: b\"\r\n---\r\n\r\nBody",
            "---\rsummary: a: b\rauthor: 小林\r---\r\rBody",
            "\n---\nsummary: >\n  a:\n  b\nauthor: 小林\n---\nBody",
        ] {
            let document = Document::parse(text);
            assert_eq!((document.summary.as_str(), document.body), ("a: b", "Body"));
            assert_eq!(
                document.write(Some("c\nd"), "New"),
                "---\nsummary: c d\nauthor: 小林\n---\n\nNew"
            );
        }
        assert_eq!(Document::parse("\n## Title\n---\ntext").shown_summary(), "Title");
        assert_eq!(Document::parse("---\nnever closed").body, "---\nnever closed");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_new_summary_changes_nothing_else(text in r"(---\n|summary: a\n|key: 猫\r\n| more\n|\n|text){0,8}") {
            let before = Document::parse(&text);
            let written = before.write(Some("new"), before.body);
            let after = Document::parse(&written);
            prop_assert!(after.summary.starts_with("new"));
            prop_assert_eq!(after.body, before.body.trim_start_matches('\n'));
            prop_assert!(before.others.iter().all(|line| written.contains(line)));
        }
    }
}
