//! The names that a statement can use, and the operands that are written with them.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{
    Argument, Expression, FunctionId, Global, GlobalId, KernelAccess, KernelFunction, KernelValueId, MAX_WORDS,
    PointerBase, Space, Type, WordRange, parse_integer,
};

const MAX_NAME_LENGTH: usize = 200;

pub fn check_name(name: &str) -> Result<()> {
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if name.len() > MAX_NAME_LENGTH {
        Err(Diagnostic::limit(format!("a name may have at most {MAX_NAME_LENGTH} characters")))
    } else if is_name {
        Ok(())
    } else {
        Err(Diagnostic::new(format!("`{name}` is not a name"))
            .help("a name has ASCII letters, digits and `_`, and does not start with a digit"))
    }
}

/// The globals and functions of a module, which share one set of names.
#[derive(Default)]
pub struct Declarations {
    pub globals: PrimaryMap<GlobalId, Global>,
    global_names: IndexMap<String, GlobalId>,
    /// In the module's order, each with the types of its parameters.
    functions: IndexMap<String, Vec<Type>>,
}

impl Declarations {
    pub fn add_global(&mut self, global: Global) -> Result<()> {
        self.check_unused(&global.name)?;
        self.global_names.insert(global.name.clone(), self.globals.push(global));
        Ok(())
    }

    pub fn add_function(&mut self, function: &KernelFunction) -> Result<()> {
        self.check_unused(&function.name)?;
        let types = function.parameters.iter().map(|parameter| function.values[parameter.value].kind);
        self.functions.insert(function.name.clone(), types.collect());
        Ok(())
    }

    pub fn function(&self, name: &str) -> Result<(FunctionId, &[Type])> {
        let found = self.functions.get_full(name).map(|(index, _, types)| (FunctionId::new(index), types.as_slice()));
        found.ok_or_else(|| Diagnostic::unknown("function", name, self.functions.keys().map(String::as_str)))
    }

