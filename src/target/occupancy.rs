//! How many waves fit on a SIMD, and how many registers each may then have.

use std::num::NonZeroU8;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::timings::within;
use crate::yaml::Fault;

/// Keeps every product of two figures inside 32 bits.
const MAX_FIGURE: u32 = 8192;

/// What waves share. A processor that runs one thread at a time has one wave of one lane.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OccupancyModel {
    /// Where the figures come from, or that they are estimates.
    pub source: String,
    /// The most waves on one SIMD.
    pub max_waves: u32,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// SIMDs in a compute unit, which holds whole workgroups.
    pub simds: u32,
    /// The most workgroups of several waves in a compute unit.
    pub max_groups: u32,
    /// The most lanes in a workgroup.
    pub max_group_size: u32,
    /// The most lanes in a workgroup of a function that does not say.
    pub default_group_size: u32,
    /// LDS or shared memory in a compute unit.
    pub shared_bytes: u32,
    /// The vector registers of one lane of a SIMD.
    pub vector: RegisterPool,
    /// The scalar registers of a SIMD.
    pub scalar: ScalarPool,
    /// Where accumulators come from.
    #[serde(default)]
    pub accumulators: Accumulators,
    /// The function attributes that set limits.
    #[serde(default)]
    pub attributes: LimitAttributes,
    /// What changes for a function with one of these entries in its `target-features`.
    #[serde(default)]
    modes: IndexMap<String, OccupancyMode>,
}

/// Figures that replace those of the same names.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Mode")]
struct OccupancyMode {
    wave_size: Option<u32>,
    simds: Option<u32>,
    max_groups: Option<u32>,
    shared_bytes: Option<u32>,
    vector: Option<RegisterPool>,
}

/// Where accumulators come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Accumulators {
    /// There are none.
    #[default]
    Absent,
    /// A second pool, like that of the vector registers.
    Separate,
    /// The vector pool, after the vector registers and at a multiple of this.
    Unified(NonZeroU8),
}

/// Registers that a SIMD divides among its waves.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Pool")]
pub struct RegisterPool {
    /// How many there are.
    pub total: u32,
    /// A wave's share is a multiple of this.
    pub granule: u32,
    /// The largest share.
    pub per_wave: u32,
    /// Taken off each share for a trap handler.
    #[serde(default)]
    pub trap: u32,
}

/// Scalar registers.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScalarPool {
    /// Present where waves compete for them.
    pub pool: Option<RegisterPool>,
    /// How many an instruction can name.
    pub addressable: u32,
    /// The part of a wave's share that holds special registers.
    #[serde(default)]
    pub special: u32,
    /// Ascending pairs of a count and the waves that fit once it is exceeded.
    #[serde(default)]
    pub steps: Vec<[u32; 2]>,
}

/// The names of function attributes. Each may be left out.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LimitAttributes {
    /// Gives the fewest and most waves on a SIMD.
    pub waves: String,
    /// Gives the fewest and most lanes in a workgroup.
    pub group_size: String,
    /// Each gives a workgroup's extent in every dimension.
    pub group_shape: Vec<String>,
    /// Gives the bytes of LDS that limit the waves that may be asked for.
    pub shared_bytes: String,
    /// Gives the most vector registers.
    pub vector: String,
    /// Gives the most scalar registers.
    pub scalar: String,
    /// Gives the fewest and most accumulators.
    pub accumulators: String,
}

impl RegisterPool {
    /// A wave's share when `waves` run.
    ///
    /// Models `IsaInfo::getMaxNumVGPRs` and `getMaxNumSGPRs` (AMDGPUBaseInfo.cpp).
    pub fn share(self, waves: u32) -> u32 {
        self.uncapped_share(waves).min(self.per_wave)
    }

    /// As [`Self::share`], though a wave could not name that many.
    pub fn uncapped_share(self, waves: u32) -> u32 {
        (self.total / waves.max(1)).saturating_sub(self.trap) / self.granule * self.granule
    }

    /// How many waves fit if each uses `count`; one, if none does.
    ///
    /// Models `IsaInfo::getNumWavesPerEUWithNumVGPRs` (AMDGPUBaseInfo.cpp).
    pub fn waves(self, count: u32) -> u32 {
        (self.total / self.granule / count.div_ceil(self.granule).max(1)).max(1)
    }

    fn validate(self, path: &[&str]) -> Result<(), Fault> {
        for (key, value) in [("total", self.total), ("granule", self.granule), ("per_wave", self.per_wave)] {
            within(&[path, &[key]].concat(), value, 1, MAX_FIGURE)?;
        }
        Ok(())
    }
}

