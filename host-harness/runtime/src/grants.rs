//! What a plugin may reach, worked out from its manifest and the user's settings.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::credentials::Scheme;
use crate::granted::Variable;
use crate::wants::{Service, followed_value};
use crate::{Credentials, Grant, Manifest, Object, Origin};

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

    /// A plugin's own folder, unless a setting moves it.
    pub fn data(&self, plugin: &str) -> PathBuf {
        self.0.join("data").join(format!("dsh-{plugin}"))
    }

    /// Files for programs that are running. A new owner empties it.
    pub fn passing(&self) -> PathBuf {
        self.private().join("passing")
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
    /// For each directory that has a fallback, the folder in use, by its key in `/config`.
    pub folders_in_use: BTreeMap<String, PathBuf>,
    reveals_folders: bool,
    pub(crate) hides_tools: bool,
    services: Vec<Service>,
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
        let mut grants = Self {
            reveals_folders: wanted.reveals_folders,
            hides_tools: manifest
                .tools_setting
                .as_ref()
                .is_some_and(|it| settings.get(it) == Some(&false.into())),
            services: Service::among(wanted.services).collect(),
            ..Self::default()
        };

        for grant in &wanted.origins {
            let address = followed_value(settings, &grant.setting);
            if address.is_empty() {
                continue;
            }
            let origin = Origin::parse(&address).with_context(|| named(&grant.setting))?;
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
            _ => home.data(&manifest.name),
        };
        grants.directories = Self::only(host_path.clone()).directories;
        for grant in &wanted.directories {
            let path = text(&grant.setting);
            let unset = path.is_empty() || grant.fallback.is_some() && expand(path).is_relative();
            let granted = if unset { None } else { Some(folder(&grant.setting)?) };
            if let Some(fallback) = &grant.fallback {
                let used = granted.clone().unwrap_or_else(|| host_path.join(&fallback.name));
                grants.folders_in_use.insert(fallback.config_key.clone(), used);
            }
            grants.directories.extend(granted.map(|host_path| DirectoryGrant {
                guest_path: format!("/granted/{}", grant.setting),
                host_path,
                writable: grant.writable,
            }));
        }
        Ok(grants)
    }

    /// Nothing but one server, which gets the key in `variable`.
    pub(crate) fn bearer(url: &str, variable: &str) -> Result<Self> {
        let credential = Some(CredentialGrant {
            name: String::new(),
            variable: variable.into(),
            scheme: Scheme::Bearer,
        });
        Ok(Self {
            origins: vec![OriginGrant { origin: Origin::parse(url)?, credential }],
            ..Self::default()
        })
    }

    /// Nothing but its own folder.
    pub(crate) fn only(host_path: PathBuf) -> Self {
        let own = DirectoryGrant { guest_path: "/data".into(), host_path, writable: true };
        Self { directories: vec![own], ..Self::default() }
    }

    /// Makes the writable ones. The plugin runs without a further one that is out of reach, as on
    /// a drive that is not mounted.
    pub(crate) fn open_directories(mut self) -> Result<Vec<DirectoryGrant>> {
        let open = |grant: &DirectoryGrant| {
            let path = &grant.host_path;
            let made = if grant.writable { fs::create_dir_all(path) } else { Ok(()) };
            made.and_then(|()| fs::read_dir(path))
                .with_context(|| format!("cannot open {}", path.display()))
        };
        self.directories.first().map(open).transpose()?;
        self.directories.retain(|it| open(it).inspect_err(|it| tracing::warn!("{it:#}")).is_ok());
        Ok(self.directories)
    }

    pub(crate) fn for_origin(&self, origin: &Origin) -> Option<&OriginGrant> {
        self.origins.iter().find(|grant| grant.origin == *origin)
    }

    /// Each credential's name, and whether a client has supplied it.
    pub fn credentials(&self, credentials: &Credentials) -> Vec<(String, bool)> {
        let granted = self.origins.iter().filter_map(|grant| grant.credential.as_ref());
        granted.map(|it| (it.name.clone(), credentials.get(&it.variable).is_some())).collect()
    }

    /// The names of all variables that hold a credential or a secret of the plugin.
    pub fn variables(&self) -> Vec<String> {
        let keys =
            self.origins.iter().filter_map(|grant| Some(&grant.credential.as_ref()?.variable));
        keys.chain(self.secrets.values()).filter(|name| !name.is_empty()).cloned().collect()
    }

    /// Each grant, for people.
    pub fn describe(&self, credentials: &Credentials) -> Vec<Grant> {
        let variable = |name: &String| Variable {
            name: name.clone(),
            is_set: credentials.get(name).is_some(),
        };
        let origins = self.origins.iter().map(|OriginGrant { origin, credential }| Grant::Origin {
            origin: origin.to_string(),
            key: credential.as_ref().map(|it| variable(&it.variable)),
        });
        let directories = self.directories.iter().map(|grant| Grant::Directory {
            path: grant.host_path.display().to_string(),
            writable: grant.writable,
        });
        let secrets = self.secrets.values().map(|name| Grant::Secret { variable: variable(name) });
        origins
            .chain(directories)
            .chain(self.reveals_folders.then_some(Grant::Reveal))
            .chain(secrets)
            .chain(self.services.iter().map(|&service| Grant::Service { service }))
            .collect()
    }
}

/// A first part `~` is the user's home folder.
fn expand(text: &str) -> PathBuf {
    let inner = Path::new(text).strip_prefix("~").ok();
    inner.and_then(|inner| Some(std::env::home_dir()?.join(inner))).unwrap_or(text.into())
}

/// The real path of a folder that the user granted. It need not exist yet.
fn directory(text: &str, home: &Home) -> Result<PathBuf> {
    let path = &expand(text);
    ensure!(
        path.is_absolute() && !path.components().any(|part| part == Component::ParentDir),
        "expected an absolute path without `..`, not {text:?}"
    );
    let real = real_path(path).with_context(|| format!("no part of {text} exists"))?;
    let private = dunce::canonicalize(home.private())?;
    ensure!(
        !private.starts_with(&real) && !real.starts_with(&private),
        "{text} would open the harness's own files in {} to the plugin; choose another folder",
        private.display()
    );
    Ok(real)
}

/// Follows the links in the part of a path that exists.
pub(crate) fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok())?;
    let (mut real, rest) = (dunce::canonicalize(existing).ok()?, path.strip_prefix(existing).ok()?);
    real.extend(rest);
    rest.components().all(|part| matches!(part, Component::Normal(_))).then_some(real)
}
