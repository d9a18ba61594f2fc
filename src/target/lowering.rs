//! How a kernel's abstract operations become instructions.

mod bank;
mod form;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Registers;
use crate::diagnostic::Diagnostic;
use crate::target::RegisterClass;
use crate::yaml::Fault;

pub use bank::{Bank, BankId};
use bank::{BankEntry, bank_named};
pub use form::{LoweringPattern, OperandSlot, PatternLine, PatternOperand, Placeholder};

const MAX_BANKS: usize = 32;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LoweringSection {
    /// The kinds of register that patterns speak of.
    banks: IndexMap<String, BankEntry>,
    /// The bank that holds each kind of value.
    homes: Homes<String>,
    /// A function whose matrix sums take no more words than this keeps them in the `data` bank.
    #[serde(default)]
    sums_in_data: u32,
    spaces: Spaces,
    /// From a signature, such as `v = add v|imm, v`, to lines of MIR. `null` withdraws an inherited one.
    patterns: IndexMap<String, Option<String>>,
    /// How LLVM IR spells a matrix product, by any name. `null` withdraws an inherited one.
    #[serde(default)]
    intrinsics: IndexMap<String, Option<Intrinsic>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Intrinsic {
    /// The element type, as a workload names it.
    pub element: String,
    /// The words of each factor that one call takes; they are repeated to fill `factor`.
    pub words: std::num::NonZeroU8,
    /// The IR types, such as `<4 x half>`.
    pub factor: String,
    pub sums: String,
    /// The callee and its arguments, with `%a`, `%b` and `%c` for the factors and the addend.
    pub call: String,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Homes<T> {
    /// An integer that is the same in all threads.
    pub uniform: T,
    /// Any other integer.
    pub integer: T,
    pub data: T,
    /// The sums of a matrix product.
    pub sum: T,
    /// What is loaded from shared memory only to be a factor.
    pub factor: T,
    pub uniform_pointer: T,
    pub pointer: T,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spaces {
    pub global: Addressing,
    pub shared: Addressing,
    pub constant: Addressing,
    pub private: Addressing,
    /// LLVM's number for the space that parameters are read from.
    pub parameters: u32,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Addressing {
    /// LLVM's number for the address space.
    pub number: u32,
    /// Whether an address is a plain integer counted from 0, and not a pointer.
    #[serde(default)]
    pub narrow: bool,
    /// An instruction's own offset is less than this.
    pub offsets: std::num::NonZeroU32,
}

#[derive(Clone, Debug)]
pub struct Lowering {
    banks: IndexMap<String, Bank>,
    pub homes: Homes<BankId>,
    pub sums_in_data: u32,
    pub spaces: Spaces,
    pub intrinsics: Vec<Intrinsic>,
    forms: FxHashMap<String, Vec<LoweringPattern>>,
}

impl Lowering {
    pub(super) fn new(section: LoweringSection, registers: &Registers) -> Result<Self, Fault> {
        if section.banks.len() > MAX_BANKS {
            return Err(Fault::new(
                &["lowering", "banks"],
                Diagnostic::limit(format!("the limit is {MAX_BANKS} banks")),
            ));
        }
        let mut banks = IndexMap::new();
        for (name, entry) in &section.banks {
            let bank = entry.resolve(registers).map_err(|error| Fault::new(&["lowering", "banks", name], error))?;
            banks.insert(name.clone(), bank);
        }
        let home = |key, name| bank_named(&banks, name).map_err(|error| Fault::new(&["lowering", "homes", key], error));
        let named = &section.homes;
        let homes = Homes {
            uniform: home("uniform", &named.uniform)?,
            integer: home("integer", &named.integer)?,
            data: home("data", &named.data)?,
            sum: home("sum", &named.sum)?,
            factor: home("factor", &named.factor)?,
            uniform_pointer: home("uniform_pointer", &named.uniform_pointer)?,
            pointer: home("pointer", &named.pointer)?,
        };
        let mut forms = FxHashMap::<String, Vec<LoweringPattern>>::default();
        for (signature, code) in &section.patterns {
            let Some(code) = code else { continue };
            let (operation, form) = LoweringPattern::parse(signature, code, &banks, registers)
                .map_err(|error| Fault::new(&["lowering", "patterns", signature], error))?;
            forms.entry(operation).or_default().push(form);
        }
        let intrinsics = section.intrinsics.into_values().flatten().collect();
        Ok(Self { banks, homes, sums_in_data: section.sums_in_data, spaces: section.spaces, intrinsics, forms })
    }

    pub fn bank(&self, id: BankId) -> &Bank {
        &self.banks[usize::from(id.0)]
    }

    /// What MIR calls a class of one of the banks.
    pub fn class_name(&self, class: RegisterClass) -> Option<&str> {
        let mut named = self.banks.values().flat_map(|bank| bank.classes.iter().zip(&bank.class_names));
        named.find(|&(&known, _)| known == class).map(|(_, name)| name.as_str())
    }

    pub fn bank_name(&self, id: BankId) -> &str {
        self.banks.get_index(id.0.into()).expect("an id is a position among the banks").0
    }

    /// The forms of an operation. One such as `load_shared` that has none takes those of `load`.
    pub fn forms(&self, operation: &str) -> &[LoweringPattern] {
        let general = || self.forms.get(operation.split_once('_')?.0);
        self.forms.get(operation).or_else(general).map_or(&[], Vec::as_slice)
    }
}
