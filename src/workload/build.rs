//! From a decoded file to a module: declarations, then each function's body.

use serde_json::Value;

use super::file::{FunctionEntry, WorkloadFile};
use super::items::GlobalEntry;
use super::scope::{Declarations, ValueScope, check_name};
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{
    CountedLoop, Global, KernelFunction, KernelModule, Local, OperationId, OperationKind, Parameter, Space, Type,
    parse_integer,
};
use crate::yaml::{Document, Fault};

/// The most statements in a file, once each `repeat` and generator is written out.
pub const MAX_STATEMENTS: usize = 500_000;
const MAX_LOOP_DEPTH: usize = 16;

pub fn module(mut file: WorkloadFile, document: &Document) -> Result<KernelModule> {
    if file.functions.is_empty() {
        return Err(document.blame(Diagnostic::new("a workload needs at least one function"), &["functions"]));
    }
    let mut declarations = Declarations::default();
    for (name, &entry) in &file.globals {
        declare_global(&mut declarations, name, entry).map_err(|error| document.blame(error, &["globals", name]))?;
    }
    // Every function is declared before any body is read, since a call may name a later one.
    let mut functions = Vec::new();
    let mut generated_statements = 0;
    for (position, entry) in file.functions.iter_mut().enumerate() {
        let path = vec!["functions".to_owned(), position.to_string()];
        let declared = generate(entry, &mut declarations, &mut generated_statements).and_then(|is_generated| {
            let function = signature(entry)?;
            declarations.add_function(&function).map_err(|error| Fault::new(&["name"], error))?;
            Ok((function, is_generated))
        });
        let blame = |fault: Fault| document.blame(fault.diagnostic, &[path.clone(), fault.path].concat());
        functions.push((declared.map_err(blame)?, path));
    }
    let mut module = KernelModule::default();
    let mut statements = 0;
    for (((function, is_generated), mut path), entry) in functions.into_iter().zip(&file.functions) {
        path.push(if is_generated { "name" } else { "body" }.to_owned());
        let scope = ValueScope::new(function, &declarations);
        let mut reader =
            StatementReader { scope, document, path, statements: &mut statements, depth: 0, returned: false };
        let body = reader.body(&entry.body).map_err(|error| document.blame(error, &reader.path))?;
        module.functions.push(KernelFunction { body, ..reader.scope.function });
    }
    Ok(KernelModule { globals: declarations.globals, ..module })
}

fn declare_global(declarations: &mut Declarations, name: &str, entry: GlobalEntry) -> Result<()> {
    declarations.add_global(Global { name: name.to_owned(), space: entry.space, bytes: entry.bytes })
}

/// Writes out the entry's generator, and says whether it had one.
fn generate(
    entry: &mut FunctionEntry,
    declarations: &mut Declarations,
    statements: &mut usize,
) -> std::result::Result<bool, Fault> {
    check_name(&entry.name).map_err(|error| Fault::new(&["name"], error))?;
    let is_written = !(entry.body.is_empty() && entry.parameters.is_empty() && entry.locals.is_empty());
    let generator = match entry.take_generators().as_slice() {
        [] => return Ok(false),
        [generator] if !is_written => generator.clone(),
        [.., last] => {
            let message = "a function with a generator cannot have a second one, a `body`, `parameters` or `locals`";
            return Err(Fault::new(&[last.key()], Diagnostic::new(message)));
        }
    };
    let here = |error| Fault::new(&[generator.key()], error);
    let code = generator.expand(&entry.name)?;
    *statements += code.statements;
    if *statements > MAX_STATEMENTS {
        return Err(here(too_many_statements()));
    }
    for (name, global) in code.globals {
        declare_global(declarations, &name, global).map_err(here)?;
    }
    for (name, value) in code.attributes {
        entry.attributes.entry(name.to_owned()).or_insert(value.into());
    }
    entry.kernel.get_or_insert(true);
    entry.parameters = code.parameters;
    entry.body = code.body;
    Ok(true)
}

/// The function without its body.
fn signature(entry: &FunctionEntry) -> std::result::Result<KernelFunction, Fault> {
    let mut function = KernelFunction { name: entry.name.clone(), ..KernelFunction::default() };
    for (name, value) in &entry.attributes {
        let text = match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            _ => return Err(Fault::new(&["attributes", name], Diagnostic::new("an attribute's value is text"))),
        };
        function.attributes.insert(name.clone(), text);
    }
    if entry.kernel == Some(true) {
        function.attributes.insert("kernel".to_owned(), String::new());
    }
    for (name, kind) in &entry.parameters {
        let parameter = parameter(&mut function, name, kind).map_err(|error| Fault::new(&["parameters", name], error));
        function.parameters.push(parameter?);
    }
    for (name, &bytes) in &entry.locals {
        let blame = |error| Fault::new(&["locals", name], error);
        check_name(name).map_err(blame)?;
        if entry.parameters.contains_key(name) {
            return Err(blame(Diagnostic::new(format!("`{name}` is already a parameter"))));
        }
        let value = function.add_value(name, Type::Pointer(Space::Private));
        function.locals.push(Local { value, bytes });
    }
    Ok(function)
}

