//! `schedlab completions` and `schedlab man`, both made from the command line's definition.

use std::io;

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::output::Output;
use super::{Arguments, Status};
use crate::diagnostic::{Diagnostic, Result};

/// Print a script that completes commands and flags in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab completions bash > schedlab.bash")]
pub struct Completions {
    /// The shell that will read it
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

/// Print the manual page, with every command
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab man > schedlab.1")]
pub struct Manual {}

impl Completions {
    pub fn execute(self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::described(), "schedlab", &mut script);
        print(&script)
    }
}

impl Manual {
    pub fn execute(self) -> Result<Status> {
        print(&page().map_err(|error| Diagnostic::new(format!("cannot make the manual page: {error}")))?)
    }
}

fn print(text: &[u8]) -> Result<Status> {
    Output::Standard.write(&String::from_utf8_lossy(text)).map(|()| Status::Done)
}

/// Every command below this one, each before its own subcommands.
pub fn descendants(command: &Command) -> Vec<&Command> {
    command.get_subcommands().flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

/// The whole definition, in which each command knows its full name.
pub fn definition() -> Command {
    let mut root = Arguments::command().disable_help_subcommand(true);
    root.build();
    root
}

fn page() -> io::Result<Vec<u8>> {
    let root = definition();
    let mut page = Vec::new();
    let man = Man::new(root.clone());
    for section in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        section(&man, &mut page)?;
    }
    page.extend(b".SH DESCRIPTION\n");
    page.extend(examples(&root).bytes());
    for command in descendants(&root) {
        let man = Man::new(command.clone());
        let mut sections = Vec::new();
        for section in [Man::render_description_section, Man::render_synopsis_section, Man::render_options_section] {
            section(&man, &mut sections)?;
        }
        let name = command.get_bin_name().unwrap_or_default().to_uppercase();
        let sections = String::from_utf8_lossy(&sections).replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
        page.extend(format!(".SH \"{name}\"\n{sections}{}", examples(command)).bytes());
    }
    Ok(page)
}

/// Unfilled, so that each command keeps its line.
fn examples(command: &Command) -> String {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let text = clap_mangen::roff::Roff::new().text([clap_mangen::roff::roman(text)]).to_roff();
    format!(".PP\n.nf\n{text}.fi\n")
}
