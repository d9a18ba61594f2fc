//! A search's winners as something to keep: lines of HIP C++, or a strategy file.

use crate::diagnostic::{Diagnostic, Result};
use crate::lab::tune::{Anchor, Group, Kept, Pipeline, Slot, Tuned, Tuning};

pub fn place(slot: &Slot) -> String {
    let words = match slot.anchor {
        Anchor::BlockEnd => "at the end of the loop's block",
        Anchor::FirstMatrix => "above the loop's first matrix instruction",
        Anchor::Priority => "above s_setprio",
        Anchor::Border => "above sched_barrier(0)",
        Anchor::Barrier => "above s_barrier",
    };
    slot.line.map_or(words.to_owned(), |line| format!("{words} (line {} of the IR)", line + 1))
}

/// What to do with the directives that the hot loop has.
pub fn fences(kept: Kept) -> &'static str {
    match kept {
        Kept::All => "remove the loop's groups and iglp_opt, and keep its sched_barriers",
        Kept::Borders => "remove the loop's directives, apart from sched_barrier(0)",
        Kept::None => "remove any that the loop has",
    }
}

pub fn hip(tuning: &Tuning) -> String {
    tuning.functions.iter().map(hip_for).collect::<Vec<_>>().join("\n")
}

fn hip_for(tuned: &Tuned) -> String {
    // A name may hold anything, and a line break or a backslash would end or prolong the comment.
    let name = tuned.before.name().escape_default();
    let Some(winner) = &tuned.winner else {
        return format!("// {name}: nothing better was found; keep it as it is.\n");
    };
    let cycles = [&tuned.before, &winner.compiled].map(|compiled| compiled.estimate.cycles);
    let mut lines = vec![
        format!("// {name}: an estimated {:.0} cycles, from {:.0}.", cycles[1], cycles[0]),
        format!("// Old directives: {}.", fences(winner.kept)),
    ];
    for (slot, pipeline) in winner.slots.iter().filter(|(slot, pipeline)| slot.cuts || !pipeline.is_empty()) {
        lines.push(format!("// Put these {}.", place(slot)));
        if let Pipeline::Strategy(id) = pipeline {
            lines.push(format!("__builtin_amdgcn_iglp_opt({id});"));
        }
        for (times, body) in pipeline.rolled() {
            if times == 1 {
                lines.extend(body.iter().map(builtin));
            } else {
                lines.extend(["#pragma unroll".to_owned(), format!("for (int i = 0; i < {times}; ++i) {{")]);
                lines.extend(body.iter().map(|group| format!("  {}", builtin(group))).chain(["}".to_owned()]));
            }
        }
        lines.extend(slot.cuts.then(|| "__builtin_amdgcn_sched_barrier(0);".to_owned()));
    }
    lines.join("\n") + "\n"
}

fn builtin(&Group { mask, size, sync }: &Group) -> String {
    format!("__builtin_amdgcn_sched_group_barrier({:#05x}, {size}, {sync}); // {mask}", mask.bits())
}

/// A file for `--strategy`, which has room for one pipeline of one function; or why there is none.
pub fn strategy(tuning: &Tuning) -> Result<String> {
    let refuse = |why: &str, help: &str| Err(Diagnostic::new(format!("no strategy file is written: {why}")).help(help));
    let Some(winner) = tuning.functions.first().and_then(|tuned| tuned.winner.as_ref()) else {
        return refuse("nothing beats the input's own directives", "a larger --budget or another --seed may find more");
    };
    let [(_, pipeline)] = &winner.slots[..] else {
        return refuse("the winner has directives in several regions", "use --emit ir or --emit hip");
    };
    let body = match pipeline {
        Pipeline::Strategy(id) => format!("iglp_opt: {id}"),
        Pipeline::Groups(groups) if groups.is_empty() => "pipeline: []".to_owned(),
        Pipeline::Groups(_) => pipeline.runs().fold("pipeline:".to_owned(), |text, run| format!("{text}\n  - {run}")),
    };
    let cycles = winner.compiled.estimate.cycles;
    Ok(format!("# Found by `schedlab tune`, at an estimated {cycles:.0} cycles.\nversion: 1\nname: tuned\n{body}\n"))
}
