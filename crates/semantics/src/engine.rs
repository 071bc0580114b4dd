//! The interpreter's own state, and what it needs from a domain of values.

use std::fmt::Debug;
use std::hash::Hash;

use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    AxiomId, ClassId, Comparison, FunctionId, ObjectId, Primitive, SortId, Spec, Value,
};
use pertinent_syntax::Span;

use crate::machine::{Room, Stacks};
use crate::precision::Leaning;
use crate::{Call, Firing, Model, Run, State, Stop, Unfolding, limits};

/// The variables of a rule, of which some are bound.
pub type Bindings<V> = Vec<Option<V>>;

/// Values, with the decisions that rules make about them. A symbolic domain may answer either way.
pub trait Domain: Sized {
    type Value: Clone + Debug + Ord + Hash;
    /// Every value is ground, and looking at one decides nothing.
    const IS_GROUND: bool = false;

    fn constant(value: &Value) -> Self::Value;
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
    fn argument(value: &Self::Value, index: usize) -> Self::Value;

    /// `Add`, `Subtract`, `Multiply` and `Product`, or `Divide`, `Modulo` and `Ratio` with a divisor other than 0.
    fn arithmetic(
        engine: &mut Engine<Self>,
        operation: Primitive,
        left: &Self::Value,
        right: &Self::Value,
    ) -> Run<Self::Value>;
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

    /// Values for `variables` that may let `steps` succeed. Sets [`Engine::partial`] if there could be others.
    fn choose(
        engine: &mut Engine<Self>,
        variables: &[(usize, SortId)],
        steps: &[RuleStep],
        bindings: &Bindings<Self::Value>,
        objects: Vec<(ObjectId, ClassId)>,
    ) -> Run<Vec<Vec<Self::Value>>>;

    /// Would a call have the same firings in a program whose fractions are slightly off?
    fn is_robust(
        _engine: &Engine<Self>,
        _state: &State<Self::Value>,
        _call: &Call<Option<Self::Value>>,
        _firings: &[Firing<Self::Value>],
    ) -> Run<bool> {
        Ok(true)
    }

    /// Does the domain take any object or opaque value to exist?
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

/// A decision that the project's own text called for.
#[derive(Clone, Debug)]
pub enum Mark<V> {
    /// Two numbers were compared.
    Compared { site: Span, sort: SortId, left: V, right: V },
    /// An equation was applied, or an `if` or an `=` came out this way.
    Case { site: Span, truth: bool },
    /// Unfolding opened an operation into `cases`, of which this one applied.
    Opened { site: Span, case: usize, cases: usize },
}

/// One try of an axiom in which no more than one guard failed.
#[derive(Clone, Debug)]
pub struct Attempt<V> {
    pub axiom: AxiomId,
    /// The guard that failed, if any did. For a method that only refuses, `axiom` is the entry under `Refusals` that
    /// describes the call, and this is the whole of that entry.
    pub missed: Option<Span>,
    pub marks: Vec<Mark<V>>,
    /// The arguments, as far as they are known.
    pub arguments: Vec<Option<V>>,
    /// It is an axiom of the method that the test calls, not one reached from there.
    pub outermost: bool,
}

pub struct Engine<'m, D: Domain> {
    pub model: &'m Model<'m>,
    pub spec: &'m Spec,
    pub domain: D,
    /// Steps left.
    pub fuel: u64,
    /// Some values of a variable that nothing determines were not tried, so firings may be missing.
    pub partial: bool,
    /// How many such values to try.
    pub choices: usize,
    /// Go on past the first guard that fails, and record each [`Attempt`].
    pub probing: bool,
    /// Try no axiom for a call that has no contract. It is for those who only want calls that a test may make.
    pub keeps_to_contracts: bool,
    /// Of the outermost method's axioms, try only this one.
    pub only: Option<AxiomId>,
    /// How far to open operations into cases, when probing.
    pub unfolding: Option<&'m Unfolding>,
    /// While unfolding: the operations being applied, outermost first, each with whether it is opened.
    pub(crate) applying: Vec<(FunctionId, bool)>,
    pub(crate) budget: u64,
    pub(crate) depth: usize,
    pub(crate) room: Room,
    pub(crate) stacks: Stacks<'m, D::Value>,
    pub(crate) marks: Vec<Mark<D::Value>>,
    pub(crate) attempts: Vec<Attempt<D::Value>>,
    /// The objects whose methods are under way, outermost first.
    pub(crate) active: Vec<(ObjectId, ClassId)>,
    /// The class of each object that has been met, for patterns that ask for a subtype.
    pub(crate) classes: Vec<(ObjectId, ClassId)>,
    pub(crate) stabilising: usize,
    pub(crate) outside_contract: bool,
    pub(crate) leaning: Leaning,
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
            room: Room::default(),
            stacks: Stacks::default(),
            marks: Vec::new(),
            attempts: Vec::new(),
            active: Vec::new(),
            classes: Vec::new(),
            stabilising: 0,
            outside_contract: false,
            leaning: Leaning::default(),
            comparing: None,
        }
    }

    /// The marks made outside any axiom.
    pub fn take_marks(&mut self) -> Vec<Mark<D::Value>> {
        std::mem::take(&mut self.marks)
    }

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
            return Err(limit("steps", self.budget, rule()));
        }
        self.fuel -= 1;
        Ok(())
    }

    #[inline]
    pub(crate) fn mark(&mut self, site: Span, mark: impl FnOnce() -> Mark<D::Value>) {
        if self.probing && self.spec.in_project(site) {
            self.marks.push(mark());
        }
    }
}

#[cold]
pub(crate) fn limit(what: &'static str, limit: u64, (rule, span): (String, Span)) -> Box<Stop> {
    Box::new(Stop::Limit { what, limit, rule, span })
}
