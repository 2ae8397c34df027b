//! `dsh-wasm verify`. It needs no owner, and touches no home.

mod component;
mod package;

use std::io::Read;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::args::Verify;
use crate::front::print;
use crate::protocol::Usage;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Findings {
    plugin: String,
    version: String,
    /// The version of the DSH that it ran on.
    host: Option<String>,
    waterfall_found: Vec<String>,
    waterfall_missing: Vec<String>,
    rules: Vec<Rule>,
    warnings: Option<Vec<Warning>>,
}

#[derive(Deserialize, Serialize)]
struct Rule {
    name: String,
    pass: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    warn: bool,
    detail: String,
}

#[derive(Deserialize, Serialize)]
struct Warning {
    rule: String,
    detail: String,
}

pub async fn run(asked: Verify) -> Result<i32> {
    let path = std::path::absolute(&asked.path)?;
    path.metadata().map_err(|error| Usage(format!("Cannot read {}: {error}.", path.display())))?;
    let mut start = [0; 2];
    let is_gzip = std::fs::File::open(&path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        && start == [0x1f, 0x8b];
    let scratch = tempfile::tempdir()?;
    let findings = if path.is_dir() || is_gzip {
        package::verify(&path, &asked, scratch.path())?
    } else if asked.host.is_some() {
        return Err(Usage("--host is for a DSH package: its folder or its .tgz.".into()).into());
    } else {
        component::verify(&path, scratch.path()).await?
    };

    let failed = findings.rules.iter().filter(|rule| !rule.pass).map(|rule| rule.name.as_str());
    let failed = failed.collect::<Vec<_>>().join(", ");
    let verdict = if failed.is_empty() { "Passed.".into() } else { format!("Failed: {failed}.") };
    if asked.json {
        print(format_args!("{:#}", findings.report(failed.is_empty(), &verdict)));
    } else {
        findings.print(&verdict);
    }
    Ok(i32::from(!failed.is_empty()))
}

impl Findings {
    fn print(&self, verdict: &str) {
        let host = self.host.as_ref().map(|version| format!(", on DSH {version}"));
        print(format_args!("{} {}{}", self.plugin, self.version, host.unwrap_or_default()));
        let line = |mark: &str, name: &str, detail: &str| {
            print(format_args!("{mark}  {name}: {}", detail.replace('\n', "\n        ")));
        };
        for Rule { name, pass, warn, detail } in &self.rules {
            line(
                if !pass {
                    "FAIL"
                } else if *warn {
                    "warn"
                } else {
                    "ok  "
                },
                name,
                detail,
            );
        }
        self.warnings.iter().flatten().for_each(|it| line("warn", &it.rule, &it.detail));
        print(verdict);
    }

    /// With the fields of the DSH community's reports.
    fn report(&self, pass: bool, verdict: &str) -> serde_json::Value {
        let security = self.warnings.as_ref().map(|warnings| {
            json!({"status": if warnings.is_empty() { "clean" } else { "warnings" }, "warnings": warnings})
        });
        json!({
            "plugin": self.plugin,
            "repo": self.host.as_ref().map(|version| format!("DSH {version}")),
            "fullName": format!("{}@{}", self.plugin, self.version),
            "date": jiff::Timestamp::now().to_string(),
            "pass": pass,
            "verifiedBy": concat!("dsh-wasm ", env!("CARGO_PKG_VERSION")),
            "schemaVersion": 1,
            "reportUrl": null,
            "waterfallFound": self.waterfall_found,
            "waterfallMissing": self.waterfall_missing,
            "rules": self.rules,
            "security": security,
            "detail": verdict,
        })
    }
}
