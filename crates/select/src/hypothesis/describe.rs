//! Says what a subdomain is in the specification's terms, as in `20 > v1 & 20 - v1 = v2`.
//!
//! A subdomain of a *form*, which is a formula with variables, is known by its *label*: the choices
//! of axioms that its events make. Its values are those of its *worlds*, each of which is one
//! symbolic path. A *preamble* is the calls that come before the form, to build its objects.

use pertinent_semantics::Call;
use pertinent_semantics::symbolic::{ComparisonFact, Sym};
use pertinent_solver::{Linear, Var};
use pertinent_spec::{MethodId, SortId, SortRole, Spec, Value, Variable, decimal, deep};

use super::counts::EQUAL;
use super::decompose::{Choice, SubdomainLabel, World};
use super::form::Form;
use crate::coverage::axiom_name;

/// How many worlds of one subdomain are spelt out. More would not make a readable line.
const MAX_ALTERNATIVES: usize = 4;

/// The condition that a subdomain puts on the form's variables. The arguments of the preamble are
/// called `p0`, `p1`, and so on.
pub(super) fn subdomain(
    spec: &Spec,
    form: &Form,
    preamble: &[Call<Sym>],
    worlds: &[World],
) -> String {
    let conditions_of = |world| WorldPrinter::new(spec, form, preamble, world).conditions(form);
    let mut alternatives: Vec<Vec<String>> = worlds.iter().map(conditions_of).collect();
    alternatives.dedup();

    // The conditions that all worlds share are written once.
    let mut conjuncts = alternatives[0].clone();
    conjuncts.retain(|condition| alternatives[1..].iter().all(|world| world.contains(condition)));
    for conditions in &mut alternatives {
        conditions.retain(|condition| !conjuncts.contains(condition));
    }

    // If some world needs nothing more, the other alternatives add nothing to it.
    if alternatives.iter().all(|conditions| !conditions.is_empty()) {
        let shown = alternatives.iter().take(MAX_ALTERNATIVES);
        let mut disjuncts: Vec<String> = shown.map(|conditions| conditions.join(" & ")).collect();
        if alternatives.len() > MAX_ALTERNATIVES {
            disjuncts.push("..".to_owned());
        }
        let either = disjuncts.join(" or ");
        conjuncts.push(if conjuncts.is_empty() { either } else { format!("({either})") });
    }
    if conjuncts.is_empty() { "any values".to_owned() } else { conjuncts.join(" & ") }
}

/// The equation that puts the two sides of a comparison `difference` apart.
pub(super) fn boundary(
    spec: &Spec,
    form: &Form,
    preamble: &[Call<Sym>],
    world: &World,
    fact: &ComparisonFact,
    difference: i128,
) -> String {
    // The difference goes into a constant side, if the left is one, so `20 > v` gives `19 = v`.
    let mut equation = ComparisonFact { orders: EQUAL, ..fact.clone() };
    if fact.left.as_constant().is_some() {
        equation.left = fact.left.shifted(-difference).unwrap_or_default();
    } else {
        equation.right = fact.right.shifted(difference).unwrap_or_default();
    }
    WorldPrinter::new(spec, form, preamble, world).fact(&equation)
}

/// What each event does in a subdomain.
pub(super) fn path(spec: &Spec, label: &[Choice]) -> String {
    let mut text = String::new();
    for choice in label {
        let separator = if text.is_empty() { "" } else { ", " };
        text += &match *choice {
            Choice::Event { axiom: Some(axiom), .. } => {
                format!("{separator}{}", axiom_name(spec, axiom, false))
            }
            Choice::Event { method, .. } => {
                format!("{separator}{} refused", spec.methods[method].name)
            }
            Choice::Inner(axiom) => format!(" with {}", axiom_name(spec, axiom, false)),
            Choice::Missed(guard) => format!(" by `{}`", spec.sources.excerpt(guard)),
            Choice::Opened { site, case, cases } => {
                format!(" in case {} of {cases} of `{}`", case + 1, spec.sources.excerpt(site))
            }
        };
    }
    text
}

