//! The instruction of the input's IR that each machine instruction came from.
//!
//! The IR is compiled once more with each instruction's index as its debug location, which does not change the
//! code. Passes that sink or hoist a machine instruction erase its location, so a further compile without them
//! tells which instructions those were.

use std::ops::{Index, Range};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiler::{Compiler, Ir, Scheduler, Stop};
use crate::correspondence::Correspondence;
use crate::diagnostic::{Result, Source};
use crate::iglp::SchedGroupMask;
use crate::ir::{EntityKind, IrBody, IrEditor, IrFunction, IrInstruction, IrModule, IrRole, LineIndex};
use crate::mir;
use crate::program::{Function, InstId};
use crate::target::Target;

const WITHOUT_MOTION: [&str; 2] = ["-disable-machine-sink", "-disable-machine-licm"];
/// Far above the metadata numbers of any real module.
const FIRST_NODE: usize = 1_000_000_000;
const LDS_ADDRESS_SPACE: u32 = 3;

/// For one function. An IR instruction is known by its index in [`IrBody::instructions`].
pub struct IrMap {
    origins: FxHashMap<InstId, usize>,
    instructions: Vec<IrInstructionFacts>,
}

pub struct IrInstructionFacts {
    line: u32,
    /// The index of the first instruction of its block.
    pub block_start: usize,
    /// The index of the nearest scheduling boundary above it in its block, else `block_start`.
    region_start: usize,
    /// Its classes, if it is a load or a store.
    access: SchedGroupMask,
    pub is_float: bool,
}

/// Which machine instructions are to be traced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traced {
    /// Those that no machine pass has moved to another block, as every directive. It takes one compile.
    InPlace,
    /// It takes two.
    All,
}

impl IrMap {
    /// By name, for `functions` as `compiler` has made them of `source`.
    pub fn of(
        compiler: &Compiler,
        source: &Source,
        target: &Target,
        functions: &[&Function],
        traced: Traced,
    ) -> Result<FxHashMap<String, Self>> {
        let module = IrModule::parse(&source.text);
        let numbered = Source::new(source.name.clone(), &with_indices_as_locations(&module));
        crate::threads::start()?;
        let compile = |flags: &[&str]| {
            let mut compiler = compiler.clone();
            compiler.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
            mir::parse(&compiler.compile(Ir::Text(&numbered), Some(target), Stop::Before(Scheduler::PreRa))?, target)
        };
        let (usual, unmoved) =
            rayon::join(|| compile(&[]), || (traced == Traced::All).then(|| compile(&WITHOUT_MOTION)));
        let usual = usual?;
        let unmoved = unmoved.transpose()?;

        let lines = LineIndex::new(&source.text);
        let mut maps = FxHashMap::default();
        for function in functions {
            // A function that the back end made itself has no IR of the user's.
            let Some(definition) = module.function(&function.name) else { continue };
            let instructions = facts(&definition.body(), &lines);
            let mut origins = origins(function, &usual, unmoved.as_ref());
            origins.retain(|_, &mut index| index < instructions.len());
            maps.insert(function.name.clone(), Self { origins, instructions });
        }
        Ok(maps)
    }

    pub fn origin(&self, id: InstId) -> Option<usize> {
        self.origins.get(&id).copied()
    }

    pub fn line(&self, id: InstId) -> Option<u32> {
        Some(self[self.origin(id)?].line)
    }

    /// The IR instructions that are written above a directive in its region.
    pub fn region_above(&self, directive: InstId) -> Option<Range<usize>> {
        let index = self.origin(directive)?;
        Some(self[index].region_start..index)
    }

    /// How many of those are loads and stores of these classes.
    pub fn accesses_above(&self, directive: InstId, mask: SchedGroupMask) -> usize {
        self.region_above(directive).into_iter().flatten().filter(|&index| self[index].access.intersects(mask)).count()
    }
}

impl Index<usize> for IrMap {
    type Output = IrInstructionFacts;

    fn index(&self, index: usize) -> &IrInstructionFacts {
        &self.instructions[index]
    }
}

/// A function that was compiled from the numbered IR, with the index of each instruction that has kept one.
struct NumberedFunction<'a> {
    function: &'a Function,
    indices: FxHashMap<InstId, usize>,
}

impl<'a> NumberedFunction<'a> {
    fn find(module: &'a mir::MirModule, name: &str) -> Option<Self> {
        let function = module.program.functions.iter().find(|function| function.name == name)?;
        // Line 0 is LLVM's mark for a location that it has merged from several.
        let index = |id: InstId| (module.source_line(&function[id])?.line as usize).checked_sub(1);
        Some(Self { function, indices: code(function).filter_map(|id| Some((id, index(id)?))).collect() })
    }
}

fn code(function: &Function) -> impl Iterator<Item = InstId> {
    function.blocks.keys().flat_map(|block| function.members(block))
}

