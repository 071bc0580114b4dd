//! The call that a method stands for when `pertinent.toml` gives none.
//!
//! The convention settles two things. The member of the implementation is found by the method's
//! name, in any usual spelling. The parameters that are passed are the leading ones: as many as
//! the axioms need, within what the member's signature takes. The remaining parameters are results.
//! Where that leaves a doubt, the user is asked and nothing is guessed.

use pertinent_analysis::is_observer;
use pertinent_semantics::Model;
use pertinent_spec::{Method, MethodId, MethodKind};
use pertinent_syntax::{Code, Diagnostic, closest, listing};

use crate::protocol::{Description, Member, MemberKind, Signature};
use crate::source::text::{camel_case, is_word_character, pascal_case, separated, snake_case};
use crate::template::placeholder;
use crate::{ClassConfig, Language};

/// The names that a method may have in the program, the likeliest first. There is at least one.
pub fn spellings(name: &str, language: Language) -> Vec<String> {
    let words = name.split(|character| !is_word_character(character));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");

    let mut stems = vec![joined.clone()];
    if name.ends_with('?') {
        stems.push(format!("is_{joined}"));
    }
    // The specification may name a getter where the program has a property, or the reverse.
    stems.push(match joined.strip_prefix("get_") {
        Some(property) => property.to_owned(),
        None => format!("get_{joined}"),
    });

    let mut spellings = Vec::new();
    for stem in stems {
        // A trailing underscore is how programs avoid a keyword.
        let mut variants = [
            stem.clone(),
            camel_case(&stem),
            snake_case(&stem),
            pascal_case(&stem),
            format!("{stem}_"),
        ];
        if language.prefers_camel_case {
            variants.swap(0, 1);
        }
        for variant in variants {
            if !spellings.contains(&variant) {
                spellings.push(variant);
            }
        }
    }
    spellings
}

/// The key, such as `put/2`, that tells a method from others of its name.
pub fn key(method: &Method) -> String {
    format!("{}/{}", method.name, method.parameters.len())
}

/// The line of `pertinent.toml` that gives a method this call.
pub fn line(name: &str, call: &str) -> String {
    let is_bare_key = name
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || matches!(character, '-' | '_'));
    if is_bare_key { format!("{name} = \"{call}\"") } else { format!("\"{name}\" = \"{call}\"") }
}

/// A call that passes the first `inputs` parameters in their order, such as `$self.put($1, $2)`.
pub fn applied(callee: &str, inputs: usize) -> String {
    format!("{callee}({})", separated(0..inputs, placeholder))
}

/// The source of a method's call, with its placeholders.
pub(crate) fn call(
    model: &Model,
    id: MethodId,
    class: &ClassConfig,
    language: Language,
    description: &Description,
) -> Result<String, Diagnostic> {
    let method = &model.spec.methods[id];
    if let Some(accepted) = description.calls.get(&key(method)) {
        return Ok(accepted.clone());
    }
    let finder = CallFinder { model, id, method, class, language, description };
    if method.kind == MethodKind::Creation { finder.creation() } else { finder.member_call() }
}

/// Finds the conventional call for one method of the specification.
struct CallFinder<'a> {
    model: &'a Model<'a>,
    id: MethodId,
    method: &'a Method,
    class: &'a ClassConfig,
    language: Language,
    /// What the driver has said of the class's implementation.
    description: &'a Description,
}

