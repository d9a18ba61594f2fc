//! The dependence graphs of each function's hot loop, as the scheduler was given them.

use schemars::JsonSchema;
use serde::Serialize;

use super::word;
use crate::compile::{self, Compiled, Input, Options};
use crate::dag::{Dag, DepKind, NodeId, SDep};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab;
use crate::program::{Function, InstId, Register, short_name};
use crate::reuse::Phase;
use crate::sched::Attempt;
use crate::target::{Class, Target};
use crate::yaml::VERSION;

/// The dependence DAGs of each function's hot loop, with all mutations applied.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Graphs")]
#[non_exhaustive]
pub struct DependenceGraphs {
    version: u64,
    /// The processor, as llc's `-mcpu` names it.
    pub target: String,
    /// The phase whose scheduler was given them.
    pub phase: Phase,
    /// One for each scheduling region, in the order of the code.
    pub graphs: Vec<DependenceGraph>,
    /// What the command prints to standard error.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

/// The dependence DAG of one scheduling region. The region's boundary, and the edges to it, are left out.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Graph")]
#[non_exhaustive]
pub struct DependenceGraph {
    /// The function's name as the input spells it, so perhaps mangled.
    pub function: String,
    /// The number of the block, as in `bb.3`.
    pub block: u32,
    /// The block's label in the compiler's assembly if that is known, else `bb.3`.
    pub block_name: String,
    /// In the order that the scheduler started from, so a node's `id` is its position here.
    pub nodes: Vec<GraphNode>,
    /// Ascending by `from`. Two nodes may have several between them.
    pub edges: Vec<GraphEdge>,
}

/// One instruction or bundle: LLVM's `SUnit`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct GraphNode {
    /// Its position in the region, debug instructions not counted.
    pub id: u32,
    /// The instruction as text.
    pub instruction: String,
    /// What kind of instruction it is.
    pub class: Class,
    /// In cycles of the compiler's model.
    pub latency: u32,
    /// The 32-bit words that a memory access moves for each thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<u32>,
    /// The line of the input that it comes from.
    pub line: Option<u32>,
}

/// One dependence: LLVM's `SDep`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct GraphEdge {
    /// The `id` of the node that comes first.
    pub from: u32,
    /// The `id` of the node that depends on it.
    pub to: u32,
    /// Why the one follows the other.
    #[schemars(with = "String")]
    pub reason: DepKind,
    /// The cycles that the compiler's model puts between the two.
    pub latency: u32,
    /// The register of a data, anti or output dependence, such as `%3` or `$vgpr0`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<String>,
}

/// The dependence DAGs of each function's hot loop, as `schedlab gen --format json` prints them.
///
/// `phase` chooses the scheduler: [`Phase::PreRa`] for its first stage, or [`Phase::PostRa`].
///
/// ```
/// use schedlab::{DepKind, Input, Opening, Options, Phase};
///
/// let input = Input::open("analyses/recurrence", &Opening::default())?;
/// let graphs = schedlab::dependence_graphs(&input, &Options::default(), Phase::PreRa)?;
/// let graph = &graphs.graphs[0];
/// let data = graph.edges.iter().filter(|edge| edge.reason == DepKind::Data);
/// let slowest = data.max_by_key(|edge| edge.latency).expect("the loop computes something");
/// println!("{} takes {} cycles", graph.nodes[slowest.from as usize].instruction, slowest.latency);
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// As [`run`](crate::run); also for any other phase, for assembly, and for [`Phase::PreRa`] of allocated code.
pub fn dependence_graphs(input: &Input, options: &Options, phase: Phase) -> Result<DependenceGraphs> {
    if !matches!(phase, Phase::PreRa | Phase::PostRa) {
        let message = format!("the phase `{}` has no graph of its own", word(phase));
        return Err(Diagnostic::new(message).help("choose pre-ra or post-ra"));
    }
    if input.is_assembly() {
        let message = format!("`{}` is assembly, which no scheduler is given", input.name);
        return Err(Diagnostic::new(message).help("give the source, IR or MIR that it was compiled from"));
    }
    let applied = lab::for_compiler(input, options)?;
    let (input, options) = applied.as_ref().map_or((input, options), |(input, options)| (input, options));
    let outcome = compile::run(input, &Options { graphs: true, ..options.clone() })?;
    if phase == Phase::PreRa && outcome.functions.iter().all(|compiled| compiled.input.allocated) {
        return Err(Diagnostic::new(format!("`{}` has been allocated already", input.name)).help("add --phase post-ra"));
    }
    Ok(DependenceGraphs { warnings: outcome.warnings, ..DependenceGraphs::new(input, &outcome.functions, phase) })
}

