//! Says what a subdomain is in the specification's terms, as in `20 > v1 & 20 - v1 = v2`.

use pertinent_semantics::Call;
use pertinent_semantics::symbolic::{Fact, Sym};
use pertinent_solver::Linear;
use pertinent_spec::{Role, SortId, Spec, Value, decimal, deep};

use super::decompose::{Choice, Label, World};
use super::form::Form;
use crate::coverage::axiom_name;

/// Worlds of one subdomain that are spelt out.
const ALTERNATIVES: usize = 4;

/// The names of the unknowns of a world: the form's variables, the parts of those, and the preamble's arguments.
struct Names<'a> {
    spec: &'a Spec,
    world: &'a World,
    names: Vec<(Sym, String)>,
    /// For the variables that count the steps of a decimal, how many steps make 1.
    steps: Vec<(u32, i128)>,
}

impl Names<'_> {
    /// Names the unknowns in a value after it, as `v1` or, for its parts, `v1.1` and `v1.2`.
    fn name(&mut self, value: &Sym, name: &str) {
        let mut pending = vec![self.world.store.expand(value)];
        let (is_whole, mut parts) = (!matches!(pending[0], Sym::Node(_)), 0);
        while let Some(mut part) = pending.pop() {
            if let Some(&[(variable, step @ 2..)]) =
                part.linear().filter(|own| own.offset() == 0).as_ref().map(Linear::terms)
                && self
                    .world
                    .store
                    .sort_of(variable)
                    .is_some_and(|sort| self.spec.sorts[sort].role == Some(Role::Decimal))
            {
                self.steps.push((variable, decimal::ONE / step));
                part = Sym::of_linear(Linear::var(variable));
            }
            match &part {
                Sym::Node(node) => pending.extend(node.arguments.iter().rev().cloned()),
                Sym::Number(linear)
                    if linear.terms().len() > 1
                        || *linear.as_ref() != Linear::var(linear.terms()[0].0) => {}
                Sym::Ground(_) => {}
                _ if self.names.iter().any(|(known, _)| *known == part) => {}
                _ => {
                    parts += 1;
                    self.names.push((
                        part,
                        if is_whole { name.to_owned() } else { format!("{name}.{parts}") },
                    ));
                }
            }
        }
    }

    fn unknown(&self, value: &Sym, number: u32) -> String {
        self.names
            .iter()
            .find(|(known, _)| known == value)
            .map_or_else(|| format!("_{number}"), |(_, name)| name.clone())
    }

    fn linear(&self, sort: Option<SortId>, linear: &Linear) -> String {
        let sort = sort.filter(|&sort| self.spec.sorts[sort].role == Some(Role::Decimal));
        let (one, show) = (sort.map_or(1, |_| decimal::ONE.unsigned_abs()), |size: u128| {
            sort.map_or(size.to_string(), |sort| self.spec.show(sort, &Value::number(size)))
        });
        let steps = |variable| {
            self.steps.iter().find(|&&(own, _)| own == variable).map_or(1, |&(_, steps)| steps)
        };
        let name = |variable| self.unknown(&Sym::of_linear(Linear::var(variable)), variable);
        let mut terms: Vec<(i128, String)> = linear
            .terms()
            .iter()
            .map(|&(variable, factor)| (factor.saturating_mul(steps(variable)), name(variable)))
            .collect();
        if linear.offset() != 0 || terms.is_empty() {
            let leads = linear.offset() > 0 && terms.first().is_some_and(|(factor, _)| *factor < 0);
            terms.insert(if leads { 0 } else { terms.len() }, (linear.offset(), String::new()));
        }
        let term = |(at, (factor, name)): (usize, (i128, String))| {
            let sign = [["", "-"], [" + ", " - "]][usize::from(at > 0)][usize::from(factor < 0)];
            match (factor.unsigned_abs(), name.is_empty()) {
                (size, true) => format!("{sign}{}", show(size)),
                (size, false) if size == one => format!("{sign}{name}"),
                (size, false) => format!("{sign}{} * {name}", show(size)),
            }
        };
        terms.into_iter().enumerate().map(term).collect()
    }

    fn value(&self, sort: SortId, value: &Sym) -> (String, bool) {
        match &self.world.store.expand(value) {
            Sym::Ground(value) => self.spec.operand(sort, value),
            Sym::Number(linear) => {
                (self.linear(Some(sort), linear), linear.terms().len() > 1 || linear.offset() != 0)
            }
            unknown @ Sym::Unknown(number) => (self.unknown(unknown, *number), false),
            Sym::Node(node) => {
                let sorts = &self.spec.functions[node.generator].arguments;
                let operands: Vec<_> = deep(|| {
                    sorts
                        .iter()
                        .zip(&node.arguments)
                        .map(|(&sort, part)| self.value(sort, part))
                        .collect()
                });
                let mut text = String::new();
                let open = self.spec.write_application(&mut text, node.generator, &operands);
                (text, open)
            }
        }
    }

    fn fact(&self, fact: &Fact) -> String {
        let relation: String = ['<', '>', '=']
            .into_iter()
            .zip([0, 2, 1])
            .filter(|&(_, at)| fact.orders[at])
            .map(|(symbol, _)| symbol)
            .collect();
        format!(
            "{} {} {}",
            self.linear(fact.fractions, &fact.left),
            if relation == "<>" { "!=" } else { &relation },
            self.linear(fact.fractions, &fact.right)
        )
    }
}

