//! Machine models.
//!
//! Wherever a target file gives figures, a `source` key beside them cites their origin or says "estimate".

mod allocation;
mod analyses;
mod bit_fields;
mod compiler;
mod compute_unit;
mod deferred;
mod hardware;
mod hazards;
mod load;
mod lowering;
mod occupancy;
mod opcode;
mod opcodes;
mod pattern;
mod register_names;
mod registers;
mod rules;
mod scheduling;
mod syntax;
mod timings;

use std::sync::Arc;

use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::deferred::Deferred;
use crate::profile::Profile;
use crate::yaml::Fault;

pub use allocation::*;
pub use analyses::*;
pub use bit_fields::{gather, scatter};
pub use compiler::*;
pub use compute_unit::*;
pub use hardware::*;
pub use hazards::*;
pub use lowering::*;
pub use occupancy::{Accumulators, OccupancyModel};
pub use opcode::*;
pub use opcodes::Opcodes;
pub use pattern::{NameList, Pattern};
pub use register_names::Registers;
pub use registers::*;
pub use rules::VariantPredicate;
pub use scheduling::*;
pub use syntax::{AssemblyForm, AssemblySyntax, Destination};

/// The dialect of MIR that a target's code is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Amdgpu,
    Systemz,
    Nvptx,
}

/// A machine model. Models `TargetSubtargetInfo` (TargetSubtargetInfo.h).
#[derive(Clone, Debug)]
pub struct Target {
    /// The processor, as llc's `-mcpu` names it.
    pub name: String,
    pub description: String,
    pub triple: String,
    pub family: Family,
    pub registers: Registers,
    pub occupancy: OccupancyModel,
    pub allocation: AllocationModel,
    pub compiler: CompilerModel,
    pub hardware: Deferred<HardwareModel>,
    pub hazards: Deferred<Hazards>,
    pub lowering: Deferred<Lowering>,
    pub assembly: Deferred<AssemblySyntax>,
    pub analyses: Analyses,
    /// The release of LLVM whose view of the processor this is.
    pub profile: Arc<Profile>,
    rules: Arc<rules::Rules>,
}

/// A target file, once those that it `extends` are merged in.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TargetFile")]
struct TargetFile<
    Hardware = HardwareModel,
    Waits = Hazards,
    Patterns = lowering::LoweringSection,
    Syntax = AssemblySyntax,
> {
    /// The format's version: 1.
    #[serde(rename = "version")]
    _version: u64,
    /// The processor, as llc's `-mcpu` names it.
    name: String,
    #[serde(default)]
    description: String,
    /// As llc's `-mtriple` takes it.
    triple: String,
    family: Family,
    registers: register_names::RegistersSection,
    occupancy: OccupancyModel,
    allocation: AllocationModel,
    compiler: timings::CompilerSection,
    /// Ordered rules for opcodes; a child's come before its parent's.
    opcodes: Vec<rules::OpcodeRule>,
    /// Ordered rules for the mnemonics in inline assembly.
    #[serde(default)]
    inline_asm: Vec<rules::OpcodeRule>,
    /// Classes and timings that depend on operands.
    #[serde(default)]
    variants: Vec<rules::OpcodeVariant>,
    scheduling: Scheduling,
    hardware: Hardware,
    hazards: Waits,
    analyses: Analyses,
    lowering: Patterns,
    assembly: Option<Syntax>,
}

/// The sections that scheduling does not read.
struct DeferredSections {
    hardware: Deferred<HardwareModel>,
    hazards: Deferred<Hazards>,
    lowering: Deferred<Lowering>,
    assembly: Deferred<AssemblySyntax>,
}

impl Target {
    /// The JSON Schema of a target file. It requires no key, since any may be inherited, and a null takes an
    /// inherited entry away.
    pub(crate) fn schema() -> Schema {
        let mut schema = schemars::schema_for!(TargetFile);
        let loosen = |part: &mut Schema| {
            part.remove("required");
            if let Some(entry) = part.get_mut("additionalProperties").filter(|entry| entry.is_object()) {
                *entry = serde_json::json!({"anyOf": [entry.take(), {"type": "null"}]});
            }
        };
        RecursiveTransform(loosen).transform(&mut schema);
        if let Some(keys) = schema.get_mut("properties").and_then(Value::as_object_mut) {
            keys.insert("extends".to_owned(), NameList::json_schema(&mut SchemaGenerator::default()).into());
        }
        schema
    }

    fn new(file: TargetFile) -> Result<Self, Fault> {
        Self::from_file(file, |hardware, hazards, lowering, assembly, registers| {
            let assembly = assembly.unwrap_or_default();
            hardware.validate()?;
            hazards.validate(registers)?;
            assembly.validate(registers)?;
            Ok(DeferredSections {
                hardware: Deferred::ready(hardware),
                hazards: Deferred::ready(hazards),
                lowering: Deferred::ready(Lowering::new(lowering, registers)?),
                assembly: Deferred::ready(assembly),
            })
        })
    }

    /// Takes a built-in target's JSON, with the sections that the build script has set aside.
    fn from_parts(core: &str, [hardware, hazards, lowering, assembly]: [&'static str; 4]) -> Self {
        const TESTED: &str = "a test reads every part of every built-in target";
        let file: TargetFile<(), (), (), ()> = serde_json::from_str(core).expect(TESTED);
        let defer = |(), (), (), _, registers: &Registers| {
            let registers = registers.clone();
            let lowering = move || Lowering::new(serde_json::from_str(lowering).expect(TESTED), &registers).ok();
            let assembly = move || serde_json::from_str::<Option<AssemblySyntax>>(assembly).expect(TESTED);
            Ok(DeferredSections {
                hardware: Deferred::new(move || serde_json::from_str(hardware).expect(TESTED)),
                hazards: Deferred::new(move || serde_json::from_str(hazards).expect(TESTED)),
                lowering: Deferred::new(move || lowering().expect(TESTED)),
                assembly: Deferred::new(move || assembly().unwrap_or_default()),
            })
        };
        Self::from_file(file, defer).expect(TESTED)
    }

    fn from_file<A, B, C, D>(
        file: TargetFile<A, B, C, D>,
        sections: impl FnOnce(A, B, C, Option<D>, &Registers) -> Result<DeferredSections, Fault>,
    ) -> Result<Self, Fault> {
        let TargetFile { name, description, triple, family, occupancy, .. } = file;
        occupancy.validate()?;
        let registers = Registers::new(file.registers)?;
        file.allocation.validate(&registers)?;
        let DeferredSections { hardware, hazards, lowering, assembly } =
            sections(file.hardware, file.hazards, file.lowering, file.assembly, &registers)?;
        let compiler = file.compiler.model(file.scheduling)?;
        let TargetFile { opcodes, inline_asm, variants, .. } = file;
        let rules = Arc::new(rules::Rules { opcodes, inline_asm, variants, compiler: file.compiler });
        rules.validate()?;
        Ok(Self {
            name,
            description,
            triple,
            family,
            registers,
            occupancy,
            allocation: file.allocation,
            compiler,
            hardware,
            hazards,
            lowering,
            assembly,
            analyses: file.analyses,
            profile: Profile::usual(),
            rules,
        })
    }
}

#[cfg(test)]
mod tests;
