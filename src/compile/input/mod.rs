//! What the user names: a workload, a graph, MIR, assembly, a thread trace, or IR or source for their compiler.

mod assembly;
mod conditions;
mod exported;
mod flags;
mod ir;
mod ir_warnings;
mod opening;
mod outputs;
mod suite;
mod traced;
mod traced_code;
mod triton;
mod units;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use self::conditions::{ConditionSource, Conditions};
use self::flags::MatchedTarget;
pub use self::flags::OTHER_RELEASE;
pub use self::opening::Opening;
pub use self::outputs::CompiledIr;
pub use self::suite::suite_members;
pub use self::traced::Calibration;
use self::traced::MeasuredLoop;
use super::{Options, caveats, limits};
use crate::asm::{self, AssemblyModule};
use crate::compiler::{self, Compiler, Language};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::graph::{self, GraphDocument, GraphModule};
use crate::iglp::Solver;
use crate::mir;
use crate::program::{Function, InstId, Instruction, SourceLine};
use crate::target::Target;
use crate::thread_trace;
use crate::workload::{self, Workload};
use crate::yaml::Document;

/// What a workload runs on if neither it nor the user names a target.
pub const USUAL_TARGET: &str = "gfx942";

/// A workload or a real kernel, with its target.
pub struct Input {
    pub(crate) name: String,
    pub(crate) target: Target,
    /// The name or the path that the target was loaded by.
    pub(crate) target_reference: String,
    /// The files that its code was read from, where `-` is standard input.
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) content: Content,
    pub(crate) warnings: Vec<Diagnostic>,
    /// How it was opened, with what was learnt from the files beside it.
    pub(crate) opening: Opening,
    /// The one that its LLVM flags choose.
    pub(crate) solver: Solver,
    /// An override that asks for other code than any compiler makes.
    pub(crate) unmatched_override: Option<String>,
    /// Present if it is a thread trace.
    pub(crate) measured: Option<MeasuredLoop>,
}

pub enum Content {
    Workload(Box<Workload>),
    Mir(Box<mir::MirModule>),
    Ir(Box<CompiledIr>),
    Assembly(Box<AssemblyModule>),
    Graph(Box<GraphModule>),
}

impl std::fmt::Debug for Input {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Input {
    /// Opens a built-in workload, a file, a thread trace, Triton's cache or dump folder, or standard input for `-`.
    pub fn open(name: &str, opening: &Opening) -> Result<Self> {
        Self::of_name(name, opening)?.calibrated()
    }

    fn of_name(name: &str, opening: &Opening) -> Result<Self> {
        let path = Path::new(name);
        if workload::is_builtin(name) || path.extension().is_none() && name != "-" && !path.exists() {
            return Self::of_workload(workload::load(name)?, opening);
        }
        if thread_trace::is_trace(path) {
            return Self::of_trace(path, opening);
        }
        if path.is_dir() {
            return Self::of_triton_folder(path, opening);
        }
        Self::of_file(path, opening)
    }

    /// With Triton's metadata, if that lies beside it.
    fn of_file(path: &Path, opening: &Opening) -> Result<Self> {
        let (opening, metadata) = triton::with_metadata(path, opening)?;
        let paths = [path.to_owned()].into_iter().chain(metadata).collect();
        Ok(Self { paths, ..Self::of_contents(path, &opening)? })
    }

    fn of_contents(path: &Path, opening: &Opening) -> Result<Self> {
        let start = first_bytes(path);
        if compiler::is_code_object(&start) {
            return Self::of_code_object(path, opening);
        }
        if compiler::is_bitcode(&start) {
            return Self::of_ir(&path.display().to_string(), None, opening);
        }
        let source = Source::read(path)?;
        match Language::of(&source, &opening.clang_flags) {
            Some(language) => Self::of_program_source(&source, language, opening),
            None => Self::of_source(source, opening),
        }
    }

    /// Reads a workload, graphs, MIR, IR or assembly from memory. `name` is for messages, and its ending says which of
    /// them the text is; without a known ending, the text itself does.
    pub fn from_text(name: &str, text: &str, opening: &Opening) -> Result<Self> {
        Self::of_source(Source::new(name, text), opening)?.calibrated()
    }