fn names<'a>(spec: &'a Spec, form: &Form, preamble: &[Call<Sym>], world: &'a World) -> Names<'a> {
    let mut names = Names { spec, world, names: Vec::new(), steps: Vec::new() };
    let own = form
        .variables
        .iter()
        .zip(&world.bindings)
        .filter_map(|(variable, value)| Some((variable.name.clone(), value.as_ref()?)));
    let before = preamble
        .iter()
        .flat_map(|call| &call.arguments)
        .enumerate()
        .map(|(at, value)| (format!("p{at}"), value));
    own.chain(before).for_each(|(name, value)| names.name(value, &name));
    names
}

/// The equation that puts the two sides of a comparison `difference` apart.
pub(super) fn boundary(
    spec: &Spec,
    form: &Form,
    preamble: &[Call<Sym>],
    world: &World,
    fact: &Fact,
    difference: i128,
) -> String {
    let (names, mut fact) =
        (names(spec, form, preamble, world), Fact { orders: [false, true, false], ..fact.clone() });
    match fact.left.as_constant() {
        Some(_) => fact.left = fact.left.shifted(-difference).unwrap_or_default(),
        None => fact.right = fact.right.shifted(difference).unwrap_or_default(),
    }
    names.fact(&fact)
}

fn conditions(spec: &Spec, form: &Form, preamble: &[Call<Sym>], world: &World) -> Vec<String> {
    let names = names(spec, form, preamble, world);
    let values = || {
        form.variables
            .iter()
            .zip(&world.bindings)
            .filter_map(|(variable, value)| Some((variable, value.as_ref()?)))
    };
    let narrowed = values()
        .filter(|(_, value)| matches!(value, Sym::Unknown(_)))
        .map(|(variable, value)| (&variable.name, names.value(variable.sort, value).0));
    let mut all: Vec<String> = narrowed
        .filter(|(name, value)| *name != value)
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    all.extend(
        world
            .store
            .facts
            .iter()
            .flatten()
            .filter(|fact| !fact.implied)
            .map(|fact| names.fact(fact)),
    );
    all.extend(world.store.differences().iter().map(|(sort, left, right)| {
        format!("{} != {}", names.value(*sort, left).0, names.value(*sort, right).0)
    }));
    all
}

/// The condition on the form's variables. Those of a preamble are `p0`, `p1`, and so on.
pub(super) fn subdomain(
    spec: &Spec,
    form: &Form,
    preamble: &[Call<Sym>],
    worlds: &[World],
) -> String {
    let mut each: Vec<Vec<String>> =
        worlds.iter().map(|world| conditions(spec, form, preamble, world)).collect();
    each.dedup();
    let mut shared: Vec<String> = each[0]
        .iter()
        .filter(|condition| each[1..].iter().all(|other| other.contains(condition)))
        .cloned()
        .collect();
    each.iter_mut().for_each(|own| own.retain(|condition| !shared.contains(condition)));
    if each.iter().all(|own| !own.is_empty()) {
        let more = (each.len() > ALTERNATIVES).then(|| "..".to_owned());
        let either = each
            .iter()
            .take(ALTERNATIVES)
            .map(|own| own.join(" & "))
            .chain(more)
            .collect::<Vec<_>>()
            .join(" or ");
        shared.push(if shared.is_empty() { either } else { format!("({either})") });
    }
    if shared.is_empty() { "any values".to_owned() } else { shared.join(" & ") }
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

/// The subdomains that the choices allow and `labels` lack: each as far as its first choice that none takes.
pub(super) fn absent(
    spec: &Spec,
    labels: &[&Label],
    can_refuse: &dyn Fn(pertinent_spec::MethodId) -> bool,
) -> Vec<Label> {
    let mut absent = Vec::new();
    let mut pending = vec![(0, labels)];
    while let Some((at, labels)) = pending.pop() {
        let groups: Vec<&[&Label]> = labels
            .chunk_by(|a, b| a.get(at) == b.get(at))
            .filter(|group| group[0].len() > at)
            .collect();
        let taken: Vec<Choice> = groups.iter().map(|group| group[0][at]).collect();
        let mut missing: Vec<Choice> = Vec::new();
        for &choice in &taken {
            let options: Vec<Choice> = match choice {
                Choice::Event { step, method, .. } => {
                    let axioms = spec.methods[method]
                        .axioms
                        .iter()
                        .copied()
                        .map(Some)
                        .chain(can_refuse(method).then_some(None));
                    axioms
                        .map(|axiom| Choice::Event {
                            step,
                            method,
                            refused: axiom.is_none(),
                            axiom,
                        })
                        .collect()
                }
                Choice::Opened { site, cases, .. } => {
                    (0..cases).map(|case| Choice::Opened { site, case, cases }).collect()
                }
                Choice::Inner(_) | Choice::Missed(_) => Vec::new(),
            };
            let new: Vec<Choice> = options
                .into_iter()
                .filter(|option| !taken.contains(option) && !missing.contains(option))
                .collect();
            missing.extend(new);
        }
        absent.extend(missing.into_iter().map(|choice| [&labels[0][..at], &[choice]].concat()));
        pending.extend(groups.into_iter().map(|group| (at + 1, group)));
    }
    absent
}
