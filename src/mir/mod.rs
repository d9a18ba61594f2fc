//! LLVM's machine IR, in and out.

mod body;
mod document;
mod inline_asm;
mod instruction;
mod ir;
mod memory;
mod registers;
mod stage;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod write;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::body::MirBodyReader;
pub use self::document::{FunctionText, MirDocument};
use self::document::{field, mappings};
use self::instruction::InstructionReader;
use self::ir::EmbeddedIr;
use self::memory::MemOperandReader;
use self::registers::{RegisterNameCache, VRegTable};
use self::write::{MirLayout, MirWriter, WrittenRegister};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::ir::cursor::span;
use crate::ir::{IrFunction, MdNode, SourcePosition, inlined_positions, source_line, stated_processor};
use crate::program::{Attributes, Budget, Instruction, Program, RunConditions, SourceLine};
use crate::target::{Opcodes, Target};

/// In the bodies of all functions together.
const MAX_LINES: usize = 1_000_000;

/// The keys of `machineFunctionInfo` that each keep a register from the allocator.
const RESERVED_REGISTERS: [&str; 6] = [
    "scratchRSrcReg",
    "frameOffsetReg",
    "stackPtrOffsetReg",
    "sgprForEXECCopy",
    "longBranchReservedReg",
    "vgprForAGPRCopy",
];

/// A program, with the text that it was read from.
pub struct MirModule {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    /// A warning for each opcode that no rule of the target knows.
    pub unknown_opcodes: Vec<Diagnostic>,
    source: Source,
    target: Target,
    layout: MirLayout,
    mentions: Vec<WrittenRegister>,
    metadata: FxHashMap<u32, Range<usize>>,
}

impl MirModule {
    /// The same text, with each block's instructions in the order that `program` gives them and
    /// their `undef`, `dead` and `killed` flags as it has them.
    pub fn write(&self, program: &Program) -> String {
        self.pieces(program).concat()
    }

    /// That text in pieces, nearly all of which are borrowed.
    pub fn pieces(&self, program: &Program) -> Vec<Cow<'_, str>> {
        let Self { source, target, layout, mentions, .. } = self;
        let pieces = Vec::with_capacity(layout.instructions.len());
        MirWriter { text: &source.text, target, layout, mentions, pieces }.write(program)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// An instruction's line as it was written; empty for one that a phase has added.
    pub fn text(&self, instruction: &Instruction) -> &str {
        self.layout.find(instruction).and_then(|written| self.source.text.get(written.code.clone())).unwrap_or_default()
    }

    /// The line of the kernel's source that an instruction came from, by its debug information.
    pub fn source_line(&self, instruction: &Instruction) -> Option<SourceLine> {
        let (file, line) = source_line(self.debug_location(instruction)?, |node| self.numbered_node(node))?;
        Some(SourceLine { file, line })
    }

    /// Where it is written, after each call that it is inlined through.
    pub fn inlined_positions(&self, instruction: &Instruction) -> Option<Vec<SourcePosition>> {
        inlined_positions(self.debug_location(instruction)?, |node| self.numbered_node(node))
    }

    fn debug_location(&self, instruction: &Instruction) -> Option<&str> {
        Some(self.text(instruction).rsplit_once("debug-location ")?.1)
    }

    fn numbered_node(&self, node: u32) -> Option<MdNode<'_>> {
        Some(MdNode { text: &self.source.text[self.metadata.get(&node)?.clone()] })
    }
}

fn word_after<'a>(source: &'a Source, marker: &str) -> Option<&'a str> {
    let start = memchr::memmem::find(source.text.as_bytes(), marker.as_bytes())? + marker.len();
    let word =
        source.text.get(start..)?.split(|next: char| !next.is_ascii_alphanumeric() && !"_-.".contains(next)).next();
    word.filter(|word| !word.is_empty())
}

/// The processor that MIR or LLVM IR names: in an attribute, in its triple, or in a `RUN` line.
pub fn target_name(source: &Source) -> Option<String> {
    stated_processor(&source.text).or_else(|| word_after(source, "-mcpu=").map(str::to_owned))
}

/// The IR at the head of a MIR file, indented as it is there.
pub fn embedded_ir(source: &Source) -> &str {
    MirDocument::split(&source.text).ir
}

