//! The ways in which Rust may write a call, and pass its values.

use pertinent_binding::protocol::{Role, Shape};
use pertinent_drive::toolchain::compiled::{Purpose, Snippet, Wanted};

use super::shapes::samples;

pub(super) fn candidates(wanted: &Wanted) -> Vec<String> {
    let is_usual = |name: &&String| {
        !name.contains(char::is_uppercase) && name.starts_with(char::is_alphabetic)
    };
    let keywords = crate::rust::dialect::KEYWORDS;
    let escaped = |name: &String| {
        if keywords.split(' ').any(|word| word == name) {
            format!("r#{name}")
        } else {
            name.clone()
        }
    };
    let names: Vec<String> = wanted.spellings.iter().filter(is_usual).map(escaped).collect();
    let lists = wanted.arguments(&["&", "&mut ", ""]);
    let applied = |callee: String| lists.iter().map(move |list| format!("{callee}({list})"));
    let each = |before: &'static str| {
        names.iter().flat_map(move |name| applied(format!("{before}{name}")))
    };
    let plain = |sources: &[&str], apply: bool| {
        sources.iter().filter(|_| apply).map(|&source| source.to_owned()).collect::<Vec<_>>()
    };
    let mut all = Vec::new();
    match wanted.purpose {
        Purpose::Static => return plain(&["$class::new()", "&$class", "$class()", "()"], true),
        Purpose::Create => {
            let is_plain = ["create", "new"].contains(&wanted.name);
            all.extend(
                applied("$class::new".to_owned()).filter(|_| is_plain).chain(each("$class::")),
            );
            all.extend(
                applied("$class::new".to_owned())
                    .filter(|_| !is_plain)
                    .chain(applied("$class".to_owned())),
            );
            all.extend(plain(&["$class::default()"], wanted.snippet.classes.is_empty()));
        }
        Purpose::Destroy => all.extend(each("$self.").chain(["drop($self)".to_owned()])),
        Purpose::Call => {
            all.extend(each("$self."));
            all.extend(
                names.iter().filter(|_| wanted.only_gives()).map(|name| format!("&$self.{name}")),
            );
            all.extend(plain(&["$self.len()"], wanted.is_size()));
            all.extend(plain(&["$self.iter()"], wanted.is_contents()));
            // A method that consumes its object can still observe a copy.
            all.extend(
                each("$self.clone().").filter(|_| wanted.snippet.observes).chain(each("$class::")),
            );
        }
    }
    if all.is_empty() { applied("$self.name".to_owned()).collect() } else { all }
}

/// The ways to hold an object during a call, as the runtime and the protocol name them.
pub(super) const HOLDS: [&str; 3] = ["shared", "exclusive", "moved"];

/// Does the source give its receiver a new value?
pub(super) fn reassigns(source: &str) -> bool {
    source
        .split("$self")
        .skip(1)
        .map(str::trim_start)
        .any(|rest| rest.starts_with('=') && !rest.starts_with("=="))
}

/// Those of [`HOLDS`] that are tried for the receiver. There is none if the source does without it.
pub(super) fn receiver_holds(snippet: &Snippet) -> &'static [&'static str] {
    let source = &snippet.definition.source;
    // Sharing only matters if the object may also be an argument.
    let first = usize::from(snippet.classes.iter().all(Vec::is_empty));
    match snippet.definition.role {
        Role::Call if source.contains("$self") => {
            &HOLDS[first..if snippet.observes && !reassigns(source) { 2 } else { 3 }]
        }
        _ => &[],
    }
}

pub(super) fn choices(snippet: &Snippet) -> Vec<usize> {
    let parameter = |(shape, classes): (&Shape, &Vec<usize>)| {
        if classes.is_empty() { samples(shape).len() } else { HOLDS.len() }
    };
    let parameters = snippet.definition.parameters.iter().zip(&snippet.classes).map(parameter);
    [receiver_holds(snippet).len().max(1)].into_iter().chain(parameters).collect()
}
