//! The instructions of the input's IR, classified for tuning, and edits of its directives.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::diagnostic::Source;
use crate::ir::{IrEditor, IrInstruction, IrModule, LineIndex, source_line};
use crate::program::{Directive, SourceLine};

const SCHED_BARRIER: &str = "llvm.amdgcn.sched.barrier";
const SCHED_GROUP_BARRIER: &str = "llvm.amdgcn.sched.group.barrier";
const IGLP_OPT: &str = "llvm.amdgcn.iglp.opt";

/// Changes to the IR. Instructions are named by their positions in the [`TunableIr`].
#[derive(Clone, Debug, Default)]
pub struct DirectiveEdits {
    pub removed: BTreeSet<usize>,
    /// What goes before each instruction.
    pub added: BTreeMap<usize, Vec<Directive>>,
}

impl DirectiveEdits {
    /// With those for another function.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.removed.extend(&other.removed);
        both.added.extend(other.added.clone());
        both
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IrRole {
    /// A `sched_group_barrier` or an `iglp_opt`.
    Pipeline,
    /// A `sched_barrier` that lets nothing cross.
    RegionBoundary,
    /// Any other `sched_barrier`.
    MaskedBarrier,
    SetPriority,
    WorkgroupBarrier,
    Matrix,
    Terminator,
    Other,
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
    pub fn blocks(&self, function: &str) -> Vec<Range<usize>> {
        self.blocks.get(function).cloned().unwrap_or_default()
    }

    /// The line on which an instruction starts, counted from 1.
    pub fn line(&self, position: usize) -> usize {
        self.lines.line(self.instructions[position].text) as usize
    }

    pub fn source_line(&self, position: usize) -> Option<SourceLine> {
        let location = self.instructions[position].attachment("dbg")?;
        let (file, line) = source_line(location, |number| self.module.numbered_node(number))?;
        Some(SourceLine { file, line })
    }

    pub fn role(&self, position: usize) -> IrRole {
        let instruction = &self.instructions[position];
        if instruction.is_terminator() {
            return IrRole::Terminator;
        }
        let Some(callee) = instruction.callee() else { return IrRole::Other };
        let first_argument = || instruction.arguments().next()?.integer();
        match &*callee {
            SCHED_GROUP_BARRIER | IGLP_OPT => IrRole::Pipeline,
            SCHED_BARRIER if first_argument() == Some(0) => IrRole::RegionBoundary,
            SCHED_BARRIER => IrRole::MaskedBarrier,
            "llvm.amdgcn.s.setprio" => IrRole::SetPriority,
            "llvm.amdgcn.s.barrier" | "llvm.amdgcn.s.barrier.signal" => IrRole::WorkgroupBarrier,
            name if [".mfma.", ".smfmac.", ".wmma.", ".swmmac."].iter().any(|word| name.contains(word)) => {
                IrRole::Matrix
            }
            _ => IrRole::Other,
        }
    }

    pub fn edited(&self, edits: &DirectiveEdits) -> Source {
        let mut editor = IrEditor::new(self.module.text);
        for (&position, directives) in &edits.added {
            for &directive in directives {
                let (callee, arguments) = intrinsic_call(directive);
                editor.insert_call(&self.module, self.instructions[position].text, callee, &arguments);
            }
        }
        for &position in &edits.removed {
            editor.remove(self.instructions[position].text);
        }
        Source::new(self.name, &editor.finish())
    }
}

/// The intrinsic that becomes a directive, and its arguments.
fn intrinsic_call(directive: Directive) -> (&'static str, Vec<i64>) {
    let name = match directive {
        Directive::Barrier { .. } => SCHED_BARRIER,
        Directive::Group { .. } => SCHED_GROUP_BARRIER,
        Directive::Strategy { .. } => IGLP_OPT,
    };
    (name, directive.spelling().1.iter().filter_map(|operand| operand.immediate()).collect())
}
