//! Enumerates the formulas that satisfy a constraint: first sizes, then shapes, then the event of
//! each slot.
//!
//! A formula variable with no definition is *free*. Its *shape* is a formula with empty *slots* for
//! events, and each slot is filled with a *letter*, which is an event without its arguments. A
//! generated event creates an object that does not exist yet, or calls one that does. Formulas that
//! differ only in the order of their conjuncts come once.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use pertinent_semantics::Picker;
use pertinent_solver::{Constraint, Linear};
use pertinent_spec::{MethodId, MethodKind, Request, Spec, Term};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::{AT_LEAST, Counts, EQUAL, Orders, compared, number};
use super::problem::{FormulaProperty, MethodRole, Problem, ROOT, class_of};
use super::tree::{EventSlot, Flow, Shapes, Tree, TryOrder};

/// The most events in one formula variable. A constraint that allows more is taken to have no
/// bound, since its formulas could never all be listed.
const MAX_EVENTS: usize = 300;
/// The most nodes in a definition once it is worked out. Each concatenation can multiply them.
const MAX_NODES: usize = 40 * MAX_EVENTS;

/// An event without its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Letter {
    /// The position of the receiver among the objects under test.
    pub object: usize,
    pub method: MethodId,
}

/// The letter of each slot that is filled, by formula variable and then by position.
pub(super) type Letters = Vec<Vec<Option<Letter>>>;

/// Receives a formula, as the shape of every formula variable and the letters of the free ones.
type Visitor<'v> = &'v mut dyn FnMut(&[Rc<Tree>], &Letters) -> Flow;

/// The one value that a variable under `uniform` takes.
#[derive(Clone)]
struct PinnedValue {
    shape: Rc<Tree>,
    letters: Vec<Option<Letter>>,
}

/// An object that some event on a path has used.
#[derive(PartialEq, Eq)]
struct UsedObject {
    variable: usize,
    /// Whether that event was generated, and not written.
    by_generated: bool,
}

pub(super) struct FormulaGenerator<'p> {
    spec: &'p Spec,
    problem: &'p Problem,
    counts: Counts<'p>,
    /// The free variables of `f`.
    free: Vec<usize>,
    /// The letters that each formula variable may use.
    alphabets: Vec<Vec<Letter>>,
    roles: FxHashMap<MethodId, MethodRole>,
    /// The value of each variable under `uniform`, once it is drawn.
    pinned: Vec<Option<PinnedValue>>,
    order: TryOrder,
    /// Whether objects may be called without being created first. A preamble then builds them.
    prebuilt: bool,
}

impl<'p> FormulaGenerator<'p> {
    pub(super) fn new(spec: &'p Spec, problem: &'p Problem) -> Self {
        let letters = all_letters(spec, problem);
        let alphabet = |variable| {
            letters
                .iter()
                .copied()
                .filter(|letter| problem.allows(variable, letter.method))
                .collect()
        };
        let generated: Vec<MethodId> = letters.iter().map(|letter| letter.method).collect();
        let methods = generated.iter().copied().chain(problem.vocabulary.written_methods());

        FormulaGenerator {
            spec,
            problem,
            counts: Counts::of(problem, &generated),
            free: problem.free_within(ROOT),
            alphabets: (0..problem.formulas.len()).map(alphabet).collect(),
            roles: methods.map(|method| (method, MethodRole::of(spec, method))).collect(),
            pinned: vec![None; problem.formulas.len()],
            order: TryOrder::AsListed,
            prebuilt: false,
        }
    }

    /// Refuses a constraint that allows formulas of any size.
    pub(super) fn check_bounded(&self) -> Result<(), Diagnostic> {
        for &variable in &self.free {
            if self.allows(&[], self.counts.events(variable), AT_LEAST, MAX_EVENTS + 1) {
                let name = &self.problem.formulas[variable].name;
                let message = format!(
                    "the constraint allows infinitely many formulas: \
                     nothing keeps `{}` within the limit of {MAX_EVENTS} events",
                    name.text
                );
                return Err(Diagnostic::new(Code::Constraint, name.span, message)
                    .help(format!("add a bound, such as `& nb-events({}) <= 4`", name.text)));
            }
        }
        Ok(())
    }

