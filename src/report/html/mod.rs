//! Pages that need nothing but a browser. The data goes in as JSON, and the scripts beside this file draw it.

mod catalogue;
mod column;
mod picture;

use indexmap::IndexSet;
use minijinja::{Environment, Value, context};
use serde_json::json;

use self::picture::Picture;
use super::diff::DiffReport;
use super::{ExplainReport, Report, letters, with_outcome};
use crate::compile::{Compiled, Input, Options, Outcome};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::carried_state::{CarriedStateReport, StaleRead};
use crate::lab::diagnose::Finding;
use crate::lab::{self, Comparison, DirectiveFinding, ExplainOptions, Explanation};
use crate::program::short_names;
use crate::progress::Progress;
use crate::reuse::{Phase, Use};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: &[&str] = &[
    include_str!("common.js"),
    include_str!("plot.js"),
    include_str!("kernel.js"),
    include_str!("phases.js"),
    include_str!("listing.js"),
    include_str!("charts.js"),
    include_str!("stalls.js"),
    include_str!("inspector.js"),
    include_str!("tables.js"),
    include_str!("measured.js"),
    include_str!("explain.js"),
    include_str!("compare.js"),
    include_str!("sweep.js"),
    include_str!("diff.js"),
    include_str!("reentry.js"),
    include_str!("address.js"),
    include_str!("page.js"),
];

/// The same options, keeping all that a page shows.
pub fn recording(options: Options) -> Options {
    Options { graphs: true, trace: true, timeline: true, ..options }
}

/// Runs an input as [`run`](crate::run) does, and gives the page with its phases, timeline and register pressure.
pub fn run_input(input: &Input, options: &Options, progress: &dyn Progress) -> Result<String> {
    with_outcome(input, &recording(options.clone()), progress, run)
}

/// Explains an input as [`explain`](crate::explain()) does, and gives the page that links the findings to the code.
pub fn explain_input(input: &Input, options: &ExplainOptions, progress: &dyn Progress) -> Result<String> {
    let options = ExplainOptions { run: recording(options.run.clone()), ..options.clone() };
    explain(input, &options.run, &lab::explain(input, &options, progress)?)
}

/// The outcome should come from [`recording`] options.
pub fn run(input: &Input, options: &Options, outcome: &Outcome, top_finding: Option<&Finding>) -> Result<String> {
    let mut data = of_run(input, options, outcome, &pictures(input, outcome));
    data["report"]["top_finding"] = json!(top_finding);
    render("run", &input.name, data)
}

/// The explanation should come from [`recording`] options.
pub fn explain(input: &Input, options: &Options, explanation: &Explanation) -> Result<String> {
    let Explanation { outcome, findings, .. } = explanation;
    let input = explanation.input(input);
    let pictures = pictures(input, outcome);
    let linked = |finding: &DirectiveFinding| {
        let position = outcome.functions.iter().position(|compiled| compiled.name() == finding.function)?;
        let catalogue = &pictures[position].catalogue;
        let identities = finding.instructions.iter().map(|mention| catalogue.find(mention.phase, mention.id));
        Some(json!({
            "position": position,
            "identities": identities.collect::<Vec<_>>(),
            "tried": finding.tried.as_ref().map(ToString::to_string),
            "rejected": finding.rejected.iter().map(ToString::to_string).collect::<Vec<_>>(),
        }))
    };
    let mut data = of_run(input, options, outcome, &pictures);
    data["explanation"] = json!(ExplainReport::new(input, explanation));
    data["links"] = findings.iter().map(linked).collect();
    render("explain", &input.name, data)
}

/// The page with the rankings, and the charts of a sweep.
pub fn compare(comparison: &Comparison) -> Result<String> {
    let mut comparison = comparison.clone();
    let mut subject = comparison.input.clone();
    if comparison.inputs.len() > 1 {
        // The page knows a function by this name, and two inputs may have the same symbol.
        comparison.rankings.iter_mut().for_each(|ranking| ranking.function.clone_from(&ranking.short_name));
        subject = format!("{} inputs", comparison.inputs.len());
    }
    let names = short_name_table(comparison.rankings.iter().map(|ranking| ranking.function.as_str()));
    let summary = comparison.is_of_suite().then(|| comparison.ranked_summary());
    render("compare", &subject, json!({"comparison": comparison, "names": names, "summary": summary}))
}

/// The page with both versions side by side.
pub fn diff(diff: &DiffReport) -> Result<String> {
    let names: Vec<_> = diff.functions.iter().map(|function| (&function.name, &function.short_name)).collect();
    let inputs: IndexSet<&str> = [&diff.before, &diff.after].map(|side| side.input.as_str()).into();
    render("diff", &Vec::from_iter(inputs).join(" and "), json!({"diff": diff, "names": names}))
}

/// The page with each finding and the two orders that show it.
pub fn reentry(study: &CarriedStateReport) -> Result<String> {
    let evidence = |finding: &StaleRead| {
        let order = |compiled: &Compiled| letters::of_blocks(compiled.after(Phase::Waits), &[finding.evidence.block]);
        let [right, stale] = [&finding.evidence.right, &finding.evidence.stale].map(|compiled| order(compiled));
        json!({"meaning": finding.kind.meaning(), "counts": finding.differing_counts(), "right": right, "stale": stale})
    };
    let evidence: Vec<_> = study.findings.iter().chain(&study.notes).map(evidence).collect();
    let states: Vec<_> = study.functions.iter().map(|effect| study.state(effect)).collect();
    let names = short_name_table(study.functions.iter().map(|effect| effect.name.as_str()));
    let data = json!({"study": study, "evidence": evidence, "states": states, "names": names});
    render("reentry", &study.inputs.join(", "), data)
}

fn pictures<'a>(input: &'a Input, outcome: &'a Outcome) -> Vec<Picture<'a>> {
    outcome.functions.iter().map(|compiled| Picture::new(input, compiled)).collect()
}

fn of_run(input: &Input, options: &Options, outcome: &Outcome, pictures: &[Picture]) -> serde_json::Value {
    let mut report = Report::new(input, options, outcome);
    // The pictures have the timelines in less room.
    report.functions.iter_mut().for_each(|function| function.estimate.timeline.clear());
    let stale: Vec<_> = outcome.store.events.iter().filter(|event| matches!(event.kind, Use::Stale(_))).collect();
    let names = short_name_table(outcome.functions.iter().map(Compiled::name));
    json!({"report": report, "pictures": pictures, "stale": stale, "names": names})
}

/// Each symbol with its short name.
fn short_name_table<'a>(symbols: impl Iterator<Item = &'a str>) -> Vec<(&'a str, String)> {
    let symbols: IndexSet<&str> = symbols.collect();
    symbols.iter().copied().zip(short_names(symbols.iter().copied())).collect()
}

fn render(command: &str, subject: &str, mut data: serde_json::Value) -> Result<String> {
    data["classes"] = letters::names().collect();
    // With no `<` in it, no text of the user's can end the script element that holds the data.
    let data = data.to_string().replace('<', "\\u003c");
    let trusted = Value::from_safe_string;
    let values = context! {
        command,
        subject,
        version => env!("CARGO_PKG_VERSION"),
        style => trusted(STYLE.to_owned()),
        script => trusted(SCRIPTS.concat()),
        data => trusted(data),
    };
    let page = Environment::new().render_named_str("page.html", TEMPLATE, values);
    page.map(|page| page + "\n").map_err(|error| Diagnostic::new(format!("cannot write the page: {error}")))
}
