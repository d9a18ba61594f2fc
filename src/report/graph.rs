//! The dependence graphs of each function's hot loop, as the scheduler was given them.

use schemars::JsonSchema;
use serde::Serialize;

use super::word;
use crate::compile::{Compiled, Input};
use crate::dag::{Dag, Edge, NodeId, Reason};
use crate::program::{Function, InstId, Register};
use crate::reuse::Phase;
use crate::sched::Attempt;
use crate::target::{Class, Target};
use crate::yaml::VERSION;

#[derive(Serialize, JsonSchema)]
pub struct Graphs {
    version: u64,
    target: String,
    phase: Phase,
    /// One for each scheduling region.
    graphs: Vec<Graph>,
}

#[derive(Serialize, JsonSchema)]
struct Graph {
    function: String,
    block: u32,
    /// In the order that the scheduler started from.
    nodes: Vec<GraphNode>,
    edges: Vec<GraphEdge>,
}

#[derive(Serialize, JsonSchema)]
struct GraphNode {
    id: u32,
    instruction: String,
    class: Class,
    /// In the compiler's model.
    latency: u32,
    /// The line of the input that it comes from.
    line: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct GraphEdge {
    from: u32,
    to: u32,
    #[schemars(with = "String")]
    reason: Reason,
    latency: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    register: Option<String>,
}

impl Graphs {
    /// The functions must have been compiled with their graphs kept.
    pub fn new<'a>(input: &Input, functions: impl IntoIterator<Item = &'a Compiled>, phase: Phase) -> Self {
        let mut graphs = Vec::new();
        for compiled in functions {
            let function = if phase == Phase::PreRa { &compiled.input } else { compiled.after(Phase::Allocation) };
            let hot = function.hot_blocks();
            let mut attempts: Vec<&Attempt> =
                compiled.attempts_in(phase).filter(|found| hot.contains(&found.block)).collect();
            let order = |attempt: &Attempt| &function.blocks[attempt.block].order;
            attempts.sort_by_cached_key(|attempt| {
                (attempt.block, order(attempt).iter().position(|id| attempt.before.first() == Some(id)))
            });
            graphs.extend(
                attempts
                    .iter()
                    .filter_map(|attempt| Some(Graph::new(input, function, attempt, attempt.graph.as_ref()?))),
            );
        }
        Self { version: VERSION, target: input.target.name.clone(), phase, graphs }
    }

    /// One Graphviz graph, with a box around each region.
    pub fn dot(&self) -> String {
        let mut text =
            String::from("digraph dependences {\n  node [shape=box, style=filled, fontname=monospace, fontsize=10];\n");
        text += "  edge [fontsize=9];\n";
        for (number, graph) in self.graphs.iter().enumerate() {
            let title = format!("{}, bb.{}, on {}", graph.function, graph.block, self.target);
            text += &format!("  subgraph cluster_{number} {{\n    label={};\n", quoted(&title));
            for GraphNode { id, instruction, class, .. } in &graph.nodes {
                let label = quoted(&format!("{id}: {instruction}"));
                text += &format!("    n{number}_{id} [label={label}, fillcolor=\"{}\"];\n", fill(*class));
            }
            for GraphEdge { from, to, reason, latency, register } in &graph.edges {
                let register = register.as_ref().map(|register| format!(" {register}")).unwrap_or_default();
                let label = quoted(&format!("{}{register} ({latency})", word(reason)));
                text += &format!("    n{number}_{from} -> n{number}_{to} [label={label}, {}];\n", stroke(*reason));
            }
            text += "  }\n";
        }
        text + "}\n"
    }
}

impl Graph {
    fn new(input: &Input, function: &Function, attempt: &Attempt, dag: &Dag) -> Self {
        let node = |(node, id): (NodeId, InstId)| GraphNode {
            id: node.as_u32(),
            instruction: input.describe(function, id),
            class: function[id].class(),
            latency: dag[node].latency,
            line: function[id].origin.map(|origin| origin.line),
        };
        let edge = |from: NodeId, edge: &Edge| GraphEdge {
            from: from.as_u32(),
            to: edge.node.as_u32(),
            reason: edge.reason,
            latency: edge.latency,
            register: edge.register.map(|register| register_name(&input.target, register)),
        };
        let inner = |from: NodeId| {
            dag[from].successors.iter().filter(|edge| edge.node != dag.exit()).map(move |found| edge(from, found))
        };
        Self {
            function: function.name.clone(),
            block: function.blocks[attempt.block].number,
            nodes: dag.instructions().map(node).collect(),
            edges: dag.ids().flat_map(inner).collect(),
        }
    }
}

pub fn register_name(target: &Target, register: Register) -> String {
    match register {
        Register::Virtual(id) => id.to_string(),
        Register::Physical(register) => format!("${}", target.registers.name(register)),
    }
}

fn fill(class: Class) -> &'static str {
    match class {
        Class::Matrix => "#fdd9a0",
        Class::DsRead | Class::DsWrite => "#c7e9c0",
        Class::VmemRead | Class::VmemWrite | Class::ScalarMemory => "#c6dbef",
        Class::Trans => "#dadaeb",
        Class::Barrier | Class::Directive | Class::Meta => "#d9d9d9",
        _ => "#ffffff",
    }
}

fn stroke(reason: Reason) -> &'static str {
    match reason {
        Reason::Data => "color=black",
        Reason::Anti | Reason::Output => "color=darkorange, style=dashed",
        Reason::Alias | Reason::Fence => "color=blue, style=dashed",
        Reason::Pipeline => "color=red, style=bold",
        Reason::Artificial | Reason::Cluster | Reason::Copy => "color=gray, style=dotted",
    }
}

/// Graphviz gives meaning to backslashes and to HTML entities within a string.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    )
}
