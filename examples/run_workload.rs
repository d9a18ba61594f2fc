//! Runs a built-in workload, or the file that the first argument names, and prints the report.

use std::process::ExitCode;

use schedlab::{Diagnostic, Input, Opening, Options, Policy, Report};

fn report(name: &str) -> Result<Report, Diagnostic> {
    let mut opening = Opening::default();
    opening.target = Some("gfx942".to_owned());
    let mut options = Options::default();
    options.reuse = Policy::Static;
    options.verify = true;
    schedlab::run(&Input::open(name, &opening)?, &options)
}

fn main() -> ExitCode {
    let name = std::env::args().nth(1).unwrap_or_else(|| "mk_nk_mn".to_owned());
    match report(&name) {
        Ok(report) => {
            report.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
            print!("{report}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            if let Some((file, line)) = error.file().zip(error.line()) {
                eprint!("{file}:{line}: ");
            }
            eprintln!("{error}\n{}", error.advice().unwrap_or_default());
            ExitCode::FAILURE
        }
    }
}
