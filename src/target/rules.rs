//! Opcode rules: ordered patterns that give an opcode its class, traits, roles and timing.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::timings::CompilerSection;
use super::{Class, Opcode, Pattern, Role, Traits, Words};
use crate::yaml::Fault;

/// What holds for the opcodes that match. The first rule to set a field or mention a trait decides it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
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
    timing: Option<Words>,
    /// Rules for some of these opcodes, which come before this rule's own fields.
    #[serde(default)]
    cases: Vec<Rule>,
}

/// What replaces an opcode's own description where its operands meet a condition.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Variant {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    when: Condition,
    class: Option<Class>,
    /// Traits that it then lacks.
    #[serde(default)]
    without: Traits,
    timing: Words,
}

/// A test of an instruction's operands.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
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
    pub opcodes: Vec<Rule>,
    pub inline_asm: Vec<Rule>,
    pub variants: Vec<Variant>,
    pub compiler: CompilerSection,
}

#[derive(Default)]
struct Verdict<'a> {
    class: Option<Class>,
    traits: Traits,
    decided: Traits,
    roles: Option<&'a [Role]>,
    timing: Option<&'a Words>,
}

impl<'a> Verdict<'a> {
    /// The YAML reader bounds how deeply cases nest.
    fn consult(&mut self, rules: &'a [Rule], name: &str) {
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
        let mut verdict = Verdict::default();
        if let Some(mnemonic) = assembly {
            verdict.consult(&self.inline_asm, mnemonic);
        }
        verdict.consult(&self.opcodes, name);
        let cautious = if verdict.class.is_none() { Traits::SIDE_EFFECTS - verdict.decided } else { Traits::empty() };
        Opcode {
            name: name.to_owned(),
            class: verdict.class.unwrap_or(Class::Other),
            traits: verdict.traits | cautious,
            roles: verdict.roles.unwrap_or_default().to_vec(),
            timing: verdict.timing.map(|names| self.compiler.combine(names)).unwrap_or_default(),
            known: verdict.class.is_some(),
        }
    }

    pub fn variants<'a>(&'a self, plain: &'a Opcode) -> impl Iterator<Item = (&'a Condition, Opcode)> {
        self.variants.iter().filter(|variant| variant.pattern.matches(&plain.name)).map(|variant| {
            let (class, traits) = (variant.class.unwrap_or(plain.class), plain.traits - variant.without);
            (&variant.when, Opcode { class, traits, timing: self.compiler.combine(&variant.timing), ..plain.clone() })
        })
    }

    pub fn validate(&self) -> Result<(), Fault> {
        self.validate_list("opcodes", &self.opcodes)?;
        self.validate_list("inline_asm", &self.inline_asm)?;
        self.variants.iter().enumerate().try_for_each(|(position, variant)| {
            let blame = |error| Fault::new(&["variants", &position.to_string(), "timing"], error);
            self.compiler.check_names(&variant.timing).map_err(blame)
        })
    }

    fn validate_list(&self, key: &str, rules: &[Rule]) -> Result<(), Fault> {
        rules.iter().enumerate().try_for_each(|(position, rule)| {
            let own = rule.timing.iter().try_for_each(|names| self.compiler.check_names(names));
            let all = own.map_err(|error| Fault::new(&["timing"], error));
            all.and_then(|()| self.validate_list("cases", &rule.cases)).map_err(|mut fault| {
                fault.path.splice(..0, [key.to_owned(), position.to_string()]);
                fault
            })
        })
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
            Self::from_name(&name.to_ascii_uppercase()).ok_or_else(|| {
                let valid = Self::all().names().collect::<Vec<_>>().join("`, `");
                D::Error::custom(format!("unknown variant `{name}`, expected one of `{valid}`"))
            })
        };
        Words::deserialize(deserializer)?.0.iter().map(named).collect()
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
