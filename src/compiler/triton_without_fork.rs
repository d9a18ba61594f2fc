//! Takes the place of `triton_server` where there is no `fork`: each compile starts a Python.

use std::path::Path;

use super::TRITON_SCRIPT;
use super::process::{self, Printed, RunFailure, RunLimits};

#[derive(Debug, Default)]
pub struct TritonServers {}

impl TritonServers {
    /// As `python triton.py ARGUMENTS` with this input.
    pub fn run(
        &self,
        python: &Path,
        arguments: &[String],
        input: &[u8],
        limits: &RunLimits,
    ) -> Result<Printed, RunFailure> {
        let arguments: Vec<&str> =
            ["-c", TRITON_SCRIPT].into_iter().chain(arguments.iter().map(String::as_str)).collect();
        process::run(python, &arguments, input, limits)
    }
}
