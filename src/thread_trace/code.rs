//! A trace's table of instructions, and the disassembly that it amounts to.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::is_table;
use crate::diagnostic::{Diagnostic, Result, Source};

/// A wave takes this long over an instruction that does not stall.
const ISSUE_CLOCKS: f64 = 4.0;
const BRANCH_WORD_BYTES: i64 = 4;

/// One instruction, with its totals over all traced waves.
#[derive(Clone, Debug)]
pub struct TracedInstruction {
    pub kernel: Arc<str>,
    pub text: String,
    pub address: u64,
    pub hits: u64,
    /// What the files of the waves call it.
    pub(super) number: u64,
    source: String,
    /// Before the wave tried to issue it.
    idle: u64,
    /// From then until it issued.
    stall: u64,
    /// From the first try until the wave went on, so with the stall in it.
    latency: u64,
}

impl TracedInstruction {
    pub(super) fn is_barrier(&self) -> bool {
        self.text == "s_barrier"
    }

    pub fn clocks(&self) -> u64 {
        self.idle.saturating_add(self.latency)
    }
}

#[derive(Deserialize)]
struct TableRow {
    #[serde(rename = "Vaddr")]
    address: u64,
    #[serde(rename = "Instruction")]
    text: String,
    #[serde(rename = "Hitcount")]
    hits: u64,
    #[serde(rename = "Latency")]
    latency: u64,
    #[serde(rename = "Stall")]
    stall: u64,
    #[serde(rename = "Idle")]
    idle: u64,
    #[serde(rename = "Source", default)]
    source: String,
}

#[derive(Deserialize)]
struct CodeFile {
    /// It is null where no wave was traced, but a file without the key is something else.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<CodeRow>>,
}

/// The text, a zero, the number, the source, the code object, the address, and the hits, latency, stall and idle time.
#[derive(Deserialize)]
struct CodeRow(String, IgnoredAny, u64, String, IgnoredAny, u64, u64, u64, u64, u64);

