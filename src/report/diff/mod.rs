//! Two versions of a kernel, side by side.

mod alignment;
mod pairing;
mod text;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::alignment::{AlignedRow, RowChange};
use super::letters;
use super::listing::{ListingEntry, listing};
use crate::compile::{self, Compiled, Conditions, Input, Options};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::program::{Usage, WorkRatio, short_names};
use crate::progress::Progress;
use crate::regalloc::Spills;
use crate::reuse::{Phase, Policy};
use crate::safety::{self, SafetyFault};
use crate::sim::{self, SimulationSettings, Stall};

/// How to compare two versions. The default is what `schedlab diff` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiffOptions {
    /// The waves on the simulated SIMD, from 1 to 32. By default a trace's, else each version's own occupancy.
    pub waves: Option<u32>,
    /// The share by which a function may be slower without counting as slower: 0.01 for 1%.
    pub tolerance: f64,
    /// How many times as much work an iteration of the new version does, where the code does not show it.
    pub work: Option<f64>,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { waves: None, tolerance: 0.01, work: None }
    }
}

/// What has changed from one version to another. Every cycle figure is a model's estimate.
///
/// It displays as the text of `schedlab diff`, and serialises as that command's JSON.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffReport {
    /// The old version.
    pub before: DiffedInput,
    /// The new one.
    pub after: DiffedInput,
    /// Those that both have, in the new one's order.
    pub functions: Vec<FunctionDiff>,
    /// False if some code is not known, so that a new fault might have been missed.
    pub is_complete: bool,
    /// What a user should know before trusting the figures.
    pub warnings: Vec<String>,
}

/// One of the two versions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffedInput {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// What compiled it, if it was IR or source.
    pub compiler: Option<String>,
    /// The flags for clang and for LLVM that the other version lacks.
    pub flags: Vec<String>,
    /// The functions that the other version lacks, demangled and shortened.
    pub unpaired: Vec<String>,
}

/// One function in both versions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionDiff {
    /// Its symbol in the new version.
    pub name: String,
    /// Demangled and shortened.
    pub short_name: String,
    /// As it was.
    pub before: FunctionVersion,
    /// As it is.
    pub after: FunctionVersion,
    /// How many times as much work an iteration does now, as after unrolling.
    pub work: f64,
    /// The new clocks over the old, for the same work.
    pub ratio: f64,
    /// Whether that is beyond the tolerance. False where the work is in doubt.
    pub is_slower: bool,
    /// Whether the verdict depends on a ratio of work that the code does not show.
    pub is_work_in_doubt: bool,
    /// The first fault of the safety check that the old version lacks.
    pub new_fault: Option<String>,
    /// The two listings, aligned.
    pub rows: Vec<AlignedRow>,
}

/// One version of a function. All but its registers and spills are of its hot loop, if it has a loop.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FunctionVersion {
    /// Its symbol.
    pub name: String,
    /// The SIMD's cycles for each iteration that one of its waves completes.
    pub cycles: f64,
    /// The length of a cycle in clocks.
    pub clocks_per_cycle: u32,
    /// The waves that were simulated.
    pub waves: u32,
    /// The waves that fit on a SIMD.
    pub occupancy: u32,
    /// No order of these instructions takes fewer cycles.
    pub bound: f64,
    /// The memory latency and the bank conflicts that these are for.
    pub conditions: Conditions,
    /// The lost cycles by cause, largest first.
    pub stalls: Vec<Stall>,
    /// The registers that it uses.
    pub registers: Usage,
    /// What did not fit into them.
    pub spills: Spills,
    /// The LDS of one workgroup.
    pub lds_bytes: u32,
    /// How many instructions there are of each class.
    pub mix: BTreeMap<String, usize>,
    /// Whether the code is a compiler's own, and no prediction.
    pub is_by_compiler: bool,
    /// The instructions, as a lone wave issues them.
    pub listing: Vec<ListingEntry>,
}

/// Gives the warnings whole, too.
pub fn diff(
    old: &Input,
    new: &Input,
    options: &DiffOptions,
    progress: &dyn Progress,
) -> Result<(DiffReport, Vec<Diagnostic>)> {
    if !(options.tolerance.is_finite() && options.tolerance >= 0.0) {
        return Err(Diagnostic::new("the tolerance must be a number that is not negative"));
    }
    if options.work.is_some_and(|work| !(work.is_finite() && work > 0.0)) {
        return Err(Diagnostic::new("the ratio of work must be a number above 0"));
    }
    let waves = old.waves(options.waves).or(new.waves(None));
    let run = Options { reuse: Policy::Static, waves: waves.unwrap_or(1), ..Options::default() };
    let before = compile::run_watched(old, &run, progress)?;
    let after = compile::run_watched(new, &run, progress)?;
    let mut warnings = before.warnings;
    for warning in after.warnings {
        if warnings.iter().all(|known| known.to_string() != warning.to_string()) {
            warnings.push(warning);
        }
    }
    warnings.retain(|warning| warning.kind() != ErrorKind::Unsafe);

    let pairs = pairing::pairs(&before.functions, &after.functions);
    if pairs.is_empty() {
        let message = format!("`{}` and `{}` have no function in common", old.name, new.name);
        return Err(Diagnostic::new(message).help("if one was renamed, name both with --function"));
    }
    let [old_names, new_names] =
        [&before.functions, &after.functions].map(|all| short_names(all.iter().map(Compiled::name)));
    let compare = |&[earlier, later]: &[usize; 2]| {
        let sides = [(old, &before.functions[earlier]), (new, &after.functions[later])];
        FunctionDiff::new(sides, new_names[later].clone(), waves, options)
    };
    let functions: Vec<FunctionDiff> = pairs.iter().map(compare).collect();
    if functions.iter().any(|function| function.before.is_by_compiler != function.after.is_by_compiler) {
        let message = "one version is a compiler's code and the other the model's, so some differences are the model's";
        warnings.push(Diagnostic::new(message).warning());
    }
    let unpaired = |side: usize, names: &[String]| {
        let is_unpaired = |position: &usize| pairs.iter().all(|pair| pair[side] != *position);
        (0..names.len()).filter(is_unpaired).map(|position| names[position].clone()).collect()
    };
    let is_checked = |&[earlier, later]: &[usize; 2]| {
        old.is_checked(&before.functions[earlier]) && new.is_checked(&after.functions[later])
    };
    let report = DiffReport {
        before: DiffedInput::new(old, new, unpaired(0, &old_names)),
        after: DiffedInput::new(new, old, unpaired(1, &new_names)),
        functions,
        is_complete: pairs.iter().all(is_checked),
        warnings: warnings.iter().map(ToString::to_string).collect(),
    };
    Ok((report, warnings))
}

