//! The classes of instruction that a directive names.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::inline_asm;
use crate::diagnostic::{Diagnostic, Result};
use crate::profile::IglpProfile;
use crate::program::{Function, InstId, Instruction};
use crate::target::{Class, Target, Traits};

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

/// Other names for a mask: `none`, the bit of later releases, and those that the other families' users would reach for.
const SYNONYMS: [(&str, SchedGroupMask); 5] = [
    ("none", SchedGroupMask::empty()),
    ("wmma", SchedGroupMask::MFMA),
    ("matrix", SchedGroupMask::MFMA),
    ("exp", SchedGroupMask::TRANS),
    ("lds_dma", SchedGroupMask::LDS_DMA),
];

impl SchedGroupMask {
    /// Each wide bit, with the narrower ones that it covers.
    pub const FAMILIES: [(Self, Self); 3] = [
        (Self::ALU, Self::VALU.union(Self::SALU).union(Self::MFMA).union(Self::TRANS)),
        (Self::VMEM, Self::VMEM_READ.union(Self::VMEM_WRITE)),
        (Self::DS, Self::DS_READ.union(Self::DS_WRITE)),
    ];

    /// Only some releases have this bit, so it is not among [`Self::all`].
    pub const LDS_DMA: Self = Self(0x800);

    /// The bits that a release has.
    pub fn known(profile: &IglpProfile) -> Self {
        if profile.lds_dma_bit { Self::all() | Self::LDS_DMA } else { Self::all() }
    }

    /// What the instruction, which is not a bundle, is by its encoding and its effects.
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

    /// The bits that the instruction or, of a bundle, every member has.
    pub fn of_bundle(function: &Function, id: InstId) -> Self {
        function.unbundled(&id).iter().fold(Self::all(), |bits, &member| bits & Self::of(&function[member]))
    }

    /// Each bit that, on its own, takes the instruction in the target's release. It is not a bundle.
    pub fn taking(target: &Target, function: &Function, instruction: &Instruction) -> Self {
        let profile = &target.profile.iglp;
        if profile.classifies_inline_asm && instruction.class() == Class::InlineAsm {
            inline_asm::guess_mask(&target.registers, function, instruction)
        } else if profile.lds_dma_bit && instruction.is(Traits::LDS_DMA) {
            Self::of(instruction) | Self::DS | Self::LDS_DMA
        } else if !profile.alu_masks_reject_memory {
            // The very bits that would turn it down take it.
            Self::of(instruction) | Self::vetoes(profile, instruction)
        } else {
            Self::of(instruction)
        }
    }

    /// Whether a group with this mask can take the instruction or, of a bundle, every member.
    /// Models `SchedGroup::canAddSU` and `canAddMI` (AMDGPUIGroupLP.cpp).
    pub fn can_add(self, target: &Target, function: &Function, id: InstId) -> bool {
        let admits = |member| self.admits(&target.profile.iglp, Self::taking(target, function, member), member);
        function.unbundled(&id).iter().all(|&member| admits(&function[member]))
    }

    /// The same for one instruction, which `bits` take.
    pub(super) fn admits(self, profile: &IglpProfile, bits: Self, instruction: &Instruction) -> bool {
        self.intersects(bits)
            && !(profile.alu_masks_reject_memory && self.intersects(Self::vetoes(profile, instruction)))
    }

    /// The bits whose presence in a mask keeps the instruction out.
    ///
    /// In LLVM's chain of tests, the first kind of ALU that the mask and the instruction share gives the answer. So
    /// `valu|vmem` turns down an LDS DMA, which is a VALU that loads.
    fn vetoes(profile: &IglpProfile, instruction: &Instruction) -> Self {
        let mut vetoes = Self::empty();
        if instruction.is(Traits::LOAD | Traits::STORE) {
            if instruction.is(Traits::VALU) {
                let is_set_apart = profile.lds_dma_bit && instruction.is(Traits::LDS_DMA);
                vetoes |= if is_set_apart { Self::ALU } else { Self::ALU | Self::VALU };
            }
            if instruction.is(Traits::SALU) {
                vetoes |= Self::ALU | Self::SALU;
            }
        }
        vetoes
    }

    /// What a `sched_barrier` with this mask holds in place.
    /// Models `IGroupLPDAGMutation::invertSchedBarrierMask` (AMDGPUIGroupLP.cpp).
    pub fn held(self, profile: &IglpProfile) -> Self {
        let known = Self::known(profile);
        let mut held = known - self;
        for (wide, narrow) in Self::FAMILIES {
            let narrow = if wide == Self::ALU { narrow } else { narrow | (known & Self::LDS_DMA) };
            // What one bit lets across, no other bit that also matches it may hold.
            if !held.contains(wide) {
                held -= narrow;
            } else if !held.contains(narrow) {
                held -= wide;
            }
        }
        held
    }

    /// The bits that a release ignores.
    pub fn stray_bits(self, profile: &IglpProfile) -> u32 {
        (self - Self::known(profile)).bits()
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
        let unnamed = (*self - Self::all()).bits();
        let parts: Vec<String> = names.chain((unnamed != 0).then(|| format!("{unnamed:#x}"))).collect();
        formatter.pad(&if parts.is_empty() { "none".to_owned() } else { parts.join("|") })
    }
}
