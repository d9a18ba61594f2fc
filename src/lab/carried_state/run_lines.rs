//! A trial as a test for LLVM's `lit`.

use super::confirm::{ComparedCode, CompilerTrial, Confirmer, TrialOutput};
use super::options::ReproducerFormat;
use crate::compiler::{Scheduler, Stop, shell_word};
use crate::diagnostic::Result;
use crate::lab::reduce::WRITER_MARK;

/// The trial's module under RUN lines that repeat it. They fail with the compilers that it is confirmed on.
///
/// They name `llc` whichever compiler ran the trial, since that is the tool of LLVM's own tests.
pub fn with_run_lines(
    confirmer: &Confirmer,
    trial: &CompilerTrial,
    function: &str,
    confirmed_on: &[String],
) -> Result<String> {
    let Confirmer { case, compiler, target } = confirmer;
    let words = [function, &target.name, &target.triple].into_iter().chain(compiler.flags.iter().map(String::as_str));
    for word in words {
        shell_word(word)?;
    }
    let mut llc = format!("llc {}", compiler.optimisation);
    if !trial.text.contains("target triple") {
        llc += &format!(" -mtriple={}", target.triple);
    }
    llc += &format!(" -mcpu={}", target.name);
    llc.extend(compiler.flags.iter().map(|flag| format!(" {flag}")));
    let is_mir = case.format == ReproducerFormat::Mir;
    let resumed = |scheduler: Scheduler| format!("{llc} -x mir -start-before={}", scheduler.pass());
    let start = if is_mir { resumed(Scheduler::PreRa) } else { llc.clone() };
    let pattern = function.replace('.', "\\.");
    let mnemonics = format!("sed -n '/^{pattern}:/,/^\\.Lfunc_end/p' | grep -oE '^[[:space:]][a-z][a-z0-9_]*'");
    let unmarked = format!("grep -v '{WRITER_MARK}$' %s");
    let (claim, stale, right) = match trial.compared {
        TrialOutput::Assembly => (
            format!("The code of @{function} should not depend on the marked directives of other functions."),
            format!("{start} < %s | {mnemonics}"),
            format!("{unmarked} | {start} | {mnemonics}"),
        ),
        TrialOutput::Block(scheduler, block) => {
            let stop = Stop::After(scheduler).flag(Some(target)).expect("a stop at a scheduler has a flag");
            let opcodes = |number: u32| {
                format!(
                    "sed -n '/^name: *{pattern}$/,/^\\.\\.\\./p' | sed -n '/^  bb\\.{number}[ .:]/,/^  bb\\./p' \
                     | grep -oE ' [A-Z][A-Z0-9]*_[A-Za-z0-9_]*'"
                )
            };
            (
                format!("The order of bb.{} in @{function} should not depend on the marked directives.", block.full),
                format!("{start} {stop} < %s | {}", opcodes(block.full)),
                format!("{unmarked} | {start} {stop} | {}", opcodes(block.control)),
            )
        }
        TrialOutput::ResumedAssembly(code) => {
            let mnemonics = match code {
                ComparedCode::Whole => mnemonics,
                ComparedCode::InnerLoopHeaders => {
                    mnemonics.replace("| grep", "| sed -n '/Inner Loop Header/,/branch/p' | grep")
                }
            };
            let stopped = format!("{start} -stop-before={} < %s", Scheduler::PostRa.pass());
            (
                format!("The code of @{function} should be the same when the compile is stopped and resumed."),
                format!("{stopped} | {} | {mnemonics}", resumed(Scheduler::PostRa)),
                format!("{start} < %s | {mnemonics}"),
            )
        }
    };
    let lines = [
        format!("RUN: {right} > %t.right"),
        format!("RUN: {stale} > %t.stale"),
        "RUN: diff %t.right %t.stale".to_owned(),
        String::new(),
        claim,
        format!("This test fails with {}, because IGLP's counts are kept in statics.", confirmed_on.join(" and ")),
        "It is confirmed on no other compiler. One that selects other instructions may pass it and still".to_owned(),
        "have the fault, so check a fix on the module that it was cut from as well.".to_owned(),
    ];
    let sign = if is_mir { '#' } else { ';' };
    let comment = |line: String| format!("{sign} {line}").trim_end().to_owned() + "\n";
    Ok(lines.map(comment).concat() + "\n" + &trial.text)
}
