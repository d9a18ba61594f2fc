//! The instructions of the input's IR, classified for tuning, and edits of its directives.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::diagnostic::Source;
use crate::ir::{
    IrEditor, IrFunction, IrInstruction, IrModule, IrRole, LineIndex, MdNode, SourcePosition, inlined_positions,
    written_line,
};
use crate::program::{Directive, SourceLine};

/// Changes to the IR. Instructions are named by their positions in the [`TunableIr`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DirectiveEdits {
    pub removed: BTreeSet<usize>,
    /// What goes before each instruction.
    pub added: BTreeMap<usize, Vec<Directive>>,
    /// By function and key.
    pub attributes: BTreeMap<(String, String), String>,
    /// Kernels that only return, which spares the compiler their time.
    pub emptied: BTreeSet<String>,
}

impl DirectiveEdits {
    /// With those for another loop.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.removed.extend(&other.removed);
        both.added.extend(other.added.clone());
        both.attributes.extend(other.attributes.clone());
        both.emptied.extend(other.emptied.clone());
        both
    }
}

/// A module whose instructions are numbered in the order of its text, through all its functions.
pub struct TunableIr<'a> {
    name: &'a str,
    module: IrModule<'a>,
    instructions: Vec<IrInstruction<'a>>,
    blocks: FxHashMap<String, Vec<Range<usize>>>,
    lines: LineIndex<'a>,
}

impl<'a> TunableIr<'a> {
    pub fn new(source: &'a Source) -> Self {
        let module = IrModule::parse(&source.text);
        let mut instructions = Vec::new();
        let mut blocks = FxHashMap::default();
        for function in module.definitions() {
            let body = function.body();
            let first = instructions.len();
            let ranges =
                body.blocks.iter().map(|block| first + block.instructions.start..first + block.instructions.end);
            blocks.insert(function.name.to_string(), ranges.collect());
            instructions.extend(body.instructions);
        }
        Self { name: &source.name, module, instructions, blocks, lines: LineIndex::new(&source.text) }
    }

    /// The positions in each block of a function. A block's last is its terminator.
    pub fn blocks(&self, function: &str) -> Option<&[Range<usize>]> {
        self.blocks.get(function).map(Vec::as_slice)
    }

    pub fn has_only_kernels(&self) -> bool {
        self.module.definitions().all(IrFunction::is_kernel)
    }

    /// The line on which an instruction starts, counted from 1.
    pub fn line(&self, position: usize) -> usize {
        self.lines.line(self.instructions[position].text) as usize
    }

    /// Each call that an instruction is inlined through, from the kernel's own inwards, and then its own statement.
    pub fn inlined_positions(&self, position: usize) -> Option<Vec<SourcePosition>> {
        inlined_positions(self.location(position)?, |number| self.module.numbered_node(number))
    }

    /// Of a loop's latch: the last token of the loop's statement, which is the second location in its `!llvm.loop`.
    pub fn loop_end(&self, position: usize) -> Option<SourcePosition> {
        let node = self.module.node(self.instructions[position].attachment("llvm.loop")?)?;
        let as_location = |part: &'a str| inlined_positions(part, |number| self.module.numbered_node(number))?.pop();
        node.operands().filter_map(|part| as_location(part.rest())).nth(1)
    }

    pub fn positions(&self) -> Range<usize> {
        0..self.instructions.len()
    }

    /// The `!dbg` that an instruction shares with its unrolled copies.
    pub fn location(&self, position: usize) -> Option<&'a str> {
        self.instructions[position].attachment("dbg")
    }

    /// Where its own statement stands, which for inlined code is in the callee.
    pub fn written_line(&self, position: usize) -> Option<SourceLine> {
        let (file, line) = written_line(self.location(position)?, |number| self.module.numbered_node(number))?;
        Some(SourceLine { file, line })
    }

    /// Matrix instructions, barriers, directives and inline assembly.
    pub fn is_call_with_effects(&self, position: usize) -> bool {
        let instruction = &self.instructions[position];
        let is_assembly = instruction.opcode == "call" && instruction.callee().is_none();
        is_assembly || !matches!(self.role(position), IrRole::Other | IrRole::Terminator)
    }

    /// Those, and loads and stores, which also keep about their place in the source.
    pub fn is_access_or_call(&self, position: usize) -> bool {
        matches!(self.instructions[position].opcode, "load" | "store") || self.is_call_with_effects(position)
    }

    /// Whether a branch's `!llvm.loop` has this property.
    pub fn has_loop_property(&self, position: usize, name: &str) -> bool {
        let node = self.instructions[position].attachment("llvm.loop").and_then(|node| self.module.node(node));
        let mut properties =
            node.into_iter().flat_map(MdNode::operands).filter_map(|part| self.module.node(part.rest()));
        properties.any(|property| property.strings().next() == Some(name))
    }

    pub fn role(&self, position: usize) -> IrRole {
        IrRole::of(&self.instructions[position])
    }

    pub fn edited(&self, edits: &DirectiveEdits) -> Source {
        let mut editor = IrEditor::new(self.module.text);
        for (&position, directives) in &edits.added {
            for &directive in directives {
                let (callee, arguments) = directive.intrinsic();
                editor.insert_call(&self.module, self.instructions[position].text, callee, &arguments);
            }
        }
        for &position in &edits.removed {
            editor.remove(self.instructions[position].text);
        }
        for ((function, key), value) in &edits.attributes {
            // The compiler makes some functions itself, and those have no attributes to set.
            if let Some(function) = self.module.function(function) {
                editor.set_string_attribute(&self.module, function, key, value);
            }
        }
        for body in edits.emptied.iter().filter_map(|kernel| self.module.function(kernel)?.body_text) {
            editor.replace(body, " ret void ");
        }
        Source::new(self.name, &editor.finish())
    }
}
