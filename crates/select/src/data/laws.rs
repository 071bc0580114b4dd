//! The axioms of a data type in one form, whichever language they are in, and their ground instances.

use pertinent_semantics::Model;
use pertinent_semantics::instance::{Instance, application, equation, term_of, undefined_in};
use pertinent_spec::{
    ClassId, DataType, FunctionId, Head, ModuleId, Primitive, Spec, Term, Theorem, Variable,
};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Span, listing};

pub(super) struct Law {
    /// For reports.
    pub name: String,
    pub span: Span,
    pub variables: Vec<Variable>,
    pub conditions: Vec<Term>,
    pub claim: Term,
    /// For an equation of CO-OPN/2: its function and its position there. It holds only where no earlier one applies.
    pub rank: Option<(FunctionId, usize)>,
}

fn name(spec: &Spec, label: Option<&String>, span: Span) -> String {
    label.map_or_else(|| format!("`{}`", spec.sources.excerpt(span)), String::clone)
}

fn stated(spec: &Spec, law: &Theorem) -> Law {
    let Theorem { label, variables, conditions, claim, span, .. } = law.clone();
    Law { name: name(spec, label.as_ref(), span), span, variables, conditions, claim, rank: None }
}

/// The axioms that a module states itself, or gets by inheritance or instantiation.
pub(super) fn of(spec: &Spec, module: ModuleId) -> Vec<Law> {
    if spec.is_casl(module) {
        return spec
            .laws
            .iter()
            .filter(|law| law.module == module)
            .map(|law| stated(spec, law))
            .collect();
    }
    equations(spec, &spec.modules[module].functions)
}

fn equations(spec: &Spec, functions: &[FunctionId]) -> Vec<Law> {
    let mut laws = Vec::new();
    for &function in functions {
        laws.extend(spec.functions[function].equations.iter().enumerate().map(|(at, own)| Law {
            name: name(spec, own.label.as_ref(), own.span),
            span: own.span,
            variables: own.variables.clone(),
            conditions: own.conditions.clone(),
            claim: equation(
                spec,
                application(spec, function, own.arguments.clone()),
                own.right.clone(),
            ),
            rank: Some((function, at)),
        }));
    }
    laws.sort_by_key(|law: &Law| law.span);
    laws
}

pub fn has_axioms(spec: &Spec, module: ModuleId) -> bool {
    !of(spec, module).is_empty()
}

/// The axioms that hold in a module, its own or imported, and say something of an operation which the program performs.
pub(super) fn on_the_program(spec: &Spec, module: ModuleId) -> Vec<Law> {
    let mut laws: Vec<Law> = match spec.is_casl(module) {
        true => spec.visible_laws(module).map(|law| stated(spec, law)).collect(),
        false => equations(spec, &spec.operations_in_reach(module)),
    };
    laws.retain(|law| {
        law.claim
            .subterms()
            .filter_map(Term::function)
            .any(|function| spec.method_for(function).is_some())
    });
    laws
}

/// A hypothesis that names the project's operations on an implemented sort which the program is never asked.
pub(super) fn left_out(spec: &Spec, data_type: DataType) -> Option<StatedHypothesis> {
    let is_left_out = |&function: &FunctionId| {
        let own = &spec.functions[function];
        let sorts = spec.sorts_within(&[&own.arguments[..], &[own.result]].concat());
        spec.in_project(own.span)
            && !(own.generator || own.is_named("="))
            && spec.method_for(function).is_none()
            && data_type.sort.is_some_and(|sort| sorts.contains(&sort))
    };
    let all = spec.operations_in_reach(data_type.module).into_iter().filter(is_left_out);
    let names: Vec<String> = all.map(|function| spec.functions[function].name()).collect();
    (!names.is_empty()).then(|| {
        HypothesisKind::Assumed
            .that(format!("nothing is wrong with {}, which no test calls", listing(names)))
    })
}

/// A ground term as a program can be asked it. What the program has no part in is evaluated, and so is what it cannot
/// be asked: the choice of a branch, and an equation of an implemented sort unless it `compares` those itself.
pub(super) fn askable<'m>(model: &'m Model<'m>, term: &Term, compares: bool) -> Option<Term> {
    let spec = model.spec;
    let is_implemented = |term: &Term| spec.class_for(term.sort).is_some();
    let evaluated = || Some(term_of(spec, term.sort, &model.value_of(term).ok()??));
    let is_performed = term.function().is_some_and(|function| spec.method_for(function).is_some());
    match &term.head {
        Head::If => match model.truth_of(&term.arguments[0]) {
            Some(truth) => askable(model, &term.arguments[2 - usize::from(truth)], compares),
            None => parts(model, term, compares),
        },
        Head::Equal(_) | Head::Differ(_) if is_implemented(&term.arguments[0]) => {
            evaluated().or_else(|| parts(model, term, compares).filter(|_| compares))
        }
        Head::Constant(value) => Some(term_of(spec, term.sort, value)),
        Head::Apply(_)
            if !is_performed
                && (is_implemented(term) || term.arguments.iter().any(is_implemented)) =>
        {
            evaluated()
        }
        _ => {
            let own = parts(model, term, compares)?;
            let is_plain = !is_performed
                && own.arguments.iter().all(|part| matches!(part.head, Head::Constant(_)));
            if is_plain { evaluated() } else { Some(own) }
        }
    }
    // A value of an implemented sort that has no generators in the program cannot be built.
    .filter(|own| {
        !is_implemented(own)
            || own.head == Head::If
            || own.function().is_some_and(|function| spec.method_for(function).is_some())
    })
}

