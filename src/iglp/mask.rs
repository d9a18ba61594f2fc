//! The classes of instruction that a directive names.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::profile::IglpProfile;
use crate::program::{Function, InstId, Instruction};
use crate::target::{Class, Traits};

/// A directive's mask operand, with any bits that LLVM ignores. Models `SchedGroupMask` (AMDGPUIGroupLP.cpp).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SchedGroupMask(u32);

bitflags::bitflags! {
    impl SchedGroupMask: u32 {
        const ALU = 0x1;
        const VALU = 0x2;
        const SALU = 0x4;
        const MFMA = 0x8;
        const VMEM = 0x10;
        const VMEM_READ = 0x20;
        const VMEM_WRITE = 0x40;
        const DS = 0x80;
        const DS_READ = 0x100;
        const DS_WRITE = 0x200;
        const TRANS = 0x400;
    }
}

/// Other names for a mask: `none`, and those that the other families' users would reach for.
const SYNONYMS: [(&str, SchedGroupMask); 4] = [
    ("none", SchedGroupMask::empty()),
    ("wmma", SchedGroupMask::MFMA),
    ("matrix", SchedGroupMask::MFMA),
    ("exp", SchedGroupMask::TRANS),
];

impl SchedGroupMask {
    /// Each wide bit, with the narrower ones that it covers.
    pub const FAMILIES: [(Self, Self); 3] = [
        (Self::ALU, Self::VALU.union(Self::SALU).union(Self::MFMA).union(Self::TRANS)),
        (Self::VMEM, Self::VMEM_READ.union(Self::VMEM_WRITE)),
        (Self::DS, Self::DS_READ.union(Self::DS_WRITE)),
    ];

    /// Every bit that matches the instruction, which is not a bundle.
    pub fn of(instruction: &Instruction) -> Self {
        if instruction.is(Traits::META) {
            return Self::empty();
        }
        let traits = instruction.traits | traits_of_class(instruction);
        let is = |any: Traits| traits.intersects(any);
        let loads = is(Traits::LOAD);
        let stores = is(Traits::STORE);
        let matrix = is(Traits::MFMA | Traits::WMMA);
        let trans = is(Traits::TRANS);
        let vmem = is(Traits::BUFFER | Traits::IMAGE | Traits::FLAT);
        let ds = is(Traits::DS);
        let computes = !loads && !stores;
        let tests = [
            (Self::ALU, computes && (matrix || trans || is(Traits::VALU | Traits::SALU))),
            (Self::VALU, computes && is(Traits::VALU) && !matrix && !trans),
            (Self::SALU, computes && is(Traits::SALU)),
            (Self::MFMA, matrix),
            (Self::VMEM, vmem),
            (Self::VMEM_READ, vmem && loads),
            (Self::VMEM_WRITE, vmem && stores),
            (Self::DS, ds),
            (Self::DS_READ, ds && loads),
            (Self::DS_WRITE, ds && stores),
            (Self::TRANS, trans),
        ];
        tests.into_iter().filter_map(|(bit, holds)| holds.then_some(bit)).collect()
    }

    /// The bits that the instruction or, of a bundle, every member has. In every release a mask of one bit goes by these.
    pub fn of_bundle(function: &Function, id: InstId) -> Self {
        function.unbundled(&id).iter().fold(Self::all(), |bits, &member| bits & Self::of(&function[member]))
    }

    /// Whether a group with this mask can take the instruction or, of a bundle, every member.
    /// Models `SchedGroup::canAddSU` (AMDGPUIGroupLP.cpp).
    pub fn can_add(self, profile: &IglpProfile, function: &Function, id: InstId) -> bool {
        let admits = |member: &Instruction| self.admits(profile, Self::of(member), member);
        function.unbundled(&id).iter().all(|&member| admits(&function[member]))
    }

