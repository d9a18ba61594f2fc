//! `schedlab._native`: the library's calls for Python. A request goes in as JSON, and its report comes out as JSON.

mod errors;
mod input;
mod output;
mod requests;
mod started;
mod worker;

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;
use schedlab::Opening;
use schemars::generate::SchemaSettings;

use self::errors::{exception, parse};
use self::output::Output;
use self::requests::Request;
use self::started::StartedCompiler;

/// Carries out a request. `poll` is called meanwhile, as [`worker::run`] says. An input that names the
/// program of `compiler` finds that started.
#[pyfunction]
#[pyo3(signature = (request, poll, compiler=None))]
fn execute(request: &str, poll: &Bound<'_, PyAny>, compiler: Option<StartedCompiler>) -> PyResult<Output> {
    let request: Request = parse(request)?;
    worker::run(poll, move |job| {
        let mut opening = compiler.map_or_else(|| Ok(Opening::default()), |compiler| compiler.opening())?;
        opening.progress = Some(job.is_abandoned.clone());
        request.execute(&opening, job)
    })
}

/// Runs the `schedlab` command, and gives its exit status.
#[pyfunction]
fn main(python: Python<'_>, arguments: Vec<OsString>) -> u8 {
    python.detach(|| {
        let status = schedlab::main_with(arguments);
        // Only a Rust program does this as it ends. The command has reported any failure to write whole lines.
        let _ = io::stdout().flush();
        status
    })
}

/// The JSON Schema of each report and of all their parts, by name.
#[pyfunction]
fn result_schemas() -> String {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<schedlab::Report>();
    generator.subschema_for::<schedlab::diagnose::Diagnosis>();
    generator.subschema_for::<schedlab::diff::DiffReport>();
    generator.subschema_for::<schedlab::explain::ExplainReport>();
    generator.subschema_for::<schedlab::compare::Comparison>();
    generator.subschema_for::<schedlab::tune::TuneReport>();
    generator.subschema_for::<schedlab::carried_state::CarriedStateReport>();
    generator.subschema_for::<schedlab::DependenceGraphs>();
    serde_json::Value::from(generator.take_definitions(true)).to_string()
}

#[pyfunction]
fn builtin_workloads() -> Vec<&'static str> {
    schedlab::generate::builtin_names().collect()
}

#[pyfunction]
fn large_workload(analysis: &str, size: u32) -> PyResult<String> {
    schedlab::generate::large(analysis, size).map_err(|error| exception(&error))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Output, StartedCompiler, builtin_workloads, execute, large_workload, main, result_schemas};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
