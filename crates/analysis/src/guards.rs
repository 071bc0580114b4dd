//! Works out what can stop an axiom from firing, and bounds the number of tokens on a place.
//!
//! A *guard* is a condition, a token or a call that an axiom needs. The answers err towards "may
//! fail". Throughout, `given` is a bit mask of the arguments that the caller supplies, and `least`
//! is the result of [`least_tokens`].

use pertinent_semantics::Model;
use pertinent_semantics::symbolic::{ExplorationBounds, Store, explore};
use pertinent_spec::schedule::{RuleArgument, RulePattern, RuleStep};
use pertinent_spec::{
    Axiom, AxiomId, Class, MethodId, MethodKind, MethodMeaning, PlaceId, Spec, deep,
};
use pertinent_syntax::Span;

/// A guard that may fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    pub span: Span,
    /// It can fail for want of a token or of a callee's firing, which no look at values alone rules
    /// out.
    pub depends_on_state: bool,
}

/// How many more tokens an axiom leaves on a place than it found there.
pub(crate) fn gain(axiom: &Axiom, place: PlaceId) -> isize {
    let put = axiom.post.iter().filter(|arc| arc.place == place).count();
    let taken = axiom.pre.iter().filter(|arc| arc.place == place && !arc.read).count();
    put as isize - taken as isize
}

/// The axioms of those methods of a class that are of one of these kinds.
pub(crate) fn axioms_of_kinds<'s>(
    spec: &'s Spec,
    class: &'s Class,
    kinds: &'s [MethodKind],
) -> impl Iterator<Item = &'s Axiom> {
    let methods = class.methods.iter().map(|&method| &spec.methods[method]);
    let wanted = methods.filter(|method| kinds.contains(&method.kind));
    wanted.flat_map(|method| &method.axioms).map(|&axiom| &spec.axioms[axiom])
}

/// For each place of the specification, a number of tokens that it always holds between calls.
pub fn least_tokens(spec: &Spec) -> Vec<usize> {
    let mut at_creation = vec![0isize; spec.places.count()];
    let mut can_shrink = vec![false; spec.places.count()];
    for (id, class) in spec.classes.ids().zip(spec.classes.iter()) {
        for arc in &class.initial {
            at_creation[arc.place.0 as usize] += 1;
        }

        // A static object exists without any creation method having fired.
        if spec.objects.iter().all(|object| object.class != id) {
            for &place in &class.places {
                let creations = axioms_of_kinds(spec, class, &[MethodKind::Creation]);
                let least_gain = creations.map(|axiom| gain(axiom, place)).min();
                at_creation[place.0 as usize] += least_gain.unwrap_or(0);
            }
        }

        for axiom in axioms_of_kinds(spec, class, &[MethodKind::Method, MethodKind::Transition]) {
            for arc in &axiom.pre {
                can_shrink[arc.place.0 as usize] |= gain(axiom, arc.place) < 0;
            }
        }
    }

    let places = at_creation.into_iter().zip(can_shrink);
    places.map(|(tokens, can_shrink)| if can_shrink { 0 } else { tokens.max(0) as usize }).collect()
}

/// A number of tokens that a place never exceeds. `None` if some axiom adds to the place once its
/// object has been created.
pub(crate) fn most_tokens(spec: &Spec, place: PlaceId) -> Option<usize> {
    let class = &spec.classes[spec.places[place].class];
    let mut created = 0;
    for method in class.methods.iter().map(|&method| &spec.methods[method]) {
        let gains = method.axioms.iter().map(|&axiom| gain(&spec.axioms[axiom], place));
        let greatest_gain = gains.max().unwrap_or(0);
        if method.kind == MethodKind::Creation {
            created = created.max(greatest_gain);
        } else if greatest_gain > 0 {
            return None;
        }
    }
    let initial = class.initial.iter().filter(|arc| arc.place == place).count();
    Some(initial + created as usize)
}

/// The guards of an axiom that may fail, in the order of the text.
pub fn guards(model: &Model, least: &[usize], axiom: AxiomId, given: u64) -> Vec<Guard> {
    GuardFinder { model, least, callers: Vec::new() }.guards(axiom, given)
}

