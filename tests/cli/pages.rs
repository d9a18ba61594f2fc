//! Runs every `schedlab` command that a page of the manual shows in an `sh` block or an indented one.
//!
//! Each page has a scratch folder with copies of the project's data folders, the example kernel as `kernel.ll` and
//! `kernel.mir`, and each of its own blocks that starts with a file's name in a comment. Commands run in order.

use std::path::Path;
use std::{fs, thread};

use crate::scratch::{ROOT, Scratch};
use crate::support::{has_llvm, has_program, triton_python};

const COPIED: &str = "corpus samples strategies targets workloads samples/kernel.ll samples/kernel.mir";

const PROGRAMS: [&str; 4] = ["schedlab ", "llc-22 ", "clang-22 ", "TRITON_CACHE_DIR="];

/// Commands that work for as long as they are allowed, each with the flag and value that make it brief.
const BRIEF: [(&str, &str, &str); 3] =
    [("schedlab bench", "--counts-only", ""), ("schedlab tune", "--budget", "0"), ("--shrink", "--budget", "10")];

fn brief(command: &str) -> String {
    let missing = BRIEF.iter().filter(|(_, flag, _)| !command.contains(flag));
    missing.fold(command.to_owned(), |text, (name, flag, value)| text.replace(name, &format!("{name} {flag} {value}")))
}

/// What a page shows.
#[derive(Debug, Default, PartialEq)]
struct Shown {
    files: Vec<(String, String)>,
    commands: Vec<String>,
}

fn shown(page: &str) -> Shown {
    let mut shown = Shown::default();
    for (index, part) in page.replace("\\\n", "").split("```").enumerate() {
        let (language, text) = if index % 2 == 1 { part.split_once('\n').unwrap() } else { ("prose", part) };
        let lines: Vec<&str> = match language {
            "prose" => text.lines().filter_map(|line| line.strip_prefix("    ")).collect(),
            "sh" | "bash" => text.lines().collect(),
            _ => text.lines().filter_map(|line| line.strip_prefix("$ ")).collect(),
        };
        let is_ours = |line: &&str| PROGRAMS.iter().any(|start| line.starts_with(start));
        shown.commands.extend(lines.into_iter().filter(is_ours).map(str::to_owned));
        let name = text.lines().next().and_then(|line| line.strip_prefix("# "));
        let name = name.filter(|name| language == "yaml" && name.contains('.') && !name.contains(' '));
        shown.files.extend(name.map(|name| (name.to_owned(), text.to_owned())));
    }
    shown
}

/// What went wrong on a page.
fn failures(page: &Path, Shown { files, commands }: Shown, python: &str) -> Vec<String> {
    let scratch = Scratch::with(COPIED).with_python(python);
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    let failure = |command: &String| {
        let finished = scratch.run(&brief(command));
        let is_fine = finished.code == Some(0) || finished.code == Some(1) && command.contains("--check");
        (!is_fine).then(|| format!("{}: {command}\n{}", page.display(), finished.errors))
    };
    commands.iter().filter_map(failure).collect()
}

#[test]
fn commands_and_files_are_found_in_each_kind_of_block() {
    let page = "schedlab is\n\n    schedlab a\n```sh\ncargo b\nschedlab c \\\n d\n```\n```text\n$ schedlab e\nschedlab f\n```\n\
        ```yaml\n# g.yaml\nh: 1\n```\n";
    let files = vec![("g.yaml".to_owned(), "# g.yaml\nh: 1\n".to_owned())];
    let commands = ["schedlab a", "schedlab c  d", "schedlab e"].map(str::to_owned).into();
    assert_eq!(shown(page), Shown { files, commands });
}

#[test]
fn every_command_in_the_manual_runs() {
    let Some(python) = triton_python().filter(|_| has_llvm() && has_program("clang-22")) else { return };
    let entries = [".", "docs"].into_iter().flat_map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    let pages = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    let pages = pages.map(|page| (shown(&fs::read_to_string(&page).unwrap()), page));
    let pages: Vec<_> = pages.filter(|(shown, _)| !shown.commands.is_empty()).collect();
    assert!(!pages.is_empty());
    let failures: Vec<String> = thread::scope(|scope| {
        let python = python.as_str();
        let runs: Vec<_> =
            pages.into_iter().map(|(shown, page)| scope.spawn(move || failures(&page, shown, python))).collect();
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
