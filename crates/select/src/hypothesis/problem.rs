//! A constraint with its names resolved, for one choice of the classes of its objects.
//!
//! A constraint such as `f = <a.open(x)> g & nb-events(g) <= 2` speaks of *formula variables*, here
//! `f` and `g`, which are known by their positions in [`Problem::formulas`]. A variable with no
//! definition is *free*, and its events are generated. Other events are *written*.

use std::rc::Rc;

use pertinent_analysis::is_observer;
use pertinent_spec::{
    ClassId, MethodId, MethodKind, PlaceId, Request, SortId, SortShape, Spec, Term, Variable,
};
use pertinent_syntax::Name;

use super::counts::Orders;
use super::tree::Tree;

/// The formula variable that is selected, `f`.
pub(super) const ROOT: usize = 0;

/// All that a constraint says.
#[derive(Clone, Debug, Default)]
pub(super) struct Problem {
    pub formulas: Vec<FormulaVariable>,
    pub requirements: Vec<Requirement>,
    pub comparisons: Vec<CountComparison>,
    /// The names that the constraint introduces for numbers.
    pub naturals: Vec<String>,
    pub vocabulary: Vocabulary,
    /// The objects that generated events call.
    pub under_test: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(super) struct FormulaVariable {
    pub name: Name,
    pub definition: Option<Rc<Tree>>,
    /// Whether one instance of the variable stands for all.
    pub uniform: bool,
}

/// A property that a formula variable must have, or must lack.
#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub variable: usize,
    pub property: FormulaProperty,
    pub holds: bool,
}

#[derive(Clone, Debug)]
pub(super) enum FormulaProperty {
    /// Every event is of one of these methods.
    Only(Vec<MethodId>),
    /// The formula has no `and`.
    Sequence,
    /// The formula has no `not`.
    Positive,
    PositiveSequence,
    /// The formula is a positive sequence of constructors, then mutators, then one observer.
    Trace,
}

/// Says how a sum of measures, each with its factor, compares with 0.
#[derive(Clone, Debug)]
pub(super) struct CountComparison {
    pub sum: Vec<(i128, Measure)>,
    pub orders: Orders,
}

/// A number that a constraint can compare.
#[derive(Clone, Debug)]
pub(super) enum Measure {
    One,
    /// The events of a formula variable.
    Events(usize),
    /// The events on the longest path of a formula variable.
    Depth(usize),
    /// The events of a formula variable that are of these methods.
    Occurrences(usize, Vec<MethodId>),
    /// A named number, by its position in [`Problem::naturals`].
    Natural(usize),
}

/// The events, variables and conditions that formulas refer to by position. Unlike a whole problem,
/// threads can share it.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    pub events: Vec<WrittenEvent>,
    /// The variables for objects and values.
    pub variables: Vec<Variable>,
    pub reaches: Vec<ReachCondition>,
}

#[derive(Clone, Debug)]
pub(super) struct WrittenEvent {
    pub request: Request,
    /// Whether only the event's firing is of interest, because `reach` chose the event.
    pub must_fire: bool,
}

/// `reach (formula, condition)`, in which each `object.place` has become a variable.
#[derive(Clone, Debug)]
pub(super) struct ReachCondition {
    pub formula: usize,
    pub condition: Term,
    pub tokens: Vec<TokenVariable>,
}

/// A variable of a `reach` condition, which stands for some token on a place of an object.
#[derive(Clone, Debug)]
pub(super) struct TokenVariable {
    pub variable: usize,
    pub owner: Term,
    pub place: PlaceId,
}

/// What a method does to its object. The roles sort in the order that they have in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MethodRole {
    Constructor,
    Mutator,
    Observer,
}

impl MethodRole {
    pub(super) fn of(spec: &Spec, method: MethodId) -> MethodRole {
        match spec.methods[method].kind {
            MethodKind::Creation => MethodRole::Constructor,
            _ if is_observer(spec, method) => MethodRole::Observer,
            _ => MethodRole::Mutator,
        }
    }
}

/// The class of a sort's objects. An opaque sort has none here, since a test cannot create its
/// values.
pub(super) fn class_of(spec: &Spec, sort: SortId) -> Option<ClassId> {
    match spec.sorts[sort].shape {
        SortShape::Object(class) if !spec.classes[class].opaque => Some(class),
        _ => None,
    }
}

impl Vocabulary {
    /// The method of each written event.
    pub(super) fn written_methods(&self) -> impl Iterator<Item = MethodId> {
        self.events.iter().map(|event| event.request.method)
    }
}

impl Problem {
    /// The formula variables inside the definition of `variable`, at any depth.
    pub(super) fn parts(&self, variable: usize) -> Vec<usize> {
        let mut parts = Vec::new();
        let mut pending = vec![variable];
        while let Some(next) = pending.pop() {
            let Some(definition) = &self.formulas[next].definition else { continue };
            for node in definition.nodes() {
                if let &Tree::Variable(part) = node
                    && !parts.contains(&part)
                {
                    parts.push(part);
                    pending.push(part);
                }
            }
        }
        parts
    }

    /// The free variables that `variable` is made of, in order. They may include itself.
    pub(super) fn free_within(&self, variable: usize) -> Vec<usize> {
        let mut free = self.parts(variable);
        free.push(variable);
        free.retain(|&part| self.formulas[part].definition.is_none());
        free.sort();
        free
    }

    /// The properties that a variable must have, because it or a formula around it is said to.
    fn required(&self, variable: usize) -> impl Iterator<Item = &FormulaProperty> {
        let applies = move |requirement: &&Requirement| {
            let owner = requirement.variable;
            requirement.holds && (owner == variable || self.parts(owner).contains(&variable))
        };
        self.requirements.iter().filter(applies).map(|requirement| &requirement.property)
    }

    pub(super) fn must_be_sequence(&self, variable: usize) -> bool {
        use FormulaProperty::{PositiveSequence, Sequence, Trace};
        self.required(variable)
            .any(|property| matches!(property, Sequence | PositiveSequence | Trace))
    }

    pub(super) fn must_be_positive(&self, variable: usize) -> bool {
        use FormulaProperty::{Positive, PositiveSequence, Trace};
        self.required(variable)
            .any(|property| matches!(property, Positive | PositiveSequence | Trace))
    }

    /// Whether a formula variable may have an event of `method`.
    pub(super) fn allows(&self, variable: usize, method: MethodId) -> bool {
        self.required(variable).all(|property| match property {
            FormulaProperty::Only(methods) => methods.contains(&method),
            _ => true,
        })
    }
}
