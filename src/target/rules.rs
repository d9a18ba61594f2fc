//! Opcode rules: ordered patterns that give an opcode its class, traits, roles and timing.

use std::borrow::Cow;

use bitflags::Flags;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::timings::CompilerSection;
use super::{Class, NameList, Opcode, Pattern, Role, Traits};
use crate::yaml::Fault;

/// What holds for the opcodes that match. The first rule to set a field or mention a trait decides it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Rule")]
pub(super) struct OpcodeRule {
    #[serde(rename = "match")]
    pattern: Pattern,
    /// Opcodes that the rule leaves alone although they match.
    #[serde(default)]
    except: Pattern,
    class: Option<Class>,
    /// Traits that they have.
    #[serde(default)]
    traits: Traits,
    /// Traits that they lack, whatever a later rule says.
    #[serde(default)]
    without: Traits,
    /// What each explicit operand is for, definitions first.
    roles: Option<Vec<Role>>,
    /// Names from `compiler.timings`. An empty list leaves the opcode outside the model.
    timing: Option<NameList>,
    /// Rules for some of these opcodes, which come before this rule's own fields.
    #[serde(default)]
    cases: Vec<OpcodeRule>,
}

/// What replaces an opcode's own description where its operands meet a condition.
/// Models `SchedVariant` (TargetSchedule.td).
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Variant")]
pub(super) struct OpcodeVariant {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    when: VariantPredicate,
    class: Option<Class>,
    /// Traits that it then lacks.
    #[serde(default)]
    without: Traits,
    timing: NameList,
}

/// A test of an instruction's operands. Models `SchedPredicate` (TargetSchedule.td).
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schemars(rename = "Condition")]
pub enum VariantPredicate {
    /// The first operand is not a scalar register.
    VectorResult,
    /// Likewise, and it is wider than this many registers.
    VectorResultOver(u32),
    /// An explicit source is a register of the vector file.
    VectorSource,
    /// One of the operands at these positions is an immediate of at most `value`.
    AtMost { operands: Vec<usize>, value: i64 },
    /// It loads from this address space.
    LoadsFrom(u32),
    /// It stores to this address space.
    StoresTo(u32),
    /// The numbers of registers that it writes and reads lie within these bounds.
    Registers { results: [usize; 2], sources: [usize; 2] },
}

#[derive(Debug)]
pub(super) struct Rules {
    pub opcodes: Vec<OpcodeRule>,
    pub inline_asm: Vec<OpcodeRule>,
    pub variants: Vec<OpcodeVariant>,
    pub compiler: CompilerSection,
}

/// What the rules consulted so far have decided.
#[derive(Default)]
struct PartialOpcode<'a> {
    class: Option<Class>,
    traits: Traits,
    decided: Traits,
    roles: Option<&'a [Role]>,
    timing: Option<&'a NameList>,
}

impl<'a> PartialOpcode<'a> {
    /// The YAML reader bounds how deeply cases nest.
    fn consult(&mut self, rules: &'a [OpcodeRule], name: &str) {
        for rule in rules.iter().filter(|rule| rule.pattern.matches(name) && !rule.except.matches(name)) {
            self.consult(&rule.cases, name);
            self.class = self.class.or(rule.class);
            self.roles = self.roles.or(rule.roles.as_deref());
            self.timing = self.timing.or(rule.timing.as_ref());
            self.traits |= rule.traits - self.decided;
            self.decided |= rule.traits | rule.without;
        }
    }
}

impl Rules {
    /// `assembly` is the mnemonic in an inline assembly's text.
    pub fn resolve(&self, name: &str, assembly: Option<&str>) -> Opcode {
        let mut partial = PartialOpcode::default();
        if let Some(mnemonic) = assembly {
            partial.consult(&self.inline_asm, mnemonic);
        }
        partial.consult(&self.opcodes, name);
        // Side effects keep memory accesses from crossing an instruction of which nothing is known.
        let cautious = if partial.class.is_none() { Traits::SIDE_EFFECTS - partial.decided } else { Traits::empty() };
        Opcode {
            name: name.to_owned(),
            class: partial.class.unwrap_or(Class::Other),
            traits: partial.traits | cautious,
            roles: partial.roles.unwrap_or_default().to_vec(),
            timing: partial.timing.map(|names| self.compiler.combine(names)).unwrap_or_default(),
            known: partial.class.is_some(),
        }
    }

    pub fn variants<'a>(&'a self, plain: &'a Opcode) -> impl Iterator<Item = (&'a VariantPredicate, Opcode)> {
        self.variants.iter().filter(|variant| variant.pattern.matches(&plain.name)).map(|variant| {
            let class = variant.class.unwrap_or(plain.class);
            let traits = plain.traits - variant.without;
            (&variant.when, Opcode { class, traits, timing: self.compiler.combine(&variant.timing), ..plain.clone() })
        })
    }

    pub fn validate(&self) -> Result<(), Fault> {
        self.validate_list("opcodes", &self.opcodes)?;
        self.validate_list("inline_asm", &self.inline_asm)?;
        for (position, variant) in self.variants.iter().enumerate() {
            let blame = |error| Fault::new(&["variants", &position.to_string(), "timing"], error);
            self.compiler.check_names(&variant.timing).map_err(blame)?;
        }
        Ok(())
    }

    fn validate_list(&self, key: &str, rules: &[OpcodeRule]) -> Result<(), Fault> {
        for (position, rule) in rules.iter().enumerate() {
            if let Err(mut fault) = self.validate_rule(rule) {
                fault.path.splice(..0, [key.to_owned(), position.to_string()]);
                return Err(fault);
            }
        }
        Ok(())
    }

    fn validate_rule(&self, rule: &OpcodeRule) -> Result<(), Fault> {
        if let Some(names) = &rule.timing {
            self.compiler.check_names(names).map_err(|error| Fault::new(&["timing"], error))?;
        }
        self.validate_list("cases", &rule.cases)
    }
}

impl Traits {
    /// The names that target files use.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase())
    }
}

impl<'de> Deserialize<'de> for Traits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let named = |name: &String| {
            let flag = Self::FLAGS.iter().find(|flag| flag.name().eq_ignore_ascii_case(name));
            flag.map(|flag| *flag.value()).ok_or_else(|| {
                let valid = Self::all().names().collect::<Vec<_>>().join("`, `");
                D::Error::custom(format!("unknown variant `{name}`, expected one of `{valid}`"))
            })
        };
        NameList::deserialize(deserializer)?.0.iter().map(named).collect()
    }
}

impl JsonSchema for Traits {
    fn schema_name() -> Cow<'static, str> {
        "Traits".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let one = json_schema!({"enum": Self::all().names().collect::<Vec<_>>()});
        json_schema!({"anyOf": [one, {"type": "array", "items": one}]})
    }
}
