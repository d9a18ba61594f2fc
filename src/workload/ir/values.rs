//! Values in SSA form. Each is held as `i32` or a vector of them, and is cast where it is used.

use std::fmt;

use cranelift_entity::SecondaryMap;

use super::types::{FunctionUsage, type_name, vector};
use crate::kernel::{
    Argument, Expression, FunctionId, KernelAccess, KernelFunction, KernelModule, KernelValueId, Type, WordRange,
};
use crate::target::Target;

/// An operand, which prints with its type.
#[derive(Clone)]
pub struct TypedValue {
    pub kind: String,
    pub name: String,
}

impl fmt::Display for TypedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

/// The name of a parameter or a local. The dot keeps it apart from the names of results and blocks.
pub fn given_name(function: &KernelFunction, value: KernelValueId) -> String {
    let name = function.values[value].name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("%{name}.{}", value.as_u32())
}

fn integer(value: i64) -> TypedValue {
    TypedValue { kind: "i32".to_owned(), name: (value as i32).to_string() }
}

pub struct IrWriter<'a> {
    pub module: &'a KernelModule,
    pub function: &'a KernelFunction,
    pub target: &'a Target,
    pub usages: &'a SecondaryMap<FunctionId, FunctionUsage>,
    /// What stands for each value at this point.
    pub current: SecondaryMap<KernelValueId, Option<String>>,
    pub lines: Vec<String>,
    pub count: usize,
    pub block: String,
}

impl<'a> IrWriter<'a> {
    pub fn new(
        module: &'a KernelModule,
        function: &'a KernelFunction,
        target: &'a Target,
        usages: &'a SecondaryMap<FunctionId, FunctionUsage>,
    ) -> Self {
        Self {
            module,
            function,
            target,
            usages,
            current: SecondaryMap::new(),
            lines: Vec::new(),
            count: 0,
            block: String::new(),
        }
    }

    pub fn fresh(&mut self, kind: &str) -> TypedValue {
        self.count += 1;
        TypedValue { kind: kind.to_owned(), name: format!("%v{}", self.count) }
    }

    pub fn line(&mut self, text: impl fmt::Display) {
        self.lines.push(format!("  {text}\n"));
    }

    pub fn emit(&mut self, kind: &str, instruction: impl fmt::Display) -> TypedValue {
        let result = self.fresh(kind);
        self.line(format_args!("{} = {instruction}", result.name));
        result
    }

    pub fn convert(&mut self, conversion: &str, value: TypedValue, kind: &str) -> TypedValue {
        if value.kind == kind { value } else { self.emit(kind, format_args!("{conversion} {value} to {kind}")) }
    }

    pub fn binary(&mut self, operator: &str, left: &TypedValue, right: &TypedValue) -> TypedValue {
        self.emit(&left.kind, format_args!("{operator} {left}, {}", right.name))
    }

    /// The listed words of a value that has `width`.
    pub fn pick(&mut self, value: TypedValue, width: usize, words: &[usize]) -> TypedValue {
        let kind = vector(words.len(), "i32");
        if words.iter().copied().eq(0..width) {
            return value;
        }
        if let [word] = words {
            return self.emit(&kind, format_args!("extractelement {value}, i32 {word}"));
        }
        let value = if width == 1 { self.convert("bitcast", value, "<1 x i32>") } else { value };
        let mask: Vec<String> = words.iter().map(|word| format!("i32 {word}")).collect();
        self.emit(&kind, format_args!("shufflevector {value}, {} poison, {kind} <{}>", value.kind, mask.join(", ")))
    }

    pub fn whole(&self, value: KernelValueId) -> TypedValue {
        let name = self.current[value].clone().unwrap_or_else(|| "poison".to_owned());
        TypedValue { kind: type_name(self.function.values[value].kind, self.target), name }
    }

    /// An argument as `count` words: a narrower one is repeated.
    pub fn read(&mut self, argument: Argument, count: usize) -> TypedValue {
        match argument {
            Argument::Constant(value) if count == 1 => integer(value),
            Argument::Constant(value) => {
                TypedValue { kind: vector(count, "i32"), name: format!("splat ({})", integer(value)) }
            }
            Argument::Global(id) => {
                let global = &self.module.globals[id];
                TypedValue {
                    kind: type_name(Type::Pointer(global.space), self.target),
                    name: format!("@{}", global.name),
                }
            }
            Argument::Value(WordRange { value, first, words }) => {
                let words: Vec<usize> = (first..first + words).map(usize::from).cycle().take(count).collect();
                self.pick(self.whole(value), self.function.values[value].words().into(), &words)
            }
        }
    }

    pub fn write(&mut self, part: WordRange, mut value: TypedValue) {
        if part != self.function.whole(part.value) {
            let mut whole = self.whole(part.value);
            for word in 0..part.words {
                let piece = self.pick(value.clone(), part.words.into(), &[word.into()]);
                whole =
                    self.emit(&whole.kind, format_args!("insertelement {whole}, {piece}, i32 {}", part.first + word));
            }
            value = whole;
        }
        self.current[part.value] = Some(value.name);
    }

    pub fn evaluate(&mut self, expression: &Expression) -> TypedValue {
        let mut sum: Option<TypedValue> = None;
        for (symbols, coefficient) in expression.terms() {
            let mut factors: Vec<TypedValue> = symbols.iter().map(|&symbol| self.whole(symbol)).collect();
            factors.extend((coefficient != 1).then(|| integer(coefficient)));
            let product = factors.into_iter().reduce(|product, factor| self.binary("mul", &product, &factor));
            let product = product.unwrap_or_else(|| integer(1));
            sum = Some(sum.map_or(product.clone(), |sum| self.binary("add", &sum, &product)));
        }
        sum.unwrap_or_else(|| integer(0))
    }

    pub fn advance(&mut self, pointer: TypedValue, bytes: &TypedValue) -> TypedValue {
        if bytes.name == "0" {
            return pointer;
        }
        self.emit(&pointer.kind, format_args!("getelementptr inbounds i8, {pointer}, {bytes}"))
    }

    /// The constant comes last, where llc can fold it into the access.
    pub fn address(&mut self, access: &KernelAccess) -> TypedValue {
        let varying = self.evaluate(&access.offset.filter(|symbols| !symbols.is_empty()));
        let start = self.read(access.base.into(), 1);
        let moved = self.advance(start, &varying);
        self.advance(moved, &integer(access.offset.constant_term()))
    }
}
