//! Cuts ranges of a phrase's tokens at brackets, separators and operators, with no regard to sorts.
//!
//! A *group* is one token or, if that opens a bracket, all the tokens up to and including its
//! closing bracket. The *top level* of a range is the first position of each of its groups.

use pertinent_syntax::{Span, TokenKind, phrase};

use super::mixfix::MixfixParser;
use super::precedence::{self, BindingPower, Grouping};

/// A range with more groups than this is *long*, and is split only at its loosest operators. Trying
/// every split takes cubic time, which is affordable up to about this size.
pub(super) const LONG: usize = 48;

/// The positions of some tokens, from `start` up to but not including `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TokenRange {
    pub start: usize,
    pub end: usize,
}

impl TokenRange {
    pub(super) fn new(start: usize, end: usize) -> TokenRange {
        TokenRange { start, end }
    }

    pub(super) fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub(super) fn len(self) -> usize {
        self.end - self.start
    }

    pub(super) fn positions(self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    /// The part of the range before a position.
    pub(super) fn before(self, position: usize) -> TokenRange {
        TokenRange { end: position, ..self }
    }

    /// The part of the range after a position.
    pub(super) fn after(self, position: usize) -> TokenRange {
        TokenRange { start: position + 1, ..self }
    }

    pub(super) fn without_first(self) -> TokenRange {
        self.after(self.start)
    }

    /// The range without its first and last tokens, which are a pair of brackets.
    pub(super) fn without_brackets(self) -> TokenRange {
        TokenRange { start: self.start + 1, end: self.end - 1 }
    }
}

impl<'a> MixfixParser<'a> {
    /// The range of the whole phrase.
    pub(super) fn whole(&self) -> TokenRange {
        TokenRange::new(0, self.tokens.len())
    }

    pub(super) fn span_of(&self, range: TokenRange) -> Span {
        phrase::span_of(&self.tokens[range.positions()], self.span)
    }

    /// The positions in a range that no bracket encloses.
    pub(super) fn top_level(&self, range: TokenRange) -> impl Iterator<Item = usize> + use<'_, 'a> {
        std::iter::successors(Some(range.start), |&position| self.group_ends.get(position).copied())
            .take_while(move |&position| position < range.end)
    }

    /// The positions of a word or a symbol at the top level of a range.
    pub(super) fn positions_of(
        &self,
        range: TokenRange,
        text: &str,
    ) -> impl Iterator<Item = usize> {
        self.top_level(range).filter(move |&position| self.tokens[position].is(text))
    }

    /// The group that starts at a position.
    pub(super) fn group_at(&self, position: usize) -> TokenRange {
        TokenRange::new(position, self.group_ends[position])
    }

    /// Whether a range that is not empty is one token, or one pair of brackets with its contents.
    pub(super) fn is_one_group(&self, range: TokenRange) -> bool {
        self.group_ends[range.start] == range.end
    }

    /// The ranges between the commas, if the range is one group that opens with `opener`.
    pub(super) fn elements(&self, range: TokenRange, opener: &str) -> Option<Vec<TokenRange>> {
        if range.is_empty() || !self.tokens[range.start].is(opener) || !self.is_one_group(range) {
            return None;
        }
        Some(self.split(range.without_brackets(), ","))
    }

    /// The ranges between the separators at the top level. An empty range has no pieces.
    pub(super) fn split(&self, range: TokenRange, separator: &str) -> Vec<TokenRange> {
        let mut pieces = Vec::new();
        let mut rest = range;
        for position in self.positions_of(range, separator) {
            pieces.push(rest.before(position));
            rest = rest.after(position);
        }
        if !range.is_empty() {
            pieces.push(rest);
        }
        pieces
    }

    /// The range without any outer brackets that only group. The brackets of a tuple stay.
    pub(super) fn unwrapped(&self, mut range: TokenRange) -> TokenRange {
        while let Some(&[inner]) = self.elements(range, "(").as_deref() {
            range = inner;
        }
        range
    }

