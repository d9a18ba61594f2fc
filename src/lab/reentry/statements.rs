//! Edits of a workload file that has every statement written out.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::distinct;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::workload::{self, Workload};
use crate::yaml;

pub struct Statements(Value);

/// One file with the functions of all. Globals of one name become one.
pub fn join(workloads: &[&Workload], target: Option<&str>) -> Result<String> {
    let (mut globals, mut functions, mut names) = (Map::new(), Vec::new(), Vec::new());
    for workload in workloads {
        let mut file = Statements::read(&workload::to_yaml(&workload.module, None)?)?;
        globals.extend(file.0.get("globals").and_then(Value::as_object).cloned().unwrap_or_default());
        for function in file.functions() {
            function["name"] = distinct(function["name"].as_str().unwrap_or_default(), &mut names).into();
            functions.push(function.take());
        }
    }
    let file =
        serde_json::json!({"version": yaml::VERSION, "target": target, "globals": globals, "functions": functions});
    Statements(file).text()
}

impl Statements {
    pub fn read(text: &str) -> Result<Self> {
        yaml::value(&Source::new("<workload>", text)).map(Self)
    }

    /// Without the globals and parameters that no statement names.
    pub fn text(mut self) -> Result<String> {
        let mut all = FxHashSet::default();
        for function in self.functions() {
            let named: FxHashSet<String> = words(&function["body"].to_string()).map(str::to_owned).collect();
            if function["kernel"] == true {
                retain_keys(function, "parameters", &named);
            }
            all.extend(named);
        }
        retain_keys(&mut self.0, "globals", &all);
        serde_yaml::to_string(&self.0).map_err(|error| Diagnostic::new(format!("cannot write the workload: {error}")))
    }

    fn functions(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.get_mut("functions").and_then(Value::as_array_mut).into_iter().flatten()
    }

    fn bodies(&mut self) -> impl Iterator<Item = &mut Vec<Value>> {
        self.functions().filter_map(|function| function.get_mut("body")?.as_array_mut())
    }

    pub fn function_count(&mut self) -> usize {
        self.functions().count()
    }

    pub fn statement_count(&mut self) -> usize {
        let mut count = 0;
        for body in self.bodies() {
            retain(body, &mut |_| {
                count += 1;
                true
            });
        }
        count
    }

    pub fn cut_functions(&mut self, cut: Range<usize>) {
        if let Some(functions) = self.0.get_mut("functions").and_then(Value::as_array_mut) {
            functions.drain(cut);
        }
    }

    /// Removes these statements, and those that then read a value that nothing has assigned.
    pub fn cut_statements(&mut self, cut: Range<usize>) {
        let mut positions = 0..;
        for body in self.bodies() {
            let (mut assigned, mut missing) = (FxHashSet::default(), FxHashSet::default());
            retain(body, &mut |statement| {
                let (result, read) = statement.split_once(" = ").unwrap_or(("", statement));
                let is_cut = positions.next().is_some_and(|position| cut.contains(&position))
                    || words(read).skip(1).any(|word| missing.contains(word) && !assigned.contains(word));
                if is_cut { &mut missing } else { &mut assigned }.extend(words(result).take(1).map(str::to_owned));
                !is_cut
            });
        }
    }

    /// Runs the last loop of a function a second time.
    pub fn repeat_loop(&mut self, function: usize) {
        if let Some(body) = self.bodies().nth(function)
            && let Some(position) = body.iter().rposition(Value::is_object)
        {
            body.insert(position, body[position].clone());
        }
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

/// Asks of each statement in turn whether it stays. A loop stays while anything in it does.
fn retain(body: &mut Vec<Value>, stays: &mut impl FnMut(&str) -> bool) {
    body.retain_mut(|item| match item {
        Value::Object(heading) => heading.values_mut().filter_map(Value::as_array_mut).all(|inner| {
            retain(inner, stays);
            !inner.is_empty()
        }),
        statement => stays(statement.as_str().unwrap_or_default()),
    });
}
