//! Narrows down the sorts that a range of tokens might have, before it is read.
//!
//! The mixfix parser reads a range at a sort that is given from above. Where nothing gives one, as
//! for the sides of `=`, it tries each sort that is found here. The answer comes from the outermost
//! tokens alone, so it may hold sorts at which no reading exists, but it misses none.

use std::rc::Rc;

use pertinent_syntax::TokenKind;

use super::mixfix::MixfixParser;
use super::ranges::TokenRange;
use crate::{Sort, SortId, SortRole, SortShape, deep};

impl MixfixParser<'_> {
    /// Some sorts, in order, among which is that of any reading of the range. `None` means that it
    /// could have any sort, as a new variable can.
    pub(super) fn possible_sorts(&mut self, range: TokenRange) -> Option<Rc<[SortId]>> {
        if let Some(known) = self.sorts_of_ranges.get(&range) {
            return known.clone();
        }
        let sorts = deep(|| self.find_possible_sorts(range)).map(|sorts| Rc::from(distinct(sorts)));
        self.sorts_of_ranges.insert(range, sorts.clone());
        sorts
    }

    fn find_possible_sorts(&mut self, range: TokenRange) -> Option<Vec<SortId>> {
        let spec = self.spec;
        let range = self.unwrapped(range);
        if range.is_empty() || !self.spend(range.len()) {
            return Some(Vec::new());
        }

        let mut sorts = Vec::new();
        let first = &self.tokens[range.start];
        if self.is_one_group(range) && first.kind == TokenKind::Word {
            if self.may_be_new_variable(range.start) {
                return None;
            }
            // A variable hides a constant of the same name.
            if let Some(sort) = self.variable_sort(&first.text) {
                return Some(vec![sort]);
            }
            if let Some(object) = spec.static_object(self.module, &first.text) {
                sorts.push(spec.classes[spec.objects[object].class].sort);
            }
        } else if self.is_one_group(range) {
            sorts = self.literal_sorts(range.start);
        }

        for candidate in self.candidates(range) {
            sorts.push(spec.functions[candidate.function].result);
        }
        if self.top_level(range).any(|position| self.tokens[position].is_any(&["=", "!=", "Def"])) {
            sorts.push(spec.boolean);
        }
        if let Some([_, then, otherwise]) = self.conditional(range) {
            sorts.extend(self.common_sorts(then, otherwise)?);
        }
        Some(sorts)
    }

    /// The visible sorts that have a literal which starts with the token at a position.
    fn literal_sorts(&self, position: usize) -> Vec<SortId> {
        let token = &self.tokens[position];
        let has_literal: fn(&Sort) -> bool = match token.kind {
            TokenKind::Number if token.text.contains('.') => {
                |sort| sort.role == Some(SortRole::Decimal)
            }
            TokenKind::Number => |sort| sort.is_numeric() && sort.role != Some(SortRole::Character),
            TokenKind::Text => {
                |sort| matches!(sort.role, Some(SortRole::Text | SortRole::Character))
            }
            _ if token.is("(") => |sort| sort.role == Some(SortRole::Tuple),
            _ if token.opens() => |sort| matches!(sort.shape, SortShape::Chain(_)),
            _ => return Vec::new(),
        };
        let visible = self.spec.visible_sorts(self.module);
        visible.filter(|&sort| has_literal(&self.spec.sorts[sort])).collect()
    }

    /// The sorts, in order, at which two ranges might both be read. `None` means that both could
    /// have any sort.
    pub(super) fn common_sorts(
        &mut self,
        left: TokenRange,
        right: TokenRange,
    ) -> Option<Vec<SortId>> {
        match (self.possible_sorts(left), self.possible_sorts(right)) {
            (Some(left), Some(right)) => {
                let right = self.with_supersorts(&right);
                let mut common = self.with_supersorts(&left);
                common.retain(|sort| right.contains(sort));
                Some(distinct(common))
            }
            (Some(sorts), None) | (None, Some(sorts)) => Some(sorts.to_vec()),
            (None, None) => None,
        }
    }

    fn with_supersorts(&self, sorts: &[SortId]) -> Vec<SortId> {
        let mut all = sorts.to_vec();
        for &sort in sorts {
            all.extend(&self.spec.sorts[sort].supersorts);
        }
        all
    }

    /// The sort of the cheapest reading of a range, if it can be read by itself.
    pub(super) fn sort_of(&mut self, range: TokenRange) -> Option<SortId> {
        self.read_any(range).map(|reading| self.nodes[reading.node].sort)
    }
}

/// The sorts in order, each once.
fn distinct(mut sorts: Vec<SortId>) -> Vec<SortId> {
    sorts.sort();
    sorts.dedup();
    sorts
}
