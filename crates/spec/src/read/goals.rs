//! Reads a whole phrase as what it must be: a term, an equation, or a row of arguments.

use pertinent_syntax::ast::Part;

use super::Goal;
use super::mixfix::{Form, LONG, Node, PRECEDENCE, Range, Reader, Reading, best};
use super::precedence::Binding;
use crate::{Head, SortId};

impl Reader<'_> {
    pub(super) fn read_goal(&mut self, goal: &Goal) -> Option<Reading> {
        match goal {
            Goal::Term(sort) => self.read_best(self.whole(), *sort),
            Goal::AnyTerm => self.read_any(self.whole()),
            Goal::Equation => self.equation(true).or_else(|| self.equation(false)),
            Goal::Claim => {
                self.equation(false).or_else(|| self.read_best(self.whole(), self.spec.boolean))
            }
            Goal::Row { choices, is_token, .. } => {
                let rows = choices.iter().enumerate().filter_map(|(choice, sorts)| {
                    Some(self.row(choice, sorts)?.costing(if *is_token {
                        choice as u32 * PRECEDENCE
                    } else {
                        0
                    }))
                });
                best(rows.collect::<Vec<_>>())
            }
        }
    }

    /// Splits at the `=` that leaves both sides well sorted, if `defining` with the module's function on the left.
    fn equation(&mut self, defining: bool) -> Option<Reading> {
        let (whole, boolean) = (self.unwrapped(self.whole()), self.spec.boolean);
        let mut found = Vec::new();
        for at in self
            .top_level(whole)
            .filter(|&at| at > whole.0 && self.tokens[at].is("="))
            .take(LONG)
            .collect::<Vec<_>>()
        {
            let (left, right) = (self.unwrapped((whole.0, at)), (at + 1, whole.1));
            for sort in self.common_sorts(left, right).unwrap_or_default() {
                let all = self.read(left, sort);
                if defining {
                    let is_own = |node: &Node| matches!(node.form, Form::Term(Head::Equal(sort)) if self.spec.declared_equality(self.module, sort).is_some());
                    let mut own: Vec<Reading> = all
                        .iter()
                        .copied()
                        .filter(|reading| is_own(&self.nodes[reading.node]))
                        .collect();
                    if !all.is_empty() {
                        self.applications(left, sort, true, &mut own);
                    }
                    self.readings.insert((left, sort), own.into());
                }
                found.extend(self.combine(
                    Form::Term(Head::Equal(sort)),
                    boolean,
                    whole,
                    &[(left, sort), (right, sort)],
                    Binding::CLOSED,
                ));
                self.readings.insert((left, sort), all);
            }
        }
        best(found)
    }

    fn row(&mut self, choice: usize, sorts: &[SortId]) -> Option<Reading> {
        let whole = self.whole();
        let listed = self
            .inside(whole, "(")
            .map(|inner| self.split(inner, ","))
            .filter(|items| items.len() == sorts.len());
        let mut ways: Vec<Vec<(Range, SortId)>> = Vec::new();
        match listed {
            Some(items) => ways.push(items.into_iter().zip(sorts.iter().copied()).collect()),
            None => {
                let operands = vec![Part::Operand; sorts.len()];
                self.fit(
                    &operands,
                    sorts,
                    self.unwrapped(whole),
                    None,
                    &mut Vec::new(),
                    &mut |parts| ways.push(parts.to_vec()),
                );
            }
        }
        let rows: Vec<_> = ways
            .iter()
            .filter_map(|parts| {
                self.combine(Form::Row(choice), self.spec.boolean, whole, parts, Binding::CLOSED)
            })
            .collect();
        best(rows)
    }
}
