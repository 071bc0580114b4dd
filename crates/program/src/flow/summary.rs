//! Reaching definitions: what one call does to the fields of an object of a given class.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Flows, Moment, Routine, Slot, Step, Target};
use crate::outline::Role;

/// Loops inside this many others are followed once, since each level doubles the work.
const NESTING: usize = 6;

/// Accesses and calls are by their positions in [`Flows`].
#[derive(Clone, Default)]
pub struct Summary<'a> {
    /// Every access that it can make, at any depth.
    pub accesses: BTreeSet<usize>,
    /// Each call on the object, at any depth, with what that runs.
    pub calls: BTreeSet<(usize, Routine)>,
    /// The uses that may see a value from before the call.
    pub exposed: BTreeSet<usize>,
    /// Those of them that may be the first to.
    pub first: BTreeSet<usize>,
    /// Those of them that can see no other.
    pub unset: BTreeSet<usize>,
    /// The definitions that may stand when it returns.
    pub last: BTreeSet<usize>,
    /// What it has defined whenever it returns, and what it has defined or used.
    pub defined: BTreeSet<Slot<'a>>,
    touched: BTreeSet<Slot<'a>>,
    /// A definition and a use of it, both within the call.
    pub pairs: BTreeSet<(usize, usize)>,
    pub can_return: bool,
    /// It may do more than is listed.
    pub is_opaque: bool,
}

#[derive(Clone, Default, PartialEq)]
struct State<'a> {
    /// Each definition, after the call on the followed variable that made it.
    reaching: BTreeSet<(Option<usize>, usize)>,
    defined: BTreeSet<Slot<'a>>,
    touched: BTreeSet<Slot<'a>>,
}

/// `None` where control does not get to.
type Reached<'a> = Option<State<'a>>;

fn join<'a>(into: &mut Reached<'a>, other: Reached<'a>) {
    match (into.as_mut(), other) {
        (Some(own), Some(other)) => {
            own.reaching.extend(other.reaching);
            own.defined.retain(|slot| other.defined.contains(slot));
            own.touched.retain(|slot| other.touched.contains(slot));
        }
        (None, other) => *into = other,
        _ => {}
    }
}

/// Two calls on one variable, a last definition in the first, and a first use of it in the second.
pub type Coupled = (usize, usize, usize, usize);

struct Walk<'f, 'o, 'a> {
    flows: &'f Flows<'o, 'a>,
    class: usize,
    /// With a name, the object that is followed is in that variable, and is not the code's own.
    variable: Option<&'a str>,
    summary: Summary<'a>,
    coupled: BTreeSet<Coupled>,
    broken: Reached<'a>,
    continued: Reached<'a>,
    returned: Reached<'a>,
    /// Inside a `try`, where an exception may have been thrown.
    thrown: Option<Reached<'a>>,
    loops: usize,
}

