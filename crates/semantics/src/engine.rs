//! The state of the interpreter, and what the interpreter needs from a domain of values.
//!
//! The engine's work is spread over other modules: `rewrite` and `machine` evaluate terms, `fire`
//! tries axioms, and `step` makes whole calls. An engine that *probes* also records a
//! [`DecisionMark`] for each decision and an [`AxiomAttempt`] for each try of an axiom, from which
//! coverage is worked out.

use std::fmt::Debug;
use std::hash::Hash;

use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    AxiomId, ClassId, Comparison, FunctionId, ObjectId, Primitive, SortId, Spec, Value,
};
use pertinent_syntax::Span;

use crate::machine::{MemoryMeter, Stacks};
use crate::precision::NearComparisons;
use crate::unfold::Application;
use crate::{Call, Firing, Model, Run, State, Stop, Unfolding, limits};

/// The variables of a rule, of which some are bound.
pub type Bindings<V> = Vec<Option<V>>;

/// A kind of values, with the decisions that rules make about them. A symbolic domain may answer a
/// decision either way.
pub trait Domain: Sized {
    type Value: Clone + Debug + Ord + Hash;
    /// Whether every value is ground, so that looking at a value decides nothing.
    const IS_GROUND: bool = false;

    fn constant(value: &Value) -> Self::Value;
    /// Applies a generator, without regard to its equations.
    fn construct(
        generator: FunctionId,
        arguments: impl IntoIterator<Item = Self::Value>,
    ) -> Run<Self::Value>;
    fn as_ground(value: &Self::Value) -> Option<&Value>;
    fn as_ground_mut(value: &mut Self::Value) -> Option<&mut Value>;

    /// The value with its outermost form decided, or `None` if that is so already.
    fn reveal(engine: &mut Engine<Self>, value: &Self::Value) -> Run<Option<Self::Value>>;
    /// The generator of a revealed value, unless it is a number or an object.
    fn generator(value: &Self::Value) -> Option<FunctionId>;
    /// An argument of the generator of a revealed value.
    fn argument(value: &Self::Value, index: usize) -> Self::Value;

    /// Applies `Add`, `Subtract`, `Multiply` or `Product`, or else `Divide`, `Modulo` or `Ratio`
    /// with a divisor other than 0.
    fn arithmetic(
        engine: &mut Engine<Self>,
        operation: Primitive,
        left: &Self::Value,
        right: &Self::Value,
    ) -> Run<Self::Value>;

    /// Whether a comparison of two numbers holds.
    fn compare(
        engine: &mut Engine<Self>,
        comparison: Comparison,
        left: &Self::Value,
        right: &Self::Value,
    ) -> Run<bool>;

    /// Whether two values are identical, if that can be settled without taking them apart.
    fn identical(
        engine: &mut Engine<Self>,
        sort: SortId,
        left: &Self::Value,
        right: &Self::Value,
    ) -> Run<Option<bool>>;

    /// Lists of values for `variables` that may let `steps` succeed. `objects` are the objects that
    /// exist. Sets [`Engine::partial`] if there could be other lists.
    fn choose(
        engine: &mut Engine<Self>,
        variables: &[(usize, SortId)],
        steps: &[RuleStep],
        bindings: &Bindings<Self::Value>,
        objects: Vec<(ObjectId, ClassId)>,
    ) -> Run<Vec<Vec<Self::Value>>>;

    /// Whether a call would have the same firings in a program whose fractions are slightly off.
    fn is_robust(
        _engine: &Engine<Self>,
        _state: &State<Self::Value>,
        _call: &Call<Option<Self::Value>>,
        _firings: &[Firing<Self::Value>],
    ) -> Run<bool> {
        Ok(true)
    }

    /// Whether the domain takes any object or opaque value to exist.
    fn has_any_object(_engine: &Engine<Self>) -> bool {
        false
    }

    /// A value that stands for any token of a place, if the domain ignores the marking.
    fn any_token(_engine: &mut Engine<Self>, _sort: SortId) -> Run<Option<Self::Value>> {
        Ok(None)
    }

    /// Values that stand for any arguments of a synchronisation, if the domain ignores the callee.
    fn any_results(_engine: &mut Engine<Self>, _sorts: &[SortId]) -> Run<Option<Vec<Self::Value>>> {
        Ok(None)
    }
}

/// A decision that the project's text called for. `site` is where it is written.
#[derive(Clone, Debug)]
pub enum DecisionMark<V> {
    /// Two numbers were compared.
    Compared { site: Span, sort: SortId, left: V, right: V },
    /// An equation was applied, or an `if` or an `=` came out this way.
    Case { site: Span, truth: bool },
    /// Unfolding opened an operation into so many `cases`, of which `case` applied.
    Opened { site: Span, case: usize, cases: usize },
}

