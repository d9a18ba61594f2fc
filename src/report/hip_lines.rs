//! Directives as lines of HIP C++.

use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::program::Directive;

/// Repeats are rolled into loops.
pub fn of_pipeline(pipeline: &PipelineSpec) -> Vec<String> {
    if let PipelineSpec::Strategy(id) = pipeline {
        return vec![format!("__builtin_amdgcn_iglp_opt({id});")];
    }
    let mut lines = Vec::new();
    for (times, body) in pipeline.rolled() {
        if times == 1 {
            lines.extend(body.iter().map(builtin));
        } else {
            lines.push("#pragma unroll".to_owned());
            lines.push(format!("for (int i = 0; i < {times}; ++i) {{"));
            lines.extend(body.iter().map(|group| format!("  {}", builtin(group))));
            lines.push("}".to_owned());
        }
    }
    lines
}

/// Of a strategy, which has one `iglp_opt` or else groups.
pub fn of_directives(directives: &[Directive]) -> Vec<String> {
    if let [Directive::Strategy { id }] = *directives {
        return of_pipeline(&PipelineSpec::Strategy(id));
    }
    let group = |directive: &Directive| {
        let Directive::Group { mask, size, sync } = *directive else { unreachable!("a strategy has no other kind") };
        GroupSpec {
            mask: SchedGroupMask::from_bits_retain(mask),
            size: size.cast_unsigned(),
            sync: sync.cast_unsigned(),
        }
    };
    of_pipeline(&PipelineSpec::Groups(directives.iter().map(group).collect()))
}

/// The names of functions and files may hold anything. A line break would end the comment, and a backslash at its
/// end, where the full stop stands instead, would prolong it.
pub fn comment(sentence: &str) -> String {
    format!("// {}.", sentence.replace(char::is_control, " "))
}

fn builtin(&GroupSpec { mask, size, sync }: &GroupSpec) -> String {
    format!("__builtin_amdgcn_sched_group_barrier({:#05x}, {size}, {sync}); // {mask}", mask.bits())
}
