//! One graph of a file, as the instructions of a block.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::file::{GraphEntry, NodeEntry};
use crate::diagnostic::{Diagnostic, Result};
use crate::lower::{NodeLowerer, NodeRequest};
use crate::program::{DepKind, Directive, InstId, StatedEdge, StatedGraph, StatedNode};
use crate::target::Class;
use crate::yaml::Document;

/// By the positions of their ends and their kind. Of several alike, the longest latency counts.
type Edges = IndexMap<(usize, usize, DepKind), Option<u16>>;

pub struct RegionReader<'a> {
    pub document: &'a Document,
    /// Of the graph in the file.
    pub position: usize,
    pub graph: &'a GraphEntry,
}

impl RegionReader<'_> {
    /// Gives the instruction of each node.
    pub fn lower(&self, lowerer: &mut NodeLowerer<'_>, stated: &mut StatedGraph) -> Result<Vec<InstId>> {
        let nodes = &self.graph.nodes;
        let edges = self.edges()?;
        let mut sources = vec![Vec::new(); nodes.len()];
        let mut readers = vec![0; nodes.len()];
        for &(from, to, _) in edges.keys().filter(|&&(.., reason)| reason == DepKind::Data) {
            sources[to].push(from);
            readers[from] += 1;
        }
        let mut ids = vec![lowerer.next_id(); nodes.len()];
        for position in self.starting_order(&edges)? {
            let node = &nodes[position];
            let text = node.instruction.as_deref().unwrap_or_default();
            let line = self.document.line(&self.path("nodes", position)) as u32;
            ids[position] = lowerer.next_id();
            let added = match node.class {
                Class::Directive => directive(text).and_then(|directive| lowerer.add_directive(directive, line)),
                Class::Bundle | Class::Branch => Err(Diagnostic::new("a node cannot be a bundle or a branch").help(
                    "give each member of a bundle its own node, as `gen --phase pre-ra` does, and leave branches out",
                )),
                class => {
                    let sources = sources[position].iter().map(|&from| (ids[from], readers[from] == 1)).collect();
                    let words = node.words.unwrap_or(1).max(1).into();
                    lowerer.add(&NodeRequest { class, opcode: opcode(text), words, sources, line })
                }
            };
            added.map_err(|error| self.blame(error, "nodes", position))?;
            let text = if text.is_empty() { format!("node {}", id_of(node)) } else { text.to_owned() };
            stated.nodes[ids[position]] =
                StatedNode { text, latency: node.latency.map(u32::from), successors: Vec::new() };
        }
        for ((from, to, reason), latency) in edges {
            stated.nodes[ids[from]].successors.push(StatedEdge {
                to: ids[to],
                reason,
                latency: latency.map(u32::from),
            });
        }
        Ok(ids)
    }

    fn edges(&self) -> Result<Edges> {
        let mut positions = FxHashMap::default();
        for (position, node) in self.graph.nodes.iter().enumerate() {
            if positions.insert(id_of(node), position).is_some() {
                return Err(self.blame(
                    Diagnostic::new(format!("two nodes have the id {}", id_of(node))),
                    "nodes",
                    position,
                ));
            }
        }
        // The graph's own directives make their edges again, unless a strategy takes their place.
        let has_directives = self.graph.nodes.iter().any(|node| node.class == Class::Directive);
        let mut edges = Edges::new();
        for (number, edge) in self.graph.edges.iter().enumerate() {
            let position = |id: u64| {
                let missing = || self.blame(Diagnostic::new(format!("no node has the id {id}")), "edges", number);
                positions.get(&id).copied().ok_or_else(missing)
            };
            let key = (position(edge.from)?, position(edge.to)?, edge.reason);
            if !(edge.reason.is_weak() || edge.reason == DepKind::Pipeline && has_directives) {
                let latency = edges.entry(key).or_default();
                *latency = edge.latency.max(*latency);
            }
        }
        Ok(edges)
    }

    /// The listed order, as far as the edges allow it.
    fn starting_order(&self, edges: &Edges) -> Result<Vec<usize>> {
        let count = self.graph.nodes.len();
        let mut successors = vec![Vec::new(); count];
        let mut waiting = vec![0; count];
        for &(from, to, _) in edges.keys() {
            successors[from].push(to);
            waiting[to] += 1;
        }
        let mut ready: BinaryHeap<_> = (0..count).filter(|&node| waiting[node] == 0).map(Reverse).collect();
        let mut order = Vec::with_capacity(count);
        while let Some(Reverse(node)) = ready.pop() {
            order.push(node);
            for &next in &successors[node] {
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(Reverse(next)));
            }
        }
        let Some(stuck) = (0..count).find(|&node| waiting[node] > 0) else { return Ok(order) };
        // Each node that is left waits for another, so a long enough walk backwards ends on a cycle.
        let blockers: FxHashMap<usize, usize> =
            edges.keys().filter(|&&(from, ..)| waiting[from] > 0).map(|&(from, to, _)| (to, from)).collect();
        let on_cycle = (0..count).fold(stuck, |node, _| blockers[&node]);
        let message = format!("the node {} depends on itself", id_of(&self.graph.nodes[on_cycle]));
        let help = "a graph is one pass through a region: leave out the edges that lead to the next iteration";
        Err(self.blame(Diagnostic::new(message).help(help), "nodes", on_cycle))
    }

    fn path(&self, list: &str, position: usize) -> [String; 4] {
        ["graphs".to_owned(), self.position.to_string(), list.to_owned(), position.to_string()]
    }

    fn blame(&self, error: Diagnostic, list: &str, position: usize) -> Diagnostic {
        self.document.blame(error, &self.path(list, position))
    }
}

fn id_of(node: &NodeEntry) -> u64 {
    node.id.expect("reading the file gives every node an id")
}

/// The first word in capitals after any results, as MIR has it.
fn opcode(text: &str) -> Option<&str> {
    let rest = text.split_once(" = ").map_or(text, |(_, rest)| rest);
    rest.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_uppercase()))
}

fn directive(text: &str) -> Result<Directive> {
    let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let name = words.next().unwrap_or_default().to_ascii_uppercase();
    // LLVM keeps these operands as 32-bit integers.
    let numbers: Vec<i32> = words.map_while(|word| word.parse::<i64>().ok()).map(|number| number as i32).collect();
    match (name.as_str(), &numbers[..]) {
        ("SCHED_BARRIER", &[mask]) => Ok(Directive::Barrier { mask: mask.cast_unsigned() }),
        ("SCHED_GROUP_BARRIER", &[mask, size, sync]) => Ok(Directive::Group { mask: mask.cast_unsigned(), size, sync }),
        ("IGLP_OPT", &[id]) => Ok(Directive::Strategy { id: id.into() }),
        _ => Err(Diagnostic::new(format!("`{text}` is no directive"))
            .help("its `instruction` is such as `IGLP_OPT 1`, `SCHED_BARRIER 0` or `SCHED_GROUP_BARRIER 8, 2, 0`")),
    }
}
