//! The call that a method stands for when `pertinent.toml` gives none: its name, and which parameters go in.

use pertinent_analysis::is_observer;
use pertinent_semantics::Model;
use pertinent_spec::{Method, MethodId, MethodKind};
use pertinent_syntax::{Code, Diagnostic, listing};

use crate::protocol::{Description, Member, MemberKind, Signature};
use crate::source::text::{camel_case, pascal_case, snake_case};
use crate::{ClassConfig, Language};

/// The names that a method may have in the program, the likeliest first.
pub fn spellings(name: &str, language: Language) -> Vec<String> {
    let words =
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let snake = words.collect::<Vec<_>>().join("_");
    let mut stems = vec![snake.clone()];
    stems.extend(name.ends_with('?').then(|| format!("is_{snake}")));
    // A property is read by a getter, or the other way round.
    stems.push(snake.strip_prefix("get_").map_or(format!("get_{snake}"), str::to_owned));
    let mut all: Vec<String> = Vec::new();
    for stem in stems {
        let mut cases = [
            stem.clone(),
            camel_case(&stem),
            snake_case(&stem),
            pascal_case(&stem),
            format!("{stem}_"),
        ];
        if language.prefers_camel_case() {
            cases.swap(0, 1);
        }
        cases.into_iter().for_each(|case| all.extend((!all.contains(&case)).then_some(case)));
    }
    all
}

/// What tells a method from others of its name.
pub fn key(method: &Method) -> String {
    format!("{}/{}", method.name, method.parameters.len())
}

/// The line of `pertinent.toml` that gives a method this call.
pub fn line(name: &str, call: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if is_bare { format!("{name} = \"{call}\"") } else { format!("\"{name}\" = \"{call}\"") }
}

/// A call with its first parameters in their order.
pub fn applied(callee: &str, inputs: usize) -> String {
    format!("{callee}({})", crate::source::text::separated(1..=inputs, |at| format!("${at}")))
}

fn applied_in(
    language: Language,
    callee: &str,
    inputs: usize,
    signature: Option<&Signature>,
) -> String {
    let (mut arguments, mut named) = (Vec::new(), Vec::new());
    for at in 0..inputs {
        match signature
            .filter(|signature| !signature.variadic)
            .and_then(|signature| signature.parameters.get(at))
        {
            Some(parameter) if parameter.keyword => {
                named.push((parameter.name.as_str(), format!("${}", at + 1)))
            }
            _ => arguments.push(format!("${}", at + 1)),
        }
    }
    arguments.extend((!named.is_empty()).then(|| language.dialect().keywords(named)));
    let wait = if signature.is_some_and(|signature| signature.awaited) { "await " } else { "" };
    format!("{wait}{callee}({})", arguments.join(", "))
}

