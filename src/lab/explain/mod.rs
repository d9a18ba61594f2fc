//! Whether each directive was obeyed and, if not, the root cause.
//!
//! Each region with directives becomes a [`Scene`], and the causes are tried on it in the order of
//! [`Cause`]. A cause takes the groups that it accounts for out of the request, so that what follows
//! from it is not reported again.

mod barriers;
mod blockers;
mod feasible;
mod finding;
mod moved;
mod order;
mod request;
mod scene;
mod strategies;
mod supply;
mod tags;
mod twins;
mod undone;
mod words;

use std::cmp::Reverse;

pub use finding::{Cause, Finding, Mention};
pub use words::{count, repeats, spell};

use self::request::Request;
use self::scene::{Scene, Subject};
use self::tags::Tags;
use crate::compile::{self, Compiled, Input, Options, Outcome};
use crate::dag;
use crate::diagnostic::Result;
use crate::iglp::Pipeline;
use crate::program::{BlockId, InstId};
use crate::reuse::{Phase, Policy, Use};

pub struct Explanation {
    /// The run that is explained. Its attempts have their graphs.
    pub outcome: Outcome,
    /// In the input's order.
    pub regions: Vec<Account>,
    /// Root causes only, the most costly first.
    pub findings: Vec<Finding>,
}

/// A region with directives: what they ask for, and what each phase made of it.
pub struct Account {
    /// A position in [`Outcome::functions`].
    pub function: usize,
    /// In the function as it came in.
    pub block: BlockId,
    pub directives: Vec<InstId>,
    /// As the first phase filled them, by sync id.
    pub pipelines: Vec<Pipeline>,
    /// The order that it came in.
    pub written: Vec<InstId>,
    /// The ids are those of [`Compiled::after`] that phase.
    pub orders: Vec<(Phase, Vec<InstId>)>,
    /// Those of its findings.
    pub causes: Vec<Cause>,
}

pub fn explain(input: &Input, options: &Options) -> Result<Explanation> {
    let run = || compile::run(input, &Options { graphs: true, ..options.clone() });
    let (outcome, tags) = rayon::join(run, || Tags::of(input));
    let outcome = outcome?;
    let is_stale = outcome.store.events.iter().any(|event| matches!(event.kind, Use::Stale(_)));
    let fresh =
        is_stale.then(|| compile::run(input, &Options { reuse: Policy::Cached, ..options.clone() })).transpose()?;
    let (mut regions, mut findings) = (Vec::new(), Vec::new());
    for (position, compiled) in outcome.functions.iter().enumerate().filter(|(_, compiled)| has_directives(compiled)) {
        let fresh = fresh.as_ref().and_then(|fresh| fresh.functions.get(position));
        let subject = Subject::new(input, options, &outcome, compiled, fresh, tags.get(&compiled.input.name));
        let all = compiled.input.blocks.keys().flat_map(|block| dag::regions(&input.target, &compiled.input, block));
        let mut moved = moved::past_barriers(&subject);
        for scene in all.filter_map(|region| Scene::new(&subject, region)) {
            let mut found = judge(&scene);
            moved.retain(|finding| !found.iter().any(|known| moved::is_same(known, finding)));
            let is_here = |finding: &mut Finding| scene.written.contains_key(&finding.instructions[0].id);
            found.extend(moved.extract_if(.., is_here));
            regions.push(scene.account(position, &found));
            findings.extend(found);
        }
        findings.extend(moved);
    }
    findings.sort_by_key(|finding| {
        Reverse((finding.cause == Cause::UnknownStrategy, finding.loop_depth, finding.affected))
    });
    Ok(Explanation { outcome, regions, findings })
}

fn has_directives(compiled: &Compiled) -> bool {
    compiled.input.instructions.values().any(|instruction| instruction.directive().is_some())
}

fn judge(scene: &Scene<'_>) -> Vec<Finding> {
    let mut findings = strategies::misuse(scene);
    let stale = strategies::stale(scene);
    let is_stale = stale.is_some();
    findings.extend(stale.into_iter().chain(strategies::precondition(scene)));
    findings.extend(barriers::judge(scene));
    let pipelines = scene.pipelines();
    for pipeline in &pipelines {
        let mut request = Request::new(pipeline, pipelines.len() > 1);
        findings.extend(supply::judge(scene, &mut request));
        let found = match request.met_by(scene, scene.obtained()) {
            _ if is_stale && request.is_from_strategy() => continue,
            Some(_) if request.has_finding() => continue,
            Some(seats) => Vec::from_iter(undone::judge(scene, &request, &seats)),
            None => order::judge(scene, &request),
        };
        for finding in found {
            // A strategy's pipelines are one request, which its user can only take or leave.
            match findings.iter_mut().find(|known| request.is_from_strategy() && known.cause == finding.cause) {
                Some(known) if known.affected < finding.affected => *known = finding,
                Some(_) => {}
                None => findings.push(finding),
            }
        }
    }
    findings
}