/// One try of an axiom in which no more than one guard failed.
#[derive(Clone, Debug)]
pub struct AxiomAttempt<V> {
    pub axiom: AxiomId,
    /// The guard that failed, if any did. For a method that only refuses, `axiom` is the entry
    /// under `Refusals` that describes the call, and this is the span of that whole entry.
    pub missed: Option<Span>,
    /// The decisions made during the try, in order.
    pub marks: Vec<DecisionMark<V>>,
    /// The arguments, as far as they are known.
    pub arguments: Vec<Option<V>>,
    /// Whether the axiom belongs to the method that the test calls, and not to a method or
    /// transition reached from there.
    pub outermost: bool,
}

/// An interpreter of a model's equations and axioms, over the values of domain `D`.
pub struct Engine<'m, D: Domain> {
    pub model: &'m Model<'m>,
    pub spec: &'m Spec,
    pub domain: D,
    /// The steps that are left.
    pub fuel: u64,
    /// Whether firings may be missing, because some values of a variable that nothing determines
    /// were not tried.
    pub partial: bool,
    /// How many values to try for variables that nothing determines.
    pub choices: usize,
    /// Whether to go on past the first guard that fails, and to record each [`AxiomAttempt`].
    pub probing: bool,
    /// Whether to try no axiom for a call that has no contract. This saves work for a caller that
    /// only wants calls that a test may make.
    pub keeps_to_contracts: bool,
    /// If set, the only axiom of the outermost method that is tried.
    pub only: Option<AxiomId>,
    /// How far to open operations into cases, when probing.
    pub unfolding: Option<&'m Unfolding>,

    /// While unfolding, the operations being applied, outermost first.
    pub(crate) applying: Vec<Application>,
    /// The fuel that the engine started with.
    pub(crate) budget: u64,
    /// How many terms and calls of the machine are waiting for an inner one.
    pub(crate) depth: usize,
    pub(crate) memory: MemoryMeter,
    pub(crate) stacks: Stacks<'m, D::Value>,
    /// The decisions on the way that is being followed.
    pub(crate) marks: Vec<DecisionMark<D::Value>>,
    pub(crate) attempts: Vec<AxiomAttempt<D::Value>>,
    /// The objects whose methods are under way, outermost first.
    pub(crate) active: Vec<(ObjectId, ClassId)>,
    /// The class of each object that has been met, for patterns that ask for a subtype.
    pub(crate) classes: Vec<(ObjectId, ClassId)>,
    /// How many searches for a stable state are under way.
    pub(crate) stabilising: usize,
    /// Whether the current step has met a call that the specification does not cover.
    pub(crate) outside_contract: bool,
    pub(crate) near: NearComparisons,
    /// The sort and site of the comparison under way, if its numbers are fractions.
    pub(crate) comparing: Option<(SortId, Span)>,
}

impl<'m, D: Domain> Engine<'m, D> {
    pub fn new(model: &'m Model<'m>, domain: D, fuel: u64) -> Self {
        Engine {
            model,
            spec: model.spec,
            domain,
            fuel,
            partial: false,
            keeps_to_contracts: false,
            choices: limits::CHOICES,
            probing: false,
            only: None,
            unfolding: None,
            applying: Vec::new(),
            budget: fuel,
            depth: 0,
            memory: MemoryMeter::default(),
            stacks: Stacks::default(),
            marks: Vec::new(),
            attempts: Vec::new(),
            active: Vec::new(),
            classes: Vec::new(),
            stabilising: 0,
            outside_contract: false,
            near: NearComparisons::default(),
            comparing: None,
        }
    }

    /// Removes and returns the marks made outside any axiom.
    pub fn take_marks(&mut self) -> Vec<DecisionMark<D::Value>> {
        std::mem::take(&mut self.marks)
    }

    /// The fuel spent since the engine was made or refuelled.
    pub fn spent(&self) -> u64 {
        self.budget - self.fuel
    }

    /// Makes the engine ready for another step, after one that had an outcome.
    pub fn refuel(&mut self) {
        self.fuel = self.budget;
    }

    /// Takes one step's fuel. `rule` names what is being applied, in case there is none left.
    #[inline]
    pub(crate) fn spend(&mut self, rule: impl FnOnce() -> (String, Span)) -> Run<()> {
        if self.fuel == 0 {
            let (rule, span) = rule();
            return Err(Stop::limit("steps", self.budget, rule, span));
        }
        self.fuel -= 1;
        Ok(())
    }

    /// Records a decision, if the engine probes and `site` is not in the library.
    #[inline]
    pub(crate) fn mark(&mut self, site: Span, mark: impl FnOnce() -> DecisionMark<D::Value>) {
        if self.probing && self.spec.in_project(site) {
            self.marks.push(mark());
        }
    }
}
