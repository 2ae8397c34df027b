//! A signing key that is kept in the home, so that what it signed outlives the process.

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::hmac;
use ring::rand::{SystemRandom, generate};

use crate::Home;

/// Its file is made on first use. Removing that revokes all signatures.
pub struct Key {
    file: PathBuf,
    loaded: OnceLock<hmac::Key>,
}

impl Key {
    pub fn new(home: &Home, name: &str) -> Self {
        Self { file: home.private().join(name), loaded: OnceLock::new() }
    }

    pub fn sign(&self, text: &str) -> Result<String> {
        Ok(BASE64.encode(hmac::sign(self.load()?, text.as_bytes())))
    }

    pub fn has_signed(&self, text: &str, signature: &str) -> bool {
        let pair = self.load().ok().zip(BASE64.decode(signature).ok());
        pair.is_some_and(|(key, signature)| hmac::verify(key, text.as_bytes(), &signature).is_ok())
    }

    fn load(&self) -> Result<&hmac::Key> {
        if let Some(key) = self.loaded.get() {
            return Ok(key);
        }
        if !self.file.exists() {
            let mut draft = tempfile::NamedTempFile::new_in(
                self.file.parent().context("a home has a folder")?,
            )?;
            draft.write_all(random_token().as_bytes())?;
            draft.as_file().sync_all()?;
            // Another thread may have been first.
            let _ = draft.persist_noclobber(&self.file);
        }
        let secret = std::fs::read(&self.file)
            .with_context(|| format!("Cannot read {}", self.file.display()))?;
        Ok(self.loaded.get_or_init(|| hmac::Key::new(hmac::HMAC_SHA256, &secret)))
    }
}

/// 192 random bits, in hexadecimal.
pub fn random_token() -> String {
    hex::encode(
        generate::<[u8; 24]>(&SystemRandom::new()).expect("the system has randomness").expose(),
    )
}
