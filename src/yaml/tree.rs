//! YAML text to a tree of bounded size, with the line of each node.

use std::cell::Cell;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use crate::diagnostic::{Diagnostic, Result, Source};

const MAX_MEBIBYTES: usize = 16;
/// The parser keeps a few hundred bytes for each node before we see the first.
const MAX_NODES: usize = 2_500_000;
const MAX_DEPTH: usize = 64;
/// What a node counts for, in bytes of text, against the limit on what aliases may expand to.
const NODE_WEIGHT: usize = 16;
const EXPANSION_ALLOWANCE: usize = 4 << 20;
const OVER_EXPANDED: &str = "aliases expand to far more than the file's size";

/// The lines of a value's keys and items, where they are known.
#[derive(Clone, Default)]
pub struct LineTree {
    line: Option<usize>,
    children: LineChildren,
}

#[derive(Clone, Default)]
enum LineChildren {
    #[default]
    None,
    Items(Vec<LineTree>),
    /// Boxed, so that the far more numerous scalars stay small.
    Entries(Box<IndexMap<String, LineTree>>),
}

impl LineTree {
    /// The last line known along a path, and how many of its steps exist.
    pub fn find(&self, path: &[impl AsRef<str>]) -> (usize, usize) {
        let mut node = self;
        let mut line = self.line.unwrap_or(1);
        for (depth, step) in path.iter().enumerate() {
            let Some(child) = node.child(step.as_ref()) else { return (line, depth) };
            node = child;
            line = child.line.unwrap_or(line);
        }
        (line, path.len())
    }

    fn child(&self, step: &str) -> Option<&Self> {
        match &self.children {
            LineChildren::None => None,
            LineChildren::Items(items) => items.get(step.parse::<usize>().ok()?),
            LineChildren::Entries(entries) => entries.get(step),
        }
    }

    fn of_list(items: Vec<Self>) -> Self {
        Self { line: items.iter().find_map(|item| item.line), children: LineChildren::Items(items) }
    }

    fn of_map(entries: IndexMap<String, Self>) -> Self {
        Self { line: entries.values().find_map(|entry| entry.line), children: LineChildren::Entries(entries.into()) }
    }
}

type LocatedValue = (Value, LineTree);

pub fn parse(source: &Source) -> Result<LocatedValue> {
    let text = source.text.trim_start_matches('\u{feff}');
    if text.len() > MAX_MEBIBYTES << 20 {
        return Err(Diagnostic::limit(format!("`{}` is larger than the limit of {MAX_MEBIBYTES} MiB", source.name)));
    }
    if let Some(line) = too_many_brackets(text) {
        return Err(Diagnostic::limit(too_deep()).at(source, line));
    }
    if most_nodes(text) > MAX_NODES {
        let message = format!("`{}` has more than the limit of {MAX_NODES} keys, values and list items", source.name);
        return Err(Diagnostic::limit(message));
    }
    let newlines: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let most = text.len() + text.len().min(MAX_NODES) * NODE_WEIGHT + EXPANSION_ALLOWANCE;
    let allowance = Cell::new(most);
    let reader = TreeReader { text, newlines: &newlines, allowance: &allowance, depth: 0, siblings: None };
    match reader.deserialize(serde_yaml::Deserializer::from_str(text)) {
        // An empty file is an empty map, so that the error is about the keys that it lacks.
        Ok((Value::Null, lines)) => Ok((Value::Object(Map::new()), lines)),
        Ok(node) => Ok(node),
        Err(error) => {
            allowance.set(most);
            as_json(reader).ok_or_else(|| refusal(&error, source))
        }
    }
}

/// The YAML parser refuses some valid JSON, such as a character that is escaped as a surrogate pair.
fn as_json(reader: TreeReader<'_>) -> Option<LocatedValue> {
    let mut json = serde_json::Deserializer::from_str(reader.text);
    reader.deserialize(&mut json).ok().filter(|_| json.end().is_ok())
}

/// The parser's message, with the likely cause where that cannot be seen.
fn refusal(error: &serde_yaml::Error, source: &Source) -> Diagnostic {
    let line = error.location().map_or(1, |location| location.line());
    let message = error.to_string().replace("repetition limit exceeded", OVER_EXPANDED);
    let is_limit = message.contains(OVER_EXPANDED) || message.contains(&too_deep());
    let refusal = if is_limit { Diagnostic::limit(message) } else { Diagnostic::new(message) }.at(source, line);
    let mut nearby = source.text.lines().take(line).skip(line.saturating_sub(2));
    if nearby.clone().any(|text| text.contains('\u{a0}')) {
        refusal.help("there is a no-break space on this line or the one above; replace it with a plain one")
    } else if nearby.any(|text| text.trim_start_matches(' ').starts_with('\t')) {
        refusal.help("YAML is indented with spaces, not tabs")
    } else {
        refusal
    }
}

fn too_deep() -> String {
    format!("the nesting is deeper than the limit of {MAX_DEPTH} levels")
}

