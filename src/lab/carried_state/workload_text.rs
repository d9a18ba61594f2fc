//! Edits of a workload file that has every statement written out.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

use super::sequence::DistinctNames;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::lab::reduce::Reducible;
use crate::workload::{self, Workload};
use crate::yaml;

#[derive(Clone)]
pub struct WorkloadText(Value);

/// One file with the functions of all. Globals of one name become one.
pub fn join_workloads(workloads: &[&Workload], target: Option<&str>) -> Result<String> {
    let mut globals = Map::new();
    let mut functions = Vec::new();
    let mut names = DistinctNames::default();
    for workload in workloads {
        let mut file = WorkloadText::read(&workload::to_yaml(&workload.module, None)?)?;
        globals.extend(file.0.get("globals").and_then(Value::as_object).cloned().into_iter().flatten());
        for function in file.functions_mut() {
            function["name"] = names.claim(function["name"].as_str().expect("a written function has a name")).into();
            functions.push(function.take());
        }
    }
    WorkloadText(json!({"version": yaml::VERSION, "target": target, "globals": globals, "functions": functions})).text()
}

impl WorkloadText {
    /// Takes what [`workload::to_yaml`] or [`Self::text`] wrote.
    pub fn read(text: &str) -> Result<Self> {
        yaml::value(&Source::new("<workload>", text)).map(Self)
    }

    /// Without the globals, and the parameters of kernels, that no statement names.
    pub fn text(mut self) -> Result<String> {
        let mut all = FxHashSet::default();
        for function in self.functions_mut() {
            let named: FxHashSet<String> = words(&function["body"].to_string()).map(str::to_owned).collect();
            // Any other function may have callers, which pass all its arguments.
            if function["kernel"] == true {
                retain_keys(function, "parameters", &named);
            }
            all.extend(named);
        }
        retain_keys(&mut self.0, "globals", &all);
        serde_yaml::to_string(&self.0).map_err(|error| Diagnostic::new(format!("cannot write the workload: {error}")))
    }

    /// Runs the last loop of a function a second time.
    pub fn repeat_loop(&mut self, function: usize) {
        if let Some(body) = self.bodies_mut().nth(function)
            && let Some(position) = body.iter().rposition(Value::is_object)
        {
            body.insert(position, body[position].clone());
        }
    }

    fn functions(&self) -> &[Value] {
        self.0["functions"].as_array().expect("a written workload lists its functions")
    }

    fn functions_mut(&mut self) -> &mut Vec<Value> {
        self.0["functions"].as_array_mut().expect("a written workload lists its functions")
    }

    fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Value>> {
        self.functions_mut().iter_mut().filter_map(|function| function.get_mut("body")?.as_array_mut())
    }
}

impl Reducible for WorkloadText {
    fn function_count(&self) -> usize {
        self.functions().len()
    }

    fn piece_count(&self) -> usize {
        self.functions().iter().map(|function| count_statements(&function["body"])).sum()
    }

    fn instruction_count(&self) -> usize {
        self.piece_count()
    }

    fn without_functions(&self, cut: Range<usize>) -> Result<String> {
        let mut file = self.clone();
        file.functions_mut().drain(cut);
        file.text()
    }

    /// Statements that then read a value which nothing has assigned go too.
    fn without_pieces(&self, cut: Range<usize>) -> Result<String> {
        let mut file = self.clone();
        let mut position = 0;
        for body in file.bodies_mut() {
            let mut assigned = FxHashSet::default();
            let mut missing = FxHashSet::default();
            retain_statements(body, &mut |statement| {
                let (result, operation) = statement.split_once(" = ").unwrap_or(("", statement));
                // The first word is the operation's name.
                let mut operands = words(operation).skip(1);
                let is_cut =
                    cut.contains(&position) || operands.any(|word| missing.contains(word) && !assigned.contains(word));
                position += 1;
                let results = if is_cut { &mut missing } else { &mut assigned };
                results.extend(words(result).next().map(str::to_owned));
                !is_cut
            });
        }
        file.text()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

fn retain_keys(owner: &mut Value, key: &str, named: &FxHashSet<String>) {
    if let Some(map) = owner.get_mut(key).and_then(Value::as_object_mut) {
        map.retain(|name, _| named.contains(name));
    }
}

fn count_statements(item: &Value) -> usize {
    match item {
        Value::Array(body) => body.iter().map(count_statements).sum(),
        Value::Object(heading) => heading.values().map(count_statements).sum(),
        other => usize::from(other.is_string()),
    }
}

/// Asks of each statement in turn whether it stays. A loop stays while anything in it does.
fn retain_statements(body: &mut Vec<Value>, stays: &mut impl FnMut(&str) -> bool) {
    body.retain_mut(|item| match item {
        Value::Object(heading) => heading.values_mut().filter_map(Value::as_array_mut).all(|inner| {
            retain_statements(inner, stays);
            !inner.is_empty()
        }),
        statement => stays(statement.as_str().expect("what is no loop is a statement")),
    });
}