fn origins(function: &Function, usual: &mir::MirModule, unmoved: Option<&mir::MirModule>) -> FxHashMap<InstId, usize> {
    let Some(mut usual) = NumberedFunction::find(usual, &function.name) else { return FxHashMap::default() };
    if let Some(unmoved) = unmoved.and_then(|module| NumberedFunction::find(module, &function.name)) {
        let kept: FxHashSet<usize> = usual.indices.values().copied().collect();
        let is_erased = |id: &InstId| unmoved.indices.get(id).is_some_and(|index| !kept.contains(index));
        let erased = code(unmoved.function).filter(is_erased);
        let without_index = code(usual.function).filter(|id| !usual.indices.contains_key(id));
        let moved = Correspondence::of_moved(unmoved.function, erased, usual.function, without_index);
        usual.indices.extend(moved.pairs().map(|(before, after)| (after, unmoved.indices[&before])));
    }
    let pairs = Correspondence::between(function, usual.function);
    pairs.pairs().filter_map(|(id, numbered)| Some((id, *usual.indices.get(&numbered)?))).collect()
}

/// The IR with one more than each instruction's index as its line, and no other debug information.
fn with_indices_as_locations(module: &IrModule<'_>) -> String {
    let [unit, file, signature, version, first_scope] = std::array::from_fn(|offset| FIRST_NODE + offset);
    let mut editor = IrEditor::new(module.text);
    for (scope, function) in (first_scope..).zip(module.definitions()) {
        number_function(&mut editor, function, scope);
        let fields = format!("file: !{file}, type: !{signature}, unit: !{unit}, spFlags: DISPFlagDefinition");
        editor.append(&format!("!{scope} = distinct !DISubprogram(name: \"f\", {fields})"));
    }
    // Loops refer to locations too, and those would now lie in the wrong subprogram.
    for entity in &module.entities {
        if entity.kind == EntityKind::Node && entity.value.contains("!DILocation(") {
            editor.replace(entity.value, "!{}");
        }
    }
    editor.append(&format!("!llvm.dbg.cu = !{{!{unit}}}"));
    editor.append(&format!("!{file} = !DIFile(filename: \"ir\", directory: \"\")"));
    let fields = format!("language: DW_LANG_C, file: !{file}, emissionKind: LineTablesOnly");
    editor.append(&format!("!{unit} = distinct !DICompileUnit({fields})"));
    editor.append(&format!("!{signature} = !DISubroutineType(types: !{{}})"));
    // Without this flag, LLVM drops all debug information as it reads.
    if !module.named_node("llvm.module.flags").any(|flag| flag.strings().any(|name| name == "Debug Info Version")) {
        editor.append(&format!("!llvm.module.flags = !{{!{version}}}"));
        editor.append(&format!("!{version} = !{{i32 2, !\"Debug Info Version\", i32 3}}"));
    }
    editor.finish()
}

fn number_function<'a>(editor: &mut IrEditor<'a>, function: &IrFunction<'a>, scope: usize) {
    for old in function.attachments().filter(|attachment| attachment.kind == "dbg") {
        editor.replace(old.text, "");
    }
    editor.insert_after(function.after_parameters, format!(" !dbg !{scope} "));
    for (line, instruction) in (1..).zip(function.body().instructions) {
        if instruction.is_debug() {
            editor.remove(instruction.text);
            continue;
        }
        for old in instruction.attachments().filter(|attachment| attachment.kind == "dbg") {
            editor.replace(old.text, "");
        }
        editor.insert_after(instruction.text, format!(", !dbg !DILocation(line: {line}, scope: !{scope})"));
    }
}

fn facts(body: &IrBody<'_>, lines: &LineIndex<'_>) -> Vec<IrInstructionFacts> {
    let mut facts = Vec::with_capacity(body.instructions.len());
    for block in &body.blocks {
        let block_start = block.instructions.start;
        let mut region_start = block_start;
        for instruction in body.instructions_of(block) {
            if IrRole::of(instruction).ends_region() {
                region_start = facts.len();
            }
            facts.push(IrInstructionFacts {
                line: lines.line(instruction.text),
                block_start,
                region_start,
                access: access(instruction),
                is_float: is_float(instruction),
            });
        }
    }
    facts
}

fn access(instruction: &IrInstruction<'_>) -> SchedGroupMask {
    // The pointer is the second operand of both.
    let is_lds =
        || instruction.operands().nth(1).and_then(|pointer| pointer.address_space()) == Some(LDS_ADDRESS_SPACE);
    match instruction.opcode {
        "load" if is_lds() => SchedGroupMask::DS | SchedGroupMask::DS_READ,
        "store" if is_lds() => SchedGroupMask::DS | SchedGroupMask::DS_WRITE,
        "store" => SchedGroupMask::VMEM | SchedGroupMask::VMEM_WRITE,
        // Other loads may become scalar ones, which match no mask.
        _ => SchedGroupMask::empty(),
    }
}

/// Whether it is floating-point arithmetic, as an instruction or an intrinsic.
fn is_float(instruction: &IrInstruction<'_>) -> bool {
    let is_float_type = |ty: &str| ["float", "half", "double"].iter().any(|name| ty.contains(name));
    let may_compute = instruction.opcode.starts_with('f') || instruction.is_call();
    may_compute
        && (is_float_type(instruction.first_type())
            || instruction.arguments().any(|argument| is_float_type(argument.ty)))
}