impl OccupancyModel {
    /// The model as it holds for a function that has some of the features.
    pub fn in_modes(&self, has_feature: impl Fn(&str) -> bool) -> Self {
        let mut model = self.clone();
        for (_, mode) in self.modes.iter().filter(|(feature, _)| has_feature(feature)) {
            model.wave_size = mode.wave_size.unwrap_or(model.wave_size);
            model.simds = mode.simds.unwrap_or(model.simds);
            model.max_groups = mode.max_groups.unwrap_or(model.max_groups);
            model.shared_bytes = mode.shared_bytes.unwrap_or(model.shared_bytes);
            model.vector = mode.vector.unwrap_or(model.vector);
        }
        model
    }

    pub(super) fn validate(&self) -> Result<(), Fault> {
        self.validate_figures()?;
        self.modes.keys().try_for_each(|name| {
            let checked = self.in_modes(|feature| feature == name).validate_figures();
            checked.map_err(|fault| Fault::new(&["occupancy", "modes", name], fault.diagnostic))
        })
    }

    fn validate_figures(&self) -> Result<(), Fault> {
        for (key, value) in [
            ("max_waves", self.max_waves),
            ("wave_size", self.wave_size),
            ("simds", self.simds),
            ("max_groups", self.max_groups),
            ("max_group_size", self.max_group_size),
        ] {
            within(&["occupancy", key], value, 1, MAX_FIGURE)?;
        }
        within(&["occupancy", "default_group_size"], self.default_group_size, 1, self.max_group_size)?;
        within(&["occupancy", "scalar", "addressable"], self.scalar.addressable, 1, MAX_FIGURE)?;
        for &[_, waves] in &self.scalar.steps {
            within(&["occupancy", "scalar", "steps"], waves, 1, MAX_FIGURE)?;
        }
        if let Some(pool) = self.scalar.pool {
            pool.validate(&["occupancy", "scalar", "pool"])?;
        }
        self.vector.validate(&["occupancy", "vector"])
    }

    /// The most waves on a SIMD, for workgroups whose lanes are in the range `sizes`.
    ///
    /// Models the upper bound of `AMDGPUSubtarget::getOccupancyWithWorkGroupSizes` (AMDGPUSubtarget.cpp).
    pub fn waves_for_groups(&self, shared_bytes: u32, sizes: [u32; 2]) -> u32 {
        // Everything is counted in waves of one compute unit, which holds only whole workgroups.
        let slots = self.max_waves * self.simds;
        let [small, large] = sizes.map(|lanes| lanes.div_ceil(self.wave_size).max(1));
        let groups_by_memory = self.shared_bytes.checked_div(shared_bytes).unwrap_or(slots);
        let groups = |waves: u32| {
            // A workgroup of one wave needs no barrier, and barriers are what limits their number.
            let by_size = if waves == 1 { slots } else { self.max_groups.min(slots / waves) };
            by_size.min(groups_by_memory)
        };
        let most = if large * groups(large) >= small * groups(small) {
            large * groups(large)
        } else {
            // As many groups as there are of the smallest, each grown as far as the slots allow.
            groups(small) * large.min(slots / groups(small))
        };
        most.div_ceil(self.simds).clamp(1, self.max_waves)
    }

    /// The fewest vector registers that keep more than `waves` from fitting; 0 if no more would fit anyway.
    ///
    /// Models `IsaInfo::getMinNumVGPRs` (AMDGPUBaseInfo.cpp).
    pub fn fewest_vector(&self, waves: u32) -> u32 {
        let pool = self.vector;
        // Even a wave that takes all that it can name leaves room for this many.
        let waves = waves.max(pool.waves(pool.per_wave));
        let share = pool.uncapped_share(waves);
        if waves >= self.max_waves || share == pool.uncapped_share(self.max_waves) {
            return 0;
        }
        // Rounding can give one more wave the same share, and then the next smaller share is the one to exceed.
        let smaller_share = pool.uncapped_share(waves + 1).min(share.saturating_sub(pool.granule));
        (smaller_share + 1).min(pool.per_wave)
    }

    /// The fewest scalar registers that keep more than `waves` from fitting; 0 if they set no limit.
    ///
    /// Models `IsaInfo::getMinNumSGPRs` (AMDGPUBaseInfo.cpp).
    pub fn fewest_scalar(&self, waves: u32) -> u32 {
        match self.scalar.pool {
            Some(pool) if waves < self.max_waves => (pool.uncapped_share(waves + 1) + 1).min(self.scalar.addressable),
            _ => 0,
        }
    }
}
