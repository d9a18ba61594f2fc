//! A search's best directives as something to keep: lines of HIP C++, or a strategy file.

use super::hip_lines::{self, comment};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::PipelineSpec;
use crate::lab::tune::{DirectiveSlot, FunctionTuning, KeptBarriers, SlotAnchor, Tuning};
use crate::program::demangle;

pub fn place(slot: &DirectiveSlot) -> String {
    let words = match slot.anchor {
        SlotAnchor::BlockEnd => "at the end of the loop's block",
        SlotAnchor::FirstMatrix => "above the loop's first matrix instruction",
        SlotAnchor::SetPriority => "above s_setprio",
        SlotAnchor::RegionBoundary => "above sched_barrier(0)",
        SlotAnchor::WorkgroupBarrier => "above s_barrier",
    };
    let Some(place) = &slot.place else { return words.to_owned() };
    match &place.source_line {
        Some(source_line) => format!("{words} ({source_line}, line {} of the IR)", place.line),
        None => format!("{words} (line {} of the IR)", place.line),
    }
}

/// What to do with the directives that the hot loop has.
pub fn old_directives(kept: KeptBarriers) -> &'static str {
    match kept {
        KeptBarriers::All => "remove the loop's groups and iglp_opt, and keep its sched_barriers",
        KeptBarriers::Boundaries => "remove the loop's directives, apart from sched_barrier(0)",
        KeptBarriers::None => "remove any that the loop has",
    }
}

pub fn hip(tuning: &Tuning) -> String {
    tuning.functions.iter().map(hip_for).collect::<Vec<_>>().join("\n")
}

fn hip_for(tuning: &FunctionTuning) -> String {
    let name = demangle(&tuning.before.code.name);
    let Some(best) = &tuning.best else {
        return comment(&format!("{name}: nothing better was found; keep it as it is")) + "\n";
    };
    if best.is_for_ir_only {
        let caveats = best.source_caveats.join("; ");
        let refusal = format!("{name}: no lines are given, since a slip could break its hand-written code: {caveats}");
        return format!("{}\n{}\n", comment(&refusal), comment("Use --emit ir"));
    }
    let [before, after] = [&tuning.before, &best.evaluation].map(|evaluation| evaluation.estimate.cycles);
    let mut lines = vec![
        comment(&format!("{name}: an estimated {after:.0} cycles, from {before:.0}")),
        comment(&format!("Old directives: {}", old_directives(best.kept))),
        comment("They were tried in the IR, not in the source: after pasting, check with `schedlab run --verify`"),
    ];
    lines.extend(best.source_caveats.iter().map(|caveat| comment(&format!("Take care: {caveat}"))));
    for (slot, pipeline) in best.filled_slots() {
        lines.push(comment(&format!("Put these {}", place(slot))));
        lines.extend(hip_lines::of_pipeline(pipeline));
        if slot.ends_region {
            lines.push("__builtin_amdgcn_sched_barrier(0);".to_owned());
        }
    }
    lines.join("\n") + "\n"
}

/// A file for `--strategy`, which has room for one pipeline of one function; or none if the input is best as it is.
pub fn strategy(tuning: &Tuning) -> Result<Option<String>> {
    let refuse = |why: &str, help: &str| Err(Diagnostic::new(format!("no strategy file is written: {why}")).help(help));
    let Some(best) = tuning.functions.first().and_then(|function| function.best.as_ref()) else {
        return Ok(None);
    };
    let [(_, pipeline)] = &best.slots[..] else {
        return refuse("the winner has directives in several regions", "use --emit ir or --emit hip");
    };
    if best.keeps_a_barrier() {
        return refuse("it would remove the `sched_barrier`s that the winner keeps", "use --emit ir or --emit hip");
    }
    let body = match pipeline {
        PipelineSpec::Strategy(id) => format!("iglp_opt: {id}"),
        PipelineSpec::Groups(groups) if groups.is_empty() => "pipeline: []".to_owned(),
        PipelineSpec::Groups(_) => {
            pipeline.runs().fold("pipeline:".to_owned(), |text, run| format!("{text}\n  - {run}"))
        }
    };
    let cycles = best.evaluation.estimate.cycles;
    let heading = format!("# Found by `schedlab tune`, at an estimated {cycles:.0} cycles.");
    Ok(Some(format!("{heading}\nversion: 1\nname: tuned\n{body}\n")))
}
