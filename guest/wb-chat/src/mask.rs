//! Masks secrets in text that arrives in pieces. It holds back only what may be a secret's first
//! characters, and the result does not depend on where the pieces were cut.

const MASK: &str = "[REDACTED]";
const KEY_START: &str = "sk-";
const MIN_KEY_CHARS: usize = KEY_START.len() + 8;
const MIN_VALUE_CHARS: usize = 6;
const NAME_ENDS: &[&str] = &[
    "api_key",
    "api-key",
    "apikey",
    "token",
    "password",
    "passwd",
    "secret",
    "secret_key",
    "access_key",
    "private_key",
];
const VENDORS: &[&str] = &["DEEPSEEK", "OPENAI", "ANTHROPIC", "CODEBUDDY", "TUSHARE"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Default)]
pub struct Masker {
    pub count: usize,
    /// The last word, while nothing but filler has followed it.
    name: String,
    place: Place,
    follows_letter: bool,
    suspect: Option<Suspect>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Text,
    AfterName,
    /// After a secret's name and its `:` or `=`, and perhaps an opening quote.
    BeforeValue(Option<char>),
}

struct Suspect {
    kind: Kind,
    held: String,
    chars: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Key,
    Value { quote: Option<char> },
}

/// For a text whose count nobody needs.
pub fn mask(text: &str) -> String {
    Masker::default().whole(text)
}

impl Masker {
    /// What may be shown of this piece and of those before it.
    pub fn push(&mut self, piece: &str) -> String {
        let mut shown = String::with_capacity(piece.len());
        for next in piece.chars() {
            if self.suspect.as_ref().is_some_and(|it| !it.goes_on_with(next)) {
                shown += &self.release();
            }
            if self.suspect.is_none() {
                self.suspect =
                    self.begun_by(next).map(|kind| Suspect { kind, held: String::new(), chars: 0 });
            }
            match &mut self.suspect {
                None => shown.push(next),
                Some(suspect) => {
                    suspect.chars += 1;
                    if suspect.chars < suspect.enough() {
                        suspect.held.push(next);
                    } else if suspect.chars == suspect.enough() {
                        suspect.held.clear();
                        self.count += 1;
                        shown += MASK;
                    }
                }
            }
            self.follow_names(next);
        }
        shown
    }

    /// Ends the text, and gives what was held back.
    pub fn finish(&mut self) -> String {
        let rest = self.release();
        *self = Self { count: self.count, ..Self::default() };
        rest
    }

    pub fn whole(&mut self, text: &str) -> String {
        self.push(text) + &self.finish()
    }

    fn release(&mut self) -> String {
        self.suspect.take().map(|it| it.held).unwrap_or_default()
    }

    fn begun_by(&self, next: char) -> Option<Kind> {
        match self.place {
            Place::BeforeValue(quote)
                if !(next.is_whitespace() || is_filler(next) || is_separator(next)) =>
            {
                Some(Kind::Value { quote })
            }
            // Without the boundary, "task-management" would hold a key.
            _ => (KEY_START.starts_with(next) && !self.follows_letter).then_some(Kind::Key),
        }
    }

    fn follow_names(&mut self, next: char) {
        self.follows_letter = next.is_ascii_alphanumeric();
        if is_word(next) {
            if std::mem::take(&mut self.place) != Place::Text {
                self.name.clear();
            }
            // Only the two ends of a name matter.
            if self.name.len() == 128 {
                self.name.replace_range(32..96, "");
            }
            return self.name.push(next);
        }
        self.place = match self.place {
            Place::BeforeValue(None) if QUOTES.contains(&next) => Place::BeforeValue(Some(next)),
            place @ Place::BeforeValue(quote)
                if quote != Some(next) && (is_filler(next) || is_separator(next)) =>
            {
                place
            }
            Place::BeforeValue(_) => Place::Text,
            _ if is_filler(next) => Place::AfterName,
            _ if is_separator(next) && names_secret(&self.name) => Place::BeforeValue(None),
            _ => Place::Text,
        };
        if self.place != Place::AfterName {
            self.name.clear();
        }
    }
}

impl Suspect {
    fn enough(&self) -> usize {
        if self.kind == Kind::Key { MIN_KEY_CHARS } else { MIN_VALUE_CHARS }
    }

    fn goes_on_with(&self, next: char) -> bool {
        match self.kind {
            Kind::Key => {
                KEY_START.chars().nth(self.chars).map_or(is_word(next), |wanted| wanted == next)
            }
            Kind::Value { quote: Some(quote) } => next != quote && next != '\n',
            Kind::Value { quote: None } => !next.is_whitespace() && !QUOTES.contains(&next),
        }
    }
}

fn is_word(it: char) -> bool {
    it.is_ascii_alphanumeric() || it == '_' || it == '-'
}

fn is_separator(it: char) -> bool {
    matches!(it, ':' | '=' | '：')
}

/// What JSON and Markdown put around a name and before its value.
fn is_filler(it: char) -> bool {
    matches!(it, ' ' | '\t' | '\\' | '*') || QUOTES.contains(&it)
}

/// "OpenAI: released" is prose, and `OPENAI=` and `openai_key=` are not.
fn names_secret(name: &str) -> bool {
    let (lower, upper) = (name.to_ascii_lowercase(), name.to_ascii_uppercase());
    let is_vendor = |it: &&str| {
        name.starts_with(it) || upper.strip_prefix(it).is_some_and(|rest| rest.starts_with('_'))
    };
    NAME_ENDS.iter().any(|end| lower.ends_with(end)) || VENDORS.iter().any(is_vendor)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn secrets_are_masked_as_files_and_models_write_them() {
        for (text, masked) in [
            ("用 sk-abcd_1234 吧", "用 # 吧"),
            ("API_KEY=abcdef\nnext", "API_KEY=#\nnext"),
            (r#"{"apiKey": "abc def", "token": ""}"#, r##"{"apiKey": "#", "token": ""}"##),
            ("**Password:** `pässwörd`", "**Password:** `#`"),
            ("export DEEPSEEK_URL = abcdef", "export DEEPSEEK_URL = #"),
            ("--access-token=a/b+c== tushare_x：123456", "--access-token=# tushare_x：#"),
            ("secret: token = abcdef", "secret: token = #"),
        ] {
            assert_eq!(mask(text), masked.replace('#', MASK));
        }
        for text in [
            "task-management",
            "sk-short",
            "token: five5",
            "input_tokens: 1234567",
            "OpenAI: released",
            "password:\nanother",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn plain_text_is_not_held_back() {
        let mut masker = Masker::default();
        for piece in ["The tok", "en", " is", " a secret", ": "] {
            assert_eq!(masker.push(piece), piece);
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn no_cut_lets_a_secret_through(
            before in "(token|sk-|[ :=\"猫a\n]){0,8}",
            start in "sk-|api_key=|\"passwd\": \"|OPENAI_X = ",
            cuts in prop::collection::vec(1..6usize, 80),
        ) {
            let text = format!("{before}\n{start}ZZZZZZZZZ and on");
            let (mut masker, mut shown, mut rest) = (Masker::default(), String::new(), text.chars());
            for cut in cuts {
                shown += &masker.push(&rest.by_ref().take(cut).collect::<String>());
            }
            shown += &masker.whole(rest.as_str());
            prop_assert!(!shown.contains('Z'));
            prop_assert_eq!(shown.matches(MASK).count(), masker.count);
            prop_assert_eq!(shown, mask(&text));
        }
    }
}