    pub(crate) fn of_source(source: Source, opening: &Opening) -> Result<Self> {
        let extension = Path::new(&source.name).extension().map(|extension| extension.to_ascii_lowercase());
        let starts_a_line = |word: &str| source.text.lines().any(|line| line.starts_with(word));
        match extension.as_ref().and_then(|extension| extension.to_str()) {
            Some("mir") => Self::of_mir(&source, opening),
            Some("ll" | "llir") => Self::of_ir(&source.name.clone(), Some(source), opening),
            Some("yaml" | "yml" | "json") => Self::of_document(&source, opening),
            Some("s" | "asm" | "amdgcn" | "dis") => Self::of_assembly(&source, opening),
            Some("py" | "ttir" | "ttgir") => {
                Err(Diagnostic::new(format!("`{}` is Triton's input, not its output", source.name))
                    .help("run the program with TRITON_CACHE_DIR=cache, and name that folder"))
            }
            Some("h" | "hh" | "hpp" | "cuh") => Err(Diagnostic::new(format!("`{}` is a header", source.name))
                .help("name a source file that instantiates its kernels")),
            _ if starts_a_line("body:") => Self::of_mir(&source, opening),
            _ if starts_a_line("define ") => Self::of_ir(&source.name.clone(), Some(source), opening),
            _ if asm::is_assembly(&source.text) => Self::of_assembly(&source, opening),
            _ if ["functions:", "\"functions\"", "graphs:", "\"graphs\""]
                .iter()
                .any(|key| source.text.contains(key)) =>
            {
                Self::of_document(&source, opening)
            }
            _ => Self::of_mir(&source, opening),
        }
    }

    /// A workload, or a file of graphs.
    fn of_document(source: &Source, opening: &Opening) -> Result<Self> {
        let document = Document::parse(source)?;
        if !graph::has_graphs(&document) {
            return Self::of_workload(Workload::new(&document)?, opening);
        }
        let graphs = GraphDocument::new(document)?;
        let target = opening.target.as_deref().or(graphs.target()).unwrap_or(USUAL_TARGET);
        let matched = MatchedTarget::load_for_model(target, opening)?;
        let module = graphs.lower(&matched.target)?;
        Ok(Self::new(&source.name, matched, Content::Graph(module.into()), Vec::new(), opening))
    }

    pub(crate) fn of_workload(workload: Workload, opening: &Opening) -> Result<Self> {
        let target = opening.target.as_deref().or(workload.target.as_deref()).unwrap_or(USUAL_TARGET);
        let matched = MatchedTarget::load_for_model(target, opening)?;
        let name = workload.source.name.clone();
        Ok(Self::new(&name, matched, Content::Workload(workload.into()), Vec::new(), opening))
    }

    pub(crate) fn of_mir(source: &Source, opening: &Opening) -> Result<Self> {
        let target = opening.target_name(source, mir::target_name(source));
        // That a file is not MIR at all says more than that it names no target.
        let target = target.or_else(|error| mir::recognise(source).and(Err(error)))?;
        let matched = MatchedTarget::load_for_model(&target, opening)?;
        let module = mir::parse(source, &matched.target)?;
        let stated = opening.target.as_ref().and_then(|_| crate::ir::stated_processor(&source.text));
        let contradiction = opening.contradiction(&source.name, stated.as_deref())?;
        let mut warnings = Vec::from_iter(contradiction.map(Diagnostic::warning));
        warnings.extend(admit(&module, &matched.target, opening)?);
        Ok(Self::new(&source.name, matched, Content::Mir(module.into()), warnings, opening))
    }

    fn new(
        name: &str,
        matched: MatchedTarget,
        content: Content,
        mut warnings: Vec<Diagnostic>,
        opening: &Opening,
    ) -> Self {
        let MatchedTarget { target, reference, solver, unmatched_override, .. } = matched;
        warnings.extend(matched.warnings);
        Self {
            name: name.to_owned(),
            target,
            target_reference: reference,
            paths: Vec::new(),
            content,
            warnings,
            opening: opening.clone(),
            solver,
            unmatched_override,
            measured: None,
        }
    }

    /// The same code, opened in another way. IR is compiled again only if its compiler would see the difference.
    pub(crate) fn reopened(&self, opening: &Opening) -> Result<Self> {
        match &self.content {
            Content::Ir(compiled) => self.reopened_ir(compiled, opening),
            _ => self.retargeted(opening),
        }
    }

    /// The same code for another processor. IR is not compiled again: its MIR is taken for the model.
    pub(crate) fn retargeted(&self, opening: &Opening) -> Result<Self> {
        match &self.content {
            Content::Workload(workload) => Self::of_workload((**workload).clone(), opening),
            Content::Mir(_) => Self::of_mir(self.source(), opening),
            Content::Ir(compiled) => Self::of_mir(self.source(), &opening.for_compiler(&compiled.compiler)),
            Content::Assembly(module) => Self::of_assembly(module.source(), opening),
            Content::Graph(module) => Self::of_document(&module.source, opening),
        }
    }

