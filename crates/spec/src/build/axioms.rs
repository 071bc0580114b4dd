//! Reads the behaviour of a class: its initial tokens, axioms, assumptions and refusals.
//!
//! All three kinds of clause have the form `conditions => event With calls : pre ->
//! post`, and become an [`Axiom`]. An *arc* is one entry of `pre` or `post`: a place, and the term
//! for a token in it.
//!
//! The terms of a clause share their variables. So each is queued in one [`Inference`], and all are
//! taken from it once it is solved.

use pertinent_syntax::ast::{self, Behaviour, ClauseBody, ClauseKind};
use pertinent_syntax::{Code, Diagnostic, Name, Phrase, Span, Token, TokenKind, listing, phrase};

use super::parent::ModuleCopy;
use crate::read::{Caller, Expected, ExpectedRow, Inference, PhraseId, is_self};
use crate::schedule::{ALTERNATIVES, count_alternatives};
use crate::{
    Arc, Axiom, ClassId, Head, MethodId, MethodKind, ModuleId, PlaceId, SortId, SortRole, Spec,
    Term, Value, Variable,
};

/// An arc whose term is still being read.
struct QueuedArc {
    place: PlaceId,
    /// There is no term for a place whose tokens are all alike.
    term: Option<PhraseId>,
    read: bool,
    span: Span,
}

/// Whether an arc needs a token, as one before `->` does, or gives one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Input,
    Output,
}

impl Spec {
    /// Gives the class of a module its behaviour: first what it inherits, then what its text says.
    pub(super) fn read_behaviour(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [ModuleCopy],
    ) {
        let class = self.class_of(module);
        self.inherit_behaviour(class, parents);

        for tokens in &ast.initial {
            if self.names.given_up {
                return;
            }
            match self.read_initial_token(class, tokens) {
                Ok(arc) => self.classes[class].initial.push(arc),
                Err(error) => {
                    self.report_in_clause(module, phrase::span_of(tokens, ast.span), error)
                }
            }
        }

        for clause in &ast.clauses {
            if let ClauseBody::Behavioural(behaviour) = &clause.body
                && !self.names.given_up
            {
                match self.read_axiom(class, clause, behaviour) {
                    Ok(axiom) => self.add_axiom(axiom, clause.kind),
                    Err(error) => self.report_in_clause(module, clause.span, error),
                }
            }
        }

        for method in self.classes[class].methods.clone() {
            if self.needs_default_axiom(method) {
                self.add_axiom(self.default_axiom(method), ClauseKind::Axiom);
            }
        }
    }

    /// Whether a method is a creation or a destruction that takes nothing and has no axiom. It then
    /// always succeeds, unless it is said always to refuse.
    fn needs_default_axiom(&self, method: MethodId) -> bool {
        let method = &self.methods[method];
        let always_refuses = method.refusals.iter().any(|&refusal| {
            let refusal = &self.axioms[refusal];
            refusal.conditions.is_empty() && refusal.pre.is_empty()
        });
        matches!(method.kind, MethodKind::Creation | MethodKind::Destruction)
            && method.parameters.is_empty()
            && method.axioms.is_empty()
            && !always_refuses
    }

    /// The axiom by which a method with no parameters always fires, and changes no place.
    fn default_axiom(&self, method: MethodId) -> Axiom {
        Axiom {
            label: None,
            method,
            variables: vec![self.self_variable(self.methods[method].class)],
            arguments: Vec::new(),
            conditions: Vec::new(),
            synchronisation: None,
            pre: Vec::new(),
            post: Vec::new(),
            raises: None,
            span: self.methods[method].span,
        }
    }

    /// The first variable of every axiom of a class.
    pub(super) fn self_variable(&self, class: ClassId) -> Variable {
        let class = &self.classes[class];
        Variable { name: "Self".to_owned(), sort: class.sort, declared: true, span: class.span }
    }

    /// Adds an axiom to its method's list for that kind of clause.
    pub(super) fn add_axiom(&mut self, axiom: Axiom, kind: ClauseKind) {
        let method = &mut self.methods[axiom.method];
        let id = self.axioms.push(axiom);
        match kind {
            ClauseKind::Assumption => method.assumptions.push(id),
            ClauseKind::Refusal => method.refusals.push(id),
            ClauseKind::Axiom | ClauseKind::Theorem => method.axioms.push(id),
        }
    }

    fn read_initial_token(&mut self, class: ClassId, tokens: &[Token]) -> Result<Arc, Diagnostic> {
        let module = self.classes[class].module;
        let mut inference = Inference::new(module);
        let arc = self.queue_arc(&mut inference, class, tokens, Direction::Output)?;
        inference.solve(self)?;

        if let Some(Variable { name, span, .. }) = inference.variables.first() {
            let help = "an initial token has no variables; \
                        to take it from a parameter, put it in a creation axiom";
            return Err(Diagnostic::new(Code::Unbound, *span, format!("`{name}` is no constant"))
                .help(help)
                .suggest(name, self.keywords(module)));
        }
        Ok(self.take_arc(&mut inference, arc))
    }

