//! The build script of Bridle's programs. The loader reads a program's whole table of relocations, which then counts
//! as resident memory: megabytes as it usually is, and next to nothing when packed.

use std::{env, fs, path::Path, process::Command};

const PACK: &str = "-Wl,-z,pack-relative-relocs";

fn main() {
    // Without such a line, a change to any file of the package would run this again.
    println!("cargo::rerun-if-env-changed=RUSTC_LINKER");
    if packed_program_runs() == Some(true) {
        println!("cargo::rustc-link-arg-bins={PACK}");
    }
}

/// It takes a linker that knows the option and glibc 2.36, and trying is the surest way to know of both.
fn packed_program_runs() -> Option<bool> {
    let (host, target) = (env::var("HOST").ok()?, env::var("TARGET").ok()?);
    if host != target || !target.ends_with("-linux-gnu") {
        return None;
    }
    let program = Path::new(&env::var_os("OUT_DIR")?).join("packed");
    let source = program.with_extension("rs");
    fs::write(&source, "fn main() {}").ok()?;

    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={PACK}")).arg(&source).arg("-o").arg(&program);
    Some(rustc.output().ok()?.status.success() && Command::new(program).output().ok()?.status.success())
}
