//! What a launch adds to a kernel's code, and the occupancy that results.

use super::Attributes;
use super::budget::group_sizes;
use crate::diagnostic::{Diagnostic, Result};
use crate::target::Target;

/// What is known of how a kernel is launched. The compiler sees none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The dynamic LDS of a workgroup, which adds to the kernel's static LDS.
    pub lds_bytes: Option<u32>,
    /// The waves in a workgroup. By default, those of the largest workgroup that the kernel allows.
    pub workgroup_waves: Option<u32>,
}

impl Launch {
    /// The LDS of one workgroup.
    pub(crate) fn total_lds_bytes(&self, attributes: &Attributes) -> u32 {
        attributes.lds_bytes.saturating_add(self.lds_bytes.unwrap_or(0))
    }

    /// The size of a workgroup that is assumed, if the launch's LDS depends on it and nothing bounds it.
    pub(crate) fn assumed_lanes(&self, target: &Target, attributes: &Attributes) -> Option<u32> {
        let model = target.occupancy.in_modes(|feature| attributes.has_feature(feature));
        let [fewest, most] = group_sizes(&model, attributes);
        let matters = self.workgroup_waves.is_none() && self.lds_bytes.is_some_and(|bytes| bytes > 0);
        (matters && fewest < most && most == model.max_group_size).then_some(most)
    }

    /// The waves per SIMD when a compute unit holds as many whole workgroups as their registers and LDS allow.
    /// Where nothing is known of the launch, that is the compiler's figure.
    pub(crate) fn occupancy(&self, target: &Target, attributes: &Attributes, compiler_occupancy: u32) -> Result<u32> {
        if *self == Self::default() {
            return Ok(compiler_occupancy);
        }
        let model = target.occupancy.in_modes(|feature| attributes.has_feature(feature));
        let [_, most_lanes] = group_sizes(&model, attributes);
        let waves = self.workgroup_waves.unwrap_or(most_lanes.div_ceil(model.wave_size));
        let most_waves = model.max_group_size.div_ceil(model.wave_size);
        if !(1..=most_waves).contains(&waves) {
            let message = format!("a workgroup on {} has from 1 to {most_waves} waves, not {waves}", target.name);
            return Err(Diagnostic::new(message));
        }
        let lds_bytes = self.total_lds_bytes(attributes);
        if lds_bytes > model.shared_bytes {
            let message =
                format!("a workgroup needs {lds_bytes} bytes of LDS, and {} has {}", target.name, model.shared_bytes);
            let help = format!("the launch's LDS adds to the kernel's own {} bytes", attributes.lds_bytes);
            return Err(Diagnostic::new(message).help(help));
        }
        let slots = compiler_occupancy.saturating_mul(model.simds);
        if self.workgroup_waves.is_some() && waves > slots {
            let message = format!("a workgroup of {waves} waves does not fit: the kernel leaves room for {slots}");
            return Err(Diagnostic::new(message).help("state the workgroup's size in the kernel, and compile it again"));
        }
        let mut groups = slots / waves;
        if let Some(by_lds) = model.shared_bytes.checked_div(lds_bytes) {
            groups = groups.min(by_lds);
        }
        // A workgroup of one wave needs no barrier, and barriers are what this limit counts.
        if waves > 1 {
            groups = groups.min(model.max_groups);
        }
        Ok((groups * waves / model.simds).max(1))
    }
}

#[cfg(test)]
mod tests;
