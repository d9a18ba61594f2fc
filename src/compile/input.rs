//! What the user names on the command line: a workload, MIR, or IR to put through llc.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::{Options, Unit, caveats, limits};
use crate::analysis;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::Solver;
use crate::llc::{self, Ir, Llc, Scheduler, Stop};
use crate::lower::lower;
use crate::mir;
use crate::program::{Function, InstId, Program};
use crate::reuse::Store;
use crate::target::Target;
use crate::workload::{self, Workload};

/// What a workload runs on if neither it nor the user names a target.
pub const USUAL_TARGET: &str = "gfx942";

/// How to read an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Opening {
    /// A built-in target or a target file. By default, the one that the input names.
    pub target: Option<String>,
    /// Figures of the target to override: a dotted key and a YAML value each.
    pub overrides: Vec<(String, String)>,
    /// The llc that compiles IR. By default `llc-22`, else `llc`.
    pub(crate) llc: Option<PathBuf>,
    /// How long one run of llc may take, if not the usual five minutes.
    pub(crate) llc_timeout: Option<Duration>,
    /// Whether an opcode that no rule knows is an error.
    pub(crate) strict: bool,
}

/// A workload or a real kernel, with its target.
pub struct Input {
    pub(crate) name: String,
    pub(crate) target: Target,
    pub(crate) content: Content,
    pub(crate) warnings: Vec<Diagnostic>,
}

pub enum Content {
    Workload(Box<Workload>),
    Mir(Box<mir::Module>),
    Ir(Box<CompiledIr>),
}

/// LLVM IR, and what llc makes of it.
pub struct CompiledIr {
    pub llc: Llc,
    /// Absent for bitcode.
    pub text: Option<Source>,
    path: PathBuf,
    /// As it reaches the pre-RA scheduler.
    pub module: mir::Module,
    allocated: OnceLock<Result<mir::Module>>,
}

impl std::fmt::Debug for Input {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Input {
    /// Opens a built-in workload, a file, or standard input for `-`.
    ///
    /// A file holds a workload, MIR, or LLVM IR, which is compiled at once by `llc-22`, else `llc`.
    pub fn open(name: &str, opening: &Opening) -> Result<Self> {
        let path = Path::new(name);
        if workload::is_builtin(name) || path.extension().is_none() && name != "-" && !path.exists() {
            Self::of_workload(workload::load(name)?, opening)
        } else if llc::is_bitcode(path) {
            Self::of_ir(name, None, opening)
        } else {
            Self::of_source(Source::read(path)?, opening)
        }
    }

    pub(crate) fn of_source(source: Source, opening: &Opening) -> Result<Self> {
        let extension = Path::new(&source.name).extension().map(|extension| extension.to_ascii_lowercase());
        let starts_a_line = |word: &str| source.text.lines().any(|line| line.starts_with(word));
        match extension.as_ref().and_then(|extension| extension.to_str()) {
            Some("mir") => Self::of_mir(&source, opening),
            Some("ll") => Self::of_ir(&source.name.clone(), Some(source), opening),
            Some("yaml" | "yml" | "json") => Self::of_workload(workload::parse(&source)?, opening),
            _ if starts_a_line("body:") => Self::of_mir(&source, opening),
            _ if starts_a_line("define ") => Self::of_ir(&source.name.clone(), Some(source), opening),
            _ if ["functions:", "\"functions\""].iter().any(|key| source.text.contains(key)) => {
                Self::of_workload(workload::parse(&source)?, opening)
            }
            _ => Self::of_mir(&source, opening),
        }
    }

    pub(crate) fn of_workload(workload: Workload, opening: &Opening) -> Result<Self> {
        let target = opening.target.as_deref().or(workload.target.as_deref()).unwrap_or(USUAL_TARGET);
        let (name, target) = (workload.source.name.clone(), Target::load(target, &opening.overrides)?);
        Ok(Self { name, target, content: Content::Workload(workload.into()), warnings: Vec::new() })
    }

    pub(crate) fn of_mir(source: &Source, opening: &Opening) -> Result<Self> {
        let target = opening.target_for(source)?;
        let module = mir::parse(source, &target)?;
        let warnings = opening.admit(&module, &target)?;
        Ok(Self { name: source.name.clone(), target, content: Content::Mir(module.into()), warnings })
    }

    pub(crate) fn of_ir(name: &str, text: Option<Source>, opening: &Opening) -> Result<Self> {
        let (llc, path) = (opening.find_llc()?, PathBuf::from(name));
        let named = opening.target.clone().or_else(|| mir::target_name(text.as_ref()?));
        let target = named.map(|name| Target::load(&name, &opening.overrides)).transpose()?;
        let source = llc.compile(ir(text.as_ref(), &path), target.as_ref(), Stop::Before(Scheduler::PreRa))?;
        let target = target.map_or_else(|| opening.target_for(&source), Ok)?;
        let module = mir::parse(&source, &target)?;
        let warnings = llc.version_warning().into_iter().chain(opening.admit(&module, &target)?).collect();
        let content = Content::Ir(CompiledIr { llc, text, path, module, allocated: OnceLock::new() }.into());
        Ok(Self { name: name.to_owned(), target, content, warnings })
    }

