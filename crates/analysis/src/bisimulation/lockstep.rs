//! Makes one symbolic call on the supertype's side and on the subtype's, and pairs up the firings.
//!
//! Two firings *match* if they give the call the same arguments, its results included.

use pertinent_semantics::symbolic::{Sym, SymbolicEngine};
use pertinent_semantics::{Call, CallOutcome, Firing, Run, State, is_anonymous};
use pertinent_spec::{ClassId, MethodId, ObjectId, SortId};

use super::{Both, SUBTYPE, SUPERTYPE, contract};
use crate::search::{Move, fresh_call, objects_in};

/// A call that both sides can make.
pub(super) struct MatchedCall {
    pub calls: Both<Call<Sym>>,
    /// The states after it.
    pub states: Both<State<Sym>>,
}

/// What comes of one call on both sides, on one symbolic path.
#[derive(Default)]
pub(super) struct JointOutcome {
    pub matched: Vec<MatchedCall>,
    /// Calls that only one side can make.
    pub unmatched: Vec<Both<Call<Sym>>>,
    /// A call on which the subtype seems to promise less.
    pub suspected_breach: Option<Both<Call<Sym>>>,
    /// No firing of either side has been left out.
    pub is_exact: bool,
}

/// A call on both sides, with the same unknown inputs.
struct JointCall {
    /// The results are left open.
    open: Both<Call<Option<Sym>>>,
    /// The arguments for the parameters that only the subtype's creation method has.
    further: Vec<Sym>,
}

impl JointCall {
    /// The call on each side, with the first of `arguments` for the parameters that both have.
    fn with_arguments(&self, arguments: &[Sym]) -> Both<Call<Sym>> {
        let [supertype, subtype] = &self.open;
        let object = supertype.object;
        let shared = &arguments[..supertype.arguments.len()];
        [
            Call { object, method: supertype.method, arguments: shared.to_vec() },
            Call { object, method: subtype.method, arguments: [shared, &self.further].concat() },
        ]
    }
}

/// Calls one method on each side. It ends the paths on which a client of the supertype may not make
/// the call.
pub(super) fn step(
    engine: &mut SymbolicEngine,
    states: &Both<State<Sym>>,
    named: &[(ObjectId, ClassId)],
    object: ObjectId,
    methods: Both<MethodId>,
) -> Run<JointOutcome> {
    let call = joint_call(engine, named, object, methods)?;
    let supertype = engine.step(&states[SUPERTYPE], &call.open[SUPERTYPE])?;
    engine.require(supertype.admissible)?;
    let subtype = engine.step(&states[SUBTYPE], &call.open[SUBTYPE])?;
    // The subtype is free to refuse values of the parameters that only it has.
    if !call.further.is_empty() {
        engine.require(subtype.admissible && !subtype.firings.is_empty())?;
    }

    // A new object has no name that both sides know it by.
    let firings = supertype.firings.iter().chain(&subtype.firings);
    if firings.flat_map(|firing| &firing.arguments).flat_map(objects_in).any(is_anonymous) {
        return Ok(JointOutcome::default());
    }

    let outcomes = [supertype, subtype];
    let suspected_breach = suspected_breach(engine, states, &call, &outcomes)?;
    Ok(JointOutcome { suspected_breach, ..match_firings(engine, &call, &outcomes)? })
}

fn joint_call(
    engine: &mut SymbolicEngine,
    named: &[(ObjectId, ClassId)],
    object: ObjectId,
    methods: Both<MethodId>,
) -> Run<JointCall> {
    let inputs = contract::shared_inputs(engine.model, methods);
    let supertype = fresh_call(engine, named, Move { object, method: methods[SUPERTYPE] }, inputs)?;

    let subtype_sorts = &engine.spec.methods[methods[SUBTYPE]].parameters;
    let further_sorts = &subtype_sorts[supertype.arguments.len()..];
    let further = further_sorts.iter().map(|&sort| engine.fresh(sort)).collect::<Run<Vec<_>>>()?;

    let mut arguments = supertype.arguments.clone();
    arguments.extend(further.iter().cloned().map(Some));
    let subtype = Call { object, method: methods[SUBTYPE], arguments };
    Ok(JointCall { open: [supertype, subtype], further })
}

/// The call, if the subtype has no contract for it or may refuse it with another exception.
fn suspected_breach(
    engine: &mut SymbolicEngine,
    states: &Both<State<Sym>>,
    call: &JointCall,
    [supertype, subtype]: &Both<CallOutcome<Sym>>,
) -> Run<Option<Both<Call<Sym>>>> {
    let spec = engine.spec;
    let method = &spec.methods[call.open[SUPERTYPE].method];
    if subtype.has_contract {
        let both_refuse = supertype.firings.is_empty() && subtype.firings.is_empty();
        if !both_refuse || method.refusals.is_empty() {
            return Ok(None);
        }
        let mut raised_by = |side: usize| -> Run<_> {
            let refusals = engine.refusals(&states[side], &call.open[side])?;
            Ok(contract::exceptions(spec, &refusals))
        };
        if !contract::raises_other(&[raised_by(SUPERTYPE)?, raised_by(SUBTYPE)?]) {
            return Ok(None);
        }
    }

    if let Some(firing) = supertype.firings.first() {
        return Ok(Some(call.with_arguments(&firing.arguments)));
    }
    // A refused call has no results, so any values will do to write it down.
    let mut arguments = Vec::new();
    for (input, &sort) in call.open[SUPERTYPE].arguments.iter().zip(&method.parameters) {
        arguments.push(match input {
            Some(input) => input.clone(),
            None => engine.fresh(sort)?,
        });
    }
    Ok(Some(call.with_arguments(&arguments)))
}

/// Compares each firing of the supertype with each firing of the subtype.
fn match_firings(
    engine: &mut SymbolicEngine,
    call: &JointCall,
    [supertype, subtype]: &Both<CallOutcome<Sym>>,
) -> Run<JointOutcome> {
    let sorts = &engine.spec.methods[call.open[SUBTYPE].method].parameters;
    let is_exact = supertype.complete && subtype.complete;
    let mut outcome = JointOutcome { is_exact, ..JointOutcome::default() };

    // The supertype's firings come first.
    let mut has_match = vec![false; supertype.firings.len() + subtype.firings.len()];
    for (super_index, super_firing) in supertype.firings.iter().enumerate() {
        for (sub_index, sub_firing) in subtype.firings.iter().enumerate() {
            if same_arguments(engine, sorts, super_firing, sub_firing)? {
                has_match[super_index] = true;
                has_match[supertype.firings.len() + sub_index] = true;
                outcome.matched.push(MatchedCall {
                    calls: call.with_arguments(&super_firing.arguments),
                    states: [super_firing.state.clone(), sub_firing.state.clone()],
                });
            }
        }
    }

    for (firing, has_match) in supertype.firings.iter().chain(&subtype.firings).zip(has_match) {
        if !has_match {
            outcome.unmatched.push(call.with_arguments(&firing.arguments));
        }
    }
    Ok(outcome)
}

fn same_arguments(
    engine: &mut SymbolicEngine,
    sorts: &[SortId],
    left: &Firing<Sym>,
    right: &Firing<Sym>,
) -> Run<bool> {
    for ((&sort, left), right) in sorts.iter().zip(&left.arguments).zip(&right.arguments) {
        if left != right && !engine.same(sort, left, right)? {
            return Ok(false);
        }
    }
    Ok(true)
}
