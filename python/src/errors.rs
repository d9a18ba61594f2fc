//! From the library's errors to the exceptions of `schedlab.errors`.

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use schedlab::{Diagnostic, ErrorKind};
use serde::de::DeserializeOwned;

pub fn exception(error: &Diagnostic) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Input => "InputError",
        ErrorKind::Io => "FileError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::NoCompiler => "NoCompilerError",
        ErrorKind::Unreadable => "UnreadableError",
        ErrorKind::Compiler => "CompilerError",
        ErrorKind::Crash => "CompilerCrashError",
        ErrorKind::Timeout => "CompilerTimeoutError",
        ErrorKind::Allocation => "AllocationError",
        ErrorKind::Verification => "VerificationError",
        ErrorKind::Unsafe => "UnsafeError",
        _ => "Error",
    };
    of_class(class, (error.to_string(), error.advice(), error.file(), error.line()))
}

pub fn of_class(class: &str, arguments: impl for<'py> PyCallArgs<'py>) -> PyErr {
    Python::attach(|python| {
        let instance = python.import("schedlab.errors").and_then(|errors| errors.call_method1(class, arguments));
        instance.map_or_else(|failure| failure, PyErr::from_value)
    })
}

/// Reads a request. The error names the argument whose value does not fit.
pub fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let refusal = |message: String| of_class("InputError", (message,));
    // Through a tree, so that no message cites a column of JSON that the user never saw.
    let tree: serde_json::Value = serde_json::from_str(json).map_err(|error| refusal(error.to_string()))?;
    serde_path_to_error::deserialize(tree).map_err(|error| {
        let is_name =
            |segment: &&serde_path_to_error::Segment| !matches!(segment, serde_path_to_error::Segment::Seq { .. });
        let argument = error.path().iter().rfind(is_name).map(ToString::to_string).unwrap_or_default();
        refusal(format!("`{argument}`: {}", error.inner()))
    })
}
