//! Directives as lines of source.

use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::program::Directive;

/// FlyDSL's own names for groups of these masks with sync id 0.
const FLYDSL_GROUPS: [(SchedGroupMask, &str); 4] = [
    (SchedGroupMask::MFMA, "sched_mfma"),
    (SchedGroupMask::VMEM_READ, "sched_vmem"),
    (SchedGroupMask::DS_READ, "sched_dsrd"),
    (SchedGroupMask::DS_WRITE, "sched_dswr"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceLanguage {
    Hip,
    FlyDsl,
}

impl SourceLanguage {
    /// With repeats rolled into loops and, if it `ends_region`, a `sched_barrier(0)` after them.
    pub fn lines(self, pipeline: &PipelineSpec, ends_region: bool) -> Vec<String> {
        let mut lines = Vec::new();
        if let PipelineSpec::Strategy(id) = pipeline {
            lines.push(self.call("iglp_opt", &id.to_string()));
        }
        for (times, body) in pipeline.rolled() {
            let groups = body.iter().map(|group| self.group(group));
            match self {
                _ if times == 1 => lines.extend(groups),
                Self::Hip => {
                    lines.push("#pragma unroll".to_owned());
                    lines.push(format!("for (int repeat = 0; repeat < {times}; ++repeat) {{"));
                    lines.extend(groups.map(|group| format!("  {group}")));
                    lines.push("}".to_owned());
                }
                Self::FlyDsl => {
                    lines.push(format!("for _ in range_constexpr({times}):"));
                    lines.extend(groups.map(|group| format!("    {group}")));
                }
            }
        }
        if ends_region {
            lines.push(self.call("sched_barrier", "0"));
        }
        lines
    }

    /// Of a strategy, which has one `iglp_opt` or else groups.
    pub fn of_directives(self, directives: &[Directive]) -> Vec<String> {
        if let [Directive::Strategy { id }] = *directives {
            return self.lines(&PipelineSpec::Strategy(id), false);
        }
        let group = |directive: &Directive| {
            let Directive::Group { mask, size, sync } = *directive else {
                unreachable!("a strategy has no other kind")
            };
            GroupSpec {
                mask: SchedGroupMask::from_bits_retain(mask),
                size: size.cast_unsigned(),
                sync: sync.cast_unsigned(),
            }
        };
        self.lines(&PipelineSpec::Groups(directives.iter().map(group).collect()), false)
    }

    /// The names of functions and files may hold anything. A line break would end the comment, and a backslash at its
    /// end, where the full stop stands instead, would prolong it.
    pub fn comment(self, sentence: &str) -> String {
        let sign = match self {
            Self::Hip => "//",
            Self::FlyDsl => "#",
        };
        format!("{sign} {}.", sentence.replace(char::is_control, " "))
    }

    fn group(self, &GroupSpec { mask, size, sync }: &GroupSpec) -> String {
        let call = self.call("sched_group_barrier", &format!("{:#05x}, {size}, {sync}", mask.bits()));
        match (self, FLYDSL_GROUPS.iter().find(|&&(known, _)| known == mask && sync == 0)) {
            (Self::Hip, _) => format!("{call} // {mask}"),
            (Self::FlyDsl, Some((_, name))) => self.call(name, &size.to_string()),
            (Self::FlyDsl, None) => format!("{call}  # {mask}"),
        }
    }

    fn call(self, name: &str, arguments: &str) -> String {
        match self {
            Self::Hip => format!("__builtin_amdgcn_{name}({arguments});"),
            Self::FlyDsl => format!("rocdl.{name}({arguments})"),
        }
    }
}
