//! The keys of a workload file.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::items::GlobalEntry;
use super::{Attention, Gemm, Generator, Random};

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkloadFile {
    /// The format's version: 1.
    pub version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A built-in target or a target file, used unless the command names another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub globals: IndexMap<String, GlobalEntry>,
    /// In the order that a compiler would take them.
    pub functions: Vec<FunctionEntry>,
}

/// A function: generated, written out in `body`, or with neither only declared.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FunctionEntry {
    pub name: String,
    /// Whether it has the `kernel` attribute. A generated function has it unless this says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<bool>,
    /// LLVM's string attributes, such as `amdgpu-waves-per-eu`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub attributes: IndexMap<String, Value>,
    /// Each is `int`, `int LOW..HIGH`, or a pointer: a space, perhaps followed by `restrict`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub parameters: IndexMap<String, String>,
    /// Objects on the stack, each with its size in bytes.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub locals: IndexMap<String, u32>,
    /// Statements, each a line of text, and loops, each a map from its heading to its own body.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub body: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gemm: Option<Gemm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attention: Option<Attention>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random: Option<Random>,
}

impl FunctionEntry {
    pub fn generated(name: &str, generator: Generator) -> Self {
        let entry = Self { name: name.to_owned(), ..Self::default() };
        match generator {
            Generator::Gemm(gemm) => Self { gemm: Some(gemm), ..entry },
            Generator::Attention(attention) => Self { attention: Some(attention), ..entry },
            Generator::Random(random) => Self { random: Some(random), ..entry },
        }
    }

    pub fn take_generators(&mut self) -> Vec<Generator> {
        let gemm = self.gemm.take().map(Generator::Gemm);
        let attention = self.attention.take().map(Generator::Attention);
        [gemm, attention, self.random.take().map(Generator::Random)].into_iter().flatten().collect()
    }
}
