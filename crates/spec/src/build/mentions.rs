//! Lists the names that a module declares and mentions, from its syntax tree alone.
//!
//! A module need not say which others it uses, so its imports are worked out from these lists,
//! before any of it is checked. Terms are still runs of tokens by then, so the list of words holds
//! every name that they might spell.

use pertinent_syntax::ast::{self, ClauseBody, ModuleKind, SortExpr, Synchronisation};
use pertinent_syntax::{Span, Token, TokenKind, phrase};
use rustc_hash::FxHashSet;

/// The most touching tokens that are joined into one word. Each shorter run is a word too, so this
/// keeps their number linear.
const LONGEST_WORD: usize = 16;

/// A run of touching tokens in a term, which may be the name of a function or of an object.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Word {
    pub text: String,
    /// Whether something that could be an operand follows it.
    pub is_applied: bool,
}

/// The name of the type of a class that does not declare one.
pub(super) fn default_type(class: &str) -> String {
    class.to_lowercase()
}

/// The names that a module may give to sorts, in order: those it declares, the new names of its
/// `Rename`, and a class's type.
pub(super) fn declared_sort_names(ast: &ast::Module) -> Vec<String> {
    let mut names: Vec<String> = ast.sorts.iter().map(|sort| sort.name.text.clone()).collect();
    for parent in &ast.parents {
        names.extend(parent.renames.iter().map(|(_, new)| new.name()));
    }
    if ast.kind != ModuleKind::Adt {
        names.push(match &ast.type_name {
            Some(name) => name.text.clone(),
            None => default_type(&ast.name),
        });
    }
    names.sort();
    names.dedup();
    names
}

/// The static objects that a module declares. An `Object` module is one itself.
pub(super) fn declared_objects(ast: &ast::Module) -> Vec<&str> {
    let mut names: Vec<&str> = ast.objects.iter().map(|(name, _)| name.text.as_str()).collect();
    if ast.kind == ModuleKind::Object {
        names.push(&ast.name);
    }
    names
}

/// The actual parameters of a module's `As` clause.
pub(super) fn actual_parameters(ast: &ast::Module) -> impl Iterator<Item = &SortExpr> {
    ast.parents.iter().filter_map(|parent| parent.actuals.as_ref()).flatten()
}

/// Every name of a sort that a module mentions without arguments.
pub(super) fn mentioned_sorts(ast: &ast::Module) -> Vec<(&str, Span)> {
    let mut sorts: Vec<&SortExpr> =
        ast.sorts.iter().filter_map(|sort| sort.alias_of.as_ref()).collect();
    sorts.extend(ast.subsorts.iter().flat_map(|(lower, upper)| [lower, upper]));
    for function in &ast.functions {
        sorts.extend(&function.arguments);
        sorts.push(&function.result);
    }
    sorts.extend(ast.methods.iter().flat_map(|method| &method.parameters));
    sorts.extend(ast.places.iter().flat_map(|place| &place.components));
    sorts.extend(ast.variables.iter().map(|(_, sort)| sort));
    sorts.extend(ast.objects.iter().filter_map(|(_, sort)| sort.as_ref()));
    // An actual parameter itself may name a module, but its arguments are sorts.
    sorts.extend(actual_parameters(ast).flat_map(|actual| &actual.arguments));
    plain_names(sorts)
}

/// The names without arguments in some sort expressions, at any depth. Each comes once, with its
/// first use, in written order.
pub(super) fn plain_names<'a>(
    sorts: impl IntoIterator<Item = &'a SortExpr>,
) -> Vec<(&'a str, Span)> {
    let mut names = Vec::new();
    let mut pending = Vec::from_iter(sorts);
    while let Some(sort) = pending.pop() {
        pending.extend(&sort.arguments);
        if let Some(name) = &sort.name
            && sort.arguments.is_empty()
        {
            names.push((name.as_str(), sort.span));
        }
    }

    names.sort();
    names.dedup_by_key(|(name, _)| *name);
    names.sort_by_key(|&(_, span)| span);
    names
}

/// The runs of tokens in which a module's terms stand.
pub(super) fn phrases(ast: &ast::Module) -> Vec<&[Token]> {
    let mut phrases: Vec<&[Token]> = ast.initial.iter().map(|arc| after_place(arc)).collect();
    for clause in &ast.clauses {
        phrases.extend(clause.conditions.iter().map(Vec::as_slice));
        match &clause.body {
            ClauseBody::Algebraic(tokens) => phrases.push(tokens),
            ClauseBody::Behavioural(behaviour) => {
                phrases.extend(calls_of(behaviour).map(|call| call.arguments.as_slice()));
                phrases.extend(
                    behaviour.pre.iter().chain(&behaviour.post).map(|arc| after_place(arc)),
                );
            }
        }
    }
    phrases
}

/// The tokens of the term in `place term` or `?place term`.
fn after_place(arc: &[Token]) -> &[Token] {
    let arc = if arc[0].is("?") { &arc[1..] } else { arc };
    match phrase::leading_name(arc) {
        Some((_, term)) => term,
        None => arc,
    }
}

/// The calls that an axiom synchronises with, and then its event.
fn calls_of(behaviour: &ast::Behaviour) -> impl Iterator<Item = &ast::WrittenCall> {
    behaviour.synchronisation.iter().flat_map(Synchronisation::calls).chain([&behaviour.event])
}

/// The calls in all the axioms of a module.
pub(super) fn calls(ast: &ast::Module) -> impl Iterator<Item = &ast::WrittenCall> {
    let behaviours = ast.clauses.iter().filter_map(|clause| match &clause.body {
        ClauseBody::Behavioural(behaviour) => Some(&**behaviour),
        ClauseBody::Algebraic(_) => None,
    });
    behaviours.flat_map(calls_of)
}

/// Every word that some phrases might hold, in order and each once. `a-b` gives `a`, `a-`, `a-b`,
/// `-`, `-b` and `b`.
pub(super) fn words(phrases: &[&[Token]]) -> Vec<Word> {
    let mut found = FxHashSet::default();
    for tokens in phrases {
        for start in 0..tokens.len() {
            if !matches!(tokens[start].kind, TokenKind::Text | TokenKind::Number) {
                add_words_at_start(&tokens[start..], &mut found);
            }
        }
    }

    let mut words = Vec::from_iter(found);
    words.sort();
    words
}

/// Adds each run of touching tokens that `tokens` starts with. No run goes past a bracket.
fn add_words_at_start(tokens: &[Token], found: &mut FxHashSet<Word>) {
    let mut text = String::new();
    for (position, token) in tokens.iter().enumerate().take(LONGEST_WORD) {
        let next = tokens.get(position + 1);
        text.push_str(&token.text);
        let is_applied = next.is_some_and(|next| next.opens() || next.kind != TokenKind::Symbol);
        found.insert(Word { text: text.clone(), is_applied });

        let next_continues = next.is_some_and(|next| next.glued && !next.opens() && !next.closes());
        if token.opens() || !next_continues {
            return;
        }
    }
}
