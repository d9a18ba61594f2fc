//! A function's limits on waves and registers, as LLVM 22 derives them from its attributes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Attributes;
use crate::target::{Accumulators, FileId, FileKind, OccupancyModel, PhysicalRegister, Target};

/// The value that lifts an attribute's limit on registers: LLVM ignores or clamps what no file holds. A limit of 0 will
/// not do, since LLVM 22 raises that only to the fewest that the function can have.
pub const NO_REGISTER_LIMIT: &str = "1024";

/// Registers in use, by kind of file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// SGPRs, without the special ones such as VCC.
    pub scalar: u32,
    /// VGPRs, with those values that may live in either vector file.
    pub vector: u32,
    /// AGPRs.
    pub accumulator: u32,
}

/// What one function may use. Wave counts are per SIMD, and never zero.
///
/// Models the limits in `SIMachineFunctionInfo` (SIMachineFunctionInfo.h) and `GCNSubtarget` (GCNSubtarget.h).
#[derive(Clone, Debug)]
pub struct Budget {
    /// The allocator spills rather than go below this.
    pub min_waves: u32,
    /// Nothing is gained by going above this.
    pub max_waves: u32,
    /// What the scheduler starts by aiming for.
    pub occupancy: u32,
    /// What LDS and the workgroup's size allow.
    pub occupancy_ceiling: u32,
    /// The most vector registers, accumulators included if [`Self::unified`].
    pub max_vector: u32,
    pub max_scalar: u32,
    /// Whether accumulators come out of the vector registers.
    pub unified: bool,
    /// The most vector registers that any wave can have, accumulators included if [`Self::unified`].
    pub addressable_vector: u32,
    /// The size of the vector file alone.
    pub architected_vector: u32,
    /// Vector registers are granted in multiples of this.
    pub granule: u32,
    allocatable: Vec<u32>,
    available: Vec<u32>,
    reserved: Vec<PhysicalRegister>,
    model: OccupancyModel,
}

/// The numbers of an attribute such as `"1,256"`; none if it is absent or malformed.
fn numbers(attributes: &Attributes, name: &str) -> Vec<u32> {
    let Some(text) = attributes.named.get(name) else { return Vec::new() };
    text.split(',')
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
        .map(str::parse)
        .collect::<Result<_, _>>()
        .unwrap_or_default()
}

/// The fewest and most lanes in a workgroup. Models `AMDGPUSubtarget::getFlatWorkGroupSizes` (AMDGPUSubtarget.cpp).
pub(super) fn group_sizes(model: &OccupancyModel, attributes: &Attributes) -> [u32; 2] {
    let lanes = |name: &String| numbers(attributes, name).into_iter().reduce(u32::saturating_mul);
    let asked = match numbers(attributes, &model.attributes.group_size)[..] {
        [fewest, most] => Some([fewest, most]),
        _ => model.attributes.group_shape.iter().find_map(lanes).map(|lanes| [lanes; 2]),
    };
    let is_valid = |&[fewest, most]: &[u32; 2]| (1..=most).contains(&fewest) && most <= model.max_group_size;
    asked.filter(is_valid).unwrap_or([1, model.default_group_size])
}

/// The fewest and most waves. Models `AMDGPUSubtarget::getEffectiveWavesPerEU` (AMDGPUSubtarget.cpp).
fn wave_range(target: &Target, model: &OccupancyModel, attributes: &Attributes, sizes: [u32; 2]) -> (u32, u32) {
    let shared_bytes = numbers(attributes, &model.attributes.shared_bytes).first().copied();
    let fitting = model.waves_for_groups(shared_bytes.unwrap_or(0), sizes);
    let most = if target.profile.scheduler.groups_limit_waves { fitting } else { model.max_waves };
    let fewest = sizes[1].div_ceil(model.wave_size).div_ceil(model.simds).min(most);
    let asked = numbers(attributes, &model.attributes.waves);
    let low = asked.first().copied().unwrap_or(1);
    let high = asked.get(1).copied().unwrap_or(model.max_waves);
    // A request that the workgroup's size or its LDS rules out is dropped whole, upper bound too.
    let is_valid = (fewest..=most).contains(&low) && (low..=model.max_waves).contains(&high);
    if is_valid { (low, high.min(most)) } else { (fewest, most) }
}

