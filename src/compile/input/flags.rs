//! Keeping the model and the compiler alike: LLVM's flags set the model, and overrides become flags.

use std::str::FromStr;

use super::Opening;
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::iglp::Solver;
use crate::profile::Profile;
use crate::sched::{DIRECTIONS, STRATEGY_ATTRIBUTE};
use crate::target::{DagMutation, Picker, SchedStage, Scheduling, Target};

/// A flag of LLVM that the model follows.
struct FollowedFlag {
    name: &'static str,
    /// The value that would give this model. Absent where the target has no such setting.
    value: fn(&Scheduling) -> Option<String>,
    /// Absent if the model cannot follow this value.
    set: fn(&mut Scheduling, &str) -> Option<()>,
}

const CLUSTERING: [DagMutation; 2] = [DagMutation::ClusterLoads, DagMutation::ClusterStores];

const FOLLOWED: [FollowedFlag; 11] = [
    FollowedFlag {
        name: "enable-misched",
        value: |model| Some((model.pre_ra.picker != Picker::Off).to_string()),
        set: |model, value| when(value, false, || model.pre_ra.picker = Picker::Off),
    },
    FollowedFlag {
        name: "enable-post-misched",
        value: |model| Some((model.post_ra.picker != Picker::Off).to_string()),
        set: |model, value| when(value, false, || model.post_ra.picker = Picker::Off),
    },
    FollowedFlag {
        name: "misched-prera-direction",
        value: |model| DIRECTIONS.iter().find(|row| row.1 == model.pre_ra.direction).map(|row| row.0.to_owned()),
        set: |model, value| DIRECTIONS.iter().find(|row| row.0 == value).map(|row| model.pre_ra.direction = row.1),
    },
    FollowedFlag {
        name: "misched-postra-direction",
        value: |model| DIRECTIONS.iter().find(|row| row.1 == model.post_ra.direction).map(|row| row.0.to_owned()),
        set: |model, value| {
            model.post_ra.direction = DIRECTIONS.iter().find(|row| row.0 == value)?.1;
            // The flag prevails over a function's own attribute.
            model.post_ra_direction_attribute = None;
            Some(())
        },
    },
    FollowedFlag {
        name: STRATEGY_ATTRIBUTE,
        value: |model| model.strategy.clone(),
        set: |model, value| {
            let is_unmodelled =
                model.unmodelled.get(STRATEGY_ATTRIBUTE).is_some_and(|all| all.iter().any(|it| it == value));
            model.strategy = Some(value.to_owned());
            (!is_unmodelled).then_some(())
        },
    },
    FollowedFlag {
        name: "amdgpu-use-amdgpu-trackers",
        value: |model| Some(model.pressure.gcn_trackers.to_string()),
        set: |model, value| when(value, true, || model.pressure.gcn_trackers = true),
    },
    FollowedFlag {
        name: "misched-cluster",
        value: |model| Some(model.pre_ra.mutations.contains(&DagMutation::ClusterLoads).to_string()),
        set: |model, value| {
            when(value, false, || {
                model.pre_ra.mutations.retain(|mutation| !CLUSTERING.contains(mutation));
                model.post_ra.mutations.retain(|mutation| !CLUSTERING.contains(mutation));
            })
        },
    },
    FollowedFlag {
        name: "misched-limit",
        value: |model| Some(model.ready_limit.to_string()),
        set: |model, value| set_positive(&mut model.ready_limit, value),
    },
    FollowedFlag {
        name: "amdgpu-disable-unclustered-high-rp-reschedule",
        value: |model| Some((!model.reentry.contains(&SchedStage::Unclustered)).to_string()),
        set: |model, value| when(value, true, || model.reentry.retain(|&stage| stage != SchedStage::Unclustered)),
    },
    FollowedFlag {
        name: "amdgpu-disable-clustered-low-occupancy-reschedule",
        value: |model| Some((!model.reentry.contains(&SchedStage::LowOccupancy)).to_string()),
        set: |model, value| when(value, true, || model.reentry.retain(|&stage| stage != SchedStage::LowOccupancy)),
    },
    FollowedFlag {
        name: "amdgpu-schedule-metric-bias",
        value: |model| Some(model.pressure.occupancy.as_ref()?.stall_allowance.to_string()),
        set: |model, value| {
            model.pressure.occupancy.as_mut()?.stall_allowance = value.parse().ok()?;
            Some(())
        },
    },
];

