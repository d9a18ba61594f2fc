//! For tests that need a compiler or a browser. It uses only `std`, so that the command line's tests can include it too.

use std::io::Write;
use std::process::Command;

pub fn has_llvm() -> bool {
    has_program("llc-22")
}

/// Whether a program is installed. If not, says that the test is skipped, or fails it under `SCHEDLAB_REQUIRE_LLVM`.
pub fn has_program(name: &str) -> bool {
    if Command::new(name).arg("--version").output().is_ok_and(|output| output.status.success()) {
        return true;
    }
    skip(name);
    false
}

/// The Python that `SCHEDLAB_TRITON_PYTHON` names. Without one, the test is skipped or fails, as for any program.
#[allow(dead_code, reason = "not every test crate that includes this file needs Triton")]
pub fn triton_python() -> Option<String> {
    named_by("SCHEDLAB_TRITON_PYTHON")
}

/// The same for the clang of LLVM 23 that `SCHEDLAB_CLANG_23` names.
#[allow(dead_code, reason = "not every test crate that includes this file needs it")]
pub fn clang_23() -> Option<String> {
    named_by("SCHEDLAB_CLANG_23")
}

fn named_by(variable: &str) -> Option<String> {
    let program = std::env::var(variable).ok();
    if program.is_none() {
        skip(variable);
    }
    program
}

fn skip(name: &str) {
    assert!(std::env::var_os("SCHEDLAB_REQUIRE_LLVM").is_none(), "SCHEDLAB_REQUIRE_LLVM is set, but {name} is missing");
    // The test harness would swallow `eprintln!`.
    let test = std::thread::current();
    let _ = writeln!(std::io::stderr(), "skipped {}: {name} is missing", test.name().unwrap_or("a test"));
}
