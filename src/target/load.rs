//! Finding a target's files, and laying them and the user's overrides over one another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{MAX_PRESSURE_SETS, NameList, Target, TargetFile};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::profile::Profile;
use crate::yaml::merge::{RULE_LISTS, built_in_name, merge};
use crate::yaml::{self, Document, Fault};

include!(concat!(env!("OUT_DIR"), "/targets.rs"));

const MAX_FILES: usize = 64;

#[derive(Clone, PartialEq)]
enum TargetLocation {
    BuiltIn(&'static str, &'static str),
    File(PathBuf),
}

/// The name and text of each built-in file.
type BuiltInFiles<'a> = &'a [(&'static str, &'static str)];

fn built_in(files: BuiltInFiles<'_>, name: &str) -> Option<TargetLocation> {
    let found = files.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(name, text)| TargetLocation::BuiltIn(name, text))
}

/// Drops the features from a name such as `gfx942:sramecc+:xnack-`.
fn processor(reference: &str) -> &str {
    reference.split(':').next().unwrap_or(reference).trim()
}

impl TargetLocation {
    /// A built-in's name wins over a file of the same name, which `./` still reaches.
    fn find(files: BuiltInFiles<'_>, reference: &str, from: Option<&Self>) -> Result<Self> {
        let folder = match from {
            Some(Self::File(path)) => path.parent().unwrap_or(Path::new("")),
            Some(Self::BuiltIn(name, _)) => {
                let name = built_in_name(name, reference, |name| built_in(files, name).is_some());
                return Self::find(files, &name, None);
            }
            None => Path::new(""),
        };
        let processor = processor(reference);
        let path = folder.join(reference);
        match built_in(files, processor) {
            Some(location) => Ok(location),
            None if path.exists() || reference.contains(['/', '.']) || reference == "-" => Ok(Self::File(path)),
            None => Err(Diagnostic::unknown("target", processor, Target::built_in_names())),
        }
    }

    fn read(&self) -> Result<Document> {
        Document::parse(&match self {
            Self::BuiltIn(name, text) => Source::new(format!("targets/{name}.yaml"), text),
            Self::File(path) => Source::read(path)?,
        })
    }

    /// The same for every spelling of one file's path.
    fn identity(&self) -> Self {
        match self {
            Self::File(path) => Self::File(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Self::BuiltIn(..) => self.clone(),
        }
    }
}

/// Every file of a target, each once and after all that it extends.
#[derive(Default)]
struct Layers<'a> {
    built_in: BuiltInFiles<'a>,
    /// What it says of a built-in file is laid right over that, so that the user's files still prevail.
    profile: Option<&'a Profile>,
    /// What the user wrote: the content of each of their files, and the name of each built-in one that they name.
    written: Vec<Value>,
    documents: Vec<Document>,
    finished: Vec<TargetLocation>,
    open: Vec<TargetLocation>,
}

impl<'a> Layers<'a> {
    fn read(built_in: BuiltInFiles<'a>, reference: &str) -> Result<Self> {
        Self { built_in, ..Self::default() }.with(reference)
    }

    fn with(mut self, reference: &str) -> Result<Self> {
        self.add(&TargetLocation::find(self.built_in, reference, None)?)?;
        Ok(self)
    }

    fn merged(&self) -> Value {
        let mut value = Value::Object(Map::new());
        for document in &self.documents {
            merge(&mut value, document.value.clone());
        }
        value
    }

    fn add(&mut self, location: &TargetLocation) -> Result<()> {
        if let TargetLocation::BuiltIn(name, _) = *location
            && !matches!(self.open.last(), Some(TargetLocation::BuiltIn(..)))
        {
            self.written.push(name.into());
        }
        let identity = location.identity();
        if self.finished.contains(&identity) {
            return Ok(());
        }
        if self.open.contains(&identity) {
            return Err(Diagnostic::new("`extends` leads in a circle back to this file"));
        }
        if self.open.len() + self.finished.len() >= MAX_FILES {
            let message = format!("a target is made of at most {MAX_FILES} files");
            return Err(Diagnostic::limit(message));
        }
        let mut document = location.read()?;
        let Some(keys) = document.value.as_object_mut() else {
            return Err(Diagnostic::new("a target file must be a map of keys").at(&document.source, 1));
        };
        let parents = keys.shift_remove("extends").map_or(Ok(NameList::default()), |value| yaml::decode(&value));
        let blame =
            |error: Diagnostic| if error.line().is_some() { error } else { document.blame(error, &["extends"]) };
        self.open.push(identity);
        for parent in parents.map_err(|fault| blame(fault.diagnostic))?.0 {
            TargetLocation::find(self.built_in, &parent, Some(location))
                .and_then(|parent| self.add(&parent))
                .map_err(blame)?;
        }
        self.finished.extend(self.open.pop());
        if let TargetLocation::File(_) = location {
            self.written.push(document.value.clone());
        }
        self.documents.push(document);
        if let (TargetLocation::BuiltIn(name, _), Some(profile)) = (location, self.profile) {
            self.documents.extend(profile.changes_to(name)?);
        }
        Ok(())
    }

