//! Dependence graphs as an input: what `gen --format json` writes, or another tool.

mod file;
mod region;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

pub use self::file::GraphFile;
use self::region::RegionReader;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::lower::NodeLowerer;
use crate::program::{Attributes, BlockId, DepKind, Function, InstId, Program, StatedGraph};
use crate::target::{Opcodes, Target};
use crate::yaml::Document;

const USUAL_NAME: &str = "graph";

/// A file of graphs that has been read, but is not yet for a target.
pub struct GraphDocument {
    document: Document,
    file: GraphFile,
}

/// Its graphs as functions for one target, with a block for each graph and an instruction for each node.
pub struct GraphModule {
    pub source: Source,
    pub program: Program,
    file: GraphFile,
    /// By function.
    places: Vec<NodePlaces>,
}

#[derive(Default)]
struct NodePlaces {
    /// By block, the position of its graph in the file.
    graphs: Vec<usize>,
    /// The position of each instruction's node in its graph.
    nodes: SecondaryMap<InstId, Option<usize>>,
}

pub fn schema() -> schemars::Schema {
    schemars::schema_for!(GraphFile)
}

/// Whether a YAML or JSON file has graphs, and so is no workload.
pub fn has_graphs(document: &Document) -> bool {
    document.value.get("graphs").is_some()
}

impl GraphDocument {
    pub fn new(document: Document) -> Result<Self> {
        let mut file: GraphFile = document.decode()?;
        if file.graphs.is_empty() {
            return Err(document.blame(Diagnostic::new("the file has no graph"), &["graphs"]));
        }
        for graph in &mut file.graphs {
            (0..).zip(&mut graph.nodes).for_each(|(position, node)| _ = node.id.get_or_insert(position));
        }
        Ok(Self { document, file })
    }

    pub fn target(&self) -> Option<&str> {
        self.file.target.as_deref()
    }

    pub fn lower(self, target: &Target) -> Result<GraphModule> {
        let mut by_function = IndexMap::<&str, Vec<usize>>::new();
        for (position, graph) in self.file.graphs.iter().enumerate() {
            by_function.entry(graph.function.as_deref().unwrap_or(USUAL_NAME)).or_default().push(position);
        }
        let mut opcodes = Opcodes::new(target);
        let mut program = Program::default();
        let mut places = Vec::new();
        for (name, graphs) in by_function {
            let mut own = NodePlaces { graphs, ..NodePlaces::default() };
            let mut lowerer = NodeLowerer::new(target, &mut opcodes);
            let mut stated = StatedGraph::default();
            for (block, &position) in own.graphs.iter().enumerate() {
                if block > 0 {
                    lowerer.next_block();
                }
                let reader = RegionReader { document: &self.document, position, graph: &self.file.graphs[position] };
                for (node, id) in reader.lower(&mut lowerer, &mut stated)?.into_iter().enumerate() {
                    own.nodes[id] = Some(node);
                }
            }
            let lowered = lowerer.finish(attributes(target))?;
            let mut function = Function { name: name.to_owned(), stated: Some(Arc::new(stated)), ..lowered };
            for (block, &position) in function.blocks.values_mut().zip(&own.graphs) {
                block.label.clone_from(&self.file.graphs[position].block_name);
            }
            program.functions.push(function);
            places.push(own);
        }
        Ok(GraphModule { source: self.document.source, program, file: self.file, places })
    }
}

/// A graph says nothing of its launch, so it is a kernel that may have as many registers as a generated one.
fn attributes(target: &Target) -> Attributes {
    let names = &target.occupancy.attributes;
    let attributes = [(&names.group_size, "64,64"), (&names.waves, "1,2")];
    let known = attributes.into_iter().filter(|(name, _)| !name.is_empty());
    let named = known.map(|(name, value)| (name.clone(), value.to_owned())).collect();
    Attributes { named, is_kernel: true, ..Attributes::default() }
}

impl GraphModule {
    /// The file with each graph's nodes in the order that `program` gives them. They keep their ids.
    pub fn reordered(&self, program: &Program) -> GraphFile {
        let mut file = self.file.clone();
        for (function, places) in program.functions.iter().zip(&self.places) {
            for (block, &position) in (0..).map(BlockId::from_u32).zip(&places.graphs) {
                let graph = &mut file.graphs[position];
                let order = function.members(block).filter_map(|id| places.nodes[id]);
                graph.nodes = order.map(|node| graph.nodes[node].clone()).collect();
                // A strategy has taken the place of the file's directives, and of the edges that they made.
                if graph.nodes.len() < self.file.graphs[position].nodes.len() {
                    let kept: FxHashSet<u64> = graph.nodes.iter().filter_map(|node| node.id).collect();
                    graph.edges.retain(|edge| {
                        edge.reason != DepKind::Pipeline && kept.contains(&edge.from) && kept.contains(&edge.to)
                    });
                }
            }
        }
        file
    }
}