    fn read_axiom(
        &mut self,
        class: ClassId,
        clause: &ast::Clause,
        behaviour: &Behaviour,
    ) -> Result<Axiom, Diagnostic> {
        check_suits_section(clause, behaviour)?;
        check_calls(clause, behaviour)?;
        self.check_is_not_place(class, &behaviour.event.method)?;

        let module = self.classes[class].module;
        let mut inference = Inference::new(module);
        inference.variables.push(self.self_variable(class));

        // The calls come last, so that the other phrases can give their receivers a sort.
        let event = inference.add_event(self, class, &behaviour.event)?;
        let pre = self.queue_arcs(&mut inference, class, &behaviour.pre, Direction::Input)?;
        let post = self.queue_arcs(&mut inference, class, &behaviour.post, Direction::Output)?;
        let conditions = self.queue_conditions(&mut inference, clause);
        let mut requests = None;
        if let Some(calls) = &behaviour.synchronisation {
            requests =
                Some(calls.try_map(&mut |call| {
                    inference.add_request(self, Caller::Axiom(class), call)
                })?);
        }
        inference.solve(self)?;

        let (method, arguments) = inference.take_call(&event);
        let axiom = Axiom {
            label: clause.label.as_ref().map(|label| label.text.clone()),
            method,
            arguments,
            conditions: self.take_conditions(&mut inference, conditions),
            synchronisation: requests
                .map(|requests| requests.map(|request| inference.take_request(request))),
            pre: pre.into_iter().map(|arc| self.take_arc(&mut inference, arc)).collect(),
            post: post.into_iter().map(|arc| self.take_arc(&mut inference, arc)).collect(),
            raises: behaviour.raises.as_ref().map(|name| name.text.clone()),
            variables: inference.variables,
            span: clause.span,
        };
        self.check_spelling(module, &axiom.variables, &axiom.conditions, axiom.terms());
        self.check_bound(module, &axiom)?;
        Ok(axiom)
    }

    /// Refuses an event that names a place, which means that the axiom has lost its event.
    fn check_is_not_place(&self, class: ClassId, event: &Name) -> Result<(), Diagnostic> {
        if self.place_named(class, &event.text).is_none() || self.has_method(class, &event.text) {
            return Ok(());
        }
        let message = format!("expected a method, found the place `{}`", event.text);
        Err(Diagnostic::new(Code::Syntax, event.span, message)
            .help("an axiom is `condition => event : precondition -> postcondition;`"))
    }

    fn queue_arcs(
        &self,
        inference: &mut Inference,
        class: ClassId,
        arcs: &[Phrase],
        direction: Direction,
    ) -> Result<Vec<QueuedArc>, Diagnostic> {
        arcs.iter().map(|tokens| self.queue_arc(inference, class, tokens, direction)).collect()
    }

    /// Resolves the place of `place term` or `?place term`, and queues the term.
    fn queue_arc(
        &self,
        inference: &mut Inference,
        class: ClassId,
        tokens: &[Token],
        direction: Direction,
    ) -> Result<QueuedArc, Diagnostic> {
        let span = phrase::span_of(tokens, Span::default());
        let read = tokens[0].is("?");
        if read && direction == Direction::Output {
            let message = "`?` reads a token, so it belongs before `->`";
            return Err(
                Diagnostic::new(Code::Syntax, tokens[0].span, message).help("delete the `?`")
            );
        }

        let (place, term) =
            self.leading_place(class, if read { &tokens[1..] } else { tokens }, span)?;
        if term.is_empty() && self.sorts[self.places[place].sort].role == Some(SortRole::Unique) {
            return Ok(QueuedArc { place, term: None, read, span });
        }
        if let Some(sign) = term.first()
            && sign.is_any(&["=", ":"])
        {
            return Err(Diagnostic::new(Code::Syntax, sign.span, "a place is not assigned to")
                .help("write a token as `place value`, with nothing between the two"));
        }

        let row = ExpectedRow {
            owner: format!("place `{}`", self.places[place].name),
            choices: self.ways_to_write_token(place),
            is_token: true,
        };
        Ok(QueuedArc {
            place,
            term: Some(inference.add(term, Expected::Row(row), span)),
            read,
            span,
        })
    }

