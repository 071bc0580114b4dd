//! Resolves the names in a parsed constraint, and reports the user's mistakes in it.
//!
//! A constraint is a conjunction of *atoms*, in any order. They are read in passes: first the
//! shapes of formulas, then the objects, and last the properties and counts, which name the
//! objects' methods. The *focus* is the set of classes that the user has asked to test.

use std::collections::BTreeSet;
use std::rc::Rc;

use pertinent_semantics::Namer;
use pertinent_spec::{
    ClassId, Head, MethodId, PlaceId, SortId, Spec, Synchronisation, Term, Value, Variable,
};
use pertinent_syntax::ast::WrittenCall;
use pertinent_syntax::constraint::{Atom, FormulaPattern, Predicate, Quantity};
use pertinent_syntax::formula::Formula;
use pertinent_syntax::{Code, Diagnostic, Name, Span, Token, TokenKind, listing, phrase};

use super::counts::EQUAL;
use super::problem::{
    CountComparison, FormulaProperty, FormulaVariable, Measure, MethodRole, Problem, ROOT,
    ReachCondition, Requirement, TokenVariable, WrittenEvent, class_of,
};
use super::tree::{EventSlot, Tree};

/// Resolves the constraint at `span` for each class of the focus that it can be about. It fails,
/// with the first error, only if it fails for every class.
pub(super) fn resolve(
    spec: &mut Spec,
    atoms: &[Atom],
    span: Span,
    focus: &[ClassId],
) -> Result<Vec<Problem>, Diagnostic> {
    let mut problems: Vec<Problem> = Vec::new();
    let mut first_error = None;
    for &class in focus {
        let resolver = ConstraintResolver {
            spec,
            class,
            problem: Problem::default(),
            calls: Vec::new(),
            methods: Vec::new(),
        };
        match resolver.resolve(atoms, span, focus) {
            // A constraint that fixes the classes of its objects comes out the same for each class.
            Ok(problem) if problems.iter().any(|earlier| sorts(earlier).eq(sorts(&problem))) => {}
            Ok(problem) => problems.push(problem),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    match first_error {
        Some(error) if problems.is_empty() => Err(error),
        _ => Ok(problems),
    }
}

/// The sorts of a problem's variables, and of its objects under test.
fn sorts(problem: &Problem) -> impl Iterator<Item = SortId> {
    let variables = problem.vocabulary.variables.iter().map(|variable| variable.sort);
    variables.chain(problem.under_test.iter().map(|object| object.sort))
}

/// Builds the problem for one class.
struct ConstraintResolver<'a> {
    spec: &'a mut Spec,
    /// The class of each object whose class nothing else gives.
    class: ClassId,
    problem: Problem,
    /// The written events, until they are read.
    calls: Vec<WrittenCall>,
    /// The methods that an event can be of.
    methods: Vec<MethodId>,
}

/// An object under test that `objects (..)` declares.
struct DeclaredObject<'a> {
    name: &'a Name,
    class: &'a Name,
}

