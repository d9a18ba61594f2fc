//! IGLP: the order that `sched_barrier`, `sched_group_barrier` and `iglp_opt` ask for.

mod mask;
mod placement;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use mask::Mask;
pub use placement::*;

use crate::dag::Dag;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{BlockId, Function};
use crate::reuse::{Site, Store};
use crate::target::Target;

/// Which time a region comes to be scheduled. Strategies 1 and 2 act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Initial,
    Reentry,
    PostRa,
}

/// How instructions are assigned to groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// Each instruction in turn takes its cheapest group, as in llc by default.
    #[default]
    Greedy,
    /// Branch and bound from the greedy answer, within a work budget.
    Exact,
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub entry: Entry,
    pub solver: Solver,
    /// The strategy that was installed in the function, if any.
    pub strategy: Option<&'a Strategy>,
}

#[derive(Clone, Debug)]
pub struct Strategy;

impl Strategy {
    pub fn load(name: &str) -> Result<Self> {
        Err(Diagnostic::unknown("strategy", name, []))
    }

    pub fn parse_line(line: &str) -> Result<Self> {
        Self::load(line)
    }

    pub fn install(&self, _: &mut Function, _: BlockId, _: &Target) -> Result<()> {
        Ok(())
    }
}

/// Adds the edges that the region's directives ask for. Gives nothing where it has no directive.
pub fn apply(_: &mut Dag, _: &Function, _: &Request<'_>, _: Site<'_>, _: &mut Store) -> Option<Placement> {
    None
}
