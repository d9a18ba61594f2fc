//! Assembly, disassembly and inline assembly as final code, with no need of LLVM.
//!
//! Text becomes [`lines`], in which [`macros`] are expanded. Each [`statement`] is then [`decode`]d by the target's
//! `assembly` section into the instruction that MIR would have, and [`branches`] and [`blocks`] make functions of those.

mod blocks;
mod branches;
mod decode;
mod detect;
mod expression;
mod form;
mod inline;
mod lines;
mod macros;
mod print;
mod reader;
mod registers;
mod resources;
mod statement;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::blocks::{FunctionAssembler, function_name};
use self::decode::StatementDecoder;
pub use self::detect::{is_assembly, target_name};
pub use self::inline::{expand_inline, unknown_inline};
use self::macros::MacroExpander;
pub use self::print::print;
use self::reader::{AssemblyReader, CodeItem};
pub use self::resources::Resources;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::program::Program;
use crate::target::Target;

/// Debug information included.
const MAX_LINES: usize = 3_000_000;

/// The functions of one file of assembly.
pub struct AssemblyModule {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    /// A warning for each mnemonic that no rule of the target knows.
    pub unknown_opcodes: Vec<Diagnostic>,
    /// For each of the program's functions.
    pub resources: Vec<Resources>,
    source: Source,
}

impl AssemblyModule {
    pub fn source(&self) -> &Source {
        &self.source
    }
}

pub fn parse(source: &Source, target: &Target) -> Result<AssemblyModule> {
    let AssemblyReader { decoder, items, functions, mut stated, warnings, .. } = read(source, target)?;
    refuse_foreign_code(&items, source, target)?;
    resources::read_metadata(&source.text, &mut stated);
    let features = detect::target_features(&source.text);
    let targets = branches::resolve(&items, source, target)?;
    let entered: FxHashSet<usize> = targets.values().copied().collect();
    let is_declared = |name: &str| functions.contains(name) || stated.get(name).is_some_and(|kernel| kernel.is_kernel);
    let extents = branches::function_extents(&items, &targets, is_declared);

    let mut module = AssemblyModule {
        program: Program::default(),
        warnings,
        unknown_opcodes: decoder.warnings(),
        resources: Vec::new(),
        source: source.clone(),
    };
    let mut items = items.into_iter();
    for extent in extents {
        let own: Vec<CodeItem> = items.by_ref().take(extent.len()).collect();
        // Nops alone only align the next function.
        if !own.iter().any(|item| matches!(item, CodeItem::Statement(code) if !code.decoded.is_padding)) {
            continue;
        }
        let name = function_name(&own);
        let stated = stated.get(name).cloned().unwrap_or_default();
        let marks_spills =
            own.iter().any(|item| matches!(item, CodeItem::Statement(code) if code.spill_bytes.is_some()));
        let mut assembler =
            FunctionAssembler::new(name, &targets, &entered, stated.spilled_registers > 0 && !marks_spills);
        for (position, item) in extent.zip(own) {
            assembler.add(position, item);
        }
        let mut function = assembler.finish();
        function.attributes = stated.attributes(target, &features);
        function.specialise(target);
        module.resources.push(stated.resources(target, &function));
        module.program.functions.push(function);
    }
    if module.program.functions.is_empty() {
        return Err(Diagnostic::new(format!("`{}` holds nothing but padding", source.name)));
    }
    Ok(module)
}

fn read<'a>(source: &Source, target: &'a Target) -> Result<AssemblyReader<'a>> {
    if target.assembly.forms.is_empty() {
        let message =
            format!("`{}` is assembly, and the target {} describes no assembly language", source.name, target.name);
        return Err(Diagnostic::new(message).help("AMDGPU and SystemZ assembly can be read; otherwise give IR or MIR"));
    }
    let separators = target.assembly.separator.map_or(0, |separator| source.text.matches(separator).count());
    if memchr::memchr_iter(b'\n', source.text.as_bytes()).count() + separators > MAX_LINES {
        let message = format!("`{}` has more than the limit of {MAX_LINES} lines", source.name);
        return Err(Diagnostic::limit(message).help("keep only the kernel's lines"));
    }
    let mut reader = AssemblyReader::new(StatementDecoder::new(target));
    let mut expander = MacroExpander::default();
    let lines = lines::split(&source.text, &target.assembly);
    let outcome = expander.expand(&lines, &mut |expanded, line, symbols| reader.read(expanded, line, symbols));
    outcome.map_err(|error| error.at(source, expander.line as usize))?;
    reader.finish(&expander.symbols);
    Ok(reader)
}

/// Refuses a file with no code, or with mostly unknown mnemonics, of which any estimate would be meaningless.
fn refuse_foreign_code(items: &[CodeItem], source: &Source, target: &Target) -> Result<()> {
    source.check_line_endings()?;
    let statements =
        items.iter().filter_map(|item| if let CodeItem::Statement(code) = item { Some(code) } else { None });
    let (known, unknown): (Vec<_>, Vec<_>) =
        statements.map(|code| &code.decoded.instruction).partition(|instruction| instruction.opcode.known);
    match unknown.first().and_then(|first| first.origin) {
        Some(origin) if unknown.len() > known.len() => {
            let error = Diagnostic::new(format!("most of `{}` is not {} assembly", source.name, target.name));
            Err(error.help("name its processor with --target").at(source, origin.line as usize))
        }
        _ if known.is_empty() => Err(Diagnostic::new(format!("`{}` holds no instruction", source.name))),
        _ => Ok(()),
    }
}
