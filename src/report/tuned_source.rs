//! A search's best directives as something to keep: lines of source, or a strategy file.

use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::PipelineSpec;
use crate::lab::source_lines::SourceLanguage;
use crate::lab::tune::{
    AttributeKind, AttributeSetting, BestCandidate, DirectiveSlot, KeptBarriers, LoopTuning, MODEL_ERROR, Proposal,
    SlotAnchor, SourceTrial, Tuning,
};
use crate::program::{SourceLine, demangle};

pub fn place(slot: &DirectiveSlot) -> String {
    let is_loop_end = slot.paste_point().is_some_and(|point| point.is_loop_end);
    let words = match slot.anchor {
        SlotAnchor::BlockEnd if is_loop_end => "at the end of the loop's body",
        SlotAnchor::BlockEnd => "at the end of the loop's block",
        SlotAnchor::FirstMatrix => "above the loop's first matrix instruction",
        SlotAnchor::SetPriority => "above s_setprio",
        SlotAnchor::RegionBoundary => "above sched_barrier(0)",
        SlotAnchor::WorkgroupBarrier => "above s_barrier",
    };
    match (slot.paste_point(), &slot.place) {
        (Some(point), _) if is_loop_end => format!("{words}, which closes at {}", point.line()),
        (Some(point), _) => format!("{words}, before {}", point.line()),
        (None, Some(place)) => format!("{words} (line {} of the IR)", place.line),
        (None, None) => words.to_owned(),
    }
}

/// What to do with the directives that the loop has.
pub fn old_directives(proposal: &Proposal) -> &'static str {
    let layout = &proposal.layout;
    match layout.kept {
        _ if layout.old_lines.as_ref().is_some_and(Vec::is_empty) => "keep all",
        KeptBarriers::All => "remove the loop's groups and iglp_opt, and keep its sched_barriers",
        KeptBarriers::Boundaries => "remove the loop's directives, apart from sched_barrier(0)",
        KeptBarriers::None => "remove any that the loop has",
    }
}

/// The lines of the source whose directives go, in order.
pub fn old_lines(proposal: &Proposal) -> Vec<SourceLine> {
    let positions = proposal.layout.old_lines.iter().flatten();
    let mut lines: Vec<SourceLine> = positions.map(|at| SourceLine { file: at.file.clone(), line: at.line }).collect();
    lines.dedup();
    lines
}

/// Such as `gemm.hip:7, 20-22 and common.h:3`, for lines that are in order.
pub fn line_ranges(lines: &[SourceLine]) -> String {
    let range = |run: &[SourceLine]| match run {
        [first, .., last] => format!("{}-{}", first.line, last.line),
        _ => run[0].line.to_string(),
    };
    let of_file = |lines: &[SourceLine]| {
        let runs = lines.chunk_by(|one, next| next.line - one.line == 1).map(range);
        format!("{}:{}", lines[0].file, runs.collect::<Vec<_>>().join(", "))
    };
    lines.chunk_by(|one, next| one.file == next.file).map(of_file).collect::<Vec<_>>().join(" and ")
}

pub fn stock_name(pipeline: &PipelineSpec) -> String {
    if pipeline.is_empty() { "no groups".to_owned() } else { pipeline.to_string() }
}

/// For every loop, with comments that say where they go.
pub fn lines(tuning: &Tuning, language: SourceLanguage) -> String {
    if let SourceTrial::Refuted(why) = &tuning.source_trial {
        let help = why.advice().map(|help| language.comment(&format!("Help: {help}")) + "\n");
        return language.comment(&format!("No lines are given: {why}")) + "\n" + &help.unwrap_or_default();
    }
    let mut parts = Vec::new();
    for function in &tuning.functions {
        let has_one_loop = function.loops.len() == 1;
        let lines = |own| lines_for(own, has_one_loop, &tuning.source_trial, language).join("\n") + "\n";
        parts.extend(function.loops.iter().map(lines));
    }
    parts.join("\n")
}

