//! A specification made ready to run: its rules, scheduled on demand, and the ranges of its values.

use std::sync::OnceLock;

use pertinent_spec::schedule::{self, Argument, Rule, RuleStep};
use pertinent_spec::{
    Axiom, AxiomId, ClassId, FunctionId, Head, MethodId, MethodKind, MethodMeaning, Role, Shape,
    SortId, Spec, Term, deep,
};
use rustc_hash::FxHashMap;

use crate::code::{Code, Form};
use crate::compile::compile;
use crate::precision::Fractions;

/// The least and greatest of some numbers, where there are such.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub min: Option<i128>,
    pub max: Option<i128>,
}

impl Range {
    pub fn meet(self, other: Range) -> Range {
        Range { min: self.min.max(other.min), max: self.max.into_iter().chain(other.max).min() }
    }

    /// The least range that has the numbers of both.
    pub fn hull(self, other: Range) -> Range {
        Range {
            min: self.min.min(other.min),
            max: self.max.zip(other.max).map(|(one, other)| one.max(other)),
        }
    }

    /// The multiples of `step` that it has, counted in steps.
    pub fn in_steps(self, step: i128) -> Range {
        let up = |min: i128| min.div_euclid(step) + i128::from(min.rem_euclid(step) > 0);
        Range { min: self.min.map(up), max: self.max.map(|max| max.div_euclid(step)) }
    }

    pub fn contains(self, number: i128) -> bool {
        self.min.is_none_or(|min| min <= number) && self.max.is_none_or(|max| number <= max)
    }
}

/// The bounds on values. No call is made that would pass one.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    pub sorts: FxHashMap<SortId, Range>,
    pub parameters: FxHashMap<(MethodId, usize), Range>,
    /// The places after the point that arguments have, for sorts that stand for fractions.
    pub scales: FxHashMap<SortId, u32>,
    /// See [`crate::Precision::tolerance`].
    pub tolerances: FxHashMap<SortId, f64>,
    /// For methods with opaque values: how many leading parameters the program is known to take.
    pub passed: FxHashMap<MethodId, usize>,
    /// The bounds before the program's types narrowed them, if they have.
    stated: Option<Box<Ranges>>,
}

impl Ranges {
    fn keep_stated(&mut self) {
        self.stated = self.stated.take().or_else(|| Some(Box::new(self.clone())));
    }

    /// Keeps a sort within a type of the program's.
    pub fn limit_sort(&mut self, sort: SortId, range: Range) {
        if range != Range::default() {
            self.keep_stated();
            self.sorts.insert(sort, self.sorts.get(&sort).map_or(range, |own| own.meet(range)));
        }
    }

    pub fn limit_parameter(&mut self, parameter: (MethodId, usize), range: Range) {
        if range != Range::default() {
            self.keep_stated();
            self.parameters.insert(
                parameter,
                self.parameters.get(&parameter).map_or(range, |own| own.meet(range)),
            );
        }
    }

    /// Keeps the parameters of a method within the bounds that another's have.
    pub fn limit_like(&mut self, method: MethodId, other: MethodId) {
        let bounds: Vec<_> = self
            .parameters
            .iter()
            .filter(|((own, _), _)| *own == other)
            .map(|(&(_, at), &range)| (at, range))
            .collect();
        bounds.into_iter().for_each(|(at, range)| self.limit_parameter((method, at), range));
    }

    pub fn are_narrowed(&self) -> bool {
        self.stated.is_some()
    }

    fn of_sort(&self, spec: &Spec, sort: SortId) -> Range {
        let own = &spec.sorts[sort];
        let least = if let Shape::Numeric { least } = own.shape { least } else { None };
        let inherent = Range {
            min: least.map(i128::from),
            max: (own.role == Some(Role::Character)).then_some(LAST_CHARACTER),
        };
        self.sorts.get(&sort).map_or(inherent, |&range| range.meet(inherent))
    }

    fn of_parameter(&self, spec: &Spec, method: MethodId, index: usize) -> Range {
        let range = self.of_sort(spec, spec.methods[method].parameters[index]);
        self.parameters.get(&(method, index)).map_or(range, |&own| own.meet(range))
    }
}

/// The schedules of one axiom, in a list that only grows.
struct Schedules {
    given: u64,
    rules: Vec<Rule>,
    next: OnceLock<Box<Schedules>>,
}

pub struct Model<'s> {
    pub spec: &'s Spec,
    pub ranges: Ranges,
    schedules: Vec<OnceLock<Box<Schedules>>>,
    inputs: Vec<OnceLock<usize>>,
    code: Vec<[OnceLock<Box<Code>>; 2]>,
    /// For each class.
    transitions: Vec<Vec<MethodId>>,
    pub(crate) fractions: Fractions,
}

/// The last code point before the surrogates.
const LAST_CHARACTER: i128 = 0xD7FF;

/// A bit for each argument that is present.
pub(crate) fn given_mask(present: impl Iterator<Item = bool>) -> u64 {
    present.enumerate().map(|(at, present)| u64::from(present) << at).sum()
}

fn calls(rule: &Rule) -> impl Iterator<Item = &schedule::Call> {
    rule.steps
        .iter()
        .filter_map(|step| if let RuleStep::Call(call) = step { Some(call) } else { None })
}

fn mode(call: &schedule::Call) -> u64 {
    given_mask(call.arguments.iter().map(|argument| matches!(argument, Argument::Input(_))))
}

