//! Joins tokens into the names that they spell, and says what each name may stand for.
//!
//! The lexer makes three tokens of `get-balance`, since it cannot know whether that is a name or a
//! subtraction. Here the declarations are known. A run of touching tokens becomes one token if it
//! spells a declared name, or if it can only be a new variable.

use pertinent_syntax::ast::{NotationPart, keywords};
use pertinent_syntax::{Token, TokenKind, phrase};
use rustc_hash::FxHashSet;

use super::mixfix::MixfixParser;
use crate::{FunctionId, Primitive, SortId};

/// The most tokens that one name can be made of. Every shorter run is tried too, so this keeps a
/// long run of touching symbols from taking quadratic time.
const LONGEST_NAME: usize = 64;

/// The words that are never a variable.
const RESERVED: [&str; 7] = ["if", "then", "else", "Def", "and", "or", "not"];

/// The name of the variable for one `_`. No written name starts with `_`.
pub(super) fn wildcard(number: usize) -> String {
    format!("_{number}")
}

/// A variable's name as its author wrote it, which is `_` for a wildcard.
pub(crate) fn written(name: &str) -> &str {
    if name.starts_with('_') { "_" } else { name }
}

/// How many tokens the first word takes, together with the words that hyphens join to it. Any other
/// first token counts as 1.
fn hyphenated_length(tokens: &[Token]) -> usize {
    let mut length = 1;
    while tokens[0].kind == TokenKind::Word
        && let [hyphen, word, ..] = &tokens[length..]
        && hyphen.is("-")
        && hyphen.glued
        && word.glued
        && word.kind == TokenKind::Word
    {
        length += 2;
    }
    length
}

/// The words that no hyphen joins to another.
pub(super) fn lone_words(mut tokens: &[Token]) -> Vec<String> {
    let mut words = Vec::new();
    while let Some(first) = tokens.first() {
        let length = hyphenated_length(tokens);
        if length == 1 && first.kind == TokenKind::Word {
            words.push(first.text.clone());
        }
        tokens = &tokens[length..];
    }
    words
}

/// Whether a token is never part of a longer name.
fn stands_apart(token: &Token) -> bool {
    token.kind == TokenKind::Text || token.opens() || token.closes() || token.is(",")
}

/// Whether the tokens after a `'` start with an operand, which would make the `'` an infix
/// operator.
fn starts_operand(tokens: &[Token]) -> bool {
    match tokens {
        [] => false,
        // `x' -1` has a negative operand, and `x' - 1` and `x'-1` are subtractions.
        [minus, next, ..] if minus.is("-") => next.glued && !minus.glued,
        [next, ..] => next.kind != TokenKind::Symbol || next.opens() || next.is_any(&["@", "#"]),
    }
}

