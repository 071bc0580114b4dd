//! Observable contexts: the ways in which two values of an implemented sort are compared.
//!
//! A context is an observer around a chain of operations around the hole. Their other arguments are the values that
//! the equation mentions, and one that it does not. There are infinitely many, so the oracle is partial. The choice
//! depends on the equation alone, so a stored test gets all its contexts again.

use std::hash::BuildHasher;

use pertinent_semantics::instance::{Instance, application, term_of};
use pertinent_semantics::{Model, Palette, Picker};
use pertinent_spec::{FunctionId, Head, SortId, Spec, Term};
use rustc_hash::FxBuildHasher;

/// Contexts of one operation for each observer, and longer ones in all.
const DIRECT: usize = 5;
const LONGER: usize = 6;

/// The operations that the program performs.
pub(super) fn operations(spec: &Spec) -> Vec<FunctionId> {
    spec.functions.ids().filter(|&function| spec.method_for(function).is_some()).collect()
}

struct Builder<'m> {
    model: &'m Model<'m>,
    picker: Picker,
    /// The constants of the equation, the outermost first, and its smallest terms of implemented sorts.
    mentioned: Vec<Term>,
}

impl Builder<'_> {
    /// The `turn`th value for an argument: first those that are mentioned, then others.
    fn argument(&mut self, sort: SortId, turn: usize) -> Option<Term> {
        let (model, mut mentioned) =
            (self.model, self.mentioned.iter().filter(|own| own.sort == sort));
        mentioned.nth(turn).cloned().or_else(|| {
            // Small numbers are also the positions in a short value.
            self.picker.palette = Palette::Few { low: 0, count: 4 };
            self.picker.value(model, sort, 1, &[]).map(|value| term_of(model.spec, sort, &value))
        })
    }

    /// An operation with `inner` as its argument at one position.
    fn around(
        &mut self,
        (function, hole): (FunctionId, usize),
        inner: &Term,
        turn: usize,
    ) -> Option<Term> {
        let spec = self.model.spec;
        let sorts = spec.functions[function].arguments.iter().enumerate();
        let arguments =
            sorts.map(
                |(at, &sort)| {
                    if at == hole { Some(inner.clone()) } else { self.argument(sort, turn) }
                },
            );
        Some(application(spec, function, arguments.collect::<Option<_>>()?))
    }
}

/// Gives an equation of an implemented sort its contexts, of up to `depth` operations.
pub fn observe<'m>(model: &'m Model<'m>, instance: &mut Instance, depth: usize) {
    let spec = model.spec;
    let Some([left, right]) =
        instance.sides().filter(|[left, _]| spec.class_for(left.sort).is_some())
    else {
        return;
    };
    let mut mentioned: Vec<Term> = Vec::new();
    for part in left.subterms().chain(right.subterms()) {
        let is_small = matches!(part.head, Head::Constant(_))
            || (spec.class_for(part.sort).is_some() && part.subterms().count() <= 3);
        mentioned.extend(
            (is_small && !mentioned.iter().any(|own| own.sort == part.sort && own.same(part)))
                .then(|| part.clone()),
        );
    }
    let picker = Picker::new(FxBuildHasher.hash_one(instance.text(spec)), 0);
    let (count, all, mut builder) =
        (mentioned.len(), operations(spec), Builder { model, picker, mentioned });
    let taking = |sort: SortId, observes: bool| -> Vec<(FunctionId, usize)> {
        let fitting = all.iter().filter(|&&function| {
            spec.class_for(spec.functions[function].result).is_none() == observes
        });
        fitting
            .flat_map(|&function| {
                spec.functions[function]
                    .arguments
                    .iter()
                    .enumerate()
                    .filter(move |(_, own)| **own == sort)
                    .map(move |(at, _)| (function, at))
            })
            .collect()
    };
    let has_value = |context: &Term| {
        matches!(model.value_of(&context.substituted(&|_| Some(right.clone()))), Ok(Some(_)))
    };
    let hole = Term::leaf(Head::Variable(Instance::HOLE), left.sort, left.span);
    let mut direct: Vec<Term> = Vec::new();
    for observer in taking(left.sort, true) {
        direct.extend((0..DIRECT).filter_map(|turn| builder.around(observer, &hole, turn)));
    }
    // Where the axioms give no observation a value, those that are defined must still agree.
    let is_loose = !direct.iter().any(has_value) && !matches!(model.value_of(&right), Ok(Some(_)))
        || direct.iter().all(|context| {
            context.function().is_some_and(|own| spec.functions[own].equations.is_empty())
        });
    let mut contexts: Vec<Term> = Vec::new();
    let mut keep = |context: Term| {
        let is_fit = has_value(&context)
            || (is_loose
                && !model.is_unspecified(&context.substituted(&|_| Some(right.clone())), false));
        let is_new = is_fit && !contexts.iter().any(|own| own.same(&context));
        contexts.extend(is_new.then_some(context));
        is_new
    };
    direct.into_iter().for_each(|context| _ = keep(context));
    let mut longer = 0;
    for round in (0..4 * LONGER).take_while(|_| depth > 1) {
        // One operation over and over, with one argument, takes a value apart.
        let (length, turn, repeats) = (
            1 + round % (depth - 1),
            builder.picker.below(count.min(4) + 1),
            !builder.picker.one_in(3),
        );
        let (mut chain, mut last) = (Some(hole.clone()), None);
        for _ in 0..length {
            chain = chain.and_then(|inner| {
                let mut steps = taking(inner.sort, false);
                if steps.iter().any(|step| !spec.functions[step.0].generator)
                    && !builder.picker.one_in(4)
                {
                    steps.retain(|step| !spec.functions[step.0].generator);
                }
                last = last
                    .filter(|step| repeats && steps.contains(step))
                    .or(builder.picker.one_of(&steps).copied());
                let turn = if repeats { turn } else { builder.picker.below(count + 1) };
                builder.around(last?, &inner, turn)
            });
        }
        let context = chain.and_then(|inner| {
            let observer = *builder.picker.one_of(&taking(inner.sort, true))?;
            let turn =
                if builder.picker.one_in(3) { builder.picker.below(count + 1) } else { turn };
            builder.around(observer, &inner, turn)
        });
        longer += usize::from(longer < LONGER.max(depth) && context.is_some_and(&mut keep));
    }
    instance.contexts = contexts;
}
