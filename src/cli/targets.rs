//! `schedlab targets`: list, show and check machine models.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::key_and_value;
use super::output::{Output, complain};
use super::status::Status;
use crate::compile::Opening;
use crate::diagnostic::{Diagnostic, Result};
use crate::report::word;
use crate::target::{Class, Opcode, Opcodes, Target};
use crate::{lab, report};

#[derive(Subcommand)]
pub enum TargetsCommand {
    /// List the built-in targets
    #[command(after_help = "Example:\n  schedlab targets list")]
    List {
        /// The form of the list
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        format: TargetFormat,
    },
    /// Show a target's main figures, its whole file, or what it says of some opcodes
    #[command(after_help = "Examples:\n  schedlab targets show gfx942\n  \
        schedlab targets show gfx942 --opcode V_EXP_F32_e32\n  schedlab targets show gfx942 --format yaml > mine.yaml")]
    Show {
        /// A built-in target's name, or a file
        target: String,
        /// Describe this opcode, as MIR names it
        #[arg(long = "opcode", value_name = "NAME", num_args = 1..)]
        opcodes: Vec<String>,
        /// Override one figure, as in compiler.timings.lds.latency=16
        #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_and_value)]
        overrides: Vec<(String, String)>,
        /// Show it as this release of LLVM or this profile file has it [default: 22]
        #[arg(long, value_name = "N")]
        llvm: Option<String>,
        /// With yaml or json, the whole target as one file
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        format: TargetFormat,
    },
    /// Check target files, and stop at the first fault; or hold them to a compiler
    #[command(after_help = "Examples:\n  schedlab targets check mine.yaml\n  \
        schedlab targets check mine.yaml --compiler llc-22")]
    Check {
        /// Files or built-in names; all the built-in ones if there is none
        targets: Vec<String>,
        /// Exit with 1 unless this llc, clang or Python with Triton gives generated kernels the predicted orders and occupancy
        #[arg(long, alias = "llc", value_name = "PROGRAM", requires = "targets")]
        compiler: Option<PathBuf>,
        /// The release of LLVM to predict, or a profile file [default: the compiler's]
        #[arg(long, value_name = "N", requires = "compiler")]
        llvm: Option<String>,
    },
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum TargetFormat {
    #[default]
    Text,
    Yaml,
    Json,
}

impl TargetsCommand {
    pub fn execute(self) -> Result<Status> {
        let text = match self {
            Self::List { format } => list(format)?,
            Self::Show { target, opcodes, overrides, llvm, format } => {
                let (profile, note) = Opening { llvm, ..Opening::default() }.profile()?;
                complain(note.as_slice());
                let (target, file) = Target::load_with_text_under(&profile, &target, &overrides)?;
                match (opcodes.is_empty(), format) {
                    (false, _) => describe_opcodes(&target, &opcodes, format)?,
                    (true, TargetFormat::Text) => summary(&target),
                    (true, _) => structured(&file, format)?,
                }
            }
            Self::Check { targets, compiler: compiler @ Some(_), llvm } => {
                return hold_to_compiler(&targets, &Opening { compiler, llvm, ..Opening::default() });
            }
            Self::Check { targets, .. } if targets.is_empty() => {
                Target::built_in_names().map(check).collect::<Result<_>>()?
            }
            Self::Check { targets, .. } => targets.iter().map(|target| check(target)).collect::<Result<_>>()?,
        };
        Output::Standard.write_text(&text).map(|()| Status::Done)
    }
}

/// A built-in target.
#[derive(Serialize, JsonSchema)]
pub struct Listed {
    name: String,
    description: String,
    triple: String,
}

/// By the opcode's name.
pub type Descriptions = IndexMap<String, Description>;

/// What a target's rules make of an opcode.
#[derive(Serialize, JsonSchema)]
pub struct Description {
    class: Class,
    traits: String,
    roles: String,
    /// Absent where LLVM has no timing for it.
    compiler: Option<CompilerTiming>,
    hardware: HardwareTiming,
}

#[derive(Serialize, JsonSchema)]
struct CompilerTiming {
    latencies: Vec<u32>,
    micro_ops: u32,
    /// The cycles for which each unit is held.
    units: IndexMap<String, u32>,
    read_delays: Vec<i32>,
    begins_group: bool,
    ends_group: bool,
}

#[derive(Serialize, JsonSchema)]
struct HardwareTiming {
    latency: u32,
    units: IndexMap<String, u32>,
}

fn structured(value: &impl Serialize, format: TargetFormat) -> Result<String> {
    let text = match format {
        TargetFormat::Json => {
            serde_json::to_string_pretty(value).map(|text| text + "\n").map_err(|error| error.to_string())
        }
        _ => serde_yaml::to_string(value).map_err(|error| error.to_string()),
    };
    text.map_err(Diagnostic::new)
}

fn list(format: TargetFormat) -> Result<String> {
    let targets = Target::built_in_names().map(|name| Target::load(name, &[])).collect::<Result<Vec<_>>>()?;
    if format == TargetFormat::Text {
        return Ok(targets.iter().map(|target| format!("{:9}{}\n", target.name, target.description)).collect());
    }
    let entry = |target: Target| Listed { name: target.name, description: target.description, triple: target.triple };
    structured(&targets.into_iter().map(entry).collect::<Vec<_>>(), format)
}

fn check(reference: &str) -> Result<String> {
    let (target, _) = Target::load_with_text(reference, &[])?;
    complain(&target.warning());
    Ok(format!("{reference}: a valid target for {}\n", target.name))
}

fn hold_to_compiler(references: &[String], opening: &Opening) -> Result<Status> {
    if references.iter().any(|reference| reference == "-") {
        return Err(Diagnostic::new("with --compiler, a target is read more than once").help("put it in a file"));
    }
    let mut status = Status::Done;
    for reference in references {
        Output::Standard.write_text(&check(reference)?)?;
        let check = lab::check_target(reference, opening)?;
        Output::Standard.write_text(&report::target_check(reference, &check))?;
        if !check.holds() {
            status = Status::Found;
        }
    }
    Ok(status)
}

fn rows(rows: &[(&str, String)]) -> String {
    rows.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("  {label:11}{text}\n")).collect()
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn summary(target: &Target) -> String {
    let Target { occupancy, compiler, hardware, .. } = target;
    let files = target.registers.files.iter().map(|file| format!("{} {}", file.count, file.name));
    let waves = format!(
        "at most {} of {} lanes, sharing {} vector registers in steps of {}",
        occupancy.max_waves, occupancy.wave_size, occupancy.vector.total, occupancy.vector.granule
    );
    let units = compiler.units.iter().map(|unit| format!("{} {}", unit.count, unit.name));
    let mut sources: Vec<(&str, String)> =
        hardware.units.iter().map(|(name, unit)| (name.as_str(), unit.source.clone())).collect();
    let distinct = |sources: IndexSet<&str>| Vec::from_iter(sources).join("; ");
    sources.push(("memory", hardware.memory.source.clone()));
    sources.extend(hardware.banks.iter().map(|banks| ("banks", banks.source.clone())));
    sources.push(("issue", distinct(hardware.issue.values().map(|rule| rule.source.as_str()).collect())));
    sources.push(("distances", distinct(hardware.distances.values().map(|rule| rule.source.as_str()).collect())));
    sources.retain(|(_, source)| !source.is_empty());
    [
        format!("{}: {} ({})\n", target.name, target.description, target.triple),
        rows(&[("registers", joined(files)), ("waves", waves), ("source", occupancy.source.clone())]),
        "\nWhat the compiler believes\n".to_owned(),
        rows(&[("issue", format!("{} a cycle", compiler.issue_width)), ("units", joined(units))]),
        rows(&[("source", compiler.source.clone())]),
        format!("\nWhat the simulator assumes; clocks in a cycle: {}\n", hardware.clocks_per_cycle),
        rows(&[("note", hardware.note.clone())]),
        rows(&sources),
    ]
    .concat()
}

fn describe_opcodes(target: &Target, names: &[String], format: TargetFormat) -> Result<String> {
    let mut opcodes = Opcodes::new(target);
    let described: Descriptions =
        names.iter().map(|name| (name.clone(), describe(target, &opcodes.get(name)))).collect();
    match opcodes.warnings().into_iter().next() {
        Some(unknown) => Err(unknown.error()),
        None => structured(&described, format),
    }
}

fn describe(target: &Target, opcode: &Opcode) -> Description {
    let timing = &opcode.timing;
    let cost = target.cost(opcode);
    let compiler = timing.modelled.then(|| CompilerTiming {
        latencies: timing.latencies.to_vec(),
        micro_ops: timing.micro_ops,
        units: timing.units.iter().map(|&(unit, cycles)| (target.compiler.units[unit].name.clone(), cycles)).collect(),
        read_delays: timing.read_delays.to_vec(),
        begins_group: timing.begins_group,
        ends_group: timing.ends_group,
    });
    let units = cost.holds.iter().map(|&(unit, cycles)| (target.hardware.unit_name(unit).to_owned(), cycles)).collect();
    Description {
        class: opcode.class,
        traits: joined(opcode.traits.names()),
        roles: joined(opcode.roles.iter().map(word)),
        compiler,
        hardware: HardwareTiming { latency: cost.latency, units },
    }
}
