//! The line of the input's IR that each machine instruction came from.
//!
//! The IR is compiled once more with its own line numbers as debug locations, which do not change
//! the code. Passes that sink or hoist a machine instruction erase its location, so a further compile
//! without them tells which lines those were.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{CompiledIr, Content, Input};
use crate::diagnostic::Source;
use crate::iglp::Mask;
use crate::llc::{Ir, Llc, Scheduler, Stop};
use crate::mir;
use crate::program::{Function, InstId};
use crate::target::Target;

const WITHOUT_MOTION: [&str; 2] = ["-disable-machine-sink", "-disable-machine-licm"];
/// Far above the metadata numbers of any real module.
const FIRST_NODE: u32 = 1_000_000_000;

/// For one function.
pub struct Tags {
    lines: FxHashMap<InstId, u32>,
    /// The IR's instructions by line.
    statements: BTreeMap<u32, Statement>,
}

#[derive(Clone, Copy)]
pub struct Statement {
    /// The line on which its block starts.
    pub block: u32,
    /// The line of the nearest region boundary above it, or else of its block.
    pub region: u32,
    /// Its classes if it is a load or a store.
    access: Mask,
    pub is_float: bool,
}

impl Tags {
    /// By function. Empty unless the input is IR as text with directives, and llc takes the tagged form.
    pub fn of(input: &Input) -> FxHashMap<String, Self> {
        let Content::Ir(compiled) = &input.content else { return FxHashMap::default() };
        Self::of_ir(compiled, &input.target).unwrap_or_default()
    }

    fn of_ir(compiled: &CompiledIr, target: &Target) -> Option<FxHashMap<String, Self>> {
        let functions = &compiled.module.program.functions;
        let mut instructions = functions.iter().flat_map(|function| function.instructions.values());
        let source = compiled.text.as_ref().filter(|_| instructions.any(|found| found.directive().is_some()))?;
        let (text, statements) = tag(&source.text);
        let tagged = Source::new(source.name.clone(), &text);
        let compile = |llc: &Llc| {
            mir::parse(&llc.compile(Ir::Text(&tagged), Some(target), Stop::Before(Scheduler::PreRa)).ok()?, target).ok()
        };
        let mut still = compiled.compiler.clone();
        still.flags.extend(WITHOUT_MOTION.map(str::to_owned));
        let (usual, still) = rayon::join(|| compile(&compiled.compiler), || compile(&still));
        let (usual, still) = (usual?, still?);
        let triples = functions.iter().zip(&usual.program.functions).zip(&still.program.functions);
        let tags = triples.filter_map(|((function, usual_function), still_function)| {
            let lines = lines(function, (&usual, usual_function), (&still, still_function))?;
            let (first, last) = (*lines.values().min()?, *lines.values().max()?);
            let start = statements.get(&first).map_or(first, |statement| statement.block);
            let statements = statements.range(start..=last).map(|(&line, &statement)| (line, statement)).collect();
            Some((function.name.clone(), Self { lines, statements }))
        });
        Some(tags.collect())
    }

    pub fn line(&self, id: InstId) -> Option<u32> {
        self.lines.get(&id).copied()
    }

    pub fn statement(&self, id: InstId) -> Option<(u32, Statement)> {
        let line = self.line(id)?;
        Some((line, *self.statements.get(&line)?))
    }

    /// How many loads and stores of these classes are written above a directive in its region.
    pub fn accesses_above(&self, directive: InstId, mask: Mask) -> usize {
        let Some((line, own)) = self.statement(directive) else { return 0 };
        self.statements.range(own.region..line).filter(|(_, statement)| statement.access.intersects(mask)).count()
    }
}

type Compiled<'a> = (&'a mir::MirModule, &'a Function);

fn code(function: &Function) -> impl Iterator<Item = InstId> {
    function.blocks.keys().flat_map(|block| function.members(block))
}

/// Nothing if the tags changed the code after all.
fn lines(function: &Function, usual: Compiled<'_>, still: Compiled<'_>) -> Option<FxHashMap<InstId, u32>> {
    let listing = |(module, function): Compiled<'_>| -> Vec<(String, Option<u32>)> {
        let line = |id: InstId| module.source_line(&function[id]).map(|found| found.line);
        code(function).map(|id| (function[id].opcode.name.clone(), line(id))).collect()
    };
    let (usual, still) = (listing(usual), listing(still));
    code(function).map(|id| &function[id].opcode.name).eq(usual.iter().map(|(name, _)| name)).then_some(())?;
    let present: FxHashSet<u32> = usual.iter().filter_map(|&(_, line)| line).collect();
    let mut erased: FxHashMap<&str, Vec<u32>> = FxHashMap::default();
    for (name, line) in still.iter().rev() {
        erased.entry(name).or_default().extend(line.filter(|line| !present.contains(line)));
    }
    let lines = code(function)
        .zip(&usual)
        .filter_map(|(id, (name, line))| Some((id, line.or_else(|| erased.get_mut(name.as_str())?.pop())?)));
    Some(lines.collect())
}