    /// Points at the last file that says most about the faulty value.
    fn blame(&self, Fault { mut path, diagnostic }: Fault) -> Diagnostic {
        if let [key, position, ..] = path.as_slice()
            && RULE_LISTS.contains(&key.as_str())
            && let Ok(mut position) = position.parse::<usize>()
        {
            // A child's rules come first, so a position counts through the files from the last.
            for document in self.documents.iter().rev() {
                let count = document.value.get(key).and_then(Value::as_array).map_or(0, Vec::len);
                if position < count {
                    path[1] = position.to_string();
                    return document.blame(diagnostic, &path);
                }
                position -= count;
            }
        }
        match self.documents.iter().max_by_key(|document| document.depth(&path)) {
            Some(document) => document.blame(diagnostic, &path),
            None => diagnostic,
        }
    }
}

/// Replaces the value at a dotted key, which must lead through what the target already has.
fn set(mut value: &mut Value, key: &str, text: &str) -> Result<()> {
    let steps: Vec<&str> = key.trim().split('.').collect();
    for (depth, &step) in steps.iter().enumerate() {
        value = match value {
            Value::Object(map) => {
                if depth + 1 < steps.len() && !map.contains_key(step) {
                    return Err(Diagnostic::unknown("key", step, map.keys().map(String::as_str)));
                }
                map.entry(step).or_insert(Value::Null)
            }
            Value::Array(items) => {
                let missing = Diagnostic::new(format!("`{}` has no item `{step}`", steps[..depth].join(".")));
                step.parse().ok().and_then(|position: usize| items.get_mut(position)).ok_or(missing)?
            }
            _ => return Err(Diagnostic::new(format!("`{}` has no keys", steps[..depth].join(".")))),
        };
    }
    *value = yaml::value(&Source::new("--set", text))?;
    Ok(())
}

