//! Compiles the C core, which serves every read that the inline one misses.

use std::env;

fn main() {
    let target = |key: &str| env::var(format!("CARGO_CFG_{key}")).unwrap_or_default();
    let has_counter = target("TARGET_OS") == "linux"
        && ["x86_64", "aarch64"].contains(&target("TARGET_ARCH").as_str())
        && target("TARGET_POINTER_WIDTH") == "64"
        && target("TARGET_ENDIAN") == "little";

    println!("cargo:rerun-if-changed=c");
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
        .file("c/client/amalgamation.c")
        .includes(["c", "c/include"])
        .std("c11")
        .opt_level(2)
        .flag("-fvisibility=hidden")
        .define("FASTCLOCK_EXPORT", "")
        .warnings(false)
        .compile("fastclock-client");
}
