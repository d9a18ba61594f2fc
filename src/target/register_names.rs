//! A target's registers, as MIR names them.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{FileId, FileKind, Lanes, Pattern, PhysicalRegister, RegisterClass, RegisterFile};
use crate::diagnostic::Diagnostic;
use crate::yaml::Fault;

const MAX_FILE_SIZE: u16 = 4096;
const MAX_FILES: usize = 4;
const MAX_SPECIAL: usize = 1024;

/// Register files, and the names that MIR gives to registers, their classes and their parts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RegistersSection {
    files: IndexMap<String, FileEntry>,
    /// The first that matches a class's name describes it.
    classes: Vec<ClassRule>,
    /// Subregister indices; `#` stands for a register's position in its tuple.
    #[serde(default)]
    subregisters: IndexMap<String, HalfRange>,
    /// Registers outside the files, each with its named parts, if any.
    #[serde(default)]
    special: IndexMap<String, Vec<String>>,
    /// Registers that are never allocated.
    #[serde(default)]
    reserved: Pattern,
    /// Registers that always read the same, and so make no dependences.
    #[serde(default)]
    constant: Pattern,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FileEntry {
    kind: FileKind,
    /// How many registers an instruction can name.
    count: u16,
    /// The spellings of a register, in which `#` stands for its number. The first is of a whole one.
    names: IndexMap<String, HalfRange>,
    /// Whether a pair is of every other register, such as 0 and 2. The count must then be a multiple of four.
    #[serde(default)]
    pairs_skip: bool,
}

/// A run of register halves.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Part")]
struct HalfRange {
    #[serde(default)]
    offset: u8,
    halves: u8,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClassRule {
    #[serde(rename = "match")]
    pattern: Pattern,
    file: String,
    /// A second file that serves as well.
    alternative: Option<String>,
    /// The size. Without it, the first number in the name is the size in bits, 16 to a half.
    halves: Option<u8>,
    /// What a tuple's first number is a multiple of, if the tuple is that long.
    alignment: Option<u8>,
}

/// Models `TargetRegisterInfo` (TargetRegisterInfo.h), with half a register as the register unit.
#[derive(Clone, Debug)]
pub struct Registers {
    pub files: Vec<RegisterFile>,
    section: RegistersSection,
    /// In ascending order, each whole before its parts.
    special: Vec<(String, PhysicalRegister)>,
    reserved: Vec<PhysicalRegister>,
    constant: Vec<PhysicalRegister>,
    unit_count: u16,
}

impl Registers {
    pub(super) fn new(section: RegistersSection) -> Result<Self, Fault> {
        section.validate()?;
        let mut next = 0;
        let mut files = Vec::new();
        for (name, file) in &section.files {
            let FileEntry { kind, count, pairs_skip, .. } = *file;
            files.push(RegisterFile { name: name.clone(), kind, count, first: next, pairs_skip });
            next += 2 * file.count;
        }
        let mut special = Vec::new();
        for (name, parts) in &section.special {
            let whole = PhysicalRegister { first: next, halves: 2 * parts.len().max(1) as u16 };
            special.push((name.clone(), whole));
            let part = |(name, first): (&String, u16)| (name.clone(), PhysicalRegister { first, halves: 2 });
            special.extend(parts.iter().zip((next..).step_by(2)).map(part));
            next += whole.halves;
        }
        let matching = |pattern: &Pattern| {
            special.iter().filter(|(name, _)| pattern.matches(name)).map(|&(_, register)| register).collect()
        };
        let reserved = matching(&section.reserved);
        let constant = matching(&section.constant);
        Ok(Self { files, section, special, reserved, constant, unit_count: next })
    }

    /// One more than the highest half that a [`PhysicalRegister`] covers.
    pub fn unit_count(&self) -> usize {
        self.unit_count.into()
    }

    pub fn class(&self, name: &str) -> Option<RegisterClass> {
        let (position, rule) = self.section.classes.iter().enumerate().find(|(_, rule)| rule.pattern.matches(name))?;
        let halves = rule.halves.or_else(|| {
            let bits = name.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())?;
            u8::try_from(bits.parse::<u32>().ok()?.div_ceil(16)).ok()
        })?;
        if !(1..=Lanes::BITS).contains(&halves.into()) {
            return None;
        }
        Some(RegisterClass {
            file: self.file_named(&rule.file).expect("a class rule names a file"),
            alternative: rule.alternative.as_deref().and_then(|name| self.file_named(name)),
            halves,
            rule: u8::try_from(position).unwrap_or(u8::MAX),
            alignment: rule.alignment.unwrap_or(1).clamp(1, halves.div_ceil(2).next_power_of_two()),
        })
    }

    pub fn file(&self, id: FileId) -> &RegisterFile {
        &self.files[usize::from(id.0)]
    }

    pub fn file_named(&self, name: &str) -> Option<FileId> {
        self.files.iter().position(|file| file.name == name).map(|position| FileId(position as u8))
    }

    /// Takes the name without its `$`.
    pub fn physical(&self, name: &str) -> Option<PhysicalRegister> {
        self.single(name).or_else(|| self.tuple(name))
    }

    /// A name such as `vgpr0_vgpr1_vgpr2`, of which the ends and the length say all.
    fn tuple(&self, name: &str) -> Option<PhysicalRegister> {
        let first = self.single(name.split_once('_')?.0)?;
        let last = self.single(name.rsplit_once('_')?.1)?;
        let halves = 2 * (1 + memchr::memchr_iter(b'_', name.as_bytes()).count());
        let is_run = first.units().start + halves == last.units().end && self.file_of(first) == self.file_of(last);
        is_run.then_some(PhysicalRegister { first: first.first, halves: halves as u16 })
    }