/// Refuses what is not MIR at all, such as assembly. That needs no target, and says more than asking for one.
pub fn recognise(source: &Source) -> Result<()> {
    if MirDocument::split(&source.text).functions.is_empty() {
        // Assembly names its processor in a directive, which for AMDGPU holds a whole triple.
        let directives = [".amdgcn_target \"", "\n.target ", "\t.machine "];
        let stated = directives.iter().find_map(|directive| word_after(source, directive)?.rsplit('-').next());
        return Err(stage::no_functions(source, stated.or(target_name(source).as_deref()).unwrap_or("CPU")));
    }
    Ok(())
}

/// Models `MIRParser::parseMachineFunctions` (MIRParser.cpp).
pub fn parse(source: &Source, target: &Target) -> Result<MirModule> {
    read(source, target, false)
}

fn read(source: &Source, target: &Target, keep_numbers: bool) -> Result<MirModule> {
    let text: &str = &source.text;
    let mut document = MirDocument::split(text);
    if document.functions.is_empty() {
        return Err(stage::no_functions(source, &target.name));
    }
    let lines = |parts: &FunctionText| memchr::memchr_iter(b'\n', parts.body().as_bytes()).count();
    // A text with fewer bytes than that needs no counting.
    if text.len() > MAX_LINES && document.functions.iter().map(lines).sum::<usize>() > MAX_LINES {
        let message = format!("`{}` has more than the limit of {MAX_LINES} lines of machine code", source.name);
        return Err(Diagnostic::limit(message).help("take the kernel out of its module with `llvm-extract`"));
    }
    let ir = EmbeddedIr::new(document.ir, target.family);
    document.number_unnamed(ir.module.definitions().map(|function| &*function.name));
    let mut opcodes = Opcodes::new(target);
    let mut names = RegisterNameCache::new(target);
    let mut program = Program::default();
    let mut layout = MirLayout::default();
    let mut mentions = Vec::new();
    let mut counter = LineCounter { text, counted: 0, line: 1 };
    let mut seen = FxHashSet::default();
    let mut warnings = Vec::new();
    for parts in &document.functions {
        let name = &parts.name();
        let at_name = |error: Diagnostic| {
            error.at(source, LineCounter { text, counted: 0, line: 1 }.line_of(parts.written_name()) as usize)
        };
        if !seen.insert(name.clone()) {
            let help = if document.is_dump { "dump before one pass only" } else { "give each function its own name" };
            return Err(at_name(Diagnostic::new(format!("function `{name}` appears twice")).help(help)));
        }
        stage::check_properties(parts, &target.name).map_err(at_name)?;
        let mut virtuals = if keep_numbers || document.is_dump {
            VRegTable::keeping_numbers()
        } else {
            VRegTable::new(parts.get("registers").unwrap_or_default()).map_err(at_name)?
        };
        // llc numbers the registers of the arguments before those that only the code mentions.
        for argument in mappings(parts.get("liveins").unwrap_or_default()) {
            if let Some(register) = field(argument, "virtual-reg").and_then(|name| name.strip_prefix('%')) {
                virtuals.id(register).map_err(at_name)?;
            }
        }
        let preferred = virtuals.preferences(parts.get("registers").unwrap_or_default(), &mut names);
        let ir_body = ir.module.function(name).map(IrFunction::printed_body).unwrap_or_default();
        let memory = MemOperandReader::new(&ir, parts, &ir_body);
        let reader = InstructionReader {
            text,
            opcodes: &mut opcodes,
            names: &mut names,
            mentions: &mut mentions,
            virtuals,
            memory,
            operands: Vec::new(),
        };
        let mut function =
            MirBodyReader::new(source, reader, &mut layout).read(parts.body(), counter.line_of(parts.body()))?;
        let is_closed = document.is_dump || text[parts.span(text).end..].trim_ascii_start().starts_with(['.', '-']);
        let is_alone_and_empty = function.blocks.is_empty() && document.functions.len() == 1;
        if is_alone_and_empty || (!is_closed && function.instructions.is_empty()) {
            return Err(at_name(
                Diagnostic::new(format!("function `{name}` has no body")).help("is the file cut off?"),
            ));
        }
        // People leave out the closing `...`, but they do not write this key.
        if !is_closed && parts.get("exposesReturnsTwice").is_some() {
            let message = format!("`{}` ends within `{name}`, without the `...` that llc prints", source.name);
            warnings.push(Diagnostic::new(message).help("is the file cut off?").warning());
        }
        function.name = name.to_owned();
        function.preferred = preferred;
        function.attributes = attributes(target, &ir, parts);
        let is_physical = |code: &Instruction| code.registers().all(|operand| operand.as_physical().is_some());
        function.allocated = parts.flag("noVRegs") != Some(false) && function.instructions.values().all(is_physical);
        function.specialise(target);
        function.set_frequencies(&ir.module, &ir_body);
        // Nobody writes this key by hand.
        if document.is_dump || parts.get("tracksDebugUserValues").is_some() {
            warnings.extend(stage::check_code(source, &function, &target.name)?);
        }
        program.functions.push(function);
    }
    if document.is_dump {
        let message =
            "a -print-before dump has no IR and no attributes, so aliasing and occupancy may differ from llc's";
        warnings.push(Diagnostic::new(message).help(stage::advice(&target.name)).warning());
    }
    let metadata = ir.module.numbered_nodes().map(|(number, node)| (number, span(text, node.text))).collect();
    let unknown_opcodes = opcodes.warnings();
    Ok(MirModule {
        program,
        warnings,
        unknown_opcodes,
        source: source.clone(),
        target: target.clone(),
        layout,
        mentions,
        metadata,
    })
}

