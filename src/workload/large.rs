//! Modules of any size, each of which shows how the work of one kernel analysis grows.

use indexmap::IndexMap;
use serde_json::Value;

use super::file::{FunctionEntry, WorkloadFile};
use super::items::{GlobalEntry, nested};
use super::write::file_text;
use crate::analysis::KernelAnalysis;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::kernel::Space;

/// A workload of `size` calls, kernels, stores or addresses. It names its own target unless given one.
pub fn large_module(analysis: KernelAnalysis, size: u32, target: Option<&str>) -> Result<Source> {
    let (largest, usual_target, write): (u32, &str, fn(u32) -> WorkloadFile) = match analysis {
        KernelAnalysis::Inlining => (2000, "z16", calls),
        KernelAnalysis::Interference => (4000, "gfx942", kernels),
        KernelAnalysis::Dependence => (400, "gfx942", stores),
        KernelAnalysis::StrengthReduction => (2000, "sm_80", addresses),
    };
    if !(1..=largest).contains(&size) {
        return Err(Diagnostic::new(format!("the size for {} must be from 1 to {largest}", analysis.name())));
    }
    Ok(Source::new("<generated>", &file_text(write(size), target.or(Some(usual_target)))?))
}

fn lines(text: &str) -> Vec<Value> {
    text.split("; ").map(Value::from).collect()
}

fn function(name: String, parameters: &[(&str, &str)], body: Vec<Value>) -> FunctionEntry {
    let parameters = parameters.iter().map(|&(name, kind)| (name.to_owned(), kind.to_owned())).collect();
    FunctionEntry { name, parameters, body, ..FunctionEntry::default() }
}

fn kernel(name: String, parameters: &[(&str, &str)], body: Vec<Value>) -> FunctionEntry {
    FunctionEntry { kernel: Some(true), ..function(name, parameters, body) }
}

/// Each caller shares a global with a helper of its own, which only the bonus gets inlined.
fn calls(size: u32) -> WorkloadFile {
    let mut file = WorkloadFile::default();
    for k in 0..size {
        let updates = |times: u32| {
            let update = format!("x = load state{k}[0]; x = add x, n; store state{k}[0], x");
            nested(format!("repeat {times}"), lines(&update))
        };
        file.globals.insert(format!("state{k}"), GlobalEntry { space: Space::Global, bytes: 4 });
        file.functions.push(function(format!("helper{k}"), &[("n", "int")], vec![updates(30)]));
        let body = vec![updates(6), format!("call helper{k}(n)").into()];
        file.functions.push(function(format!("caller{k}"), &[("n", "int")], body));
    }
    file
}

/// Every kernel writes and reads the same shared global, as with a device runtime's state.
fn kernels(size: u32) -> WorkloadFile {
    let entry = |k| {
        let body = format!("store state[0], {k}; store state[4], n; mode = load state[0]; store out[0], mode");
        kernel(format!("kernel{k}"), &[("out", "global"), ("n", "int")], lines(&body))
    };
    WorkloadFile {
        globals: IndexMap::from([("state".to_owned(), GlobalEntry { space: Space::Shared, bytes: 8 })]),
        functions: (0..size).map(entry).collect(),
        ..WorkloadFile::default()
    }
}

/// One loop stores to many columns of a matrix whose width is a parameter.
fn stores(size: u32) -> WorkloadFile {
    let columns = nested(format!("repeat column < {size}"), lines("store a[4*(width*row + column)], row"));
    let width = format!("int {size}..100000");
    let body = vec![nested("for row < 64".to_owned(), vec![columns])];
    let functions = vec![kernel("columns".to_owned(), &[("a", "global"), ("width", &width)], body)];
    WorkloadFile { functions, ..WorkloadFile::default() }
}

/// Addresses from one root, in runs of four: an opaque offset, then three opaque steps from it.
fn addresses(size: u32) -> WorkloadFile {
    let address = |k: u32| {
        let offset = match k % 4 {
            0 => format!("offset{k} = load table[{}]", 4 * k),
            _ => format!("delta{k} = load table[{}]; offset{k} = add offset{}, delta{k}", 4 * k, k - 1),
        };
        lines(&format!("{offset}; base{k} = gep root, offset{k}; at{k} = gep base{k}, common; store at{k}[0], {k}"))
    };
    let parameters = [("root", "global restrict"), ("table", "global restrict"), ("common", "int")];
    let functions = vec![kernel("addresses".to_owned(), &parameters, (0..size).flat_map(address).collect())];
    WorkloadFile { functions, ..WorkloadFile::default() }
}
