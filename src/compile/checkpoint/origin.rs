//! What a checkpoint was made from. A run that resumes it must have the same.

use serde::{Deserialize, Serialize};

use super::fingerprint::fingerprint;
use super::refusal::refusal;
use crate::compile::{Input, Opening, Options};
use crate::diagnostic::Result;
use crate::iglp::Solver;
use crate::profile::{Profile, USUAL_RELEASE};
use crate::reuse::Policy;
use crate::target::Target;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunOrigin {
    input: Fingerprinted,
    pub(super) target: Fingerprinted,
    reuse: Policy,
    solver: Solver,
    pub(super) strategy: Option<Fingerprinted>,
    /// Empty unless the input is a workload.
    analyses: Vec<String>,
    /// The other flags that change what the schedulers do, as on a command line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
    /// Absent from the runs that were saved when there was only the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    profile: Option<Fingerprinted>,
    /// Whether `--llvm` asks for another than the usual one.
    #[serde(skip)]
    names_other_profile: bool,
    /// Only for messages: another compiler will do if it gives the same MIR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compiler: Option<String>,
    /// The target's name or path, and its overrides, from which an earlier version's fingerprint is made.
    #[serde(skip)]
    pub(super) target_arguments: (String, Vec<(String, String)>),
}

/// The name is only for messages: a file may be moved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fingerprinted {
    pub name: String,
    pub fingerprint: String,
}

impl RunOrigin {
    pub fn new(input: &Input, opening: &Opening, options: &Options) -> Result<Self> {
        let named = input.workload().and_then(|workload| workload.target.as_deref());
        let variants = if input.workload().is_some() { options.analyses.variants() } else { &[] };
        let reference = opening.target.as_deref().or(named).unwrap_or(&input.target.name);
        let strategy = options.strategy.as_ref();
        let profile = &input.target.profile;
        Ok(Self {
            input: Fingerprinted { name: input.name.clone(), fingerprint: fingerprint(canonical_lines(input)) },
            target: Fingerprinted {
                name: input.target.name.clone(),
                fingerprint: fingerprint([&*Target::identity(reference, &opening.overrides)?.to_string()]),
            },
            reuse: options.reuse,
            solver: input.solver_for(options),
            strategy: strategy.map(|strategy| Fingerprinted {
                name: strategy.name().to_owned(),
                fingerprint: fingerprint([&*strategy.identity()]),
            }),
            analyses: variants.iter().map(|variant| variant.name().to_owned()).collect(),
            flags: scheduling_flags(opening),
            profile: Some(Fingerprinted {
                name: profile.reference(),
                fingerprint: fingerprint([&*profile.identity().to_string()]),
            }),
            names_other_profile: opening.llvm.is_some() && profile.identity() != Profile::usual().identity(),
            compiler: input.compiler().map(|compiler| compiler.name()),
            target_arguments: (reference.to_owned(), opening.overrides.clone()),
        })
    }

    /// Refuses a run that differs from the saved one.
    pub(super) fn check(&self, now: &Self) -> Result<()> {
        let none = Fingerprinted { name: "as written".to_owned(), fingerprint: String::new() };
        let [saved, present] = [self, now].map(|origin| origin.strategy.as_ref().unwrap_or(&none));
        // llc's MIR for an input of IR depends on the target, so that comes first.
        let parts =
            [("target", &self.target, &now.target), ("input", &self.input, &now.input), ("strategy", saved, present)];
        let changed = parts.into_iter().find(|(_, saved, present)| saved.fingerprint != present.fingerprint);
        let reason = match changed {
            // The compiler's MIR changes with the flags too, and they are the better reason to give.
            _ if self.flags != now.flags && self.flags.is_empty() => {
                format!("it was made without `{}`", now.flags.join(" "))
            }
            _ if self.flags != now.flags => format!("it was made with `{}`", self.flags.join(" ")),
            Some(("input", ..)) if self.compiler.is_some() && self.compiler != now.compiler => {
                format!("it was made with {}", self.compiler.as_deref().unwrap_or_default())
            }
            _ if let Some(reason) = self.other_profile(now) => reason,
            Some((what, saved, present)) if saved.name == present.name => {
                format!("the {what} `{}` has changed since", saved.name)
            }
            Some((what, saved, present)) => format!("it is for the {what} `{}`, not `{}`", saved.name, present.name),
            None if self.reuse != now.reuse => flag("--reuse", self.reuse),
            None if self.solver != now.solver => flag("--solver", self.solver),
            None if self.analyses != now.analyses => {
                format!("it was made with the analyses [{}]", self.analyses.join(", "))
            }
            None => return Ok(()),
        };
        Err(refusal(&reason).help("give the input, target and flags that it was saved with, or save it again"))
    }

    /// Why the profiles differ, if they do.
    fn other_profile(&self, now: &Self) -> Option<String> {
        match self.profile.as_ref().zip(now.profile.as_ref()) {
            // An older run took the usual profile with any compiler, so only an explicit other one contradicts it.
            None => now.names_other_profile.then(|| format!("it was made with `--llvm {USUAL_RELEASE}`")),
            Some((saved, present)) if saved.fingerprint == present.fingerprint => None,
            Some((saved, present)) if saved.name == present.name => {
                Some(format!("the profile `{}` has changed since", saved.name))
            }
            Some((saved, _)) => Some(format!("it was made with `--llvm {}`", saved.name)),
        }
    }
}

/// The lines that the model reads, without those in which clang notes where a source file lay.
fn canonical_lines(input: &Input) -> impl Iterator<Item = &str> {
    const PATH_MARKS: [&str; 4] = ["ModuleID = ", "source_filename = ", "!DIFile(", "__hip_cuid_"];
    let is_source = input.is_source();
    let lines = input.source().text.trim_end().lines().map(str::trim_end);
    lines.filter(move |line| !(is_source && PATH_MARKS.iter().any(|mark| line.contains(mark))))
}

/// Saved runs hold these words, so their form must not change.
fn scheduling_flags(opening: &Opening) -> Vec<String> {
    let mut llvm_flags: Vec<&str> = opening.llvm_flags.iter().map(|flag| flag.trim().trim_start_matches('-')).collect();
    // The sort is stable, since the last value of a flag that is repeated is the one that counts.
    llvm_flags.sort_by_key(|flag| flag.split_once('=').map_or(*flag, |(name, _)| name));
    let mut flags: Vec<String> = llvm_flags.iter().map(|flag| format!("--mllvm=-{flag}")).collect();
    flags.extend(opening.functions.iter().map(|name| format!("--function={name}")));
    flags.extend(opening.hot_loop.as_ref().map(|name| format!("--loop={name}")));
    flags.extend(opening.lds_bytes.map(|bytes| format!("--lds-bytes={bytes}")));
    flags.extend(opening.workgroup_waves.map(|waves| format!("--workgroup-waves={waves}")));
    flags
}

fn flag(name: &str, saved: impl Serialize) -> String {
    let value = serde_json::json!(saved);
    format!("it was made with `{name} {}`", value.as_str().expect("a flag's value is saved as its name"))
}