    fn check_unused(&self, name: &str) -> Result<()> {
        check_name(name)?;
        if self.global_names.contains_key(name) || self.functions.contains_key(name) {
            return Err(Diagnostic::new(format!("`{name}` is already the name of a function or a global")));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct AssignmentState {
    /// One bit for each word that has been assigned.
    assigned: u32,
    /// Once it is read, a value's width is settled.
    is_read: bool,
    /// A parameter, a local or a counter, which no statement assigns.
    is_fixed: bool,
    /// The counter of a `repeat` stands for a number.
    constant: Option<i64>,
}

pub struct ValueScope<'a> {
    pub function: KernelFunction,
    pub declarations: &'a Declarations,
    names: IndexMap<String, KernelValueId>,
    states: SecondaryMap<KernelValueId, AssignmentState>,
}

/// `x`, `x:4`, `x.2` or `x.2..3`: a name, and perhaps the first of some words and their number.
fn split_words(text: &str) -> Result<(&str, Option<(u8, u8)>)> {
    let Some(at) = text.find([':', '.']) else { return Ok((text, None)) };
    let name = text[..at].trim();
    let suffix = &text[at + 1..];
    let number = |text: &str| text.trim().parse::<u8>().ok();
    let words = || {
        let (first, last) = match suffix.split_once("..") {
            _ if text[at..].starts_with(':') => (0, number(suffix)?.checked_sub(1)?),
            Some((first, last)) => (number(first)?, number(last)?),
            None => (number(suffix)?, number(suffix)?),
        };
        (first <= last && last < MAX_WORDS).then(|| (first, last - first + 1))
    };
    match words() {
        Some(words) => Ok((name, Some(words))),
        None => Err(Diagnostic::new(format!("`{text}` does not name words of a value"))
            .help(format!("write `x:4`, `x.2` or `x.2..3`; a value has at most {MAX_WORDS} words"))),
    }
}

fn bits(part: WordRange) -> u32 {
    ((1 << part.words) - 1) << part.first
}

impl<'a> ValueScope<'a> {
    pub fn new(function: KernelFunction, declarations: &'a Declarations) -> Self {
        let names = function.values.iter().map(|(id, value)| (value.name.clone(), id)).collect();
        let given = AssignmentState { assigned: 1, is_fixed: true, ..AssignmentState::default() };
        let mut states = SecondaryMap::new();
        function.values.keys().for_each(|id| states[id] = given);
        Self { function, declarations, names, states }
    }

    pub fn open_counter(&mut self, name: &str, constant: Option<i64>) -> Result<KernelValueId> {
        check_name(name)?;
        if self.names.contains_key(name) {
            return Err(Diagnostic::new(format!("`{name}` is already in use, so it cannot be a counter")));
        }
        let value = self.add(name, Type::INTEGER);
        self.states[value] = AssignmentState { assigned: 1, is_read: true, is_fixed: true, constant };
        Ok(value)
    }

    pub fn close_counter(&mut self, name: &str) {
        self.names.swap_remove(name);
    }

    fn add(&mut self, name: &str, kind: Type) -> KernelValueId {
        let value = self.function.add_value(name, kind);
        self.names.insert(name.to_owned(), value);
        value
    }

    fn value(&self, name: &str) -> Result<KernelValueId> {
        self.names.get(name).copied().ok_or_else(|| {
            if self.declarations.global_names.contains_key(name) {
                return Diagnostic::new(format!("`{name}` is a global, whose address is not a number"));
            }
            let known = self.names.keys().chain(self.declarations.global_names.keys());
            Diagnostic::unknown("value", name, known.map(String::as_str))
        })
    }

    /// Assigns the words that `text` names. A bare name means the whole value, of `kind` if it is new.
    pub fn assign(&mut self, text: &str, kind: Type) -> Result<WordRange> {
        let (name, words) = split_words(text)?;
        check_name(name)?;
        if self.declarations.global_names.contains_key(name) && !self.names.contains_key(name) {
            return Err(Diagnostic::new(format!("`{name}` is a global")).help(format!("write `store {name}[0], ...`")));
        }
        let fresh = if words.is_some() { Type::INTEGER } else { kind };
        let value = self.names.get(name).copied().unwrap_or_else(|| self.add(name, fresh));
        let state = self.states[value];
        if state.is_fixed {
            return Err(Diagnostic::new(format!(
                "`{name}` is a parameter, a local or a counter, and cannot be assigned"
            ))
            .help("copy it with `mov` first"));
        }
        let part = words.map_or(self.function.whole(value), |(first, words)| WordRange { value, first, words });
        let end = part.first + part.words;
        match (&mut self.function.values[value].kind, kind) {
            (Type::Words(width), Type::Words(_)) if end <= *width || !state.is_read => *width = end.max(*width),
            (Type::Words(width), Type::Words(_)) => {
                return Err(Diagnostic::new(format!("`{name}` has been read as {width} words wide, and cannot grow")));
            }
            (Type::Pointer(old), Type::Pointer(new)) if *old == new && words.is_none() => {}
            (&mut old, new) => {
                return Err(Diagnostic::new(format!("`{text}` is {}, but is given {}", noun(old), noun(new))));
            }
        }
        self.states[value].assigned |= bits(part);
        Ok(part)
    }

    pub fn argument(&mut self, text: &str) -> Result<Argument> {
        if text.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            return constant(text).map(Argument::Constant);
        }
        let (name, words) = split_words(text)?;
        check_name(name)?;
        if let Some(&global) = self.declarations.global_names.get(text).filter(|_| !self.names.contains_key(name)) {
            return Ok(Argument::Global(global));
        }
        let value = self.value(name)?;
        let part = words.map_or(self.function.whole(value), |(first, words)| WordRange { value, first, words });
        let missing = bits(part) & !self.states[value].assigned;
        if missing != 0 {
            return Err(Diagnostic::new(format!(
                "word {} of `{name}` has not been assigned",
                missing.trailing_zeros()
            )));
        }
        self.states[value].is_read = true;
        Ok(self.states[value].constant.map_or(part.into(), Argument::Constant))
    }

    pub fn type_of(&self, argument: Argument) -> Type {
        match argument {
            Argument::Constant(_) => Type::INTEGER,
            Argument::Global(global) => Type::Pointer(self.declarations.globals[global].space),
            Argument::Value(part) => {
                self.function.values[part.value].space().map_or(Type::Words(part.words), Type::Pointer)
            }
        }
    }

    /// An argument that is not a pointer, with its width.
    pub fn data(&mut self, text: &str) -> Result<(Argument, u8)> {
        let argument = self.argument(text)?;
        match self.type_of(argument) {
            Type::Words(words) => Ok((argument, words)),
            Type::Pointer(_) => Err(Diagnostic::new(format!("`{text}` is a pointer, but a number is needed here"))
                .help("move a pointer with `gep`")),
        }
    }

    pub fn pointer(&mut self, text: &str) -> Result<(PointerBase, Space)> {
        let argument = self.argument(text)?;
        match (argument, self.type_of(argument)) {
            (Argument::Global(global), Type::Pointer(space)) => Ok((PointerBase::Global(global), space)),
            (Argument::Value(part), Type::Pointer(space)) => Ok((PointerBase::Value(part.value), space)),
            _ => Err(Diagnostic::new(format!("`{text}` is not a pointer"))),
        }
    }

    pub fn expression(&mut self, text: &str) -> Result<Expression> {
        let expression = Expression::parse(text, |name| {
            let value = self.value(name)?;
            match self.function.values[value].kind {
                Type::INTEGER => Ok(value),
                other => Err(Diagnostic::new(format!("`{name}` is {}, not an integer", noun(other)))),
            }
        })?;
        expression.symbols().for_each(|symbol| self.states[symbol].is_read = true);
        let counted = expression.substitute(|symbol| self.states[symbol].constant.map(Expression::from));
        counted
            .filter(|expression| expression.terms().all(|(_, coefficient)| i32::try_from(coefficient).is_ok()))
            .ok_or_else(|| Diagnostic::new(format!("a number in `{}` does not fit in 32 bits", text.trim())))
    }

    /// Reads `base[offset]`.
    pub fn access(&mut self, text: &str, bytes: u32, volatile: bool) -> Result<(KernelAccess, Space)> {
        let Some((base, offset)) = text.strip_suffix(']').and_then(|text| text.split_once('[')) else {
            return Err(Diagnostic::new(format!("`{text}` is not an address"))
                .help("write a pointer and an offset in bytes, as in `a[4*i]`"));
        };
        let (base, space) = self.pointer(base.trim())?;
        Ok((KernelAccess { base, offset: self.expression(offset)?, bytes, volatile }, space))
    }
}

/// An integer, or the bits of an f32.
fn constant(text: &str) -> Result<i64> {
    let float = || text.parse::<f32>().ok().filter(|_| text.contains(['.', 'e', 'E']));
    let word = parse_integer(text).or_else(|| Some(float()?.to_bits().into()));
    word.filter(|word| (i32::MIN.into()..=u32::MAX.into()).contains(word))
        .ok_or_else(|| Diagnostic::new(format!("`{text}` is not a number of 32 bits")))
}

pub fn noun(kind: Type) -> String {
    match kind {
        Type::INTEGER => "one word".to_owned(),
        Type::Words(words) => format!("{words} words"),
        Type::Pointer(space) => format!("a {} pointer", space.name()),
    }
}