/// The subdomains that the choices allow and that `labels`, which are sorted, lack. Each is given
/// as far as its first choice that no label takes.
pub(super) fn absent(
    spec: &Spec,
    labels: &[&SubdomainLabel],
    can_refuse: &dyn Fn(MethodId) -> bool,
) -> Vec<SubdomainLabel> {
    let mut absent = Vec::new();
    // Each entry has labels that agree before a position.
    let mut pending = vec![(0, labels)];
    while let Some((position, labels)) = pending.pop() {
        let groups: Vec<&[&SubdomainLabel]> = labels
            .chunk_by(|first, second| first.get(position) == second.get(position))
            .filter(|group| group[0].len() > position)
            .collect();
        let taken: Vec<Choice> = groups.iter().map(|group| group[0][position]).collect();

        let mut missing: Vec<Choice> = Vec::new();
        for option in taken.iter().flat_map(|&choice| options_at(spec, choice, can_refuse)) {
            if !taken.contains(&option) && !missing.contains(&option) {
                missing.push(option);
            }
        }
        for choice in missing {
            absent.push([&labels[0][..position], &[choice]].concat());
        }
        pending.extend(groups.into_iter().map(|group| (position + 1, group)));
    }
    absent
}

/// All the choices that could be made where `choice` was, if they can be listed.
fn options_at(spec: &Spec, choice: Choice, can_refuse: &dyn Fn(MethodId) -> bool) -> Vec<Choice> {
    match choice {
        Choice::Event { step, method, .. } => {
            let axioms = spec.methods[method].axioms.iter();
            let mut options: Vec<Choice> =
                axioms.map(|&axiom| Choice::event(step, method, Some(axiom))).collect();
            if can_refuse(method) {
                options.push(Choice::event(step, method, None));
            }
            options
        }
        Choice::Opened { site, cases, .. } => {
            (0..cases).map(|case| Choice::Opened { site, case, cases }).collect()
        }
        Choice::Inner(_) | Choice::Missed(_) => Vec::new(),
    }
}

/// The variables of a form that have a value in a world, each with that value.
fn bound_variables<'a>(
    form: &'a Form,
    world: &'a World,
) -> impl Iterator<Item = (&'a Variable, &'a Sym)> {
    let pairs = form.variables.iter().zip(&world.bindings);
    pairs.filter_map(|(variable, value)| Some((variable, value.as_ref()?)))
}

/// Writes the values and conditions of one world.
struct WorldPrinter<'a> {
    spec: &'a Spec,
    world: &'a World,
    /// The name of each unknown that is a variable of the form, an argument of the preamble, or a
    /// part of one of those.
    names: Vec<(Sym, String)>,
    /// For each solver variable that counts the steps of a decimal, how many steps make 1.
    steps_in_one: Vec<(Var, i128)>,
}

impl<'a> WorldPrinter<'a> {
    fn new(spec: &'a Spec, form: &Form, preamble: &[Call<Sym>], world: &'a World) -> Self {
        let mut printer = WorldPrinter { spec, world, names: Vec::new(), steps_in_one: Vec::new() };
        for (variable, value) in bound_variables(form, world) {
            printer.name_unknowns(value, &variable.name);
        }
        for (index, value) in preamble.iter().flat_map(|call| &call.arguments).enumerate() {
            printer.name_unknowns(value, &format!("p{index}"));
        }
        printer
    }

