//! Lists the calls that a method may stand for, where `pertinent.toml` gives none.
//!
//! Without reflection, the conventional call can only be found by trying. The language's
//! [`Compiler`] lists the ways to write a [`WantedCall`]. This module varies what holds in every
//! language: how many parameters are passed, and which synonyms are worth suggesting.

use pertinent_binding::convention::spellings;
use pertinent_binding::operations::from_method;
use pertinent_binding::protocol::{DefinitionRole, WireShape};
use pertinent_binding::source::text::snake_case;
use pertinent_binding::{Language, placeholder};
use pertinent_semantics::Model;
use pertinent_spec::{FunctionId, MethodId, MethodKind};

use super::plan::cartesian_product;
use super::{Compiler, Snippet};

/// Groups of names that different libraries have for one thing. A member that has a synonym of a
/// method's name is only suggested to the user, and is never taken.
const SYNONYMS: [&[&str]; 9] = [
    &["size", "len", "length", "count"],
    &["put", "insert", "set", "store", "insert_or_assign"],
    &["get", "at", "lookup"],
    &["contains", "has", "member", "contains_key", "count"],
    &["delete", "remove", "erase"],
    &["push", "add", "append", "enqueue", "push_back", "insert"],
    &["pop", "dequeue", "pop_front", "pop_back"],
    &["peek", "top", "first", "front"],
    &["empty", "is_empty"],
];

/// What a call is to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Creation,
    Destruction,
    /// Any other method.
    Ordinary,
    /// The call gives the one object of an `Object` module.
    Singleton,
}

/// A call whose source is to be found by convention.
pub struct WantedCall<'w> {
    pub kind: CallKind,
    /// The method's name, in snake case.
    pub name: &'w str,
    /// The names that the member may have in the program, the likeliest first.
    pub spellings: &'w [String],
    /// Has the shapes of the call's parameters and result.
    pub snippet: &'w Snippet,
}

impl WantedCall<'_> {
    /// Each list of the call's placeholders in which every object has one of some prefixes.
    pub fn argument_lists(&self, object_prefixes: &[&str]) -> Vec<String> {
        let ways_to_write = |(position, classes): (usize, &Vec<usize>)| {
            let prefixes = if classes.is_empty() { &[""] } else { object_prefixes };
            prefixes.iter().map(|prefix| format!("{prefix}{}", placeholder(position))).collect()
        };
        let parameters = self.snippet.parameter_classes.iter().enumerate();
        let lists = cartesian_product(parameters.map(ways_to_write));
        lists.iter().map(|arguments| arguments.join(", ")).collect()
    }

    /// Does the method have a name that means no more than "the constructor"?
    pub fn is_plain_creation(&self) -> bool {
        ["create", "new"].contains(&self.name)
    }

    /// Does the call take nothing and give something, as the reading of a field does?
    pub fn is_getter(&self) -> bool {
        self.snippet.parameter_classes.is_empty() && self.snippet.definition.result.is_some()
    }

    /// Does the call ask a collection for its size?
    pub fn is_size(&self) -> bool {
        self.is_getter() && ["size", "len", "length"].contains(&self.name)
    }

    /// Does the call ask a collection for all its items?
    pub fn is_contents(&self) -> bool {
        self.is_getter()
            && ["items", "elements", "entries", "iter", "to_list", "contents"].contains(&self.name)
    }
}

/// One way to write a call.
pub(super) struct PossibleCall {
    pub snippet: Snippet,
    /// Even if the call compiles, it is only worth suggesting to the user.
    pub is_guess: bool,
}

impl PossibleCall {
    fn new(snippet: &Snippet, source: String) -> Self {
        let mut snippet = snippet.clone();
        snippet.definition.source = source;
        PossibleCall { snippet, is_guess: false }
    }

    fn into_guess(self) -> Self {
        PossibleCall { is_guess: true, ..self }
    }
}

/// Lists the possible calls for a snippet. Each list has the likeliest first.
pub(super) struct CallLister<'c> {
    pub model: &'c Model<'c>,
    pub language: Language,
    pub compiler: &'c dyn Compiler,
}

