//! The sizes of types, which stay text until one is needed.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, items};
use super::module::{EntityKind, IrModule};
use super::operand::address_space_of;

/// Types nest no deeper than this, unless one contains itself.
const MAX_DEPTH: u32 = 64;

/// Models `DataLayout::PointerSpec` (DataLayout.h).
#[derive(Clone, Copy)]
pub struct PointerSpec {
    pub bits: u32,
    /// The width of the offsets that `getelementptr` adds.
    pub index_bits: u32,
}

/// Models `DataLayout` (DataLayout.h).
#[derive(Default)]
pub struct DataLayout {
    pointers: FxHashMap<u32, PointerSpec>,
    /// In bits.
    alignments: FxHashMap<Primitive, u64>,
}

/// A type that the layout string can give an alignment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Primitive {
    /// As in the layout string: `i`, `f`, `v` or `p`.
    letter: char,
    bits: u64,
}

impl DataLayout {
    pub fn parse(text: &str) -> Self {
        let mut layout = Self::default();
        for entry in text.split('-') {
            let mut letters = entry.chars();
            let Some(letter) = letters.next() else { continue };
            // A number that is left out, as in `p:64:64`, is 0.
            let numbers: Vec<u32> = letters.as_str().split(':').map(|number| number.parse().unwrap_or(0)).collect();
            match (letter, numbers.as_slice()) {
                ('p', &[space, bits, ..]) => {
                    let index_bits = numbers.get(4).copied().unwrap_or(bits);
                    layout.pointers.insert(space, PointerSpec { bits, index_bits });
                }
                ('i' | 'f' | 'v', &[bits, alignment, ..]) => {
                    layout.alignments.insert(Primitive { letter, bits: bits.into() }, alignment.into());
                }
                _ => {}
            }
        }
        layout
    }

    pub fn pointer(&self, space: u32) -> PointerSpec {
        self.pointers.get(&space).copied().unwrap_or(PointerSpec { bits: 64, index_bits: 64 })
    }

    fn scalar(&self, ty: &str) -> Option<Primitive> {
        if let Some(space) = address_space_of(ty) {
            return Some(Primitive { letter: 'p', bits: self.pointer(space).bits.into() });
        }
        let (letter, bits) = match Cursor::new(ty).word() {
            "half" | "bfloat" => ('f', 16),
            "float" => ('f', 32),
            "double" => ('f', 64),
            "fp128" => ('f', 128),
            word => ('i', word.strip_prefix('i')?.parse::<u32>().ok()?),
        };
        Some(Primitive { letter, bits: bits.into() })
    }

    fn allocation(&self, primitive: Primitive) -> Option<AllocSize> {
        let mut natural = primitive.bits.checked_next_power_of_two()?;
        // An integer that the layout does not list is aligned as the widest that it does.
        if primitive.letter == 'i' {
            natural = natural.min(64);
        }
        let alignment = (self.alignments.get(&primitive).copied().unwrap_or(natural) / 8).max(1);
        Some(AllocSize { bytes: primitive.bits.div_ceil(8).checked_next_multiple_of(alignment)?, alignment })
    }
}

#[derive(Clone, Copy)]
struct AllocSize {
    /// The distance between two of them in an array.
    bytes: u64,
    alignment: u64,
}

enum TypeParts<'a> {
    Scalar,
    Sequence { is_vector: bool, count: u64, element: &'a str },
    Fields { is_packed: bool, list: &'a str },
}

/// Measures a module's types, each once. A type that has no size, or cannot be read, gives nothing.
pub struct TypeSizes<'a, 'b> {
    module: &'b IrModule<'a>,
    layout: &'b DataLayout,
    known: FxHashMap<&'a str, Option<AllocSize>>,
}

impl<'a, 'b> TypeSizes<'a, 'b> {
    pub fn new(module: &'b IrModule<'a>, layout: &'b DataLayout) -> Self {
        Self { module, layout, known: FxHashMap::default() }
    }

    /// Models `DataLayout::getTypeAllocSize`.
    pub fn size(&mut self, ty: &'a str) -> Option<u64> {
        Some(self.allocation(ty, 0)?.bytes)
    }

    /// The type of an array's or a vector's elements.
    pub fn element(&self, ty: &'a str) -> Option<&'a str> {
        if let TypeParts::Sequence { element, .. } = self.parts(ty)? { Some(element) } else { None }
    }

    /// The type and offset of a structure's field. Models `StructLayout::getElementOffset`.
    pub fn field(&mut self, ty: &'a str, position: usize) -> Option<(&'a str, u64)> {
        let TypeParts::Fields { is_packed, list } = self.parts(ty)? else { return None };
        let field = items(list).nth(position)?.rest();
        let through = self.fields(items(list).take(position + 1), is_packed, 0)?;
        Some((field, through.bytes.checked_sub(self.size(field)?)?))
    }

    fn parts(&self, ty: &'a str) -> Option<TypeParts<'a>> {
        let mut cursor = Cursor::new(ty);
        if cursor.eat("%") {
            cursor = Cursor::new(self.module.value(EntityKind::Type, cursor.name())?);
        }
        let opening = cursor.peek()?;
        let Some(mut inside) = cursor.group().map(Cursor::new) else { return Some(TypeParts::Scalar) };
        Some(match (opening, inside.peek()) {
            (b'{', _) => TypeParts::Fields { is_packed: false, list: inside.rest() },
            (b'<', Some(b'{')) => TypeParts::Fields { is_packed: true, list: inside.group()? },
            _ => {
                let count = inside.number().filter(|_| inside.eat("x"))?;
                TypeParts::Sequence { is_vector: opening == b'<', count, element: inside.rest() }
            }
        })
    }

    fn allocation(&mut self, ty: &'a str, depth: u32) -> Option<AllocSize> {
        if let Some(&size) = self.known.get(ty) {
            return size;
        }
        let size = if depth < MAX_DEPTH { self.measure(ty, depth + 1) } else { None };
        self.known.insert(ty, size);
        size
    }

    fn measure(&mut self, ty: &'a str, depth: u32) -> Option<AllocSize> {
        let layout = self.layout;
        match self.parts(ty)? {
            TypeParts::Scalar => layout.allocation(layout.scalar(ty)?),
            TypeParts::Sequence { is_vector: true, count, element } => {
                layout.allocation(Primitive { letter: 'v', bits: count.checked_mul(layout.scalar(element)?.bits)? })
            }
            TypeParts::Sequence { count, element, .. } => {
                let element = self.allocation(element, depth)?;
                Some(AllocSize { bytes: element.bytes.checked_mul(count)?, ..element })
            }
            TypeParts::Fields { is_packed, list } => {
                let all = self.fields(items(list), is_packed, depth)?;
                Some(AllocSize { bytes: all.bytes.checked_next_multiple_of(all.alignment)?, ..all })
            }
        }
    }

    /// Fields side by side, without padding after the last.
    fn fields(&mut self, fields: impl Iterator<Item = Cursor<'a>>, is_packed: bool, depth: u32) -> Option<AllocSize> {
        let mut all = AllocSize { bytes: 0, alignment: 1 };
        for field in fields {
            let field = self.allocation(field.rest(), depth)?;
            let alignment = if is_packed { 1 } else { field.alignment };
            all.bytes = all.bytes.checked_next_multiple_of(alignment)?.checked_add(field.bytes)?;
            all.alignment = all.alignment.max(alignment);
        }
        Some(all)
    }
}