/// Stands for an unmatched override where the profile is of another release than the compiler.
pub const OTHER_RELEASE: &str = "--llvm";

const EXACT_SOLVER: &str = "amdgpu-igrouplp-exact-solver";

/// These act before the first scheduler, so the model finds their effect in the MIR that it reads.
const BEFORE_SCHEDULING: [&str; 9] = [
    "amdgpu-coerce-illegal-types",
    "amdgpu-early-inline-all",
    "amdgpu-function-calls",
    "amdgpu-kernarg-preload-count",
    "amdgpu-mfma-vgpr-form",
    "disable-machine-licm",
    "disable-machine-sink",
    "lsr-drop-solution",
    "unroll-threshold",
];

/// The sections of a target that have no bearing on the code that a compiler makes.
const WITHOUT_EFFECT_ON_CODE: [&str; 4] = ["hardware", "description", "analyses", "lowering"];

/// A target with the user's overrides and LLVM flags, and what asks the same of a compiler.
pub struct MatchedTarget {
    pub target: Target,
    /// The user's own, then those that match an override.
    pub llvm_flags: Vec<String>,
    /// The name or the path that it was loaded by.
    pub reference: String,
    /// The solver that those flags choose.
    pub solver: Solver,
    /// An override that changes the code, and that no flag of LLVM matches.
    pub unmatched_override: Option<String>,
    pub warnings: Vec<Diagnostic>,
}

impl MatchedTarget {
    pub fn load(name: &str, opening: &Opening) -> Result<Self> {
        let (profile, note) = opening.profile()?;
        let mut matched = Self {
            target: Target::load_under(profile, name, &opening.overrides)?,
            reference: name.to_owned(),
            llvm_flags: of(opening),
            solver: Solver::Greedy,
            unmatched_override: None,
            warnings: Vec::from_iter(note),
        };
        matched.warnings.extend(matched.target.warning());
        let Target { profile, name: processor, .. } = &matched.target;
        if profile.unknown_processors.contains(processor) {
            let warning = Diagnostic::new(format!("{} does not support {processor}", profile.name()));
            matched.warnings.push(warning.help("no compiler gives this order; name a later release").warning());
        }
        let from_overrides = matched.match_overrides(name, opening)?;
        for flag in matched.llvm_flags.clone() {
            let (name, _) = name_and_value(&flag);
            if let Some(other) = from_overrides.iter().find(|other| name_and_value(other).0 == name) {
                let message = format!("--set asks for `{other}`, and --mllvm for `{flag}`");
                return Err(Diagnostic::new(message).help("give one of them: each sets the model and the compiler"));
            }
            matched.follow(&flag);
        }
        matched.llvm_flags.extend(from_overrides);
        Ok(matched)
    }

    /// For a workload or MIR, which no compiler has read. One that the user names still chooses the profile.
    pub fn load_for_model(name: &str, opening: &Opening) -> Result<Self> {
        if opening.compiler.is_none() || opening.llvm.is_some() || opening.compiler_release.is_some() {
            return Self::load(name, opening);
        }
        let compiler = match opening.find_compiler() {
            Ok(compiler) => compiler,
            // Such an input needs no compiler, so a script may name one that this machine lacks.
            Err(error) if error.kind() != ErrorKind::Cancelled => {
                let mut matched = Self::load(name, opening)?;
                let help =
                    format!("so the model is of {}; --llvm names another release", matched.target.profile.name());
                matched.warnings.push(error.help(help).warning());
                return Ok(matched);
            }
            Err(error) => return Err(error),
        };
        let mut matched = Self::load(name, &opening.for_compiler(&compiler))?;
        matched.warnings.extend(compiler.version_warning(&matched.target.profile));
        Ok(matched)
    }