/// Models `SIMachineFunctionInfo::initializeBaseYamlFields` (SIMachineFunctionInfo.cpp).
fn attributes(target: &Target, ir: &EmbeddedIr, function: &FunctionText) -> Attributes {
    let info = function.get("machineFunctionInfo").unwrap_or_default();
    let number = |key| field(info, key).and_then(|value| value.parse::<u32>().ok());
    let flag = |key| field(info, key).and_then(|value| value.parse::<bool>().ok());
    let definition = ir.module.function(&function.name());
    let named = definition.map(|definition| ir.module.string_attributes(definition)).unwrap_or_default();
    let flag_or_attribute =
        |key, attribute| flag(key).unwrap_or_else(|| named.get(attribute).is_some_and(|value| value == "true"));
    let reserved =
        RESERVED_REGISTERS.iter().filter_map(|key| target.registers.physical(field(info, key)?.strip_prefix('$')?));
    let mut attributes = Attributes {
        conditions: RunConditions::default(),
        reserved: reserved.filter(|&register| target.registers.file_of(register).is_some()).collect(),
        is_kernel: flag("isEntryFunction") == Some(true) || definition.is_some_and(IrFunction::is_kernel),
        lds_bytes: number("ldsSize").unwrap_or(0),
        occupancy: number("occupancy").filter(|&waves| waves > 0),
        memory_bound: flag_or_attribute("memoryBound", "amdgpu-memory-bound"),
        wave_limited: flag_or_attribute("waveLimiter", "amdgpu-wave-limiter"),
        cluster_dwords: number("maxMemoryClusterDWords"),
        sync_scopes: ir.sync_scopes.clone(),
        named,
    };
    if attributes.occupancy.is_none() {
        // llc then aims for all the waves that fit, even past the most that `amdgpu-waves-per-eu` allows.
        let Budget { occupancy_ceiling, max_waves, .. } = Budget::new(target, &attributes);
        attributes.occupancy = (occupancy_ceiling > max_waves).then_some(occupancy_ceiling);
    }
    attributes
}

/// Numbers the lines of slices that come in order, counting each stretch of text once.
struct LineCounter<'a> {
    text: &'a str,
    counted: usize,
    line: u32,
}

impl LineCounter<'_> {
    fn line_of(&mut self, slice: &str) -> u32 {
        let start = span(self.text, slice).start.max(self.counted);
        let skipped = self.text.as_bytes().get(self.counted..start).unwrap_or_default();
        self.line = self.line.saturating_add(memchr::memchr_iter(b'\n', skipped).count() as u32);
        self.counted = start;
        self.line
    }
}
