//! Observable contexts: the ways in which two values of an implemented sort are compared.
//!
//! A sort is *implemented* if the program has a type for it. An *observer* is an operation that
//! gives a value of another sort, and a *transformer* gives one of an implemented sort. A context
//! is an observer around a chain of transformers around the hole. Their other arguments are the
//! values that the equation mentions, and some that it does not.
//!
//! There are infinitely many contexts, so the oracle is partial. The choice depends on the equation
//! alone, so a stored test gets all its contexts again.

use std::hash::BuildHasher;

use pertinent_semantics::instance::{Instance, application, plug, term_of};
use pertinent_semantics::{Model, Palette, Picker};
use pertinent_spec::{FunctionId, Head, SortId, Spec, Term};
use rustc_hash::FxBuildHasher;

use super::is_implemented;

/// How many sets of arguments each observer is applied to the hole with. Each context builds both
/// sides again, so more would multiply the calls of a test.
const DIRECT_CONTEXTS: usize = 5;
/// How many contexts with transformers are kept, unless the depth asked for is greater.
const LONG_CONTEXTS: usize = 6;
/// How many contexts with transformers are drawn. Many repeat another, or have no value.
const LONG_DRAWS: usize = 4 * LONG_CONTEXTS;
/// The most subterms of a term of an implemented sort that is reused as an argument.
const MAX_MENTIONED_SIZE: usize = 3;

/// The operations that the program performs.
pub(super) fn operations(spec: &Spec) -> Vec<FunctionId> {
    spec.functions.ids().filter(|&function| spec.method_for(function).is_some()).collect()
}

/// Gives an equation of an implemented sort its contexts, of up to `depth` operations.
pub fn observe<'m>(model: &'m Model<'m>, instance: &mut Instance, depth: usize) {
    let spec = model.spec;
    let Some([left, right]) = instance.sides() else { return };
    if !is_implemented(spec, &left) {
        return;
    }

    let mut builder = ContextBuilder {
        model,
        picker: Picker::new(FxBuildHasher.hash_one(instance.text(spec)), 0),
        operations: operations(spec),
        mentioned: small_subterms(spec, [&left, &right]),
    };
    let hole = Term::leaf(Head::Variable(Instance::HOLE), left.sort, left.span);
    let direct = builder.direct_contexts(&hole);

    // A context is of use if the axioms give it a value. Where they are too loose to give any, the
    // sides must still agree in each context that is defined.
    let has_value = |context: &Term| model.has_value(&plug(context, &right));
    let has_no_equations = |context: &Term| {
        context.function().is_some_and(|observer| spec.functions[observer].equations.is_empty())
    };
    let is_loose = (!direct.iter().any(has_value) && !model.has_value(&right))
        || direct.iter().all(has_no_equations);
    let is_worth_adding = |context: &Term, kept: &[Term]| {
        let is_useful = has_value(context)
            || (is_loose && !model.is_unspecified(&plug(context, &right), false));
        is_useful && !kept.iter().any(|earlier| earlier.same(context))
    };

    let mut contexts: Vec<Term> = Vec::new();
    for context in direct {
        if is_worth_adding(&context, &contexts) {
            contexts.push(context);
        }
    }

    if depth > 1 {
        let most = contexts.len() + LONG_CONTEXTS.max(depth);
        for draw in 0..LONG_DRAWS {
            let transformers = 1 + draw % (depth - 1);
            if contexts.len() < most
                && let Some(context) = builder.long_context(&hole, transformers)
                && is_worth_adding(&context, &contexts)
            {
                contexts.push(context);
            }
        }
    }
    instance.contexts = contexts;
}

/// The distinct constants and smallest terms of implemented sorts in an equation, outermost first.
fn small_subterms(spec: &Spec, sides: [&Term; 2]) -> Vec<Term> {
    let mut found: Vec<Term> = Vec::new();
    for part in sides.into_iter().flat_map(Term::subterms) {
        let is_small = matches!(part.head, Head::Constant(_))
            || (is_implemented(spec, part) && part.subterms().count() <= MAX_MENTIONED_SIZE);
        if is_small && !found.iter().any(|known| known.sort == part.sort && known.same(part)) {
            found.push(part.clone());
        }
    }
    found
}

/// An operation, with the position of the argument that takes the inner part of a context.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Wrapper {
    function: FunctionId,
    position: usize,
}