/// The IR with each instruction's line as its only debug information, and what is on those lines.
fn tag(ir: &str) -> (String, BTreeMap<u32, Statement>) {
    let (unit, file, kind, version) = (FIRST_NODE, FIRST_NODE + 1, FIRST_NODE + 2, FIRST_NODE + 3);
    let (mut text, mut nodes, mut statements) = (String::new(), String::new(), BTreeMap::new());
    let (mut scope, mut is_inside, mut block, mut region) = (version, false, 0, 0);
    for (number, line) in (1..).zip(ir.lines()) {
        let line = without_location(without_comment(line));
        let line = line.trim();
        let operation = line.split_once(" = ").filter(|_| line.starts_with('%')).map_or(line, |(_, rest)| rest);
        let word = operation.split(' ').next().unwrap_or_default();
        if let Some(head) = line.strip_suffix('{').filter(|_| word == "define") {
            (scope, is_inside, block, region) = (scope + 1, true, number, number);
            let _ = writeln!(text, "{head} !dbg !{scope} {{");
            let fields = format!("file: !{file}, type: !{kind}, unit: !{unit}, spFlags: DISPFlagDefinition");
            let _ = writeln!(nodes, "!{scope} = distinct !DISubprogram(name: \"f\", {fields})");
        } else if let Some((node, _)) = line.split_once(" = ").filter(|(_, rest)| rest.contains("!DILocation(")) {
            // Loops refer to locations too, and those would now lie in the wrong function.
            let _ = writeln!(text, "{node} = !{{}}");
        } else if line.starts_with("#dbg_") || is_inside && line.contains("@llvm.dbg.") {
        } else if is_inside && (operation != line || ["call", "tail", "notail", "store", "fence"].contains(&word)) {
            if line.contains("sched.barrier(i32 0)") || line.contains("@llvm.amdgcn.s.setprio") {
                region = number;
            }
            let is_float = ["float", "half", "double"].iter().any(|kind| operation.contains(kind))
                && (word.starts_with('f') || operation.contains("call "));
            statements.insert(number, Statement { block, region, access: access(word, operation), is_float });
            let _ = writeln!(text, "{line}, !dbg !DILocation(line: {number}, scope: !{scope})");
        } else {
            is_inside &= line != "}";
            if line.ends_with(':') {
                (block, region) = (number, number);
            }
            let _ = writeln!(text, "{line}");
        }
    }
    let _ = writeln!(nodes, "!llvm.dbg.cu = !{{!{unit}}}\n!{file} = !DIFile(filename: \"ir\", directory: \"\")");
    let _ = writeln!(
        nodes,
        "!{unit} = distinct !DICompileUnit(language: DW_LANG_C, file: !{file}, emissionKind: LineTablesOnly)"
    );
    let _ = writeln!(nodes, "!{kind} = !DISubroutineType(types: !{{}})");
    if !ir.contains("\"Debug Info Version\"") {
        let _ = writeln!(
            nodes,
            "!llvm.module.flags = !{{!{version}}}\n!{version} = !{{i32 2, !\"Debug Info Version\", i32 3}}"
        );
    }
    (text + &nodes, statements)
}

fn access(word: &str, operation: &str) -> Mask {
    let is_shared = operation.rsplit_once("ptr ").is_some_and(|(_, pointer)| pointer.starts_with("addrspace(3)"));
    match (word, is_shared) {
        ("load", true) => Mask::DS | Mask::DS_READ,
        ("store", true) => Mask::DS | Mask::DS_WRITE,
        // Other loads may become scalar ones, which match no mask.
        ("store", false) => Mask::VMEM | Mask::VMEM_WRITE,
        _ => Mask::empty(),
    }
}

fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let end = line.find(|next: char| {
        is_quoted ^= next == '"';
        next == ';' && !is_quoted
    });
    &line[..end.unwrap_or(line.len())]
}

/// Globals keep theirs.
fn without_location(line: &str) -> String {
    match line.split_once(" !dbg !").filter(|_| !line.starts_with('@')) {
        Some((head, tail)) => {
            format!("{}{}", head.trim_end_matches(','), tail.trim_start_matches(|next: char| next.is_ascii_digit()))
        }
        None => line.to_owned(),
    }
}