/// Might the specification allow no result for some call of a method?
pub fn can_refuse(model: &Model, least: &[usize], method: MethodId, given: u64) -> bool {
    if let MethodMeaning::Operation(function) = model.spec.methods[method].meaning {
        return model.spec.functions[function].partial;
    }
    GuardFinder { model, least, callers: Vec::new() }.can_refuse(method, given)
}

/// Follows an axiom into the methods that it calls.
struct GuardFinder<'a> {
    model: &'a Model<'a>,
    least: &'a [usize],
    /// The methods that are being examined, so that a recursive call ends the descent.
    callers: Vec<MethodId>,
}

impl GuardFinder<'_> {
    fn guards(&mut self, axiom: AxiomId, given: u64) -> Vec<Guard> {
        let mut guards = Vec::new();
        for rule in self.model.rules(axiom, given) {
            let mut taken = Vec::new();
            for step in &rule.steps {
                guards.extend(self.guard_of(step, &mut taken));
            }
        }
        guards.sort();
        guards.dedup_by_key(|guard| guard.span);
        guards
    }

    /// The guard of one step of a rule, if it may fail. `taken` has the place of each token that
    /// the rule has taken so far.
    fn guard_of(&mut self, step: &RuleStep, taken: &mut Vec<PlaceId>) -> Option<Guard> {
        let spec = self.model.spec;
        match step {
            RuleStep::Test { guard, .. } => Some(Guard { span: *guard, depends_on_state: false }),
            RuleStep::Match { pattern, guard, .. } if can_fail(spec, pattern) => {
                Some(Guard { span: *guard, depends_on_state: false })
            }
            RuleStep::Take { place, pattern, guard, .. } => {
                taken.push(*place);
                let needed = taken.iter().filter(|&earlier| earlier == place).count();
                let may_lack = needed > self.least[place.0 as usize];
                let may_fail = may_lack || can_fail(spec, pattern);
                may_fail.then_some(Guard { span: *guard, depends_on_state: may_lack })
            }
            RuleStep::Call(call) => {
                let mut given = 0;
                let mut may_reject_result = false;
                for (position, argument) in call.arguments.iter().enumerate() {
                    match argument {
                        RuleArgument::Input(_) => given |= 1 << position,
                        RuleArgument::Output(pattern) => {
                            may_reject_result |= can_fail(spec, pattern)
                        }
                    }
                }
                let may_fail = may_reject_result || self.can_refuse(call.method, given);
                may_fail.then_some(Guard { span: call.guard, depends_on_state: true })
            }
            _ => None,
        }
    }

    fn can_refuse(&mut self, method: MethodId, given: u64) -> bool {
        if self.callers.contains(&method) {
            return false;
        }
        self.callers.push(method);
        let axioms = &self.model.spec.methods[method].axioms;
        let guards_by_axiom: Vec<Vec<Guard>> =
            axioms.iter().map(|&axiom| deep(|| self.guards(axiom, given))).collect();
        self.callers.pop();

        let some_axiom_always_fires = guards_by_axiom.iter().any(Vec::is_empty);
        if some_axiom_always_fires {
            return false;
        }
        // Several axioms that each may fail can still cover all values between them.
        guards_by_axiom.len() < 2
            || guards_by_axiom.iter().flatten().any(|guard| guard.depends_on_state)
            || !self.cases_are_exhaustive(method, given)
    }

    /// Is it proved that one of a method's axioms applies, whatever its inputs and tokens are?
    fn cases_are_exhaustive(&self, method: MethodId, given: u64) -> bool {
        let paths =
            explore(self.model, &Store::default(), ExplorationBounds::default(), |engine| {
                engine.fires_with_any_tokens(method, given, self.least)
            });
        paths.complete && paths.stops.is_empty() && paths.leaves.iter().all(|path| path.value)
    }
}

/// Might some value of its sort not match a pattern?
fn can_fail(spec: &Spec, pattern: &RulePattern) -> bool {
    match pattern {
        RulePattern::Bind(_) => false,
        RulePattern::Construct(generator, parts) => {
            let sort = spec.functions[*generator].result;
            let has_other_generators = spec.generators(sort).nth(1).is_some();
            has_other_generators || parts.iter().any(|part| can_fail(spec, part))
        }
        RulePattern::Offset { least, inner, .. } => least.is_some() || can_fail(spec, inner),
        RulePattern::Equal(..) | RulePattern::Within(..) => true,
    }
}