    /// Draws the value of each `uniform` variable, and settles whether objects must be built
    /// beforehand. Returns whether there is any formula.
    pub(super) fn prepare(&mut self, seed: u64) -> bool {
        if self.problem.formulas.iter().any(|formula| formula.uniform) {
            self.order = TryOrder::Shuffled(Box::new(RefCell::new(Picker::new(seed, u64::MAX))));
        }

        // Preambles are used only if no formula can create its objects itself.
        self.prebuilt = false;
        let mut drawn = self.first_formula();
        if drawn.is_none() {
            self.prebuilt = true;
            drawn = self.first_formula();
        }
        self.order = TryOrder::AsListed;

        let Some(values) = drawn else { return false };
        for (variable, value) in values.into_iter().enumerate() {
            self.pinned[variable] = self.problem.formulas[variable].uniform.then_some(value);
        }
        true
    }

    /// The value of every formula variable in the first formula that comes.
    fn first_formula(&self) -> Option<Vec<PinnedValue>> {
        let mut first = None;
        _ = self.for_each_formula(&mut |shapes, letters| {
            let values = shapes.iter().cloned().zip(letters.iter().cloned());
            first = Some(values.map(|(shape, letters)| PinnedValue { shape, letters }).collect());
            Flow::Break(())
        });
        first
    }

    /// Visits each formula once.
    pub(super) fn for_each_formula(&self, visit: Visitor) -> Flow {
        let may_repeat_sequences = self.can_split_ambiguously();
        let mut seen = FxHashSet::default();
        let mut shapes = vec![None; self.problem.formulas.len()];
        self.choose_shapes(&mut Vec::new(), &mut shapes, &mut |trees, letters| {
            // Formulas are remembered only where one could come twice, and by two hashes, so that a
            // collision is out of the question.
            let may_repeat = may_repeat_sequences || !trees[ROOT].is_sequence();
            if may_repeat
                && !seen.insert([0, 1].map(|salt| fingerprint(&trees[ROOT], letters, salt)))
            {
                return Flow::Continue(());
            }
            visit(trees, letters)
        })
    }

    /// Whether one formula might be divided between the free variables in two ways.
    fn can_split_ambiguously(&self) -> bool {
        let share_a_letter = |first: usize, second: usize| {
            self.alphabets[first].iter().any(|letter| self.alphabets[second].contains(letter))
        };
        self.free.iter().any(|&first| {
            !self.problem.must_be_positive(first)
                || self.free.iter().any(|&second| first < second && share_a_letter(first, second))
        })
    }

    /// Whether the counts allow the `chosen` constraints, with `count` in one of `orders` to
    /// `value`.
    fn allows(&self, chosen: &[Constraint], count: Linear, orders: Orders, value: usize) -> bool {
        self.counts.allow(&[chosen, &[compared(count, orders, number(value))]].concat())
    }

    /// Gives each size and shape in turn to the next free variable, and goes on to the others.
    /// `chosen` has a constraint that fixes the size of each variable so far.
    fn choose_shapes(
        &self,
        chosen: &mut Vec<Constraint>,
        shapes: &mut Vec<Option<Rc<Tree>>>,
        visit: Visitor,
    ) -> Flow {
        let Some(&variable) = self.free.get(chosen.len()) else {
            return self.fill_shapes(shapes, visit);
        };

        for size in self.order.of(self.possible_sizes(variable, chosen)) {
            chosen.push(compared(self.counts.events(variable), EQUAL, number(size)));
            let is_possible =
                |&depth: &usize| self.allows(chosen, self.counts.depth(variable), AT_LEAST, depth);
            let max_depth = (0..=size).rfind(is_possible).unwrap_or(0);

            let mut with_shape = |shape| {
                shapes[variable] = Some(shape);
                self.choose_shapes(chosen, shapes, visit)
            };
            match &self.pinned[variable] {
                Some(pinned) => with_shape(Rc::clone(&pinned.shape))?,
                None => self.shapes_of(variable).for_each(0, size, max_depth, &mut with_shape)?,
            }
            chosen.pop();
        }
        Flow::Continue(())
    }

    /// The numbers of events that a free variable can have, given the `chosen` sizes of the others.
    fn possible_sizes(&self, variable: usize, chosen: &[Constraint]) -> Vec<usize> {
        let mut sizes = Vec::new();
        for size in 0..=MAX_EVENTS {
            if !self.allows(chosen, self.counts.events(variable), AT_LEAST, size) {
                break;
            }
            let suits_pin =
                self.pinned[variable].as_ref().is_none_or(|pin| pin.letters.len() == size);
            if suits_pin && self.allows(chosen, self.counts.events(variable), EQUAL, size) {
                sizes.push(size);
            }
        }
        sizes
    }

