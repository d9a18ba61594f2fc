use clap::{Command, Parser, ValueEnum};

use super::Arguments;
use super::manual::{definition, descendants};
use super::schema::Subject;

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or("schedlab")
}

/// The words of a shell's command, up to its first redirection.
fn words(line: &str) -> Vec<&str> {
    let stretches = line.split('\'').enumerate();
    let words = stretches.flat_map(|(n, text)| if n % 2 == 1 { vec![text] } else { text.split_whitespace().collect() });
    words.take_while(|word| !["|", ">", "<", "#"].contains(word)).collect()
}

#[test]
fn every_help_has_an_example_and_every_example_is_valid_usage() {
    let root = definition();
    for command in descendants(&root).into_iter().chain([&root]) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<&str> = help.lines().map(str::trim).filter(|line| line.starts_with("schedlab ")).collect();
        assert!(examples.iter().any(|line| line.contains(name(command))), "`{}` has no example", name(command));
        for example in examples {
            Arguments::try_parse_from(words(example)).map(drop).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }
}

#[test]
fn every_argument_is_described() {
    for command in descendants(&definition()) {
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{}` says nothing of {argument}", name(command));
        }
    }
}

#[test]
fn every_command_that_prints_json_has_a_schema() {
    for command in descendants(&definition()) {
        let mut values = command.get_arguments().flat_map(clap::Arg::get_possible_values);
        if values.any(|value| value.get_name() == "json") {
            let path: Vec<&str> = name(command).split(' ').skip(1).collect();
            let has_schema = |name: &str| Subject::from_str(name, false).is_ok();
            assert!(has_schema(path[0]) || has_schema(&path.join("-")), "{path:?}");
        }
    }
}
