//! Reads the behaviour of a class: its initial marking, axioms, assumptions and refusals.

use pertinent_syntax::ast::{self, Behaviour, Body, ClauseKind};
use pertinent_syntax::{Code, Diagnostic, Span, Token, listing, phrase};

use super::parent::Copy;
use crate::read::{Goal, Inference, Slot};
use crate::{
    Arc, Axiom, ClassId, Head, MethodKind, ModuleId, PlaceId, Role, Spec, Term, Value, Variable,
    schedule,
};

/// A token whose term is still being read.
struct OpenArc {
    place: PlaceId,
    slot: Option<Slot>,
    read: bool,
    span: Span,
}

impl Spec {
    pub(super) fn read_behaviour(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [Copy],
    ) {
        let class = self.class_of(module);
        self.inherit_behaviour(class, parents);
        for tokens in &ast.initial {
            if self.names.given_up {
                return;
            }
            match self.read_initial(class, tokens) {
                Ok(arc) => self.classes[class].initial.push(arc),
                Err(error) => self.report_in(module, phrase::span_of(tokens, ast.span), error),
            }
        }
        for clause in &ast.clauses {
            if let Body::Behavioural(behaviour) = &clause.body
                && !self.names.given_up
            {
                match self.read_axiom(class, clause, behaviour) {
                    Ok(axiom) => self.add_axiom(axiom, clause.kind),
                    Err(error) => self.report_in(module, clause.span, error),
                }
            }
        }
        // Creation and destruction need no axiom if they take nothing and change no place, unless they always refuse.
        for id in self.classes[class].methods.clone() {
            let method = &self.methods[id];
            let is_unconditional =
                |refusal: &Axiom| refusal.conditions.is_empty() && refusal.pre.is_empty();
            let always_refuses =
                method.refusals.iter().any(|&refusal| is_unconditional(&self.axioms[refusal]));
            if method.axioms.is_empty()
                && !always_refuses
                && method.parameters.is_empty()
                && matches!(method.kind, MethodKind::Creation | MethodKind::Destruction)
            {
                let (arguments, conditions, pre, post) = Default::default();
                let (span, variables) = (method.span, vec![self.self_variable(class)]);
                let axiom = Axiom {
                    label: None,
                    method: id,
                    variables,
                    arguments,
                    conditions,
                    synchronisation: None,
                    pre,
                    post,
                    raises: None,
                    span,
                };
                self.add_axiom(axiom, ClauseKind::Axiom);
            }
        }
    }

    pub(super) fn self_variable(&self, class: ClassId) -> Variable {
        Variable {
            name: "Self".to_owned(),
            sort: self.classes[class].sort,
            declared: true,
            span: self.classes[class].span,
        }
    }

    pub(super) fn add_axiom(&mut self, axiom: Axiom, kind: ClauseKind) {
        let (method, id) = (axiom.method, self.axioms.push(axiom));
        let method = &mut self.methods[method];
        match kind {
            ClauseKind::Assumption => method.assumptions.push(id),
            ClauseKind::Refusal => method.refusals.push(id),
            ClauseKind::Axiom | ClauseKind::Theorem => method.axioms.push(id),
        }
    }

    fn read_initial(&mut self, class: ClassId, tokens: &[Token]) -> Result<Arc, Diagnostic> {
        let module = self.classes[class].module;
        let mut inference = Inference::new(module);
        let open = self.open_arc(class, tokens, false, &mut inference)?;
        inference.solve(self)?;
        if let Some(Variable { name, span, .. }) = inference.variables.first() {
            return Err(Diagnostic::new(Code::Unbound, *span, format!("`{name}` is no constant"))
                .help("an initial token has no variables; to take it from a parameter, put it in a creation axiom")
                .suggest(name, self.keywords(module)));
        }
        Ok(self.close_arc(open, &mut inference))
    }

