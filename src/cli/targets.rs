//! `schedlab targets`: list, show and check machine models.

use clap::{Subcommand, ValueEnum};
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::key_and_value;
use crate::diagnostic::{Diagnostic, Result};
use crate::target::{Opcode, Opcodes, Target};

#[derive(Subcommand)]
pub enum Command {
    /// List the built-in targets
    #[command(after_help = "Example:\n  schedlab targets list")]
    List {
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        format: Format,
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
        /// With yaml or json, the whole target as one file
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        format: Format,
    },
    /// Check target files, and stop at the first fault
    #[command(after_help = "Example:\n  schedlab targets check mine.yaml")]
    Check {
        /// Files or built-in names; all the built-in ones if there is none
        targets: Vec<String>,
    },
    /// Print the JSON Schema of a target file
    #[command(after_help = "Example:\n  schedlab targets schema > target.schema.json")]
    Schema,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Yaml,
    Json,
}

impl Command {
    /// Gives what to print.
    pub fn run(&self) -> Result<String> {
        match self {
            Self::List { format } => list(*format),
            Self::Show { target, opcodes, overrides, format } => {
                let (target, file) = Target::load_with_text(target, overrides)?;
                match (opcodes.is_empty(), format) {
                    (false, _) => describe_opcodes(&target, opcodes, *format),
                    (true, Format::Text) => Ok(summary(&target)),
                    (true, _) => structured(&file, *format),
                }
            }
            Self::Check { targets } if targets.is_empty() => Target::built_in_names().map(check).collect(),
            Self::Check { targets } => targets.iter().map(|target| check(target)).collect(),
            Self::Schema => structured(Target::schema().as_value(), Format::Json),
        }
    }
}

fn structured(value: &Value, format: Format) -> Result<String> {
    match format {
        Format::Json => Ok(format!("{value:#}\n")),
        _ => serde_yaml::to_string(value).map_err(|error| Diagnostic::new(error.to_string())),
    }
}

fn list(format: Format) -> Result<String> {
    let targets = Target::built_in_names().map(|name| Target::load(name, &[])).collect::<Result<Vec<_>>>()?;
    if format == Format::Text {
        return Ok(targets.iter().map(|target| format!("{:9}{}\n", target.name, target.description)).collect());
    }
    let entry =
        |target: &Target| json!({"name": target.name, "description": target.description, "triple": target.triple});
    structured(&targets.iter().map(entry).collect(), format)
}

fn check(reference: &str) -> Result<String> {
    let (target, _) = Target::load_with_text(reference, &[])?;
    Ok(format!("{reference}: a valid target for {}\n", target.name))
}

fn rows(rows: &[(&str, String)]) -> String {
    rows.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("  {label:11}{text}\n")).collect()
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// The name that a target file uses for a class or a role.
fn spelling(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}

fn summary(target: &Target) -> String {
    let Target { occupancy, compiler, hardware, .. } = target;
    let files = target.registers.files.iter().map(|file| format!("{} {}", file.count, file.name));
    let waves = format!(
        "at most {} of {} lanes, sharing {} vector registers in steps of {}",
        occupancy.max_waves, occupancy.wave_size, occupancy.vector.total, occupancy.vector.granule
    );
    let units = compiler.units.iter().map(|unit| format!("{} {}", unit.count, unit.name));
    let hardware_units = hardware.units.iter().map(|(name, unit)| (name.as_str(), unit.source.clone()));
    [
        format!("{}: {} ({})\n", target.name, target.description, target.triple),
        rows(&[("registers", joined(files)), ("waves", waves), ("source", occupancy.source.clone())]),
        "\nWhat the compiler believes\n".to_owned(),
        rows(&[("issue", format!("{} a cycle", compiler.issue_width)), ("units", joined(units))]),
        rows(&[("source", compiler.source.clone())]),
        format!("\nWhat the simulator assumes; clocks in a cycle: {}\n", hardware.clocks_per_cycle),
        rows(&[("note", hardware.note.clone())]),
        rows(&hardware_units.collect::<Vec<_>>()),
    ]
    .concat()
}

fn describe_opcodes(target: &Target, names: &[String], format: Format) -> Result<String> {
    let mut opcodes = Opcodes::new(target);
    let described = names.iter().map(|name| (name.clone(), describe(target, &opcodes.get(name)))).collect();
    match opcodes.warnings().into_iter().next() {
        Some(unknown) => Err(unknown.error()),
        None => structured(&Value::Object(described), format),
    }
}

fn describe(target: &Target, opcode: &Opcode) -> Value {
    let (timing, cost) = (&opcode.timing, target.cost(opcode));
    let held = timing.units.iter().map(|&(unit, cycles)| (target.compiler.units[unit].name.clone(), cycles));
    let compiler = timing.modelled.then(|| {
        json!({
            "latencies": timing.latencies,
            "micro_ops": timing.micro_ops,
            "units": Value::from_iter(held),
            "read_delays": timing.read_delays,
            "begins_group": timing.begins_group,
            "ends_group": timing.ends_group,
        })
    });
    let held = cost.holds.iter().map(|&(unit, cycles)| (target.hardware.unit_name(unit), cycles));
    json!({
        "class": opcode.class,
        "traits": joined(opcode.traits.names()),
        "roles": joined(opcode.roles.iter().map(spelling)),
        "compiler": compiler,
        "hardware": {"latency": cost.latency, "units": Value::from_iter(held)},
    })
}
