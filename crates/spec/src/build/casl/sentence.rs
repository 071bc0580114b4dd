//! The statements of a basic CASL specification: its axioms, and what its definitions, attributes
//! and selectors say.
//!
//! Each becomes one or more *laws*, of the form `conditions => claim`. A sentence with a construct
//! that is not read is *left out*: it gives a warning, and no law.
//!
//! A *subset* is a sort that a formula defines, as in `Pos = { n : Nat . n > 0 }`. A variable of
//! one is a variable of the base sort, its *carrier*, with the formula as a condition, its *guard*.

use pertinent_syntax::ast::NotationPart;
use pertinent_syntax::casl::{
    Attribute, BasicItem, Constructor, Datatype, Id, MEMBER, Operation, SORTED, Sentence,
    SpannedId, left_out,
};
use pertinent_syntax::{Code, Diagnostic, Name, Span, Token};

use super::declare::{BasicSpec, flattened};
use super::draft::SymbolName;
use super::theory::Symbol;
use crate::read::{Expected, Inference};
use crate::{FunctionId, Head, Primitive, SortId, Term, Theorem, Variable, deep};

/// A variable with the sort that it is declared with, which may be a subset.
#[derive(Clone)]
struct Binder {
    name: Name,
    sort: SortId,
}

/// A postfix function that stands for `: sort` or `in sort`, so that the shared reader can read
/// those. It is removed from the term afterwards.
struct Marker {
    function: FunctionId,
    sort: SortId,
}

/// The label and the span of a law that no text spells out.
fn generated_sentence(label: String, span: Span) -> Sentence {
    Sentence { label: Some(label), ..Sentence::empty(span) }
}