impl ConstraintResolver<'_> {
    fn resolve(
        mut self,
        atoms: &[Atom],
        span: Span,
        focus: &[ClassId],
    ) -> Result<Problem, Diagnostic> {
        self.formula(&Name { text: "f".to_owned(), span });
        for atom in atoms {
            if let Atom::Is(name, pattern) = atom {
                self.define(name, pattern)?;
            }
        }
        self.check_definitions()?;

        self.resolve_objects(atoms, focus)?;
        for atom in atoms {
            match atom {
                Atom::Reach(name, condition) => self.add_reach(name, condition)?,
                Atom::Uniform(name) => {
                    for part in self.problem.free_within(self.known_formula(name)?) {
                        self.problem.formulas[part].uniform = true;
                    }
                }
                _ => {}
            }
        }

        self.methods = self.possible_methods();
        for atom in atoms {
            match atom {
                Atom::Holds { formula, predicate, truth } => {
                    let variable = self.known_formula(formula)?;
                    let property = self.property(predicate)?;
                    self.problem.requirements.push(Requirement {
                        variable,
                        property,
                        holds: *truth,
                    });
                }
                Atom::Compare(quantities, orders) => {
                    let mut sum = Vec::new();
                    for (factor, quantity) in quantities {
                        sum.push((*factor, self.measure(quantity)?));
                    }
                    self.problem.comparisons.push(CountComparison { sum, orders: *orders });
                }
                _ => {}
            }
        }
        Ok(self.problem)
    }

    /// The formula variable of a name, which is added if it is new.
    fn formula(&mut self, name: &Name) -> usize {
        let formulas = &mut self.problem.formulas;
        if let Some(known) = formulas.iter().position(|formula| formula.name.text == name.text) {
            return known;
        }
        formulas.push(FormulaVariable { name: name.clone(), definition: None, uniform: false });
        formulas.len() - 1
    }

    /// The formula variable of a name, which some shape must have introduced.
    fn known_formula(&self, name: &Name) -> Result<usize, Diagnostic> {
        let names = || self.problem.formulas.iter().map(|formula| &formula.name.text);
        let position = names().position(|known| *known == name.text);
        position.ok_or_else(|| not_in_root(name).suggest(&name.text, names()))
    }

    /// Gives a formula variable its shape.
    fn define(&mut self, name: &Name, pattern: &FormulaPattern) -> Result<(), Diagnostic> {
        let variable = self.formula(name);
        let tree = self.tree(pattern);
        if self.problem.formulas[variable].definition.is_some() {
            return Err(error(
                name.span,
                format!("`{}` is given two shapes", name.text),
                "give it one, with variables for the parts that the other is about",
            ));
        }
        self.problem.formulas[variable].definition = Some(tree);
        Ok(())
    }

    fn tree(&mut self, pattern: &FormulaPattern) -> Rc<Tree> {
        Rc::new(match pattern {
            FormulaPattern::True => Tree::True,
            FormulaPattern::Variable(name) => Tree::Variable(self.formula(name)),
            FormulaPattern::Event(call, rest) => {
                let slot = EventSlot::Written(self.calls.len());
                self.calls.push(WrittenCall::clone(call));
                Tree::Next(slot, self.tree(rest))
            }
            FormulaPattern::AnyEvent(name, rest) => {
                let variable = self.formula(name);
                self.require_single_event(variable);
                Tree::Concatenation(Rc::new(Tree::Variable(variable)), None, self.tree(rest))
            }
            FormulaPattern::Not(inner) => Tree::Not(self.tree(inner)),
            FormulaPattern::And(left, right) => Tree::And(self.tree(left), self.tree(right)),
            FormulaPattern::Concatenation(first, path, second) => {
                Tree::Concatenation(self.tree(first), path.clone(), self.tree(second))
            }
        })
    }

    /// Makes a formula variable serve as an event variable, by allowing it just one plain event.
    fn require_single_event(&mut self, variable: usize) {
        let property = FormulaProperty::PositiveSequence;
        self.problem.requirements.push(Requirement { variable, property, holds: true });
        let sum = vec![(1, Measure::Events(variable)), (-1, Measure::One)];
        self.problem.comparisons.push(CountComparison { sum, orders: EQUAL });
    }

    /// Refuses a definition that is circular, or that `f` does not use.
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

    /// Reads the written events, and settles the objects under test. Those are the declared
    /// objects, or else the receivers of written events that are in the focus, or else one new
    /// object.
    fn resolve_objects(&mut self, atoms: &[Atom], focus: &[ClassId]) -> Result<(), Diagnostic> {
        let mut declared = Vec::new();
        for atom in atoms {
            if let Atom::Object(name, class) = atom {
                declared.push(DeclaredObject { name, class });
            }
        }
        self.read_events(&declared)?;

        if !declared.is_empty() {
            for DeclaredObject { name, class } in declared {
                let class = self.concrete_class(class)?;
                let object = self.object(name, class);
                self.problem.under_test.push(object);
            }
            return Ok(());
        }

        let events = &self.problem.vocabulary.events;
        let receivers: Vec<Term> =
            events.iter().map(|event| event.request.receiver.clone()).collect();
        let is_about_other_classes = !receivers.is_empty()
            && focus.len() > 1
            && receivers.iter().all(|object| class_of(self.spec, object.sort) != Some(self.class));
        for receiver in receivers {
            if class_of(self.spec, receiver.sort).is_some_and(|class| focus.contains(&class)) {
                self.put_under_test(&receiver);
            }
        }

        // A `reach` condition names its objects itself.
        let has_reach = atoms.iter().any(|atom| matches!(atom, Atom::Reach(..)));
        if self.problem.under_test.is_empty() && !is_about_other_classes && !has_reach {
            let object = self.object(&self.default_object_name(), self.class);
            self.problem.under_test.push(object);
        }
        Ok(())
    }

    /// Resolves the written events together, so that they share their variables.
    fn read_events(&mut self, declared: &[DeclaredObject]) -> Result<(), Diagnostic> {
        let mut events = Vec::new();
        for mut call in self.calls.drain(..) {
            if call.class.is_none()
                && let Some(receiver) = &call.object
                && let Some(object) =
                    declared.iter().find(|object| object.name.text == receiver.text)
            {
                call.class = Some(object.class.clone());
            }
            events.push(Synchronisation::Call(call));
        }
        let read = self.spec.read_formula(&Formula::sequence(events), &[self.class])?;

        let vocabulary = &mut self.problem.vocabulary;
        for request in read.formula.events.iter().flat_map(Synchronisation::calls) {
            vocabulary.events.push(WrittenEvent { request: request.clone(), must_fire: false });
        }
        vocabulary.variables = read.variables;
        Ok(())
    }

    fn concrete_class(&self, name: &Name) -> Result<ClassId, Diagnostic> {
        let spec = &*self.spec;
        if let Some(class) = spec.class_named(&name.text)
            && spec.classes[class].concrete
        {
            return Ok(class);
        }
        let message = format!("there is no class `{}` that can have objects", name.text);
        let known = spec.concrete_classes().map(|class| &spec.classes[class].name);
        Err(error(name.span, message, "name one of the specification's classes")
            .suggest(&name.text, known))
    }

    fn put_under_test(&mut self, object: &Term) {
        if !self.problem.under_test.iter().any(|known| known.same(object)) {
            self.problem.under_test.push(object.clone());
        }
    }

    /// A name for the object under test: that of the class's only object, or else an unused name.
    fn default_object_name(&self) -> Name {
        let spec = &*self.spec;
        let span = spec.classes[self.class].span;
        if spec.classes[self.class].singleton
            && let Some(only) = spec.objects.iter().find(|object| object.class == self.class)
        {
            return Name { text: only.name.clone(), span };
        }

        let variables = &self.problem.vocabulary.variables;
        let mut namer = Namer { names: variables.iter().map(|used| used.name.clone()).collect() };
        namer.name(spec, self.class);
        Name { text: namer.names.pop().unwrap_or_default(), span }
    }

    /// The object of a name: a known variable, or else a static object, or else a new variable of
    /// `class`.
    fn object(&mut self, name: &Name, class: ClassId) -> Term {
        let spec = &*self.spec;
        let variables = &mut self.problem.vocabulary.variables;
        if let Some(known) = variables.iter().position(|variable| variable.name == name.text) {
            return Term::leaf(Head::Variable(known), variables[known].sort, name.span);
        }
        if let Some(id) = spec.objects.ids().find(|&id| spec.objects[id].name == name.text) {
            let sort = spec.classes[spec.objects[id].class].sort;
            return Term::leaf(Head::Constant(Value::Object(id)), sort, name.span);
        }

        let sort = spec.classes[class].sort;
        variables.push(Variable {
            name: name.text.clone(),
            sort,
            declared: false,
            span: name.span,
        });
        Term::leaf(Head::Variable(variables.len() - 1), sort, name.span)
    }

    /// Adds `reach (name, condition)`. The condition is respelt as an ordinary term, with `and` for
    /// `&` and a variable for each `object.place`, and is then read.
    fn add_reach(&mut self, name: &Name, condition: &[Token]) -> Result<(), Diagnostic> {
        let formula = self.known_formula(name)?;
        let has_shape = self.problem.formulas[formula].definition.is_some()
            || self.problem.vocabulary.reaches.iter().any(|reach| reach.formula == formula);
        if has_shape {
            return Err(error(
                name.span,
                format!("`reach` chooses `{}`, so nothing else can give it a shape", name.text),
                "write `f = .. | g | ..` and `reach(g, ..)`",
            ));
        }

        let mut respelt = Vec::new();
        let mut tokens: Vec<TokenVariable> = Vec::new();
        let mut unread = condition;
        while let Some(first) = unread.first() {
            let mut word = first.clone();
            if let Some((object, place, rest)) = leading_place(unread) {
                word.kind = TokenKind::Word;
                word.text = format!("{}.{}", object.text, place.text);
                word.span = object.span.to(place.span);
                let token = self.token_variable(&object, &place, &word)?;
                if tokens.iter().all(|known| known.variable != token.variable) {
                    tokens.push(token);
                }
                unread = rest;
            } else {
                if first.is("&") {
                    word = Token {
                        kind: TokenKind::Word,
                        text: "and".to_owned(),
                        glued: false,
                        ..word
                    };
                }
                unread = &unread[1..];
            }
            respelt.push(word);
        }

        let span = phrase::span_of(condition, name.span);
        if tokens.is_empty() {
            return Err(error(
                span,
                "this condition mentions no place",
                "write one as `object.place`, as in `c.balance = 0`",
            ));
        }
        let vocabulary = &mut self.problem.vocabulary;
        let condition = self.spec.read_condition(&respelt, span, &mut vocabulary.variables)?;
        vocabulary.reaches.push(ReachCondition { formula, condition, tokens });
        Ok(())
    }

    /// The variable for `object.place`, which `word` spells. The object comes under test.
    fn token_variable(
        &mut self,
        object: &Name,
        place: &Name,
        word: &Token,
    ) -> Result<TokenVariable, Diagnostic> {
        let owner = self.object(object, self.class);
        let place = self.place_of(owner.sort, object, place)?;
        self.put_under_test(&owner);

        let variables = &mut self.problem.vocabulary.variables;
        let known = variables.iter().position(|variable| variable.name == word.text);
        let variable = known.unwrap_or(variables.len());
        if known.is_none() {
            let sort = self.spec.places[place].sort;
            variables.push(Variable {
                name: word.text.clone(),
                sort,
                declared: true,
                span: word.span,
            });
        }
        Ok(TokenVariable { variable, owner, place })
    }

    /// The place called `name` of `object`, which is of `sort`.
    fn place_of(&self, sort: SortId, object: &Name, name: &Name) -> Result<PlaceId, Diagnostic> {
        let spec = &*self.spec;
        let places = match class_of(spec, sort) {
            Some(class) => &spec.classes[class].places[..],
            None => &[],
        };
        if let Some(&place) = places.iter().find(|&&place| spec.places[place].name == name.text) {
            return Ok(place);
        }

        let known = || places.iter().map(|&place| &spec.places[place].name);
        let message = format!("`{}` has no place `{}`", object.text, name.text);
        let help = format!("its places are {}", listing(known()));
        Err(error(name.span, message, help).suggest(&name.text, known()))
    }

    /// The methods of the objects under test, and those of the written events.
    fn possible_methods(&self) -> Vec<MethodId> {
        let spec = &*self.spec;
        let classes =
            self.problem.under_test.iter().filter_map(|object| class_of(spec, object.sort));
        let callable = classes.flat_map(|class| spec.callable(class));
        callable.chain(self.problem.vocabulary.written_methods()).collect()
    }

    /// The possible methods that have one of these names. Each name must be that of some method.
    fn named_methods(&self, names: &[Name]) -> Result<Vec<MethodId>, Diagnostic> {
        let spec = &*self.spec;
        let known = || self.methods.iter().map(|&method| &spec.methods[method].name);
        if let Some(name) = names.iter().find(|name| known().all(|known| *known != name.text)) {
            let message = format!("no object under test has a method `{}`", name.text);
            return Err(Diagnostic::new(Code::UnknownName, name.span, message)
                .help(format!("the methods are {}", listing(known().collect::<BTreeSet<_>>())))
                .suggest(&name.text, known()));
        }

        let is_named = |&id: &MethodId| names.iter().any(|name| name.text == spec.methods[id].name);
        Ok(self.methods.iter().copied().filter(is_named).collect())
    }

    fn only_with_role(&self, role: MethodRole) -> FormulaProperty {
        let has_role = |&method: &MethodId| MethodRole::of(self.spec, method) == role;
        FormulaProperty::Only(self.methods.iter().copied().filter(has_role).collect())
    }

    fn property(&self, predicate: &Predicate) -> Result<FormulaProperty, Diagnostic> {
        Ok(match predicate {
            Predicate::OnlyConstructor => self.only_with_role(MethodRole::Constructor),
            Predicate::OnlyMutator => self.only_with_role(MethodRole::Mutator),
            Predicate::OnlyObserver => self.only_with_role(MethodRole::Observer),
            Predicate::Only(names) => FormulaProperty::Only(self.named_methods(names)?),
            Predicate::Sequence => FormulaProperty::Sequence,
            Predicate::Positive => FormulaProperty::Positive,
            Predicate::PositiveSequence => FormulaProperty::PositiveSequence,
            Predicate::Trace => FormulaProperty::Trace,
        })
    }

    fn measure(&mut self, quantity: &Quantity) -> Result<Measure, Diagnostic> {
        Ok(match quantity {
            Quantity::One => Measure::One,
            Quantity::Events(name) => Measure::Events(self.known_formula(name)?),
            Quantity::Depth(name) => Measure::Depth(self.known_formula(name)?),
            Quantity::Occurrences(name, methods) => {
                Measure::Occurrences(self.known_formula(name)?, self.named_methods(methods)?)
            }
            Quantity::Variable(name) => Measure::Natural(self.natural(name)?),
        })
    }

    /// The position of a named number, which is added if it is new.
    fn natural(&mut self, name: &Name) -> Result<usize, Diagnostic> {
        let mut variables = self.problem.vocabulary.variables.iter();
        if self.known_formula(name).is_ok() || variables.any(|variable| variable.name == name.text)
        {
            return Err(error(
                name.span,
                format!("`{}` is no count", name.text),
                "a comparison is about `nb-events`, `depth` and `nb-occurrences`; \
                 write a value in its event",
            ));
        }

        let naturals = &mut self.problem.naturals;
        if let Some(position) = naturals.iter().position(|known| *known == name.text) {
            return Ok(position);
        }
        naturals.push(name.text.clone());
        Ok(naturals.len() - 1)
    }
}

/// If `tokens` start with `object.place`, gives those two names and the tokens that follow.
fn leading_place(tokens: &[Token]) -> Option<(Name, Name, &[Token])> {
    let (object, after_object) = phrase::leading_name(tokens)?;
    let (dot, after_dot) = after_object.split_first()?;
    if !dot.is(".") {
        return None;
    }
    let (place, rest) = phrase::leading_name(after_dot)?;
    Some((object, place, rest))
}

fn error(span: Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Constraint, span, message).help(help)
}

fn not_in_root(name: &Name) -> Diagnostic {
    error(
        name.span,
        format!("`{}` is no part of `f`", name.text),
        format!("the tests are the formulas `f`; use `f`, or write `f = .. | {}`", name.text),
    )
}
