//! Waves and spills that the pre-RA scheduler's order costs, against the order that it was given.

use rustc_hash::FxHashMap;

use super::change::{Dialect, Edit};
use super::draft::Draft;
use super::finding::{Cost, Culprit, FindingCause};
use super::hot_path::{self, HotPath, LEAST_SHARE};
use super::recompile::{Recompiler, Version};
use super::spills::{SMALLER_TILE, cite_spills};
use crate::compiler::Scheduler;
use crate::diagnostic::Result;
use crate::lab::counted;
use crate::liveness::Pressure;
use crate::program::{Budget, InstId, Usage};
use crate::reuse::Phase;
use crate::sim;
use crate::target::{Picker, SchedStage};

/// The registers by which an allocation may differ from what the pressure suggests.
const SLACK: u32 = 4;

pub fn find(hot: &HotPath<'_>, recompiler: &Recompiler<'_>) -> Result<Option<Draft>> {
    let is_scheduled = !hot.compiled.input.allocated && hot.target.compiler.scheduling.pre_ra.picker != Picker::Off;
    let spills = hot_path::spills(hot.code);
    if hot.input.is_assembly() || !is_scheduled || !is_suspect(hot, !spills.is_empty())? {
        return Ok(None);
    }
    let Some(unscheduled) = in_input_order(hot, recompiler, spills.len())? else { return Ok(None) };
    let its_spills = hot_path::spills(&unscheduled.code).len();
    let (occupancy, cost) = (hot.compiled.occupancy, hot.cost_against(unscheduled.cycles));
    let (dialect, target) = (hot.dialect, hot.target);

    let draft = if its_spills < spills.len() && cost.share >= LEAST_SHARE {
        let title =
            format!("the input's order has {its_spills} spills and reloads, and the scheduler's {}", spills.len());
        let cost = Cost { spills: (spills.len() - its_spills) as u32, ..cost };
        cite_spills(hot, Draft::new(hot, FindingCause::SchedulerPressure, title), &spills).cost(cost)
    } else if unscheduled.occupancy > occupancy && its_spills <= spills.len() {
        // Whoever writes directives may well mean to give a wave for their order.
        let has_directives = hot.compiled.hot_groups(target).tally().asked > 0;
        if has_directives && cost.share < LEAST_SHARE {
            return Ok(None);
        }
        let waves = sim::waves_within(target, hot.code, hot.asked_waves, unscheduled.occupancy);
        let with_waves = hot.cost_against(sim::cycles(target, hot.code, waves).min(unscheduled.cycles));
        let title = format!(
            "the input's order gives {}, and the scheduler's {occupancy}",
            counted(unscheduled.occupancy as usize, "wave")
        );
        let has_accumulators = hot.compiled.usage.accumulator > 0 && Budget::new(target, &hot.code.attributes).unified;
        let vector_form = dialect.flag("-amdgpu-mfma-vgpr-form").filter(|_| has_accumulators);
        Draft::new(hot, FindingCause::SchedulerPressure, title)
            .cost(Cost { waves: unscheduled.occupancy - occupancy, ..with_waves })
            .try_changes([dialect.waves(target, unscheduled.occupancy), vector_form])
    } else {
        return Ok(None);
    };
    let draft = match most_lifted(hot) {
        Some((id, places)) => {
            draft.cite(hot, id, format!("lifted by {}, so its result is live sooner", counted(places, "place")))
        }
        None => draft,
    };
    let by_model = "that is by the model, as Triton cannot switch its scheduler off";
    Ok(Some(
        draft
            .blame(Culprit::PreRaScheduler, "the pre-RA scheduler lengthens live ranges to hide latency")
            .note((hot.compiled.is_by_compiler && !unscheduled.is_by_compiler).then(|| by_model.to_owned()))
            .help(SMALLER_TILE)
            .try_changes(["iterative-maxocc", "iterative-minreg"].map(|name| dialect.scheduler(target, name)))
            .try_changes([dialect.scheduler_off(Scheduler::PreRa)]),
    ))
}

/// The instruction of the hot path whose results the scheduler has kept live the longest, for their size, and by how
/// many instructions it has risen.
fn most_lifted(hot: &HotPath<'_>) -> Option<(InstId, usize)> {
    let (given, scheduled) = (&hot.compiled.input, hot.compiled.after(Phase::Reentry));
    let places: FxHashMap<InstId, usize> = hot_path::instructions(given).zip(0..).collect();
    let lift = |(id, place): (InstId, usize)| {
        let lift = places.get(&id)?.checked_sub(place).filter(|&lift| lift > 0)?;
        let results = scheduled[id].definitions().filter(|result| result.as_virtual().is_some());
        let size: usize = results.map(|result| usize::from(result.halves())).sum();
        Some((size * lift, hot.emitted(id)?, lift))
    };
    let (_, id, lift) = hot_path::instructions(scheduled).zip(0..).filter_map(lift).max()?;
    Some((id, lift))
}

/// Whether the pressure that the scheduler added could have cost anything. It spares most functions a compile.
fn is_suspect(hot: &HotPath<'_>, spills: bool) -> Result<bool> {
    let compiled = hot.compiled;
    let (mut given, mut left) = (Pressure::default(), Pressure::default());
    for attempt in &compiled.attempts {
        let Some(verdict) = attempt.verdict else { continue };
        if attempt.stage == SchedStage::Initial {
            given = given.max(verdict.before);
        }
        left = left.max(if verdict.revert.is_some() { verdict.before } else { verdict.after });
    }
    // A target that does not schedule for occupancy keeps no such record.
    if compiled.attempts.iter().all(|attempt| attempt.verdict.is_none()) {
        return Ok(spills);
    }
    let budget = Budget::new(hot.target, &compiled.input.attributes);
    let [given, left] = [given.usage(), left.usage()];
    let added_vector = budget.vector_total(left).saturating_sub(budget.vector_total(given));
    let added_scalar = left.scalar.saturating_sub(given.scalar);
    let without = |used: u32, added: u32| if added > 0 { used.saturating_sub(added + SLACK) } else { used };
    let usage = Usage {
        vector: without(budget.vector_total(compiled.usage), added_vector),
        accumulator: 0,
        scalar: without(compiled.usage.scalar, added_scalar),
    };
    let occupancy = compiled.launch.occupancy(hot.target, &hot.code.attributes, budget.final_occupancy(usage))?;
    Ok(added_vector + added_scalar > 0 && (spills || occupancy > compiled.occupancy))
}

/// The function without its pre-RA scheduler. The model stands in for Triton, where it has the scheduled code right.
fn in_input_order(hot: &HotPath<'_>, recompiler: &Recompiler<'_>, spills: usize) -> Result<Option<Version>> {
    let edit = Edit::SchedulerOff(Scheduler::PreRa);
    if hot.dialect != Dialect::Triton || !hot.compiled.is_by_compiler {
        return recompiler.compile(hot, &edit);
    }
    let is_alike = |model: Version| model.occupancy == hot.compiled.occupancy && spills == 0;
    if recompiler.predict(hot, None)?.is_some_and(is_alike) { recompiler.predict(hot, Some(&edit)) } else { Ok(None) }
}
