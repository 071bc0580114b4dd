//! The statements that declare sorts, functions, methods, places and variables.

use crate::ast::{
    FunctionDecl, MethodDecl, MethodKind, Notation, Part, PlaceDecl, SortDecl, SortExpr,
};
use crate::phrase::{self, cut, expected, span_of, split};
use crate::{Code, Diagnostic, Kind, Name, Span, Token};

type Read<T> = Result<Vec<T>, Diagnostic>;

/// Sorts nest far less than terms do, and each level instantiates a module.
const SORT_NESTING: usize = 16;

fn whole(tokens: &[Token]) -> Span {
    span_of(tokens, Span::default())
}

/// The items of a list, which may end with a comma.
fn items(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    split(tokens, &[","]).into_iter().filter(|item| !item.is_empty())
}

pub(super) fn names(tokens: &[Token], what: &str) -> Read<Name> {
    items(tokens).map(|item| phrase::name(item, what, whole(tokens))).collect()
}

/// Cuts `names : profile`. A second colon means that the next declaration has run into this one.
fn profiled(tokens: &[Token]) -> Result<(&[Token], Option<&[Token]>), Diagnostic> {
    let (names, profile) = cut(tokens, &[":"]);
    if let Some((profile, colon)) =
        profile.and_then(|profile| Some((profile, phrase::find(profile, &[":"])?)))
    {
        return Err(match (1..=colon).rev().find(|&at| profile[at].starts_line) {
            Some(at) => phrase::missing_semicolon(profile[at - 1].span),
            None => Diagnostic::new(Code::Syntax, profile[colon].span, "a declaration has one `:`").help(
                "end each declaration with `;`, and give parameters by sort alone, as in `put _ _ : key, natural;`",
            ),
        });
    }
    Ok((names, profile))
}

fn notation(tokens: &[Token], near: Span) -> Result<Notation, Diagnostic> {
    let mut parts = Vec::new();
    let stands_apart =
        |token: &Token| token.opens() || token.closes() || token.is("_") || token.is(",");
    for (at, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Text
            || ["&", "=>", "->", "::", "With", "Def", "Raises"].iter().any(|text| token.is(text))
        {
            return Err(Diagnostic::new(
                Code::Syntax,
                token.span,
                format!("`{}` cannot be part of a name", token.text),
            )
            .help("it has a fixed meaning in axioms; is a `:` or a keyword missing before it?"));
        }
        if at > 0 && token.starts_line {
            return Err(phrase::missing_semicolon(tokens[at - 1].span));
        }
        match parts.last_mut() {
            _ if token.is("_") => parts.push(Part::Operand),
            Some(Part::Keyword(keyword))
                if token.glued && !stands_apart(token) && !stands_apart(&tokens[at - 1]) =>
            {
                keyword.push_str(&token.text);
            }
            _ => parts.push(Part::Keyword(token.text.clone())),
        }
    }
    if parts.is_empty() || parts == [Part::Operand] {
        return Err(expected(tokens, "a name", near));
    }
    Ok(Notation { parts, span: whole(tokens) })
}

pub(super) fn notations(tokens: &[Token], near: Span) -> Read<Notation> {
    if tokens.is_empty() {
        return Err(expected(tokens, "a name", near));
    }
    items(tokens).map(|item| notation(item, near)).collect()
}

/// `old -> new, old -> new`
pub(super) fn mappings(tokens: &[Token]) -> Read<(Notation, Notation)> {
    let mapping = |item| match cut(item, &["->"]) {
        (old, Some(new)) => Ok((notation(old, whole(item))?, notation(new, whole(item).after())?)),
        _ => Err(expected(&[], "`->` and the new name", whole(item).after())),
    };
    items(tokens).map(mapping).collect()
}

