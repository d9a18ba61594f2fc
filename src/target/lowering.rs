//! How a kernel's abstract operations become instructions.

mod form;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{RegisterClass, Registers};
use crate::diagnostic::{self, Diagnostic};
use crate::yaml::Fault;

pub use form::{Form, Line, Piece, Placeholder, Slot};

const MAX_BANKS: usize = 32;
const MAX_WORDS: u8 = 16;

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

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BankEntry {
    /// The register class of one word.
    class: String,
    /// The class of several words, in which `#` stands for their size in bits.
    tuple: Option<String>,
    /// The most words in one register. Without `tuple` they share one of `class`, which has no parts.
    words: Option<u8>,
    /// How many 32-bit parts of a register a word takes.
    width: Option<u8>,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BankId(u8);

#[derive(Clone, Debug)]
pub struct Bank {
    /// The class of a register of one word, of two, and so on.
    pub classes: Vec<RegisterClass>,
    pub width: u8,
    /// Whether several words share a register that can only be written whole.
    pub is_packed: bool,
}

#[derive(Clone, Debug)]
pub struct Lowering {
    banks: IndexMap<String, Bank>,
    pub homes: Homes<BankId>,
    pub sums_in_data: u32,
    pub spaces: Spaces,
    pub intrinsics: Vec<Intrinsic>,
    forms: FxHashMap<String, Vec<Form>>,
}

impl Lowering {
    pub(super) fn new(section: LoweringSection, registers: &Registers) -> Result<Self, Fault> {
        if section.banks.len() > MAX_BANKS {
            return Err(Fault::new(&["lowering", "banks"], Diagnostic::new(format!("the limit is {MAX_BANKS} banks"))));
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
        let mut forms = FxHashMap::<String, Vec<Form>>::default();
        for (signature, code) in &section.patterns {
            let Some(code) = code else { continue };
            let (operation, form) = Form::parse(signature, code, &banks, registers)
                .map_err(|error| Fault::new(&["lowering", "patterns", signature], error))?;
            forms.entry(operation).or_default().push(form);
        }
        let intrinsics = section.intrinsics.into_values().flatten().collect();
        Ok(Self { banks, homes, sums_in_data: section.sums_in_data, spaces: section.spaces, intrinsics, forms })
    }

    pub fn bank(&self, id: BankId) -> &Bank {
        &self.banks[usize::from(id.0)]
    }

    pub fn bank_name(&self, id: BankId) -> &str {
        self.banks.get_index(id.0.into()).map_or("", |(name, _)| name)
    }

    /// The forms of an operation. One such as `load_shared` that has none takes those of `load`.
    pub fn forms(&self, operation: &str) -> &[Form] {
        let general = || self.forms.get(operation.split_once('_')?.0);
        self.forms.get(operation).or_else(general).map_or(&[], Vec::as_slice)
    }
}

fn bank_named(banks: &IndexMap<String, Bank>, name: &str) -> diagnostic::Result<BankId> {
    let found = banks.get_index_of(name).map(|position| BankId(position as u8));
    found.ok_or_else(|| Diagnostic::unknown("bank", name, banks.keys().map(String::as_str)))
}

impl BankEntry {
    fn resolve(&self, registers: &Registers) -> diagnostic::Result<Bank> {
        let (words, width) = (self.words.unwrap_or(1), self.width.unwrap_or(1));
        if !(1..=MAX_WORDS).contains(&words) || !(1..=2).contains(&width) {
            return Err(Diagnostic::new(format!("`words` must be from 1 to {MAX_WORDS}, and `width` 1 or 2")));
        }
        let class = |words: u8| {
            let tuple = self.tuple.as_ref().filter(|_| words > 1);
            let bits = 32 * u32::from(words * width);
            let name = tuple.map_or_else(|| self.class.clone(), |tuple| tuple.replace('#', &bits.to_string()));
            let parts = if tuple.is_some() { words * width } else { width };
            let found = registers.class(&name).filter(|class| class.size() >= parts.into());
            found.ok_or_else(|| Diagnostic::new(format!("`{name}` is not a register class of {parts} parts or more")))
        };
        let classes = (1..=words).map(class).collect::<diagnostic::Result<_>>()?;
        Ok(Bank { classes, width, is_packed: words > 1 && self.tuple.is_none() })
    }
}
