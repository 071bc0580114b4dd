//! Cuts ranges of a phrase's tokens at brackets, separators and operators, with no regard to sorts.

use pertinent_syntax::{Kind, Span, phrase};

use super::mixfix::{LONG, Range, Reader};
use super::precedence::{self, Binding, Grouping, Level};

impl<'a> Reader<'a> {
    fn infix(&self, keyword: &str) -> Option<Binding> {
        precedence::infix(keyword, self.fixities)
    }

    pub(super) fn whole(&self) -> Range {
        (0, self.tokens.len())
    }

    pub(super) fn span_of(&self, (start, end): Range) -> Span {
        phrase::span_of(&self.tokens[start..end], self.span)
    }

    /// The positions in a range that no bracket encloses.
    pub(super) fn top_level(
        &self,
        (start, end): Range,
    ) -> impl Iterator<Item = usize> + use<'_, 'a> {
        std::iter::successors(Some(start), |&at| self.next.get(at).copied())
            .take_while(move |&at| at < end)
    }

    pub(super) fn group_at(&self, at: usize) -> Range {
        (at, self.next[at])
    }

    pub(super) fn inside(&self, (start, end): Range, opener: &str) -> Option<Range> {
        (start < end && self.tokens[start].is(opener) && self.next[start] == end)
            .then_some((start + 1, end.saturating_sub(1)))
    }

    pub(super) fn split(&self, range: Range, separator: &str) -> Vec<Range> {
        let cuts = self
            .top_level(range)
            .filter(|&at| self.tokens[at].is(separator))
            .chain((range.0 < range.1).then_some(range.1));
        cuts.scan(range.0, |start, at| Some((std::mem::replace(start, at + 1), at))).collect()
    }

    /// What is inside any brackets that only group.
    pub(super) fn unwrapped(&self, mut range: Range) -> Range {
        while let Some(inner) =
            self.inside(range, "(").filter(|&inner| self.split(inner, ",").len() == 1)
        {
            range = inner;
        }
        range
    }

    /// The arguments, if the range is `name (a, b)`.
    pub(super) fn call_arguments(&self, (start, end): Range) -> Option<Vec<Range>> {
        self.inside((start + 1, end), "(")
            .filter(|_| !self.tokens[start].opens())
            .map(|inner| self.split(inner, ","))
    }

    /// The three parts, if the range is `if .. then .. else ..`.
    pub(super) fn conditional(&self, range: Range) -> Option<[Range; 3]> {
        self.tokens[range.0].is("if").then_some(())?;
        let own = |word: &str| {
            let mut depth = 0;
            self.top_level(range).find(|&at| {
                depth += i32::from(self.tokens[at].is("if")) - i32::from(self.tokens[at].is(word));
                depth == 0
            })
        };
        let (then, otherwise) = (own("then")?, own("else")?);
        (then < otherwise).then_some([
            (range.0 + 1, then),
            (then + 1, otherwise),
            (otherwise + 1, range.1),
        ])
    }

    /// The positions of the loosest known infix operators of a range, up to any `if`.
    pub(super) fn loosest(&self, range: Range) -> Vec<usize> {
        let ends_operand = |at: usize| {
            let token = &self.tokens[at];
            token.closes()
                || self.infix(&token.text).is_none() && !token.is("not")
                || token.kind == Kind::Text
        };
        let operators = self.top_level(range).take_while(|&at| !self.tokens[at].is("if"));
        let operators = operators.filter(|&at| {
            at > range.0 && self.tokens[at].kind != Kind::Text && ends_operand(at - 1)
        });
        let levels: Vec<(Level, usize)> = operators
            .filter_map(|at| Some((self.infix(&self.tokens[at].text)?.left, at)))
            .collect();
        let lowest = levels.iter().map(|&(level, _)| level).min();
        levels.into_iter().filter(|&(level, _)| Some(level) == lowest).map(|(_, at)| at).collect()
    }

    /// The positions at which an infix operator may split a range.
    pub(super) fn pivots(&self, range: Range) -> Vec<usize> {
        let all: Vec<usize> = self.top_level(range).skip(1).take(LONG + 1).collect();
        if all.len() <= LONG {
            return all;
        }
        let loosest = self.loosest(range);
        let (Some(&first), Some(&last)) = (loosest.first(), loosest.last()) else {
            let before_if =
                self.top_level(range).skip(1).take_while(|&at| !self.tokens[at - 1].is("if"));
            let mut keywords: Vec<usize> =
                before_if.filter(|&at| !self.opens[at].is_empty()).collect();
            // A long chain of one operator is split near an end.
            if keywords.len() > 4 * LONG {
                keywords = [&keywords[..LONG], &keywords[keywords.len() - LONG..]].concat();
            }
            return keywords;
        };
        let mut pivots = match self.infix(&self.tokens[first].text).map(|binding| binding.grouping)
        {
            Some(Grouping::Left) => vec![last],
            _ => vec![first, last],
        };
        pivots.dedup();
        pivots
    }
}
