//! What a checkpoint was made from. A run that resumes it must have the same.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{fingerprint, refusal};
use crate::compile::{Content, Input, Opening, Options};
use crate::diagnostic::Result;
use crate::pipeline::Solver;
use crate::reuse::Policy;
use crate::target::Target;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    input: Known,
    target: Known,
    reuse: Policy,
    solver: Solver,
    strategy: Option<Known>,
    /// Empty unless the input is a workload.
    analyses: Vec<String>,
}

/// The name is only for messages: a file may be moved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    name: String,
    fingerprint: String,
}

impl Origin {
    pub fn new(input: &Input, opening: &Opening, options: &Options) -> Result<Self> {
        let (source, named, variants) = match &input.content {
            Content::Workload(workload) => (&workload.source, workload.target.as_deref(), options.analyses.variants()),
            Content::Mir(module) => (module.source(), None, &[][..]),
            Content::Ir(compiled) => (compiled.module.source(), None, &[][..]),
        };
        let reference = opening.target.as_deref().or(named).unwrap_or(&input.target.name);
        let strategy = options.strategy.as_ref();
        Ok(Self {
            input: Known {
                name: input.name.clone(),
                fingerprint: fingerprint(source.text.trim_end().lines().map(str::trim_end)),
            },
            target: Known {
                name: input.target.name.clone(),
                fingerprint: fingerprint([&*Target::identity(reference, &opening.overrides)?]),
            },
            reuse: options.reuse,
            solver: options.solver,
            strategy: strategy.map(|strategy| Known {
                name: strategy.name().to_owned(),
                fingerprint: fingerprint([&*format!("{strategy:?}")]),
            }),
            analyses: variants.iter().map(|variant| variant.name().to_owned()).collect(),
        })
    }

    /// Refuses a run that differs from the saved one.
    pub(super) fn check(&self, now: &Self) -> Result<()> {
        let none = Known { name: "as written".to_owned(), fingerprint: String::new() };
        let [saved, present] = [self, now].map(|origin| origin.strategy.as_ref().unwrap_or(&none));
        // llc's MIR for an input of IR depends on the target, so that comes first.
        let parts =
            [("target", &self.target, &now.target), ("input", &self.input, &now.input), ("strategy", saved, present)];
        let changed = parts.into_iter().find(|(_, saved, present)| saved.fingerprint != present.fingerprint);
        let reason = match changed {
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
}

fn flag(name: &str, saved: impl ValueEnum) -> String {
    format!("it was made with `{name} {}`", saved.to_possible_value().unwrap_or_default().get_name())
}
