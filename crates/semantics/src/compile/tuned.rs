//! Lays out the tuned form of a function: its decision tree, with each equation's code once.
//!
//! The tree checks generators and numbers, and copies nothing: a variable is an *occurrence*, a
//! part of an argument that is read in place. What the tree cannot check, such as a repeated
//! variable or a subsort, is matched afterwards as in the literal form. An equation that fails from
//! there on leads to a tree of the later equations, which starts from what the failed left side has
//! shown.
//!
//! Consecutive equations often start with conditions on one term, as in `f (x) = 0 => ..` and
//! `f (x) = 1 => ..`. That term is evaluated once and left on the stack for the next equation,
//! which still pays the fuel for it.

use pertinent_spec::schedule::{RulePattern, RuleStep};
use pertinent_spec::{Equation, Head, SortId, Term, Value, deep};

use super::conditions::GroundCondition;
use super::tree::{DecisionTree, Demand, MatchRow};
use super::{Compiler, OutOfLine};
use crate::code::{ExitHeights, Label, Occurrence, Op, Operand};
use crate::equality::Sameness;

/// The left side of an equation, taken apart.
#[derive(Default)]
struct LeftSide<'m> {
    /// What the tree checks.
    demands: Vec<(Occurrence, Demand)>,
    /// Where the value of each variable is, as far as the tree finds it.
    variables: Vec<Option<Operand>>,
    /// The patterns that the tree cannot check, each with the value that it must match.
    unchecked: Vec<(Operand, &'m RulePattern)>,
}

impl<'m> LeftSide<'m> {
    /// Notes a pattern that makes no demand on the tree.
    fn bind(&mut self, pattern: &'m RulePattern, subject: Operand) {
        match *pattern {
            RulePattern::Bind(variable) => self.variables[variable] = Some(subject),
            _ => self.unchecked.push((subject, pattern)),
        }
    }

    /// Adds a pattern on a number. A nest of `succ` becomes a range for the tree to check.
    fn add_number(&mut self, mut pattern: &'m RulePattern, occurrence: Occurrence) {
        let mut successors = 0;
        let mut low = i64::MIN;
        while let RulePattern::Offset { offset, subtracted: false, least, inner } = pattern
            && small_constant(offset) == Some(1)
        {
            successors += 1;
            pattern = inner;
            if let Some(least) = least {
                low = low.max(least + i64::from(successors));
            }
        }

        if let RulePattern::Equal(_, term) = pattern
            && let Some(constant) = small_constant(term)
        {
            let number = i64::from(constant) + i64::from(successors);
            if number >= low {
                self.demands.push((occurrence, Demand::Between(number, number)));
                return;
            }
        }

        if successors == 0 {
            self.bind(pattern, occurrence.operand());
        } else {
            self.bind(pattern, Operand::Shifted(occurrence, -successors));
        }
        if low > i64::MIN {
            self.demands.push((occurrence, Demand::Between(low, i64::MAX)));
        }
    }
}

/// How one equation fits into the tuned form.
struct EquationLayout<'m> {
    equation: &'m Equation,
    left: LeftSide<'m>,
    /// The equations that may apply if this one fails after the tree has chosen it.
    fallbacks: Vec<MatchRow>,
    /// The equation that surely comes next, if its first condition starts with the same term.
    shares_with: Option<usize>,
    /// Where an earlier equation enters this one, with the value of the shared term on the stack.
    shared_entry: Option<Label>,
}

/// The number that a term is, if it is small enough to count on from without overflow.
fn small_constant(term: &Term) -> Option<i32> {
    let Head::Constant(Value::Small(number)) = term.head else { return None };
    number.try_into().ok()
}

/// Whether two terms of different equations are the same, given where each has its variables.
fn are_same_term(
    first: &Term,
    first_left: &LeftSide,
    second: &Term,
    second_left: &LeftSide,
) -> bool {
    first.subterms().zip(second.subterms()).all(|(a, b)| match (&a.head, &b.head) {
        (&Head::Variable(x), &Head::Variable(y)) => {
            first_left.variables[x] == second_left.variables[y]
        }
        _ => a.head == b.head && a.sort == b.sort,
    })
}