/// Each node but the root comes with a mark of its own, and a key with its value share a colon or a brace.
fn most_nodes(text: &str) -> usize {
    let nodes = |pair: &[u8]| match pair {
        [b'{', _] => 3,
        [b',' | b'[', _] | [b'-' | b'?', b' ' | b'\t' | b'\r' | b'\n'] => 1,
        [b':', b' ' | b'\t' | b'\r' | b'\n'] | [b'"' | b'\'', b':'] => 2,
        _ => 0,
    };
    text.as_bytes().windows(2).map(nodes).sum()
}

/// The scanner takes time quadratic in bracket depth before the reader sees a node, so this comes
/// first. It is lenient, because it also counts brackets in comments and strings.
fn too_many_brackets(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let mut line = 1;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' if depth > 16 * MAX_DEPTH => return Some(line),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'\n' => line += 1,
            _ => {}
        }
    }
    None
}

#[derive(Clone, Copy)]
struct TreeReader<'a> {
    text: &'a str,
    newlines: &'a [usize],
    /// How much more the tree may grow.
    allowance: &'a Cell<usize>,
    depth: usize,
    /// When reading a key: the keys before it.
    siblings: Option<&'a Map<String, Value>>,
}

fn key_text(key: &Value) -> String {
    key.as_str().map_or_else(|| key.to_string(), str::to_owned)
}

impl TreeReader<'_> {
    fn spend<E: Error>(self, bytes: usize) -> std::result::Result<(), E> {
        let left = self.allowance.get().checked_sub(NODE_WEIGHT + bytes);
        self.allowance.set(left.ok_or_else(|| E::custom(OVER_EXPANDED))?);
        Ok(())
    }

    fn scalar<E: Error>(self, value: Value) -> std::result::Result<LocatedValue, E> {
        self.spend(value.as_str().map_or(0, str::len))?;
        if self.siblings.is_some_and(|siblings| siblings.contains_key(&key_text(&value))) {
            return Err(E::custom(format!("the key `{}` is given twice", key_text(&value))));
        }
        Ok((value, LineTree::default()))
    }

    fn descend<E: Error>(self) -> std::result::Result<Self, E> {
        self.spend(0)?;
        match self.siblings {
            Some(_) => Err(E::custom("a key must be a word or a number")),
            None if self.depth >= MAX_DEPTH => Err(E::custom(too_deep())),
            None => Ok(Self { depth: self.depth + 1, ..self }),
        }
    }
}

impl<'de> DeserializeSeed<'de> for TreeReader<'_> {
    type Value = LocatedValue;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> std::result::Result<LocatedValue, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for TreeReader<'_> {
    type Value = LocatedValue;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("text, a list, a map or a number of at most 64 bits")
    }

    fn visit_unit<E: Error>(self) -> std::result::Result<LocatedValue, E> {
        self.scalar(Value::Null)
    }

    fn visit_none<E: Error>(self) -> std::result::Result<LocatedValue, E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> std::result::Result<LocatedValue, E> {
        self.scalar(value.into())
    }

    fn visit_i64<E: Error>(self, value: i64) -> std::result::Result<LocatedValue, E> {
        self.scalar(value.into())
    }

    fn visit_u64<E: Error>(self, value: u64) -> std::result::Result<LocatedValue, E> {
        self.scalar(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> std::result::Result<LocatedValue, E> {
        self.scalar(Number::from_f64(value).ok_or_else(|| E::custom("a number must be finite"))?.into())
    }

    fn visit_str<E: Error>(self, value: &str) -> std::result::Result<LocatedValue, E> {
        self.scalar(value.into())
    }

    /// The parser reports no positions, but text that it lends from the input shows its own.
    fn visit_borrowed_str<E: Error>(self, value: &'de str) -> std::result::Result<LocatedValue, E> {
        let offset = value.as_ptr().addr().checked_sub(self.text.as_ptr().addr());
        let line = offset.map(|offset| 1 + self.newlines.partition_point(|&newline| newline < offset));
        Ok((self.scalar(value.into())?.0, LineTree { line, ..LineTree::default() }))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> std::result::Result<LocatedValue, A::Error> {
        Err(A::Error::custom("YAML tags are not supported; quote text that starts with `!`"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> std::result::Result<LocatedValue, A::Error> {
        let reader = self.descend()?;
        let mut items = Vec::new();
        let mut children = Vec::new();
        while let Some((item, lines)) = access.next_element_seed(reader)? {
            children.push(lines);
            items.push(item);
        }
        Ok((items.into(), LineTree::of_list(children)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> std::result::Result<LocatedValue, A::Error> {
        let reader = self.descend()?;
        let mut map = Map::new();
        let mut children = IndexMap::new();
        while let Some((key, key_lines)) = access.next_key_seed(TreeReader { siblings: Some(&map), ..reader })? {
            let (value, lines) = access.next_value_seed(reader)?;
            children.insert(key_text(&key), LineTree { line: key_lines.line.or(lines.line), ..lines });
            map.insert(key_text(&key), value);
        }
        // YAML's merge key: the map's own entries win, and then those of the earlier parents.
        let merged = match map.shift_remove("<<") {
            Some(Value::Array(parents)) => parents,
            parent => parent.into_iter().collect(),
        };
        for parent in merged {
            let Value::Object(parent) = parent else { return Err(A::Error::custom("`<<` merges only maps")) };
            for (key, value) in parent {
                map.entry(key).or_insert(value);
            }
        }
        Ok((map.into(), LineTree::of_map(children)))
    }
}