impl Budget {
    /// The threads of the largest workgroup that a function's attributes allow.
    pub fn most_threads(target: &Target, attributes: &Attributes) -> u32 {
        let [_, most] = group_sizes(&target.occupancy, attributes);
        most
    }

    pub fn new(target: &Target, attributes: &Attributes) -> Self {
        let model = &target.occupancy.in_modes(|feature| attributes.has_feature(feature));
        let files = &target.registers.files;
        let sizes = group_sizes(model, attributes);
        let (min_waves, max_waves) = wave_range(target, model, attributes, sizes);
        let occupancy_ceiling = model.waves_for_groups(attributes.lds_bytes, sizes);
        let vector_file = files.iter().find(|file| file.kind == FileKind::Vector);
        let stated = attributes.occupancy.filter(|&waves| waves > 0);
        let mut budget = Self {
            min_waves,
            max_waves,
            occupancy: stated.map_or(occupancy_ceiling.min(max_waves), |waves| waves.min(model.max_waves)),
            occupancy_ceiling,
            max_vector: 0,
            max_scalar: 0,
            unified: matches!(model.accumulators, Accumulators::Unified(_)),
            addressable_vector: model.vector.per_wave,
            architected_vector: vector_file.map_or(0, |file| file.count.into()),
            granule: model.vector.granule,
            allocatable: Vec::new(),
            available: Vec::new(),
            reserved: attributes.reserved.clone(),
            model: model.clone(),
        };
        budget.max_vector = budget.most_vector(attributes);
        budget.max_scalar = budget.most_scalar(attributes);
        let (vector, accumulator) = budget.split_vector(attributes);
        for (position, file) in files.iter().enumerate() {
            let limit = match file.kind {
                FileKind::Scalar => budget.max_scalar,
                FileKind::Vector => vector,
                FileKind::Accumulator => accumulator,
            };
            let limit = limit.min(file.count.into());
            // llc keeps the last one back for copies even where the MIR does not say so.
            let spare = u32::from(target.allocation.spare.as_ref() == Some(&file.name));
            let registers = (0..limit.saturating_sub(spare) as u16)
                .map(|number| target.registers.at(FileId(position as u8), number, 2));
            budget.available.push(registers.filter(|&register| !budget.is_reserved(register)).count() as u32);
            budget.allocatable.push(limit);
        }
        budget
    }

    /// Models `GCNSubtarget::getMaxNumVGPRs` (GCNSubtarget.cpp).
    fn most_vector(&self, attributes: &Attributes) -> u32 {
        let most = self.vector_limit(self.min_waves);
        let asked = match numbers(attributes, &self.model.attributes.vector)[..] {
            // The request is for each of the two files.
            [asked] => asked.saturating_mul(1 + u32::from(self.unified)),
            _ => most,
        };
        asked.max(self.model.fewest_vector(self.max_waves)).min(most)
    }

    /// Models `GCNSubtarget::getMaxNumSGPRs` (GCNSubtarget.cpp).
    fn most_scalar(&self, attributes: &Attributes) -> u32 {
        let share = self.scalar_share(self.min_waves);
        let special = self.model.scalar.special;
        // A request that would break either bound on the waves is ignored.
        let valid = self.model.fewest_scalar(self.max_waves).max(special.saturating_add(1))..=share;
        let asked = numbers(attributes, &self.model.attributes.scalar).into_iter().find(|asked| valid.contains(asked));
        asked.unwrap_or(share).saturating_sub(special).min(self.scalar_limit(self.min_waves))
    }