    fn shapes_of(&self, variable: usize) -> Shapes<'_> {
        Shapes {
            variable,
            sequence: self.problem.must_be_sequence(variable),
            positive: self.problem.must_be_positive(variable),
            order: &self.order,
        }
    }

    /// The shape of any formula variable, given the `shapes` of the free ones.
    fn expand(&self, variable: usize, shapes: &[Option<Rc<Tree>>]) -> Option<Rc<Tree>> {
        let Some(definition) = &self.problem.formulas[variable].definition else {
            return shapes[variable].clone();
        };
        let tree = definition.expanded(&mut |part| self.expand(part, shapes))?;
        let is_too_large = tree.nodes().nth(MAX_NODES).is_some();
        if is_too_large { None } else { Some(tree) }
    }

    /// Visits each formula in which the free variables have these `shapes`.
    fn fill_shapes(&self, shapes: &[Option<Rc<Tree>>], visit: Visitor) -> Flow {
        let trees: Option<Vec<_>> =
            (0..shapes.len()).map(|variable| self.expand(variable, shapes)).collect();
        let Some(trees) = trees else { return Flow::Continue(()) };

        let slots_in =
            |shape: &Option<Rc<Tree>>| shape.as_ref().map_or(0, |tree| tree.events().count());
        let mut letters: Letters = shapes.iter().map(|shape| vec![None; slots_in(shape)]).collect();
        let mut known = self.counts.of_shapes(&trees);
        let has_events = trees[ROOT].events().next().is_some();
        if !has_events || !self.is_viable(&trees, &letters) || !self.counts.allow(&known) {
            return Flow::Continue(());
        }

        // A concatenation may have copied a slot, which is still filled only once.
        let mut seen = FxHashSet::default();
        let mut empty_slots = Vec::new();
        for slot in trees[ROOT].events() {
            if let EventSlot::Open { variable, index } = slot
                && seen.insert(slot)
            {
                empty_slots.push((variable, index));
            }
        }
        self.fill_slots(&trees, &empty_slots, &mut letters, &mut known, visit)
    }

    /// Tries each letter in the first of the `empty_slots`, and goes on to the others. `known` has
    /// what the shapes and the letters so far say about the counts.
    fn fill_slots(
        &self,
        trees: &[Rc<Tree>],
        empty_slots: &[(usize, usize)],
        letters: &mut Letters,
        known: &mut Vec<Constraint>,
        visit: Visitor,
    ) -> Flow {
        let Some((&(variable, index), later_slots)) = empty_slots.split_first() else {
            return visit(trees, letters);
        };
        let pinned = self.pinned[variable].as_ref();
        let suits_pin =
            |&&letter: &&Letter| pinned.is_none_or(|pin| pin.letters[index] == Some(letter));

        for &letter in self.order.of(self.alphabets[variable].iter().filter(suits_pin)) {
            letters[variable][index] = Some(letter);
            let group = self.counts.group_of(letter.method);
            let filled = letters[variable].iter().flatten();
            let in_group =
                filled.filter(|filled| self.counts.group_of(filled.method) == group).count();
            known.push(compared(self.counts.in_group(variable, group), AT_LEAST, number(in_group)));

            if self.is_viable(trees, letters)
                && (!self.counts.counts_methods() || self.counts.allow(known))
            {
                self.fill_slots(trees, later_slots, letters, known, visit)?;
            }
            known.pop();
        }
        letters[variable][index] = None;
        Flow::Continue(())
    }

    /// The method of the event in a slot, unless the slot is still empty.
    fn method(&self, slot: EventSlot, letters: &Letters) -> Option<MethodId> {
        match slot {
            EventSlot::Written(event) => Some(self.problem.vocabulary.events[event].request.method),
            EventSlot::Open { variable, index } => Some(letters[variable][index]?.method),
            EventSlot::Reach(_) => None,
        }
    }

    /// Whether the slots that are filled so far break no requirement, and use objects properly.
    fn is_viable(&self, trees: &[Rc<Tree>], letters: &Letters) -> bool {
        let meets_requirements = self.problem.requirements.iter().all(|requirement| {
            let holds =
                self.has_property(&trees[requirement.variable], &requirement.property, letters);
            holds.is_none_or(|holds| holds == requirement.holds)
        });
        meets_requirements && self.objects_exist(&trees[ROOT], letters, &mut Vec::new())
    }

    /// Whether a formula has a property, or `None` if that depends on slots that are still empty.
    fn has_property(
        &self,
        tree: &Tree,
        property: &FormulaProperty,
        letters: &Letters,
    ) -> Option<bool> {
        let methods = || tree.events().map(|slot| self.method(slot, letters));
        let holds_so_far = match property {
            FormulaProperty::Sequence => return Some(tree.is_sequence()),
            FormulaProperty::Positive => return Some(tree.is_positive()),
            FormulaProperty::PositiveSequence => {
                return Some(tree.is_sequence() && tree.is_positive());
            }
            FormulaProperty::Only(allowed) => methods().flatten().all(|id| allowed.contains(&id)),
            FormulaProperty::Trace => {
                let roles: Vec<_> = methods().map(|method| Some(self.roles[&method?])).collect();
                tree.is_sequence() && tree.is_positive() && may_be_trace(&roles)
            }
        };
        if !holds_so_far {
            return Some(false);
        }
        if methods().all(|method| method.is_some()) { Some(true) } else { None }
    }

    /// Whether, on each path of `tree`, generated events create each object once and before they
    /// call it. `used` has the objects of the path that leads to the tree.
    fn objects_exist(&self, tree: &Tree, letters: &Letters, used: &mut Vec<UsedObject>) -> bool {
        let used_before = used.len();
        let is_proper = match tree.event() {
            Some(EventSlot::Written(event)) => {
                self.use_written(&self.problem.vocabulary.events[event].request, used)
            }
            Some(EventSlot::Open { variable, index }) => match letters[variable][index] {
                Some(letter) => self.use_generated(letter, used),
                // What follows an empty slot cannot be judged yet.
                None => return true,
            },
            _ => true,
        };
        let all_exist =
            is_proper && tree.children().all(|child| self.objects_exist(child, letters, used));
        used.truncate(used_before);
        all_exist
    }

    /// Notes the objects of a written event. Returns false if it creates an object that a generated
    /// event has brought in.
    fn use_written(&self, request: &Request, used: &mut Vec<UsedObject>) -> bool {
        let is_brought_in = |variable| used.contains(&UsedObject { variable, by_generated: true });
        let creates_again =
            self.creates(request.method) && request.receiver.variables().any(is_brought_in);

        let terms = request.arguments.iter().chain([&request.receiver]);
        for variable in terms.flat_map(Term::variables) {
            used.push(UsedObject { variable, by_generated: false });
        }
        !creates_again
    }

    /// Notes the receiver of a generated event. Returns whether the event may come here.
    fn use_generated(&self, letter: Letter, used: &mut Vec<UsedObject>) -> bool {
        // A static object has no variable, and always exists.
        let Some(variable) = self.problem.under_test[letter.object].variables().next() else {
            return true;
        };
        let exists = used.iter().any(|object| object.variable == variable);
        if !exists {
            used.push(UsedObject { variable, by_generated: true });
        }
        if self.creates(letter.method) { !exists } else { exists || self.prebuilt }
    }

    fn creates(&self, method: MethodId) -> bool {
        self.spec.methods[method].kind == MethodKind::Creation
    }
}