fn parameter(function: &mut KernelFunction, name: &str, written: &str) -> Result<Parameter> {
    check_name(name)?;
    let written = written.trim().to_lowercase();
    let (word, rest) = written.split_once(char::is_whitespace).unwrap_or((&written, ""));
    let rest = rest.trim();
    if word == "int" {
        let bounds = || {
            let (low, high) = rest.split_once("..")?;
            Some(parse_integer(low.trim())?..=parse_integer(high.trim())?).filter(|range| !range.is_empty())
        };
        let malformed =
            || Diagnostic::new(format!("`{rest}` is not a range")).help("write both ends, as in `int 2..999`");
        let range = if rest.is_empty() { None } else { Some(bounds().ok_or_else(malformed)?) };
        return Ok(Parameter { value: function.add_value(name, Type::INTEGER), range, restrict: false });
    }
    let Some(space) = Space::ALL.into_iter().find(|space| space.name() == word) else {
        return Err(Diagnostic::unknown("type", word, Space::ALL.map(Space::name).into_iter().chain(["int"])));
    };
    if !["", "restrict"].contains(&rest) {
        return Err(Diagnostic::unknown("qualifier", rest, ["restrict"]));
    }
    Ok(Parameter { value: function.add_value(name, Type::Pointer(space)), range: None, restrict: !rest.is_empty() })
}

fn too_many_statements() -> Diagnostic {
    Diagnostic::limit(format!("written out, the workload has more than the limit of {MAX_STATEMENTS} statements"))
}

struct StatementReader<'a> {
    scope: ValueScope<'a>,
    document: &'a Document,
    /// Leads to the item being read, and is left there by an error.
    path: Vec<String>,
    statements: &'a mut usize,
    depth: usize,
    returned: bool,
}

impl StatementReader<'_> {
    fn body(&mut self, items: &[Value]) -> Result<Vec<OperationId>> {
        let mut body = Vec::new();
        for (position, item) in items.iter().enumerate() {
            self.path.push(position.to_string());
            self.item(item, &mut body)?;
            self.path.pop();
        }
        Ok(body)
    }

    fn item(&mut self, item: &Value, body: &mut Vec<OperationId>) -> Result<()> {
        *self.statements += 1;
        if *self.statements > MAX_STATEMENTS {
            return Err(too_many_statements());
        }
        if self.returned {
            return Err(Diagnostic::new("nothing may follow `return`"));
        }
        let line = self.document.line(&self.path) as u32;
        let only_entry = item.as_object().filter(|map| map.len() == 1).and_then(|map| map.iter().next());
        match (item, only_entry) {
            (Value::String(text), _) => {
                let action = self.scope.statement(text)?;
                self.returned = matches!(action, OperationKind::Return(_));
                if self.returned && self.depth > 0 {
                    return Err(Diagnostic::new("`return` cannot stand in a loop"));
                }
                body.push(self.scope.function.add_operation(action, line));
            }
            (_, Some((heading, Value::Array(items)))) if !items.is_empty() => {
                if self.depth == MAX_LOOP_DEPTH {
                    return Err(Diagnostic::limit(format!("loops nest deeper than the limit of {MAX_LOOP_DEPTH}")));
                }
                self.depth += 1;
                self.nested(heading, items, line, body)?;
                self.depth -= 1;
            }
            _ => {
                return Err(Diagnostic::new("expected a statement, or a loop's heading with a list under it")
                    .help("write `x:4 = ...` with no blank after the colon, and indent the body of `for i < n:`"));
            }
        }
        Ok(())
    }

    fn nested(&mut self, heading: &str, items: &[Value], line: u32, body: &mut Vec<OperationId>) -> Result<()> {
        let (keyword, rest) = heading.trim().split_once(char::is_whitespace).unwrap_or((heading, ""));
        let (name, trips) = rest.split_once('<').map_or((None, rest), |(name, trips)| (Some(name.trim()), trips));
        match (keyword.to_lowercase().as_str(), name) {
            ("for", None) => Err(Diagnostic::new("a loop's heading is `for COUNTER < TRIPS`")),
            ("for", Some(name)) => {
                let trips = self.scope.expression(trips)?;
                if trips.as_constant().is_some_and(|trips| trips < 1) {
                    return Err(Diagnostic::new("a loop runs at least once"));
                }
                let counter = self.scope.open_counter(name, None)?;
                let id = self.scope.function.add_operation(OperationKind::Barrier, line);
                let inner = self.inner_body(heading, items)?;
                self.scope.close_counter(name);
                self.scope.function[id].action = OperationKind::Loop(CountedLoop { counter, trips, body: inner });
                body.push(id);
                Ok(())
            }
            ("repeat", _) => {
                let times = self.scope.expression(trips)?.as_constant().filter(|&times| times >= 0);
                let times = times.ok_or_else(|| Diagnostic::new("`repeat` needs a constant count, 0 or more"))?;
                if times > (MAX_STATEMENTS / items.len()) as i64 {
                    return Err(too_many_statements());
                }
                for time in 0..times {
                    name.map(|name| self.scope.open_counter(name, Some(time))).transpose()?;
                    body.extend(self.inner_body(heading, items)?);
                    name.inspect(|name| self.scope.close_counter(name));
                }
                Ok(())
            }
            _ => Err(Diagnostic::unknown("kind of loop", keyword, ["for", "repeat"])),
        }
    }

    fn inner_body(&mut self, heading: &str, items: &[Value]) -> Result<Vec<OperationId>> {
        self.path.push(heading.to_owned());
        let body = self.body(items)?;
        self.path.pop();
        Ok(body)
    }
}
