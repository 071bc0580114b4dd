//! Enumerates the formulas that satisfy a constraint: first sizes, then shapes, then the event of each slot.
//!
//! A generated event creates an object that does not exist yet, or calls one that does. Formulas that differ
//! only in the order of their conjuncts come once.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use pertinent_semantics::Picker;
use pertinent_solver::Constraint;
use pertinent_spec::{MethodId, MethodKind, Spec};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::{AT_LEAST, Counts, EQUAL, compared, number};
use super::problem::{Problem, Property, ROOT, Role, class_of, role};
use super::tree::{Flow, Order, Shapes, Slot, Tree};

/// A formula, with the letter of each of its events.
type Instance = (Rc<Tree>, Vec<Option<Letter>>);

/// Events in one formula variable. A constraint that allows more is taken to have no bound.
pub(super) const MOST_EVENTS: usize = 300;

/// An event without its arguments: an object under test, by its position, and a method.
pub(super) type Letter = (usize, MethodId);

/// The letter of each slot, by variable and position.
pub(super) type Letters = Vec<Vec<Option<Letter>>>;

type Each<'e> = &'e mut dyn FnMut(&[Rc<Tree>], &Letters) -> Flow;

pub(super) struct Generator<'p> {
    spec: &'p Spec,
    problem: &'p Problem,
    counts: Counts<'p>,
    free: Vec<usize>,
    /// The letters that each variable may use.
    alphabets: Vec<Vec<Letter>>,
    roles: FxHashMap<MethodId, Role>,
    /// The one instance of each variable under `uniform`.
    pinned: Vec<Option<Instance>>,
    order: Order,
    /// Objects may be called without being created first, and then a preamble builds them.
    prebuilt: bool,
}

impl<'p> Generator<'p> {
    pub(super) fn new(spec: &'p Spec, problem: &'p Problem) -> Self {
        let objects = problem
            .under_test
            .iter()
            .enumerate()
            .filter_map(|(at, object)| Some((at, object, class_of(spec, object.sort)?)));
        let letters: Vec<Letter> = objects
            .flat_map(|(at, object, class)| {
                let is_static = object.variables().next().is_none();
                spec.callable(class)
                    .filter(move |&method| {
                        !is_static || spec.methods[method].kind != MethodKind::Creation
                    })
                    .map(move |method| (at, method))
            })
            .collect();
        let methods: Vec<MethodId> = letters.iter().map(|&(_, method)| method).collect();
        let written = problem.vocabulary.events.iter().map(|(event, _)| event.method);
        Generator {
            spec,
            problem,
            counts: Counts::of(problem, &methods),
            free: problem.free_within(ROOT),
            alphabets: (0..problem.formulas.len())
                .map(|variable| {
                    letters
                        .iter()
                        .copied()
                        .filter(|&(_, method)| problem.allows(variable, method))
                        .collect()
                })
                .collect(),
            roles: methods
                .iter()
                .copied()
                .chain(written)
                .map(|method| (method, role(spec, method)))
                .collect(),
            pinned: vec![None; problem.formulas.len()],
            order: Order(None),
            prebuilt: false,
        }
    }

    /// Refuses a constraint that allows formulas of any size.
    pub(super) fn check_bounded(&self) -> Result<(), Diagnostic> {
        let is_unbounded = |&&variable: &&usize| {
            self.counts.allow(&[compared(
                self.counts.events(variable),
                AT_LEAST,
                number(MOST_EVENTS + 1),
            )])
        };
        let Some(name) = self
            .free
            .iter()
            .find(is_unbounded)
            .map(|&variable| &self.problem.formulas[variable].name)
        else {
            return Ok(());
        };
        Err(Diagnostic::new(Code::Constraint, name.span, format!("the constraint allows infinitely many formulas: nothing keeps `{}` within the limit of {MOST_EVENTS} events", name.text))
            .help(format!("add a bound, such as `& nb-events({}) <= 4`", name.text)))
    }

    /// Draws the instance of each `uniform` variable, and settles whether objects must be built beforehand.
    /// Returns whether there is any formula.
    pub(super) fn prepare(&mut self, seed: u64) -> bool {
        let has_uniform = self.problem.formulas.iter().any(|formula| formula.uniform);
        self.order = Order(has_uniform.then(|| RefCell::new(Picker::new(seed, u64::MAX))));
        let mut drawn = None;
        for prebuilt in [false, true] {
            if drawn.is_none() {
                self.prebuilt = prebuilt;
                _ = self.each(&mut |trees, letters| {
                    drawn = Some((trees.to_vec(), letters.clone()));
                    Flow::Break(())
                });
            }
        }
        self.order = Order(None);
        let Some((trees, letters)) = drawn else { return false };
        self.pinned = trees
            .into_iter()
            .zip(letters)
            .zip(&self.problem.formulas)
            .map(|(instance, formula)| formula.uniform.then_some(instance))
            .collect();
        true
    }