impl CallLister<'_> {
    fn by_convention(&self, wanted: &WantedCall) -> Vec<PossibleCall> {
        let sources = self.compiler.candidates(wanted).into_iter();
        sources.map(|source| PossibleCall::new(wanted.snippet, source)).collect()
    }

    /// The expressions for the one object of an `Object` module.
    pub(super) fn for_singleton(&self, snippet: &Snippet) -> Vec<PossibleCall> {
        let kind = CallKind::Singleton;
        self.by_convention(&WantedCall { kind, name: "", spellings: &[], snippet })
    }

    /// The calls for a method of a class, whose `snippet` passes all of its parameters.
    pub(super) fn for_method(&self, id: MethodId, snippet: &Snippet) -> Vec<PossibleCall> {
        let method = &self.model.spec.methods[id];
        let snake_name = snake_case(&method.name);
        let name = snake_name.trim_matches('_');
        let kind = match method.kind {
            MethodKind::Creation => CallKind::Creation,
            MethodKind::Destruction => CallKind::Destruction,
            _ => CallKind::Ordinary,
        };
        let passing = |inputs: usize, spellings: &[String]| {
            let snippet = &with_inputs(snippet, inputs);
            self.by_convention(&WantedCall { kind, name, spellings, snippet })
        };

        let spellings = spellings(&method.name, self.language);
        let count = method.parameters.len();
        if kind != CallKind::Ordinary {
            return passing(count, &spellings);
        }

        // The likeliest call passes just what the axioms need. It may also pass more, or fewer.
        let needed = self.model.inputs(id);
        let input_counts = (needed..=count).chain((0..needed).rev());
        let mut calls: Vec<PossibleCall> =
            input_counts.flat_map(|inputs| passing(inputs, &spellings)).collect();
        let synonyms = synonyms_of(name);
        if !synonyms.is_empty() {
            calls.extend(passing(needed, &synonyms).into_iter().map(PossibleCall::into_guess));
        }
        calls
    }

    /// The calls for an operation of a data type. It is a method of its *receiver*, the first
    /// argument of a sort that the program implements, or with no receiver, a function.
    pub(super) fn for_operation(&self, id: FunctionId, snippet: &Snippet) -> Vec<PossibleCall> {
        let spec = self.model.spec;
        let function = &spec.functions[id];
        let snake_name = snake_case(&function.name());
        let name = snake_name.trim_matches('_');
        let spellings = spellings(&function.name(), self.language);
        let sources_for = |kind: CallKind, snippet: &Snippet| {
            self.compiler.candidates(&WantedCall { kind, name, spellings: &spellings, snippet })
        };
        let with_source = |source: String| PossibleCall::new(snippet, source);
        let creates = snippet.definition.role == DefinitionRole::Create;

        let Some(receiver) = spec.receiver_of(id) else {
            let kind = if creates { CallKind::Creation } else { CallKind::Ordinary };
            let mut sources = sources_for(kind, snippet);
            sources.retain(|source| !source.contains("$self"));
            // A call that is sure to be rejected still leads to an error about this operation.
            if sources.is_empty() {
                sources.push("$class::name()".to_owned());
            }
            return sources.into_iter().map(with_source).collect();
        };

        // An operation that gives a new value has its receiver among its parameters.
        let mut as_method = snippet.clone();
        if creates {
            as_method.parameter_classes.remove(receiver);
        }
        let mut sources = sources_for(CallKind::Ordinary, &as_method);
        sources.retain(|source| source.contains("$self"));
        if !creates {
            return sources.into_iter().map(with_source).collect();
        }

        let sources: Vec<String> =
            sources.iter().map(|source| from_method(spec, id, source)).collect();
        let mut calls: Vec<PossibleCall> = sources.iter().cloned().map(with_source).collect();
        // A method that gives no value of the sort may change its receiver in place, or may give
        // the new value inside a pair. Its type cannot tell which, so these calls are guesses.
        if spec.may_change_argument(id) {
            let receiver = placeholder(receiver);
            for source in &sources {
                if function.partial
                    && let Some(checked) = self.compiler.on_success(source, &receiver)
                {
                    calls.push(with_source(checked).into_guess());
                }
                calls.push(with_source(format!("{source}; {receiver}")).into_guess());
            }
        }
        calls
    }
}

fn synonyms_of(name: &str) -> Vec<String> {
    let groups = SYNONYMS.into_iter().filter(|group| group.contains(&name));
    groups.flatten().filter(|&&word| word != name).map(|&word| word.to_owned()).collect()
}

/// A copy of a snippet that passes only its first `inputs` parameters, and returns the others.
fn with_inputs(snippet: &Snippet, inputs: usize) -> Snippet {
    let mut snippet = snippet.clone();
    snippet.parameter_classes.truncate(inputs);

    let definition = &mut snippet.definition;
    let mut results = definition.parameters.split_off(inputs);
    definition.result =
        if results.len() > 1 { Some(WireShape::Tuple { items: results }) } else { results.pop() };
    // "Nothing" is a value of an optional result, so it cannot mean a refusal too.
    if matches!(definition.result, Some(WireShape::Option { .. })) {
        definition.sentinels.retain(|sentinel| !sentinel.is_null());
    }
    snippet
}
