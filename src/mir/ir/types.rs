//! The sizes of LLVM's types, which stay text until one is needed.

use rustc_hash::FxHashMap;

use super::Index;
use crate::ir::cursor::{Cursor, items};
use crate::program::address::ValueType;
use crate::target::Family;

/// Types nest no deeper than this, unless one contains itself.
const DEEPEST: u32 = 64;

#[derive(Clone, Copy)]
pub struct PointerLayout {
    pub bits: u32,
    offset_bits: u32,
}

#[derive(Default)]
pub struct DataLayout {
    pointers: FxHashMap<u32, PointerLayout>,
    /// In bits, by the letter and width of a type.
    alignments: FxHashMap<(char, u64), u64>,
}

impl DataLayout {
    /// For a module that states none.
    pub fn usual(family: Family) -> Self {
        Self::parse(match family {
            Family::Amdgpu => {
                "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32"
            }
            Family::Systemz => "f128:64-v128:64",
            Family::Nvptx => "i128:128",
        })
    }

    pub fn parse(text: &str) -> Self {
        let mut layout = Self::default();
        for (letter, numbers) in text.split('-').filter_map(|entry| Some((entry.chars().next()?, entry.get(1..)?))) {
            let numbers: Vec<u32> = numbers.split(':').map(|number| number.parse().unwrap_or(0)).collect();
            match (letter, numbers.as_slice()) {
                ('p', &[space, bits, ..]) => {
                    layout
                        .pointers
                        .insert(space, PointerLayout { bits, offset_bits: numbers.get(4).copied().unwrap_or(bits) });
                }
                ('i' | 'f' | 'v', &[bits, alignment, ..]) => {
                    layout.alignments.insert((letter, bits.into()), alignment.into());
                }
                _ => {}
            }
        }
        layout
    }

    pub fn pointer(&self, space: u32) -> PointerLayout {
        self.pointers.get(&space).copied().unwrap_or(PointerLayout { bits: 64, offset_bits: 64 })
    }

    pub fn pointer_type(&self, space: u32) -> ValueType {
        ValueType { bits: self.pointer(space).offset_bits.clamp(1, 64) as u8, space: Some(space) }
    }

    pub fn value_type(&self, text: &str) -> ValueType {
        let mut cursor = Cursor::new(text);
        if cursor.eat_word("ptr") {
            return self.pointer_type(address_space(&mut cursor));
        }
        let bits = cursor.eat("i").then(|| cursor.number()).flatten();
        ValueType { bits: bits.filter(|&bits| bits <= 64).unwrap_or(0), space: None }
    }

    /// The letter and width of a type that has no parts.
    fn scalar(&self, text: &str) -> Option<(char, u64)> {
        let mut cursor = Cursor::new(text);
        Some(match cursor.word() {
            "ptr" => ('p', self.pointer(address_space(&mut cursor)).bits.into()),
            "half" | "bfloat" => ('f', 16),
            "float" => ('f', 32),
            "double" => ('f', 64),
            "fp128" => ('f', 128),
            word => ('i', word.strip_prefix('i')?.parse::<u32>().ok()?.into()),
        })
    }

    fn shape(&self, (letter, bits): (char, u64)) -> Option<Shape> {
        let natural = bits.checked_next_power_of_two()?.min(if letter == 'i' { 64 } else { u64::MAX });
        let alignment = (self.alignments.get(&(letter, bits)).copied().unwrap_or(natural) / 8).max(1);
        Some(Shape { bytes: bits.div_ceil(8).checked_next_multiple_of(alignment)?, alignment })
    }
}

/// Reads `addrspace(N)`, if it stands here.
fn address_space(cursor: &mut Cursor) -> u32 {
    cursor.eat("addrspace").then(|| Cursor::new(cursor.group()?).number()).flatten().unwrap_or(0)
}

/// Reads a type.
pub fn type_text<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let start = cursor.rest();
    if cursor.group().is_none() {
        cursor.eat("%");
        cursor.name();
        address_space(cursor);
    }
    start.strip_suffix(cursor.rest()).unwrap_or_default().trim_ascii_end()
}

