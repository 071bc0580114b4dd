//! Reaching definitions: an abstract run through the effects of one routine.
//!
//! The walk follows one object, whose class is given. That is either the routine's object, or the
//! object in one of the routine's variables. At each point it knows which definitions of the
//! object's fields may still stand. A call on the object is replaced by the callee's
//! [`FlowSummary`].

use std::collections::BTreeSet;
use std::mem::replace;

use super::{
    AccessId, AccessKind, CallId, DefUse, Effect, FieldSlot, FlowSummary, Flows, Routine, TryBlocks,
};
use crate::hierarchy::{ClassRef, MethodRef};
use crate::model::MemberKind;

/// A loop is followed twice, so that a definition in one round reaches a use in the next. That
/// doubles the work at each level, so loops that are nested deeper than this are followed once.
const MAX_REPEATED_DEPTH: usize = 6;

/// Two calls on one variable, with a last definition in the first that reaches a first use in the
/// second.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CoupledCalls {
    pub calls: [CallId; 2],
    pub pair: DefUse,
}

/// A definition that may still stand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Reaching {
    /// The call on the followed variable that made the definition, if a variable is followed.
    site: Option<CallId>,
    definition: AccessId,
}

/// What is known at one point of the code.
#[derive(Clone, Default)]
struct FlowState<'h> {
    reaching: BTreeSet<Reaching>,
    /// The fields that every path to this point has defined.
    defined: BTreeSet<FieldSlot<'h>>,
    /// The fields that every path to this point has defined or used.
    accessed: BTreeSet<FieldSlot<'h>>,
}

/// The state at a point of the code, or `None` if control does not get there.
type Reached<'h> = Option<FlowState<'h>>;

/// Adds another path to a point of the code.
fn join<'h>(point: &mut Reached<'h>, incoming: Reached<'h>) {
    let Some(incoming) = incoming else { return };
    let Some(state) = point else {
        *point = Some(incoming);
        return;
    };
    state.reaching.extend(incoming.reaching);
    state.defined.retain(|slot| incoming.defined.contains(slot));
    state.accessed.retain(|slot| incoming.accessed.contains(slot));
}

pub struct FlowWalk<'f, 'h> {
    flows: &'f Flows<'h>,
    /// The class of the followed object.
    class: ClassRef<'h>,
    /// The variable that holds the followed object, or `None` if that is the routine's object.
    variable: Option<&'h str>,
    summary: FlowSummary<'h>,
    coupled: BTreeSet<CoupledCalls>,
    /// The states at the jumps that have been met, and whose destinations have not.
    at_break: Reached<'h>,
    at_continue: Reached<'h>,
    at_return: Reached<'h>,
    /// Inside a `try`, the state in which an exception may have been thrown. `None` outside.
    at_throw: Option<Reached<'h>>,
    loop_depth: usize,
}

