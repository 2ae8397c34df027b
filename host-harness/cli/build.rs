//! Builds the built-in plugins as components with their client bundles, the page's shell and the package verifier.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

use sha2::{Digest, Sha256};

/// Only the first is on by default. The others call tools or start programs.
const BUILT_IN: &[&str] = &["comfyui", "flow", "notebook", "wb-chat"];
/// A component without any section.
const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";
const TARGET: &str = "wasm32-wasip2";

fn main() {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (root, out) = (variable("CARGO_MANIFEST_DIR").join("../.."), variable("OUT_DIR"));
    let scripts = [
        "client-ui/src",
        "client-ui/package-lock.json",
        "client-ui/vite.config.ts",
        "host-harness/dsh-bridge/verify",
        "host-harness/dsh-bridge/package-lock.json",
    ];
    for source in ["guest", "wit", "Cargo.toml", "Cargo.lock", ".cargo"].into_iter().chain(scripts)
    {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    require_target(&variable("RUSTC"));
    pack_relocations();

    // Beside `debug` and `release`, so that every profile shares one build of the guests.
    let target_dir =
        out.ancestors().nth(4).expect("OUT_DIR is deep in the target folder").join("guests");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(&root).args(["build", "--locked", "--profile", "guest", "--target", TARGET]);
    cargo.arg("--target-dir").arg(&target_dir);
    for name in BUILT_IN {
        cargo.arg(format!("--package=dsh-wasm-{name}"));
    }
    // These are meant for the host's build, or for clippy.
    for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(name);
    }
    if !cargo.status().is_ok_and(|status| status.success()) {
        fail("the built-in plugins did not build; the cause is above");
    }

    let write = |name: &str, content: &[u8]| {
        fs::write(out.join(name), content).expect("OUT_DIR is writable");
        out.join(name)
    };
    let (mut entries, mut version) = (String::new(), Sha256::new());
    let mut bundle = |name: &str| {
        let sections =
            client_sections(&root.join("client-ui"), name, &out.join("client").join(name));
        version.update(&sections);
        sections
    };
    write("shell.wasm", &[EMPTY_COMPONENT, &bundle("shell")].concat());
    for name in BUILT_IN {
        let file = format!("dsh_wasm_{}.wasm", name.replace('-', "_"));
        let code =
            fs::read(target_dir.join(TARGET).join("guest").join(&file)).expect("cargo built it");
        let (sha256, path) = (Sha256::digest(&code), write(&file, &[code, bundle(name)].concat()));
        entries += &format!(
            "BuiltIn {{ name: {name:?}, is_default: {}, sha256: \"{sha256:x}\", component: include_bytes!({path:?}) }},",
            *name == BUILT_IN[0]
        );
    }
    build_bundle(&root.join("host-harness/dsh-bridge"), "verify", &out.join("verify"));
    write("built_in.rs", format!("&[{entries}]").as_bytes());
    println!("cargo::rustc-env=CLIENT_VERSION={:.12x}", version.finalize());
}

/// Builds one bundle of the npm package in `folder` into `out`.
fn build_bundle(folder: &Path, name: &str, out: &Path) {
    let npm = |arguments: &[&str]| {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        match npm.current_dir(folder).args(arguments).env("BUNDLE_DIR", out).status() {
            Err(_) => fail("the page is built with Node 20.19 or later and npm; install them"),
            Ok(status) if !status.success() => fail("a bundle did not build; the cause is above"),
            Ok(_) => {}
        }
    };
    let changed = |file: &str| folder.join(file).metadata().and_then(|it| it.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        npm(&["ci", "--no-audit", "--no-fund"]);
    }
    npm(&["run", "--silent", "build", "--", "--mode", name]);
}

/// Builds a client's bundle, and gives its files as custom sections.
fn client_sections(folder: &Path, name: &str, out: &Path) -> Vec<u8> {
    build_bundle(folder, name, out);
    let mut files: Vec<_> =
        fs::read_dir(out).expect("vite made it").flatten().map(|it| it.path()).collect();
    files.sort();
    // LEB128, padded to five bytes.
    let length = |bytes: &[u8]| {
        [0, 7, 14, 21, 28]
            .map(|shift| (bytes.len() >> shift) as u8 & 0x7f | u8::from(shift < 28) << 7)
    };
    let section = |path: &PathBuf| {
        let name = format!("dsh-wasm:client/{}", path.file_name().expect("it is a file").display());
        let content = [
            &length(name.as_bytes())[..],
            name.as_bytes(),
            &fs::read(path).expect("vite wrote it"),
        ]
        .concat();
        [&[0][..], &length(&content), &content].concat()
    };
    files.iter().flat_map(section).collect()
}

fn require_target(rustc: &Path) {
    let printed =
        Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    let folder = printed.map(|it| String::from_utf8_lossy(&it.stdout).trim().to_owned());
    if !folder.is_ok_and(|folder| Path::new(&folder).is_dir()) {
        fail(&format!("the plugins need Rust's {TARGET} target; run `rustup target add {TARGET}`"));
    }
}

/// Saves 1 MiB of resident memory in each process. glibc loads such a binary from 2.36 on.
fn pack_relocations() {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output();
    let printed = printed.map(|it| it.stdout).unwrap_or_default();
    let minor = String::from_utf8_lossy(&printed).split('.').nth(1).map(|it| it.trim().parse());
    if matches!(minor, Some(Ok(36u32..))) && env::var("HOST") == env::var("TARGET") {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(1);
}