impl<'m> Compiler<'m> {
    /// Emits the tuned form of the function. Gives `None` if the tree is too large.
    pub(super) fn tuned(&mut self) -> Option<()> {
        let mut tree = DecisionTree::default();
        let mut layouts: Vec<EquationLayout> =
            self.function.equations.iter().map(|equation| self.layout(equation)).collect();
        let rows: Vec<MatchRow> = (layouts.iter().enumerate())
            .map(|(case, layout)| MatchRow { case, demands: layout.left.demands.clone() })
            .collect();
        self.link_fallbacks(&mut tree, &rows, &mut layouts)?;

        let root = tree.narrow(&rows, &[])?;
        self.subtree(&mut tree, root);

        // Where the code so far goes on. It needs no jump if that subtree is emitted next.
        let mut falls_to = None;
        while let Some((label, rows)) = tree.pending.pop() {
            let is_emitted = self.positions[label as usize].is_some();
            if is_emitted {
                continue;
            }
            if let Some(target) = falls_to.take()
                && target != label
            {
                self.ops.push(Op::Jump(target));
            }
            self.place(label);

            let Some(first) = rows.first() else {
                self.ops.push(Op::Otherwise);
                continue;
            };
            match first.demands.first() {
                Some(&(occurrence, _)) => {
                    falls_to = Some(self.switch(&mut tree, &rows, occurrence)?);
                }
                None => self.chosen_equation(&mut tree, &layouts, first.case),
            }
        }
        self.ops.extend(falls_to.map(Op::Jump));

        for OutOfLine { label, op, then } in std::mem::take(&mut self.out_of_line) {
            self.place(label);
            self.ops.extend([op, Op::Jump(then)]);
        }
        Some(())
    }