/// Sorts side by side or between commas. Brackets after a name are its arguments.
pub(super) fn sort_list(tokens: &[Token], depth: usize) -> Read<SortExpr> {
    if depth > SORT_NESTING {
        let message = format!("sorts nest deeper than the limit of {SORT_NESTING}");
        return Err(Diagnostic::new(Code::Limit, whole(tokens), message)
            .help("declare a sort with generators for a part"));
    }
    let mut sorts = Vec::new();
    for mut rest in items(tokens) {
        while let Some(first) = rest.first() {
            let (name, after) = phrase::leading_name(rest)
                .map_or((None, rest), |(name, after)| (Some(name), after));
            let group = match after.first() {
                Some(next) if next.is("(") => {
                    &after[..phrase::top_level(after).nth(1).unwrap_or(after.len())]
                }
                _ if name.is_some() => &[],
                _ => {
                    let help = match first.text.as_str() {
                        "=" => "a place gets its first token under `Initial`, as in `balance 0;`",
                        "|" => {
                            "list the values under `Generators`, as in `red, green : -> colour;`"
                        }
                        _ => "write a sort as `natural`, `list (item)` or `(key, natural)`",
                    };
                    return Err(expected(rest, "a sort", first.span).help(help));
                }
            };
            let mut arguments = phrase::inside(group, "(")
                .map_or(Ok(Vec::new()), |inner| sort_list(inner, depth + 1))?;
            let span = whole(&rest[..rest.len() - after.len() + group.len()]);
            rest = &after[group.len()..];
            match (name, arguments.len()) {
                (None, 0) => return Err(expected(&[], "a sort", span)),
                (None, 1) => sorts.append(&mut arguments),
                (name, _) => {
                    sorts.push(SortExpr { name: name.map(|name| name.text), arguments, span })
                }
            }
        }
    }
    Ok(sorts)
}

fn one_sort(tokens: &[Token], near: Span) -> Result<SortExpr, Diagnostic> {
    let mut sorts = sort_list(tokens, 0)?.into_iter();
    match (sorts.next(), sorts.next()) {
        (Some(sort), None) => Ok(sort),
        (None, _) => Err(expected(&[], "a sort", near)),
        (Some(sort), Some(extra)) => {
            match tokens.iter().find(|token| token.span.start == extra.span.start) {
                Some(token) if token.starts_line => Err(phrase::missing_semicolon(sort.span)),
                _ => Err(Diagnostic::new(Code::Syntax, extra.span, "expected one sort")
                    .help("a tuple of sorts is written in brackets, as `(key, natural)`")),
            }
        }
    }
}

pub(super) fn sorts(tokens: &[Token], public: bool) -> Read<SortDecl> {
    let declare = |item| {
        let (name, alias_of) = cut(item, &["="]);
        let alias_of = alias_of.map(|tokens| one_sort(tokens, whole(item).after())).transpose()?;
        Ok(SortDecl {
            name: phrase::name(name, "the name of a sort", whole(item))?,
            alias_of,
            public,
        })
    };
    items(tokens).map(declare).collect()
}

/// `a < b`, `a, b < c`, `a < b < c` or `a < b, c < d`.
pub(super) fn subsorts(tokens: &[Token]) -> Read<(SortExpr, SortExpr)> {
    let (mut pairs, mut lower) = (Vec::new(), Vec::new());
    for item in items(tokens) {
        let mut chain =
            split(item, &["<", "<="]).into_iter().map(|sort| one_sort(sort, whole(item)));
        lower.extend(chain.next().transpose()?);
        let mut related = false;
        for upper in chain {
            let upper = upper?;
            pairs.extend(
                std::mem::replace(&mut lower, vec![upper.clone()])
                    .into_iter()
                    .map(|lower| (lower, upper.clone())),
            );
            related = true;
        }
        if related {
            lower.clear();
        }
    }
    if lower.is_empty() {
        Ok(pairs)
    } else {
        Err(expected(&[], "`<` and a larger sort", whole(tokens).after()))
    }
}

fn check_operands(notation: &Notation, sorts: usize, example: &str) -> Result<(), Diagnostic> {
    let operands = notation.operands();
    if operands == 0 || operands == sorts {
        return Ok(());
    }
    let message = format!("`{}` has {operands} `_` but takes {sorts} sorts", notation.name());
    Err(Diagnostic::new(Code::Syntax, notation.span, message)
        .help(format!("write one `_` for each sort, as in `{example}`")))
}