    /// The MIR that it is, or that llc made of it.
    pub(crate) fn module(&self) -> Option<&mir::Module> {
        match &self.content {
            Content::Workload(_) => None,
            Content::Mir(module) => Some(module),
            Content::Ir(compiled) => Some(&compiled.module),
        }
    }

    pub(crate) fn llc(&self) -> Option<&Llc> {
        if let Content::Ir(compiled) = &self.content { Some(&compiled.llc) } else { None }
    }

    /// Its machine instructions. A workload is analysed and lowered first.
    pub(crate) fn program(
        &self,
        options: &Options,
        store: &mut Store,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Program> {
        match &self.content {
            Content::Workload(workload) => {
                let mut module = workload.module.clone();
                let results = analysis::run(&mut module, &self.target, &options.analyses, store);
                warnings.extend(results.warnings().map(|text| Diagnostic::new(text).warning()));
                let program = lower(&module, &self.target)?;
                warnings.extend(program.functions.iter().flat_map(|function| caveats::of(&self.target, function)));
                Ok(program)
            }
            Content::Mir(module) => Ok(module.program.clone()),
            Content::Ir(compiled) => Ok(compiled.module.program.clone()),
        }
    }

    /// Its functions, with llc's allocation where there is one and the options ask nothing else of llc.
    pub(crate) fn units(
        &self,
        options: &Options,
        store: &mut Store,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Unit>> {
        let mut units: Vec<Unit> =
            self.program(options, store, warnings)?.functions.into_iter().map(Unit::from).collect();
        let Content::Ir(compiled) = &self.content else { return Ok(units) };
        if options.strategy.is_some() || options.solver != Solver::Greedy {
            return Ok(units);
        }
        match compiled.allocated(&self.target) {
            Ok(module) => {
                for unit in &mut units {
                    let functions = module.program.functions.iter();
                    unit.allocated = functions
                        .filter(|found| found.allocated)
                        .find(|found| found.name == unit.function.name)
                        .cloned();
                }
            }
            Err(error) => warnings.push(error.clone().help("schedlab's allocator stands in for llc's").warning()),
        }
        Ok(units)
    }

    /// An instruction of the input, in one line.
    pub(crate) fn describe(&self, function: &Function, id: InstId) -> String {
        let written = self.module().filter(|_| !function.allocated).map_or("", |module| module.text(&function[id]));
        match written.split(" :: ").next().map(str::trim) {
            Some(text) if !text.is_empty() => text.to_owned(),
            _ => mir::display(&self.target, function, id),
        }
    }
}

impl CompiledIr {
    pub fn compile(&self, target: &Target, stop: Stop) -> Result<Source> {
        self.llc.compile(ir(self.text.as_ref(), &self.path), Some(target), stop)
    }

    /// As it reaches the post-RA scheduler.
    pub fn allocated(&self, target: &Target) -> &Result<mir::Module> {
        self.allocated.get_or_init(|| mir::parse(&self.compile(target, Stop::Before(Scheduler::PostRa))?, target))
    }
}

fn ir<'a>(text: Option<&'a Source>, path: &'a Path) -> Ir<'a> {
    text.map_or(Ir::Bitcode(path), Ir::Text)
}

impl Opening {
    pub(crate) fn find_llc(&self) -> Result<Llc> {
        Llc::find_within(self.llc.as_deref(), self.llc_timeout.unwrap_or(llc::TIME_LIMIT))
    }

    fn target_for(&self, source: &Source) -> Result<Target> {
        let Some(name) = self.target.clone().or_else(|| mir::target_name(source)) else {
            mir::recognise(source)?;
            let names: Vec<&str> = Target::built_in_names().collect();
            let help = format!("choose one with --target: {}", names.join(", "));
            return Err(Diagnostic::new(format!("`{}` does not name its target", source.name)).help(help));
        };
        Target::load(&name, &self.overrides)
    }

    /// Refuses a module, or gives the warnings that it comes with.
    fn admit(&self, module: &mir::Module, target: &Target) -> Result<Vec<Diagnostic>> {
        let functions = &module.program.functions;
        functions.iter().try_for_each(|function| limits::check(target, function))?;
        let caveats = functions.iter().flat_map(|function| caveats::of(target, function));
        match module.unknown_opcodes.first().filter(|_| self.strict) {
            Some(unknown) => {
                let refusal = Diagnostic::new(format!("--strict refuses this input: {unknown}"));
                Err(refusal.help(unknown.advice().unwrap_or_default()))
            }
            None => Ok(module.warnings.iter().chain(&module.unknown_opcodes).cloned().chain(caveats).collect()),
        }
    }
}
