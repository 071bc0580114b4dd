//! The statements of a basic specification: its axioms, and what its definitions, attributes and selectors say.

use pertinent_syntax::ast::Part;
use pertinent_syntax::casl::{
    Attribute, Datatype, Id, Item, MEMBER, Named, Operation, SORTED, Sentence, left_out,
};
use pertinent_syntax::{Code, Diagnostic, Name, Span, Token};

use super::declare::{Basic, flattened};
use super::draft::{Key, Symbol};
use crate::read::{Goal, Inference};
use crate::{FunctionId, Head, Primitive, SortId, Term, Theorem, Variable, deep};

/// Variables with the sorts that they are declared with, which a formula may define.
type Bound = Vec<(Name, SortId)>;

fn made_up(label: String, span: Span) -> Sentence {
    Sentence {
        variables: Vec::new(),
        phrase: Ok(Vec::new()),
        label: Some(label),
        implied: false,
        span,
    }
}

impl Basic<'_> {
    pub(super) fn state(&mut self, items: &[Item]) -> Result<(), Diagnostic> {
        let mut global: Bound = Vec::new();
        for item in flattened(items) {
            let stated = match item {
                Item::Variables(variables) => {
                    self.bound(variables).map(|bound| global.extend(bound))
                }
                Item::Axiom(sentence) => self.axiom(&global, sentence),
                Item::Subset(name, sentence) => self.subset(name, sentence),
                Item::Operation(operation) => self.operation(operation),
                Item::Types(types) | Item::FreeTypes(types) => types
                    .iter()
                    .try_for_each(|own| self.selectors(own, matches!(item, Item::FreeTypes(_)))),
                _ => Ok(()),
            };
            match stated {
                Err(warning) if !warning.is_error() => self.warnings.push(warning),
                other => other?,
            }
        }
        Ok(())
    }

    fn bound(&mut self, variables: &[(Name, Named)]) -> Result<Bound, Diagnostic> {
        variables.iter().map(|(name, sort)| Ok((name.clone(), self.sort(sort)?))).collect()
    }

    fn variables(&self, bound: &Bound) -> Vec<Variable> {
        let variable = |(name, sort): &(Name, SortId)| Variable {
            name: name.text.clone(),
            sort: self.all.carrier(*sort),
            declared: true,
            span: name.span,
        };
        bound.iter().map(variable).collect()
    }

    /// Reads a sentence's phrase. `used` has its first variables, and gets those of `scope` that it mentions.
    fn read(
        &mut self,
        sentence: &Sentence,
        sort: SortId,
        scope: &Bound,
        used: &mut Bound,
    ) -> Result<Term, Diagnostic> {
        let tokens = sentence.phrase.as_ref()?;
        let markers = tokens
            .iter()
            .filter_map(|token| self.marker(token).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        let mut inference = Inference::new(self.draft.module);
        inference.variables = self.variables(used);
        let own = self.draft.spec.scope_mut(self.draft.module);
        own.variables =
            scope.iter().map(|(name, sort)| (name.text.clone(), self.all.carrier(*sort))).collect();
        own.signature
            .iter_mut()
            .for_each(|own| own.functions.extend(markers.iter().map(|(marker, _)| marker)));
        let slot = inference.add(tokens, Goal::Term(sort), sentence.span);
        inference.solve(&mut self.draft.spec)?;
        for variable in &inference.variables[used.len()..] {
            let declared =
                scope.iter().rfind(|(name, _)| name.text == variable.name).map(|(_, sort)| *sort);
            used.push((
                Name { text: variable.name.clone(), span: variable.span },
                declared.unwrap_or(variable.sort),
            ));
        }
        self.unmarked(inference.term(slot), &markers)
    }

    /// The postfix function that lets the reader take `: sort` or `in sort`, with that sort.
    fn marker(&mut self, token: &Token) -> Result<Option<(FunctionId, SortId)>, Diagnostic> {
        let Some(name) = token.text.strip_prefix(SORTED).or(token.text.strip_prefix(MEMBER)) else {
            return Ok(None);
        };
        let is_named = |sort: &SortId| {
            self.draft.spec.sorts[*sort].name == name && self.draft.is_public(Symbol::Sort(*sort))
        };
        let keyword = |text: &str| Part::Keyword(text.to_owned());
        let sort = match self.all.sorts.keys().copied().find(is_named) {
            Some(sort) => sort,
            None => self.sort(&Named {
                id: Id { parts: vec![keyword(name)], components: Vec::new() },
                span: token.span,
            })?,
        };
        let (carrier, is_test) = (self.all.carrier(sort), token.text.starts_with(MEMBER));
        if is_test && carrier == sort {
            return Err(left_out(
                "it asks whether a value is in a sort that no formula defines",
                token.span,
            ));
        }
        let id = Id { parts: vec![Part::Operand, keyword(&token.text)], components: Vec::new() };
        let result = if is_test { self.draft.spec.boolean } else { carrier };
        Ok(Some((self.draft.function(Key { id, hiding: None }, vec![carrier], result), sort)))
    }

    fn unmarked(
        &self,
        mut term: Term,
        markers: &[(FunctionId, SortId)],
    ) -> Result<Term, Diagnostic> {
        if markers.is_empty() {
            return Ok(term);
        }
        let arguments = std::mem::take(&mut term.arguments).into_iter();
        term.arguments = deep(|| {
            arguments.map(|argument| self.unmarked(argument, markers)).collect::<Result<_, _>>()
        })?;
        match markers.iter().find(|(marker, _)| term.function() == Some(*marker)) {
            Some(&(_, sort)) if term.sort == self.draft.spec.boolean => {
                let guards = self
                    .guards(sort, &term.arguments[0])?
                    .into_iter()
                    .map(|guard| Term { span: term.span, ..guard });
                Ok(guards
                    .reduce(|left, right| self.connect(Primitive::And, vec![left, right]))
                    .unwrap_or(term))
            }
            Some(_) => Ok(term.arguments.swap_remove(0)),
            None => Ok(term),
        }
    }

    fn guards(&self, sort: SortId, term: &Term) -> Result<Vec<Term>, Diagnostic> {
        let why = || {
            format!("the formula that defines `{}` is left out", self.draft.spec.sorts[sort].name)
        };
        self.draft.guards(&self.all, sort, term).ok_or_else(|| left_out(&why(), term.span))
    }

    fn connect(&self, connective: Primitive, arguments: Vec<Term>) -> Term {
        let (spec, span) = (&self.draft.spec, arguments[0].span);
        let found =
            spec.functions.ids().find(|&own| spec.functions[own].primitive == Some(connective));
        Term {
            head: Head::Apply(found.expect("the draft has the library's booleans")),
            arguments,
            sort: spec.boolean,
            span,
        }
    }

    fn apply(&self, function: FunctionId, arguments: Vec<Term>, span: Span) -> Term {
        let own = &self.draft.spec.functions[function];
        Term { head: self.draft.spec.head_of(function), arguments, sort: own.result, span }
    }

    fn equal(&self, sort: SortId, left: Term, right: Term) -> Term {
        Term {
            head: Head::Equal(sort),
            sort: self.draft.spec.boolean,
            span: left.span,
            arguments: vec![left, right],
        }
    }

    fn leaves(&self, bound: &Bound) -> Vec<Term> {
        let leaf =
            |(at, own): (usize, Variable)| Term::leaf(Head::Variable(at), own.sort, own.span);
        self.variables(bound).into_iter().enumerate().map(leaf).collect()
    }

    fn theorem(
        &self,
        sentence: &Sentence,
        bound: &Bound,
        claim: Term,
    ) -> Result<Theorem, Diagnostic> {
        let mut conditions = Vec::new();
        for (leaf, (_, sort)) in self.leaves(bound).iter().zip(bound) {
            conditions.extend(self.guards(*sort, leaf)?);
        }
        let (module, label, span) = (self.draft.module, sentence.label.clone(), sentence.span);
        Ok(Theorem { module, label, variables: self.variables(bound), conditions, claim, span })
    }

    /// States a formula as laws: one for each conjunct of its conclusion, with its premises as conditions.
    fn add(&mut self, sentence: &Sentence, bound: &Bound, formula: Term) -> Result<(), Diagnostic> {
        let mut pending = vec![self.theorem(sentence, bound, formula)?];
        while let Some(mut law) = pending.pop() {
            let is_numeral = |term: &Term| matches!(term.head, Head::Constant(_));
            match (law.claim.primitive(&self.draft.spec), &law.claim.arguments[..]) {
                (Some(Primitive::Implies), _) => {
                    law.conditions.extend(self.draft.spec.conjuncts(law.claim.arguments.remove(0)));
                    pending.push(Theorem { claim: law.claim.arguments.remove(0), ..law });
                }
                (Some(Primitive::And), _) => {
                    let conjuncts = std::mem::take(&mut law.claim.arguments).into_iter().rev();
                    pending.extend(conjuncts.map(|claim| Theorem { claim, ..law.clone() }));
                }
                // `1 = suc(0)` only repeats what a numeral means.
                (_, [left, right])
                    if matches!(law.claim.head, Head::Equal(_))
                        && is_numeral(left)
                        && left.same(right) => {}
                _ => _ = self.own.statements.insert(self.draft.state(law, sentence.implied)),
            }
        }
        Ok(())
    }

    fn axiom(&mut self, global: &Bound, sentence: &Sentence) -> Result<(), Diagnostic> {
        let (scope, mut used) =
            ([&global[..], &self.bound(&sentence.variables)?].concat(), Vec::new());
        let formula = self.read(sentence, self.draft.spec.boolean, &scope, &mut used)?;
        self.add(sentence, &used, formula)
    }

    fn subset(&mut self, name: &Named, sentence: &Sentence) -> Result<(), Diagnostic> {
        let (sort, mut member) = (self.sort(name)?, self.bound(&sentence.variables)?);
        let why = |warning: Diagnostic| match &warning.cause {
            Some(cause) if warning.code == Code::LeftOut => {
                let message = format!(
                    "the formula that defines `{}` is left out, because {}",
                    name.id, cause.text
                );
                Diagnostic::new(Code::LeftOut, warning.span, message)
                    .help("so are the axioms on variables of that sort")
            }
            _ => warning,
        };
        let formula =
            self.read(sentence, self.draft.spec.boolean, &Vec::new(), &mut member).map_err(why)?;
        let guard = self.draft.state(self.theorem(sentence, &member, formula).map_err(why)?, false);
        for subset in [&mut self.all, &mut self.own]
            .into_iter()
            .filter_map(|theory| theory.subsets.get_mut(&sort))
        {
            subset.guard.get_or_insert(guard);
        }
        Ok(())
    }

    fn operation(&mut self, operation: &Operation) -> Result<(), Diagnostic> {
        let Operation { name, profile, definition, attributes } = operation;
        let function = self.function(name, profile, false)?;
        let result = profile.result.as_ref().map(|sort| self.sort(sort)).transpose()?;
        let sort = result.map_or(self.draft.spec.boolean, |sort| self.all.carrier(sort));
        if let Some(sentence) = definition {
            let mut parameters = self.bound(&sentence.variables)?;
            let right = self.read(sentence, sort, &Vec::new(), &mut parameters)?;
            let left = self.apply(function, self.leaves(&parameters), name.span);
            self.add(sentence, &parameters, self.equal(sort, left, right))?;
        }
        for (attribute, sentence) in attributes {
            let [first, second] = &profile.arguments[..] else {
                return Err(misplaced(name, sentence.span));
            };
            if first.id != second.id
                || *attribute != Attribute::Commutative && Some(self.sort(first)?) != result
            {
                return Err(misplaced(name, sentence.span));
            }
            self.attribute(function, first, *attribute, sentence)?;
        }
        Ok(())
    }

    fn attribute(
        &mut self,
        function: FunctionId,
        on: &Named,
        attribute: Attribute,
        sentence: &Sentence,
    ) -> Result<(), Diagnostic> {
        let (sort, span) = (self.sort(on)?, sentence.span);
        let bound: Bound =
            ["x", "y", "z"].map(|name| (Name { text: name.to_owned(), span }, sort)).into();
        let unit = (attribute == Attribute::Unit)
            .then(|| self.read(sentence, self.all.carrier(sort), &Vec::new(), &mut Vec::new()));
        let (leaves, unit) = (self.leaves(&bound), unit.transpose()?);
        let (x, y, z) = (&leaves[0], &leaves[1], &leaves[2]);
        let f = |left: &Term, right: &Term| {
            self.apply(function, vec![left.clone(), right.clone()], span)
        };
        let (word, variables, laws) = match (attribute, &unit) {
            (_, Some(unit)) => ("unit", 1, vec![(f(x, unit), x.clone()), (f(unit, x), x.clone())]),
            (Attribute::Associative, _) => ("assoc", 3, vec![(f(&f(x, y), z), f(x, &f(y, z)))]),
            (Attribute::Commutative, _) => ("comm", 2, vec![(f(x, y), f(y, x))]),
            _ => ("idem", 1, vec![(f(x, x), x.clone())]),
        };
        let label = sentence
            .label
            .clone()
            .unwrap_or_else(|| format!("{word} of {}", self.draft.spec.functions[function].name()));
        let sentence = Sentence { implied: sentence.implied, ..made_up(label, span) };
        let sort = self.draft.spec.functions[function].result;
        laws.into_iter().try_for_each(|(left, right)| {
            self.add(&sentence, &bound[..variables].to_vec(), self.equal(sort, left, right))
        })
    }

    /// Each selector gives its component. In a free type, a partial one is undefined for the other constructors.
    fn selectors(&mut self, datatype: &Datatype, free: bool) -> Result<(), Diagnostic> {
        let components =
            || datatype.constructors.iter().flat_map(|constructor| &constructor.components);
        let mut partial: Vec<FunctionId> = Vec::new();
        for component in components().filter(|_| free) {
            if let Some((name, true)) = &component.selector {
                let selector = self.selector(datatype, name, &component.sort, true)?;
                partial.extend(
                    (!partial.contains(&selector) && self.all.functions[&selector].partial)
                        .then_some(selector),
                );
            }
        }
        for constructor in &datatype.constructors {
            let (function, span, mut bound) =
                (self.constructor(datatype, constructor)?, constructor.name.span, Vec::new());
            for (at, component) in constructor.components.iter().enumerate() {
                bound.push((
                    Name { text: format!("x{}", at + 1), span },
                    self.sort(&component.sort)?,
                ));
            }
            let (leaves, mut missing) = (self.leaves(&bound), partial.clone());
            let built = self.apply(function, leaves.clone(), span);
            let defined = |term: Term, sort| Term {
                head: Head::Defined,
                span: term.span,
                arguments: vec![term],
                sort,
            };
            let label = |basic: &Self, selector: FunctionId| {
                let functions = &basic.draft.spec.functions;
                format!(
                    "{} of {}",
                    functions[selector].name(),
                    functions[function].name().replace(' ', "")
                )
            };
            let boolean = self.draft.spec.boolean;
            for (component, leaf) in constructor.components.iter().zip(leaves) {
                let Some((name, is_partial)) = &component.selector else { continue };
                let selector = self.selector(datatype, name, &component.sort, *is_partial)?;
                missing.retain(|&other| other != selector);
                let mut law = self.equal(
                    leaf.sort,
                    self.apply(selector, vec![built.clone()], name.span),
                    leaf,
                );
                if constructor.partial {
                    law = self
                        .connect(Primitive::Implies, vec![defined(built.clone(), boolean), law]);
                }
                self.add(&made_up(label(self, selector), name.span), &bound, law)?;
            }
            for selector in missing {
                let law = self.connect(
                    Primitive::Not,
                    vec![defined(self.apply(selector, vec![built.clone()], span), boolean)],
                );
                self.add(&made_up(label(self, selector), span), &bound, law)?;
            }
        }
        Ok(())
    }
}

fn misplaced(name: &Named, span: Span) -> Diagnostic {
    Diagnostic::new(
        Code::Sort,
        span,
        format!("the sorts of `{}` do not suit this attribute", name.id),
    )
    .help("it needs two arguments of one sort, and except for `comm` a result of that sort")
}
