//! The readings of literals: numerals, strings, tuples and collections.
//!
//! One literal can have many sorts: `3` is a `natural`, an `integer` or a `decimal`. Each of those
//! has a *rank*, and the sort of lowest rank is the literal's default. A rank adds to the cost of a
//! reading only once defaults apply, so the context has the first say.

use pertinent_syntax::{Token, TokenKind};

use super::mixfix::{MixfixParser, NodeKind, Operand, Reading, cost};
use super::precedence::BindingPower;
use super::ranges::TokenRange;
use crate::{Chain, Head, Sort, SortId, SortRole, SortShape};

/// How some tokens would be a literal of one sort.
struct Literal {
    kind: NodeKind,
    /// The components of a tuple, or the parts of each item of a collection.
    parts: Vec<Operand>,
    rank: u32,
}

impl Literal {
    fn atomic(kind: NodeKind, rank: u32) -> Literal {
        Literal { kind, parts: Vec::new(), rank }
    }
}

impl MixfixParser<'_> {
    /// Reads one token, or one pair of brackets, as a literal of exactly this sort.
    pub(super) fn literal(&mut self, range: TokenRange, sort: SortId) -> Option<Reading> {
        let Literal { kind, parts, rank } = self.literal_at_sort(range, &self.spec.sorts[sort])?;

        let mut extra_cost = self.width_cost(sort);
        if self.applies_defaults {
            extra_cost += rank * cost::DEFAULT;
        }
        // A declared notation such as `[]` wins over the literal that is spelt like it.
        if matches!(kind, NodeKind::Collection) {
            extra_cost += cost::COERCION;
        }
        Some(self.combine(kind, sort, range, &parts, BindingPower::CLOSED)?.costing(extra_cost))
    }

    fn literal_at_sort(&self, range: TokenRange, sort: &Sort) -> Option<Literal> {
        let token = &self.tokens[range.start];
        match (token.kind, sort.role, sort.shape) {
            (TokenKind::Text, Some(SortRole::Text), _) => Some(Literal::atomic(NodeKind::Text, 0)),
            (TokenKind::Text, Some(SortRole::Character), _) if token.text.chars().count() == 1 => {
                Some(Literal::atomic(NodeKind::Text, 1))
            }
            (TokenKind::Number, ..) if has_numeral(sort, token) => {
                Some(Literal::atomic(NodeKind::Numeral, self.numeral_rank(sort)))
            }
            (_, Some(SortRole::Tuple), _) => self.tuple_literal(range, sort),
            (_, _, SortShape::Chain(chain)) => self.collection_literal(range, sort, chain),
            _ => None,
        }
    }

    /// A numeral is a `natural` first, then an `integer`, then of another sort of whole numbers,
    /// and last a `decimal`. Within each, a sort of the project comes before the library's.
    fn numeral_rank(&self, sort: &Sort) -> u32 {
        let preference = match sort.name.as_str() {
            _ if sort.role == Some(SortRole::Decimal) => 3,
            "natural" => 0,
            "integer" => 1,
            _ => 2,
        };
        if self.spec.in_project(sort.span) { 2 * preference } else { 2 * preference + 1 }
    }

    /// Matches `(a, b)` with a sort of tuples.
    fn tuple_literal(&self, range: TokenRange, sort: &Sort) -> Option<Literal> {
        let generator = *sort.generators.first()?;
        let components = self.elements(range, "(")?;
        let component_sorts = &self.spec.functions[generator].arguments;
        if components.len() != component_sorts.len() {
            return None;
        }
        let parts = Operand::zip(&components, component_sorts);
        Some(Literal { kind: NodeKind::Term(Head::Apply(generator)), parts, rank: 0 })
    }

    /// Matches `[a, b]`, `{a, b}` or `{k: v}` with a sort that is like a list.
    fn collection_literal(&self, range: TokenRange, sort: &Sort, chain: Chain) -> Option<Literal> {
        let part_sorts = self.spec.item_sorts(chain);
        let opener = if sort.is_unordered() { "{" } else { "[" };

        let mut parts = Vec::new();
        for item in self.elements(range, opener)? {
            let pieces = if part_sorts.len() > 1 { self.split(item, ":") } else { vec![item] };
            if pieces.len() != part_sorts.len() {
                return None;
            }
            parts.extend(Operand::zip(&pieces, part_sorts));
        }

        // Braces make a set before a bag, and square brackets make a list before a string.
        let rank = if matches!(sort.role, Some(SortRole::Bag | SortRole::Text)) { 1 } else { 0 };
        Some(Literal { kind: NodeKind::Collection, parts, rank })
    }
}

/// Whether a sort has the number that a numeral spells.
fn has_numeral(sort: &Sort, numeral: &Token) -> bool {
    match (sort.role, sort.shape) {
        (Some(SortRole::Decimal), _) => true,
        (Some(SortRole::Character), _) => false,
        (_, SortShape::Numeric { least }) if !numeral.text.contains('.') => {
            match (least, numeral.text.parse::<i64>()) {
                (Some(least), Ok(number)) => number >= least,
                // A numeral that is too large for an `i64` is above any least number.
                _ => true,
            }
        }
        _ => false,
    }
}