impl Target {
    /// The names of the built-in targets.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        MERGED.iter().map(|&(name, ..)| name)
    }

    /// Those that do not merely extend another, for tests that are too slow to take each near relative.
    #[cfg(test)]
    pub(crate) fn built_in_designs() -> impl Iterator<Item = &'static str> {
        Self::built_in_names().filter(|name| {
            let layers = Layers::read(FILES, name).unwrap().finished;
            layers
                .iter()
                .filter(|layer| matches!(layer, TargetLocation::BuiltIn(name, _) if !name.contains('/')))
                .count()
                == 1
        })
    }

    /// Loads a built-in target or a file. Each override is a dotted key and a YAML value.
    pub fn load(name_or_path: &str, overrides: &[(String, String)]) -> Result<Self> {
        Self::load_under(Profile::usual(), name_or_path, overrides)
    }

    /// The same, as one release of LLVM sees it.
    pub(crate) fn load_under(
        profile: Arc<Profile>,
        name_or_path: &str,
        overrides: &[(String, String)],
    ) -> Result<Self> {
        let is_as_built = overrides.is_empty() && profile.targets.is_empty();
        let target = match is_as_built.then(|| Self::prebuilt(name_or_path)).flatten() {
            Some(target) => target,
            None => Self::load_with_text_under(&profile, name_or_path, overrides)?.0,
        };
        Ok(Self { profile, ..target })
    }

    /// What of it goes unused.
    pub(crate) fn warning(&self) -> Option<Diagnostic> {
        let sets = self.compiler.scheduling.pressure.sets.len();
        let message = format!("the target has {sets} pressure sets, and the limit is {MAX_PRESSURE_SETS}");
        (sets > MAX_PRESSURE_SETS).then(|| Diagnostic::limit(message).help("the scheduler ignores the rest").warning())
    }

    /// The user's files that a target is made of.
    pub(crate) fn files(name_or_path: &str) -> Result<Vec<PathBuf>> {
        if let TargetLocation::BuiltIn(..) = TargetLocation::find(FILES, name_or_path, None)? {
            return Ok(Vec::new());
        }
        let locations = Layers::read(FILES, name_or_path)?.finished.into_iter();
        Ok(locations
            .filter_map(|found| if let TargetLocation::File(path) = found { Some(path) } else { None })
            .collect())
    }

    /// The processors whose code a target is for: a built-in one's name, or a file's and those of all that it extends.
    pub(crate) fn processors(name_or_path: &str) -> Result<Vec<String>> {
        if let TargetLocation::BuiltIn(name, _) = TargetLocation::find(FILES, name_or_path, None)? {
            return Ok(vec![name.to_owned()]);
        }
        let written = Layers::read(FILES, name_or_path)?.written;
        let names = written.iter().filter_map(|layer| layer.as_str().or_else(|| layer["name"].as_str()));
        // A built-in file in a folder is a part of a target, and no processor.
        Ok(names.filter(|name| !name.contains('/')).map(str::to_owned).collect())
    }

    /// What tells a target from others: all that the user's files and overrides say. Built-in files
    /// count by name alone, so that a release may correct them.
    pub(crate) fn identity(name_or_path: &str, overrides: &[(String, String)]) -> Result<Value> {
        let files = match TargetLocation::find(FILES, name_or_path, None)? {
            TargetLocation::BuiltIn(name, _) => vec![name.into()],
            TargetLocation::File(_) => {
                // A pipe is empty when it is read again, and all such targets would be alike.
                let layers = Layers::read(FILES, name_or_path)?;
                Self::of_value(&layers.merged()).map_err(|fault| layers.blame(fault))?;
                layers.written
            }
        };
        // An override replaces those at and below its key. The order of the rest does not matter.
        let mut values: BTreeMap<Vec<&str>, Value> = BTreeMap::new();
        for (key, text) in overrides {
            let steps: Vec<&str> = key.trim().split('.').collect();
            values.retain(|earlier, _| !earlier.starts_with(&steps));
            values.insert(steps, yaml::value(&Source::new("--set", text))?);
        }
        Ok(json!([files, Vec::from_iter(values)]))
    }

    /// What a target's files and overrides say together, given another release's built-in files.
    pub(crate) fn merged_over(
        built_in: BuiltInFiles<'_>,
        name_or_path: &str,
        overrides: &[(String, String)],
    ) -> Result<Value> {
        let mut value = Layers::read(built_in, name_or_path)?.merged();
        for (key, text) in overrides {
            set(&mut value, key, text)?;
        }
        Ok(value)
    }

    /// A built-in target as the build script merged it, which spares every run the parsing of YAML.
    pub(super) fn prebuilt(reference: &str) -> Option<Self> {
        let &(_, core, parts) = MERGED.iter().find(|(name, ..)| name.eq_ignore_ascii_case(processor(reference)))?;
        Some(Self::from_parts(core, parts))
    }

    /// Checks what a target's files say together.
    pub(crate) fn of_value(value: &Value) -> std::result::Result<Self, Fault> {
        yaml::decode::<TargetFile>(value).and_then(Self::new)
    }

    /// Also gives the one file that says all that the target's files say together.
    pub(crate) fn load_with_text(name_or_path: &str, overrides: &[(String, String)]) -> Result<(Self, Value)> {
        Self::of_layers(&Layers::read(FILES, name_or_path)?, overrides)
    }

    /// The same, with a profile's changes.
    pub(crate) fn load_with_text_under(
        profile: &Profile,
        name_or_path: &str,
        overrides: &[(String, String)],
    ) -> Result<(Self, Value)> {
        if let Some(unknown) = profile.targets.keys().find(|&name| FILES.iter().all(|(known, _)| known != name)) {
            let error = Diagnostic::unknown("built-in target file", unknown, FILES.iter().map(|&(name, _)| name));
            return Err(Diagnostic::new(format!("in `targets` of {}: {error}", profile.name()))
                .help(error.advice().unwrap_or_default()));
        }
        let layers = Layers { built_in: FILES, profile: Some(profile), ..Layers::default() };
        Self::of_layers(&layers.with(name_or_path)?, overrides)
    }

    fn of_layers(layers: &Layers<'_>, overrides: &[(String, String)]) -> Result<(Self, Value)> {
        let mut value = layers.merged();
        let mut target = Self::of_value(&value).map_err(|fault| layers.blame(fault))?;
        for (key, text) in overrides {
            let changed =
                set(&mut value, key, text).and_then(|()| Self::of_value(&value).map_err(|fault| fault.diagnostic));
            target = changed.map_err(|error| error.at(&Source::new("--set", &format!("{key}={text}")), 1))?;
        }
        Ok((target, value))
    }
}