    /// Calls `each` with the value of every formula variable, for each formula in turn.
    pub(super) fn each(&self, each: Each) -> Flow {
        // Two splits of one formula between variables, or two orders of its conjuncts, would be met twice.
        let overlap = |a: usize, b: usize| {
            a < b && self.alphabets[a].iter().any(|letter| self.alphabets[b].contains(letter))
        };
        let is_ambiguous = self.free.iter().any(|&a| {
            !self.problem.must_be_positive(a) || self.free.iter().any(|&b| overlap(a, b))
        });
        let mut seen = FxHashSet::default();
        self.choose_shapes(
            &mut Vec::new(),
            &mut vec![None; self.problem.formulas.len()],
            &mut |trees, letters| {
                let repeats = (is_ambiguous || !trees[ROOT].is_sequence())
                    && !seen.insert([0, 1].map(|salt| fingerprint(&trees[ROOT], letters, salt)));
                if repeats { Flow::Continue(()) } else { each(trees, letters) }
            },
        )
    }

    /// `chosen` has the size of each variable so far, as a constraint.
    fn choose_shapes(
        &self,
        chosen: &mut Vec<Constraint>,
        shapes: &mut Vec<Option<Rc<Tree>>>,
        each: Each,
    ) -> Flow {
        let Some(&variable) = self.free.get(chosen.len()) else {
            return self.with_shapes(shapes, each);
        };
        let counts = &self.counts;
        let allows =
            |chosen: &[Constraint], one: Constraint| counts.allow(&[chosen, &[one]].concat());
        let sizes = (0..=MOST_EVENTS).take_while(|&size| {
            allows(chosen, compared(counts.events(variable), AT_LEAST, number(size)))
        });
        let pinned = self.pinned[variable].as_ref();
        let fits = |&size: &usize| {
            pinned.is_none_or(|(_, letters)| letters.len() == size)
                && allows(chosen, compared(counts.events(variable), EQUAL, number(size)))
        };
        for size in self.order.of(sizes.filter(fits)) {
            chosen.push(compared(counts.events(variable), EQUAL, number(size)));
            let depth = (0..=size)
                .rev()
                .find(|&depth| {
                    allows(chosen, compared(counts.depth(variable), AT_LEAST, number(depth)))
                })
                .unwrap_or(0);
            let mut next = |tree| {
                shapes[variable] = Some(tree);
                self.choose_shapes(chosen, shapes, each)
            };
            let (sequence, positive) =
                (self.problem.must_be_sequence(variable), self.problem.must_be_positive(variable));
            match pinned {
                Some((tree, _)) => next(Rc::clone(tree)),
                None => Shapes { variable, sequence, positive, order: &self.order }
                    .each(0, size, depth, &mut next),
            }?;
            chosen.pop();
        }
        Flow::Continue(())
    }

    fn value(&self, variable: usize, shapes: &[Option<Rc<Tree>>]) -> Option<Rc<Tree>> {
        match &self.problem.formulas[variable].definition {
            Some(definition) => definition
                .expanded(&mut |part| self.value(part, shapes))
                .filter(|tree| tree.nodes().nth(40 * MOST_EVENTS).is_none()),
            None => shapes[variable].clone(),
        }
    }

    fn with_shapes(&self, shapes: &[Option<Rc<Tree>>], each: Each) -> Flow {
        let Some(trees) = (0..shapes.len())
            .map(|variable| self.value(variable, shapes))
            .collect::<Option<Vec<_>>>()
        else {
            return Flow::Continue(());
        };
        let mut known = self.counts.exactly(&trees);
        let mut letters: Letters = shapes
            .iter()
            .map(|shape| vec![None; shape.as_ref().map_or(0, |shape| shape.events().count())])
            .collect();
        if trees[ROOT].events().next().is_none()
            || !self.is_viable(&trees, &letters)
            || !self.counts.allow(&known)
        {
            return Flow::Continue(());
        }
        let mut seen = FxHashSet::default();
        let open = trees[ROOT].events().filter_map(|slot| {
            if let Slot::Open { variable, index } = slot { Some((variable, index)) } else { None }
        });
        let open: Vec<(usize, usize)> = open.filter(|&slot| seen.insert(slot)).collect();
        self.fill(&trees, &open, &mut letters, &mut known, each)
    }