    /// Names the unknowns in a value after it, as `v1` or, for its parts, `v1.1` and `v1.2`. An
    /// unknown keeps the first name that it gets.
    fn name_unknowns(&mut self, value: &Sym, name: &str) {
        let value = self.world.store.expand(value);
        let has_parts = matches!(value, Sym::Node(_));
        let mut named_parts = 0;

        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            let unknown = match part {
                Sym::Node(node) => {
                    pending.extend(node.arguments.iter().rev().cloned());
                    continue;
                }
                Sym::Number(linear) => match self.sole_variable(&linear) {
                    Some(variable) => Sym::of_linear(Linear::var(variable)),
                    None => continue,
                },
                Sym::Ground(_) => continue,
                Sym::Unknown(_) => part,
            };
            if self.names.iter().all(|(known, _)| *known != unknown) {
                named_parts += 1;
                let name =
                    if has_parts { format!("{name}.{named_parts}") } else { name.to_owned() };
                self.names.push((unknown, name));
            }
        }
    }

    /// The solver variable that a number is, if it is just one. A decimal is a variable times its
    /// step, and that step is noted.
    fn sole_variable(&mut self, number: &Linear) -> Option<Var> {
        let (&[(variable, factor)], 0) = (number.terms(), number.offset()) else { return None };
        if factor == 1 {
            return Some(variable);
        }
        if factor > 1 && self.is_decimal(self.world.store.sort_of(variable)?) {
            self.steps_in_one.push((variable, decimal::ONE / factor));
            return Some(variable);
        }
        None
    }

    fn is_decimal(&self, sort: SortId) -> bool {
        self.spec.sorts[sort].role == Some(SortRole::Decimal)
    }

    /// The name of an unknown, or else `_` with its `number`.
    fn name_of(&self, unknown: &Sym, number: u32) -> String {
        match self.names.iter().find(|(known, _)| known == unknown) {
            Some((_, name)) => name.clone(),
            None => format!("_{number}"),
        }
    }

    /// A linear form, as in `20 - 2 * v1`. If `sort` is a decimal, so are its coefficients.
    fn linear(&self, sort: Option<SortId>, linear: &Linear) -> String {
        // Each term is a factor and a name, and the constant has no name.
        let mut terms: Vec<(i128, Option<String>)> = Vec::new();
        for &(variable, factor) in linear.terms() {
            let noted = self.steps_in_one.iter().find(|&&(decimal, _)| decimal == variable);
            let steps = noted.map_or(1, |&(_, steps)| steps);
            let name = self.name_of(&Sym::of_linear(Linear::var(variable)), variable);
            terms.push((factor.saturating_mul(steps), Some(name)));
        }

        // The constant comes last, unless it can spare the form a leading minus.
        let constant = linear.offset();
        if constant > 0 && terms.first().is_some_and(|&(factor, _)| factor < 0) {
            terms.insert(0, (constant, None));
        } else if constant != 0 || terms.is_empty() {
            terms.push((constant, None));
        }

        let decimal_sort = sort.filter(|&sort| self.is_decimal(sort));
        let mut text = String::new();
        for (factor, name) in terms {
            text += match (text.is_empty(), factor < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &self.product(decimal_sort, factor.unsigned_abs(), name);
        }
        text
    }

    /// A term of a linear form without its sign: a number, a name, or the one times the other.
    fn product(
        &self,
        decimal_sort: Option<SortId>,
        magnitude: u128,
        name: Option<String>,
    ) -> String {
        let (number, one) = match decimal_sort {
            Some(sort) => {
                (self.spec.show(sort, &Value::number(magnitude)), decimal::ONE.unsigned_abs())
            }
            None => (magnitude.to_string(), 1),
        };
        match name {
            None => number,
            Some(name) if magnitude == one => name,
            Some(name) => format!("{number} * {name}"),
        }
    }

    /// A value as text, with whether it needs brackets to be an operand.
    fn operand(&self, sort: SortId, value: &Sym) -> (String, bool) {
        match &self.world.store.expand(value) {
            Sym::Ground(value) => self.spec.operand(sort, value),
            Sym::Number(linear) => {
                let is_sum = linear.terms().len() > 1 || linear.offset() != 0;
                (self.linear(Some(sort), linear), is_sum)
            }
            unknown @ Sym::Unknown(number) => (self.name_of(unknown, *number), false),
            Sym::Node(node) => {
                let parts =
                    self.spec.functions[node.generator].arguments.iter().zip(&node.arguments);
                let operands: Vec<_> =
                    deep(|| parts.map(|(&sort, part)| self.operand(sort, part)).collect());
                let mut text = String::new();
                let needs_brackets =
                    self.spec.write_application(&mut text, node.generator, &operands);
                (text, needs_brackets)
            }
        }
    }

    fn value(&self, sort: SortId, value: &Sym) -> String {
        self.operand(sort, value).0
    }

    fn fact(&self, fact: &ComparisonFact) -> String {
        let relation = match fact.orders {
            [true, false, false] => "<",
            [true, true, false] => "<=",
            [false, true, false] => "=",
            [true, false, true] => "!=",
            [false, true, true] => ">=",
            [false, false, true] => ">",
            // A comparison always rules out some order, and a feasible path always leaves one.
            [true, true, true] | [false, false, false] => "",
        };
        let left = self.linear(fact.fractions, &fact.left);
        let right = self.linear(fact.fractions, &fact.right);
        format!("{left} {relation} {right}")
    }

    /// What the world says of the form's variables: the generators that they have been found to
    /// have, how numbers compare, and which other values differ.
    fn conditions(&self, form: &Form) -> Vec<String> {
        let store = &self.world.store;
        let mut conditions = Vec::new();
        for (variable, value) in bound_variables(form, self.world) {
            if matches!(value, Sym::Unknown(_)) {
                let text = self.value(variable.sort, value);
                if text != variable.name {
                    conditions.push(format!("{} = {text}", variable.name));
                }
            }
        }
        for fact in store.facts.as_deref().unwrap_or_default() {
            if !fact.implied {
                conditions.push(self.fact(fact));
            }
        }
        for (sort, left, right) in store.differences() {
            conditions.push(format!("{} != {}", self.value(*sort, left), self.value(*sort, right)));
        }
        conditions
    }
}
