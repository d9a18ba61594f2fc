//! The keys of a file of graphs. All that `gen --format json` writes is such a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::DepKind;
use crate::target::Class;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphFile {
    /// Where an editor finds this schema. It has no effect.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The format's version: 1.
    pub version: u64,
    /// A built-in target, used unless the command names another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The scheduler that the graphs were taken from. It has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// Those of one function run one after the other.
    pub graphs: Vec<GraphEntry>,
}

/// The DAG of one scheduling region.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraphEntry {
    /// What reports call it. By default, `graph`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Where it was taken from. It has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<u32>,
    /// What reports call its block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_name: Option<String>,
    /// The scheduler starts from this order, except that a node waits for those that it depends on.
    pub nodes: Vec<NodeEntry>,
    #[serde(default)]
    pub edges: Vec<EdgeEntry>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeEntry {
    /// What edges call it. By default, its position from 0.
    pub id: Option<u64>,
    /// Any text. An opcode in it is used if the target has it. A directive is written as in MIR: `IGLP_OPT 1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    pub class: Class,
    /// In the scheduler's cycles. By default, the target's for such an instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency: Option<u16>,
    /// The 32-bit words that a memory access moves for each thread. By default, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<u8>,
    /// Where it was taken from. It has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EdgeEntry {
    pub from: u64,
    pub to: u64,
    /// `data`, the default; `anti`, `output`, `alias`, `fence`, `artificial` or `pipeline`; `cluster` or `copy`.
    #[serde(default = "data")]
    pub reason: DepKind,
    /// By default, for a data edge that of its first node, and else 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency: Option<u16>,
    /// It has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<String>,
}

fn data() -> DepKind {
    DepKind::Data
}
