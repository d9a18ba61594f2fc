//! Workload files: reading them, generating their functions, and writing them back as YAML, LLVM IR or MIR.

mod build;
mod file;
mod generate;
mod ir;
mod items;
mod large;
mod mir;
mod scope;
mod statement;
#[cfg(test)]
pub mod tests;
mod write;

use std::path::Path;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::kernel::KernelModule;
use crate::yaml::{self, Document};

pub use generate::{Attention, Gemm, Generator, Random};
pub use ir::to_llvm_ir;
pub use large::large_module;
pub use mir::to_mir;
pub use write::to_yaml;

include!(concat!(env!("OUT_DIR"), "/workloads.rs"));

#[derive(Clone, Debug)]
pub struct Workload {
    pub source: Source,
    /// The target that the file names. A path is already joined to the file's folder.
    pub target: Option<String>,
    pub module: KernelModule,
}

/// The names of the built-in workloads.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|&(name, _)| name)
}

pub fn is_builtin(name: &str) -> bool {
    builtin(name).is_some()
}

fn builtin(name: &str) -> Option<Source> {
    let found = FILES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|&(name, text)| Source::new(name, text))
}

/// Loads a built-in workload or a file. A built-in's name wins over a file, which `./` still reaches.
pub fn load(name_or_path: &str) -> Result<Workload> {
    let could_be_name = name_or_path != "-" && !name_or_path.contains('.') && !Path::new(name_or_path).exists();
    match builtin(name_or_path) {
        Some(source) => parse(&source),
        None if could_be_name => Err(Diagnostic::unknown("workload", name_or_path, builtin_names())),
        None => parse(&Source::read(name_or_path)?),
    }
}

pub fn parse(source: &Source) -> Result<Workload> {
    Workload::new(&Document::parse(source)?)
}

/// The JSON Schema of a workload file.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(file::WorkloadFile)
}

impl Workload {
    pub fn new(document: &Document) -> Result<Self> {
        let file: file::WorkloadFile = document.decode()?;
        let folder = Path::new(&document.source.name).parent().unwrap_or(Path::new(""));
        let target = file.target.clone().map(|target| match Path::new(&target).extension() {
            Some(_) => folder.join(target).display().to_string(),
            None => target,
        });
        Ok(Self { source: document.source.clone(), target, module: build::module(file, document)? })
    }

    /// The file read again with other parameters. Each is a name, such as `k_step` or `mix.valu`, and
    /// a YAML value; it applies to every function whose generator has it.
    pub fn with_parameters(&self, overrides: &[(String, String)]) -> Result<Self> {
        Self::new(&self.overridden(overrides)?)
    }

    /// The parameters that its generators have.
    pub fn parameter_names(&self) -> Result<Vec<String>> {
        let mut document = Document::parse(&self.source)?;
        Ok(generators(&mut document.value).flat_map(|(_, defaults)| defaults).map(|(name, _)| name).collect())
    }

    /// The file with these parameters and this target, generators and all, but without its comments.
    pub fn text_with_parameters(&self, overrides: &[(String, String)], target: Option<&str>) -> Result<String> {
        write::file_text(self.overridden(overrides)?.decode()?, target)
    }

    fn overridden(&self, overrides: &[(String, String)]) -> Result<Document> {
        let mut document = Document::parse(&self.source)?;
        for (name, value) in overrides {
            let value = yaml::value(&Source::new(name, value))?;
            override_parameter(&mut document.value, &name.trim().replace('-', "_"), &value)?;
        }
        Ok(document)
    }
}

/// Each generator's parameters as the file has them, with the defaults of its kind.
fn generators(file: &mut Value) -> impl Iterator<Item = (&mut Value, serde_json::Map<String, Value>)> {
    let functions = file.get_mut("functions").and_then(Value::as_array_mut).into_iter().flatten();
    let entries = functions.filter_map(Value::as_object_mut).flatten();
    entries.filter_map(|(key, parameters)| Some((parameters, Generator::defaults(key)?)))
}

fn override_parameter(file: &mut Value, path: &str, value: &Value) -> Result<()> {
    let (name, inner) = path.split_once('.').map_or((path, None), |(name, inner)| (name, Some(inner)));
    let mut known = Vec::new();
    for (parameters, defaults) in generators(file) {
        if let (Some(parameters), Some(default)) = (parameters.as_object_mut(), defaults.get(name)) {
            match (parameters.entry(name).or_insert_with(|| default.clone()), inner) {
                (Value::Object(map), Some(inner)) => drop(map.insert(inner.to_owned(), value.clone())),
                (_, Some(_)) => return Err(Diagnostic::new(format!("the parameter `{name}` has no parts"))),
                (slot, None) => *slot = value.clone(),
            }
        }
        known.extend(defaults.into_iter().map(|(name, _)| name));
    }
    if known.is_empty() {
        Err(Diagnostic::new(format!("`{name}` cannot be set, because no function of this workload is generated")))
    } else if known.iter().any(|known| known == name) {
        Ok(())
    } else {
        Err(Diagnostic::unknown("parameter", name, known.iter().map(String::as_str)))
    }
}
