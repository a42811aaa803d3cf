//! Compiles the C core, which serves every read that the inline one misses.

use std::env;

fn main() {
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
        return;
    }
    println!("cargo:rustc-cfg=native");
    cc::Build::new()
        .file("src/core.c")
        .files(env::var_os("CARGO_FEATURE_EMBEDDED").map(|_| "src/embedded.c"))
        .includes(["c", "c/include"])
        .std("c11")
        .opt_level(2)
        .flag("-fvisibility=hidden")
        .warnings(false)
        .cargo_metadata(false)
        .compile("fastclock-client");
    // native.rs names the library itself, so that a dylib exports what its inline reads use.
    let folder = env::var("OUT_DIR").unwrap_or_default();
    println!("cargo:rustc-link-search=native={folder}");
}