impl DependenceGraphs {
    /// Leaves out the attempts that have no DAG: the functions must have been compiled with theirs kept, and a
    /// saved run stores none.
    pub(crate) fn new<'a>(input: &Input, functions: impl IntoIterator<Item = &'a Compiled>, phase: Phase) -> Self {
        let mut graphs = Vec::new();
        for compiled in functions {
            let function = if phase == Phase::PreRa { &compiled.input } else { compiled.after(Phase::Allocation) };
            let hot = function.hot_blocks();
            let mut attempts: Vec<&Attempt> =
                compiled.attempts_in(phase).filter(|found| hot.contains(&found.block)).collect();
            // The schedulers take a block's regions from the last to the first.
            attempts.sort_by_cached_key(|attempt| {
                let order = &function.blocks[attempt.block].order;
                (attempt.block, order.iter().position(|id| attempt.before.first() == Some(id)))
            });
            for attempt in attempts {
                if let Some(dag) = &attempt.graph {
                    graphs.push(DependenceGraph::new(input, function, attempt, dag));
                }
            }
        }
        Self { version: VERSION, target: input.target.name.clone(), phase, graphs, warnings: Vec::new() }
    }

    /// One Graphviz graph, with a box around each region.
    pub fn dot(&self) -> String {
        let mut text =
            String::from("digraph dependences {\n  node [shape=box, style=filled, fontname=monospace, fontsize=10];\n");
        for (number, graph) in self.graphs.iter().enumerate() {
            let title = format!("{}, {}, on {}", short_name(&graph.function), graph.block_name, self.target);
            text += &format!("  subgraph cluster_{number} {{\n    label={};\n", quoted(&title));
            for GraphNode { id, instruction, class, .. } in &graph.nodes {
                let label = quoted(&format!("{id}: {instruction}"));
                text += &format!("    n{number}_{id} [label={label}, fillcolor=\"{}\"];\n", fill(*class));
            }
            for GraphEdge { from, to, reason, latency, register } in &graph.edges {
                let register = register.as_ref().map(|register| format!(" {register}")).unwrap_or_default();
                // Graphviz lays out each label of an edge as a node, which takes many times as long.
                let tooltip = quoted(&format!("{}{register} ({latency})", word(reason)));
                text += &format!("    n{number}_{from} -> n{number}_{to} [tooltip={tooltip}, {}];\n", stroke(*reason));
            }
            text += "  }\n";
        }
        text + "}\n"
    }
}

impl DependenceGraph {
    fn new(input: &Input, function: &Function, attempt: &Attempt, dag: &Dag) -> Self {
        let node = |(node, id): (NodeId, InstId)| GraphNode {
            id: node.as_u32(),
            instruction: input.describe(function, id),
            class: function[id].class(),
            latency: dag[node].latency,
            words: function[id].accesses.first().and_then(|access| access.bytes).map(|bytes| bytes.div_ceil(4)),
            line: function[id].origin.map(|origin| origin.line),
        };
        let edge = |from: NodeId, edge: &SDep| GraphEdge {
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
            block_name: function.blocks[attempt.block].name(),
            nodes: dag.instructions().map(node).collect(),
            edges: dag.ids().flat_map(inner).collect(),
        }
    }
}

/// A register as MIR spells it.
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

fn stroke(reason: DepKind) -> &'static str {
    match reason {
        DepKind::Data => "color=black",
        DepKind::Anti | DepKind::Output => "color=darkorange, style=dashed",
        DepKind::Alias | DepKind::Fence => "color=blue, style=dashed",
        DepKind::Pipeline => "color=red, style=bold",
        DepKind::Artificial | DepKind::Cluster | DepKind::Copy => "color=gray, style=dotted",
    }
}

/// Graphviz gives meaning to backslashes and to HTML entities within a string.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    )
}

#[cfg(test)]
mod tests;
