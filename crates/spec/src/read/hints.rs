//! Guesses what was meant by a name or an operator that nothing declares.

use pertinent_syntax::{Code, Diagnostic, Kind, Span, Token};

use super::written;
use crate::{FunctionId, ModuleId, Spec, Variable};

pub(super) fn unknown_name(
    spec: &Spec,
    module: ModuleId,
    name: &str,
    span: Span,
    variables: &[Variable],
) -> Diagnostic {
    let error =
        Diagnostic::new(Code::UnknownName, span, format!("`{}` is not declared", written(name)));
    if spec.is_casl(module) {
        let known =
            spec.keywords(module).chain(spec.scope(module).variables.keys().map(String::as_str));
        return error
            .help("declare it with `op` or `pred`, or as a variable with `forall`")
            .suggest(name, known);
    }
    if let Some(lacks) =
        spec.functions_with(module, name).find_map(|function| spec.functions[function].lacks)
    {
        return lacking(spec, name, lacks, span);
    }
    if let Some(hint) =
        member_hint(spec, module, name).or(usual_spelling(written(name)).map(str::to_owned))
    {
        return error.help(hint);
    }
    match spec.hidden_function(name).map(|function| &spec.functions[function]) {
        Some(hidden) if spec.modules[hidden.module].in_project => {
            let owner = &spec.modules[hidden.module].name;
            error.help(if hidden.public {
                format!("`{owner}` has it; add `Use {owner};`")
            } else {
                format!("it is private to `{owner}`")
            })
        }
        _ => error
            .help("declare it under `Operations` or `Generators`; a library operation comes with its sort")
            .suggest(name, spec.keywords(module).chain(variables.iter().map(|variable| variable.name.as_str()))),
    }
}

fn usual_spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "==" => "write `=`",
        "!" => "write `not`, or `!=`",
        "&" => {
            "`&` stands between whole conditions; write `and` inside one, and `,` between tokens"
        }
        "?" => "`?` stands before a place, after a `,`; a choice is written `if c then a else b`",
        "^" => "write `**`",
        "div" | "//" => "write `/`",
        "mod" => "write `%`",
        "len" => "write `length` or `size`",
        "." => {
            "a decimal has digits on both sides of its point, and methods are called after `With`"
        }
        "'" => "a string is written in double quotes; `x ' l` needs a list",
        "_" => "`_` matches any value in a pattern; write a value here",
        _ => return None,
    })
}

/// What to say of a place or a method of the module's class that stands in a term.
pub(crate) fn member_hint(spec: &Spec, module: ModuleId, name: &str) -> Option<String> {
    let class = spec.modules[module].class?;
    if spec.place_named(class, name).is_some() {
        return Some(format!(
            "`{name}` is a place: name its token after the `:`, as in `?{name} x`, with `,` between tokens"
        ));
    }
    spec.methods_named(class, name).next()?;
    Some(format!("`{name}` is a method: call it after `With`, with a variable for its result"))
}

/// An operator of another language, which reads here as two.
pub(super) fn foreign_operator(spec: &Spec, tokens: &[Token]) -> Option<Diagnostic> {
    let symbols = tokens
        .windows(2)
        .filter(|pair| pair[1].glued && pair.iter().all(|token| token.kind == Kind::Symbol));
    symbols.into_iter().find_map(|pair| {
        let spelt = format!("{}{}", pair[0].text, pair[1].text);
        let own = match spelt.as_str() {
            "=<" => "<=",
            "<>" | "/=" | "!==" => "!=",
            "||" => "or",
            "&&" => "and",
            "++" => "|",
            _ => return None,
        };
        let error = Diagnostic::new(
            Code::UnknownName,
            pair[0].span.to(pair[1].span),
            format!("`{spelt}` is not declared"),
        );
        (!spec.declares(&spelt)).then(|| error.help(format!("write `{own}`")))
    })
}

pub(super) fn lacking(spec: &Spec, name: &str, lacks: FunctionId, span: Span) -> Diagnostic {
    let needed = spec.functions[lacks].name();
    Diagnostic::new(Code::Sort, span, format!("`{name}` needs items that have `{needed}`"))
        .help(format!("declare `{needed}` in the module of the items' sort"))
}