    fn fill(
        &self,
        trees: &[Rc<Tree>],
        open: &[(usize, usize)],
        letters: &mut Letters,
        known: &mut Vec<Constraint>,
        each: Each,
    ) -> Flow {
        let Some((&(variable, index), rest)) = open.split_first() else {
            return each(trees, letters);
        };
        let pinned = self.pinned[variable].as_ref().map(|(_, letters)| letters[index]);
        for letter in self.order.of(self.alphabets[variable]
            .iter()
            .copied()
            .filter(|&letter| pinned.is_none_or(|pinned| pinned == Some(letter))))
        {
            letters[variable][index] = Some(letter);
            let group = self.counts.group_of(letter.1);
            let so_far = letters[variable]
                .iter()
                .flatten()
                .filter(|other| self.counts.group_of(other.1) == group)
                .count();
            known.push(compared(self.counts.in_group(variable, group), AT_LEAST, number(so_far)));
            if self.is_viable(trees, letters)
                && (!self.counts.counts_methods() || self.counts.allow(known))
            {
                self.fill(trees, rest, letters, known, each)?;
            }
            known.pop();
        }
        letters[variable][index] = None;
        Flow::Continue(())
    }

    fn method(&self, slot: Slot, letters: &Letters) -> Option<MethodId> {
        match slot {
            Slot::Written(event) => Some(self.problem.vocabulary.events[event].0.method),
            Slot::Open { variable, index } => letters[variable][index].map(|(_, method)| method),
            Slot::Reach(_) => None,
        }
    }

    /// Has no property failed yet, with the slots that are filled so far?
    fn is_viable(&self, trees: &[Rc<Tree>], letters: &Letters) -> bool {
        let holds = |tree: &Tree, property: &Property| -> Option<bool> {
            let methods = || tree.events().map(|slot| self.method(slot, letters));
            let is_plain = || tree.is_sequence() && tree.is_positive();
            let so_far = match property {
                Property::Sequence => return Some(tree.is_sequence()),
                Property::Positive => return Some(tree.is_positive()),
                Property::PositiveSequence => return Some(is_plain()),
                Property::Only(allowed) => {
                    methods().flatten().all(|method| allowed.contains(&method))
                }
                Property::Trace => {
                    let roles: Vec<Option<Role>> =
                        methods().map(|method| method.map(|method| self.roles[&method])).collect();
                    let observes_last = roles.iter().enumerate().all(|(at, role)| {
                        role.is_none_or(|role| (role == Role::Observer) == (at + 1 == roles.len()))
                    });
                    is_plain()
                        && !roles.is_empty()
                        && observes_last
                        && roles.iter().flatten().is_sorted()
                }
            };
            (!so_far || methods().all(|method| method.is_some())).then_some(so_far)
        };
        self.problem.properties.iter().all(|(variable, property, truth)| {
            holds(&trees[*variable], property).is_none_or(|holds| holds == *truth)
        }) && self.objects_exist(&trees[ROOT], letters, &mut Vec::new())
    }

    /// `exist` has the objects that the path has used, each with whether a generated event brought it in.
    fn objects_exist(
        &self,
        tree: &Tree,
        letters: &Letters,
        exist: &mut Vec<(usize, bool)>,
    ) -> bool {
        let before = exist.len();
        let creates = |method: MethodId| self.spec.methods[method].kind == MethodKind::Creation;
        let fits = match tree.event() {
            Some(Slot::Written(event)) => {
                let event = &self.problem.vocabulary.events[event].0;
                let clashes = creates(event.method)
                    && event.receiver.variables().any(|object| exist.contains(&(object, true)));
                exist.extend(
                    event
                        .arguments
                        .iter()
                        .chain([&event.receiver])
                        .flat_map(|term| term.variables())
                        .map(|object| (object, false)),
                );
                !clashes
            }
            Some(Slot::Open { variable, index }) => {
                let Some((object, method)) = letters[variable][index] else { return true };
                self.problem.under_test[object].variables().all(|object| {
                    let exists = exist.iter().any(|&(other, _)| other == object);
                    exist.extend((!exists).then_some((object, true)));
                    if creates(method) { !exists } else { exists || self.prebuilt }
                })
            }
            _ => true,
        };
        let fits = fits && tree.children().all(|child| self.objects_exist(child, letters, exist));
        exist.truncate(before);
        fits
    }
}

/// A hash that disregards the order and grouping of conjuncts.
fn fingerprint(tree: &Tree, letters: &Letters, salt: u8) -> u64 {
    let mut hasher = DefaultHasher::new();
    match tree {
        Tree::Next(Slot::Open { variable, index }, rest) => {
            (salt, 0, letters[*variable][*index], fingerprint(rest, letters, salt))
                .hash(&mut hasher)
        }
        Tree::Next(slot, rest) => {
            (salt, 1, slot, fingerprint(rest, letters, salt)).hash(&mut hasher)
        }
        Tree::Not(inner) => (salt, 2, fingerprint(inner, letters, salt)).hash(&mut hasher),
        Tree::And(left, right) => {
            return fingerprint(left, letters, salt)
                .wrapping_add(fingerprint(right, letters, salt));
        }
        _ => salt.hash(&mut hasher),
    }
    hasher.finish()
}
