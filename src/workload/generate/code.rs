//! The function that a generator writes, and the checks of its parameters.

use std::fmt::Display;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::kernel::Space;
use crate::workload::items::{GlobalEntry, nested};
use crate::yaml::Fault;

/// Generators share work out as if every wave had this many threads.
pub const LANES: u32 = 64;

pub type ParameterResult<T = ()> = std::result::Result<T, Fault>;

/// A generated function.
#[derive(Default)]
pub struct GeneratedFunction {
    pub name: String,
    pub globals: Vec<(String, GlobalEntry)>,
    pub attributes: Vec<(&'static str, String)>,
    pub parameters: IndexMap<String, String>,
    pub body: Vec<Value>,
    pub statements: usize,
}

/// Appends a statement, written as for `format!`.
macro_rules! emit {
    ($code:expr, $($format:tt)*) => { $code.push(format!($($format)*)) };
}
pub(super) use emit;

impl GeneratedFunction {
    pub fn push(&mut self, statement: String) {
        self.statements += 1;
        self.body.push(statement.into());
    }

    pub fn declare(&mut self, kind: &str, names: &[&str]) {
        self.parameters.extend(names.iter().map(|&name| (name.to_owned(), kind.to_owned())));
    }

    /// Makes a buffer in shared memory, and returns its name.
    pub fn shared(&mut self, suffix: &str, bytes: u32) -> String {
        let name = format!("{}_{suffix}", self.name);
        self.globals.push((name.clone(), GlobalEntry { space: Space::Shared, bytes }));
        name
    }

    /// Asks for a workgroup of this size, and lets each wave have many registers.
    pub fn launch(&mut self, threads: u32) {
        self.attributes.push(("amdgpu-flat-work-group-size", format!("{threads},{threads}")));
        self.attributes.push(("amdgpu-waves-per-eu", "1,2".to_owned()));
    }

    pub fn in_loop(&mut self, heading: &str, iglp: Option<i32>, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.body);
        if let Some(strategy) = iglp {
            emit!(self, "iglp_opt {strategy}");
        }
        write(self);
        let inner = std::mem::replace(&mut self.body, outer);
        self.body.push(nested(heading.to_owned(), inner));
    }
}

pub fn require(holds: bool, parameter: &str, rule: impl Display) -> ParameterResult {
    if holds { Ok(()) } else { Err(Fault::new(&[parameter], Diagnostic::new(format!("`{parameter}` must be {rule}")))) }
}

pub fn require_within(value: u32, parameter: &str, range: RangeInclusive<u32>) -> ParameterResult {
    require(range.contains(&value), parameter, format_args!("from {} to {}", range.start(), range.end()))
}

/// Reads a flag's value as a file's would be read.
#[cfg(feature = "cli")]
pub fn flag<T: serde::de::DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    crate::yaml::decode(&text.trim().to_lowercase().into()).map_err(|Fault { diagnostic, .. }| {
        match diagnostic.advice() {
            Some(advice) => format!("{diagnostic}; {advice}"),
            None => diagnostic.to_string(),
        }
    })
}
