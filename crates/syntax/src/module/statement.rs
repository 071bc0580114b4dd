//! Adds a header, or one statement of a section, to the tree of a CO-OPN/2 module.
//!
//! The keyword of the section decides how a statement is read, and which list of the [`Module`] it
//! joins. A statement with an error adds nothing.

use super::declaration;
use super::keyword::Keyword;
use crate::ast::{MethodKind, Modifier, Module, ModuleKind, ParentClause};
use crate::phrase::{self, span_of};
use crate::{Code, Diagnostic, Name, Span, Token, clause};

/// Reads `Name`, `Name (Parameters)` or `Name As Generic (Actuals)`.
pub(super) fn read_header(module: &mut Module, tokens: &[Token]) -> Result<(), Diagnostic> {
    let (declared, instantiated) = phrase::cut(tokens, &["As"]);
    let (name, parameters) = name_and_arguments(declared, module.span.after())?;
    module.parameters = declaration::names(parameters, "a module's name")?;
    module.name = name.text;
    module.span = name.span;

    if let Some(instantiated) = instantiated {
        let (generic, actuals) = name_and_arguments(instantiated, module.span.after())?;
        module.parents.push(ParentClause::new(generic, Some(declaration::sort_list(actuals, 0)?)));
    }

    let has_parameters = !module.parameters.is_empty();
    if has_parameters != (module.modifier == Modifier::Generic) {
        let message = "a generic module, and no other, has parameters";
        let help =
            format!("write `Generic ADT {} (Elem);` or `Generic Class {0} (Elem);`", module.name);
        return Err(Diagnostic::new(Code::Syntax, module.span, message).help(help));
    }
    Ok(())
}

/// Cuts `Name` or `Name (..)` into the name and the tokens in the brackets.
fn name_and_arguments(tokens: &[Token], near: Span) -> Result<(Name, &[Token]), Diagnostic> {
    let Some((name, rest)) = phrase::leading_name(tokens) else {
        return Err(phrase::expected(tokens, "a module's name", near));
    };
    if rest.is_empty() {
        return Ok((name, rest));
    }
    match phrase::inside(rest, "(") {
        Some(arguments) => Ok((name, arguments)),
        None => Err(phrase::unexpected(&rest[0], "`;`", name.span)),
    }
}

/// Reads a statement that is not empty. It is `public` if it stands in the `Interface`.
pub(super) fn read_statement(
    module: &mut Module,
    section: Keyword,
    public: bool,
    tokens: &[Token],
) -> Result<(), Diagnostic> {
    let span = span_of(tokens, module.span);
    let in_class = module.kind != ModuleKind::Adt;
    if section.needs_class() && !in_class {
        let message = "an ADT has no types, objects, methods or places";
        let help = format!(
            "declare `Sorts`, `Generators` and `Operations`, or make `{}` a `Class`",
            module.name
        );
        return Err(Diagnostic::new(Code::Syntax, span, message).help(help));
    }

    match section {
        Keyword::Use => module.uses.extend(declaration::names(tokens, "a module's name")?),
        Keyword::Inherit => {
            let names = declaration::names(tokens, "a module's name")?;
            module.parents.extend(names.into_iter().map(|name| ParentClause::new(name, None)));
        }
        Keyword::Rename => {
            last_parent(module, span)?.renames.extend(declaration::mappings(tokens)?)
        }
        Keyword::Morphism => {
            last_parent(module, span)?.morphism.extend(declaration::mappings(tokens)?)
        }
        Keyword::Redefine => {
            last_parent(module, span)?.redefined.extend(declaration::notations(tokens, span)?)
        }
        Keyword::Undefine => {
            last_parent(module, span)?.undefined.extend(declaration::notations(tokens, span)?)
        }
        Keyword::Sort => module.sorts.extend(declaration::sorts(tokens, public)?),
        Keyword::Subsort => module.subsorts.extend(declaration::subsorts(tokens)?),
        Keyword::Generator | Keyword::Operation => {
            let generator = section == Keyword::Generator;
            module.functions.extend(declaration::functions(tokens, generator, public)?);
        }
        Keyword::Type if module.type_name.is_some() => {
            return Err(Diagnostic::new(Code::Duplicate, span, "a class has one type")
                .help("is a keyword missing before this?"));
        }
        Keyword::Type => module.type_name = Some(phrase::name(tokens, "the name of a type", span)?),
        Keyword::Object => module.objects.extend(declaration::objects(tokens)?),
        Keyword::Methods(kind) => {
            // Nothing calls a transition, wherever it is declared.
            let public = public && kind != MethodKind::Transition;
            module.methods.extend(declaration::methods(tokens, kind, public)?);
        }
        Keyword::Place => module.places.extend(declaration::places(tokens)?),
        Keyword::Initial => module.initial.extend(clause::tokens_of_places(tokens)?),
        Keyword::Clauses(kind) => module.clauses.push(clause::clause(tokens, kind, in_class)?),
        Keyword::Where => module.variables.extend(declaration::variables(tokens)?),
        _ => return Err(expected_section(&tokens[0], in_class)),
    }
    Ok(())
}

/// The `Inherit` or `As` clause that the statement at `span` qualifies.
fn last_parent(module: &mut Module, span: Span) -> Result<&mut ParentClause, Diagnostic> {
    module.parents.last_mut().ok_or_else(|| {
        Diagnostic::new(Code::Syntax, span, "this needs a parent module")
            .help("put it after `Inherit` or `As`")
    })
}

fn expected_section(found: &Token, in_class: bool) -> Diagnostic {
    let sections = if in_class {
        "`Methods`, `Places` or `Axioms`"
    } else {
        "`Sorts`, `Operations` or `Axioms`"
    };
    Diagnostic::new(Code::Syntax, found.span, format!("expected a section, found `{}`", found.text))
        .help(format!("start one with a keyword such as {sections}"))
        .suggest(&found.text, Keyword::spellings())
}
