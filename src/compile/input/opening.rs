//! How to read an input: its target, its compiler, and what to look at.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Calibration;
use crate::compiler::search::{self, SearchPath};
use crate::compiler::{Compiler, RunLimits, TIME_LIMIT};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::profile::Profile;
use crate::progress::Progress;
use crate::target::Target;

/// How to read an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Opening {
    /// A built-in target or a target file. By default, the one that the input names.
    pub target: Option<String>,
    /// Figures of the target to override: a dotted key and a YAML value each.
    pub overrides: Vec<(String, String)>,
    /// An llc, a clang, or a Python that has Triton. By default, the first installed one that reads the input.
    pub compiler: Option<PathBuf>,
    /// The Python in which Triton is looked for first, where no compiler is named. By default, the active one.
    pub python: Option<PathBuf>,
    /// The release of LLVM to predict, such as `23`, or a profile file. By default, the compiler's, else 22.
    pub llvm: Option<String>,
    /// How long one run of the compiler may take, if not five minutes.
    pub compiler_timeout: Option<Duration>,
    /// Flags for LLVM, such as `-enable-post-misched=0`. They reach the compiler and set the model to match.
    pub llvm_flags: Vec<String>,
    /// Flags for clang, where the input is source.
    pub clang_flags: Vec<String>,
    /// The functions to look at, each by a mangled name, a demangled one, or a unique part of either. By default, all.
    pub functions: Vec<String>,
    /// The loop to look at, as a report lists it. By default, the one in which most time is spent.
    pub hot_loop: Option<String>,
    /// The LDS that the launch adds to each workgroup.
    pub lds_bytes: Option<u32>,
    /// The waves of each workgroup of the launch.
    pub workgroup_waves: Option<u32>,
    /// The run's mean time from a load's issue to its arrival, in clocks. By default, the target's figure.
    pub memory_latency: Option<u32>,
    /// How many times as long the run's LDS accesses hold the banks as they would without conflicts. By default, 1.
    pub lds_conflicts: Option<f64>,
    /// A thread trace that supplies those two and the waves of a workgroup, where they are not given.
    pub calibrate_from: Option<PathBuf>,
    /// Triton's `enable_fp_fusion`, which its IR does not show. By default, as a kernel's metadata says, else on.
    pub fp_fusion: Option<bool>,
    /// Whether an opcode or a mnemonic that no rule knows is an error.
    pub strict: bool,
    /// Once this cancels, any compiler that is running for the input is stopped, now or in a later call.
    pub progress: Option<Arc<dyn Progress + Send>>,
    /// What the trace that is the input, or that `calibrate_from` has named, says.
    pub(crate) calibration: Option<Arc<Calibration>>,
    /// The major version of the compiler's LLVM, once that is known.
    pub(crate) compiler_release: Option<u32>,
    /// A program as it was named, and the compiler that it has proved to be.
    pub(crate) started: Option<Arc<(PathBuf, Compiler)>>,
}

impl Opening {
    /// Names the compiler and starts it now, once for all inputs that are opened with this value or its clones.
    ///
    /// That saves each of them the import of Triton. The compiler's processes end with the last of these values.
    ///
    /// # Errors
    ///
    /// If the program is no llc, no clang and no Python that has Triton.
    pub fn start_compiler(&mut self, program: impl Into<PathBuf>) -> Result<()> {
        let program = program.into();
        self.started = Some(Arc::new((program.clone(), Compiler::identify(&program, &self.limits())?)));
        self.compiler = Some(program);
        Ok(())
    }

    fn identify(&self, program: &Path) -> Result<Compiler> {
        match self.started.as_deref() {
            Some((named, compiler)) if named == program => Ok(Compiler { limits: self.limits(), ..compiler.clone() }),
            _ => Compiler::identify(program, &self.limits()),
        }
    }

    pub(super) fn limits(&self) -> RunLimits {
        RunLimits { time: self.compiler_timeout.unwrap_or(TIME_LIMIT), progress: self.progress.clone() }
    }

    /// The same, for code that this compiler makes or is to check.
    pub(crate) fn for_compiler(&self, compiler: &Compiler) -> Self {
        Self { compiler_release: compiler.release(), ..self.clone() }
    }

    /// The profile that the user names, else that of the compiler, else the usual one; and a note if it is only the
    /// nearest to what they named.
    pub(crate) fn profile(&self) -> Result<(Arc<Profile>, Option<Diagnostic>)> {
        let Some(named) = &self.llvm else {
            return Ok((self.compiler_release.map_or_else(Profile::usual, Profile::nearest), None));
        };
        let profile = Profile::load(named)?;
        let note = Profile::release_in(named).filter(|&release| release != profile.release).map(|release| {
            let message = format!("LLVM {release} has no profile, so the nearest is used: {}", profile.name());
            Diagnostic::new(message).help(Profile::known_releases()).warning()
        });
        Ok((profile, note))
    }

    /// The named compiler, else each installed one of `usual` in turn.
    pub(super) fn compilers(
        &self,
        usual: impl FnOnce(&SearchPath) -> Vec<PathBuf>,
    ) -> Box<dyn Iterator<Item = Result<Compiler>>> {
        match &self.compiler {
            Some(named) => Box::new(std::iter::once(self.identify(named))),
            None => {
                let search_path = SearchPath::from_environment().with_python(self.python.clone());
                Box::new(search::compilers(usual(&search_path), self.limits()))
            }
        }
    }

    /// The target's name or path: the user's, else the one that `source` names.
    pub(super) fn target_name(&self, source: &Source, named: Option<String>) -> Result<String> {
        self.target.clone().or(named).ok_or_else(|| {
            let names: Vec<&str> = Target::built_in_names().collect();
            Diagnostic::new(format!("`{}` does not name its target", source.name))
                .help(format!("choose one with --target: {}", names.join(", ")))
        })
    }

    /// An error if the user's target is neither the processor that the input states, nor extends it.
    pub(super) fn contradiction(&self, name: &str, stated: Option<&str>) -> Result<Option<Diagnostic>> {
        let (Some(target), Some(stated)) = (&self.target, stated) else { return Ok(None) };
        if Target::processors(target)?.iter().any(|processor| processor.eq_ignore_ascii_case(stated)) {
            return Ok(None);
        }
        let message = format!("`{name}` is for {stated}, but the target is `{target}`");
        let help =
            format!("leave out --target, compile the kernel for that processor, or extend {stated} in a target file");
        Ok(Some(Diagnostic::new(message).help(help)))
    }

    /// The warnings for unknown opcodes or, under `strict`, a refusal.
    pub(super) fn admit_unknown(&self, unknown: &[Diagnostic]) -> Result<Vec<Diagnostic>> {
        match unknown.first() {
            Some(first) if self.strict => {
                let refusal = Diagnostic::new(format!("--strict refuses this input: {first}"));
                Err(refusal.help(first.advice().unwrap_or_default()))
            }
            _ => Ok(unknown.to_vec()),
        }
    }
}
