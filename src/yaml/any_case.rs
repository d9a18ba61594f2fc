//! Decodes a tree as `serde_json` does, except that a word from a fixed list may be in any letter case.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Map, Value};

#[derive(Clone, Copy)]
pub enum AnyCase<'a> {
    Value(&'a Value),
    Key(&'a str),
}

fn entries(map: &Map<String, Value>) -> MapDeserializer<'_, impl Iterator<Item = (AnyCase<'_>, AnyCase<'_>)>, Error> {
    MapDeserializer::new(map.iter().map(|(key, value)| (AnyCase::Key(key), AnyCase::Value(value))))
}

impl<'de> IntoDeserializer<'de, Error> for AnyCase<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for AnyCase<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Key(key) => visitor.visit_borrowed_str(key),
            Self::Value(Value::Object(map)) => entries(map).deserialize_any(visitor),
            Self::Value(Value::Array(list)) => {
                SeqDeserializer::new(list.iter().map(Self::Value)).deserialize_any(visitor)
            }
            Self::Value(scalar) => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Self::Value(Value::Null) = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let typed = match self {
            Self::Key(key) => key,
            Self::Value(Value::String(word)) => word,
            Self::Value(Value::Object(map)) if map.len() == 1 => {
                return visitor.visit_enum(MapAccessDeserializer::new(entries(map)));
            }
            Self::Value(other) => return other.deserialize_enum(name, words, visitor),
        };
        let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(typed)).unwrap_or(typed);
        visitor.visit_enum(word.into_deserializer())
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}