    /// For IR that this compiler reads. Another release than its own is a question for the model alone.
    pub fn load_for_compiler(name: &str, opening: &Opening, compiler: &Compiler) -> Result<Self> {
        let mut matched = Self::load(name, &opening.for_compiler(compiler))?;
        let profile = &matched.target.profile;
        let is_own = |release| [release, Profile::nearest(release).release].contains(&profile.release);
        if compiler.release().is_none_or(is_own) {
            matched.warnings.extend(compiler.version_warning(profile));
            return Ok(matched);
        }
        let message = format!("the code that {} selects is scheduled as {} would", compiler.name(), profile.name());
        let help = "this is the model's prediction; name that release's compiler with --compiler for its own code";
        matched.warnings.push(Diagnostic::new(message).help(help).warning());
        matched.unmatched_override = Some(OTHER_RELEASE.to_owned());
        Ok(matched)
    }

    /// The flags that do to the compiler what the overrides have done to the model.
    fn match_overrides(&mut self, name: &str, opening: &Opening) -> Result<Vec<String>> {
        let section = |key: &str| key.trim().split('.').next().unwrap_or_default().to_owned();
        let keys = opening.overrides.iter().map(|(key, _)| key);
        let keys: Vec<&String> = keys.filter(|key| !WITHOUT_EFFECT_ON_CODE.contains(&section(key).as_str())).collect();
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = &self.target.compiler.scheduling;
        let mut by_flags = Target::load_under(self.target.profile.clone(), name, &[])?.compiler.scheduling;
        let mut flags = Vec::new();
        for flag in &FOLLOWED {
            if let Some(value) = (flag.value)(wanted)
                && (flag.value)(&by_flags).as_ref() != Some(&value)
                && (flag.set)(&mut by_flags, &value).is_some()
            {
                flags.push(format!("-{}={value}", flag.name));
            }
        }
        by_flags.post_ra_direction_attribute.clone_from(&wanted.post_ra_direction_attribute);
        let is_matched = serde_json::json!(by_flags) == serde_json::json!(wanted);
        self.unmatched_override = keys.into_iter().find(|key| !is_matched || section(key) != "scheduling").cloned();
        Ok(flags)
    }

    fn follow(&mut self, flag: &str) {
        let (name, value) = name_and_value(flag);
        let followed = if name == EXACT_SOLVER {
            when(value, true, || self.solver = Solver::Exact)
        } else if BEFORE_SCHEDULING.contains(&name) {
            Some(())
        } else {
            let known = FOLLOWED.iter().find(|known| known.name == name);
            known.and_then(|known| (known.set)(&mut self.target.compiler.scheduling, value))
        };
        if followed.is_none() {
            let message = format!("the model does not follow `{flag}`");
            let help = "a compiler's own code has its effect; predictions and reasons are made without it";
            self.warnings.push(Diagnostic::new(message).help(help).warning());
        }
    }
}

/// The user's flags for LLVM, with those that are among the flags for clang.
pub fn of(opening: &Opening) -> Vec<String> {
    let dashed = |flag: &String| format!("-{}", flag.trim().trim_start_matches('-'));
    opening.llvm_flags.iter().chain(&split_clang_flags(&opening.clang_flags).for_llvm).map(dashed).collect()
}

#[derive(Default)]
pub struct ClangFlags {
    pub own: Vec<String>,
    pub for_llvm: Vec<String>,
}

/// A build's flags often have `-mllvm` among them, which must reach the back end too.
pub fn split_clang_flags(flags: &[String]) -> ClangFlags {
    let mut split = ClangFlags::default();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        match flag.strip_prefix("-mllvm") {
            Some("") => split.for_llvm.extend(flags.next().cloned()),
            Some(joined) => split.for_llvm.push(joined.trim_start_matches(['=', ' ']).to_owned()),
            None => split.own.push(flag.clone()),
        }
    }
    split
}

/// As LLVM reads it: a flag without a value is switched on.
fn name_and_value(flag: &str) -> (&str, &str) {
    let flag = flag.trim_start_matches('-');
    flag.split_once('=').unwrap_or((flag, "true"))
}

/// Makes a change if a switch has the value that departs from LLVM's default. Absent if it is not a truth value.
fn when(value: &str, changing: bool, change: impl FnOnce()) -> Option<()> {
    let is_on = match value {
        "1" | "true" | "True" | "TRUE" => true,
        "0" | "false" | "False" | "FALSE" => false,
        _ => return None,
    };
    if is_on == changing {
        change();
    }
    Some(())
}

fn set_positive(limit: &mut usize, value: &str) -> Option<()> {
    *limit = std::num::NonZeroUsize::from_str(value).ok()?.get();
    Some(())
}
