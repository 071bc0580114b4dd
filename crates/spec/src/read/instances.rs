//! Guesses which instances of the library's generic sorts an unreadable phrase needs.
//!
//! `[1, 2]` has a reading only if the sort `list (natural)` exists, and an instance exists only
//! once something mentions it. So when a phrase fails, its brackets and operations are searched for
//! sorts to instantiate. A wrong guess is harmless: the phrase fails again, and its error is then
//! reported.

use super::mixfix::MixfixParser;
use super::ranges::TokenRange;
use crate::{SortId, SortShape};

/// An instance that a phrase may need.
pub(super) enum WantedInstance {
    /// The name of a generic sort, such as `list`, and its actual sorts.
    Generic(&'static str, Vec<SortId>),
    Tuple(Vec<SortId>),
}

/// How many items of one literal, or tokens of one phrase, are looked at for their sorts. The first
/// few nearly always tell, and a literal may have thousands.
const SAMPLED: usize = 32;

impl MixfixParser<'_> {
    /// The library instances that the phrase would need, if nothing else declares their sorts.
    pub(super) fn wanted_instances(&mut self) -> Vec<WantedInstance> {
        self.applies_defaults = true;

        // In `x in [1, 2]`, the numerals may have the sort of `x`. `None` leaves them their
        // default.
        let mut numeral_sorts = vec![None];
        for token in &self.tokens {
            if let Some(sort) = self.variable_sort(&token.text)
                && self.spec.sorts[sort].is_numeric()
            {
                numeral_sorts.push(Some(sort));
            }
        }
        numeral_sorts.sort();
        numeral_sorts.dedup();

        let mut wanted = Vec::new();
        for preferred in numeral_sorts {
            for position in 0..self.tokens.len() {
                if self.tokens[position].opens() {
                    wanted.extend(self.instance_for_brackets(position, preferred));
                }
            }
        }
        if wanted.is_empty() {
            wanted.extend(self.instance_for_operation());
        }
        wanted
    }

    /// The instance that the brackets at a position call for, as a literal or as the argument of a
    /// conversion. Their items have the `preferred` sort if they can.
    fn instance_for_brackets(
        &mut self,
        position: usize,
        preferred: Option<SortId>,
    ) -> Option<WantedInstance> {
        let items = self.split(self.group_at(position).without_brackets(), ",");
        let parts_per_item = self.split(*items.first()?, ":").len();
        let word_before = self.tokens[..position].last().map_or("", |token| token.text.as_str());

        let (generic, is_conversion) = match (self.tokens[position].text.as_str(), word_before) {
            ("[", _) => ("list", false),
            ("{", _) if parts_per_item == 2 => ("map", false),
            ("{", _) => ("set", false),
            (_, "to-set") => ("set", true),
            (_, "to-bag") => ("bag", true),
            (_, "to-map") => ("map", true),
            _ => {
                let takes_tuple = matches!(word_before, "pair" | "first" | "second" | "some");
                if items.len() < 2 || (self.holds_arguments(position) && !takes_tuple) {
                    return None;
                }
                let components =
                    items.into_iter().map(|item| self.sort_of(item)).collect::<Option<_>>()?;
                return Some(WantedInstance::Tuple(components));
            }
        };

        let part_sorts = self.part_sorts(&items, parts_per_item, preferred)?;
        let spec = self.spec;
        let actuals = match spec.sorts[*part_sorts.first()?].shape {
            // `to-map` takes a list of pairs, whose components are the key and the value.
            SortShape::Chain(list) if is_conversion && generic == "map" => {
                let pair = *spec.sorts[spec.item_sorts(list)[0]].generators.first()?;
                spec.functions[pair].arguments.clone()
            }
            SortShape::Chain(list) if is_conversion => spec.item_sorts(list).to_vec(),
            _ => part_sorts,
        };
        Some(WantedInstance::Generic(generic, actuals))
    }

    /// Whether the bracket at a position follows a name that may be a function, so that it holds
    /// arguments and not a tuple.
    fn holds_arguments(&self, bracket: usize) -> bool {
        let Some(name) = bracket.checked_sub(1) else { return false };
        if self.tokens[name].opens() {
            return false;
        }
        let is_prefix_function = self.functions_at[name]
            .iter()
            .any(|&function| !self.spec.functions[function].starts_with_operand());
        is_prefix_function || self.is_unknown_word(name)
    }

    /// A sort for each part of some items: for their keys and their values if they are written
    /// `k: v`.
    fn part_sorts(
        &mut self,
        items: &[TokenRange],
        parts_per_item: usize,
        preferred: Option<SortId>,
    ) -> Option<Vec<SortId>> {
        let rows: Vec<Vec<TokenRange>> =
            items.iter().take(SAMPLED).map(|&item| self.split(item, ":")).collect();

        let mut sorts = Vec::new();
        for index in 0..parts_per_item {
            let column: Vec<TokenRange> =
                rows.iter().filter_map(|row| row.get(index).copied()).collect();
            sorts.push(self.shared_sort(&column, preferred)?);
        }
        Some(sorts)
    }

    /// A sort at which all the terms can be read. Failing that, it is the sort of the first that
    /// can be read, whose instance may let the others be read.
    fn shared_sort(&mut self, terms: &[TokenRange], preferred: Option<SortId>) -> Option<SortId> {
        let spec = self.spec;
        let found: Vec<SortId> = terms.iter().filter_map(|&term| self.sort_of(term)).collect();
        let first = *found.first()?;

        let wider = found.iter().flat_map(|&sort| &spec.sorts[sort].supersorts);
        for &sort in preferred.iter().chain(&found).chain(wider) {
            if terms.iter().all(|&term| self.read_best(term, sort).is_some()) {
                return Some(sort);
            }
        }
        Some(first)
    }

    /// The instance for a phrase such as `some 3`, `x ' []` or `add ({}, 1)`, where no literal has
    /// an item. It is on the sorts of the first operands that can be read.
    fn instance_for_operation(&mut self) -> Option<WantedInstance> {
        let mentions = |words: &[&str]| self.tokens.iter().any(|token| token.is_any(words));
        let (generic, arity) = if mentions(&["some", "none"]) {
            ("option", 1)
        } else if mentions(&["{"]) && mentions(&["put", "get", "get-or", "find"]) {
            ("map", 2)
        } else if mentions(&["{"]) {
            ("set", 1)
        } else if mentions(&["[", "repeat"]) {
            ("list", 1)
        } else {
            return None;
        };

        let after_some =
            (1..self.tokens.len()).find(|&position| self.tokens[position - 1].is("some"));
        let mut actuals = Vec::new();
        for position in (after_some.unwrap_or(0)..self.tokens.len()).take(SAMPLED) {
            actuals.extend(self.sort_of(self.group_at(position)));
            if actuals.len() == arity {
                return Some(WantedInstance::Generic(generic, actuals));
            }
        }
        None
    }
}
