//! Guesses what was meant by a name or an operator in a term that nothing declares.
//!
//! These only word errors: a guess never changes how a term is read.

use pertinent_syntax::{Code, Diagnostic, Span, Token, TokenKind};

use super::written;
use crate::{FunctionId, ModuleId, Spec, Variable};

/// The error for a name that `module` cannot use, with the most specific help that applies.
/// `variables` are those of the clause, which it may be a slip for.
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
        let declared_variables = spec.scope(module).variables.keys().map(String::as_str);
        return error
            .help("declare it with `op` or `pred`, or as a variable with `forall`")
            .suggest(name, spec.keywords(module).chain(declared_variables));
    }

    let mut functions = spec.functions_with(module, name);
    if let Some(lacked) = functions.find_map(|function| spec.functions[function].lacks) {
        return lacking(spec, name, lacked, span);
    }
    if let Some(hint) = member_hint(spec, module, name) {
        return error.help(hint);
    }
    if let Some(hint) = usual_spelling(written(name)) {
        return error.help(hint);
    }
    if let Some(hint) = out_of_scope_hint(spec, name) {
        return error.help(hint);
    }

    let variable_names = variables.iter().map(|variable| variable.name.as_str());
    let help = "declare it under `Operations` or `Generators`; \
                a library operation comes with its sort";
    error.help(help).suggest(name, spec.keywords(module).chain(variable_names))
}

/// What to say of a name that another module of the project declares.
fn out_of_scope_hint(spec: &Spec, name: &str) -> Option<String> {
    let function = &spec.functions[spec.any_function_with(name)?];
    let owner = &spec.modules[function.module];
    if !owner.in_project {
        return None;
    }
    let owner = &owner.name;
    Some(if function.public {
        format!("`{owner}` has it; add `Use {owner};`")
    } else {
        format!("it is private to `{owner}`")
    })
}

/// What to say of a word or a sign that other languages have, or that means something else here.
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
        Some(format!(
            "`{name}` is a place: name its token after the `:`, as in `?{name} x`, \
             with `,` between tokens"
        ))
    } else if spec.has_method(class, name) {
        Some(format!("`{name}` is a method: call it after `With`, with a variable for its result"))
    } else {
        None
    }
}

/// The error for the first operator of another language, such as `&&`, which lexes here as two.
pub(super) fn foreign_operator(spec: &Spec, tokens: &[Token]) -> Option<Diagnostic> {
    for pair in tokens.windows(2) {
        let (first, second) = (&pair[0], &pair[1]);
        if first.kind != TokenKind::Symbol || second.kind != TokenKind::Symbol || !second.glued {
            continue;
        }

        let spelt = format!("{}{}", first.text, second.text);
        let meant = match spelt.as_str() {
            "=<" => "<=",
            "<>" | "/=" | "!==" => "!=",
            "||" => "or",
            "&&" => "and",
            "++" => "|",
            _ => continue,
        };
        if !spec.declares(&spelt) {
            let message = format!("`{spelt}` is not declared");
            let error = Diagnostic::new(Code::UnknownName, first.span.to(second.span), message);
            return Some(error.help(format!("write `{meant}`")));
        }
    }
    None
}

/// The error for a library operation, such as `sum`, on a collection whose items lack the operation
/// that it needs.
pub(super) fn lacking(spec: &Spec, name: &str, lacked: FunctionId, span: Span) -> Diagnostic {
    let needed = spec.functions[lacked].name();
    Diagnostic::new(Code::Sort, span, format!("`{name}` needs items that have `{needed}`"))
        .help(format!("declare `{needed}` in the module of the items' sort"))
}
