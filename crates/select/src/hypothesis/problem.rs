//! A constraint with its names resolved, for one choice of the classes of its objects.

use std::rc::Rc;

use pertinent_analysis::is_observer;
use pertinent_spec::{
    ClassId, Head, MethodId, MethodKind, PlaceId, Request, Shape, Spec, Synchronisation, Term,
    Value, Variable,
};
use pertinent_syntax::ast::Call;
use pertinent_syntax::constraint::{Atom, Pattern, Predicate, Quantity};
use pertinent_syntax::formula::Formula;
use pertinent_syntax::{Code, Diagnostic, Kind, Name, Span, Token, listing, phrase};

use super::tree::{Slot, Tree};

/// The formula variable that is selected, `f`.
pub(super) const ROOT: usize = 0;

#[derive(Clone, Debug)]
pub(super) struct FormulaVariable {
    pub name: Name,
    pub definition: Option<Rc<Tree>>,
    /// One instance of it stands for all.
    pub uniform: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Property {
    Only(Vec<MethodId>),
    Sequence,
    Positive,
    PositiveSequence,
    Trace,
}

#[derive(Clone, Debug)]
pub(super) enum Measure {
    One,
    Events(usize),
    Depth(usize),
    Occurrences(usize, Vec<MethodId>),
    Natural(usize),
}

/// `reach (formula, condition)`, where each `object.place` of the condition is a variable.
#[derive(Clone, Debug)]
pub(super) struct Reach {
    pub formula: usize,
    pub condition: Term,
    pub tokens: Vec<(usize, Term, PlaceId)>,
}

/// What the worker threads share.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    /// Each with whether it must fire, because `reach` chose it.
    pub events: Vec<(Request, bool)>,
    /// Of objects and values.
    pub variables: Vec<Variable>,
    pub reaches: Vec<Reach>,
}

/// Measures, each with its factor.
type Sum = Vec<(i128, Measure)>;

#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub(super) formulas: Vec<FormulaVariable>,
    /// A formula variable, a property, and whether it is to hold.
    pub(super) properties: Vec<(usize, Property, bool)>,
    pub(super) comparisons: Vec<(Sum, [bool; 3])>,
    pub(super) naturals: Vec<String>,
    pub(super) vocabulary: Vocabulary,
    /// The objects that generated events call.
    pub(super) under_test: Vec<Term>,
}

pub(super) fn class_of(spec: &Spec, sort: pertinent_spec::SortId) -> Option<ClassId> {
    match spec.sorts[sort].shape {
        Shape::Object(class) if !spec.classes[class].opaque => Some(class),
        _ => None,
    }
}