/// The instructions of the kernels that ran.
pub fn read(path: &Path) -> Result<Vec<TracedInstruction>> {
    let source = Source::read(path)?;
    let rows = if is_table(path) { table_rows(&source)? } else { json_rows(&source)? };
    let mut kernel: Arc<str> = "kernel".into();
    let mut code = Vec::new();
    for (number, TableRow { address, text, hits, latency, stall, idle, source }) in rows {
        let text = one_line(&text);
        match text.strip_prefix(';') {
            Some(name) => kernel = name.trim().into(),
            None => {
                let (kernel, source) = (kernel.clone(), one_line(&source));
                code.push(TracedInstruction { kernel, text, address, hits, number, source, idle, stall, latency });
            }
        }
    }
    if code.windows(2).any(|pair| pair[0].kernel == pair[1].kernel && pair[0].address > pair[1].address) {
        return Err(Diagnostic::new(format!(
            "the instructions of `{}` are not in the order of their addresses",
            source.name
        ))
        .help("give the table as the profiler wrote it, not sorted by another column"));
    }
    // Where a barrier has two records, the table counts both.
    for position in 1..code.len() {
        if code[position - 1].is_barrier() && code[position - 1].hits / 2 == code[position].hits {
            code[position - 1].hits /= 2;
        }
    }
    let ran: FxHashSet<Arc<str>> = code.iter().filter(|row| row.hits > 0).map(|row| row.kernel.clone()).collect();
    code.retain(|row| ran.contains(&row.kernel));
    if code.is_empty() {
        return Err(Diagnostic::new(format!("`{}` has no instruction that a wave ran", source.name)).help(
            "no wave may have been on the traced compute unit: trace a larger launch, or another --att-target-cu",
        ));
    }
    Ok(code)
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn table_rows(source: &Source) -> Result<Vec<(u64, TableRow)>> {
    let refusal = |error: csv::Error| {
        Diagnostic::new(format!("`{}` is not the table of a thread trace: {error}", source.name))
            .help("it has the columns Vaddr, Instruction, Hitcount, Latency, Stall and Idle, with commas between them")
    };
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(source.text.trim_end().as_bytes());
    (0..).zip(reader.deserialize()).map(|(number, row)| Ok((number, row.map_err(refusal)?))).collect()
}

fn json_rows(source: &Source) -> Result<Vec<(u64, TableRow)>> {
    let file: CodeFile = serde_json::from_str(&source.text)
        .map_err(|error| Diagnostic::new(format!("`{}` is not the code of a thread trace: {error}", source.name)))?;
    let row = |CodeRow(text, _, number, source, _, address, hits, latency, stall, idle)| {
        (number, TableRow { address, text, hits, latency, stall, idle, source })
    };
    Ok(file.code.into_iter().flatten().map(row).collect())
}

/// [`super::Measurement::clocks`] from the totals, for instructions that run in the order of `path`, and round again.
pub fn mean_clocks(code: &[TracedInstruction], path: &[usize]) -> Vec<Option<f64>> {
    let mean = |row: &TracedInstruction, total: u64| (row.hits > 0).then(|| total as f64 / row.hits as f64);
    let mut clocks = vec![None; code.len()];
    for (&previous, &position) in path.last().into_iter().chain(path).zip(path) {
        let (previous, row) = (&code[previous], &code[position]);
        let after_issue = mean(previous, previous.latency.saturating_sub(previous.stall)).unwrap_or(ISSUE_CLOCKS);
        clocks[position] = mean(row, row.idle.saturating_add(row.stall)).map(|before| after_issue + before);
    }
    clocks
}

/// A trace's code as llvm-objdump would print it.
pub struct Disassembly {
    pub source: Source,
    /// By line, from 0: the position in the code of the instruction that stands there.
    positions: Vec<Option<usize>>,
}

impl Disassembly {
    /// For a line that is numbered from 1.
    pub fn position(&self, line: u32) -> Option<usize> {
        *self.positions.get((line as usize).checked_sub(1)?)?
    }
}

pub fn disassembly(name: &str, code: &[TracedInstruction]) -> Disassembly {
    let mut lines: Vec<(String, Option<usize>)> = Vec::new();
    let statement = |text: &str, address: u64| format!("\t{text} // 0{address:015X}: 00000000");
    let mut positions = 0..;
    for kernel in code.chunk_by(|one, other| one.kernel == other.kernel) {
        // Kernels of different code objects may have the same addresses, which sections keep apart.
        lines.push(("Disassembly of section .text:".to_owned(), None));
        lines.push((format!("<{}>:", kernel[0].kernel), None));
        for row in kernel {
            // Line 0 ends the previous instruction's source.
            let source = if row.source.is_empty() { "./:0" } else { &row.source };
            lines.push((format!("; {source}"), None));
            lines.push((statement(&row.text, row.address), positions.next()));
        }
        // A table may leave out code that no wave ran, though branches lead to it.
        let mut known: FxHashSet<u64> = kernel.iter().map(|row| row.address).collect();
        for missing in kernel.iter().filter_map(branch_target).filter(|&address| known.insert(address)) {
            lines.push((statement("s_endpgm", missing), None));
        }
    }
    let (text, positions): (Vec<String>, _) = lines.into_iter().unzip();
    Disassembly { source: Source::new(name, &(text.join("\n") + "\n")), positions }
}

fn branch_target(row: &TracedInstruction) -> Option<u64> {
    let (mnemonic, operand) = row.text.split_once(' ')?;
    if mnemonic != "s_branch" && !mnemonic.starts_with("s_cbranch") {
        return None;
    }
    let words = operand.parse::<i64>().ok()? as i16;
    row.address.checked_add_signed((i64::from(words) + 1) * BRANCH_WORD_BYTES)
}
