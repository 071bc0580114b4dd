//! Compares the conditions of an axiom with those of its method's assumptions, without opening any operation.
//!
//! Sums, comparisons and connectives keep their meaning. Any other application is an unknown, which is the same
//! wherever the arguments are. Two clauses share a variable if they take it from the same part of an input, or of
//! the token of a place that never has two.

use pertinent_semantics::Run;
use pertinent_semantics::symbolic::{Sym, SymbolicEngine};
use pertinent_solver::Answer;
use pertinent_spec::{
    Axiom, AxiomId, Equality, Function, FunctionId, Head, ObjectId, PlaceId, Primitive, Shape,
    SortId, Term, Value, deep,
};
use pertinent_syntax::Span;

/// What may be so when an axiom is tried.
#[derive(Clone, Copy, Debug)]
pub enum Circumstance {
    ConditionsHold,
    /// The guard at this span fails.
    GuardFails(Span),
    /// The left side of the comparison at `site` is so many steps above its right.
    SidesDiffer {
        site: Span,
        steps: i8,
    },
    InputIs {
        parameter: usize,
        value: i128,
    },
}

/// Where a pattern finds a value.
#[derive(Clone, PartialEq)]
enum Source {
    Input(usize),
    Token(PlaceId),
    /// An argument of the generator that built another value.
    Part(Box<Source>, FunctionId, usize),
}

#[derive(PartialEq)]
enum Unknown {
    Matched(Source, SortId),
    Applied(Head, Vec<Sym>),
}

/// The value of each variable of one clause, from its first use on.
type Bindings = Vec<Option<Sym>>;

struct Reader<'e, 'm> {
    engine: &'e mut SymbolicEngine<'m>,
    unknowns: Vec<(Unknown, Sym)>,
    single_places: &'e [PlaceId],
    /// How many objects have been made up.
    objects: u32,
}

/// Ends each path on which no assumption allows the call, or the axiom is not in the circumstance.
pub(super) fn require_call(
    engine: &mut SymbolicEngine,
    id: AxiomId,
    circumstance: Circumstance,
    single_places: &[PlaceId],
) -> Run<()> {
    let (model, spec) = (engine.model, engine.spec);
    let axiom = &spec.axioms[id];
    let method = &spec.methods[axiom.method];
    engine.domain.unbounded = true;
    let assumption =
        &spec.axioms[method.assumptions[engine.domain.fork(method.assumptions.len())?]];
    let mut reader = Reader { engine, unknowns: Vec::new(), single_places, objects: 0 };
    let mut assumed = reader.bindings(assumption)?;
    for condition in &assumption.conditions {
        reader.require(condition, true, &mut assumed)?;
    }
    let mut bindings = reader.bindings(axiom)?;
    match circumstance {
        Circumstance::ConditionsHold => axiom
            .conditions
            .iter()
            .try_for_each(|condition| reader.require(condition, true, &mut bindings)),
        Circumstance::GuardFails(guard) => {
            match axiom.conditions.iter().find(|condition| condition.span == guard) {
                Some(condition) => reader.require(condition, false, &mut bindings),
                None => Ok(()),
            }
        }
        Circumstance::SidesDiffer { site, steps } => {
            let mut terms = axiom.terms().flat_map(Term::subterms);
            let Some(term) =
                terms.find(|term| term.span == site && term.comparison(spec).is_some())
            else {
                return Ok(());
            };
            let left = reader.value(&term.arguments[0], &mut bindings)?;
            let right = reader.value(&term.arguments[1], &mut bindings)?;
            reader.require_difference(
                &left,
                &right,
                i128::from(steps) * model.step(term.arguments[0].sort),
            )
        }
        Circumstance::InputIs { parameter, value } => {
            let sort = method.parameters[parameter];
            let input = reader.unknown(Unknown::Matched(Source::Input(parameter), sort), sort)?;
            reader.require_difference(&input, &Sym::Ground(Value::Small(0)), value)
        }
    }
}

impl Reader<'_, '_> {
    fn unknown(&mut self, wanted: Unknown, sort: SortId) -> Run<Sym> {
        if let Some((_, value)) = self.unknowns.iter().find(|(unknown, _)| *unknown == wanted) {
            return Ok(value.clone());
        }
        let value = self.fresh(sort)?;
        self.unknowns.push((wanted, value.clone()));
        Ok(value)
    }

