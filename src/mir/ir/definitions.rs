//! Where each value of an IR function is defined, and which of its blocks lie in cycles.

use std::borrow::Cow;

use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use crate::ir::{IrBody, IrFunction, IrInstruction, IrOperand};

#[derive(Default)]
pub struct ValueDefinitions<'a, 'b> {
    /// Of the body.
    instructions: &'b [IrInstruction<'a>],
    pub is_kernel: bool,
    parameters: FxHashMap<&'a str, IrOperand<'a>>,
    /// Each result's position in the body, and its block's number.
    results: FxHashMap<&'a str, (usize, u32)>,
    block_numbers: FxHashMap<Cow<'a, str>, u32>,
    /// By block number.
    in_cycle: Vec<bool>,
}

impl<'a, 'b> ValueDefinitions<'a, 'b> {
    pub fn new(function: &IrFunction<'a>, body: &'b IrBody<'a>) -> Self {
        let parameters = function.parameters().filter_map(|parameter| Some((parameter.local()?, parameter))).collect();
        let mut definitions = Self { is_kernel: function.is_kernel(), parameters, ..Self::default() };
        definitions.results.reserve(body.instructions.iter().filter(|found| !found.is_data()).count());
        let mut branches = Vec::new();
        for block in &body.blocks {
            let number = definitions.block_number(block.label.clone());
            for position in block.instructions.clone() {
                let instruction = &body.instructions[position];
                if let Some(name) = instruction.result.filter(|_| !instruction.is_data()) {
                    definitions.results.insert(name, (position, number));
                }
            }
            for label in body.terminator(block).map(IrInstruction::successors).unwrap_or_default() {
                branches.push((number, definitions.block_number(label.into())));
            }
        }
        definitions.in_cycle = vec![false; definitions.block_numbers.len()];
        let graph = DiGraph::<(), ()>::from_edges(branches);
        for component in petgraph::algo::kosaraju_scc(&graph) {
            for &node in &component {
                definitions.in_cycle[node.index()] = component.len() > 1 || graph.contains_edge(node, node);
            }
        }
        Self { instructions: &body.instructions, ..definitions }
    }

    pub fn parameter(&self, name: &str) -> Option<IrOperand<'a>> {
        self.parameters.get(name).copied()
    }

    /// The instruction that defines a value, and its block's number.
    pub fn instruction(&self, name: &str) -> Option<(IrInstruction<'a>, u32)> {
        self.results.get(name).map(|&(position, block)| (self.instructions[position], block))
    }

    /// The number that stands for a label, which in hand-written IR need not be any block's.
    pub fn block_number(&mut self, label: Cow<'a, str>) -> u32 {
        let next = self.block_numbers.len() as u32;
        *self.block_numbers.entry(label).or_insert(next)
    }

    pub fn is_in_cycle(&self, block: u32) -> bool {
        self.in_cycle[block as usize]
    }
}