impl DiffedInput {
    fn new(input: &Input, other: &Input, unpaired: Vec<String>) -> Self {
        let flags = |input: &Input| {
            let release = input.opening.llvm.iter().map(|llvm| format!("--llvm {llvm}"));
            let flags = input.opening.clang_flags.iter().chain(&input.opening.llvm_flags).cloned();
            flags.chain(release).collect::<Vec<String>>()
        };
        let others = flags(other);
        Self {
            input: input.name.clone(),
            target: input.target.name.clone(),
            compiler: input.compiler().map(|compiler| compiler.name()),
            flags: flags(input).into_iter().filter(|flag| !others.contains(flag)).collect(),
            unpaired,
        }
    }
}

impl FunctionDiff {
    fn new(sides: [(&Input, &Compiled); 2], short_name: String, waves: Option<u32>, options: &DiffOptions) -> Self {
        let [before, after] = sides.map(|(input, compiled)| FunctionVersion::new(input, compiled, waves));
        let [old_code, new_code] = sides.map(|(_, compiled)| [&compiled.input, compiled.after(Phase::Waits)]);
        let is_slower = |work: f64| after.clocks() / before.clocks() / work > 1.0 + options.tolerance;
        let (work, is_work_in_doubt) =
            match options.work.map_or_else(|| WorkRatio::between(old_code, new_code), WorkRatio::Known) {
                WorkRatio::Known(work) => (work, false),
                WorkRatio::Possible(work) => (1.0, is_slower(work) != is_slower(1.0)),
                WorkRatio::Unknown => (1.0, true),
            };
        let (ratio, is_slower) = (after.clocks() / before.clocks() / work, is_slower(work) && !is_work_in_doubt);
        let [old_faults, new_faults] = sides.map(|(input, compiled)| {
            safety::check_hand_written(&input.target, compiled.after(Phase::Waits), input.is_assembly())
        });
        Self {
            name: after.name.clone(),
            short_name,
            work,
            ratio,
            is_slower,
            is_work_in_doubt,
            new_fault: new_fault(&old_faults, &new_faults).map(ToString::to_string),
            rows: alignment::align(&before.listing, &after.listing),
            before,
            after,
        }
    }
}

/// An edit moves source lines, so a fault is known by its cause and its opcodes alone.
fn new_fault<'a>(before: &[SafetyFault], after: &'a [SafetyFault]) -> Option<&'a SafetyFault> {
    let kind = |fault: &SafetyFault| (fault.cause(), fault.producer.opcode.clone(), fault.consumer.opcode.clone());
    let known: Vec<_> = before.iter().map(kind).collect();
    after.iter().find(|fault| !known.contains(&kind(fault)))
}

impl FunctionVersion {
    fn new(input: &Input, compiled: &Compiled, waves: Option<u32>) -> Self {
        let (target, code) = (&input.target, compiled.after(Phase::Waits));
        let waves = sim::waves_within(target, code, waves, compiled.occupancy);
        let estimate = sim::simulate(target, code, &SimulationSettings { waves, timeline: false });
        let order = letters::of_blocks(code, &code.hot_blocks());
        let count = |(letter, name): (char, &str)| (name.to_owned(), order.matches(letter).count());
        Self {
            name: compiled.name().to_owned(),
            cycles: estimate.cycles,
            clocks_per_cycle: estimate.clocks_per_cycle,
            waves: estimate.waves,
            occupancy: compiled.occupancy,
            bound: estimate.bound(),
            conditions: input.conditions(&estimate),
            registers: compiled.usage,
            spills: compiled.spills,
            lds_bytes: compiled.lds_bytes,
            mix: letters::names().map(count).filter(|&(_, count)| count > 0).collect(),
            is_by_compiler: compiled.is_by_compiler,
            listing: listing(input, compiled),
            stalls: estimate.stalls,
        }
    }

    fn clocks(&self) -> f64 {
        self.cycles * f64::from(self.clocks_per_cycle)
    }
}
