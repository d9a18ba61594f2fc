//! Pages that need nothing but a browser. The data goes in as JSON, and the scripts beside this file draw it.

mod column;
mod picture;

use minijinja::{Environment, Value, context};
use serde_json::json;

use self::picture::Picture;
use super::{Report, letters};
use crate::compile::{Input, Options, Outcome};
use crate::diagnostic::{Diagnostic, Result};
use crate::reuse::Use;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 9] = [
    include_str!("common.js"),
    include_str!("plot.js"),
    include_str!("kernel.js"),
    include_str!("phases.js"),
    include_str!("listing.js"),
    include_str!("charts.js"),
    include_str!("inspector.js"),
    include_str!("tables.js"),
    include_str!("page.js"),
];

/// The same options, keeping all that a page shows.
pub fn recording(options: Options) -> Options {
    Options { graphs: true, trace: true, timeline: true, ..options }
}

/// The page of `run`. The outcome should come from [`recording`] options.
pub fn run(input: &Input, options: &Options, outcome: &Outcome) -> Result<String> {
    render("run", &input.name, &kernels(input, options, outcome))
}

fn kernels(input: &Input, options: &Options, outcome: &Outcome) -> serde_json::Value {
    let mut report = Report::new(input, options, outcome);
    for function in &mut report.functions {
        function.estimate.timeline.clear();
    }
    let pictures: Vec<Picture> = outcome.functions.iter().map(|compiled| Picture::new(input, compiled)).collect();
    let stale: Vec<_> = outcome.store.events.iter().filter(|event| matches!(event.kind, Use::Stale(_))).collect();
    let classes: serde_json::Map<_, _> = letters::names().map(|(letter, name)| (letter.into(), name.into())).collect();
    json!({"report": report, "pictures": pictures, "stale": stale, "classes": classes})
}

fn render(command: &str, subject: &str, data: &serde_json::Value) -> Result<String> {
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