fn lines_for(tuning: &LoopTuning, is_only_loop: bool, trial: &SourceTrial, language: SourceLanguage) -> Vec<String> {
    let comment = |sentence: &str| language.comment(sentence);
    let code = &tuning.before.code;
    let mut name = demangle(&code.name);
    if let Some(hot) = code.hot_loop().filter(|_| !is_only_loop) {
        name += &format!(", loop {}", code.blocks[hot.blocks[0]].name());
    }
    let Some(BestCandidate { proposal, evaluation, source_caveats, is_for_ir_only, .. }) = &tuning.best else {
        return vec![comment(&format!("{name}: nothing better was found; keep it as it is"))];
    };
    if *is_for_ir_only {
        let caveats = source_caveats.join("; ");
        let refusal = format!("{name}: no lines are given, since a slip could break hand-written code: {caveats}");
        return vec![comment(&refusal), comment("Use --emit ir")];
    }
    let (before, after) = (tuning.before.estimate.cycles, tuning.patched_cycles.unwrap_or(evaluation.estimate.cycles));
    let within_error = if after > (1.0 - MODEL_ERROR) * before { ", which is within the model's error" } else { "" };
    let mut lines = vec![comment(&format!("{name}: an estimated {after:.0} cycles, from {before:.0}{within_error}"))];
    let mut caveats: Vec<String> = source_caveats.clone();
    if let SourceTrial::Confirmed(_) = trial {
        lines.push(comment("The source was compiled with all these edits"));
    } else {
        lines.push(comment(
            "This was tried in the IR, not in the source: after pasting, check with `schedlab diff` and `run --verify`",
        ));
    }
    if let SourceTrial::NotEditable(why) = trial {
        caveats.push(why.to_string());
    }
    lines.extend(caveats.iter().map(|caveat| comment(&format!("Take care: {caveat}"))));
    lines.extend(proposal.attributes.iter().map(|setting| comment(&attribute_advice(setting, language))));
    lines.push(comment(&match &old_lines(proposal)[..] {
        [] => format!("Old directives: {}", old_directives(proposal)),
        old if caveats.is_empty() => format!("Delete the old directives at {}", line_ranges(old)),
        old => format!("Take the old directives at {} out of this loop alone", line_ranges(old)),
    }));
    for (slot, pipeline) in proposal.filled_slots() {
        lines.push(comment(&format!("Put these {}", place(slot))));
        lines.extend(language.lines(pipeline, slot.ends_region));
    }
    lines
}

/// A unified diff, if one was asked for and anything beats the input.
pub fn patch(tuning: &Tuning) -> Result<Option<String>> {
    let refuse = |why: &Diagnostic, help: &str| {
        Err(Diagnostic::new(format!("no patch is written: {why}")).of_kind(why.kind()).help(help))
    };
    match &tuning.source_trial {
        SourceTrial::NotMade => Ok(None),
        SourceTrial::Confirmed(diff) => Ok(diff.clone()),
        SourceTrial::NotEditable(why) => refuse(why, "change that and tune again, or use --emit hip or --emit ir"),
        SourceTrial::Refuted(why) => refuse(why, why.advice().unwrap_or("use --emit ir")),
    }
}

fn attribute_advice(AttributeSetting { kind, key, value }: &AttributeSetting, language: SourceLanguage) -> String {
    match (language, kind) {
        (SourceLanguage::Hip, AttributeKind::Waves(waves)) => {
            format!("Give the kernel `__attribute__((amdgpu_waves_per_eu({waves}, {waves})))`")
        }
        (SourceLanguage::Hip, AttributeKind::Scheduler) => {
            format!("Compile with `-mllvm -{key}={value}`, which reaches the file's other kernels too")
        }
        _ => format!("Give the kernel the LLVM attribute `{key:?}={value:?}`"),
    }
}

/// A file for `--strategy`, which has room for one pipeline of one function; or none if the input is best as it is.
pub fn strategy(tuning: &Tuning) -> Result<Option<String>> {
    let refuse = |why: &str, help: &str| Err(Diagnostic::new(format!("no strategy file is written: {why}")).help(help));
    let Some(best) = tuning.functions.first().and_then(|function| function.winners().next()) else {
        return Ok(None);
    };
    let has_other_loops = tuning.functions[0].loops[1..].iter().any(|other| other.best.is_some());
    if has_other_loops || !best.proposal.attributes.is_empty() {
        return refuse(
            "it would hold neither attributes nor a further loop's directives",
            "use --emit ir or --emit hip",
        );
    }
    let [pipeline] = &best.proposal.pipelines[..] else {
        return refuse("the winner has directives in several regions", "use --emit ir or --emit hip");
    };
    if best.keeps_a_barrier {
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