    fn open_arc(
        &self,
        class: ClassId,
        tokens: &[Token],
        may_read: bool,
        inference: &mut Inference,
    ) -> Result<OpenArc, Diagnostic> {
        let span = phrase::span_of(tokens, Span::default());
        let read = tokens[0].is("?");
        if read && !may_read {
            return Err(Diagnostic::new(
                Code::Syntax,
                tokens[0].span,
                "`?` reads a token, so it belongs before `->`",
            )
            .help("delete the `?`"));
        }
        let tokens = &tokens[usize::from(read)..];
        let (name, mut rest) = phrase::leading_name(tokens)
            .ok_or_else(|| phrase::expected(tokens, "a place", span))?;
        let shorter = || {
            (1..tokens.len() - rest.len()).rev().find_map(|end| {
                Some((self.place_named(class, &phrase::join(&tokens[..end]).text)?, end))
            })
        };
        let place = match (self.place_named(class, &name.text), shorter()) {
            (Some(place), _) => place,
            (None, Some((place, end)))
                if tokens
                    .get(end + 1)
                    .is_some_and(|token| token.kind == pertinent_syntax::Kind::Number) =>
            {
                rest = &tokens[end..];
                place
            }
            (None, Some((_, end))) if tokens[end].is("?") => {
                return Err(Diagnostic::new(
                    Code::Syntax,
                    tokens[end].span,
                    "`?` stands before the place",
                )
                .help(format!("write `?{}`", phrase::join(&tokens[..end]).text)));
            }
            _ => {
                let places: Vec<&String> = self.classes[class]
                    .places
                    .iter()
                    .map(|&place| &self.places[place].name)
                    .collect();
                return Err(Diagnostic::new(
                    Code::UnknownName,
                    name.span,
                    format!("`{}` has no place `{}`", self.classes[class].name, name.text),
                )
                .help(format!(
                    "its places are {}; a token is written `place value`",
                    listing(&places)
                ))
                .suggest(&name.text, &places));
            }
        };
        let (sort, components) = (self.places[place].sort, &self.places[place].components);
        if rest.is_empty() && self.sorts[sort].role == Some(Role::Unique) {
            return Ok(OpenArc { place, slot: None, read, span });
        }
        if let Some(sign) = rest.first().filter(|token| token.is("=") || token.is(":")) {
            return Err(Diagnostic::new(Code::Syntax, sign.span, "a place is not assigned to")
                .help("write a token as `place value`, with nothing between the two"));
        }
        // A tuple may be written whole or component by component, however the place was declared.
        let whole = match self.sorts[sort].generators[..] {
            _ if components.len() > 1 => Some(vec![sort]),
            [tuple] if self.sorts[sort].role == Some(Role::Tuple) => {
                Some(self.functions[tuple].arguments.clone())
            }
            _ => None,
        };
        let goal = Goal::Row {
            what: format!("place `{}`", self.places[place].name),
            choices: [components.clone()].into_iter().chain(whole).collect(),
            is_token: true,
        };
        Ok(OpenArc { place, slot: Some(inference.add(rest, goal, span)), read, span })
    }

    fn close_arc(
        &self,
        OpenArc { place, slot, read, span }: OpenArc,
        inference: &mut Inference,
    ) -> Arc {
        let sort = self.places[place].sort;
        let mut arguments = slot.map(|slot| inference.row(slot).1).unwrap_or_default();
        let token = match (arguments.len(), self.sorts[sort].generators.first()) {
            (0, Some(&only)) => Term::leaf(Head::Constant(Value::Atom(only)), sort, span),
            (2.., Some(&tuple)) => Term { head: Head::Apply(tuple), arguments, sort, span },
            _ => arguments.swap_remove(0),
        };
        Arc { place, token, read, span }
    }