impl<'a> Walk<'_, '_, 'a> {
    fn slot(&self, access: usize) -> Slot<'a> {
        self.flows.accesses[access].slot
    }

    fn apply(
        &mut self,
        mut state: State<'a>,
        site: Option<usize>,
        effect: &Summary<'a>,
    ) -> Reached<'a> {
        for &used in &effect.exposed {
            let (slot, is_first, mut is_unset) =
                (self.slot(used), effect.first.contains(&used), effect.unset.contains(&used));
            for &(earlier, definition) in
                state.reaching.iter().filter(|(_, it)| self.flows.accesses[*it].slot == slot)
            {
                self.summary.pairs.insert((definition, used));
                self.coupled.extend(
                    earlier
                        .zip(site)
                        .filter(|_| is_first)
                        .map(|(earlier, site)| (earlier, site, definition, used)),
                );
                is_unset = false;
            }
            self.summary.exposed.extend((!state.defined.contains(&slot)).then_some(used));
            self.summary.first.extend((is_first && !state.touched.contains(&slot)).then_some(used));
            self.summary.unset.extend(is_unset.then_some(used));
        }
        self.summary.accesses.extend(&effect.accesses);
        self.summary.calls.extend(&effect.calls);
        self.summary.pairs.extend(&effect.pairs);
        self.summary.is_opaque |= effect.is_opaque;
        self.thrown.iter_mut().for_each(|thrown| join(thrown, Some(state.clone())));
        state.reaching.retain(|&(_, definition)| !effect.defined.contains(&self.slot(definition)));
        state.reaching.extend(effect.last.iter().map(|&definition| (site, definition)));
        state.defined.extend(&effect.defined);
        state.touched.extend(&effect.touched);
        effect.can_return.then_some(state)
    }

    /// Any one of some routines runs.
    fn run(&mut self, state: State<'a>, site: Option<usize>, routines: &[Routine]) -> Reached<'a> {
        let (mut after, known) = (None, self.summary.unset.clone());
        for &routine in routines {
            join(
                &mut after,
                self.apply(state.clone(), site, &self.flows.summary(self.class, routine)),
            );
        }
        // What holds of one overload may not hold of the one that is meant.
        if routines.len() > 1 {
            self.summary.unset = known;
        }
        after
    }

    fn access(&mut self, state: State<'a>, at: usize) -> Reached<'a> {
        let (outline, own) = (self.flows.outline, &self.flows.accesses[at]);
        let members = if outline.is_java() {
            Vec::new()
        } else {
            outline.callees(&outline.classes[self.class].lineage, own.slot.name, 0)
        };
        if !members.is_empty() {
            let role = if own.is_definition { Role::Setter } else { Role::Getter };
            let property = members.into_iter().find(|&it| outline.methods[it].role == role);
            self.summary.is_opaque |= property.is_none();
            return property
                .map_or(Some(state.clone()), |property| self.run(state, None, &[property]));
        }
        let (only, slots) = (BTreeSet::from([at]), BTreeSet::from([own.slot]));
        let plain = Summary {
            accesses: only.clone(),
            touched: slots.clone(),
            can_return: true,
            ..Summary::default()
        };
        let effect = if own.is_definition {
            Summary { last: only, defined: slots, ..plain }
        } else {
            Summary { exposed: only.clone(), first: only.clone(), unset: only, ..plain }
        };
        self.apply(state, None, &effect)
    }

    fn call(&mut self, state: State<'a>, at: usize) -> Reached<'a> {
        let call = &self.flows.calls[at];
        let receiver = if let Target::Variable(name) = call.target { Some(name) } else { None };
        if receiver != self.variable {
            return Some(state);
        }
        let callees = self.flows.callees(self.class, call);
        if callees.is_empty() {
            self.summary.is_opaque |=
                call.name != "__init__" || self.flows.outline.has_foreign_code(self.class);
            return Some(state);
        }
        self.summary.calls.extend(callees.iter().map(|&callee| (at, callee)));
        self.run(state, receiver.map(|_| at), &callees)
    }

    fn repeat(&mut self, state: State<'a>, body: &[Step<'a>], after: &[Step<'a>]) {
        let (mut head, outer) = (Some(state), self.continued.take());
        self.loops += 1;
        for _ in 0..if self.loops > NESTING { 1 } else { 2 } {
            let mut end = self.steps(head.clone(), body);
            join(&mut end, self.continued.take());
            join(&mut head, self.steps(end, after));
        }
        (self.continued, self.loops) = (outer, self.loops - 1);
    }

    fn attempt(
        &mut self,
        state: State<'a>,
        [body, then, finally]: [&[Step<'a>]; 3],
        handlers: &[Vec<Step<'a>>],
    ) -> Reached<'a> {
        let (mut outer, returned) =
            (self.thrown.replace(Some(state.clone())), self.returned.take());
        let done = self.steps(Some(state), body);
        let mut thrown = self.thrown.take().flatten();
        join(&mut thrown, done.clone());
        outer.iter_mut().for_each(|outer| join(outer, thrown.clone()));
        self.thrown = outer;
        let mut after = self.steps(done, then);
        handlers.iter().for_each(|handler| join(&mut after, self.steps(thrown.clone(), handler)));
        let leaving = std::mem::replace(&mut self.returned, returned);
        let left = self.steps(leaving, finally);
        join(&mut self.returned, left);
        self.steps(after, finally)
    }

    fn step(&mut self, state: State<'a>, step: &Step<'a>) -> Reached<'a> {
        let mut after = None;
        match step {
            Step::Access(at) if self.variable.is_none() => return self.access(state, *at),
            Step::Call(at) => return self.call(state, *at),
            Step::Rebind(name) if self.variable == Some(name) => return Some(State::default()),
            Step::Access(_) | Step::Rebind(_) => return Some(state),
            Step::Escape => (after, self.summary.is_opaque) = (Some(state), true),
            Step::Either(ways) => {
                ways.iter().for_each(|way| join(&mut after, self.steps(Some(state.clone()), way)))
            }
            Step::Repeat(body, then) => self.repeat(state, body, then),
            Step::Breakable(body) => {
                let outer = self.broken.take();
                after = self.steps(Some(state), body);
                join(&mut after, std::mem::replace(&mut self.broken, outer));
            }
            Step::Try { body, then, handlers, finally } => {
                return self.attempt(state, [body, then, finally], handlers);
            }
            Step::Break => join(&mut self.broken, Some(state)),
            Step::Continue => join(&mut self.continued, Some(state)),
            Step::Return => join(&mut self.returned, Some(state)),
            Step::Throw => {
                self.thrown.iter_mut().for_each(|thrown| join(thrown, Some(state.clone())))
            }
        }
        after
    }

    fn steps(&mut self, state: Reached<'a>, steps: &[Step<'a>]) -> Reached<'a> {
        steps.iter().try_fold(state?, |state, step| self.step(state, step))
    }
}

impl<'o, 'a> Flows<'o, 'a> {
    fn walk(&self, class: usize, routine: Routine, variable: Option<&'a str>) -> Walk<'_, 'o, 'a> {
        let (summary, coupled, broken, continued, returned) = Default::default();
        let mut walk = Walk {
            flows: self,
            class,
            variable,
            summary,
            coupled,
            broken,
            continued,
            returned,
            thrown: None,
            loops: 0,
        };
        let end = walk.steps(Some(State::default()), &self.routines[routine]);
        join(&mut walk.returned, end);
        walk
    }

    /// A call that comes back to itself is taken to do nothing the second time.
    pub fn summary(&self, class: usize, routine: Routine) -> Rc<Summary<'a>> {
        let nothing =
            |is_opaque| Rc::new(Summary { can_return: true, is_opaque, ..Summary::default() });
        if self.outline.methods.get(routine).is_some_and(|it| it.body.is_none()) {
            return nothing(true);
        }
        if let Some(known) = self.summaries.borrow().get(&(class, routine)) {
            return known.clone().unwrap_or_else(|| nothing(false));
        }
        self.summaries.borrow_mut().insert((class, routine), None);
        let Walk { mut summary, returned, .. } = self.walk(class, routine, None);
        if let Some(State { reaching, defined, touched }) = returned {
            summary.last = reaching.into_iter().map(|(_, definition)| definition).collect();
            (summary.defined, summary.touched, summary.can_return) = (defined, touched, true);
        }
        let summary = Rc::new(summary);
        self.summaries.borrow_mut().insert((class, routine), Some(summary.clone()));
        summary
    }

    /// What the calls on a variable in a method pass to each other, if it holds an object of a class.
    pub(super) fn coupled(
        &self,
        method: usize,
        variable: &'a str,
        class: usize,
    ) -> BTreeSet<Coupled> {
        self.walk(class, method, Some(variable)).coupled
    }

    /// Each definition with each use that it can reach on an object of a class, by any calls of its methods.
    pub fn pairs(&self, class: usize) -> BTreeSet<(usize, usize)> {
        let summaries = |routines: Vec<Routine>| {
            Vec::from_iter(routines.into_iter().map(|it| self.summary(class, it)))
        };
        let (constructors, entries) =
            (summaries(self.constructors(class)), summaries(self.entries(class)));
        let all = || constructors.iter().chain(&entries);
        let last: BTreeSet<usize> = all().flat_map(|it| it.last.iter().copied()).collect();
        let exposed: BTreeSet<usize> =
            entries.iter().flat_map(|it| it.exposed.iter().copied()).collect();
        let across =
            last.iter().flat_map(|&definition| exposed.iter().map(move |&used| (definition, used)));
        let across = across.filter(|&(definition, used)| {
            self.accesses[definition].slot == self.accesses[used].slot
        });
        // Nothing flows from a constant at run time, and a probe on it would make it none.
        let is_constant = |slot: Slot| {
            self.outline
                .field(slot.owner.as_slice(), slot.name)
                .is_some_and(|at| self.outline.fields[at].is_constant())
        };
        let within = all().flat_map(|it| it.pairs.iter().copied());
        let has_source =
            |definition: usize| !matches!(self.accesses[definition].moment, Moment::Generated);
        across
            .chain(within)
            .filter(|&(definition, used)| {
                has_source(definition) && !is_constant(self.accesses[used].slot)
            })
            .collect()
    }
}