fn parts<'m>(model: &'m Model<'m>, term: &Term, compares: bool) -> Option<Term> {
    let arguments =
        term.arguments.iter().map(|part| pertinent_spec::deep(|| askable(model, part, compares)));
    Some(Term { head: term.head.clone(), arguments: arguments.collect::<Option<_>>()?, ..*term })
}

impl Law {
    pub(super) fn in_case(&self, case: &str) -> String {
        if case.is_empty() { self.name.clone() } else { format!("{}: {case}", self.name) }
    }

    /// The instance for some ground terms, if it is one that a right program passes and can be asked.
    pub(super) fn instance<'m>(
        &self,
        model: &'m Model<'m>,
        class: ClassId,
        values: Vec<Term>,
        compares: bool,
    ) -> Option<Instance> {
        let spec = model.spec;
        let values =
            self.variables.iter().map(|variable| variable.name.clone()).zip(values).collect();
        let (claim, (conditions, premises, contexts)) = (self.claim.clone(), Default::default());
        let mut instance = Instance {
            class,
            origin: Some(self.span),
            conditions,
            premises,
            claim,
            values,
            contexts,
        };
        for condition in &self.conditions {
            match model.truth_of(&instance.ground(condition)) {
                Some(true) => instance.conditions.push(condition.clone()),
                None if self.rank.is_none() => instance.premises.push(condition.clone()),
                _ => return None,
            }
        }
        // Where a term is defined exactly if a condition holds, the test is of the one side or of its negation.
        if let (Head::Equal(_), [defined, condition]) =
            (&self.claim.head, &self.claim.arguments[..])
            && defined.head == Head::Defined
            && let Some(truth) = model.truth_of(&instance.ground(condition))
        {
            let not = spec
                .functions
                .ids()
                .find(|&function| spec.functions[function].primitive == Some(Primitive::Not))?;
            let signed = |term: &Term| {
                if truth { term.clone() } else { application(spec, not, vec![term.clone()]) }
            };
            instance.conditions.push(signed(condition));
            instance.claim = signed(defined);
        }
        // An equation of an implemented sort can be asked where it is to hold, though not where it is to fail.
        if let (Head::Equal(_), [equation, condition]) =
            (&self.claim.head, &self.claim.arguments[..])
            && matches!(equation.head, Head::Equal(sort) if spec.class_for(sort).is_some())
            && model.truth_of(&instance.ground(condition)) == Some(true)
        {
            instance.conditions.push(condition.clone());
            instance.claim = equation.clone();
        }
        let claim = instance.ground(&instance.claim);
        if let Some((function, at)) = self.rank {
            let arguments =
                claim.arguments[0].arguments.iter().map(|part| model.value_of(part).ok()?);
            let first = model.engine().first_equation(
                function,
                &arguments.collect::<Option<Vec<_>>>()?,
                at + 1,
            );
            (first == Ok(Some(at)) && model.truth_of(&claim) == Some(true)).then_some(())?;
        }
        instance.sides().is_none_or(|[left, right]| !left.same(&right)).then_some(())?;
        // The axioms disagree with each other here, which `check` reports.
        (model.truth_of(&claim) != Some(false)).then_some(())?;
        // The axiom itself speaks of its left side, and of what it says is undefined.
        let speaks_of_gaps = undefined_in(spec, &claim).is_some()
            || claim.subterms().any(|part| part.head == Head::Defined);
        let mut parts = instance.sides().map_or(claim.arguments.clone(), |[left, right]| {
            if matches!(model.value_of(&right), Ok(Some(_))) {
                left.arguments
            } else {
                vec![left, right]
            }
        });
        parts.extend(instance.premises.iter().map(|premise| instance.ground(premise)));
        (speaks_of_gaps || !parts.iter().any(|part| model.is_unspecified(part, true)))
            .then_some(())?;
        as_asked(model, instance, compares)
    }
}

/// The instance with its terms as a program can be asked them. It keeps its variables, for shrinking, if that changes
/// nothing that the program does.
pub fn as_asked<'m>(
    model: &'m Model<'m>,
    mut instance: Instance,
    compares: bool,
) -> Option<Instance> {
    let spec = model.spec;
    let premises: Vec<Term> =
        instance.premises.iter().map(|premise| instance.ground(premise)).collect();
    let claim = instance.ground(&instance.claim);
    let asked = match instance.sides() {
        Some([left, right]) => {
            equation(spec, askable(model, &left, false)?, askable(model, &right, false)?)
        }
        None => parts(model, &claim, false)
            .filter(|_| claim.head != Head::If)
            .or_else(|| askable(model, &claim, false))?,
    };
    let asked_premises = premises
        .iter()
        .map(|premise| askable(model, premise, compares))
        .collect::<Option<Vec<Term>>>()?;
    let outline = |term: &Term| -> Vec<_> {
        let performed = term.subterms().filter(|part| {
            spec.class_for(part.sort).is_some()
                || part.arguments.iter().any(|own| spec.class_for(own.sort).is_some())
                || part.head == Head::If
        });
        performed.map(|part| part.head.clone()).collect()
    };
    if outline(&asked) != outline(&claim)
        || asked_premises.iter().map(outline).ne(premises.iter().map(outline))
    {
        (instance.claim, instance.premises) = (asked, asked_premises);
        (instance.values, instance.conditions) = Default::default();
    }
    Some(instance)
}