/// Draws contexts for one equation. A `choice` says which values the other arguments of an
/// operation take: the mentioned values of each sort come first, and any later choice is picked at
/// random.
struct ContextBuilder<'m> {
    model: &'m Model<'m>,
    picker: Picker,
    /// The operations that the program performs.
    operations: Vec<FunctionId>,
    /// The small terms that the equation mentions.
    mentioned: Vec<Term>,
}

impl ContextBuilder<'_> {
    /// Each observer applied straight to the hole, with several choices of arguments.
    fn direct_contexts(&mut self, hole: &Term) -> Vec<Term> {
        let mut contexts = Vec::new();
        for observer in self.observers(hole.sort) {
            for choice in 0..DIRECT_CONTEXTS {
                contexts.extend(self.wrap(observer, hole, choice));
            }
        }
        contexts
    }

    /// An observer around so many `transformers` around the hole.
    fn long_context(&mut self, hole: &Term, transformers: usize) -> Option<Term> {
        // Most chains repeat one operation with one argument, since that takes a value apart.
        let usual_choice = self.picker.below(self.mentioned.len().min(4) + 1);
        let repeats = !self.picker.one_in(3);

        let mut chain = hole.clone();
        let mut transformer = None;
        for _ in 0..transformers {
            let candidates = self.likely_transformers(chain.sort);
            let drawn = self.picker.one_of(&candidates).copied();
            let can_repeat = repeats && transformer.is_some_and(|last| candidates.contains(&last));
            if !can_repeat {
                transformer = drawn;
            }
            let choice = if repeats { usual_choice } else { self.any_choice() };
            chain = self.wrap(transformer?, &chain, choice)?;
        }

        let observers = self.observers(chain.sort);
        let observer = *self.picker.one_of(&observers)?;
        let choice = if self.picker.one_in(3) { self.any_choice() } else { usual_choice };
        self.wrap(observer, &chain, choice)
    }

    fn any_choice(&mut self) -> usize {
        self.picker.below(self.mentioned.len() + 1)
    }

    /// The transformers of a sort. Most times generators are left out, if there are others, since
    /// they bury a value and do not bring its parts to the surface.
    fn likely_transformers(&mut self, sort: SortId) -> Vec<Wrapper> {
        let spec = self.model.spec;
        let is_generator = |wrapper: &Wrapper| spec.functions[wrapper.function].generator;
        let mut transformers = self.wrappers(sort);
        transformers.retain(|&wrapper| !self.is_observer(wrapper));
        if !transformers.iter().all(is_generator) && !self.picker.one_in(4) {
            transformers.retain(|wrapper| !is_generator(wrapper));
        }
        transformers
    }

    fn observers(&self, sort: SortId) -> Vec<Wrapper> {
        self.wrappers(sort).into_iter().filter(|&wrapper| self.is_observer(wrapper)).collect()
    }

    fn is_observer(&self, wrapper: Wrapper) -> bool {
        let spec = self.model.spec;
        spec.class_for(spec.functions[wrapper.function].result).is_none()
    }

    /// Every way in which an operation of the program takes a value of `sort`.
    fn wrappers(&self, sort: SortId) -> Vec<Wrapper> {
        let mut wrappers = Vec::new();
        for &function in &self.operations {
            let sorts = &self.model.spec.functions[function].arguments;
            for (position, &argument_sort) in sorts.iter().enumerate() {
                if argument_sort == sort {
                    wrappers.push(Wrapper { function, position });
                }
            }
        }
        wrappers
    }

    /// Applies an operation to `inner`, and to the values of `choice` for its other arguments.
    fn wrap(&mut self, wrapper: Wrapper, inner: &Term, choice: usize) -> Option<Term> {
        let spec = self.model.spec;
        let mut arguments = Vec::new();
        for (position, &sort) in spec.functions[wrapper.function].arguments.iter().enumerate() {
            if position == wrapper.position {
                arguments.push(inner.clone());
            } else {
                arguments.push(self.argument(sort, choice)?);
            }
        }
        Some(application(spec, wrapper.function, arguments))
    }

    fn argument(&mut self, sort: SortId, choice: usize) -> Option<Term> {
        if let Some(mentioned) = self.mentioned.iter().filter(|term| term.sort == sort).nth(choice)
        {
            return Some(mentioned.clone());
        }
        // Small numbers are also the positions in a short value.
        self.picker.palette = Palette::Few { low: 0, count: 4 };
        let value = self.picker.value(self.model, sort, 1, &[])?;
        Some(term_of(self.model.spec, sort, &value))
    }
}
