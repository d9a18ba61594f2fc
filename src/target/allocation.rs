//! What the register allocator needs to know: preferences, and the instructions that it may add.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FileId, PhysicalRegister, Registers};
use crate::diagnostic::Diagnostic;
use crate::yaml::Fault;

/// How registers are allocated.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AllocationModel {
    /// By register file.
    pub files: IndexMap<String, FileRules>,
    /// A file that keeps one register back, for copies between files that no move joins.
    pub spare: Option<String>,
    /// Present where runs of loads keep their addresses live.
    pub clauses: Option<ClauseRule>,
    /// Whether runs of like memory instructions are bundled after allocation.
    pub bundles: bool,
}

/// The allocator's view of one register file.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FileRules {
    /// Register numbers in the order that they are tried; ascending if empty.
    pub order: Vec<u16>,
    /// Special registers that this file's moves reach. Those that are not reserved are tried last.
    pub special: Vec<String>,
    /// Whether two half-sized values may share a register.
    pub separate_halves: bool,
    /// The first and last number of each run of registers that a call leaves alone.
    pub preserved: Vec<[u16; 2]>,
    /// A special register that each move, spill and reload of this file reads.
    pub mask: Option<String>,
    /// The instructions that copy into this file, by opcode. The widest that fits is used.
    pub moves: IndexMap<String, MoveRule>,
    /// The instructions that spill from this file. The widest that fits is used.
    pub spills: Vec<SpillRule>,
    /// Present where loads, stores and matrix instructions reach this file as well as the other vector file:
    /// the part of a matrix opcode that asks for the other file, and is dropped when the result lies here.
    pub stands_in_for: Option<String>,
    /// Pseudo-instructions, each with the opcode that it takes when it writes this file.
    pub expansions: IndexMap<String, String>,
}

/// One move instruction.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveRule {
    /// The files that it reads.
    pub from: Vec<String>,
    /// How many register halves it moves.
    pub halves: u8,
}

/// A store, and the load that undoes it.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpillRule {
    /// The opcode that writes the slot.
    pub store: String,
    /// The opcode that reads it.
    pub reload: String,
    /// How many register halves they move.
    pub halves: u8,
    /// How many bytes of the slot one half takes.
    pub half_bytes: u8,
    /// The slot's address space.
    #[serde(default)]
    pub space: u32,
}

/// Memory clauses.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClauseRule {
    /// The most loads in one.
    pub longest: u32,
    /// An entry of a function's `target-features` that turns them off.
    pub unless_feature: String,
}

impl AllocationModel {
    pub fn rules(&self, registers: &Registers, file: FileId) -> Option<&FileRules> {
        self.files.get(&registers.file(file).name)
    }

    pub fn special(&self, registers: &Registers, file: FileId) -> impl Iterator<Item = PhysicalRegister> {
        let names = self.rules(registers, file).into_iter().flat_map(|rules| &rules.special);
        names.filter_map(|name| registers.physical(name))
    }

    /// The file that holds a register or, for a special one, whose moves reach it.
    pub fn file_of(&self, registers: &Registers, register: PhysicalRegister) -> Option<FileId> {
        let mut files = (0..registers.files.len() as u8).map(FileId);
        let reaches = |&file: &FileId| self.special(registers, file).any(|special| special.contains(register));
        registers.file_of(register).or_else(|| files.find(reaches))
    }

    /// The runs of registers that a call may overwrite: the complement of `getCallPreservedMask` (TargetRegisterInfo.h).
    pub fn clobbered(&self, registers: &Registers) -> Vec<PhysicalRegister> {
        let mut runs: Vec<PhysicalRegister> = Vec::new();
        for file in &registers.files {
            let preserved = self.files.get(&file.name).map_or(&[][..], |rules| &rules.preserved);
            let is_lost = |number: &u16| !preserved.iter().any(|[first, last]| (first..=last).contains(&number));
            for first in
                (0..file.count).filter(|&place| is_lost(&file.place(place))).map(|place| file.first + 2 * place)
            {
                match runs.last_mut() {
                    Some(run) if run.first + run.halves == first => run.halves += 2,
                    _ => runs.push(PhysicalRegister { first, halves: 2 }),
                }
            }
        }
        let special = self.files.values().flat_map(|rules| &rules.special).filter_map(|name| registers.physical(name));
        runs.extend(special.filter(|&register| !registers.is_reserved(register)));
        runs
    }

    pub(super) fn validate(&self, registers: &Registers) -> Result<(), Fault> {
        let fault = |path: &[&str], diagnostic| Fault::new(&[&["allocation"], path].concat(), diagnostic);
        let file = |path: &[&str], name: &str| {
            let names = registers.files.iter().map(|file| file.name.as_str());
            let found = registers.files.iter().find(|file| file.name == name);
            found.ok_or_else(|| fault(path, Diagnostic::unknown("register file", name, names)))
        };
        if let Some(name) = &self.spare {
            file(&["spare"], name)?;
        }
        for (name, rules) in &self.files {
            let count = file(&["files", name], name)?.count;
            let refuse = |key: &str, message: String| Err(fault(&["files", name, key], Diagnostic::new(message)));
            if let Some(number) = rules.order.iter().find(|&&number| number >= count) {
                return refuse("order", format!("`{name}` has no register {number}"));
            }
            let named = rules.mask.iter().map(|name| ("mask", name));
            let mut named = named.chain(rules.special.iter().map(|name| ("special", name)));
            if let Some((key, name)) = named.find(|(_, name)| registers.physical(name).is_none()) {
                return refuse(key, format!("no register is named `{name}`"));
            }
            if rules.spills.iter().any(|rule| rule.halves == 0 || rule.half_bytes == 0) {
                return refuse("spills", "`halves` and `half_bytes` must be 1 or more".into());
            }
            for (opcode, rule) in &rules.moves {
                if rule.halves == 0 {
                    return refuse("moves", format!("`halves` of `{opcode}` must be 1 or more"));
                }
                for from in &rule.from {
                    file(&["files", name, "moves", opcode], from)?;
                }
            }
        }
        Ok(())
    }
}