/// Resolves a constraint for each class of the focus that it can be about.
pub(super) fn resolve(
    spec: &mut Spec,
    atoms: &[Atom],
    span: Span,
    focus: &[ClassId],
) -> Result<Vec<Problem>, Diagnostic> {
    let (mut problems, mut first_error, mut casts) = (Vec::new(), None, Vec::new());
    for &class in focus {
        match (Resolver {
            spec,
            problem: Problem::default(),
            calls: Vec::new(),
            methods: Vec::new(),
        })
        .resolve(atoms, span, class, focus)
        {
            Ok(problem) => {
                let participants: Vec<_> = problem
                    .vocabulary
                    .variables
                    .iter()
                    .map(|variable| variable.sort)
                    .chain(problem.under_test.iter().map(|object| object.sort))
                    .collect();
                if !casts.contains(&participants) {
                    casts.push(participants);
                    problems.push(problem);
                }
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.filter(|_| problems.is_empty()).map_or(Ok(problems), Err)
}

struct Resolver<'a> {
    spec: &'a mut Spec,
    problem: Problem,
    calls: Vec<Call>,
    /// The methods that an event can be of.
    methods: Vec<MethodId>,
}

fn error(span: Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Constraint, span, message).help(help)
}

impl Resolver<'_> {
    fn resolve(
        mut self,
        atoms: &[Atom],
        span: Span,
        class: ClassId,
        focus: &[ClassId],
    ) -> Result<Problem, Diagnostic> {
        self.formula(&Name { text: "f".to_owned(), span });
        for atom in atoms {
            if let Atom::Is(name, pattern) = atom {
                let (variable, tree) = (self.formula(name), self.tree(pattern));
                if self.problem.formulas[variable].definition.replace(tree).is_some() {
                    return Err(error(
                        name.span,
                        format!("`{}` is given two shapes", name.text),
                        "give it one, with variables for the parts that the other is about",
                    ));
                }
            }
        }
        self.check_definitions()?;
        self.objects(atoms, class, focus)?;
        for atom in atoms {
            match atom {
                Atom::Reach(name, condition) => self.reach(name, condition, class)?,
                Atom::Uniform(name) => {
                    let variable = self.known(name)?;
                    self.problem
                        .free_within(variable)
                        .into_iter()
                        .for_each(|part| self.problem.formulas[part].uniform = true);
                }
                _ => {}
            }
        }
        let spec = &*self.spec;
        let receivers =
            self.problem.under_test.iter().filter_map(|object| class_of(spec, object.sort));
        self.methods = receivers
            .flat_map(|class| spec.callable(class))
            .chain(self.problem.vocabulary.events.iter().map(|(event, _)| event.method))
            .collect();
        for atom in atoms {
            match atom {
                Atom::Holds { formula, predicate, truth } => {
                    self.property(self.known(formula)?, predicate, *truth)?
                }
                Atom::Compare(sum, orders) => {
                    let sum = sum
                        .iter()
                        .map(|(factor, quantity)| Ok((*factor, self.measure(quantity)?)))
                        .collect::<Result<_, Diagnostic>>()?;
                    self.problem.comparisons.push((sum, *orders));
                }
                _ => {}
            }
        }
        Ok(self.problem)
    }

    fn formula(&mut self, name: &Name) -> usize {
        let formulas = &mut self.problem.formulas;
        formulas.iter().position(|formula| formula.name.text == name.text).unwrap_or_else(|| {
            formulas.push(FormulaVariable { name: name.clone(), definition: None, uniform: false });
            formulas.len() - 1
        })
    }

    fn known(&self, name: &Name) -> Result<usize, Diagnostic> {
        let names = || self.problem.formulas.iter().map(|formula| &formula.name.text);
        names()
            .position(|known| *known == name.text)
            .ok_or_else(|| not_in_root(name).suggest(&name.text, names()))
    }

    fn tree(&mut self, pattern: &Pattern) -> Rc<Tree> {
        Rc::new(match pattern {
            Pattern::True => Tree::True,
            Pattern::Variable(name) => Tree::Variable(self.formula(name)),
            Pattern::Event(call, rest) => {
                self.calls.push(Call::clone(call));
                Tree::Next(Slot::Written(self.calls.len() - 1), self.tree(rest))
            }
            Pattern::AnyEvent(name, rest) => {
                let variable = self.formula(name);
                self.make_event(variable);
                Tree::Concatenation(Rc::new(Tree::Variable(variable)), None, self.tree(rest))
            }
            Pattern::Not(inner) => Tree::Not(self.tree(inner)),
            Pattern::And(left, right) => Tree::And(self.tree(left), self.tree(right)),
            Pattern::Concatenation(first, path, second) => {
                Tree::Concatenation(self.tree(first), path.clone(), self.tree(second))
            }
        })
    }

    /// An event variable is a formula variable that is one event.
    fn make_event(&mut self, variable: usize) {
        self.problem.properties.push((variable, Property::PositiveSequence, true));
        self.problem
            .comparisons
            .push((vec![(1, Measure::Events(variable)), (-1, Measure::One)], [false, true, false]));
    }

    fn check_definitions(&self) -> Result<(), Diagnostic> {
        for (variable, FormulaVariable { name, .. }) in self.problem.formulas.iter().enumerate() {
            if self.problem.parts(variable).contains(&variable) {
                return Err(error(
                    name.span,
                    format!("`{}` is part of itself", name.text),
                    "give the part a name of its own",
                ));
            }
            if variable != ROOT && !self.problem.parts(ROOT).contains(&variable) {
                return Err(not_in_root(name));
            }
        }
        Ok(())
    }

    /// Reads the written events, and settles the objects under test.
    fn objects(
        &mut self,
        atoms: &[Atom],
        class: ClassId,
        focus: &[ClassId],
    ) -> Result<(), Diagnostic> {
        let declared: Vec<(&Name, &Name)> = atoms
            .iter()
            .filter_map(|atom| {
                if let Atom::Object(object, class) = atom { Some((object, class)) } else { None }
            })
            .collect();
        let with_class = |mut call: Call| {
            let own = declared.iter().find(|(name, _)| {
                call.object.as_ref().is_some_and(|object| object.text == name.text)
            });
            call.class = call.class.or(own.map(|(_, class)| Name::clone(class)));
            Synchronisation::Call(call)
        };
        let read = self.spec.read_formula(
            &Formula::sequence(self.calls.drain(..).map(with_class).collect()),
            &[class],
        )?;
        let vocabulary = &mut self.problem.vocabulary;
        vocabulary.events = read
            .formula
            .events
            .iter()
            .flat_map(Synchronisation::calls)
            .map(|request| (request.clone(), false))
            .collect();
        vocabulary.variables = read.variables;
        for (object, class) in &declared {
            let Some(class) = self
                .spec
                .class_named(&class.text)
                .filter(|&class| self.spec.classes[class].concrete)
            else {
                let classes =
                    self.spec.concrete_classes().map(|class| &self.spec.classes[class].name);
                return Err(error(
                    class.span,
                    format!("there is no class `{}` that can have objects", class.text),
                    "name one of the specification's classes",
                )
                .suggest(&class.text, classes));
            };
            let object = self.object(object, class);
            self.problem.under_test.push(object);
        }
        let mut receivers: Vec<Term> = self
            .problem
            .vocabulary
            .events
            .iter()
            .map(|(event, _)| event.receiver.clone())
            .collect();
        let in_focus = |object: &Term| {
            class_of(self.spec, object.sort).is_some_and(|class| focus.contains(&class))
        };
        let is_about_others = !receivers.is_empty()
            && focus.len() > 1
            && receivers.iter().all(|object| class_of(self.spec, object.sort) != Some(class));
        receivers.retain(in_focus);
        for receiver in receivers.into_iter().filter(|_| declared.is_empty()) {
            if self.problem.under_test.iter().all(|known| !known.same(&receiver)) {
                self.problem.under_test.push(receiver);
            }
        }
        if self.problem.under_test.is_empty()
            && !is_about_others
            && !atoms.iter().any(|atom| matches!(atom, Atom::Reach(..)))
        {
            let object = self.object(&self.unused_name(class), class);
            self.problem.under_test.push(object);
        }
        Ok(())
    }

    fn unused_name(&self, class: ClassId) -> Name {
        let (spec, variables) = (&*self.spec, &self.problem.vocabulary.variables);
        let mut namer = pertinent_semantics::Namer {
            names: variables.iter().map(|variable| variable.name.clone()).collect(),
        };
        namer.name(spec, class);
        let own = spec
            .objects
            .iter()
            .find(|object| object.class == class && spec.classes[class].singleton)
            .map(|object| object.name.clone());
        Name { text: own.or(namer.names.pop()).unwrap_or_default(), span: spec.classes[class].span }
    }

    /// The object of a name, which is a new variable of `class` unless it is known.
    fn object(&mut self, name: &Name, class: ClassId) -> Term {
        let (spec, variables) = (&*self.spec, &mut self.problem.vocabulary.variables);
        let known = variables.iter().position(|variable| variable.name == name.text);
        if let Some(object) = spec
            .objects
            .ids()
            .find(|&object| spec.objects[object].name == name.text && known.is_none())
        {
            return Term::leaf(
                Head::Constant(Value::Object(object)),
                spec.classes[spec.objects[object].class].sort,
                name.span,
            );
        }
        let at = known.unwrap_or_else(|| {
            variables.push(Variable {
                name: name.text.clone(),
                sort: spec.classes[class].sort,
                declared: false,
                span: name.span,
            });
            variables.len() - 1
        });
        Term::leaf(Head::Variable(at), variables[at].sort, name.span)
    }

    fn reach(
        &mut self,
        name: &Name,
        mut condition: &[Token],
        class: ClassId,
    ) -> Result<(), Diagnostic> {
        let (formula, span) = (self.known(name)?, phrase::span_of(condition, name.span));
        if self.problem.formulas[formula].definition.is_some()
            || self.problem.vocabulary.reaches.iter().any(|reach| reach.formula == formula)
        {
            return Err(error(
                name.span,
                format!("`reach` chooses `{}`, so nothing else can give it a shape", name.text),
                "write `f = .. | g | ..` and `reach(g, ..)`",
            ));
        }
        let (mut rewritten, mut tokens) = (Vec::new(), Vec::<(usize, Term, PlaceId)>::new());
        while let Some(first) = condition.first() {
            let dotted = phrase::leading_name(condition).and_then(|(object, rest)| {
                Some((
                    object,
                    phrase::leading_name(rest.split_first().filter(|(dot, _)| dot.is("."))?.1)?,
                ))
            });
            let Some((object, (place, rest))) = dotted else {
                rewritten.push(if first.is("&") {
                    Token {
                        kind: Kind::Word,
                        text: "and".to_owned(),
                        glued: false,
                        ..first.clone()
                    }
                } else {
                    first.clone()
                });
                condition = &condition[1..];
                continue;
            };
            let (text, span, owner) = (
                format!("{}.{}", object.text, place.text),
                object.span.to(place.span),
                self.object(&object, class),
            );
            let spec = &*self.spec;
            let places =
                class_of(spec, owner.sort).map_or(&[][..], |class| &spec.classes[class].places);
            let names = || places.iter().map(|&place| &spec.places[place].name);
            let Some(&place) = places.iter().find(|&&own| spec.places[own].name == place.text)
            else {
                return Err(error(
                    place.span,
                    format!("`{}` has no place `{}`", object.text, place.text),
                    format!("its places are {}", listing(names())),
                )
                .suggest(&place.text, names()));
            };
            let variables = &mut self.problem.vocabulary.variables;
            let at = variables
                .iter()
                .position(|variable| variable.name == text)
                .unwrap_or(variables.len());
            variables.extend((at == variables.len()).then(|| Variable {
                name: text.clone(),
                sort: spec.places[place].sort,
                declared: true,
                span,
            }));
            if self.problem.under_test.iter().all(|known| !known.same(&owner)) {
                self.problem.under_test.push(owner.clone());
            }
            tokens.extend(
                tokens.iter().all(|&(other, ..)| other != at).then_some((at, owner, place)),
            );
            rewritten.push(Token { kind: Kind::Word, text, span, ..first.clone() });
            condition = rest;
        }
        if tokens.is_empty() {
            return Err(error(
                span,
                "this condition mentions no place",
                "write one as `object.place`, as in `c.balance = 0`",
            ));
        }
        let condition =
            self.spec.read_condition(&rewritten, span, &mut self.problem.vocabulary.variables)?;
        self.problem.vocabulary.reaches.push(Reach { formula, condition, tokens });
        Ok(())
    }

    fn named_methods(&self, names: &[Name]) -> Result<Vec<MethodId>, Diagnostic> {
        let spec = &*self.spec;
        let known = || self.methods.iter().map(|&method| &spec.methods[method].name);
        if let Some(name) = names.iter().find(|name| known().all(|known| *known != name.text)) {
            let error = Diagnostic::new(
                Code::UnknownName,
                name.span,
                format!("no object under test has a method `{}`", name.text),
            );
            return Err(error
                .help(format!(
                    "the methods are {}",
                    listing(known().collect::<std::collections::BTreeSet<_>>())
                ))
                .suggest(&name.text, known()));
        }
        Ok(self
            .methods
            .iter()
            .copied()
            .filter(|&method| names.iter().any(|name| name.text == spec.methods[method].name))
            .collect())
    }

    fn of_kind(&self, kind: Role) -> Property {
        Property::Only(
            self.methods
                .iter()
                .copied()
                .filter(|&method| role(self.spec, method) == kind)
                .collect(),
        )
    }

    fn property(
        &mut self,
        formula: usize,
        predicate: &Predicate,
        truth: bool,
    ) -> Result<(), Diagnostic> {
        let property = match predicate {
            Predicate::OnlyConstructor => self.of_kind(Role::Constructor),
            Predicate::OnlyMutator => self.of_kind(Role::Mutator),
            Predicate::OnlyObserver => self.of_kind(Role::Observer),
            Predicate::Only(names) => Property::Only(self.named_methods(names)?),
            Predicate::Sequence => Property::Sequence,
            Predicate::Positive => Property::Positive,
            Predicate::PositiveSequence => Property::PositiveSequence,
            Predicate::Trace => Property::Trace,
        };
        self.problem.properties.push((formula, property, truth));
        Ok(())
    }

    fn measure(&mut self, quantity: &Quantity) -> Result<Measure, Diagnostic> {
        Ok(match quantity {
            Quantity::One => Measure::One,
            Quantity::Events(name) => Measure::Events(self.known(name)?),
            Quantity::Depth(name) => Measure::Depth(self.known(name)?),
            Quantity::Occurrences(name, methods) => {
                Measure::Occurrences(self.known(name)?, self.named_methods(methods)?)
            }
            Quantity::Variable(name)
                if self.known(name).is_ok()
                    || self
                        .problem
                        .vocabulary
                        .variables
                        .iter()
                        .any(|variable| variable.name == name.text) =>
            {
                return Err(error(
                    name.span,
                    format!("`{}` is no count", name.text),
                    "a comparison is about `nb-events`, `depth` and `nb-occurrences`; write a value in its event",
                ));
            }
            Quantity::Variable(name) => {
                let naturals = &mut self.problem.naturals;
                naturals.extend((!naturals.contains(&name.text)).then(|| name.text.clone()));
                Measure::Natural(naturals.iter().position(|known| *known == name.text).unwrap_or(0))
            }
        })
    }
}

