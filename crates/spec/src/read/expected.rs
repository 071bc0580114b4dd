//! Finds the best reading of a whole phrase as what it must be: a term, an equation, or a row of
//! arguments.
//!
//! A term needs only the mixfix parser. The `=` of an equation differs from an `=` inside a term:
//! it takes no account of precedence, so `f (x) = a and b` has `a and b` as its right side.

use pertinent_syntax::ast::NotationPart;

use super::mixfix::{MixfixParser, NodeKind, Operand, Reading, best, cost};
use super::precedence::BindingPower;
use super::ranges::{LONG, TokenRange};
use super::{Expected, ExpectedRow};
use crate::{Head, SortId};

/// What the left side of an equation may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LeftSide {
    /// It applies a function that the module declares, which the equation can then define.
    Definable,
    Any,
}

impl MixfixParser<'_> {
    /// The cheapest reading of the whole phrase, which may hold a tie.
    pub(super) fn read_as(&mut self, expected: &Expected) -> Option<Reading> {
        let whole = self.whole();
        match expected {
            Expected::Term(sort) => self.read_best(whole, *sort),
            Expected::AnyTerm => self.read_any(whole),
            // An equation that defines nothing is still read, so that the caller can say why it is
            // wrong.
            Expected::Equation => {
                self.equation(LeftSide::Definable).or_else(|| self.equation(LeftSide::Any))
            }
            Expected::Claim => {
                self.equation(LeftSide::Any).or_else(|| self.read_best(whole, self.spec.boolean))
            }
            Expected::Row(row) => self.row(row),
        }
    }

    /// Splits the phrase at the `=` that leaves both sides well sorted.
    fn equation(&mut self, left_side: LeftSide) -> Option<Reading> {
        let whole = self.unwrapped(self.whole());
        let signs: Vec<usize> =
            self.positions_of(whole, "=").filter(|&sign| sign > whole.start).take(LONG).collect();

        let mut found = Vec::new();
        for sign in signs {
            let left = self.unwrapped(whole.before(sign));
            let right = whole.after(sign);
            for sort in self.common_sorts(left, right).unwrap_or_default() {
                let operands = [Operand::new(left, sort), Operand::new(right, sort)];

                // `combine` takes its operands from the memo, so the left side's entry is narrowed
                // for this one call, and then put back.
                let all_readings = self.read(left, sort);
                if left_side == LeftSide::Definable {
                    let definable = self.definable_readings(left, sort, &all_readings);
                    self.readings.insert(operands[0], definable.into());
                }
                let kind = NodeKind::Term(Head::Equal(sort));
                found.extend(self.combine(
                    kind,
                    self.spec.boolean,
                    whole,
                    &operands,
                    BindingPower::CLOSED,
                ));
                self.readings.insert(operands[0], all_readings);
            }
        }
        best(found)
    }

    /// The readings of a range whose outermost function the module declares. `cheapest` are its
    /// readings with no such restriction.
    fn definable_readings(
        &mut self,
        range: TokenRange,
        sort: SortId,
        cheapest: &[Reading],
    ) -> Vec<Reading> {
        let mut definable = Vec::new();
        if cheapest.is_empty() {
            return definable;
        }

        // `(a = b) = c` defines the `=` that the module declares.
        for reading in cheapest {
            if let NodeKind::Term(Head::Equal(compared)) = self.nodes[reading.node].kind
                && self.spec.declared_equality(self.module, compared).is_some()
            {
                definable.push(*reading);
            }
        }
        // A cheaper reading may have pushed the module's function out, so it is looked for afresh.
        for candidate in self.candidates(range) {
            if self.spec.functions[candidate.function].module == self.module {
                self.find_applications(candidate, range, sort, &mut definable);
            }
        }
        definable
    }

    /// Reads the phrase as a row, with whichever choice of sorts is cheapest.
    fn row(&mut self, row: &ExpectedRow) -> Option<Reading> {
        let mut found = Vec::new();
        for (choice, sorts) in row.choices.iter().enumerate() {
            let Some(reading) = self.row_of_sorts(choice, sorts) else { continue };
            let lateness = if row.is_token { choice as u32 * cost::PRECEDENCE } else { 0 };
            found.push(reading.costing(lateness));
        }
        best(found)
    }

    /// Reads the phrase as one term for each sort, either as `(a, b)` or as `a b`.
    fn row_of_sorts(&mut self, choice: usize, sorts: &[SortId]) -> Option<Reading> {
        let whole = self.whole();
        let layouts = match self.elements(whole, "(") {
            Some(elements) if elements.len() == sorts.len() => vec![Operand::zip(&elements, sorts)],
            _ => {
                let side_by_side = vec![NotationPart::Operand; sorts.len()];
                self.layouts(&side_by_side, sorts, self.unwrapped(whole), None)
            }
        };

        // A row has no sort, so any will do for its node.
        let sort = self.spec.boolean;
        best(layouts.iter().filter_map(|operands| {
            self.combine(NodeKind::Row(choice), sort, whole, operands, BindingPower::CLOSED)
        }))
    }
}