    fn read_axiom(
        &mut self,
        class: ClassId,
        clause: &ast::Clause,
        behaviour: &Behaviour,
    ) -> Result<Axiom, Diagnostic> {
        check_form(clause, behaviour)?;
        let module = self.classes[class].module;
        let name = &behaviour.event.method;
        if self.place_named(class, &name.text).is_some()
            && self.methods_named(class, &name.text).next().is_none()
        {
            return Err(Diagnostic::new(
                Code::Syntax,
                name.span,
                format!("expected a method, found the place `{}`", name.text),
            )
            .help("an axiom is `condition => event : precondition -> postcondition;`"));
        }
        let mut inference = Inference::new(module);
        inference.variables.push(self.self_variable(class));
        let event = inference.add_call(self, class, &behaviour.event, true)?;
        let pre = behaviour
            .pre
            .iter()
            .map(|arc| self.open_arc(class, arc, true, &mut inference))
            .collect::<Result<Vec<_>, _>>()?;
        let post = behaviour
            .post
            .iter()
            .map(|arc| self.open_arc(class, arc, false, &mut inference))
            .collect::<Result<Vec<_>, _>>()?;
        let conditions: Vec<Slot> = clause
            .conditions
            .iter()
            .map(|tokens| inference.add(tokens, Goal::Term(self.boolean), clause.span))
            .collect();
        let requests = behaviour
            .synchronisation
            .as_ref()
            .map(|calls| {
                calls.try_map(&mut |call| {
                    inference.add_request(self, Some(class), call, &|_, _| true)
                })
            })
            .transpose()?;
        inference.solve(self)?;

        let (method, arguments) = inference.call(&event);
        let axiom = Axiom {
            label: clause.label.as_ref().map(|label| label.text.clone()),
            method,
            arguments,
            conditions: conditions
                .into_iter()
                .flat_map(|slot| self.conjuncts(inference.term(slot)))
                .collect(),
            synchronisation: requests
                .map(|requests| requests.map(|request| inference.request(request))),
            pre: pre.into_iter().map(|arc| self.close_arc(arc, &mut inference)).collect(),
            post: post.into_iter().map(|arc| self.close_arc(arc, &mut inference)).collect(),
            raises: behaviour.raises.as_ref().map(|name| name.text.clone()),
            variables: inference.variables,
            span: clause.span,
        };
        self.check_spelling(module, &axiom.variables, &axiom.conditions, axiom.terms());
        self.check_bound(module, &axiom)?;
        Ok(axiom)
    }
}

fn check_form(clause: &ast::Clause, behaviour: &Behaviour) -> Result<(), Diagnostic> {
    let error = |span: Span, message: &str, help: &str| {
        Err(Diagnostic::new(Code::Syntax, span, message).help(help))
    };
    let describes = matches!(clause.kind, ClauseKind::Assumption | ClauseKind::Refusal);
    match (clause.kind, &behaviour.raises) {
        (ClauseKind::Theorem, _) => error(
            clause.span,
            "a theorem is an equation or a condition",
            "to state a behaviour, write it as a test in a suite",
        ),
        (ClauseKind::Refusal, None) => error(
            clause.span.after(),
            "a refusal must say how the call is refused",
            "end it with `Raises` and an exception",
        ),
        (ClauseKind::Axiom | ClauseKind::Assumption, Some(raises)) => error(
            raises.span,
            "`Raises` belongs under `Refusals`",
            "put `Refusals` before this line",
        ),
        _ if describes && !behaviour.post.is_empty() => error(
            phrase::span_of(&behaviour.post[0], clause.span),
            "this describes a call and changes no place",
            "read each token with `?place token`, and delete `->`",
        ),
        _ if behaviour
            .event
            .object
            .as_ref()
            .is_some_and(|object| !matches!(&*object.text, "Self" | "self")) =>
        {
            error(
                behaviour.event.span,
                "an axiom defines a method of its own class",
                "call other objects after `With`",
            )
        }
        _ if behaviour
            .synchronisation
            .as_ref()
            .is_some_and(|calls| schedule::count_alternatives(calls) > schedule::ALTERNATIVES) =>
        {
            let message = format!(
                "this synchronisation has more alternatives than the limit of {}",
                schedule::ALTERNATIVES
            );
            Err(Diagnostic::new(Code::Limit, clause.span, message)
                .help("move some of them into a method in the `Body`"))
        }
        _ => Ok(()),
    }
}
