//! The names of registers: each looked up in the target once, and virtual ones numbered as llc numbers them.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::document::{field, mappings};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Register, VirtualId};
use crate::target::{Lanes, PhysicalRegister, RegisterClass, Target};

/// A bound on the tables that a register's number can make us allocate.
const MOST_VIRTUALS: usize = 1 << 22;

/// Models `PerTargetMIParsingState` (MIParser.h).
pub struct RegisterNameCache<'a> {
    pub target: &'a Target,
    classes: FxHashMap<&'a str, Option<RegisterClass>>,
    physicals: FxHashMap<&'a str, Option<PhysicalRegister>>,
    subregisters: FxHashMap<&'a str, Option<Lanes>>,
}

impl<'a> RegisterNameCache<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            classes: FxHashMap::default(),
            physicals: FxHashMap::default(),
            subregisters: FxHashMap::default(),
        }
    }

    pub fn class(&mut self, name: &'a str) -> Result<RegisterClass> {
        let class = *self.classes.entry(name).or_insert_with(|| self.target.registers.class(name));
        class.ok_or_else(|| self.unknown("register class", name))
    }

    pub fn physical(&mut self, name: &'a str) -> Result<PhysicalRegister> {
        let register = *self.physicals.entry(name).or_insert_with(|| self.target.registers.physical(name));
        register.ok_or_else(|| self.unknown("register", &format!("${name}")))
    }

    pub fn subregister(&mut self, name: &'a str) -> Result<Lanes> {
        let lanes = *self.subregisters.entry(name).or_insert_with(|| self.target.registers.subregister(name));
        lanes.ok_or_else(|| self.unknown("subregister", name))
    }

    fn unknown(&self, what: &str, name: &str) -> Diagnostic {
        Diagnostic::new(format!("{} has no {what} `{name}`", self.target.name))
            .help("if the MIR was made for another processor, name that one with --target")
    }
}

/// The virtual registers of one function.
///
/// llc numbers them in order of first mention, the `registers` table first. In a table that llc
/// printed this changes nothing, and the code repeats the classes, so such a table is not read.
/// Models `PerFunctionMIParsingState::getVRegInfo` (MIParser.cpp).
pub struct VRegTable<'a> {
    table: &'a str,
    /// Numbers below this one stand for themselves.
    unchanged: usize,
    renumbered: FxHashMap<&'a str, VirtualId>,
    /// A class without halves is one that has not been seen yet.
    pub classes: PrimaryMap<VirtualId, RegisterClass>,
}

impl<'a> VRegTable<'a> {
    pub fn new(table: &'a str) -> Result<Self> {
        let entries = memchr::memchr_iter(b'{', table.as_bytes()).count();
        let last = table.rsplit_once('{').and_then(|(_, entry)| field(entry, "id")?.parse::<usize>().ok());
        let is_dense = entries < MOST_VIRTUALS && last.is_some_and(|last| Some(last) == entries.checked_sub(1));
        let unchanged = if is_dense { entries } else { 0 };
        let classes = vec![RegisterClass::default(); unchanged].into();
        let mut virtuals = Self { table, unchanged, renumbered: FxHashMap::default(), classes };
        if !is_dense {
            for name in mappings(table).filter_map(|entry| field(entry, "id")) {
                virtuals.id(name)?;
            }
        }
        Ok(virtuals)
    }

    /// For text whose numbers are already the compiler's own.
    pub fn keeping_numbers() -> Self {
        Self { table: "", unchanged: MOST_VIRTUALS, renumbered: FxHashMap::default(), classes: PrimaryMap::new() }
    }

    pub fn id(&mut self, name: &'a str) -> Result<VirtualId> {
        let id = match name.parse::<usize>() {
            Ok(number) if number < self.unchanged => VirtualId::new(number),
            _ if self.classes.len() < MOST_VIRTUALS => *self.renumbered.entry(name).or_insert(self.classes.next_key()),
            _ => {
                let message = format!("a function may have at most {MOST_VIRTUALS} virtual registers");
                return Err(Diagnostic::limit(message));
            }
        };
        while !self.classes.is_valid(id) {
            self.classes.push(RegisterClass::default());
        }
        Ok(id)
    }

    /// The table's `preferred-register` entries. One that cannot be read is no more than a lost hint.
    pub fn preferences(&self, table: &'a str, names: &mut RegisterNameCache<'a>) -> BTreeMap<VirtualId, Register> {
        let known = |name: &str| {
            let number = name.parse().ok().filter(|&number| number < self.unchanged).map(VirtualId::new);
            number.or_else(|| self.renumbered.get(name).copied()).filter(|&id| self.classes.is_valid(id))
        };
        let preference = |sigil: usize| {
            let (_, entry) = table.get(..sigil)?.rsplit_once('{')?;
            let (kind, name) = table.get(sigil..)?.split('\'').next()?.split_at_checked(1)?;
            let register = match kind {
                "$" => Register::Physical(names.physical(name).ok()?),
                _ => Register::Virtual(known(name)?),
            };
            Some((known(field(entry, "id")?)?, register))
        };
        memchr::memchr2_iter(b'$', b'%', table.as_bytes()).filter_map(preference).collect()
    }

    /// A register's class, from the table if the code did not give it.
    pub fn class(&mut self, id: VirtualId, names: &mut RegisterNameCache<'a>) -> Result<RegisterClass> {
        if self.classes[id].halves == 0 {
            for entry in mappings(std::mem::take(&mut self.table)) {
                if let (Some(name), Some(class)) =
                    (field(entry, "id"), field(entry, "class").filter(|&class| class != "_"))
                {
                    let listed = self.id(name)?;
                    self.classes[listed] = names.class(class)?;
                }
            }
        }
        if self.classes[id].halves > 0 {
            return Ok(self.classes[id]);
        }
        let name = self
            .renumbered
            .iter()
            .find(|entry| *entry.1 == id)
            .map_or(id.index().to_string(), |entry| (*entry.0).into());
        Err(Diagnostic::new(format!("%{name} has no register class"))
            .help(format!("write `%{name}:CLASS` where it is defined")))
    }
}
