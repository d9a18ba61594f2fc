//! An order that the pre-RA scheduler made and threw away, and which limit on registers made it do so.

use super::advice::{Advice, Change};
use super::context::RegionContext;
use super::finding::{Cause, DirectiveFinding};
use super::pipeline_request::PipelineRequest;
use crate::program::{Budget, Usage};
use crate::sched::Revert;

const ASK_FOR_LESS: &str = "ask for fewer results ahead of their use";

/// Explains `GCNSchedStage::revertScheduling` (GCNSchedStrategy.cpp).
pub fn finding(context: &RegionContext<'_>, request: &PipelineRequest<'_>) -> Option<DirectiveFinding> {
    let verdict = context.first.verdict?;
    let effect = match verdict.revert? {
        Revert::Occupancy => {
            format!("lower the occupancy from {} waves to {}", verdict.waves_before, verdict.waves_after)
        }
        Revert::Spilling | Revert::Stalls => "spill".to_owned(),
    };
    let mut finding =
        context.finding(Cause::Reverted, request.slots(), format!("the order was reverted, as it would {effect}"));
    let files = [
        ("vector", verdict.before.vector(), verdict.after.vector()),
        ("accumulator", verdict.before.accumulator(), verdict.after.accumulator()),
        ("scalar", verdict.before.scalar(), verdict.after.scalar()),
    ];
    for (file, before, after) in files {
        if after > before {
            finding.notes.push(format!("it needs {after} {file} registers; the order as written needs {before}"));
        }
    }
    let finding =
        finding.cite(request.pipeline.groups.first().map(|group| context.cite(group.directive, "starts the pipeline")));
    Some(match more_registers(context, verdict.after.usage()) {
        Ok(advice) => finding.advise([advice]).help(ASK_FOR_LESS),
        Err(why_not) => finding.note([why_not]).help(ASK_FOR_LESS),
    })
}

/// The attributes that let the function have these registers, or why there are none.
fn more_registers(context: &RegionContext<'_>, needed: Usage) -> Result<Advice, String> {
    let (target, attributes) = (&context.parent.input.target, &context.function.attributes);
    let model = target.occupancy.in_modes(|feature| attributes.has_feature(feature));
    let names = &model.attributes;
    let budget = Budget::new(target, attributes);
    let vector = budget.vector_total(needed);
    let is_addressable =
        vector <= budget.vector_limit(1) && needed.vector.max(needed.accumulator) <= budget.architected_vector;
    if !is_addressable || needed.scalar > budget.scalar_limit(1) {
        return Err("no wave can have that many, even at occupancy 1".to_owned());
    }
    let waves = budget.vector_waves(vector).min(budget.scalar_waves(needed.scalar)).max(1);
    let limits = [(&names.vector, vector, budget.max_vector), (&names.scalar, needed.scalar, budget.max_scalar)];
    for (name, count, most) in limits {
        // To LLVM, a limit of 0 registers is none.
        if count > most && attributes.named.get(name).is_some_and(|limit| limit != "0") {
            let change = Change::Attributes(vec![(name.clone(), "0".to_owned())]);
            return Ok(Advice::new(format!("remove the function's \"{name}\""), "that limit lifted", change));
        }
    }
    if budget.occupancy <= waves && budget.min_waves <= waves {
        return Err(format!(
            "it is compiled for occupancy {} already, so fewer waves would not help",
            budget.occupancy
        ));
    }
    if names.waves.is_empty() {
        return Err("the target has no attribute that asks for fewer waves".to_owned());
    }
    let mut without_request = attributes.clone();
    without_request.named.remove(&names.waves);
    // LLVM drops a request for fewer waves than one workgroup has on a SIMD.
    let fewest = Budget::new(target, &without_request).min_waves;
    if waves >= fewest {
        let spelt = format!("\"{}\"=\"{fewest},{waves}\"", names.waves);
        let text = format!("allow fewer waves with {spelt} (amdgpu_waves_per_eu in HIP, waves_per_eu in Triton)");
        return Ok(Advice::new(
            text,
            spelt,
            Change::Attributes(vec![(names.waves.clone(), format!("{fewest},{waves}"))]),
        ));
    }
    let workgroup_waves = waves * model.simds;
    let threads = workgroup_waves * model.wave_size;
    // A size that the author has stated is that of the launch, and a smaller one would break the kernel.
    let assumed = format!("1,{}", model.default_group_size);
    let is_stated = attributes.named.get(&names.group_size).is_some_and(|stated| *stated != assumed)
        || context.parent.input.opening.workgroup_waves.is_some_and(|launched| launched > workgroup_waves);
    if is_stated {
        return Err(format!("that many fit only in a workgroup of up to {threads} threads, and this one is larger"));
    }
    let settings =
        vec![(names.group_size.clone(), format!("1,{threads}")), (names.waves.clone(), format!("{waves},{waves}"))];
    let spelt: Vec<String> = settings.iter().map(|(name, value)| format!("\"{name}\"=\"{value}\"")).collect();
    let text = format!(
        "only if no launch has more than {threads} threads in a workgroup, say so and allow fewer waves: {} \
         (__launch_bounds__ and amdgpu_waves_per_eu in HIP)",
        spelt.join(" ")
    );
    Ok(Advice::new(text, "those attributes", Change::Attributes(settings)))
}
