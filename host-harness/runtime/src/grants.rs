//! What a plugin may reach, worked out from its manifest and the user's settings.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::credentials::Scheme;
use crate::{Credentials, Manifest, Object, Origin};

/// The folder that holds the harness's own files and each plugin's data.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// Opens the home, and creates it if it is new.
    pub fn open(root: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(root)?;
            let home = Self(dunce::canonicalize(root)?);
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(home.private()).map(|()| home)
        };
        open().with_context(|| {
            format!("Cannot use {} as the home; choose another with --home", root.display())
        })
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    /// Settings, keys and compiled code. No grant may reach it.
    pub fn private(&self) -> PathBuf {
        self.0.join("dsh-wasm")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Grants {
    origins: Vec<OriginGrant>,
    pub(crate) directories: Vec<DirectoryGrant>,
    /// The variables that the plugin may read, by the setting that names each.
    pub(crate) secrets: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub(crate) struct OriginGrant {
    origin: Origin,
    pub credential: Option<CredentialGrant>,
}

#[derive(Clone, Debug)]
pub(crate) struct CredentialGrant {
    name: String,
    pub variable: String,
    pub scheme: Scheme,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DirectoryGrant {
    pub guest_path: String,
    pub host_path: PathBuf,
    pub writable: bool,
}

impl Grants {
    /// `settings` has passed the plugin's schema.
    pub(crate) fn resolve(manifest: &Manifest, settings: &Object, home: &Home) -> Result<Self> {
        let text = |key: &str| settings.get(key).and_then(Value::as_str).unwrap_or_default().trim();
        let named = |key: &str| format!("{}.{key}", manifest.name);
        let folder = |key: &str| directory(text(key), home).with_context(|| named(key));
        let wanted = &manifest.capabilities;
        let mut grants = Self::default();

        for grant in wanted.origins.iter().filter(|grant| !text(&grant.setting).is_empty()) {
            let origin =
                Origin::parse(text(&grant.setting)).with_context(|| named(&grant.setting))?;
            let credential = grant.credential.as_ref().map(|credential| {
                let scheme = Scheme::parse(text(&credential.scheme_setting));
                anyhow::Ok(CredentialGrant {
                    name: credential.name.clone(),
                    variable: text(&credential.variable_setting).into(),
                    scheme: scheme.with_context(|| named(&credential.scheme_setting))?,
                })
            });
            grants.origins.push(OriginGrant { origin, credential: credential.transpose()? });
        }

        let secrets = wanted.secrets.iter().filter(|setting| !text(setting).is_empty());
        grants.secrets = secrets.map(|setting| (setting.clone(), text(setting).into())).collect();

        let host_path = match &wanted.data_directory_setting {
            Some(setting) if !text(setting).is_empty() => folder(setting)?,
            _ => home.root().join("data").join(format!("dsh-{}", manifest.name)),
        };
        grants.directories.push(DirectoryGrant {
            guest_path: "/data".into(),
            host_path,
            writable: true,
        });
        for grant in wanted.directories.iter().filter(|grant| !text(&grant.setting).is_empty()) {
            grants.directories.push(DirectoryGrant {
                guest_path: format!("/granted/{}", grant.setting),
                host_path: folder(&grant.setting)?,
                writable: grant.writable,
            });
        }
        Ok(grants)
    }

    pub(crate) fn for_origin(&self, origin: &Origin) -> Option<&OriginGrant> {
        self.origins.iter().find(|grant| grant.origin == *origin)
    }

    /// Each credential's name, and whether a client has supplied it.
    pub fn credentials(&self, credentials: &Credentials) -> Vec<(String, bool)> {
        let granted = self.origins.iter().filter_map(|grant| grant.credential.as_ref());
        granted.map(|it| (it.name.clone(), credentials.get(&it.variable).is_some())).collect()
    }

    /// One line for each grant, for people.
    pub fn describe(&self, credentials: &Credentials) -> Vec<String> {
        let origins =
            self.origins.iter().map(|OriginGrant { origin, credential }| match credential {
                Some(it) if credentials.get(&it.variable).is_some() => {
                    format!("may reach {origin}, with the key in {}", it.variable)
                }
                Some(it) => {
                    format!("may reach {origin}, without a key ({} is not set)", it.variable)
                }
                None => format!("may reach {origin}"),
            });
        let directories = self.directories.iter().map(|grant| {
            let rights = if grant.writable { "read and write" } else { "read" };
            format!("may {rights} {}", grant.host_path.display())
        });
        let secrets = self.secrets.values().map(|variable| {
            format!(
                "may read the variable {variable}, which is {}",
                if credentials.get(variable).is_some() { "set" } else { "not set" }
            )
        });
        origins.chain(directories).chain(secrets).collect()
    }
}

/// The real path of a folder that the user granted. It need not exist yet.
fn directory(text: &str, home: &Home) -> Result<PathBuf> {
    let path = Path::new(text);
    ensure!(
        path.is_absolute() && !path.components().any(|part| part == Component::ParentDir),
        "expected an absolute path without `..`, not {text:?}"
    );
    let real = path.ancestors().find_map(|existing| {
        let mut real = dunce::canonicalize(existing).ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    });
    let real = real.with_context(|| format!("no part of {text} exists"))?;
    let private = dunce::canonicalize(home.private())?;
    ensure!(
        !private.starts_with(&real) && !real.starts_with(&private),
        "{text} would open the harness's own files in {} to the plugin; choose another folder",
        private.display()
    );
    Ok(real)
}