    /// The most VGPRs and the most AGPRs. Models `GCNSubtarget::getMaxNumVectorRegs` (GCNSubtarget.cpp).
    fn split_vector(&self, attributes: &Attributes) -> (u32, u32) {
        let all = self.max_vector;
        let file = self.architected_vector;
        let alignment = match self.model.accumulators {
            Accumulators::Absent => return (all, 0),
            Accumulators::Separate => return (all, all),
            Accumulators::Unified(alignment) => alignment.get().into(),
        };
        let asked = numbers(attributes, &self.model.attributes.accumulators);
        let (fewest, most) = match asked.first() {
            Some(&fewest) => (fewest.min(file).next_multiple_of(alignment), asked.get(1).copied().unwrap_or(all)),
            // Without the attribute, the function may need AGPRs, so each file gets half.
            None => (all / 2, all / 2),
        };
        let vector = all.saturating_sub(fewest).min(file);
        (vector, (all - vector).min(most.max(fewest)))
    }

    /// One more than the highest register of a file that may be allocated.
    pub fn allocatable(&self, file: FileId) -> u32 {
        self.allocatable[usize::from(file.0)]
    }

    /// How many of those are not reserved: the count above which the scheduler sees excess pressure.
    pub fn available(&self, file: FileId) -> u32 {
        self.available[usize::from(file.0)]
    }

    /// Whether this function keeps a register for its stack, or the like.
    pub fn is_reserved(&self, register: PhysicalRegister) -> bool {
        self.reserved.iter().any(|reserved| reserved.overlaps(register))
    }

    /// What a usage takes from the SIMD's vector registers. Models `AMDGPU::getTotalNumVGPRs` (AMDGPUBaseInfo.cpp).
    pub fn vector_total(&self, usage: Usage) -> u32 {
        match self.model.accumulators {
            Accumulators::Unified(alignment) if usage.accumulator > 0 => {
                let alignment = alignment.get().into();
                usage.vector.div_ceil(alignment).saturating_mul(alignment).saturating_add(usage.accumulator)
            }
            _ => usage.vector.max(usage.accumulator),
        }
    }

    /// The waves that registers alone allow. Models `GCNRegPressure::getOccupancy` (GCNRegPressure.h).
    pub fn waves(&self, usage: Usage) -> u32 {
        self.scalar_waves(usage.scalar).min(self.vector_waves(self.vector_total(usage)))
    }

    /// Models `GCNSubtarget::getOccupancyWithNumVGPRs` (GCNSubtarget.cpp).
    pub fn vector_waves(&self, total: u32) -> u32 {
        self.model.vector.waves(total).min(self.model.max_waves)
    }

    /// Models `GCNSubtarget::getOccupancyWithNumSGPRs` (GCNSubtarget.cpp).
    pub fn scalar_waves(&self, count: u32) -> u32 {
        let exceeded = self.model.scalar.steps.iter().filter(|&&[step, _]| count > step);
        exceeded.map(|&[_, waves]| waves).fold(self.model.max_waves, u32::min)
    }

    /// The most vector registers that let `waves` run.
    pub fn vector_limit(&self, waves: u32) -> u32 {
        self.model.vector.share(waves)
    }

    /// The most scalar registers that let `waves` run and that an instruction can name.
    pub fn scalar_limit(&self, waves: u32) -> u32 {
        self.scalar_share(waves).min(self.model.scalar.addressable)
    }

    /// The most scalar registers that let `waves` run, the special ones included.
    pub fn scalar_share(&self, waves: u32) -> u32 {
        let scalar = &self.model.scalar;
        scalar.pool.map_or(scalar.addressable.saturating_add(scalar.special), |pool| pool.share(waves))
    }

    /// The occupancy that llc prints. Models `AMDGPUAsmPrinter::getSIProgramInfo` (AMDGPUAsmPrinter.cpp).
    pub fn final_occupancy(&self, usage: Usage) -> u32 {
        // The kernel asks for more registers than it uses where that keeps it within `max_waves`.
        let scalar = usage.scalar.saturating_add(self.model.scalar.special);
        let scalar = scalar.max(self.model.fewest_scalar(self.max_waves));
        let vector = self.vector_total(usage).max(self.model.fewest_vector(self.max_waves));
        self.occupancy_ceiling.min(self.scalar_waves(scalar)).min(self.vector_waves(vector))
    }
}

#[cfg(test)]
mod tests;
