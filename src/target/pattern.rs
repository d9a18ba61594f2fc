//! Name patterns, and values that may be written alone or as a list.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// One word, or a list of words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct NameList(pub Vec<String>);

impl<'de> Deserialize<'de> for NameList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for NameList {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a name or a list of names")
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Self, E> {
        Ok(Self(vec![word.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut words: A) -> Result<Self, A::Error> {
        while let Some(word) = words.next_element()? {
            self.0.push(word);
        }
        Ok(self)
    }
}

impl JsonSchema for NameList {
    fn schema_name() -> Cow<'static, str> {
        "Words".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": "string"}})
    }
}

/// A glob such as `V_{EXP,LOG}_F32*`, or a list of globs of which any may match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "NameList")]
pub struct Pattern(NameList);

/// Matching may try every way through a glob's braces.
const MAX_ALTERNATIVES: usize = 4096;

impl TryFrom<NameList> for Pattern {
    type Error = String;

    fn try_from(globs: NameList) -> Result<Self, String> {
        // Most globs have nothing that could be malformed.
        for glob in globs.0.iter().filter(|glob| !glob.bytes().all(|byte| is_plain(&byte) || byte == b'*')) {
            fast_glob::validate(glob).map_err(|error| format!("the pattern `{glob}` is malformed: {error}"))?;
            let choices = glob.split('{').map(|rest| 1 + rest.bytes().filter(|&byte| byte == b',').count());
            if choices.fold(1, usize::saturating_mul) > MAX_ALTERNATIVES {
                return Err(format!("a pattern's braces may stand for at most {MAX_ALTERNATIVES} names"));
            }
        }
        Ok(Self(globs))
    }
}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.0.iter().any(|glob| may_match(glob, name) && fast_glob::glob_match(glob, name))
    }
}

/// Most globs are told apart by their first letters, or by those of their first choices, which is far cheaper than matching.
fn may_match(glob: &str, name: &str) -> bool {
    let glob = glob.as_bytes();
    let name = name.as_bytes();
    let Some(shared) = plain_start(glob, name) else { return false };
    let [b'{', choices @ ..] = &glob[shared..] else { return true };
    let mut depth = 0;
    let mut starts_choice = true;
    for (position, &byte) in choices.iter().enumerate() {
        if starts_choice && plain_start(&choices[position..], &name[shared..]).is_some() {
            return true;
        }
        starts_choice = byte == b',' && depth == 0;
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 0 => return false,
            b'}' => depth -= 1,
            b'[' | b'\\' => return true,
            _ => {}
        }
    }
    true
}

/// How many plain letters a glob starts with, if the name starts with them too.
fn plain_start(glob: &[u8], name: &[u8]) -> Option<usize> {
    let shared = glob.iter().zip(name).take_while(|&(wanted, found)| wanted == found && is_plain(wanted)).count();
    (!glob.get(shared).is_some_and(is_plain)).then_some(shared)
}

fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}
