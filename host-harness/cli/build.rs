//! Builds the built-in plugins as components and lists them for `owner/components.rs`.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

use sha2::{Digest, Sha256};

const BUILT_IN: &[&str] = &["comfyui"];
const TARGET: &str = "wasm32-wasip2";

fn main() {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (root, out) = (variable("CARGO_MANIFEST_DIR").join("../.."), variable("OUT_DIR"));
    for source in ["guest", "wit", "Cargo.toml", "Cargo.lock", ".cargo"] {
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

    let entries = BUILT_IN.iter().map(|name| {
        let file = format!("dsh_wasm_{}.wasm", name.replace('-', "_"));
        let path = target_dir.join(TARGET).join("guest").join(file);
        let sha256 = Sha256::digest(fs::read(&path).expect("cargo built it"));
        format!("(\"{sha256:x}\", include_bytes!({path:?})),")
    });
    fs::write(out.join("built_in.rs"), format!("&[{}]", entries.collect::<String>()))
        .expect("OUT_DIR is writable");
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
