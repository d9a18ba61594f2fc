//! Arguments, files, exit codes and progress.

mod targets;

use std::process::ExitCode;

/// Runs the `schedlab` command with the process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(2)
}
