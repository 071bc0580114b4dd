//! Reads the statements that declare sorts, functions, methods, places, objects and variables.
//!
//! Most have the form `names : profile`, where the *profile* lists sorts. One statement may declare
//! several names, so each reader returns a list. Nothing here checks that a sort exists.

use crate::ast::{
    FunctionDecl, MethodDecl, MethodKind, Notation, NotationPart, PlaceDecl, SortDecl, SortExpr,
};
use crate::phrase::{self, cut, expected, span_of, split, starts_with};
use crate::{Code, Diagnostic, Name, Span, Token, TokenKind};

/// All that one statement declares, or its first error.
type Declared<T> = Result<Vec<T>, Diagnostic>;

/// The most sorts inside one another, as in `list (list (item))`. Sorts nest far less than terms
/// do, and each level instantiates a module.
const SORT_NESTING: usize = 16;

fn whole(tokens: &[Token]) -> Span {
    span_of(tokens, Span::default())
}

/// The elements of a list, which may end with a comma.
fn comma_separated(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    split(tokens, &[","]).into_iter().filter(|element| !element.is_empty())
}

/// Reads a list of plain names. `what` says, for an error, what each should be.
pub(super) fn names(tokens: &[Token], what: &str) -> Declared<Name> {
    comma_separated(tokens).map(|name| phrase::name(name, what, whole(tokens))).collect()
}

/// Cuts `names : profile`, where the colon and the profile may be missing.
fn cut_at_profile(tokens: &[Token]) -> Result<(&[Token], Option<&[Token]>), Diagnostic> {
    let (names, Some(profile)) = cut(tokens, &[":"]) else { return Ok((tokens, None)) };
    let Some(second_colon) = phrase::find(profile, &[":"]) else {
        return Ok((names, Some(profile)));
    };

    // A new line before the second colon means that the next declaration has run into this one.
    if let Some(next) = (1..=second_colon).rev().find(|&position| profile[position].starts_line) {
        return Err(phrase::missing_semicolon(profile[next - 1].span));
    }
    let help = "end each declaration with `;`, and give parameters by sort alone, \
                as in `put _ _ : key, natural;`";
    Err(Diagnostic::new(Code::Syntax, profile[second_colon].span, "a declaration has one `:`")
        .help(help))
}

/// Reads keywords and `_`, as in `take _ from _`. Tokens that touch make one keyword.
fn notation(tokens: &[Token], near: Span) -> Result<Notation, Diagnostic> {
    let stands_apart = |token: &Token| token.opens() || token.closes() || token.is_any(&["_", ","]);

    let mut parts = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        check_can_be_in_name(token)?;
        if position > 0 && token.starts_line {
            return Err(phrase::missing_semicolon(tokens[position - 1].span));
        }

        if token.is("_") {
            parts.push(NotationPart::Operand);
        } else if let Some(NotationPart::Keyword(keyword)) = parts.last_mut()
            && token.glued
            && !stands_apart(token)
            && !stands_apart(&tokens[position - 1])
        {
            keyword.push_str(&token.text);
        } else {
            parts.push(NotationPart::Keyword(token.text.clone()));
        }
    }

    if parts.is_empty() || parts == [NotationPart::Operand] {
        return Err(expected(tokens, "a name", near));
    }
    Ok(Notation { parts, span: whole(tokens) })
}

fn check_can_be_in_name(token: &Token) -> Result<(), Diagnostic> {
    if token.kind == TokenKind::Text
        || token.is_any(&["&", "=>", "->", "::", "With", "Def", "Raises"])
    {
        let message = format!("`{}` cannot be part of a name", token.text);
        return Err(Diagnostic::new(Code::Syntax, token.span, message)
            .help("it has a fixed meaning in axioms; is a `:` or a keyword missing before it?"));
    }
    Ok(())
}

/// Reads a list of notations. `near` is blamed if there are no tokens.
pub(super) fn notations(tokens: &[Token], near: Span) -> Declared<Notation> {
    if tokens.is_empty() {
        return Err(expected(tokens, "a name", near));
    }
    comma_separated(tokens).map(|written| notation(written, near)).collect()
}

/// Reads `old -> new, old -> new`.
pub(super) fn mappings(tokens: &[Token]) -> Declared<(Notation, Notation)> {
    let mut pairs = Vec::new();
    for mapping in comma_separated(tokens) {
        let span = whole(mapping);
        let (old, Some(new)) = cut(mapping, &["->"]) else {
            return Err(expected(&[], "`->` and the new name", span.after()));
        };
        pairs.push((notation(old, span)?, notation(new, span.after())?));
    }
    Ok(pairs)
}

/// Reads sorts that stand side by side or between commas, inside `depth` other sorts.
pub(super) fn sort_list(tokens: &[Token], depth: usize) -> Declared<SortExpr> {
    if depth > SORT_NESTING {
        let message = format!("sorts nest deeper than the limit of {SORT_NESTING}");
        return Err(Diagnostic::new(Code::Limit, whole(tokens), message)
            .help("declare a sort with generators for a part"));
    }

    let mut sorts = Vec::new();
    for mut rest in comma_separated(tokens) {
        while !rest.is_empty() {
            let (sort, after) = leading_sort(rest, depth)?;
            sorts.push(sort);
            rest = after;
        }
    }
    Ok(sorts)
}

