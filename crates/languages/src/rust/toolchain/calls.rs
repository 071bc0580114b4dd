//! The ways in which Rust may write a call and pass its values. The compiler is given each in turn.

use pertinent_binding::protocol::DefinitionRole;
use pertinent_drive::toolchain::compiled::{CallKind, Snippet, WantedCall};

use super::shapes::type_samples;
use crate::rust::dialect::KEYWORDS;

/// The sources that a call may have, the likeliest first.
pub(super) fn candidates(wanted: &WantedCall) -> Vec<String> {
    let names = member_names(wanted);
    let argument_lists = wanted.argument_lists(&["&", "&mut ", ""]);
    let calls_of = |callee: &str| -> Vec<String> {
        argument_lists.iter().map(|arguments| format!("{callee}({arguments})")).collect()
    };
    let member_calls = |prefix: &str| -> Vec<String> {
        names.iter().flat_map(|name| calls_of(&format!("{prefix}{name}"))).collect()
    };

    let mut sources = Vec::new();
    match wanted.kind {
        CallKind::Singleton => {
            // The last is for a module of functions, which has no value.
            sources.extend(["$class::new()", "&$class", "$class()", "()"].map(String::from));
        }
        CallKind::Creation => {
            if wanted.is_plain_creation() {
                sources.extend(calls_of("$class::new"));
                sources.extend(member_calls("$class::"));
            } else {
                sources.extend(member_calls("$class::"));
                sources.extend(calls_of("$class::new"));
            }
            sources.extend(calls_of("$class"));
            if wanted.snippet.parameter_classes.is_empty() {
                sources.push("$class::default()".to_owned());
            }
        }
        CallKind::Destruction => {
            sources.extend(member_calls("$self."));
            sources.push("drop($self)".to_owned());
        }
        CallKind::Ordinary => {
            sources.extend(member_calls("$self."));
            if wanted.is_getter() {
                sources.extend(names.iter().map(|field| format!("&$self.{field}")));
            }
            if wanted.is_size() {
                sources.push("$self.len()".to_owned());
            }
            if wanted.is_contents() {
                sources.push("$self.iter()".to_owned());
            }
            // A method that consumes its object can still observe a copy.
            if wanted.snippet.observes {
                sources.extend(member_calls("$self.clone()."));
            }
            sources.extend(member_calls("$class::"));
        }
    }
    // A call that is sure to be rejected still leads to an error about this method.
    if sources.is_empty() { calls_of("$self.name") } else { sources }
}

/// The spellings of the method's name that are usual in Rust, with any keyword escaped.
fn member_names(wanted: &WantedCall) -> Vec<String> {
    let mut names = Vec::new();
    for name in wanted.spellings {
        if name.contains(char::is_uppercase) || !name.starts_with(char::is_alphabetic) {
            continue;
        }
        let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword == name);
        names.push(if is_keyword { format!("r#{name}") } else { name.clone() });
    }
    names
}

/// How an object is held during a call: as `&T`, as `&mut T`, or by value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hold {
    Shared,
    Exclusive,
    Moved,
}

impl Hold {
    /// The holds that are tried for an object that is an argument, in order.
    pub(super) const ALL: [Hold; 3] = [Hold::Shared, Hold::Exclusive, Hold::Moved];

    /// The hold's name in the protocol, and that of the runtime's method which takes an object so.
    pub(super) fn name(self) -> &'static str {
        match self {
            Hold::Shared => "shared",
            Hold::Exclusive => "exclusive",
            Hold::Moved => "moved",
        }
    }
}

/// Does the source assign a new value to its receiver, as in `$self = $self.push($1)`?
pub(super) fn reassigns_receiver(source: &str) -> bool {
    let mut after_each_receiver = source.split("$self").skip(1).map(str::trim_start);
    after_each_receiver.any(|rest| rest.starts_with('=') && !rest.starts_with("=="))
}

/// The holds that are tried for a snippet's receiver. There are none if it has no receiver.
pub(super) fn receiver_holds(snippet: &Snippet) -> Vec<Hold> {
    let source = &snippet.definition.source;
    let mut holds = Vec::new();
    if snippet.definition.role != DefinitionRole::Call || !source.contains("$self") {
        return holds;
    }
    // An exclusive hold does all that a shared one does, unless the object is an argument too.
    if snippet.parameter_classes.iter().any(|classes| !classes.is_empty()) {
        holds.push(Hold::Shared);
    }
    holds.push(Hold::Exclusive);
    // A call that only observes must leave an object behind.
    if !snippet.observes || reassigns_receiver(source) {
        holds.push(Hold::Moved);
    }
    holds
}

/// In how many ways the receiver can be passed, and then each parameter. An object has its holds,
/// and a plain value has the types that it can be given.
pub(super) fn passing_counts(snippet: &Snippet) -> Vec<usize> {
    let mut counts = vec![receiver_holds(snippet).len().max(1)];
    for (shape, classes) in snippet.definition.parameters.iter().zip(&snippet.parameter_classes) {
        counts.push(if classes.is_empty() { type_samples(shape).len() } else { Hold::ALL.len() });
    }
    counts
}