#[derive(Clone, Copy)]
struct Shape {
    /// The distance between two of them in an array.
    bytes: u64,
    alignment: u64,
}

enum Parts<'a> {
    None,
    Sequence { is_vector: bool, count: u64, element: &'a str },
    Fields { is_packed: bool, list: &'a str },
}

pub struct Types<'a, 'b> {
    index: &'b Index<'a>,
    shapes: FxHashMap<&'a str, Option<Shape>>,
}

impl<'a, 'b> Types<'a, 'b> {
    pub fn new(index: &'b Index<'a>) -> Self {
        Self { index, shapes: FxHashMap::default() }
    }

    pub fn size(&mut self, text: &'a str) -> Option<u64> {
        Some(self.shape(text, 0)?.bytes)
    }

    /// The type of an array's or a vector's elements.
    pub fn element(&self, text: &'a str) -> Option<&'a str> {
        if let Parts::Sequence { element, .. } = self.parts(text)? { Some(element) } else { None }
    }

    /// The type and offset of a structure's field.
    pub fn field(&mut self, text: &'a str, position: usize) -> Option<(&'a str, u64)> {
        let Parts::Fields { is_packed, list } = self.parts(text)? else { return None };
        let field = items(list).nth(position)?.rest();
        let through = self.fields(items(list).take(position + 1), is_packed, 0)?;
        Some((field, through.bytes - self.size(field)?))
    }

    fn parts(&self, text: &'a str) -> Option<Parts<'a>> {
        let mut cursor = Cursor::new(text);
        if cursor.eat("%") {
            cursor = Cursor::new(self.index.types.get(cursor.name())?);
        }
        let opening = cursor.peek()?;
        let Some(mut inside) = cursor.group().map(Cursor::new) else { return Some(Parts::None) };
        Some(match (opening, inside.peek()) {
            (b'{', _) => Parts::Fields { is_packed: false, list: inside.rest() },
            (b'<', Some(b'{')) => Parts::Fields { is_packed: true, list: inside.group()? },
            _ => {
                let count = inside.number().filter(|_| inside.eat("x"))?;
                Parts::Sequence { is_vector: opening == b'<', count, element: inside.rest() }
            }
        })
    }

    fn shape(&mut self, text: &'a str, depth: u32) -> Option<Shape> {
        if let Some(&shape) = self.shapes.get(text) {
            return shape;
        }
        let shape = if depth < DEEPEST { self.measure(text, depth + 1) } else { None };
        self.shapes.insert(text, shape);
        shape
    }

    fn measure(&mut self, text: &'a str, depth: u32) -> Option<Shape> {
        let layout = &self.index.layout;
        match self.parts(text)? {
            Parts::None => layout.shape(layout.scalar(text)?),
            Parts::Sequence { is_vector: true, count, element } => {
                layout.shape(('v', count.checked_mul(layout.scalar(element)?.1)?))
            }
            Parts::Sequence { count, element, .. } => {
                let element = self.shape(element, depth)?;
                Some(Shape { bytes: element.bytes.checked_mul(count)?, ..element })
            }
            Parts::Fields { is_packed, list } => {
                let all = self.fields(items(list), is_packed, depth)?;
                Some(Shape { bytes: all.bytes.checked_next_multiple_of(all.alignment)?, ..all })
            }
        }
    }

    /// Fields side by side, without padding after the last.
    fn fields(&mut self, mut fields: impl Iterator<Item = Cursor<'a>>, is_packed: bool, depth: u32) -> Option<Shape> {
        fields.try_fold(Shape { bytes: 0, alignment: 1 }, |before, field| {
            let field = self.shape(field.rest(), depth)?;
            let alignment = if is_packed { 1 } else { field.alignment };
            let bytes = before.bytes.checked_next_multiple_of(alignment)?.checked_add(field.bytes)?;
            Some(Shape { bytes, alignment: alignment.max(before.alignment) })
        })
    }
}