    /// Any value of a sort. An object is a new one, which loses nothing, since `=` is read only between numbers.
    fn fresh(&mut self, sort: SortId) -> Run<Sym> {
        if let Shape::Object(_) = self.engine.spec.sorts[sort].shape {
            self.objects += 1;
            return Ok(Sym::Ground(Value::Object(ObjectId(self.objects))));
        }
        self.engine.fresh(sort)
    }

    /// Binds the variables that a clause takes from the inputs and from the single tokens.
    fn bindings(&mut self, clause: &Axiom) -> Run<Bindings> {
        let mut bindings = vec![None; clause.variables.len()];
        let inputs = self.engine.model.inputs(clause.method);
        for (parameter, pattern) in clause.arguments.iter().enumerate().take(inputs) {
            self.bind(pattern, Source::Input(parameter), &mut bindings)?;
        }
        for arc in &clause.pre {
            if self.single_places.contains(&arc.place) {
                self.bind(&arc.token, Source::Token(arc.place), &mut bindings)?;
            }
        }
        Ok(bindings)
    }

    fn bind(&mut self, pattern: &Term, source: Source, bindings: &mut Bindings) -> Run<()> {
        let spec = self.engine.spec;
        let is_free = |function: &Function| {
            function.generator
                && function.primitive.is_none()
                && function.equations.is_empty()
                && spec.sorts[function.result].equality == Equality::Identity
        };
        match pattern.head {
            Head::Variable(variable) if bindings[variable].is_none() => {
                bindings[variable] =
                    Some(self.unknown(Unknown::Matched(source, pattern.sort), pattern.sort)?);
            }
            Head::Apply(generator) if is_free(&spec.functions[generator]) => {
                for (position, part) in pattern.arguments.iter().enumerate() {
                    let source = Source::Part(Box::new(source.clone()), generator, position);
                    deep(|| self.bind(part, source, bindings))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, term: &Term, bindings: &mut Bindings) -> Run<Sym> {
        if let Head::Variable(variable) = term.head {
            let value = bindings[variable].clone().map_or_else(|| self.fresh(term.sort), Ok)?;
            return Ok(bindings[variable].insert(value).clone());
        }
        // Whether a term has a value does not follow from the unknown that stands for it.
        if term.head == Head::Defined {
            return self.fresh(term.sort);
        }
        let mut arguments = Vec::new();
        for argument in &term.arguments {
            let value = deep(|| self.value(argument, bindings))?;
            arguments.push(self.engine.domain.store.expand(&value));
        }
        if !self.keeps_meaning(term) {
            return self.unknown(Unknown::Applied(term.head.clone(), arguments), term.sort);
        }
        let variables = term.arguments.iter().enumerate();
        let variables = variables
            .map(|(at, argument)| Term::leaf(Head::Variable(at), argument.sort, argument.span));
        let shallow = Term { head: term.head.clone(), arguments: variables.collect(), ..*term };
        self.engine.evaluate(&shallow, &arguments.into_iter().map(Some).collect::<Bindings>())
    }

    fn keeps_meaning(&self, term: &Term) -> bool {
        use Primitive::{
            Add, And, Implies, Monus, Multiply, Negate, Not, Numeral, Or, Subtract, Successor,
        };
        let spec = self.engine.spec;
        let is_constant = |term: &Term| matches!(term.head, Head::Constant(_));
        match term.primitive(spec) {
            Some(
                Numeral(_) | Successor | Add | Subtract | Monus | Negate | Not | And | Or | Implies,
            ) => true,
            Some(Multiply) => term.arguments.iter().any(is_constant),
            _ => is_constant(term) || term.comparison(spec).is_some(),
        }
    }

    fn require(&mut self, condition: &Term, truth: bool, bindings: &mut Bindings) -> Run<()> {
        let value = self.value(condition, bindings)?;
        let variable = Term::leaf(Head::Variable(0), condition.sort, condition.span);
        let holds = self.engine.holds(&variable, &[Some(value)])?;
        self.engine.require(holds == truth)
    }

    fn require_difference(&self, left: &Sym, right: &Sym, difference: i128) -> Run<()> {
        let store = &self.engine.domain.store;
        let narrowed = store.with_difference(&store.expand(left), &store.expand(right), difference);
        self.engine.require(!matches!(narrowed, Err(Answer::Infeasible)))
    }
}