    /// The place that some tokens start with, and the tokens after its name.
    fn leading_place<'t>(
        &self,
        class: ClassId,
        tokens: &'t [Token],
        near: Span,
    ) -> Result<(PlaceId, &'t [Token]), Diagnostic> {
        let (name, rest) = phrase::leading_name(tokens)
            .ok_or_else(|| phrase::expected(tokens, "a place", near))?;
        if let Some(place) = self.place_named(class, &name.text) {
            return Ok((place, rest));
        }

        // The name may have swallowed what follows the place, as in `balance-1` and `balance?`.
        for end in (1..tokens.len() - rest.len()).rev() {
            let shorter = phrase::join(&tokens[..end]).text;
            let Some(place) = self.place_named(class, &shorter) else { continue };
            if tokens.get(end + 1).is_some_and(|token| token.kind == TokenKind::Number) {
                return Ok((place, &tokens[end..]));
            }
            if tokens[end].is("?") {
                return Err(Diagnostic::new(
                    Code::Syntax,
                    tokens[end].span,
                    "`?` stands before the place",
                )
                .help(format!("write `?{shorter}`")));
            }
            break;
        }

        let class = &self.classes[class];
        let places: Vec<&String> =
            class.places.iter().map(|&place| &self.places[place].name).collect();
        let message = format!("`{}` has no place `{}`", class.name, name.text);
        let help = format!("its places are {}; a token is written `place value`", listing(&places));
        Err(Diagnostic::new(Code::UnknownName, name.span, message)
            .help(help)
            .suggest(&name.text, &places))
    }

    /// The lists of sorts that the terms after a place may have, the declared one first. A tuple
    /// may be written whole or component by component, however the place was declared.
    fn ways_to_write_token(&self, place: PlaceId) -> Vec<Vec<SortId>> {
        let place = &self.places[place];
        let sort = &self.sorts[place.sort];

        let mut ways = vec![place.components.clone()];
        if place.components.len() > 1 {
            ways.push(vec![place.sort]);
        } else if sort.role == Some(SortRole::Tuple)
            && let [tuple] = sort.generators[..]
        {
            ways.push(self.functions[tuple].arguments.clone());
        }
        ways
    }

    /// Makes an arc from a solved inference, with one term for the whole token.
    fn take_arc(&self, inference: &mut Inference, arc: QueuedArc) -> Arc {
        let QueuedArc { place, term, read, span } = arc;
        let sort = self.places[place].sort;
        let mut components = match term {
            Some(term) => inference.take_row(term).terms,
            None => Vec::new(),
        };

        let token = match (components.len(), self.sorts[sort].generators.first()) {
            (0, Some(&only_value)) => {
                Term::leaf(Head::Constant(Value::Atom(only_value)), sort, span)
            }
            (2.., Some(&tuple)) => {
                Term { head: Head::Apply(tuple), arguments: components, sort, span }
            }
            _ => components.swap_remove(0),
        };
        Arc { place, token, read, span }
    }
}

/// Checks that a clause has the parts that its section needs, and no others.
fn check_suits_section(clause: &ast::Clause, behaviour: &Behaviour) -> Result<(), Diagnostic> {
    let error = |span: Span, message: &str| Diagnostic::new(Code::Syntax, span, message);
    match (clause.kind, &behaviour.raises) {
        (ClauseKind::Theorem, _) => {
            Err(error(clause.span, "a theorem is an equation or a condition")
                .help("to state a behaviour, write it as a test in a suite"))
        }
        (ClauseKind::Refusal, None) => {
            Err(error(clause.span.after(), "a refusal must say how the call is refused")
                .help("end it with `Raises` and an exception"))
        }
        (ClauseKind::Axiom | ClauseKind::Assumption, Some(raises)) => {
            Err(error(raises.span, "`Raises` belongs under `Refusals`")
                .help("put `Refusals` before this line"))
        }
        (ClauseKind::Assumption | ClauseKind::Refusal, _) if !behaviour.post.is_empty() => {
            let first_output = phrase::span_of(&behaviour.post[0], clause.span);
            Err(error(first_output, "this describes a call and changes no place")
                .help("read each token with `?place token`, and delete `->`"))
        }
        _ => Ok(()),
    }
}

/// Checks that the event is a call on the object itself, and that the synchronisation is within its
/// limit.
fn check_calls(clause: &ast::Clause, behaviour: &Behaviour) -> Result<(), Diagnostic> {
    if let Some(object) = &behaviour.event.object
        && !is_self(object)
    {
        let message = "an axiom defines a method of its own class";
        return Err(Diagnostic::new(Code::Syntax, behaviour.event.span, message)
            .help("call other objects after `With`"));
    }
    if let Some(calls) = &behaviour.synchronisation
        && count_alternatives(calls) > ALTERNATIVES
    {
        let message =
            format!("this synchronisation has more alternatives than the limit of {ALTERNATIVES}");
        return Err(Diagnostic::new(Code::Limit, clause.span, message)
            .help("move some of them into a method in the `Body`"));
    }
    Ok(())
}
