//! Joins tokens into the names that they spell, and says what each name may stand for.

use pertinent_syntax::ast::{Part, keywords};
use pertinent_syntax::{Kind, Token, phrase};
use rustc_hash::FxHashSet;

use super::mixfix::Reader;
use crate::{FunctionId, Primitive, SortId};

/// Tokens that one name can be made of.
const LONGEST_NAME: usize = 64;

const RESERVED: [&str; 7] = ["if", "then", "else", "Def", "and", "or", "not"];

/// The name of the variable for one `_`. No written name starts with `_`.
pub(super) fn wildcard(number: usize) -> String {
    format!("_{number}")
}

/// A variable's name as its author wrote it.
pub(crate) fn written(name: &str) -> &str {
    if name.starts_with('_') { "_" } else { name }
}

/// How many tokens the words at the start take, as far as hyphens join them.
fn hyphenated(tokens: &[Token]) -> usize {
    let joins = |pair: &&[Token]| {
        pair[0].is("-") && pair[0].glued && pair[1].glued && pair[1].kind == Kind::Word
    };
    if tokens[0].kind == Kind::Word {
        1 + 2 * tokens[1..].chunks_exact(2).take_while(joins).count()
    } else {
        1
    }
}

pub(super) fn lone_words(mut tokens: &[Token]) -> Vec<String> {
    let mut words = Vec::new();
    while let Some(first) = tokens.first() {
        let length = hyphenated(tokens);
        words.extend((length == 1 && first.kind == Kind::Word).then(|| first.text.clone()));
        tokens = &tokens[length..];
    }
    words
}

