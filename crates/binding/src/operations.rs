//! The call for each operation of a data type.
//!
//! A data type is bound as a class, with a method for each operation. So a call has two forms:
//!
//! - In the *operation's form*, which users write, `$1`, `$2` and so on are all of its arguments.
//!   The call of `push(item, stack)` might be `$2.push($1)`.
//! - In the *method's form*, the *receiver* is `$self` and has no number. The receiver is the first
//!   argument of a sort that the program implements. A method that creates an object has no
//!   `$self`, and keeps the numbers of the operation's form.

mod declare;
mod keys;

use pertinent_spec::{FunctionId, MethodId, MethodKind, Spec};
use pertinent_syntax::{Code, Diagnostic, listing};

pub use declare::data_module;

use crate::convention::{line, spellings};
use crate::protocol::{Description, MemberKind};
use crate::source::text::separated;
use crate::template::placeholder;
use crate::{ClassConfig, InPlace, Language, Template};

/// The key that tells an operation from all others, among the calls of a [`Description`].
pub fn key(function: FunctionId) -> String {
    format!("#{}", function.0)
}

/// Puts a call that uses `$self` into the operation's form. Any other source stays as it is.
pub fn from_method(spec: &Spec, function: FunctionId, source: &str) -> String {
    if source.contains("$self")
        && let Some(receiver) = spec.receiver_of(function)
        && let Ok(template) = Template::parse(source, spec.functions[function].arguments.len())
    {
        return template.rewritten(&placeholder(receiver), |position| {
            placeholder(if position < receiver { position } else { position + 1 })
        });
    }
    source.to_owned()
}

/// The call, in the operation's form, of an operation for which `pertinent.toml` gives none.
///
/// It is a method of the receiver, or else a function of the implementation. An operation that
/// builds a value from plain data may also be the constructor.
pub(crate) fn by_convention(
    spec: &Spec,
    id: FunctionId,
    class: &ClassConfig,
    language: Language,
    description: &Description,
) -> Result<String, Diagnostic> {
    if let Some(accepted) = description.calls.get(&key(id)) {
        return Ok(accepted.clone());
    }
    let function = &spec.functions[id];
    let name = function.name();
    let arity = function.arguments.len();
    let receiver = spec.receiver_of(id);

    // An operation that is written as a symbol has no name that a member could have.
    let names =
        if name.starts_with(char::is_alphabetic) { spellings(&name, language) } else { Vec::new() };
    let described = names.iter().find_map(|spelling| description.members.get_key_value(spelling));
    let creates = spec.class_for(function.result).is_some();
    if creates && receiver.is_none() && described.is_none() && !description.instance {
        return Ok(format!("$class({})", separated(0..arity, placeholder)));
    }

    let (member, kind) = match (described, names.first()) {
        (Some((spelling, member)), _) => (spelling, member.kind),
        (None, Some(likeliest)) if description.open => (likeliest, MemberKind::Method),
        _ => return Err(missing_member(spec, id, class, description)),
    };
    let is_function = kind == MemberKind::Static || description.instance;
    let is_property = kind == MemberKind::Property;
    Ok(match receiver {
        None if is_property && arity == 0 => format!("$class.{member}"),
        Some(_) if is_function => member_call(member, None, arity),
        Some(receiver) if is_property && arity == 1 => {
            format!("{}.{member}", placeholder(receiver))
        }
        _ => member_call(member, receiver, arity),
    })
}

/// The call of a member on the argument at `receiver`, or with no receiver, on the implementation.
/// It passes all the other arguments in their order.
fn member_call(member: &str, receiver: Option<usize>, arity: usize) -> String {
    let subject = match receiver {
        Some(position) => placeholder(position),
        None => "$class".to_owned(),
    };
    let passed = (0..arity).filter(|&position| Some(position) != receiver);
    format!("{subject}.{member}({})", separated(passed, placeholder))
}

fn missing_member(
    spec: &Spec,
    id: FunctionId,
    class: &ClassConfig,
    description: &Description,
) -> Diagnostic {
    let function = &spec.functions[id];
    let name = function.name();
    let example = member_call("name", spec.receiver_of(id), function.arguments.len());
    let message =
        format!("`{}` has nothing for the operation `{name}`", class.implementation.value);
    Diagnostic::new(Code::Binding, class.implementation.span, message)
        .label(format!("it has {}", listing(description.public_members())))
        .related(function.span, "the operation is declared here")
        .help(format!(
            "give the call under [bind.{}.calls], as in `{}`; or list it under `without`",
            class.name.value,
            line(&name, &example)
        ))
}

/// Puts the call of an operation into the form of its method, `id`.
///
/// If the operation is known to change its receiver in place, the call is made to give that
/// receiver as its value. While such operations are being looked for, the call of each one that
/// might be one is wrapped in the language's probe.
pub(crate) fn as_method(
    spec: &Spec,
    id: MethodId,
    function: FunctionId,
    call: Template,
    language: Language,
    in_place: &InPlace,
) -> Template {
    let method = &spec.methods[id];
    let receiver_position = spec.receiver_of(function);
    let receiver = receiver_position.map_or("$self".to_owned(), placeholder);
    let mut source = match receiver_position {
        Some(receiver_position) if method.kind != MethodKind::Creation => {
            call.rewritten("$self", |position| match position.cmp(&receiver_position) {
                std::cmp::Ordering::Less => placeholder(position),
                std::cmp::Ordering::Equal => "$self".to_owned(),
                std::cmp::Ordering::Greater => placeholder(position - 1),
            })
        }
        _ => call.rewritten(&receiver, placeholder),
    };

    // The probe takes the call as an argument, which only a plain expression can be.
    let is_plain_expression = !source.contains([';', '\n']) && !source.contains("await");
    if in_place.known.contains(&id) {
        source = format!("{}; {receiver}", source.trim_end().trim_end_matches(';'));
    } else if in_place.is_being_probed
        && spec.may_change_argument(function)
        && is_plain_expression
        && let Some(probe) = language.in_place_probe
    {
        source = format!("({probe})({source}, {receiver})");
    }
    Template::parse(&source, method.parameters.len()).unwrap_or(call)
}