/// The source of a method's call.
pub(crate) fn call(
    model: &Model,
    id: MethodId,
    config: &ClassConfig,
    language: Language,
    description: &Description,
) -> Result<String, Diagnostic> {
    let (spec, method) = (model.spec, &model.spec.methods[id]);
    let (name, count, determined) = (&method.name, method.parameters.len(), model.inputs(id));
    let (implementation, table) =
        (&config.implementation.value, format!("[bind.{}.calls]", config.name.value));
    let error = |message: String| {
        Diagnostic::new(Code::Binding, config.implementation.span, message)
            .related(method.span, "the method is declared here")
    };
    let applied = |callee: &str, inputs, signature| applied_in(language, callee, inputs, signature);
    if let Some(call) = description.calls.get(&key(method)) {
        return Ok(call.clone());
    }
    let spellings = spellings(name, language);
    // Where there are both, `open?` is `isOpen`, and `open` does something.
    let members =
        spellings.iter().filter_map(|spelling| description.members.get_key_value(spelling));
    let member = members.min_by_key(|(own, _)| name.ends_with('?') && !own.starts_with("is"));
    let has_siblings = spec.callable(method.class).any(|other| {
        spec.methods[other].kind == MethodKind::Creation && spec.methods[other].name != *name
    });
    let may_be_factory = has_siblings || !["create", "new"].contains(&name.as_str());

    let (callee, signature) = match (method.kind, member) {
        (MethodKind::Creation, Some((own, Member { kind: MemberKind::Static, signature, .. })))
            if may_be_factory =>
        {
            (format!("$class.{own}"), signature.as_ref())
        }
        (MethodKind::Creation, _) if description.instance => {
            return Err(error(format!(
                "`{implementation}` is an object, so `{name}` cannot call it"
            ))
            .help("name its class, or a function that makes one"));
        }
        (MethodKind::Creation, _) => ("$class".to_owned(), description.constructor.as_ref()),
        (_, Some((own, Member { kind: MemberKind::Property, .. })))
            if count > 0 && (determined == 0 || is_observer(spec, id)) =>
        {
            return Ok(format!("$self.{own}"));
        }
        (_, Some((own, Member { kind: MemberKind::Property, .. }))) => {
            return Err(error(format!(
                "`{implementation}.{own}` is a property, but `{name}` is not a plain result"
            ))
            .help(format!(
                "give the call under {table}, as in `{}`",
                line(name, &format!("$self.{own} = $1"))
            )));
        }
        (_, Some((own, member))) => (format!("$self.{own}"), member.signature.as_ref()),
        (_, None) if description.open => (format!("$self.{}", spellings[0]), None),
        (_, None) => {
            let public: Vec<&String> =
                description.members.keys().filter(|member| !member.starts_with('_')).collect();
            let closest = pertinent_syntax::closest(&spellings[0], &public);
            let example = language
                .dialect()
                .suggestion(&spellings[0], determined, count, description)
                .unwrap_or_else(|| {
                    applied(
                        &format!("$self.{}", closest.as_deref().unwrap_or("name")),
                        determined,
                        None,
                    )
                });
            return Err(error(format!(
                "`{implementation}` has no `{}` for the method `{name}`",
                spellings[0]
            ))
            .label(format!("it has {}", listing(&public)))
            .help(format!("give the call under {table}, as in `{}`", line(name, &example))));
        }
    };
    let Some(known) = signature else { return Ok(applied(&callee, determined, None)) };
    let required = known
        .parameters
        .iter()
        .rposition(|parameter| parameter.required)
        .map_or(0, |last| last + 1);
    let room = if known.variadic { count } else { known.parameters.len().min(count) };
    if required > count || (method.kind == MethodKind::Creation && room < count) {
        let takes = listing(known.parameters.iter().map(|parameter| &parameter.name));
        return Err(error(format!(
            "`{name}` has {count} parameters, but `{}` takes {takes}",
            callee.replace("$self", implementation).replace("$class", implementation)
        ))
        .help(format!(
            "change the declaration, or give the call under {table}, as in `{}`",
            line(name, &applied(&callee, count.min(room), signature))
        )));
    }
    let inputs = determined.clamp(required, room.max(required));
    // An optional parameter in the place of a result could take it, unless it is only the value to fall back on.
    let optional = match known.parameters.get(inputs).filter(|parameter| !parameter.keyword) {
        Some(parameter) => {
            (parameter.name != "default").then(|| format!("the optional `{}`", parameter.name))
        }
        None => known.variadic.then(|| "one more argument".to_owned()),
    };
    if let Some(optional) = optional.filter(|_| inputs < count) {
        let (returned, passed) = (
            line(name, &applied(&callee, inputs, signature)),
            line(name, &applied(&callee, inputs + 1, signature)),
        );
        return Err(error(format!(
            "parameter {} of `{name}` could be its result or {optional}",
            inputs + 1
        ))
        .help(format!(
            "under {table}, add `{returned}` if it is the result, or `{passed}` if it is passed"
        )));
    }
    Ok(applied(&callee, inputs, signature))
}