    /// The arguments, if the range is `name (a, b)`.
    pub(super) fn call_arguments(&self, range: TokenRange) -> Option<Vec<TokenRange>> {
        let arguments = self.elements(range.without_first(), "(")?;
        if self.tokens[range.start].opens() { None } else { Some(arguments) }
    }

    /// The three parts, if the range is `if .. then .. else ..`.
    pub(super) fn conditional(&self, range: TokenRange) -> Option<[TokenRange; 3]> {
        if !self.tokens[range.start].is("if") {
            return None;
        }
        let then = self.partner_of_if(range, "then")?;
        let otherwise = self.partner_of_if(range, "else")?;
        if otherwise < then {
            return None;
        }
        Some([
            range.without_first().before(then),
            range.after(then).before(otherwise),
            range.after(otherwise),
        ])
    }

    /// The position of the `then` or `else` that belongs to the `if` which the range starts with.
    fn partner_of_if(&self, range: TokenRange, keyword: &str) -> Option<usize> {
        let mut open_ifs = 0;
        for position in self.top_level(range) {
            if self.tokens[position].is("if") {
                open_ifs += 1;
            } else if self.tokens[position].is(keyword) {
                open_ifs -= 1;
            }
            if open_ifs == 0 {
                return Some(position);
            }
        }
        None
    }

    /// How the token at a position binds, if it is an infix operator whose precedence is known.
    fn infix_power(&self, position: usize) -> Option<BindingPower> {
        let token = &self.tokens[position];
        if token.kind == TokenKind::Text {
            return None;
        }
        precedence::infix(&token.text, self.fixities)
    }

    /// Whether the token at a position can be the last of an operand. If not, a `-` after it is a
    /// prefix.
    fn can_end_operand(&self, position: usize) -> bool {
        let token = &self.tokens[position];
        token.closes() || (self.infix_power(position).is_none() && !token.is("not"))
    }

    /// The positions of the loosest infix operators of a range, among those whose precedence is
    /// known. An `if` takes all that follows it, so the search ends there.
    pub(super) fn loosest_operators(&self, range: TokenRange) -> Vec<usize> {
        let mut operators = Vec::new();
        for position in self.top_level(range) {
            if self.tokens[position].is("if") {
                break;
            }
            if position > range.start
                && self.can_end_operand(position - 1)
                && let Some(power) = self.infix_power(position)
            {
                operators.push((power.left, position));
            }
        }

        let lowest = operators.iter().map(|&(level, _)| level).min();
        operators.retain(|&(level, _)| Some(level) == lowest);
        operators.into_iter().map(|(_, position)| position).collect()
    }

    /// The positions at which an infix or postfix operator may split a range.
    pub(super) fn split_points(&self, range: TokenRange) -> Vec<usize> {
        let all: Vec<usize> = self.top_level(range).skip(1).take(LONG + 1).collect();
        if all.len() <= LONG {
            return all;
        }

        match self.loosest_operators(range)[..] {
            [] => self.keyword_split_points(range),
            [only] => vec![only],
            [first, .., last] => match self.infix_power(first).map(|power| power.grouping) {
                Some(Grouping::Left) => vec![last],
                _ => vec![first, last],
            },
        }
    }

    /// The split points of a long range that has no operator of known precedence: the keywords of
    /// functions, up to any `if`.
    fn keyword_split_points(&self, range: TokenRange) -> Vec<usize> {
        let mut keywords: Vec<usize> = self
            .top_level(range)
            .skip(1)
            .take_while(|&position| !self.tokens[position - 1].is("if"))
            .filter(|&position| !self.functions_at[position].is_empty())
            .collect();
        // A long chain of one operator is split near an end.
        if keywords.len() > 4 * LONG {
            keywords.drain(LONG..keywords.len() - LONG);
        }
        keywords
    }
}