/// Does an axiom call itself with the same inputs and no token used up? Its results would never end.
fn counts_up(axiom: &Axiom, given: u64, call: &schedule::Call) -> bool {
    let unchanged = |(passed, own): (&Argument, &Term)| !matches!(passed, Argument::Input(term) if !term.same(own));
    (call.method, mode(call)) == (axiom.method, given)
        && matches!(&call.receiver, Argument::Input(term) if term.head == Head::Variable(Axiom::SELF))
        && axiom.pre.iter().all(|arc| arc.read)
        && call.arguments.iter().zip(&axiom.arguments).all(unchanged)
}

impl<'s> Model<'s> {
    pub fn new(spec: &'s Spec, ranges: Ranges) -> Self {
        let is_transition =
            |method: &MethodId| spec.methods[*method].kind == MethodKind::Transition;
        Model {
            spec,
            fractions: Fractions::of(spec, &ranges),
            ranges,
            schedules: spec.axioms.ids().map(|_| OnceLock::new()).collect(),
            inputs: spec.methods.ids().map(|_| OnceLock::new()).collect(),
            code: spec.functions.ids().map(|_| Default::default()).collect(),
            transitions: spec
                .classes
                .iter()
                .map(|class| class.methods.iter().copied().filter(is_transition).collect())
                .collect(),
        }
    }

    pub fn transitions(&self, class: ClassId) -> &[MethodId] {
        &self.transitions[class.0 as usize]
    }

    #[inline]
    pub(crate) fn code(&self, function: FunctionId, form: Form) -> &Code {
        self.code[function.0 as usize][form as usize]
            .get_or_init(|| Box::new(compile(self, function, form)))
    }

    /// The rules of an axiom when the arguments with a bit in `given` are known.
    pub fn rules(&self, id: AxiomId, given: u64) -> &[Rule] {
        let mut cell = &self.schedules[id.0 as usize];
        loop {
            let entry = cell.get_or_init(|| {
                let axiom = &self.spec.axioms[id];
                let method = &self.spec.methods[axiom.method];
                let known: Vec<bool> =
                    (0..axiom.arguments.len()).map(|at| given >> at & 1 == 1).collect();
                let describes = method.assumptions.contains(&id) || method.refusals.contains(&id);
                Box::new(Schedules {
                    given,
                    rules: schedule::axiom(self.spec, axiom, &known, !describes),
                    next: OnceLock::new(),
                })
            });
            if entry.given == given {
                return &entry.rules;
            }
            cell = &entry.next;
        }
    }

    /// How many leading parameters of a method must be given for its axioms to determine the others.
    pub fn inputs(&self, method: MethodId) -> usize {
        *self.inputs[method.0 as usize].get_or_init(|| {
            let count = self.spec.methods[method].parameters.len();
            if self.spec.methods[method].meaning != MethodMeaning::Axioms {
                return count - usize::from(self.spec.methods[method].kind != MethodKind::Creation);
            }
            // No axiom gives such a method a result.
            if self.spec.methods[method].only_refuses() {
                return count;
            }
            let creates = self.spec.methods[method].kind == MethodKind::Creation;
            let determined = |&inputs: &usize| {
                !creates && self.determines(method, (1 << inputs) - 1, &mut Vec::new())
            };
            let least = self.ranges.passed.get(&method).copied().unwrap_or(0);
            (least..count).rev().take_while(determined).last().unwrap_or(count)
        })
    }

    /// Do the given arguments leave no more to choose than all of them would?
    fn determines(&self, method: MethodId, given: u64, assumed: &mut Vec<(MethodId, u64)>) -> bool {
        let all = (1 << self.spec.methods[method].parameters.len()) - 1;
        if given == all || assumed.contains(&(method, given)) {
            return true;
        }
        assumed.push((method, given));
        self.spec.methods[method].axioms.iter().all(|&id| {
            let axiom = &self.spec.axioms[id];
            self.rules(id, given).iter().zip(self.rules(id, all)).all(|(rule, reference)| {
                let is_open = |&variable: &usize| {
                    variable >= axiom.variables.len() || !self.spec.generates(id, variable)
                };
                rule.chosen().filter(is_open).count() <= reference.chosen().filter(is_open).count()
                    && calls(rule).zip(calls(reference)).all(|(call, usual)| {
                        mode(call) == mode(usual)
                            || !counts_up(axiom, given, call)
                                && deep(|| self.determines(call.method, mode(call), assumed))
                    })
            })
        })
    }

    /// The numbers of a sort that a test may use.
    pub fn range(&self, sort: SortId) -> Range {
        self.ranges.of_sort(self.spec, sort)
    }

    pub fn parameter_range(&self, method: MethodId, index: usize) -> Range {
        self.ranges.of_parameter(self.spec, method, index)
    }

    /// As [`Model::parameter_range`], without the limits that the types of other parameters put on its sort.
    pub(crate) fn own_range(&self, method: MethodId, index: usize) -> Range {
        let stated = self
            .ranges
            .stated
            .as_deref()
            .unwrap_or(&self.ranges)
            .of_parameter(self.spec, method, index);
        self.ranges.parameters.get(&(method, index)).map_or(stated, |&own| own.meet(stated))
    }

    /// The ends of a parameter's range that are worth a test. Those of the program's type are not, since
    /// arithmetic on them overflows in most programs that are right for their purpose.
    pub fn ends(&self, method: MethodId, index: usize) -> impl Iterator<Item = i128> {
        let stated = self
            .ranges
            .stated
            .as_deref()
            .unwrap_or(&self.ranges)
            .of_parameter(self.spec, method, index);
        let range = self.parameter_range(method, index);
        let ends = stated.min.into_iter().chain(stated.max.filter(|_| stated.max != stated.min));
        ends.filter(move |&end| range.contains(end))
    }
}