/// Reads the `name`, `name (sorts)` or `(sorts)` that the tokens start with, and returns the tokens
/// after it too.
fn leading_sort(tokens: &[Token], depth: usize) -> Result<(SortExpr, &[Token]), Diagnostic> {
    let (name, mut rest) = match phrase::leading_name(tokens) {
        Some((name, rest)) => (Some(name.text), rest),
        None if starts_with(tokens, "(") => (None, tokens),
        None => return Err(expected_sort(tokens)),
    };

    let mut arguments = Vec::new();
    let (group, after_group) = phrase::split_first_group(rest);
    if let Some(inner) = phrase::inside(group, "(") {
        arguments = sort_list(inner, depth + 1)?;
        rest = after_group;
    }

    let span = whole(&tokens[..tokens.len() - rest.len()]);
    match (name, arguments.len()) {
        (None, 0) => Err(expected(&[], "a sort", span)),
        // Brackets around one sort only group it.
        (None, 1) => Ok((arguments.remove(0), rest)),
        (name, _) => Ok((SortExpr { name, arguments, span }, rest)),
    }
}

fn expected_sort(tokens: &[Token]) -> Diagnostic {
    let help = match tokens[0].text.as_str() {
        "=" => "a place gets its first token under `Initial`, as in `balance 0;`",
        "|" => "list the values under `Generators`, as in `red, green : -> colour;`",
        _ => "write a sort as `natural`, `list (item)` or `(key, natural)`",
    };
    expected(tokens, "a sort", tokens[0].span).help(help)
}

/// Reads exactly one sort. `near` is blamed if there are no tokens.
fn one_sort(tokens: &[Token], near: Span) -> Result<SortExpr, Diagnostic> {
    let mut sorts = sort_list(tokens, 0)?.into_iter();
    let sort = sorts.next().ok_or_else(|| expected(&[], "a sort", near))?;
    let Some(extra) = sorts.next() else { return Ok(sort) };

    if tokens.iter().any(|token| token.span.start == extra.span.start && token.starts_line) {
        return Err(phrase::missing_semicolon(sort.span));
    }
    Err(Diagnostic::new(Code::Syntax, extra.span, "expected one sort")
        .help("a tuple of sorts is written in brackets, as `(key, natural)`"))
}

/// Reads `name, alias = sort`.
pub(super) fn sorts(tokens: &[Token], public: bool) -> Declared<SortDecl> {
    let mut declared = Vec::new();
    for written in comma_separated(tokens) {
        let span = whole(written);
        let (name, alias_of) = cut(written, &["="]);
        let alias_of = alias_of.map(|sort| one_sort(sort, span.after())).transpose()?;
        let name = phrase::name(name, "the name of a sort", span)?;
        declared.push(SortDecl { name, alias_of, public });
    }
    Ok(declared)
}

/// Reads `a < b`, `a, b < c`, `a < b < c` or `a < b, c < d`, as pairs of a subsort and its
/// supersort.
pub(super) fn subsorts(tokens: &[Token]) -> Declared<(SortExpr, SortExpr)> {
    let mut pairs = Vec::new();
    // The sorts that wait for the next `<`.
    let mut lower_sorts = Vec::new();

    for written in comma_separated(tokens) {
        let chain = split(written, &["<", "<="]);
        lower_sorts.push(one_sort(chain[0], whole(written))?);
        if chain.len() == 1 {
            continue;
        }
        for upper in &chain[1..] {
            let upper = one_sort(upper, whole(written))?;
            pairs.extend(lower_sorts.drain(..).map(|lower| (lower, upper.clone())));
            lower_sorts.push(upper);
        }
        lower_sorts.clear();
    }

    if !lower_sorts.is_empty() {
        return Err(expected(&[], "`<` and a larger sort", whole(tokens).after()));
    }
    Ok(pairs)
}

/// Checks that a notation has one `_` for each of its sorts, or none at all.
fn check_operands(notation: &Notation, sorts: usize, example: &str) -> Result<(), Diagnostic> {
    let operands = notation.operands();
    if operands == 0 || operands == sorts {
        return Ok(());
    }
    let message = format!("`{}` has {operands} `_` but takes {sorts} sorts", notation.name());
    Err(Diagnostic::new(Code::Syntax, notation.span, message)
        .help(format!("write one `_` for each sort, as in `{example}`")))
}

