//! An input as Python describes it.

use std::path::PathBuf;
use std::time::Duration;

use schedlab::{Diagnostic, Input, Opening};
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
pub struct InputArguments {
    /// A path or a built-in workload, unless there is a text.
    name: String,
    text: Option<String>,
    opening: OpeningArguments,
}

/// `schedlab.Opening`, whose fields are described there.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OpeningArguments {
    target: Option<String>,
    overrides: serde_json::Map<String, serde_json::Value>,
    compiler: Option<PathBuf>,
    python: Option<PathBuf>,
    llvm: Option<String>,
    #[serde(deserialize_with = "seconds")]
    compiler_timeout: Option<Duration>,
    llvm_flags: Vec<String>,
    clang_flags: Vec<String>,
    functions: Vec<String>,
    hot_loop: Option<String>,
    lds_bytes: Option<u32>,
    workgroup_waves: Option<u32>,
    memory_latency: Option<u32>,
    lds_conflicts: Option<f64>,
    calibrate_from: Option<PathBuf>,
    fp_fusion: Option<bool>,
    strict: bool,
}

impl InputArguments {
    pub fn open(self, base: &Opening) -> Result<Input, Diagnostic> {
        let opening = self.opening.over(base);
        match self.text {
            Some(text) => Input::from_text(&self.name, &text, &opening),
            None => Input::open(&self.name, &opening),
        }
    }
}

pub fn open_all(inputs: Vec<InputArguments>, base: &Opening) -> Result<Vec<Input>, Diagnostic> {
    inputs.into_iter().map(|input| input.open(base)).collect()
}

impl OpeningArguments {
    pub fn over(self, base: &Opening) -> Opening {
        let mut opening = base.clone();
        opening.target = self.target;
        // JSON is YAML too.
        opening.overrides = self.overrides.into_iter().map(|(key, value)| (key, value.to_string())).collect();
        opening.compiler = self.compiler;
        opening.python = self.python;
        opening.llvm = self.llvm;
        opening.compiler_timeout = self.compiler_timeout;
        opening.llvm_flags = self.llvm_flags;
        opening.clang_flags = self.clang_flags;
        opening.functions = self.functions;
        opening.hot_loop = self.hot_loop;
        opening.lds_bytes = self.lds_bytes;
        opening.workgroup_waves = self.workgroup_waves;
        opening.memory_latency = self.memory_latency;
        opening.lds_conflicts = self.lds_conflicts;
        opening.calibrate_from = self.calibrate_from;
        opening.fp_fusion = self.fp_fusion;
        opening.strict = self.strict;
        opening
    }
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}