impl MixfixParser<'_> {
    /// The tokens of a phrase, with one token for each name. `lone_words` are the words of the
    /// clause that stand somewhere without a hyphen.
    pub(super) fn join_names(
        &self,
        tokens: &[Token],
        lone_words: &FxHashSet<String>,
    ) -> Vec<Token> {
        if self.is_casl() {
            self.join_declared_names(&self.join_compound_names(tokens))
        } else {
            self.join_new_variables(&self.join_declared_names(tokens), lone_words)
        }
    }

    fn is_keyword(&self, word: &str) -> bool {
        self.spec.functions_with(self.module, word).next().is_some()
    }

    fn is_variable_or_object(&self, name: &str) -> bool {
        self.variable_sort(name).is_some() || self.spec.static_object(self.module, name).is_some()
    }

    fn is_declared(&self, name: &str) -> bool {
        // `==` is joined only so that an error can name it.
        matches!(name, "!=" | "==" | "<=" | ">=")
            || self.is_variable_or_object(name)
            || self.is_keyword(name)
    }

    /// Joins each run of touching tokens that spells a declared name, the longest first.
    fn join_declared_names(&self, mut tokens: &[Token]) -> Vec<Token> {
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let touching = tokens[1..]
                .iter()
                .take(LONGEST_NAME)
                .take_while(|token| token.glued && !stands_apart(token));
            let run = if stands_apart(first) { 1 } else { 1 + touching.count() };

            let declared =
                (2..=run).rev().find(|&end| self.is_declared(&phrase::join(&tokens[..end]).text));
            let length =
                declared.or_else(|| self.unknown_function_length(tokens, run)).unwrap_or(1);

            let name = phrase::join(&tokens[..length]);
            let kind = if length == 1 {
                first.kind
            } else if name.text.contains(char::is_alphabetic) {
                TokenKind::Word
            } else {
                TokenKind::Symbol
            };
            joined.push(Token { kind, text: name.text, span: name.span, ..*first });
            tokens = &tokens[length..];
        }
        joined
    }

    /// The length of an undeclared name, among the first `run` tokens, that is applied to brackets.
    /// It stays whole, so that its error names all of it.
    fn unknown_function_length(&self, tokens: &[Token], run: usize) -> Option<usize> {
        let (_, rest) = phrase::leading_name(&tokens[..run])?;
        let length = run - rest.len();
        if !phrase::starts_with(&tokens[length..], "(") {
            return None;
        }

        // `n-size (l)` is a subtraction, if it ends with a declared name and starts with a value. A
        // word of one or two letters is taken for a variable.
        let ends_with_declared =
            (1..length).any(|start| self.is_declared(&phrase::join(&tokens[start..length]).text));
        let starts_with_value = self.is_declared(&tokens[0].text) || tokens[0].text.len() <= 2;
        if ends_with_declared && starts_with_value { None } else { Some(length) }
    }

    /// Joins the undeclared variables `old-value` and `b'`, where no other reading could make
    /// sense: no word of the first has a value by itself, and no operand follows the second.
    fn join_new_variables(
        &self,
        mut tokens: &[Token],
        lone_words: &FxHashSet<String>,
    ) -> Vec<Token> {
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let mut length = hyphenated_length(&tokens[..tokens.len().min(LONGEST_NAME)]);
            let mut words = tokens[..length].iter().step_by(2);
            if length > 1 && words.any(|word| self.has_value(&word.text, lone_words)) {
                // The hyphens are subtractions. The last word is looked at again, since it may have
                // primes.
                joined.extend_from_slice(&tokens[..length - 1]);
                tokens = &tokens[length - 1..];
                continue;
            }

            if first.kind == TokenKind::Word {
                length += self.primes_in_name(&tokens[length..]);
            }
            let name = phrase::join(&tokens[..length]);
            joined.push(Token { text: name.text, span: name.span, ..*first });
            tokens = &tokens[length..];
        }
        joined
    }

    /// Whether a word is a term by itself: a variable, an object or a constant. An undeclared word
    /// is a variable if it stands alone somewhere in the clause.
    fn has_value(&self, word: &str, lone_words: &FxHashSet<String>) -> bool {
        if self.is_variable_or_object(word) {
            return true;
        }
        if !self.is_keyword(word) {
            return lone_words.contains(word);
        }
        let mut functions = self.spec.functions_with(self.module, word);
        functions.any(|function| self.spec.functions[function].arguments.is_empty())
    }

    /// How many `'` at the start of `rest` belong to the word before them, and are not operators.
    fn primes_in_name(&self, rest: &[Token]) -> usize {
        let primes =
            rest.iter().take(LONGEST_NAME).take_while(|token| token.glued && token.is("'")).count();
        if primes == 0 || starts_operand(&rest[primes..]) {
            return 0;
        }
        let is_postfix = |function: FunctionId| {
            self.spec.functions[function].notation.last() != Some(&NotationPart::Operand)
        };
        if self.spec.functions_with(self.module, "'").any(is_postfix) { 0 } else { primes }
    }

    /// Makes one token of each CASL name such as `order[__<__]`, and of the `__+__` in
    /// `__+__(a, b)`.
    fn join_compound_names(&self, mut tokens: &[Token]) -> Vec<Token> {
        let mut joined = Vec::with_capacity(tokens.len());
        while let Some(first) = tokens.first() {
            let compound = self.compound_name(&tokens[..tokens.len().min(LONGEST_NAME)]);
            let (text, length) = compound.unwrap_or_else(|| (first.text.clone(), 1));
            let kind = if length == 1 { first.kind } else { TokenKind::Word };
            let span = phrase::span_of(&tokens[..length], first.span);
            joined.push(Token { kind, text, span, ..*first });
            tokens = &tokens[length..];
        }
        joined
    }

    /// The keyword and the number of tokens of the compound name that the tokens start with, if
    /// that is declared.
    fn compound_name(&self, tokens: &[Token]) -> Option<(String, usize)> {
        let length = if tokens[0].text.starts_with('_') {
            tokens.iter().position(|token| token.is_any(&["(", ","]))?
        } else if phrase::starts_with(&tokens[1..], "[") {
            let (components, _) = phrase::split_first_group(&tokens[1..]);
            1 + components.len()
        } else {
            return None;
        };

        let spelt: String = tokens[..length]
            .iter()
            .map(|token| if token.is("__") { "__" } else { written(&token.text) })
            .collect();
        let keyword = spelt.trim_matches('_');
        if keyword.is_empty() || !self.is_keyword(keyword) {
            return None;
        }
        Some((keyword.to_owned(), length))
    }

    /// The functions whose first keyword a token is.
    pub(super) fn functions_opened_by(&self, token: &Token) -> Vec<FunctionId> {
        if token.kind == TokenKind::Text {
            return Vec::new();
        }
        let spec = self.spec;
        let all: Vec<FunctionId> = spec
            .functions_with(self.module, &token.text)
            .filter(|&function| self.can_open(token, function))
            .collect();

        // A function yields to a nearer one with the same sorts: first the module's, then the
        // project's, and last the library's.
        let nearness = |id: FunctionId| {
            (spec.functions[id].module == self.module, spec.in_project(spec.functions[id].span))
        };
        let profile = |id: FunctionId| (&spec.functions[id].arguments, spec.functions[id].result);
        let nearest = all.iter().map(|&id| nearness(id)).max();
        let is_shadowed = |id: FunctionId| {
            // The first test spares the search when all the functions are equally near.
            Some(nearness(id)) < nearest
                && all
                    .iter()
                    .any(|&rival| profile(rival) == profile(id) && nearness(rival) > nearness(id))
        };
        all.iter().copied().filter(|&id| !is_shadowed(id)).collect()
    }

    /// Whether a token is read as the first keyword of a function that has it among its keywords.
    fn can_open(&self, token: &Token, function: FunctionId) -> bool {
        let function = &self.spec.functions[function];
        // Numerals and `=` have built-in readings, which a declared one would tie with.
        let is_numeral = token.kind == TokenKind::Number
            && matches!(function.primitive, Some(Primitive::Numeral(_)));
        let is_equality = token.is("=")
            && function.result == self.spec.boolean
            && matches!(function.arguments[..], [left, right] if left == right);

        keywords(&function.notation).next() == Some(&token.text)
            && function.lacks.is_none()
            && !is_numeral
            && !is_equality
    }

    /// The sort of a variable that is known already, or that the module declares.
    pub(super) fn variable_sort(&self, name: &str) -> Option<SortId> {
        match self.variables.iter().find(|variable| variable.name == name) {
            Some(variable) => Some(variable.sort),
            None => self.spec.scope(self.module).variables.get(name).copied(),
        }
    }

    /// Whether the token at a position could be a variable that nothing declares. It may be named
    /// like a function, but not like a constant. CASL declares all its variables.
    pub(super) fn may_be_new_variable(&self, position: usize) -> bool {
        let token = &self.tokens[position];
        let is_constant =
            |&function: &FunctionId| self.spec.functions[function].notation.len() <= 1;
        token.kind == TokenKind::Word
            && !self.is_casl()
            && !RESERVED.contains(&token.text.as_str())
            && !self.is_variable_or_object(&token.text)
            && !self.functions_at[position].iter().any(is_constant)
    }

    /// Whether the token at a position can be nothing but a new variable.
    pub(super) fn is_unknown_word(&self, position: usize) -> bool {
        self.may_be_new_variable(position) && self.functions_at[position].is_empty()
    }
}