fn not_in_root(name: &Name) -> Diagnostic {
    error(
        name.span,
        format!("`{}` is no part of `f`", name.text),
        format!("the tests are the formulas `f`; use `f`, or write `f = .. | {}`", name.text),
    )
}

/// In the order that they have in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Constructor,
    Mutator,
    Observer,
}

pub(super) fn role(spec: &Spec, method: MethodId) -> Role {
    match spec.methods[method].kind {
        MethodKind::Creation => Role::Constructor,
        _ if is_observer(spec, method) => Role::Observer,
        _ => Role::Mutator,
    }
}

impl Problem {
    /// The formula variables inside one, at any depth.
    pub(super) fn parts(&self, variable: usize) -> Vec<usize> {
        let (mut parts, mut pending) = (Vec::new(), vec![variable]);
        while let Some(next) = pending.pop() {
            for node in self.formulas[next].definition.iter().flat_map(|tree| tree.nodes()) {
                if let &Tree::Variable(part) = node
                    && !parts.contains(&part)
                {
                    parts.push(part);
                    pending.push(part);
                }
            }
        }
        parts
    }

    /// The variables with no definition that one is made of, itself included.
    pub(super) fn free_within(&self, variable: usize) -> Vec<usize> {
        let mut free: Vec<usize> = self
            .parts(variable)
            .into_iter()
            .chain([variable])
            .filter(|&part| self.formulas[part].definition.is_none())
            .collect();
        free.sort();
        free
    }

    /// The properties that a variable must have, because it or a formula around it is said to.
    pub(super) fn required(&self, variable: usize) -> impl Iterator<Item = &Property> {
        let applies = move |(owner, _, truth): &&(usize, Property, bool)| {
            *truth && (*owner == variable || self.parts(*owner).contains(&variable))
        };
        self.properties.iter().filter(applies).map(|(_, property, _)| property)
    }

    pub(super) fn must_be_sequence(&self, variable: usize) -> bool {
        self.required(variable).any(|property| {
            matches!(property, Property::Sequence | Property::PositiveSequence | Property::Trace)
        })
    }

    pub(super) fn must_be_positive(&self, variable: usize) -> bool {
        self.required(variable).any(|property| {
            matches!(property, Property::Positive | Property::PositiveSequence | Property::Trace)
        })
    }

    pub(super) fn allows(&self, variable: usize, method: MethodId) -> bool {
        self.required(variable).all(
            |property| !matches!(property, Property::Only(methods) if !methods.contains(&method)),
        )
    }
}