    /// The same for one instruction, whose bits are known. Models `SchedGroup::canAddMI` (AMDGPUIGroupLP.cpp).
    pub(super) fn admits(self, profile: &IglpProfile, bits: Self, instruction: &Instruction) -> bool {
        self.intersects(bits) && !(profile.alu_masks_reject_memory && self.intersects(Self::vetoes(instruction)))
    }

    /// The bits whose presence in a mask keeps the instruction out.
    ///
    /// In LLVM's chain of tests, the first kind of ALU that the mask and the instruction share gives the answer. So
    /// `valu|vmem` turns down an LDS DMA, which is a VALU that loads.
    fn vetoes(instruction: &Instruction) -> Self {
        let mut vetoes = Self::empty();
        if instruction.is(Traits::LOAD | Traits::STORE) {
            if instruction.is(Traits::VALU) {
                vetoes |= Self::ALU | Self::VALU;
            }
            if instruction.is(Traits::SALU) {
                vetoes |= Self::ALU | Self::SALU;
            }
        }
        vetoes
    }

    /// What a `sched_barrier` with this mask holds in place.
    /// Models `IGroupLPDAGMutation::invertSchedBarrierMask` (AMDGPUIGroupLP.cpp).
    pub fn held(self) -> Self {
        let mut held = self.complement();
        for (wide, narrow) in Self::FAMILIES {
            // What one bit lets across, no other bit that also matches it may hold.
            if self.contains(wide) {
                held -= narrow;
            } else if self.intersects(narrow) {
                held -= wide;
            }
        }
        held
    }

    /// The bits that LLVM 22 ignores.
    pub fn stray_bits(self) -> u32 {
        self.bits() & !Self::all().bits()
    }

    /// Reads names, hexadecimal and decimal numbers, joined by `|`.
    pub fn parse(text: &str) -> Result<Self> {
        text.split('|').map(|part| Self::parse_one(&part.trim().to_ascii_lowercase().replace('-', "_"))).collect()
    }

    fn parse_one(word: &str) -> Result<Self> {
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u32::from_str_radix(hex, 16));
            let invalid = |_| Diagnostic::new(format!("the mask `{word}` is not a 32-bit number"));
            return number.map(Self::from_bits_retain).map_err(invalid);
        }
        let own = Self::all().iter_names().map(|(name, mask)| (name.to_ascii_lowercase(), mask));
        let names: Vec<_> = own.chain(SYNONYMS.map(|(name, mask)| (name.to_owned(), mask))).collect();
        let found = names.iter().find(|(name, _)| name == word).map(|&(_, mask)| mask);
        found.ok_or_else(|| Diagnostic::unknown("mask", word, names.iter().map(|(name, _)| name.as_str())))
    }
}

/// Stands in for AMDGPU's encodings on an opcode that has none, so that masks work on every target.
fn traits_of_class(instruction: &Instruction) -> Traits {
    let encodings = Traits::VALU | Traits::SALU | Traits::DS | Traits::BUFFER | Traits::IMAGE | Traits::FLAT;
    if instruction.is(encodings) {
        return Traits::empty();
    }
    match instruction.class() {
        Class::Matrix => Traits::MFMA,
        Class::Valu => Traits::VALU,
        Class::Trans => Traits::TRANS,
        Class::Salu => Traits::SALU,
        Class::DsRead => Traits::DS | Traits::LOAD,
        Class::DsWrite => Traits::DS | Traits::STORE,
        Class::VmemRead => Traits::FLAT | Traits::LOAD,
        Class::VmemWrite => Traits::FLAT | Traits::STORE,
        _ => Traits::empty(),
    }
}

/// The form that [`SchedGroupMask::parse`] reads.
impl fmt::Display for SchedGroupMask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.iter_names().map(|(name, _)| name.to_ascii_lowercase());
        let stray = (self.stray_bits() != 0).then(|| format!("{:#x}", self.stray_bits()));
        let parts: Vec<String> = names.chain(stray).collect();
        formatter.pad(&if parts.is_empty() { "none".to_owned() } else { parts.join("|") })
    }
}