impl Reader<'_> {
    /// Joins the undeclared variables `old-value` and `b'`, where no other reading could make sense: no part of
    /// the first has a value of its own, and no operand follows the second.
    pub(super) fn with_new_names(
        &self,
        mut tokens: &[Token],
        lone_words: &FxHashSet<String>,
    ) -> Vec<Token> {
        let functions = |word: &str| {
            self.spec
                .functions_with(self.module, word)
                .map(|id| &self.spec.functions[id])
                .collect::<Vec<_>>()
        };
        let has_value = |token: &Token| {
            let functions = functions(&token.text);
            self.variable_sort(&token.text).is_some()
                || self.spec.static_object(self.module, &token.text).is_some()
                || functions.iter().any(|function| function.arguments.is_empty())
                || (functions.is_empty() && lone_words.contains(&token.text))
        };
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let mut length = hyphenated(&tokens[..tokens.len().min(LONGEST_NAME)]);
            if length > 1 && tokens[..length].iter().step_by(2).any(has_value) {
                joined.extend_from_slice(&tokens[..length - 1]);
                tokens = &tokens[length - 1..];
                continue;
            }
            let primes = tokens[length..]
                .iter()
                .take(LONGEST_NAME)
                .take_while(|token| token.glued && token.is("'"))
                .count();
            let no_operand = match &tokens[length + primes..] {
                [] => true,
                [sign, next, ..] if sign.is("-") => !next.glued || sign.glued,
                [next, ..] => {
                    next.kind == Kind::Symbol && !next.opens() && !next.is("@") && !next.is("#")
                }
            };
            let is_postfix = || {
                functions("'")
                    .iter()
                    .any(|function| function.notation.last() != Some(&Part::Operand))
            };
            if primes > 0 && first.kind == Kind::Word && no_operand && !is_postfix() {
                length += primes;
            }
            let name = phrase::join(&tokens[..length]);
            joined.push(Token { text: name.text, span: name.span, ..*first });
            tokens = &tokens[length..];
        }
        joined
    }

    /// Makes one token of each name such as `order[__<__]`, and of the `__+__` in `__+__(a, b)`.
    pub(super) fn with_compound_names(&self, mut tokens: &[Token]) -> Vec<Token> {
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let ahead = &tokens[..tokens.len().min(LONGEST_NAME)];
            let spelt = |end: usize| {
                ahead[..end]
                    .iter()
                    .map(|own| if own.is("__") { "__" } else { written(&own.text) })
                    .collect::<String>()
            };
            let end = if first.text.starts_with('_') {
                ahead.iter().position(|token| token.is("(") || token.is(","))
            } else {
                ahead
                    .get(1)
                    .filter(|next| next.is("["))
                    .map(|_| phrase::top_level(ahead).nth(2).unwrap_or(ahead.len()))
            };
            let name = end.map(|end| (spelt(end).trim_matches('_').to_owned(), end));
            let name = name.filter(|(name, _)| {
                !name.is_empty() && self.spec.functions_with(self.module, name).next().is_some()
            });
            let (text, length) = name.unwrap_or_else(|| (first.text.clone(), 1));
            let kind = if length == 1 { first.kind } else { Kind::Word };
            joined.push(Token {
                kind,
                text,
                span: phrase::span_of(&tokens[..length], first.span),
                ..*first
            });
            tokens = &tokens[length..];
        }
        joined
    }

    /// Joins each run of touching tokens that spells a declared name.
    pub(super) fn joined(&self, mut tokens: &[Token]) -> Vec<Token> {
        let stands_apart = |token: &Token| {
            token.kind == Kind::Text || token.opens() || token.closes() || token.is(",")
        };
        let declared = |name: &str| {
            matches!(name, "!=" | "==" | "<=" | ">=")
                || self.variable_sort(name).is_some()
                || self.spec.functions_with(self.module, name).next().is_some()
                || self.spec.static_object(self.module, name).is_some()
        };
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let touching = tokens[1..]
                .iter()
                .take(LONGEST_NAME)
                .take_while(|token| token.glued && !stands_apart(token));
            let run = if stands_apart(first) { 1 } else { 1 + touching.count() };
            // An unknown name that is applied stays whole, so that its error names all of it.
            let applied = phrase::leading_name(&tokens[..run])
                .map(|(_, rest)| run - rest.len())
                .filter(|&end| {
                    let last_is_known =
                        (1..end).any(|start| declared(&phrase::join(&tokens[start..end]).text));
                    tokens.get(end).is_some_and(|next| next.is("("))
                        && (!last_is_known
                            || self.variable_sort(&first.text).is_none()
                                && !declared(&first.text)
                                && first.text.len() > 2)
                });
            let length = (2..=run)
                .rev()
                .find(|&end| declared(&phrase::join(&tokens[..end]).text))
                .or(applied)
                .unwrap_or(1);
            let name = phrase::join(&tokens[..length]);
            let kind = if length == 1 {
                first.kind
            } else if name.text.contains(char::is_alphabetic) {
                Kind::Word
            } else {
                Kind::Symbol
            };
            joined.push(Token { kind, text: name.text, span: name.span, ..*first });
            tokens = &tokens[length..];
        }
        joined
    }

    pub(super) fn functions_opened_by(&self, token: &Token) -> Vec<FunctionId> {
        let spec = self.spec;
        let usable = |&id: &FunctionId| {
            let function = &spec.functions[id];
            let is_numeral = token.kind == Kind::Number
                && matches!(function.primitive, Some(Primitive::Numeral(_)));
            let is_equality = token.is("=")
                && function.result == spec.boolean
                && matches!(function.arguments[..], [a, b] if a == b);
            token.kind != Kind::Text
                && keywords(&function.notation).next() == Some(&token.text)
                && function.lacks.is_none()
                && !is_numeral
                && !is_equality
        };
        let all: Vec<FunctionId> =
            spec.functions_with(self.module, &token.text).filter(usable).collect();
        // A function yields to a nearer one with the same sorts: the module's own, or the project's.
        let nearness = |id: FunctionId| {
            (spec.functions[id].module == self.module, spec.in_project(spec.functions[id].span))
        };
        let nearest = all.iter().map(|&id| nearness(id)).max();
        let shadowed = |id: FunctionId| {
            let profile =
                |id: FunctionId| (&spec.functions[id].arguments, spec.functions[id].result);
            Some(nearness(id)) < nearest
                && all
                    .iter()
                    .any(|&other| profile(other) == profile(id) && nearness(other) > nearness(id))
        };
        all.iter().copied().filter(|&id| !shadowed(id)).collect()
    }

    pub(super) fn variable_sort(&self, name: &str) -> Option<SortId> {
        let used = self
            .variables
            .iter()
            .find(|variable| variable.name == name)
            .map(|variable| variable.sort);
        used.or_else(|| self.spec.scope(self.module).variables.get(name).copied())
    }

    pub(super) fn may_be_new_variable(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        token.kind == Kind::Word
            && !self.is_casl()
            && !RESERVED.contains(&token.text.as_str())
            && self.variable_sort(&token.text).is_none()
            && self.spec.static_object(self.module, &token.text).is_none()
            && self.opens[at]
                .iter()
                .all(|&function| self.spec.functions[function].notation.len() > 1)
    }
}