    /// Takes the left side of an equation apart. The equation is not yet linked to any other.
    fn layout(&self, equation: &'m Equation) -> EquationLayout<'m> {
        let variables = vec![None; equation.rule.slots];
        let mut left = LeftSide { variables, ..LeftSide::default() };
        let arguments = equation.rule.patterns.iter().zip(&self.function.arguments);
        for (slot, (pattern, &sort)) in (0..).zip(arguments) {
            self.take_apart(pattern, sort, Occurrence::whole(slot), &mut left);
        }
        EquationLayout {
            equation,
            left,
            fallbacks: Vec::new(),
            shares_with: None,
            shared_entry: None,
        }
    }

    /// Works out what follows each equation that can fail after the tree has chosen it. Gives
    /// `None` if the tree's budget is spent.
    fn link_fallbacks(
        &mut self,
        tree: &mut DecisionTree,
        rows: &[MatchRow],
        layouts: &mut [EquationLayout<'m>],
    ) -> Option<()> {
        for case in 0..layouts.len() {
            let layout = &layouts[case];
            if layout.left.unchecked.is_empty() && layout.equation.rule.steps.is_empty() {
                continue;
            }

            let met = layout.left.demands.iter();
            let known: Vec<_> =
                met.map(|&(occurrence, demand)| (occurrence, Some(demand))).collect();
            let fallbacks = tree.narrow(&rows[case + 1..], &known)?;
            if let Some(next) = fallbacks.first()
                && next.demands.is_empty()
                && self.can_share(layout, &layouts[next.case])
            {
                layouts[case].shares_with = Some(next.case);
                layouts[next.case].shared_entry = Some(self.label());
            }
            layouts[case].fallbacks = fallbacks;
        }
        Some(())
    }

    /// Adds to `left` the pattern for the value of `sort` at `occurrence`.
    fn take_apart(
        &self,
        pattern: &'m RulePattern,
        sort: SortId,
        occurrence: Occurrence,
        left: &mut LeftSide<'m>,
    ) {
        // A pattern may be too deep or too wide for its parts to have occurrences.
        if let RulePattern::Construct(generator, parts) = pattern
            && occurrence.part(parts.len().saturating_sub(1)).is_some()
        {
            left.demands.push((occurrence, Demand::Generator(*generator)));
            let sorts = &self.spec.functions[*generator].arguments;
            let occurrences = (0..).map_while(|index| occurrence.part(index));
            for ((part, &sort), occurrence) in parts.iter().zip(sorts).zip(occurrences) {
                deep(|| self.take_apart(part, sort, occurrence, left));
            }
        } else if self.spec.subsorts(sort).all(|sort| self.spec.sorts[sort].is_numeric()) {
            left.add_number(pattern, occurrence);
        } else {
            left.bind(pattern, occurrence.operand());
        }
    }

    /// The condition that an equation starts with, once the tree has chosen the equation.
    fn first_condition(&self, layout: &EquationLayout<'m>) -> Option<GroundCondition<'m>> {
        match layout.equation.rule.steps.first() {
            Some(RuleStep::Test { condition, .. }) if layout.left.unchecked.is_empty() => {
                Some(self.ground_condition(condition, true))
            }
            _ => None,
        }
    }

    /// Whether the first conditions of two equations start with one term that is worth sharing.
    fn can_share(&self, earlier: &EquationLayout<'m>, later: &EquationLayout<'m>) -> bool {
        // Each comparison of fractions is counted, and may be made to fall differently.
        if self.model.has_fractions() {
            return false;
        }
        let (Some(first), Some(second)) =
            (self.first_condition(earlier), self.first_condition(later))
        else {
            return false;
        };

        let mut functions = first.left.subterms().filter_map(Term::function);
        let applies_equations = functions.any(|id| !self.spec.functions[id].equations.is_empty());
        // All the fuel that the first condition takes is paid again, so its right side must be
        // free.
        let is_free = |right: &Term| matches!(right.head, Head::Constant(_) | Head::Variable(_));
        applies_equations
            && first.right.is_none_or(is_free)
            && are_same_term(first.left, &earlier.left, second.left, &later.left)
    }

    /// Emits the equation at position `case`, whose demands the tree has found to be met.
    fn chosen_equation(
        &mut self,
        tree: &mut DecisionTree,
        layouts: &[EquationLayout<'m>],
        case: usize,
    ) {
        let layout = &layouts[case];
        self.variables = layout.left.variables.clone();
        self.height = self.arity();
        let next = self.subtree(tree, layout.fallbacks.clone());

        for (subject, pattern) in &layout.left.unchecked {
            let slot = if let Operand::Copy(slot) = *subject {
                slot
            } else {
                self.ops.push(Op::Push(subject.clone()));
                self.claim(1)
            };
            self.pattern(pattern, slot, Sameness::Identity, next);
        }

        let mut steps = &layout.equation.rule.steps[..];
        let shares_a_term = layout.shares_with.is_some() || layout.shared_entry.is_some();
        if shares_a_term && let Some(condition) = self.first_condition(layout) {
            self.shared_condition(&condition, layouts, case, next);
            steps = &steps[1..];
        }
        self.conclude(case, layout.equation, steps, next);
    }

    /// Emits the first condition of an equation that shares its left term with a neighbour. `next`
    /// is the tree of the later equations.
    fn shared_condition(
        &mut self,
        condition: &GroundCondition,
        layouts: &[EquationLayout<'m>],
        case: usize,
        next: Label,
    ) {
        // The two slots after the arguments hold the fuel before the term, and the term's value.
        let arity = self.arity();
        self.ops.push(Op::Metered(case));
        self.claim(1);
        self.term(condition.left);
        if let Some(entry) = layouts[case].shared_entry {
            self.place(entry);
        }

        let mut otherwise = next;
        let mut heights = ExitHeights { passed: arity, failed: arity };
        if let Some(later) = layouts[case].shares_with
            && let Some(entry) = layouts[later].shared_entry
        {
            otherwise = self.label();
            heights.failed = arity + 2;
            self.out_of_line.push(OutOfLine { label: otherwise, op: Op::Again(next), then: entry });
        }
        self.test(condition, Operand::Copy(arity + 1), otherwise, heights);
    }
}