    /// The text that the model reads: for IR, the compiler's MIR.
    pub(crate) fn source(&self) -> &Source {
        match &self.content {
            Content::Workload(workload) => &workload.source,
            Content::Mir(module) => module.source(),
            Content::Ir(compiled) => compiled.module.source(),
            Content::Assembly(module) => module.source(),
            Content::Graph(module) => &module.source,
        }
    }

    /// The user's files that its target and its profile are made of, its compiler, and the headers of its code.
    pub(crate) fn supporting_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Target::files(&self.target_reference)?;
        files.extend(self.target.profile.files().cloned());
        files.extend(self.compiler().map(|compiler| compiler.program.clone()));
        files.extend(self.ir().filter(|_| self.is_source()).into_iter().flat_map(CompiledIr::source_files));
        Ok(files)
    }

    /// All the user's files that it was made of, which no output may replace.
    pub(crate) fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(self.paths.iter().cloned().chain(self.supporting_files()?).collect())
    }

    /// The waves on a SIMD: as many as the user asks for, else as a trace shows.
    pub(crate) fn waves(&self, asked: Option<u32>) -> Option<u32> {
        asked.or_else(|| self.calibration()?.waves)
    }

    pub(crate) fn workload(&self) -> Option<&Workload> {
        if let Content::Workload(workload) = &self.content { Some(workload) } else { None }
    }

    pub(crate) fn graph(&self) -> Option<&GraphModule> {
        if let Content::Graph(module) = &self.content { Some(module) } else { None }
    }

    pub(crate) fn ir(&self) -> Option<&CompiledIr> {
        if let Content::Ir(compiled) = &self.content { Some(compiled) } else { None }
    }

    /// Whether clang made its IR, and the user did not.
    pub(crate) fn is_source(&self) -> bool {
        self.ir().and_then(|ir| ir.text.as_ref()).is_some_and(|text| text.name != self.name)
    }

    /// The MIR that it is, or that the compiler made of it.
    pub(crate) fn module(&self) -> Option<&mir::MirModule> {
        match &self.content {
            Content::Workload(_) | Content::Assembly(_) | Content::Graph(_) => None,
            Content::Mir(module) => Some(module),
            Content::Ir(compiled) => Some(&compiled.module),
        }
    }

    pub(crate) fn compiler(&self) -> Option<&Compiler> {
        self.ir().map(|compiled| &compiled.compiler)
    }

    pub(crate) fn is_assembly(&self) -> bool {
        matches!(self.content, Content::Assembly(_))
    }

    /// The exact solver may be asked for by an option, or by LLVM's own flag.
    pub(crate) fn solver_for(&self, options: &Options) -> Solver {
        if options.solver == Solver::default() { self.solver } else { options.solver }
    }

    /// The line of the kernel that an instruction of the input, or of its assembly, came from.
    pub(crate) fn source_line(&self, instruction: &Instruction) -> Option<SourceLine> {
        if self.workload().is_some() || self.graph().is_some() {
            return instruction.origin.map(|origin| SourceLine { file: self.name.clone(), line: origin.line });
        }
        // The origin of what was read from assembly is a line of that, and none of the module's.
        if instruction.assembly.is_some() && instruction.opcode.name != "INLINEASM" {
            return instruction.source_line();
        }
        self.module()?.source_line(instruction)
    }

    /// An instruction of the input, in one line.
    pub(crate) fn describe(&self, function: &Function, id: InstId) -> String {
        let written = match (&function.stated, self.module()) {
            (Some(stated), _) => &stated.nodes[id].text,
            (None, Some(module)) if !function.allocated => module.text(&function[id]),
            (None, _) => "",
        };
        match written.split(" :: ").next().map(str::trim) {
            Some(text) if !text.is_empty() => text.to_owned(),
            _ => crate::program::display(&self.target, function, id),
        }
    }
}

/// Enough to tell a binary format. Empty for what is no plain file, whose next reader would miss the bytes.
fn first_bytes(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        // A file that cannot be read is reported when it is read whole.
        let _ = File::open(path).and_then(|file| file.take(32).read_to_end(&mut bytes));
    }
    bytes
}

/// Refuses a module, or gives the warnings that it comes with.
fn admit(module: &mir::MirModule, target: &Target, opening: &Opening) -> Result<Vec<Diagnostic>> {
    let mut warnings = module.warnings.clone();
    warnings.extend(opening.admit_unknown(&module.unknown_opcodes)?);
    for function in &module.program.functions {
        limits::check(target, function)?;
        for unknown in opening.admit_unknown(&asm::unknown_inline(function, target))? {
            if !warnings.contains(&unknown) {
                warnings.push(unknown);
            }
        }
        warnings.extend(caveats::of(target, function));
    }
    Ok(warnings)
}