/// Each method of each object under test, except for the creation of a static object.
fn all_letters(spec: &Spec, problem: &Problem) -> Vec<Letter> {
    let mut letters = Vec::new();
    for (object, term) in problem.under_test.iter().enumerate() {
        let Some(class) = class_of(spec, term.sort) else { continue };
        let is_static = term.variables().next().is_none();
        for method in spec.callable(class) {
            if !is_static || spec.methods[method].kind != MethodKind::Creation {
                letters.push(Letter { object, method });
            }
        }
    }
    letters
}

/// Whether events with these roles may yet be constructors, then mutators, then one observer. The
/// role of an empty slot is `None`.
fn may_be_trace(roles: &[Option<MethodRole>]) -> bool {
    let Some((last, earlier)) = roles.split_last() else { return false };
    last.is_none_or(|role| role == MethodRole::Observer)
        && !earlier.contains(&Some(MethodRole::Observer))
        && earlier.iter().flatten().is_sorted()
}

/// A hash of a formula that disregards the order and grouping of conjuncts. Each `salt` gives an
/// independent hash.
fn fingerprint(tree: &Tree, letters: &Letters, salt: u8) -> u64 {
    let of = |part: &Tree| fingerprint(part, letters, salt);
    let mut hasher = DefaultHasher::new();
    match tree {
        Tree::Next(EventSlot::Open { variable, index }, rest) => {
            (salt, 0, letters[*variable][*index], of(rest)).hash(&mut hasher);
        }
        Tree::Next(slot, rest) => (salt, 1, slot, of(rest)).hash(&mut hasher),
        Tree::Not(inner) => (salt, 2, of(inner)).hash(&mut hasher),
        // Addition is commutative and associative, as `and` is.
        Tree::And(left, right) => return of(left).wrapping_add(of(right)),
        _ => salt.hash(&mut hasher),
    }
    hasher.finish()
}
