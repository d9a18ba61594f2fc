//! The one YAML reader.

mod any_case;
pub mod merge;
mod tree;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::diagnostic::{Diagnostic, Result, Source};

/// The `version` of every format that this program reads and writes.
pub const VERSION: u64 = 1;

/// Reads one value, such as a flag's. Unlike a whole file, it may be `null`.
pub fn value(source: &Source) -> Result<Value> {
    if ["null", "~"].contains(&source.text.trim()) { Ok(Value::Null) } else { Ok(Document::parse(source)?.value) }
}

/// The text of a file that has no layout of its own.
pub fn text(value: &impl Serialize) -> Result<String> {
    serde_yaml::to_string(value).map_err(|error| Diagnostic::new(format!("cannot write YAML: {error}")))
}

/// A parsed file that remembers the line of each key and item.
pub struct Document {
    pub source: Source,
    pub value: Value,
    lines: tree::LineTree,
}

impl Document {
    pub fn parse(source: &Source) -> Result<Self> {
        let (value, lines) = tree::parse(source)?;
        let document = Self { source: source.clone(), value, lines };
        document.check_version()?;
        Ok(document)
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        decode(&self.value).map_err(|fault| self.blame(fault.diagnostic, &fault.path))
    }

    /// The line of a path of keys and list positions, such as `["functions", "0", "name"]`, or else
    /// of as much of it as the file has.
    pub fn line(&self, path: &[impl AsRef<str>]) -> usize {
        self.lines.find(path).0
    }

    /// How many steps of a path the file has.
    pub fn depth(&self, path: &[impl AsRef<str>]) -> usize {
        self.lines.find(path).1
    }

    /// Points a diagnostic at a path's line.
    pub fn blame(&self, diagnostic: Diagnostic, path: &[impl AsRef<str>]) -> Diagnostic {
        diagnostic.at(&self.source, self.line(path))
    }

    fn check_version(&self) -> Result<()> {
        let Some(version) = self.value.get("version") else { return Ok(()) };
        let error = match version.as_u64() {
            Some(VERSION) => return Ok(()),
            Some(newer) if newer > VERSION => {
                Diagnostic::new(format!("this file is version {newer}, but this schedlab reads version {VERSION}"))
                    .help("use a newer schedlab")
            }
            _ => Diagnostic::new(format!("`version` must be the number {VERSION}")),
        };
        Err(self.blame(error, &["version"]))
    }
}

/// The symbol that LLVM has printed as a quoted scalar. A leading `\x01`, which turns off mangling, is no part of it.
pub fn quoted_symbol(scalar: &str) -> Option<String> {
    let line = scalar.trim_start().lines().next().filter(|line| line.starts_with(['"', '\'']))?;
    let name: String = serde_yaml::from_str(line).ok()?;
    Some(name.trim_start_matches('\u{1}').to_owned())
}

/// What is wrong with a value, and the keys and list positions that lead to it.
#[derive(Debug)]
pub struct Fault {
    pub path: Vec<String>,
    pub diagnostic: Diagnostic,
}

impl Fault {
    pub fn new(path: &[impl AsRef<str>], diagnostic: Diagnostic) -> Self {
        Self { path: path.iter().map(|step| step.as_ref().to_owned()).collect(), diagnostic }
    }
}

/// Turns a value, which may have been merged from several files, into `T`.
pub fn decode<T: DeserializeOwned>(value: &Value) -> std::result::Result<T, Fault> {
    serde_path_to_error::deserialize(any_case::AnyCase::Value(value)).map_err(|error| {
        let steps = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
            Segment::Unknown => None,
        });
        let path: Vec<String> = steps.collect();
        let diagnostic = explain(&error.inner().to_string(), &path);
        Fault { path, diagnostic }
    })
}

/// Rewords serde's message for someone who writes YAML.
fn explain(message: &str, path: &[String]) -> Diagnostic {
    for (opening, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((name, valid)) = message.strip_prefix(opening).and_then(|rest| rest.rsplit_once("`, expected ")) {
            return Diagnostic::unknown(what, name, valid.split('`').skip(1).step_by(2));
        }
    }
    let message = message.replace("missing field", "missing key");
    let message = match message.rsplit_once(", expected ") {
        Some((found, expected)) => format!("{found}, expected {}", plain_type(expected)),
        None => message,
    };
    Diagnostic::new(if path.is_empty() { message } else { format!("`{}`: {message}", path.join(".")) })
}

fn plain_type(expected: &str) -> &str {
    match expected {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a sequence" => "a list",
        _ if expected.starts_with("a nonzero u") => "a whole number, 1 or more",
        _ if expected.starts_with("struct ") => "a map",
        _ => expected,
    }
}

#[cfg(test)]
mod tests;
