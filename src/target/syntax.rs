//! How a target's assembly spells registers and instructions.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{NameList, Pattern, Registers, Role};
use crate::diagnostic::Diagnostic;
use crate::yaml::Fault;

/// The assembly language. A target without `forms` reads no assembly.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AssemblySyntax {
    /// What starts a comment, besides `//` and `/*`.
    pub comment: Option<char>,
    /// What parts two statements on one line.
    pub separator: Option<char>,
    /// What stands before a register's number, with the file that it names, or the stem of some special registers.
    pub prefixes: IndexMap<String, String>,
    /// What follows a register's number to name its low half, and its high half.
    pub halves: Option<[String; 2]>,
    /// The special registers whose name is not MIR's.
    pub special: IndexMap<String, String>,
    /// Modifiers that have no value, such as `offen`.
    pub flags: Vec<String>,
    /// Names that a modifier's value may be.
    pub constants: IndexMap<String, i64>,
    /// A branch's number counts words of this many bytes from the next instruction. Without it, it is an address.
    pub branch_word: Option<u8>,
    /// Whether an address is one operand, `displacement(index,base)`.
    pub joined_addresses: bool,
    /// Two operations in one instruction.
    pub dual: Option<DualSyntax>,
    /// The parts of an opcode's name that keep their lower case.
    pub encodings: Vec<String>,
    /// By name, in order: how a mnemonic becomes the one that its opcode is named after.
    pub spellings: IndexMap<String, Spelling>,
    /// By name, in order: the operands of each mnemonic, once it is respelt. All that match apply.
    pub forms: IndexMap<String, AssemblyForm>,
    /// The endings of opcodes that their mnemonics lack, each with the modifiers that are printed for it.
    pub endings: IndexMap<String, String>,
}

/// How two operations make one instruction.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DualSyntax {
    /// What stands between them.
    pub separator: String,
    /// How both opcodes start. In the name of the pair, `joint` replaces the second's.
    pub prefix: String,
    /// What joins the two names.
    pub joint: String,
}

/// Another way to write some mnemonics.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spelling {
    /// The mnemonics.
    #[serde(rename = "match")]
    pub pattern: Pattern,
    /// Parts of them, each with what it stands for. The first that is found is replaced. `$` marks the end.
    pub replace: IndexMap<String, String>,
    /// What the whole mnemonic stands for.
    pub means: Option<String>,
    /// It is read, but never printed.
    pub alias: bool,
}

/// What holds for the statements that meet every condition given.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AssemblyForm {
    /// The mnemonics.
    #[serde(rename = "match")]
    pub pattern: Pattern,
    /// Mnemonics that it leaves alone although they match.
    pub except: Pattern,
    /// A condition: there are this many operands.
    pub count: Option<usize>,
    /// A condition: one of these is a modifier, its value, or an operand.
    pub with: NameList,
    /// A condition: none of these is.
    pub without: NameList,
    /// A condition: the operands to which earlier forms gave these roles are registers.
    pub has: Vec<Role>,
    /// A condition: those with these roles are not.
    pub lacks: Vec<Role>,
    /// What each written operand is for. Any beyond these is read.
    pub operands: Option<Vec<Role>>,
    /// The opcode, where it is not the mnemonic in capitals.
    pub opcode: Option<String>,
    /// Is added to the opcode's name.
    pub suffix: String,
    /// It reads its results too.
    pub tied: bool,
    /// Its first operand names the first of this many registers.
    pub span: Option<u8>,
    /// Its first two operands are the ends of a run of registers.
    pub run: bool,
    /// The registers that it reads without naming them, as MIR names them.
    pub reads: NameList,
    /// Those that it writes.
    pub writes: NameList,
    /// The modifiers that MIR has as operands after those with roles, each with its default.
    pub fields: IndexMap<String, i64>,
    /// The modifiers that make up one immediate, each with its bits. Those left out are all ones.
    pub packed: IndexMap<String, u32>,
    /// The same, for the counters that `hazards.waits` gives the opcode.
    pub counters: bool,
    /// Where it branches to, if not to a label of its function.
    pub destination: Option<Destination>,
    /// It fills the gap after a function.
    pub padding: bool,
}

/// Where a branch may lead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    /// To a label of its function.
    #[default]
    Label,
    /// To a label, or to another function.
    LabelOrFunction,
    /// To the address in a register.
    Register,
    /// Out of its function.
    Exit,
}

impl AssemblySyntax {
    /// Refuses a name that is no register of the target.
    pub(super) fn validate(&self, registers: &Registers) -> Result<(), Fault> {
        let check = |path: &[&str], name: &str| match registers.physical(name) {
            Some(_) => Ok(()),
            None => Err(Fault::new(path, Diagnostic::new(format!("unknown register `{name}`")))),
        };
        for (prefix, file) in self.prefixes.iter().filter(|(_, file)| registers.file_named(file).is_none()) {
            check(&["assembly", "prefixes", prefix], &format!("{file}0"))?;
        }
        for (spelt, name) in &self.special {
            check(&["assembly", "special", spelt], name)?;
        }
        for (form_name, form) in &self.forms {
            for name in form.reads.0.iter().chain(&form.writes.0) {
                check(&["assembly", "forms", form_name], name)?;
            }
        }
        Ok(())
    }

    /// The mnemonic that this one's opcode is named after.
    pub fn respell(&self, mnemonic: &str) -> String {
        let mut name = mnemonic.to_owned();
        for spelling in self.spellings.values() {
            if !spelling.pattern.matches(&name) {
                continue;
            }
            let replaced = spelling.replace.iter().find_map(|(from, to)| replace_part(&name, from, to));
            name = spelling.means.clone().or(replaced).unwrap_or(name);
        }
        name
    }

    /// The inverse of [`Self::respell`], without aliases.
    pub fn printed(&self, respelt: &str) -> String {
        let mut name = respelt.to_owned();
        for spelling in self.spellings.values().rev().filter(|spelling| !spelling.alias) {
            let mut candidates = spelling.replace.iter().filter_map(|(from, to)| replace_part(&name, to, from));
            name = candidates.find(|candidate| spelling.pattern.matches(candidate)).unwrap_or(name);
        }
        name
    }

    /// The forms that may apply to a respelt mnemonic.
    pub fn forms_of(&self, respelt: &str) -> Vec<&AssemblyForm> {
        self.forms.values().filter(|form| form.pattern.matches(respelt) && !form.except.matches(respelt)).collect()
    }
}

fn replace_part(name: &str, from: &str, to: &str) -> Option<String> {
    let to = to.trim_end_matches('$');
    match from.strip_suffix('$') {
        Some(ending) => Some(format!("{}{to}", name.strip_suffix(ending)?)),
        None => name.contains(from).then(|| name.replacen(from, to, 1)),
    }
}