/// Reads `notations : arguments -> result`. A constant needs no arrow, and `->?` marks a partial
/// operation.
pub(super) fn functions(tokens: &[Token], generator: bool, public: bool) -> Declared<FunctionDecl> {
    const EXAMPLE: &str = "add _ _ : item, basket -> basket;";

    let end = whole(tokens).after();
    let (names, Some(profile)) = cut_at_profile(tokens)? else {
        let example = if generator { "red, green : -> colour;" } else { EXAMPLE };
        return Err(
            expected(&[], "`:` and the sorts", end).help(format!("declare it as in `{example}`"))
        );
    };

    let (arguments, result) = match cut(profile, &["->"]) {
        (arguments, Some(result)) => (sort_list(arguments, 0)?, result),
        (result, None) => (Vec::new(), result),
    };
    let partial = starts_with(result, "?");
    let result = one_sort(if partial { &result[1..] } else { result }, end)?;

    let mut declared = Vec::new();
    for mut notation in notations(names, whole(tokens))? {
        check_operands(&notation, arguments.len(), EXAMPLE)?;
        // A name with no `_` stands before its operands.
        if notation.operands() == 0 {
            notation.parts.extend(std::iter::repeat_n(NotationPart::Operand, arguments.len()));
        }
        declared.push(FunctionDecl {
            notation,
            arguments: arguments.clone(),
            result: result.clone(),
            generator,
            partial,
            public,
        });
    }
    Ok(declared)
}

/// A kind of declaration that a class has, as errors describe it.
struct MemberKind {
    description: &'static str,
    example: &'static str,
}

const METHOD: MemberKind =
    MemberKind { description: "a method", example: "get _ _ : key, natural;" };
const PLACE: MemberKind = MemberKind { description: "a place", example: "balance : natural;" };

/// Reads `name _ _, name _ _ : sorts`, which declares methods or places, as each name with the
/// sorts.
fn members(tokens: &[Token], kind: &MemberKind) -> Declared<(Name, Vec<SortExpr>)> {
    let (names, profile) = cut_at_profile(tokens)?;
    let profile = profile.unwrap_or_default();
    if let Some(arrow) = profile.iter().find(|token| token.is("->")) {
        let message = format!("{} has no `->`", kind.description);
        let help =
            format!("list every sort after the `:`, a result last, as in `{}`", kind.example);
        return Err(Diagnostic::new(Code::Syntax, arrow.span, message).help(help));
    }

    let sorts = sort_list(profile, 0)?;
    if names.is_empty() {
        return Err(expected(tokens, "a name", whole(tokens)));
    }
    comma_separated(names)
        .map(|written| Ok((member_name(written, sorts.len(), kind)?, sorts.clone())))
        .collect()
}

/// Reads `name _ _` for a method or a place that has so many sorts. Neither can have a mixfix
/// notation.
fn member_name(tokens: &[Token], sorts: usize, kind: &MemberKind) -> Result<Name, Diagnostic> {
    let MemberKind { description, example } = kind;
    let help = || format!("declare it as in `{example}`");

    let name_end = tokens.iter().position(|token| token.is("_")).unwrap_or(tokens.len());
    let what = format!("the name of {description}");
    let name = phrase::name(&tokens[..name_end], &what, whole(tokens)).map_err(|error| {
        // Over several lines, the likelier slip is a missing `;`, and the error says so already.
        let is_on_one_line = !tokens[1..].iter().any(|token| token.starts_line);
        if tokens.len() > 1 && is_on_one_line { error.help(help()) } else { error }
    })?;

    let notation = notation(tokens, name.span)?;
    if notation.parts.len() > 1 + notation.operands() {
        let message = format!("{description} has one name, before each `_`");
        return Err(Diagnostic::new(Code::Syntax, notation.span, message).help(help()));
    }
    check_operands(&notation, sorts, example)?;
    Ok(name)
}

pub(super) fn methods(tokens: &[Token], kind: MethodKind, public: bool) -> Declared<MethodDecl> {
    let declared = members(tokens, &METHOD)?;
    let has_parameters = declared.iter().any(|(_, parameters)| !parameters.is_empty());
    if kind == MethodKind::Transition && has_parameters {
        return Err(Diagnostic::new(Code::Syntax, whole(tokens), "a transition has no parameters")
            .help("nothing calls it; declare it under `Methods` if something should"));
    }
    Ok(declared
        .into_iter()
        .map(|(name, parameters)| MethodDecl { name, parameters, kind, public })
        .collect())
}

pub(super) fn places(tokens: &[Token]) -> Declared<PlaceDecl> {
    let declared = members(tokens, &PLACE)?;
    Ok(declared.into_iter().map(|(name, components)| PlaceDecl { name, components }).collect())
}

/// Reads `names : type`, where the type may be missing.
pub(super) fn objects(tokens: &[Token]) -> Declared<(Name, Option<SortExpr>)> {
    let (written, sort) = cut_at_profile(tokens)?;
    let sort = sort.map(|sort| one_sort(sort, whole(tokens).after())).transpose()?;
    let objects = names(written, "the name of an object")?;
    Ok(objects.into_iter().map(|name| (name, sort.clone())).collect())
}

/// Reads `names : sort`.
pub(super) fn variables(tokens: &[Token]) -> Declared<(Name, SortExpr)> {
    let end = whole(tokens).after();
    let (written, Some(sort)) = cut_at_profile(tokens)? else {
        return Err(expected(&[], "`:` and a sort", end));
    };
    let sort = one_sort(sort, end)?;
    let variables = names(written, "the name of a variable")?;
    Ok(variables.into_iter().map(|name| (name, sort.clone())).collect())
}
