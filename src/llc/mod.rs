//! Runs the user's llc.

mod process;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use self::process::Failure;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::target::{Family, Target};

/// The release whose behaviour is modelled.
const MODELLED: u32 = 22;
const USUAL_NAMES: [&str; 2] = ["llc-22", "llc"];
pub const TIME_LIMIT: Duration = Duration::from_secs(300);
/// For `--version`, which does no work.
const GREETING_LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct Llc {
    program: PathBuf,
    /// Such as `22.1.8`.
    pub version: String,
    /// For each run.
    pub time_limit: Duration,
    /// Added to each command.
    pub flags: Vec<String>,
}

/// A module of LLVM IR.
#[derive(Clone, Copy, Debug)]
pub enum Ir<'a> {
    Text(&'a Source),
    Bitcode(&'a Path),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scheduler {
    PreRa,
    PostRa,
}

/// How far a compile goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Before(Scheduler),
    After(Scheduler),
    Assembly,
}

impl Scheduler {
    pub fn pass(self) -> &'static str {
        match self {
            Self::PreRa => "machine-scheduler",
            Self::PostRa => "postmisched",
        }
    }
}

impl Stop {
    pub fn flag_and_place(self, target: Option<&Target>) -> (Option<String>, String) {
        match self {
            Self::Before(scheduler) => {
                (Some(format!("-stop-before={}", scheduler.pass())), format!("before {}", scheduler.pass()))
            }
            // AMDGPU attaches more passes to its scheduler, and `-stop-after` would run them too.
            Self::After(Scheduler::PreRa) if target.is_some_and(|target| target.family == Family::Amdgpu) => {
                (Some("-stop-before=amdgpu-pre-ra-optimizations".to_owned()), "after machine-scheduler".to_owned())
            }
            Self::After(scheduler) => {
                (Some(format!("-stop-after={}", scheduler.pass())), format!("after {}", scheduler.pass()))
            }
            Self::Assembly => (None, "as assembly".to_owned()),
        }
    }
}

/// Whether a file starts as LLVM bitcode does, bare or wrapped.
pub fn is_bitcode(path: &Path) -> bool {
    let mut magic = [0; 4];
    // Reading from a pipe would take the bytes from its next reader.
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut magic)).is_ok()
        && matches!(&magic, b"BC\xc0\xde" | b"\xde\xc0\x17\x0b")
}

impl Llc {
    #[cfg(test)]
    pub fn find(named: Option<&Path>) -> Result<Self> {
        Self::find_within(named, TIME_LIMIT)
    }

    /// The llc that the user named, else `llc-22`, else `llc`.
    pub fn find_within(named: Option<&Path>, time_limit: Duration) -> Result<Self> {
        let candidates = named.map_or_else(|| USUAL_NAMES.map(Path::new).to_vec(), |named| vec![named]);
        for program in candidates {
            let greeting = match process::run(program, &["--version".into()], b"", GREETING_LIMIT.min(time_limit)) {
                Err(Failure::Missing) if named.is_none() => continue,
                result => result.map_err(|failure| failure.explain(program, "`--version`"))?,
            };
            let version = greeting.split_once("LLVM version ").and_then(|(_, after)| after.split_whitespace().next());
            let Some(version) = version.map(str::to_owned) else {
                let message = format!("`{}` is not llc: it prints no LLVM version", program.display());
                return Err(Diagnostic::new(message).help(process::INSTALL));
            };
            return Ok(Self { program: program.to_owned(), version, time_limit, flags: Vec::new() });
        }
        Err(Diagnostic::new("this needs llc, and neither `llc-22` nor `llc` is on the PATH").help(process::INSTALL))
    }

    /// A warning if this is not the release that is modelled.
    pub fn version_warning(&self) -> Option<Diagnostic> {
        let message = format!(
            "`{}` is LLVM {}, whose schedules may differ from LLVM {MODELLED}'s",
            self.program.display(),
            self.version
        );
        let is_modelled = self.version.split('.').next().and_then(|major| major.parse().ok()) == Some(MODELLED);
        (!is_modelled).then(|| Diagnostic::new(message).help(process::INSTALL).warning())
    }

    /// MIR or assembly. Without a target, the IR's own triple and attributes decide.
    pub fn compile(&self, ir: Ir, target: Option<&Target>, stop: Stop) -> Result<Source> {
        let (flag, place) = stop.flag_and_place(target);
        let (name, output) = match ir {
            Ir::Text(source) => (source.name.clone(), self.run(&source.name, source.text.as_bytes(), target, flag)),
            Ir::Bitcode(path) => {
                let name = path.display().to_string();
                let bytes =
                    std::fs::read(path).map_err(|error| Diagnostic::new(format!("cannot read `{name}`: {error}")))?;
                (name.clone(), self.run(&name, &bytes, target, flag))
            }
        };
        Ok(Source::new(format!("{name} ({place})"), &output?))
    }

    /// Goes on with a compile that was stopped before a scheduler.
    pub fn resume(&self, mir: &Source, target: &Target, from: Scheduler, stop: Stop) -> Result<Source> {
        let (flag, place) = stop.flag_and_place(Some(target));
        let flags = ["-x=mir".to_owned(), format!("-start-before={}", from.pass())].into_iter().chain(flag);
        let output = self.run(&mir.name, readable(&mir.text).as_bytes(), Some(target), flags)?;
        Ok(Source::new(format!("{} ({place})", mir.name), &output))
    }

    /// Runs one scheduler alone on MIR, with the alias analyses that a whole compile would have.
    pub fn replay(&self, mir: &Source, target: &Target, scheduler: Scheduler) -> Result<Source> {
        let own = if target.family == Family::Amdgpu { "amdgpu-aa,amdgpu-aa-wrapper," } else { "" };
        let flags = ["-x=mir".to_owned(), format!("-run-pass={own}tbaa,scoped-noalias-aa,{}", scheduler.pass())];
        let output = self.run(&mir.name, readable(&mir.text).as_bytes(), Some(target), flags)?;
        Ok(Source::new(format!("{} (after {})", mir.name, scheduler.pass()), &output))
    }

    fn run(
        &self,
        name: &str,
        input: &[u8],
        target: Option<&Target>,
        flags: impl IntoIterator<Item = String>,
    ) -> Result<String> {
        let mut arguments = vec!["-O3".to_owned(), "-o=-".to_owned()];
        if let Some(target) = target {
            arguments.push(format!("-mcpu={}", target.name));
            // Text keeps its own triple, whose operating system may differ from the target's usual one.
            let states_triple = memchr::memmem::find(input, b"target triple").is_some();
            arguments.extend((!states_triple).then(|| format!("-mtriple={}", target.triple)));
        }
        arguments.extend(flags.into_iter().chain(self.flags.iter().cloned()));
        process::run(&self.program, &arguments, input, self.time_limit)
            .map_err(|failure| failure.explain(&self.program, &format!("`{name}`")))
    }
}

/// MIR without the things that llc 22 prints but cannot read, none of which affects a schedule. Lines keep their numbers.
fn readable(mir: &str) -> String {
    let mend = |line: &str| {
        let mut line = if line.trim_ascii_start().starts_with("scavengeFI:") { String::new() } else { line.to_owned() };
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