impl BasicSpec<'_> {
    /// Adds the laws of some items, whose symbols are all declared.
    pub(super) fn state(&mut self, items: &[BasicItem]) -> Result<(), Diagnostic> {
        // The variables that `var` declares for all the axioms after it.
        let mut global = Vec::new();
        for item in flattened(items) {
            match self.state_item(item, &mut global) {
                Ok(()) => {}
                Err(error) if error.is_error() => return Err(error),
                Err(warning) => self.warnings.push(warning),
            }
        }
        Ok(())
    }

    fn state_item(&mut self, item: &BasicItem, global: &mut Vec<Binder>) -> Result<(), Diagnostic> {
        match item {
            BasicItem::Variables(variables) => global.extend(self.binders(variables)?),
            BasicItem::Axiom(sentence) => self.state_axiom(global, sentence)?,
            BasicItem::Subset(name, sentence) => self.state_guard(name, sentence)?,
            BasicItem::Operation(operation) => self.state_operation(operation)?,
            BasicItem::Types(types) => {
                for datatype in types {
                    self.state_selectors(datatype, &[])?;
                }
            }
            BasicItem::FreeTypes(types) => {
                for datatype in types {
                    let partial = self.partial_selectors(datatype)?;
                    self.state_selectors(datatype, &partial)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn state_axiom(&mut self, global: &[Binder], sentence: &Sentence) -> Result<(), Diagnostic> {
        let mut in_scope = global.to_vec();
        in_scope.extend(self.binders(&sentence.variables)?);

        // The law is only about the variables that the formula mentions.
        let mut used = Vec::new();
        let formula = self.read(sentence, self.draft.spec.boolean, &in_scope, &mut used)?;
        self.add_laws(sentence, &used, formula)
    }

    /// Reads the formula that defines a subset, and records it as the subset's guard.
    fn state_guard(&mut self, name: &SpannedId, sentence: &Sentence) -> Result<(), Diagnostic> {
        let sort = self.sort(name)?;
        let mut member = self.binders(&sentence.variables)?;
        let guard = self
            .read(sentence, self.draft.spec.boolean, &[], &mut member)
            .and_then(|formula| self.law(sentence, &member, formula))
            .map_err(|problem| reworded_for_subset(problem, name))?;

        let guard = self.draft.state(guard, false);
        for theory in [&mut self.visible, &mut self.added] {
            if let Some(subset) = theory.subsets.get_mut(&sort) {
                subset.guard.get_or_insert(guard);
            }
        }
        Ok(())
    }

    /// States the definition and the attributes of an operation or a predicate.
    fn state_operation(&mut self, operation: &Operation) -> Result<(), Diagnostic> {
        let function = self.operation(operation)?;

        if let Some(sentence) = &operation.definition {
            let sort = self.result_sort(&operation.profile)?;
            let mut parameters = self.binders(&sentence.variables)?;
            let right = self.read(sentence, sort, &[], &mut parameters)?;
            let left = self.apply(function, self.variable_terms(&parameters), operation.name.span);
            self.add_laws(sentence, &parameters, self.equation(sort, left, right))?;
        }

        for (attribute, sentence) in &operation.attributes {
            let operand_sort = self.operand_sort(operation, *attribute, sentence.span)?;
            self.state_attribute(function, operand_sort, *attribute, sentence)?;
        }
        Ok(())
    }

    /// The sort of both operands of an operation, if its sorts suit the attribute at `span`.
    fn operand_sort(
        &mut self,
        operation: &Operation,
        attribute: Attribute,
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        let profile = &operation.profile;
        if let [first, second] = &profile.arguments[..]
            && first.id == second.id
        {
            let result_is_alike =
                profile.result.as_ref().is_some_and(|result| result.id == first.id);
            if result_is_alike || attribute == Attribute::Commutative {
                return self.sort(first);
            }
        }
        let message = format!("the sorts of `{}` do not suit this attribute", operation.name.id);
        Err(Diagnostic::new(Code::Sort, span, message).help(
            "it needs two arguments of one sort, and except for `comm` a result of that sort",
        ))
    }

    /// States the equations that an attribute stands for, of a function whose operands are of
    /// `sort`.
    fn state_attribute(
        &mut self,
        function: FunctionId,
        sort: SortId,
        attribute: Attribute,
        sentence: &Sentence,
    ) -> Result<(), Diagnostic> {
        let span = sentence.span;
        let binders =
            ["x", "y", "z"].map(|name| Binder { name: Name { text: name.to_owned(), span }, sort });
        let variables = self.variable_terms(&binders);
        let (x, y, z) = (&variables[0], &variables[1], &variables[2]);

        let application = self.apply(function, Vec::new(), span);
        let f = |left: &Term, right: &Term| Term {
            arguments: vec![left.clone(), right.clone()],
            ..application.clone()
        };
        let (word, binders_used, equations) = match attribute {
            Attribute::Associative => ("assoc", 3, vec![(f(&f(x, y), z), f(x, &f(y, z)))]),
            Attribute::Commutative => ("comm", 2, vec![(f(x, y), f(y, x))]),
            Attribute::Idempotent => ("idem", 1, vec![(f(x, x), x.clone())]),
            Attribute::Unit => {
                let unit = self.read(sentence, self.visible.carrier(sort), &[], &mut Vec::new())?;
                ("unit", 1, vec![(f(x, &unit), x.clone()), (f(&unit, x), x.clone())])
            }
        };

        let label = match &sentence.label {
            Some(label) => label.clone(),
            None => format!("{word} of {}", self.draft.spec.functions[function].name()),
        };
        let sentence = Sentence { implied: sentence.implied, ..generated_sentence(label, span) };
        for (left, right) in equations {
            let equation = self.equation(application.sort, left, right);
            self.add_laws(&sentence, &binders[..binders_used], equation)?;
        }
        Ok(())
    }

    /// The selectors of a type that are declared with `:?` and that nothing else makes total, each
    /// once.
    fn partial_selectors(&mut self, datatype: &Datatype) -> Result<Vec<FunctionId>, Diagnostic> {
        let mut partial = Vec::new();
        for component in
            datatype.constructors.iter().flat_map(|constructor| &constructor.components)
        {
            if let Some(selector) = &component.selector
                && selector.partial
            {
                let function = self.selector(datatype, selector, &component.sort)?;
                if self.visible.functions[&function].partial && !partial.contains(&function) {
                    partial.push(function);
                }
            }
        }
        Ok(partial)
    }

    /// States that each selector gives its component, and that each of `exclusive` is undefined for
    /// a constructor that lacks it.
    fn state_selectors(
        &mut self,
        datatype: &Datatype,
        exclusive: &[FunctionId],
    ) -> Result<(), Diagnostic> {
        for constructor in &datatype.constructors {
            self.state_selectors_of(datatype, constructor, exclusive)?;
        }
        Ok(())
    }

    fn state_selectors_of(
        &mut self,
        datatype: &Datatype,
        constructor: &Constructor,
        exclusive: &[FunctionId],
    ) -> Result<(), Diagnostic> {
        let function = self.constructor(datatype, constructor)?;
        let span = constructor.name.span;
        let mut binders = Vec::new();
        for (index, component) in constructor.components.iter().enumerate() {
            let name = Name { text: format!("x{}", index + 1), span };
            binders.push(Binder { name, sort: self.sort(&component.sort)? });
        }
        let variables = self.variable_terms(&binders);
        let built = self.apply(function, variables.clone(), span);

        let mut undefined = exclusive.to_vec();
        for (component, variable) in constructor.components.iter().zip(variables) {
            let Some(written) = &component.selector else { continue };
            let selector = self.selector(datatype, written, &component.sort)?;
            undefined.retain(|&lacked| lacked != selector);

            let selected = self.apply(selector, vec![built.clone()], written.name.span);
            let mut law = self.equation(variable.sort, selected, variable);
            if constructor.partial {
                law = self.connect(Primitive::Implies, vec![self.is_defined(built.clone()), law]);
            }
            let sentence =
                generated_sentence(self.selector_label(selector, function), written.name.span);
            self.add_laws(&sentence, &binders, law)?;
        }

        for selector in undefined {
            let selected = self.apply(selector, vec![built.clone()], span);
            let law = self.connect(Primitive::Not, vec![self.is_defined(selected)]);
            let sentence = generated_sentence(self.selector_label(selector, function), span);
            self.add_laws(&sentence, &binders, law)?;
        }
        Ok(())
    }

    /// A label such as `head of cons`.
    fn selector_label(&self, selector: FunctionId, constructor: FunctionId) -> String {
        let functions = &self.draft.spec.functions;
        format!(
            "{} of {}",
            functions[selector].name(),
            functions[constructor].name().replace(' ', "")
        )
    }

    /// Adds a formula as laws: one for each conjunct of its conclusion, with its premises as
    /// conditions. `sentence` gives their label and span.
    fn add_laws(
        &mut self,
        sentence: &Sentence,
        binders: &[Binder],
        formula: Term,
    ) -> Result<(), Diagnostic> {
        let mut pending = vec![self.law(sentence, binders, formula)?];
        while let Some(mut law) = pending.pop() {
            match law.claim.primitive(&self.draft.spec) {
                Some(Primitive::Implies) => {
                    let premise = law.claim.arguments.remove(0);
                    law.conditions.extend(self.draft.spec.conjuncts(premise));
                    law.claim = law.claim.arguments.remove(0);
                    pending.push(law);
                }
                Some(Primitive::And) => {
                    for claim in std::mem::take(&mut law.claim.arguments).into_iter().rev() {
                        pending.push(Theorem { claim, ..law.clone() });
                    }
                }
                _ if equates_constant_with_itself(&law.claim) => {}
                _ => {
                    self.added.statements.insert(self.draft.state(law, sentence.implied));
                }
            }
        }
        Ok(())
    }

    /// The law that a claim holds for all values of some variables, under their guards.
    fn law(
        &self,
        sentence: &Sentence,
        binders: &[Binder],
        claim: Term,
    ) -> Result<Theorem, Diagnostic> {
        let mut conditions = Vec::new();
        for (variable, binder) in self.variable_terms(binders).iter().zip(binders) {
            conditions.extend(self.guards(binder.sort, variable)?);
        }
        Ok(Theorem {
            module: self.draft.module,
            label: sentence.label.clone(),
            variables: self.variables(binders),
            conditions,
            claim,
            span: sentence.span,
        })
    }

    /// The conditions under which a term is of a sort. If the sort's formula is left out, so is
    /// whatever needs it.
    fn guards(&self, sort: SortId, term: &Term) -> Result<Vec<Term>, Diagnostic> {
        self.draft.guards(&self.visible, sort, term).ok_or_else(|| {
            let name = &self.draft.spec.sorts[sort].name;
            left_out(&format!("the formula that defines `{name}` is left out"), term.span)
        })
    }

    /// Reads the phrase of a sentence as a term of a sort.
    ///
    /// The term's variables are positions in `used`. That starts with any parameters, and gets each
    /// variable of `in_scope` that the term mentions.
    fn read(
        &mut self,
        sentence: &Sentence,
        sort: SortId,
        in_scope: &[Binder],
        used: &mut Vec<Binder>,
    ) -> Result<Term, Diagnostic> {
        let tokens = sentence.phrase.as_ref()?;
        let mut markers = Vec::new();
        for token in tokens {
            markers.extend(self.marker(token)?);
        }

        let scope = self.draft.spec.scope_mut(self.draft.module);
        scope.variables = in_scope
            .iter()
            .map(|binder| (binder.name.text.clone(), self.visible.carrier(binder.sort)))
            .collect();
        if let Some(signature) = &mut scope.signature {
            signature.functions.extend(markers.iter().map(|marker| marker.function));
        }

        let mut inference = Inference::new(self.draft.module);
        inference.variables = self.variables(used);
        let phrase = inference.add(tokens, Expected::Term(sort), sentence.span);
        inference.solve(&mut self.draft.spec)?;

        // The reader knows only carriers, so each declared sort is looked up again. A later
        // declaration hides an earlier one.
        for variable in &inference.variables[used.len()..] {
            let declared = in_scope.iter().rfind(|binder| binder.name.text == variable.name);
            used.push(Binder {
                name: Name { text: variable.name.clone(), span: variable.span },
                sort: declared.map_or(variable.sort, |binder| binder.sort),
            });
        }
        self.without_markers(inference.take_term(phrase), &markers)
    }

    /// The marker for a token, if the token is the keyword that the parser makes of `: sort` or
    /// `in sort`.
    fn marker(&mut self, token: &Token) -> Result<Option<Marker>, Diagnostic> {
        let Some(name) = token.text.strip_prefix(SORTED).or(token.text.strip_prefix(MEMBER)) else {
            return Ok(None);
        };
        let sort = self.sort_spelt(name, token.span)?;
        let carrier = self.visible.carrier(sort);

        let is_membership = token.text.starts_with(MEMBER);
        if is_membership && carrier == sort {
            let why = "it asks whether a value is in a sort that no formula defines";
            return Err(left_out(why, token.span));
        }

        let id = Id {
            parts: vec![NotationPart::Operand, NotationPart::Keyword(token.text.clone())],
            components: Vec::new(),
        };
        let result = if is_membership { self.draft.spec.boolean } else { carrier };
        let function = self.draft.intern_function(SymbolName::public(&id), vec![carrier], result);
        Ok(Some(Marker { function, sort }))
    }

    /// The visible sort whose name, with any components, prints as `name`.
    fn sort_spelt(&mut self, name: &str, span: Span) -> Result<SortId, Diagnostic> {
        for &sort in self.visible.sorts.keys() {
            if self.draft.spec.sorts[sort].name == name && self.draft.is_public(Symbol::Sort(sort))
            {
                return Ok(sort);
            }
        }
        // This fails, with the usual error for an unknown sort.
        let id = Id { parts: vec![NotationPart::Keyword(name.to_owned())], components: Vec::new() };
        self.sort(&SpannedId { id, span })
    }

    /// Replaces each `t : sort` in a term with `t`, and each `t in sort` with the sort's guards on
    /// `t`.
    fn without_markers(&self, mut term: Term, markers: &[Marker]) -> Result<Term, Diagnostic> {
        if markers.is_empty() {
            return Ok(term);
        }
        for argument in std::mem::take(&mut term.arguments) {
            term.arguments.push(deep(|| self.without_markers(argument, markers))?);
        }

        let Some(marker) = markers.iter().find(|marker| term.function() == Some(marker.function))
        else {
            return Ok(term);
        };
        let is_membership = term.sort == self.draft.spec.boolean;
        if !is_membership {
            return Ok(term.arguments.swap_remove(0));
        }

        let guards = self.guards(marker.sort, &term.arguments[0])?;
        let conjunction = guards
            .into_iter()
            .map(|guard| Term { span: term.span, ..guard })
            .reduce(|left, right| self.connect(Primitive::And, vec![left, right]));
        Ok(conjunction.unwrap_or(term))
    }

    fn binders(&mut self, variables: &[(Name, SpannedId)]) -> Result<Vec<Binder>, Diagnostic> {
        variables
            .iter()
            .map(|(name, sort)| Ok(Binder { name: name.clone(), sort: self.sort(sort)? }))
            .collect()
    }

    /// The variables of a law, each of the carrier of its declared sort.
    fn variables(&self, binders: &[Binder]) -> Vec<Variable> {
        let variable = |Binder { name, sort }: &Binder| Variable {
            name: name.text.clone(),
            sort: self.visible.carrier(*sort),
            declared: true,
            span: name.span,
        };
        binders.iter().map(variable).collect()
    }

    /// A term for each variable of a law.
    fn variable_terms(&self, binders: &[Binder]) -> Vec<Term> {
        let term = |(index, binder): (usize, &Binder)| {
            Term::leaf(Head::Variable(index), self.visible.carrier(binder.sort), binder.name.span)
        };
        binders.iter().enumerate().map(term).collect()
    }

    fn apply(&self, function: FunctionId, arguments: Vec<Term>, span: Span) -> Term {
        let spec = &self.draft.spec;
        Term {
            head: spec.head_of(function),
            arguments,
            sort: spec.functions[function].result,
            span,
        }
    }

    /// Applies `not`, `and` or `implies`.
    fn connect(&self, connective: Primitive, arguments: Vec<Term>) -> Term {
        let functions = &self.draft.spec.functions;
        let function =
            functions.ids().find(|&function| functions[function].primitive == Some(connective));
        let span = arguments[0].span;
        self.apply(function.expect("the draft has the library's booleans"), arguments, span)
    }

    /// The formula `left = right`, which compares at `sort`.
    fn equation(&self, sort: SortId, left: Term, right: Term) -> Term {
        let span = left.span;
        Term {
            head: Head::Equal(sort),
            arguments: vec![left, right],
            sort: self.draft.spec.boolean,
            span,
        }
    }

    /// The formula `def term`.
    fn is_defined(&self, term: Term) -> Term {
        let span = term.span;
        Term { head: Head::Defined, arguments: vec![term], sort: self.draft.spec.boolean, span }
    }
}

/// Whether a claim is like `1 = suc(0)`, whose sides are read as one number. It only repeats what a
/// numeral means.
fn equates_constant_with_itself(claim: &Term) -> bool {
    let [left, right] = &claim.arguments[..] else { return false };
    claim.is_equation() && left.is_constant() && left.same(right)
}

/// Turns the warning that an axiom is left out into one about the formula that defines a subset.
/// Any other problem stays as it is.
fn reworded_for_subset(problem: Diagnostic, subset: &SpannedId) -> Diagnostic {
    match &problem.cause {
        Some(cause) if problem.code == Code::LeftOut => {
            let message = format!(
                "the formula that defines `{}` is left out, because {}",
                subset.id, cause.text
            );
            Diagnostic::new(Code::LeftOut, problem.span, message)
                .help("so are the axioms on variables of that sort")
        }
        _ => problem,
    }
}