impl<'f, 'h> FlowWalk<'f, 'h> {
    /// What a routine does to its object, if that is of `class`.
    pub fn summarise(
        flows: &'f Flows<'h>,
        class: ClassRef<'h>,
        routine: Routine<'h>,
    ) -> FlowSummary<'h> {
        let FlowWalk { mut summary, at_return, .. } = FlowWalk::run(flows, class, routine, None);
        if let Some(FlowState { reaching, defined, accessed }) = at_return {
            summary.last_definitions = reaching.iter().map(|last| last.definition).collect();
            summary.always_defined = defined;
            summary.always_accessed = accessed;
            summary.can_return = true;
        }
        summary
    }

    /// What the calls on a variable of a method pass to each other, if it holds an object of
    /// `class`.
    pub fn coupled_calls(
        flows: &'f Flows<'h>,
        class: ClassRef<'h>,
        method: MethodRef<'h>,
        variable: &'h str,
    ) -> BTreeSet<CoupledCalls> {
        FlowWalk::run(flows, class, Routine::Written(method), Some(variable)).coupled
    }

    fn run(
        flows: &'f Flows<'h>,
        class: ClassRef<'h>,
        routine: Routine<'h>,
        variable: Option<&'h str>,
    ) -> FlowWalk<'f, 'h> {
        let mut walk = FlowWalk {
            flows,
            class,
            variable,
            summary: FlowSummary::default(),
            coupled: BTreeSet::new(),
            at_break: None,
            at_continue: None,
            at_return: None,
            at_throw: None,
            loop_depth: 0,
        };
        let at_end = walk.sequence(Some(FlowState::default()), &flows.effects[&routine]);
        join(&mut walk.at_return, at_end);
        walk
    }

    fn sequence(&mut self, start: Reached<'h>, effects: &[Effect<'h>]) -> Reached<'h> {
        let mut state = start?;
        for effect in effects {
            state = self.effect(state, effect)?;
        }
        Some(state)
    }

    /// The state in which control goes on to what follows an effect.
    fn effect(&mut self, state: FlowState<'h>, effect: &Effect<'h>) -> Reached<'h> {
        match effect {
            Effect::Access(access) if self.variable.is_none() => self.access(state, *access),
            Effect::Call(call) => self.call(state, *call),
            Effect::Rebind(name) if self.variable == Some(name) => Some(FlowState::default()),
            Effect::Access(_) | Effect::Rebind(_) => Some(state),
            Effect::Escape => {
                self.summary.is_opaque = true;
                Some(state)
            }
            Effect::Either(branches) => {
                let mut after = None;
                for branch in branches {
                    join(&mut after, self.sequence(Some(state.clone()), branch));
                }
                after
            }
            Effect::Repeat { body, next } => {
                self.repeat(state, body, next);
                None
            }
            Effect::Breakable(body) => {
                let outer_break = self.at_break.take();
                let mut after = self.sequence(Some(state), body);
                join(&mut after, replace(&mut self.at_break, outer_break));
                after
            }
            Effect::Try(blocks) => self.attempt(state, blocks),
            Effect::Break => {
                join(&mut self.at_break, Some(state));
                None
            }
            Effect::Continue => {
                join(&mut self.at_continue, Some(state));
                None
            }
            Effect::Return => {
                join(&mut self.at_return, Some(state));
                None
            }
            Effect::Throw => {
                self.may_throw(&state);
                None
            }
        }
    }

    fn may_throw(&mut self, state: &FlowState<'h>) {
        if let Some(at_throw) = &mut self.at_throw {
            join(at_throw, Some(state.clone()));
        }
    }

    fn repeat(&mut self, state: FlowState<'h>, body: &[Effect<'h>], next: &[Effect<'h>]) {
        let outer_continue = self.at_continue.take();
        self.loop_depth += 1;

        let rounds = if self.loop_depth > MAX_REPEATED_DEPTH { 1 } else { 2 };
        let mut at_head = Some(state);
        for _ in 0..rounds {
            let mut after_body = self.sequence(at_head.clone(), body);
            join(&mut after_body, self.at_continue.take());
            join(&mut at_head, self.sequence(after_body, next));
        }

        self.loop_depth -= 1;
        self.at_continue = outer_continue;
    }

    fn attempt(&mut self, state: FlowState<'h>, blocks: &TryBlocks<'h>) -> Reached<'h> {
        // The body may throw before its first effect, after its last, or anywhere between.
        let outer_throw = self.at_throw.replace(Some(state.clone()));
        let outer_return = self.at_return.take();
        let after_body = self.sequence(Some(state), &blocks.body);
        let mut thrown = replace(&mut self.at_throw, outer_throw).flatten();
        join(&mut thrown, after_body.clone());

        // No handler need match, so the exception may also reach an enclosing `try`.
        if let Some(thrown) = &thrown {
            self.may_throw(thrown);
        }
        let mut after = self.sequence(after_body, &blocks.on_success);
        for handler in &blocks.handlers {
            join(&mut after, self.sequence(thrown.clone(), handler));
        }

        // A `return` inside the statement runs the `finally` block on its way out.
        let returning = replace(&mut self.at_return, outer_return);
        let returned = self.sequence(returning, &blocks.finally);
        join(&mut self.at_return, returned);
        self.sequence(after, &blocks.finally)
    }

    fn access(&mut self, state: FlowState<'h>, id: AccessId) -> Reached<'h> {
        let access = &self.flows.accesses[id];
        // Where fields and methods share their names, the class decides which of them this is.
        let methods = if self.class.frontend().objects.members_are_declared {
            Vec::new()
        } else {
            self.class.lineage().callees(Some(access.class), access.slot.name, 0)
        };
        if methods.is_empty() {
            return self.apply(state, None, &FlowSummary::of_access(id, access.slot, access.kind));
        }

        let accessor_kind = match access.kind {
            AccessKind::Definition => MemberKind::Setter,
            AccessKind::Use => MemberKind::Getter,
        };
        match methods.into_iter().find(|method| method.is(accessor_kind)) {
            Some(accessor) => self.run_any(state, None, &[Routine::Written(accessor)]),
            // A method is used as a value, and may be called from anywhere.
            None => {
                self.summary.is_opaque = true;
                Some(state)
            }
        }
    }

    fn call(&mut self, state: FlowState<'h>, id: CallId) -> Reached<'h> {
        let call = &self.flows.calls[id];
        if call.variable_name() != self.variable {
            return Some(state);
        }

        let callees = self.flows.callees(self.class, call);
        if callees.is_empty() {
            // The constructor of the root class does nothing. Any other unknown code may do
            // anything.
            let is_root_constructor = self.flows.calls_constructor_by_name(call)
                && !self.class.lineage().has_foreign_code();
            self.summary.is_opaque |= !is_root_constructor;
            return Some(state);
        }

        self.summary.calls.extend(callees.iter().map(|&callee| (id, callee)));
        let site = self.variable.is_some().then_some(id);
        self.run_any(state, site, &callees)
    }

    /// Runs any one of some routines. `site` is the call, if it is made on the followed variable.
    fn run_any(
        &mut self,
        state: FlowState<'h>,
        site: Option<CallId>,
        routines: &[Routine<'h>],
    ) -> Reached<'h> {
        let unset_before = self.summary.unset_uses.clone();
        let mut after = None;
        for &routine in routines {
            let callee = self.flows.summary(self.class, routine);
            join(&mut after, self.apply(state.clone(), site, &callee));
        }
        // What holds of one overload may not hold of the overload that is meant.
        if routines.len() > 1 {
            self.summary.unset_uses = unset_before;
        }
        after
    }

    /// Runs code that has the summary `callee`.
    fn apply(
        &mut self,
        mut state: FlowState<'h>,
        site: Option<CallId>,
        callee: &FlowSummary<'h>,
    ) -> Reached<'h> {
        for &used in &callee.exposed_uses {
            self.connect_use(&state, site, callee, used);
        }
        self.summary.accesses.extend(&callee.accesses);
        self.summary.calls.extend(&callee.calls);
        self.summary.pairs.extend(&callee.pairs);
        self.summary.is_opaque |= callee.is_opaque;
        self.may_throw(&state);

        let is_overwritten =
            |old: &Reaching| callee.always_defined.contains(&self.flows.slot(old.definition));
        state.reaching.retain(|old| !is_overwritten(old));
        for &definition in &callee.last_definitions {
            state.reaching.insert(Reaching { site, definition });
        }
        state.defined.extend(&callee.always_defined);
        state.accessed.extend(&callee.always_accessed);
        callee.can_return.then_some(state)
    }

    /// Pairs an exposed use of `callee` with the definitions that reach it, and notes how far the
    /// use is exposed in the walked routine too.
    fn connect_use(
        &mut self,
        state: &FlowState<'h>,
        site: Option<CallId>,
        callee: &FlowSummary<'h>,
        used: AccessId,
    ) {
        let slot = self.flows.slot(used);
        let is_first = callee.first_uses.contains(&used);

        let mut is_reached = false;
        for reaching in &state.reaching {
            if self.flows.slot(reaching.definition) != slot {
                continue;
            }
            is_reached = true;
            let pair = DefUse { definition: reaching.definition, used };
            self.summary.pairs.insert(pair);
            if is_first && let (Some(first_call), Some(second_call)) = (reaching.site, site) {
                self.coupled.insert(CoupledCalls { calls: [first_call, second_call], pair });
            }
        }

        if !state.defined.contains(&slot) {
            self.summary.exposed_uses.insert(used);
        }
        if is_first && !state.accessed.contains(&slot) {
            self.summary.first_uses.insert(used);
        }
        if !is_reached && callee.unset_uses.contains(&used) {
            self.summary.unset_uses.insert(used);
        }
    }
}