    fn single(&self, name: &str) -> Option<PhysicalRegister> {
        let in_file = self.section.files.values().zip(&self.files).find_map(|(entry, file)| {
            let (start, halves) = spelt(&entry.names, name)?;
            let start = 2 * u32::from(file.place(u16::try_from(start / 2).ok()?)) + start % 2;
            (start + halves <= 2 * u32::from(file.count))
                .then(|| PhysicalRegister { first: file.first + start as u16, halves: halves as u16 })
        });
        in_file.or_else(|| self.special.iter().find(|(known, _)| known == name).map(|&(_, register)| register))
    }

    pub fn subregister(&self, name: &str) -> Option<Lanes> {
        let lanes = |name: &str| {
            let (start, halves) = spelt(&self.section.subregisters, name)?;
            (start + halves <= Lanes::BITS).then(|| (Lanes::MAX >> (Lanes::BITS - halves)) << start)
        };
        lanes(name).or_else(|| name.split('_').try_fold(0, |all, piece| Some(all | lanes(piece)?)))
    }

    /// The name without its `$`.
    pub fn name(&self, register: PhysicalRegister) -> String {
        self.exact_name(register).unwrap_or_else(|| {
            let firsts = register.units().step_by(2).map(|unit| unit as u16 & !1);
            let names = firsts.filter_map(|first| self.exact_name(PhysicalRegister { first, halves: 2 }));
            names.collect::<Vec<_>>().join("_")
        })
    }

    fn exact_name(&self, register: PhysicalRegister) -> Option<String> {
        let Some(FileId(file)) = self.file_of(register) else {
            return self.special.iter().find(|&&(_, known)| known == register).map(|(name, _)| name.clone());
        };
        let start = register.first - self.files[usize::from(file)].first;
        let fits = |part: &HalfRange| u16::from(part.offset) == start % 2 && u16::from(part.halves) == register.halves;
        let (spelling, _) = self.section.files[usize::from(file)].names.iter().find(|(_, part)| fits(part))?;
        Some(spelling.replace('#', &self.files[usize::from(file)].number_of(register).to_string()))
    }

    /// None for a special register.
    pub fn file_of(&self, register: PhysicalRegister) -> Option<FileId> {
        let position = self.files.iter().position(|file| register.first < file.first + 2 * file.count)?;
        Some(FileId(position as u8))
    }

    /// The run of `halves` that starts at a file's register number `index`.
    pub fn at(&self, file: FileId, index: u16, halves: u16) -> PhysicalRegister {
        let file = self.file(file);
        PhysicalRegister { first: file.first.saturating_add(file.place(index).saturating_mul(2)), halves }
    }

    pub fn is_reserved(&self, register: PhysicalRegister) -> bool {
        self.reserved.iter().any(|reserved| reserved.overlaps(register))
    }

    /// As `vcc_lo` is of `vcc`.
    pub fn is_part_of_special(&self, register: PhysicalRegister) -> bool {
        self.file_of(register).is_none()
            && self.special.iter().any(|&(_, whole)| whole != register && whole.contains(register))
    }

    pub fn is_constant(&self, register: PhysicalRegister) -> bool {
        self.constant.iter().any(|constant| constant.overlaps(register))
    }
}

/// The first half and the length that a name stands for.
fn spelt(spellings: &IndexMap<String, HalfRange>, name: &str) -> Option<(u32, u32)> {
    let start = name.bytes().position(|byte| byte.is_ascii_digit()).unwrap_or(name.len());
    let (prefix, rest) = name.split_at(start);
    let (digits, suffix) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    for (spelling, part) in spellings {
        let is_numbered = spelling.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('#')) == Some(suffix);
        let number = match digits.parse::<u16>() {
            Ok(number) if is_numbered => number,
            _ if !is_numbered && spelling == name => 0,
            _ => continue,
        };
        return Some((2 * u32::from(number) + u32::from(part.offset), part.halves.into()));
    }
    None
}

impl RegistersSection {
    fn validate(&self) -> Result<(), Fault> {
        let refuse = |path: &[&str], message: String| {
            Err(Fault::new(&[&["registers"], path].concat(), Diagnostic::new(message)))
        };
        if !(1..=MAX_FILES).contains(&self.files.len()) {
            return refuse(&["files"], format!("a target has from 1 to {MAX_FILES} register files"));
        }
        if self.special.values().map(|parts| parts.len().max(1)).sum::<usize>() > MAX_SPECIAL {
            return refuse(&["special"], format!("a target has at most {MAX_SPECIAL} special registers"));
        }
        let is_empty = |parts: &IndexMap<String, HalfRange>| parts.values().any(|part| part.halves == 0);
        for (name, file) in &self.files {
            if !(1..=MAX_FILE_SIZE).contains(&file.count) {
                return refuse(&["files", name, "count"], format!("a file has from 1 to {MAX_FILE_SIZE} registers"));
            }
            if file.pairs_skip && file.count % 4 != 0 {
                return refuse(&["files", name, "count"], "where pairs skip, the count is a multiple of 4".into());
            }
            if is_empty(&file.names) {
                return refuse(&["files", name, "names"], "`halves` must be 1 or more".into());
            }
        }
        if is_empty(&self.subregisters) {
            return refuse(&["subregisters"], "`halves` must be 1 or more".into());
        }
        for (position, rule) in self.classes.iter().enumerate() {
            let mut named = std::iter::once(&rule.file).chain(&rule.alternative);
            if let Some(file) = named.find(|file| !self.files.contains_key(*file)) {
                let error = Diagnostic::unknown("register file", file, self.files.keys().map(String::as_str));
                return Err(Fault::new(&["registers", "classes", &position.to_string()], error));
            }
        }
        Ok(())
    }
}
