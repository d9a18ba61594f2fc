//! Giving MIR back to llc.

use super::{Compiler, CompilerKind, Scheduler, Stop};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::target::Target;

impl Compiler {
    pub fn can_read_mir(&self) -> bool {
        self.kind == CompilerKind::Llc
    }

    /// Goes on with a compile that was stopped before a scheduler.
    pub fn resume(&self, mir: &Source, target: &Target, from: Scheduler, stop: Stop) -> Result<Source> {
        self.require_mir()?;
        let flags = vec!["-x=mir".to_owned(), format!("-start-before={}", from.pass())];
        Ok(self.run(&mir.name, readable(&mir.text).as_bytes(), Some(target), flags, stop)?.source)
    }

    /// Runs one scheduler alone on MIR, with the alias analyses that a whole compile would have.
    pub fn replay(&self, mir: &Source, target: &Target, scheduler: Scheduler) -> Result<Source> {
        self.require_mir()?;
        let flags = vec!["-x=mir".to_owned(), scheduler.replay_flag(target)];
        let printed = self.invoke(&mir.name, readable(&mir.text).as_bytes(), Some(target), flags)?;
        self.refuse_incomplete(&mir.name, &printed.output, Stop::After(scheduler))?;
        Ok(Source::new(Stop::After(scheduler).output_name(&mir.name), &printed.output))
    }

    fn require_mir(&self) -> Result<()> {
        if self.can_read_mir() {
            return Ok(());
        }
        Err(Diagnostic::new(format!("{} cannot read MIR", self.name())).help("give the IR, or an llc as --compiler"))
    }
}

/// MIR without the things that llc 22 prints but cannot read, none of which affects a schedule. Lines keep their numbers.
pub fn readable(mir: &str) -> String {
    let mend = |line: &str| {
        let mut line = if line.trim_ascii_start().starts_with("scavengeFI:") { String::new() } else { line.to_owned() };
        if let Some(mended) = without_later_hint(&line) {
            line = mended;
        }
        for marker in [", mmra !", ", <0x"] {
            while let Some((before, after)) = line.split_once(marker) {
                line = format!(
                    "{before}{}",
                    after.trim_start_matches(|next: char| next.is_ascii_hexdigit() || next == '>')
                );
            }
        }
        // With 32 lanes, llc narrows an implicit `$vcc` itself, and insists on reading the wide one.
        let is_implicit = |operand: &str| operand.contains("implicit");
        let operands = line.split_inclusive(',').map(|part| match part.rsplit_once("$vcc_lo") {
            Some((before, after)) if is_implicit(before) => format!("{before}$vcc{after}"),
            _ => part.to_owned(),
        });
        operands.chain(["\n".to_owned()]).collect::<String>()
    };
    mir.lines().take_while(|line| !line.starts_with("=====")).map(mend).collect()
}

/// A line of the table of registers, if its hint is a register with a higher number. llc numbers registers as it
/// first meets them, so that would renumber all those in between.
fn without_later_hint(line: &str) -> Option<String> {
    let (own, _) = line.trim_ascii_start().strip_prefix("- { id: ")?.split_once(',')?;
    let (before, rest) = line.split_once("preferred-register: '%")?;
    let (hint, after) = rest.split_once('\'')?;
    (hint.parse::<u32>().ok()? > own.parse().ok()?).then(|| format!("{before}preferred-register: ''{after}"))
}
