//! Holds a target to a real compiler, on generated kernels.

mod kernels;

use super::{BlockAgreement, agreement};
use crate::compile::{Input, Opening};
use crate::compiler::Stop;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::program::{Attributes, Budget, Usage};
use crate::target::{Family, Target};

/// What one compiler says of one target.
pub struct TargetCheck {
    /// Such as `clang 23.1.3`.
    pub compiler: String,
    /// The reordered blocks of each kernel, by its name.
    pub kernels: Vec<(&'static str, Result<Vec<BlockAgreement>>)>,
    /// Absent where the compiler states no occupancy.
    pub occupancies: Option<Result<Vec<OccupancyProbe>>>,
}

/// A kernel that does nothing but take registers and LDS.
pub struct OccupancyProbe {
    pub vector: u32,
    pub lds_bytes: u32,
    pub compiler_waves: u32,
    pub predicted_waves: u32,
}

impl TargetCheck {
    pub fn holds(&self) -> bool {
        let agrees = |blocks: &Vec<BlockAgreement>| blocks.iter().all(|block| block.difference.is_none());
        let fits = |probes: &Vec<OccupancyProbe>| probes.iter().all(OccupancyProbe::holds);
        self.kernels.iter().all(|(_, blocks)| blocks.as_ref().is_ok_and(agrees))
            && self.occupancies.iter().all(|probes| probes.as_ref().is_ok_and(fits))
    }
}

impl OccupancyProbe {
    pub fn holds(&self) -> bool {
        self.compiler_waves == self.predicted_waves
    }
}

/// `opening` names the compiler. A kernel that it refuses, or for which it picks an opcode that no rule knows,
/// counts against the target.
pub fn check_target(reference: &str, opening: &Opening) -> Result<TargetCheck> {
    let target = Target::load(reference, &[])?;
    if target.family == Family::Nvptx {
        return Err(Diagnostic::new("llc does not schedule PTX, so there is no order to check"));
    }
    let opening = Opening { target: Some(reference.to_owned()), strict: true, ..opening.clone() };
    let compiler = opening.find_compiler()?.name();
    let blocks = |name: &str, ir: String| {
        let input = Input::from_text(&format!("{name}.ll"), &ir, &opening)?;
        Ok(agreement(&input, None)?.blocks)
    };
    let kernels = kernels::for_orders(&target).into_iter();
    let kernels = kernels.map(|(name, ir)| (name, ir.and_then(|ir| blocks(name, ir)))).collect();
    let occupancies = (target.family == Family::Amdgpu).then(|| probe_occupancy(&target, &opening));
    Ok(TargetCheck { compiler, kernels, occupancies })
}

/// Orders show a wrong register file only under pressure, so the compiler is asked for its occupancy outright.
fn probe_occupancy(target: &Target, opening: &Opening) -> Result<Vec<OccupancyProbe>> {
    let input = Input::from_text("occupancy.ll", &kernels::for_occupancy(target), opening)?;
    let ir = input.ir().expect("a name that ends in .ll is opened as IR");
    let assembly = ir.compile(&input.target, Stop::Assembly)?;
    let stated = assembly.text.lines().filter_map(|line| line.strip_prefix("; Occupancy: ")?.trim().parse().ok());
    let stated: Vec<u32> = stated.collect();
    let functions = &ir.module.program.functions;
    if [stated.len(), functions.len()] != [kernels::DEMANDS.len(); 2] {
        return Err(Diagnostic::new("the compiler does not state each kernel's occupancy").of_kind(ErrorKind::Compiler));
    }
    let probes = kernels::DEMANDS.into_iter().zip(functions).zip(stated);
    let probes = probes.map(|(((vector, lds_bytes), function), compiler_waves)| {
        // The MIR's own figure would stand in for the target's.
        let attributes = Attributes { occupancy: None, ..function.attributes.clone() };
        let predicted_waves =
            Budget::new(&input.target, &attributes).final_occupancy(Usage { vector, ..Usage::default() });
        OccupancyProbe { vector, lds_bytes, compiler_waves, predicted_waves }
    });
    Ok(probes.collect())
}
