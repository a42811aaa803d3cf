//! Compiles the C core, which serves every read that the inline one misses.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs, io};

/// Every name in the C sources that could be a symbol of the library's.
fn collect_names(path: &Path, names: &mut BTreeSet<String>) -> io::Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            collect_names(&entry?.path(), names)?;
        }
    } else if path.extension().is_some_and(|end| end == "c" || end == "h") {
        let text = fs::read_to_string(path)?;
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        names.extend(words.filter_map(|word| word.strip_prefix("fastclock_").map(String::from)));
    }
    Ok(())
}

/// Writes a header that puts the crate's version in each symbol, so that a program can have two
/// versions of the crate.
fn write_renames(header: &Path) -> io::Result<()> {
    let version = env!("CARGO_PKG_VERSION").replace(|letter: char| !letter.is_alphanumeric(), "_");
    let mut names = BTreeSet::new();

    collect_names(Path::new("c"), &mut names)?;
    collect_names(Path::new("src"), &mut names)?;
    // That one is the preload library's.
    names.remove("preload_beneath");
    println!("cargo:rustc-env=FASTCLOCK_PREFIX=fastclock_{version}_rust_");
    let renames = names
        .iter()
        .map(|name| format!("#define fastclock_{name} fastclock_{version}_{name}\n"));
    fs::write(header, renames.collect::<String>())
}

fn main() -> io::Result<()> {
    let target = |key: &str| env::var(format!("CARGO_CFG_{key}")).unwrap_or_default();
    let has_counter = target("TARGET_OS") == "linux"
        && ["x86_64", "aarch64"].contains(&target("TARGET_ARCH").as_str())
        && target("TARGET_POINTER_WIDTH") == "64"
        && target("TARGET_ENDIAN") == "little";

    println!("cargo:rerun-if-changed=c");
    println!("cargo:rerun-if-changed=src/core.c");
    println!("cargo:rerun-if-changed=src/embedded.c");
    // `--cfg fastclock_portable` takes the standard clocks anyway, as Miri needs.
    if !has_counter
        || ["FASTCLOCK_PORTABLE", "MIRI"]
            .iter()
            .any(|key| env::var_os(format!("CARGO_CFG_{key}")).is_some())
    {
        return Ok(());
    }
    println!("cargo:rustc-cfg=native");
    let folder = env::var("OUT_DIR").unwrap_or_default();
    let renames = Path::new(&folder).join("renames.h");
    write_renames(&renames)?;
    cc::Build::new()
        .file("src/core.c")
        .files(env::var_os("CARGO_FEATURE_EMBEDDED").map(|_| "src/embedded.c"))
        .includes(["c", "c/include"])
        .flag("-include")
        .flag(&*renames.to_string_lossy())
        .std("c11")
        .opt_level(2)
        .flag("-fvisibility=hidden")
        .warnings(false)
        .cargo_metadata(false)
        .compile("fastclock-client");
    // native.rs names the library itself, so that a dylib exports what its inline reads use.
    println!("cargo:rustc-link-search=native={folder}");
    Ok(())
}