impl CallFinder<'_> {
    /// How many leading parameters must be given for the axioms to determine the others.
    fn needed_inputs(&self) -> usize {
        self.model.inputs(self.id)
    }

    /// The implementation's member that has the method's name, and the spelling of that name.
    fn member(&self) -> Option<(&String, &Member)> {
        let name = &self.method.name;
        let candidates: Vec<_> = spellings(name, self.language)
            .iter()
            .filter_map(|spelling| self.description.members.get_key_value(spelling))
            .collect();
        // Where the program has both, `open?` is `isOpen`, and `open` does something.
        if name.ends_with('?')
            && let Some(&query) = candidates.iter().find(|(spelt, _)| spelt.starts_with("is"))
        {
            return Some(query);
        }
        candidates.first().copied()
    }

    /// The call of a method that creates an object: a static factory, or else the constructor.
    fn creation(&self) -> Result<String, Diagnostic> {
        if let Some((name, member)) = self.member()
            && member.kind == MemberKind::Static
            && self.may_be_factory()
        {
            return self.with_arguments(&format!("$class.{name}"), member.signature.as_ref());
        }
        if self.description.instance {
            let message = format!(
                "`{}` is an object, so `{}` cannot call it",
                self.class.implementation.value, self.method.name
            );
            return Err(self.error(message).help("name its class, or a function that makes one"));
        }
        self.with_arguments("$class", self.description.constructor.as_ref())
    }

    /// A `create` or a `new` that is the class's only way to make an object means the constructor,
    /// even if the implementation has a static method of that name.
    fn may_be_factory(&self) -> bool {
        let spec = self.model.spec;
        let has_other_creations = spec.callable(self.method.class).any(|id| {
            let sibling = &spec.methods[id];
            sibling.kind == MethodKind::Creation && sibling.name != self.method.name
        });
        has_other_creations || !["create", "new"].contains(&self.method.name.as_str())
    }

    /// The call of a method on an object that exists.
    fn member_call(&self) -> Result<String, Diagnostic> {
        match self.member() {
            Some((name, member)) if member.kind == MemberKind::Property => self.property(name),
            Some((name, member)) => {
                self.with_arguments(&format!("$self.{name}"), member.signature.as_ref())
            }
            None => {
                let likeliest = &spellings(&self.method.name, self.language)[0];
                if self.description.open {
                    self.with_arguments(&format!("$self.{likeliest}"), None)
                } else {
                    Err(self.missing_member(likeliest))
                }
            }
        }
    }

    /// Reads a property, if the method has results and nothing that it must be given.
    fn property(&self, property: &str) -> Result<String, Diagnostic> {
        let only_gives_results = !self.method.parameters.is_empty()
            && (self.needed_inputs() == 0 || is_observer(self.model.spec, self.id));
        if only_gives_results {
            return Ok(format!("$self.{property}"));
        }
        let message = format!(
            "`{}.{property}` is a property, but `{}` is not a plain result",
            self.class.implementation.value, self.method.name
        );
        Err(self.error(message).help(self.advice(&format!("$self.{property} = $1"))))
    }

    fn missing_member(&self, spelling: &str) -> Diagnostic {
        let members = self.description.public_members();
        let inputs = self.needed_inputs();
        let count = self.method.parameters.len();
        let idiom = self.language.dialect.suggestion(spelling, inputs, count, self.description);
        let example = idiom.unwrap_or_else(|| {
            let similar = closest(spelling, &members);
            applied(&format!("$self.{}", similar.as_deref().unwrap_or("name")), inputs)
        });
        let message = format!(
            "`{}` has no `{spelling}` for the method `{}`",
            self.class.implementation.value, self.method.name
        );
        self.error(message)
            .label(format!("it has {}", listing(&members)))
            .help(self.advice(&example))
    }

    /// The call of `callee` with as many arguments as the axioms and its signature agree on.
    fn with_arguments(
        &self,
        callee: &str,
        signature: Option<&Signature>,
    ) -> Result<String, Diagnostic> {
        let Some(signature) = signature else { return Ok(applied(callee, self.needed_inputs())) };
        let name = &self.method.name;
        let count = self.method.parameters.len();
        let last_required = signature.parameters.iter().rposition(|parameter| parameter.required);
        let fewest = last_required.map_or(0, |position| position + 1);
        let most = if signature.variadic { count } else { signature.parameters.len().min(count) };
        let line_passing = |inputs: usize| line(name, &self.spell(callee, inputs, signature));

        // A creation has no results, so the callee must take all of its parameters.
        if fewest > count || (self.method.kind == MethodKind::Creation && most < count) {
            let implementation = &self.class.implementation.value;
            let callee = callee.replace("$self", implementation).replace("$class", implementation);
            let taken = listing(signature.parameters.iter().map(|parameter| &parameter.name));
            let message = format!("`{name}` has {count} parameters, but `{callee}` takes {taken}");
            return Err(self.error(message).help(format!(
                "change the declaration, or give the call under {}, as in `{}`",
                self.calls_table(),
                line_passing(most)
            )));
        }

        let inputs = self.needed_inputs().clamp(fewest, most.max(fewest));
        if inputs < count
            && let Some(optional) = optional_argument_at(signature, inputs)
        {
            let number = inputs + 1;
            let message =
                format!("parameter {number} of `{name}` could be its result or {optional}");
            return Err(self.error(message).help(format!(
                "under {}, add `{}` if it is the result, or `{}` if it is passed",
                self.calls_table(),
                line_passing(inputs),
                line_passing(inputs + 1)
            )));
        }
        Ok(self.spell(callee, inputs, signature))
    }

    /// As [`applied`], but with `await` and with arguments by name where the signature needs them.
    fn spell(&self, callee: &str, inputs: usize, signature: &Signature) -> String {
        let mut arguments = Vec::new();
        let mut named = Vec::new();
        for position in 0..inputs {
            match signature.parameters.get(position) {
                Some(parameter) if parameter.keyword && !signature.variadic => {
                    named.push((parameter.name.as_str(), placeholder(position)));
                }
                _ => arguments.push(placeholder(position)),
            }
        }
        if !named.is_empty() {
            arguments.push(self.language.dialect.keywords(named));
        }
        let wait = if signature.awaited { "await " } else { "" };
        format!("{wait}{callee}({})", arguments.join(", "))
    }

    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::new(Code::Binding, self.class.implementation.span, message)
            .related(self.method.span, "the method is declared here")
    }

    fn calls_table(&self) -> String {
        format!("[bind.{}.calls]", self.class.name.value)
    }

    /// Tells the user to give the method a call such as `example`.
    fn advice(&self, example: &str) -> String {
        let line = line(&self.method.name, example);
        format!("give the call under {}, as in `{line}`", self.calls_table())
    }
}

/// Words for the optional argument that a signature takes at a position, if it takes one that
/// could be mistaken for a result.
fn optional_argument_at(signature: &Signature, position: usize) -> Option<String> {
    match signature.parameters.get(position).filter(|parameter| !parameter.keyword) {
        // A `default` is only the value to fall back on, as in `get(key, default)`.
        Some(parameter) if parameter.name == "default" => None,
        Some(parameter) => Some(format!("the optional `{}`", parameter.name)),
        None if signature.variadic => Some("one more argument".to_owned()),
        None => None,
    }
}
