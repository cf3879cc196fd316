//! Sets the `optimised` cfg, under which vector operations are force-inlined.
//!
//! An optimised kernel needs every operation inlined into the function that enables the instruction
//! set. An unoptimised one gains nothing by it, and would compile a copy of each at every use.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    if std::env::var("OPT_LEVEL").as_deref() != Ok("0") {
        println!("cargo::rustc-cfg=optimised");
    }
}
