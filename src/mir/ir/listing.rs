//! Where each value of an IR function is defined, and which of its blocks lie in loops.

use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::Definition;
use crate::ir::cursor::{Cursor, items, lines};

#[derive(Default)]
pub struct Listing<'a> {
    /// Each parameter's type and attributes.
    pub parameters: FxHashMap<&'a str, &'a str>,
    /// Each instruction's text after the `=`, and its block.
    pub instructions: FxHashMap<&'a str, (&'a str, u32)>,
    blocks: FxHashMap<&'a str, u32>,
    in_loop: Vec<bool>,
}

impl<'a> Listing<'a> {
    pub fn new(function: &Definition<'a>) -> Self {
        let mut listing = Self::default();
        for mut parameter in items(function.parameters) {
            // The type itself may start with `%`.
            let whole = parameter.rest();
            parameter.eat("%");
            parameter.skip_to(b"%");
            listing.parameters.extend(parameter.eat("%").then(|| (parameter.name(), whole)));
        }
        listing.instructions.reserve(function.body.len() / 256);
        let mut block = listing.block("");
        let mut branches = Vec::new();
        for line in lines(function.body) {
            let mut cursor = Cursor::new(line);
            if cursor.eat("%") {
                let name = cursor.name();
                // Most of a kernel is vector and floating-point work, which leads to no address.
                let is_data =
                    |text: &str| ["ins", "shu", "fa", "fm", "fp", "fs"].iter().any(|start| text.starts_with(start));
                if cursor.eat("=") && !is_data(cursor.rest()) {
                    listing.instructions.insert(name, (cursor.rest(), block));
                }
                continue;
            }
            let word = cursor.name();
            if cursor.eat(":") {
                block = listing.block(word);
            } else if !matches!(word, "call" | "tail" | "store") {
                branches.extend(
                    line.split("label %").skip(1).map(|target| (block, listing.block(Cursor::new(target).name()))),
                );
            }
        }
        listing.in_loop = vec![false; listing.blocks.len()];
        let graph = DiGraph::<(), ()>::from_edges(branches);
        for component in petgraph::algo::kosaraju_scc(&graph) {
            for &node in &component {
                listing.in_loop[node.index()] = component.len() > 1 || graph.contains_edge(node, node);
            }
        }
        listing
    }

    /// The number that stands for a label.
    pub fn block(&mut self, label: &'a str) -> u32 {
        let next = self.blocks.len() as u32;
        *self.blocks.entry(label).or_insert(next)
    }

    pub fn is_in_loop(&self, block: u32) -> bool {
        self.in_loop.get(block as usize) == Some(&true)
    }
}
