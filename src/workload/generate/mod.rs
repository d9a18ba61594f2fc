//! Generators. Each writes the statements that a user could have written by hand.

mod attention;
mod gemm;
mod large;
mod random;

use std::fmt::Display;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::file::{FunctionEntry, GlobalEntry, WorkloadFile, nested};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::kernel::{Element, Space};
use crate::yaml::{self, Fault};

pub use attention::Attention;
pub use gemm::Gemm;
pub use large::large_module;
pub use random::Random;

/// Generators share work out as if every wave had this many threads.
const LANES: u32 = 64;

type Checked<T = ()> = std::result::Result<T, Fault>;

#[derive(Clone, Debug)]
pub enum Generator {
    Gemm(Gemm),
    Attention(Attention),
    Random(Random),
}

impl Generator {
    /// Its key in a function's entry.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Gemm(_) => "gemm",
            Self::Attention(_) => "attention",
            Self::Random(_) => "random",
        }
    }

    /// A workload file with one generated function for each name.
    pub fn file(functions: impl IntoIterator<Item = (String, Self)>, target: Option<&str>) -> Result<Source> {
        let functions = functions.into_iter().map(|(name, generator)| FunctionEntry::generated(&name, generator));
        let file = WorkloadFile { functions: functions.collect(), ..WorkloadFile::default() };
        Ok(Source::new("<generated>", &super::write::file_text(file, target)?))
    }

    /// The parameters of the generator with this key, at their defaults.
    pub(super) fn defaults(key: &str) -> Option<Map<String, Value>> {
        let defaults = match key {
            "gemm" => serde_json::to_value(Gemm::default()),
            "attention" => serde_json::to_value(Attention::default()),
            "random" => serde_json::to_value(Random::default()),
            _ => return None,
        };
        defaults.ok()?.as_object().cloned()
    }

    pub(super) fn expand(&self, name: &str) -> Checked<Code> {
        let mut code = Code { name: name.to_owned(), ..Code::default() };
        let written = match self {
            Self::Gemm(gemm) => gemm.write(&mut code),
            Self::Attention(attention) => attention.write(&mut code),
            Self::Random(random) => random.write(&mut code),
        };
        written.map_err(|fault| Fault { path: [vec![self.key().to_owned()], fault.path].concat(), ..fault })?;
        Ok(code)
    }
}

/// A generated function.
#[derive(Default)]
pub(super) struct Code {
    name: String,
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
use emit;

impl Code {
    fn push(&mut self, statement: String) {
        self.statements += 1;
        self.body.push(statement.into());
    }

    fn declare(&mut self, kind: &str, names: &[&str]) {
        self.parameters.extend(names.iter().map(|&name| (name.to_owned(), kind.to_owned())));
    }

    /// Makes a buffer in shared memory, and returns its name.
    fn shared(&mut self, suffix: &str, bytes: u32) -> String {
        let name = format!("{}_{suffix}", self.name);
        self.globals.push((name.clone(), GlobalEntry { space: Space::Shared, bytes }));
        name
    }

    /// Asks for a workgroup of this size, and lets each wave have many registers.
    fn launch(&mut self, threads: u32) {
        self.attributes.push(("amdgpu-flat-work-group-size", format!("{threads},{threads}")));
        self.attributes.push(("amdgpu-waves-per-eu", "1,2".to_owned()));
    }

    fn in_loop(&mut self, heading: &str, iglp: Option<i32>, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.body);
        if let Some(strategy) = iglp {
            emit!(self, "iglp_opt {strategy}");
        }
        write(self);
        let inner = std::mem::replace(&mut self.body, outer);
        self.body.push(nested(heading.to_owned(), inner));
    }
}

fn require(holds: bool, parameter: &str, rule: impl Display) -> Checked {
    if holds { Ok(()) } else { Err(Fault::new(&[parameter], Diagnostic::new(format!("`{parameter}` must be {rule}")))) }
}

fn require_within(value: u32, parameter: &str, range: RangeInclusive<u32>) -> Checked {
    require(range.contains(&value), parameter, format_args!("from {} to {}", range.start(), range.end()))
}

/// Reads a flag's value as a file's would be read.
fn flag<T: serde::de::DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    yaml::decode(&text.trim().to_lowercase().into()).map_err(|Fault { diagnostic, .. }| match diagnostic.advice() {
        Some(advice) => format!("{diagnostic}; {advice}"),
        None => diagnostic.to_string(),
    })
}

impl Display for Element {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}