pub(super) fn functions(tokens: &[Token], generator: bool, public: bool) -> Read<FunctionDecl> {
    const EXAMPLE: &str = "add _ _ : item, basket -> basket;";
    let end = whole(tokens).after();
    let (names, Some(profile)) = profiled(tokens)? else {
        let example = if generator { "red, green : -> colour;" } else { EXAMPLE };
        return Err(
            expected(&[], "`:` and the sorts", end).help(format!("declare it as in `{example}`"))
        );
    };
    let (arguments, result) = match cut(profile, &["->"]) {
        (arguments, Some(result)) => (sort_list(arguments, 0)?, result),
        (result, None) => (Vec::new(), result),
    };
    let partial = result.first().is_some_and(|token| token.is("?"));
    let result = one_sort(&result[usize::from(partial)..], end)?;
    let declare = |mut notation: Notation| {
        check_operands(&notation, arguments.len(), EXAMPLE)?;
        if notation.operands() == 0 {
            notation.parts.extend(arguments.iter().map(|_| Part::Operand));
        }
        Ok(FunctionDecl {
            notation,
            arguments: arguments.clone(),
            result: result.clone(),
            generator,
            partial,
            public,
        })
    };
    notations(names, whole(tokens))?.into_iter().map(declare).collect()
}

/// `name _ _, name _ _ : sorts`, for methods and places.
fn prefixed(tokens: &[Token], what: &str, example: &str) -> Read<(Name, Vec<SortExpr>)> {
    let (names, profile) = profiled(tokens)?;
    if let Some(arrow) = profile.and_then(|profile| profile.iter().find(|token| token.is("->"))) {
        return Err(Diagnostic::new(Code::Syntax, arrow.span, format!("{what} has no `->`"))
            .help(format!("list every sort after the `:`, a result last, as in `{example}`")));
    }
    let sorts = sort_list(profile.unwrap_or_default(), 0)?;
    let declare = |item: &[Token]| {
        let name =
            item.iter().position(|token| token.is("_")).map_or(item, |operand| &item[..operand]);
        let name =
            phrase::name(name, &format!("the name of {what}"), whole(item)).map_err(|error| {
                match item.get(1) {
                    Some(_) if !item[1..].iter().any(|token| token.starts_line) => {
                        error.help(format!("declare it as in `{example}`"))
                    }
                    _ => error,
                }
            })?;
        let notation = notation(item, name.span)?;
        if notation.parts.len() > 1 + notation.operands() {
            return Err(Diagnostic::new(
                Code::Syntax,
                notation.span,
                format!("{what} has one name, before each `_`"),
            )
            .help(format!("declare it as in `{example}`")));
        }
        check_operands(&notation, sorts.len(), example)?;
        Ok((name, sorts.clone()))
    };
    if names.is_empty() {
        Err(expected(tokens, "a name", whole(tokens)))
    } else {
        items(names).map(declare).collect()
    }
}

pub(super) fn methods(tokens: &[Token], kind: MethodKind, public: bool) -> Read<MethodDecl> {
    let declared = prefixed(tokens, "a method", "get _ _ : key, natural;")?;
    if kind == MethodKind::Transition
        && declared.iter().any(|(_, parameters)| !parameters.is_empty())
    {
        return Err(Diagnostic::new(Code::Syntax, whole(tokens), "a transition has no parameters")
            .help("nothing calls it; declare it under `Methods` if something should"));
    }
    Ok(declared
        .into_iter()
        .map(|(name, parameters)| MethodDecl { name, parameters, kind, public })
        .collect())
}

pub(super) fn places(tokens: &[Token]) -> Read<PlaceDecl> {
    let declared = prefixed(tokens, "a place", "balance : natural;")?;
    Ok(declared.into_iter().map(|(name, components)| PlaceDecl { name, components }).collect())
}

pub(super) fn objects(tokens: &[Token]) -> Read<(Name, Option<SortExpr>)> {
    let (declared, sort) = profiled(tokens)?;
    let sort = sort.map(|sort| one_sort(sort, whole(tokens).after())).transpose()?;
    Ok(names(declared, "the name of an object")?
        .into_iter()
        .map(|name| (name, sort.clone()))
        .collect())
}

pub(super) fn variables(tokens: &[Token]) -> Read<(Name, SortExpr)> {
    let end = whole(tokens).after();
    let (declared, Some(sort)) = profiled(tokens)? else {
        return Err(expected(&[], "`:` and a sort", end));
    };
    let sort = one_sort(sort, end)?;
    Ok(names(declared, "the name of a variable")?
        .into_iter()
        .map(|name| (name, sort.clone()))
        .collect())
}
