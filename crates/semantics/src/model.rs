//! A specification made ready to run.
//!
//! A method has parameters and no results, so its axioms are scheduled into *rules* anew for each
//! choice of the arguments that are given. Such a choice is a *mask*, with a bit for each given
//! argument. Rules and compiled equations are made when first needed, and threads can share them.

use std::sync::OnceLock;

use pertinent_spec::schedule::{self, Rule, RuleArgument, RuleStep};
use pertinent_spec::{
    Axiom, AxiomId, ClassId, FunctionId, Head, MethodId, MethodKind, MethodMeaning, Spec, Term,
    deep,
};

use crate::Ranges;
use crate::code::{CodeForm, FunctionCode};
use crate::compile::compile;
use crate::precision::Fractions;

/// A specification with the bounds on its values, and with what running it needs.
pub struct Model<'s> {
    pub spec: &'s Spec,
    pub ranges: Ranges,
    /// For each axiom, its rules for the masks that have been asked for.
    schedules: Vec<OnceLock<Box<Schedules>>>,
    /// For each method, the answer of [`Model::inputs`].
    inputs: Vec<OnceLock<usize>>,
    /// For each function, its code in each [`CodeForm`].
    code: Vec<[OnceLock<Box<FunctionCode>>; 2]>,
    /// For each class, its internal transitions.
    transitions: Vec<Vec<MethodId>>,
    pub(crate) fractions: Fractions,
}

/// The rules of one axiom for one mask, in a linked list. The list only grows, so a rule can be
/// borrowed while another thread adds more.
struct Schedules {
    given: u64,
    rules: Vec<Rule>,
    next: OnceLock<Box<Schedules>>,
}

impl<'s> Model<'s> {
    pub fn new(spec: &'s Spec, ranges: Ranges) -> Self {
        let is_transition =
            |&method: &MethodId| spec.methods[method].kind == MethodKind::Transition;
        let transitions = (spec.classes.iter())
            .map(|class| class.methods.iter().copied().filter(is_transition).collect())
            .collect();
        Model {
            spec,
            fractions: Fractions::of(spec, &ranges),
            ranges,
            schedules: spec.axioms.ids().map(|_| OnceLock::new()).collect(),
            inputs: spec.methods.ids().map(|_| OnceLock::new()).collect(),
            code: spec.functions.ids().map(|_| Default::default()).collect(),
            transitions,
        }
    }

    /// The internal transitions of a class.
    pub fn transitions(&self, class: ClassId) -> &[MethodId] {
        &self.transitions[class.0 as usize]
    }

    #[inline]
    pub(crate) fn code(&self, function: FunctionId, form: CodeForm) -> &FunctionCode {
        self.code[function.0 as usize][form as usize]
            .get_or_init(|| Box::new(compile(self, function, form)))
    }

    /// The rules of an axiom when the arguments with a bit in `given` are known.
    pub fn rules(&self, id: AxiomId, given: u64) -> &[Rule] {
        let mut cell = &self.schedules[id.0 as usize];
        loop {
            let entry = cell.get_or_init(|| {
                Box::new(Schedules {
                    given,
                    rules: self.schedule(id, given),
                    next: OnceLock::new(),
                })
            });
            if entry.given == given {
                return &entry.rules;
            }
            cell = &entry.next;
        }
    }

    fn schedule(&self, id: AxiomId, given: u64) -> Vec<Rule> {
        let axiom = &self.spec.axioms[id];
        let method = &self.spec.methods[axiom.method];
        let known: Vec<bool> =
            (0..axiom.arguments.len()).map(|index| is_given(given, index)).collect();
        let needs_results = !method.assumptions.contains(&id) && !method.refusals.contains(&id);
        schedule::axiom(self.spec, axiom, &known, needs_results)
    }

    /// How many leading parameters of a method must be given for its axioms to determine the rest.
    pub fn inputs(&self, method: MethodId) -> usize {
        *self.inputs[method.0 as usize].get_or_init(|| self.count_inputs(method))
    }

    fn count_inputs(&self, id: MethodId) -> usize {
        let method = &self.spec.methods[id];
        let count = method.parameters.len();
        if method.kind == MethodKind::Creation {
            return count;
        }
        // A method with a built-in meaning has exactly one result.
        if method.meaning != MethodMeaning::Axioms {
            return count - 1;
        }
        // No axiom gives such a method a result.
        if method.only_refuses() {
            return count;
        }

        let least = self.ranges.passed.get(&id).copied().unwrap_or(0);
        let mut inputs = count;
        while inputs > least && self.determines(id, leading_mask(inputs - 1), &mut Vec::new()) {
            inputs -= 1;
        }
        inputs
    }

    /// Whether the `given` arguments leave the method no more to choose than all of them would.
    /// `assumed` has the questions already asked, which count as true so that recursion ends.
    fn determines(&self, method: MethodId, given: u64, assumed: &mut Vec<(MethodId, u64)>) -> bool {
        let all = leading_mask(self.spec.methods[method].parameters.len());
        if given == all || assumed.contains(&(method, given)) {
            return true;
        }
        assumed.push((method, given));

        for &id in &self.spec.methods[method].axioms {
            for (rule, reference) in self.rules(id, given).iter().zip(self.rules(id, all)) {
                if self.open_choices(id, rule) > self.open_choices(id, reference) {
                    return false;
                }
                // A synchronisation that has lost an input must determine it in its turn.
                for (call, reference_call) in calls(rule).zip(calls(reference)) {
                    let mask = input_mask(call);
                    if mask == input_mask(reference_call) {
                        continue;
                    }
                    if recurs_unchanged(&self.spec.axioms[id], given, call)
                        || !deep(|| self.determines(call.method, mask, assumed))
                    {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// How many variables a rule of an axiom must choose, besides those that the axiom generates.
    fn open_choices(&self, axiom: AxiomId, rule: &Rule) -> usize {
        let variables = self.spec.axioms[axiom].variables.len();
        let is_generated = |slot: usize| slot < variables && self.spec.generates(axiom, slot);
        rule.chosen().filter(|&slot| !is_generated(slot)).count()
    }
}

/// The mask with a bit for each argument that is present.
pub(crate) fn given_mask(present: impl Iterator<Item = bool>) -> u64 {
    let mut mask = 0;
    for (index, is_present) in present.enumerate() {
        if is_present {
            mask |= 1 << index;
        }
    }
    mask
}

/// Whether a mask has the bit for the argument at `index`.
pub(crate) fn is_given(mask: u64, index: usize) -> bool {
    (mask >> index) & 1 == 1
}

/// The mask of the first `count` arguments.
fn leading_mask(count: usize) -> u64 {
    (1 << count) - 1
}

/// The mask of the arguments that a synchronisation passes in.
fn input_mask(call: &schedule::RuleCall) -> u64 {
    given_mask(call.arguments.iter().map(|argument| matches!(argument, RuleArgument::Input(_))))
}

/// The synchronisations of a rule.
fn calls(rule: &Rule) -> impl Iterator<Item = &schedule::RuleCall> {
    rule.steps.iter().filter_map(|step| match step {
        RuleStep::Call(call) => Some(call),
        _ => None,
    })
}

/// Whether `call` is the axiom calling itself with the same inputs and no token used up. Its
/// results would then never end.
fn recurs_unchanged(axiom: &Axiom, given: u64, call: &schedule::RuleCall) -> bool {
    let is_on_self = matches!(
        &call.receiver,
        RuleArgument::Input(term) if term.head == Head::Variable(Axiom::SELF)
    );
    let is_passed_on = |(argument, parameter): (&RuleArgument, &Term)| match argument {
        RuleArgument::Input(term) => term.same(parameter),
        RuleArgument::Output(_) => true,
    };
    call.method == axiom.method
        && input_mask(call) == given
        && is_on_self
        && axiom.pre.iter().all(|arc| arc.read)
        && call.arguments.iter().zip(&axiom.arguments).all(is_passed_on)
}
