//! Reads the phrases of one clause or formula together, and infers the sorts of its undeclared
//! variables.
//!
//! A *phrase* is a run of tokens that must become a term, or a row of terms. An [`Inference`]
//! queues the phrases that share variables, and tries each with the mixfix parser. A phrase that
//! reads in only one way fixes the sorts of its variables, which may settle other phrases. Only
//! when that stalls do *defaults* apply, such as that a numeral is a `natural`.
//!
//! A phrase such as `[1, 2]` may need an instance of a library sort that no module has mentioned.
//! Reading makes that instance, which is why it needs a mutable [`Spec`].

mod ambiguity;
mod attempt;
mod build_term;
mod calls;
mod expected;
mod explain;
mod formula;
mod hints;
mod instances;
mod literals;
mod mixfix;
mod precedence;
mod ranges;
mod sorts;
mod words;

use pertinent_syntax::{Code, Diagnostic, Span, Token, TokenKind, phrase};
use rustc_hash::FxHashSet;

use crate::{ClassId, ModuleId, SortId, Spec, Term, Variable};
use attempt::ReadAttempt;
pub(crate) use calls::{Caller, is_self};
pub use formula::OpenFormula;
pub(crate) use hints::member_hint;
use instances::WantedInstance;
use mixfix::MixfixParser;
pub(crate) use precedence::{Fixities, Grouping, fixities};
pub(crate) use words::written;

/// What a phrase must be.
#[derive(Clone, Debug)]
pub(crate) enum Expected {
    /// A term of this sort.
    Term(SortId),
    /// A term of any sort.
    AnyTerm,
    /// `left = right`, where `left` applies a function of the module if it can.
    Equation,
    /// An equation if it can be one, and otherwise a condition.
    Claim,
    Row(ExpectedRow),
}

/// The arguments of a call or the components of a token: terms that stand side by side, or in
/// brackets with commas.
#[derive(Clone, Debug)]
pub(crate) struct ExpectedRow {
    /// The method or the place, as an error names it.
    pub owner: String,
    /// The lists of sorts that the terms may have, such as one for each overload.
    pub choices: Vec<Vec<SortId>>,
    /// Whether this is the token of a place. An earlier choice then wins a tie, which is otherwise
    /// an ambiguity.
    pub is_token: bool,
}

/// The terms that a phrase was read as. There is just one, unless the phrase is a row.
pub(crate) struct ReadTerms {
    /// The position in [`ExpectedRow::choices`] of the sorts that the terms have.
    pub choice: usize,
    pub terms: Vec<Term>,
}

/// A phrase that an [`Inference`] has queued.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PhraseId(usize);

struct QueuedPhrase {
    tokens: Vec<Token>,
    expected: Expected,
    span: Span,
    result: Option<ReadTerms>,
}

/// Phrases that share their variables. They are queued with [`Inference::add`], read with
/// [`Inference::solve`], and then taken as terms.
pub(crate) struct Inference {
    /// The module whose names the phrases can use.
    module: ModuleId,
    /// The variables whose sorts are known so far. A term refers to one by its position here.
    pub variables: Vec<Variable>,
    phrases: Vec<QueuedPhrase>,
    /// The words that stand somewhere with no hyphen to join them to another. They tell the
    /// subtraction `a-b` from a variable of that name.
    lone_words: FxHashSet<String>,
    /// The number of the last variable that was made for a `_`.
    wildcards: usize,
    /// Every phrase before this position is read.
    first_unread: usize,
    /// The classes that tests are being selected for. An abstract one has tests too, for its heirs
    /// to reuse.
    focus: Vec<ClassId>,
}

/// Whether an attempt may break a tie by a default, such as that a numeral is a `natural`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Defaults {
    Withheld,
    Applied,
}

/// How often a phrase may ask for instances of the library before it is taken to be wrong. A
/// literal such as `[{1}]` needs one round for each level, and a wrong phrase could ask for ever.
const INSTANCE_ROUNDS: usize = 6;

impl Inference {
    pub(crate) fn new(module: ModuleId) -> Self {
        Inference {
            module,
            variables: Vec::new(),
            phrases: Vec::new(),
            lone_words: FxHashSet::default(),
            wildcards: 0,
            first_unread: 0,
            focus: Vec::new(),
        }
    }

    /// Queues a phrase. `near` is blamed if it is empty.
    pub(crate) fn add(&mut self, tokens: &[Token], expected: Expected, near: Span) -> PhraseId {
        self.lone_words.extend(words::lone_words(tokens));
        let span = phrase::span_of(tokens, near);

        // Each `_` is a different variable.
        let mut tokens = tokens.to_vec();
        for token in tokens.iter_mut().filter(|token| token.is("_")) {
            self.wildcards += 1;
            token.kind = TokenKind::Word;
            token.text = words::wildcard(self.wildcards);
        }

        self.phrases.push(QueuedPhrase { tokens, expected, span, result: None });
        PhraseId(self.phrases.len() - 1)
    }

    /// Takes the terms of a phrase, which can be done once, after [`Inference::solve`].
    pub(crate) fn take_row(&mut self, phrase: PhraseId) -> ReadTerms {
        self.phrases[phrase.0].result.take().expect("a phrase is taken once, after `solve`")
    }

    /// Takes the term of a phrase that is not a row.
    pub(crate) fn take_term(&mut self, phrase: PhraseId) -> Term {
        self.take_row(phrase).terms.swap_remove(0)
    }

    /// Reads every queued phrase, or says why one cannot be read.
    pub(crate) fn solve(&mut self, spec: &mut Spec) -> Result<(), Diagnostic> {
        while let Some(first_undecided) = self.propagate(spec)? {
            self.apply_defaults(spec, first_undecided)?;
        }
        Ok(())
    }

    /// Reads every phrase that needs no default, and returns the position of the first that is
    /// left.
    fn propagate(&mut self, spec: &mut Spec) -> Result<Option<usize>, Diagnostic> {
        loop {
            let known_variables = self.variables.len();
            let mut first_undecided = None;
            for index in self.first_unread..self.phrases.len() {
                if self.phrases[index].result.is_none()
                    && self.attempt(spec, index, Defaults::Withheld)?.is_some()
                {
                    first_undecided.get_or_insert(index);
                }
            }

            self.first_unread = first_undecided.unwrap_or(self.phrases.len());
            if first_undecided.is_none() || self.variables.len() == known_variables {
                return Ok(first_undecided);
            }
        }
    }

    /// Tries the unread phrases from `first` on with defaults. It stops as soon as one fixes a
    /// variable, which may settle the others with no default.
    fn apply_defaults(&mut self, spec: &mut Spec, first: usize) -> Result<(), Diagnostic> {
        let known_variables = self.variables.len();
        let mut first_problem = None;
        for index in first..self.phrases.len() {
            if self.phrases[index].result.is_some() {
                continue;
            }
            let problem = self.attempt(spec, index, Defaults::Applied)?;
            if self.variables.len() > known_variables {
                return Ok(());
            }
            first_problem = first_problem.or(problem);
        }

        match first_problem {
            Some(problem) => Err(problem),
            None => Ok(()),
        }
    }

    /// Tries to read the phrase at `index`. If it may still be read once more variables are known,
    /// this returns what stands in the way.
    fn attempt(
        &mut self,
        spec: &mut Spec,
        index: usize,
        defaults: Defaults,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let mut instance_rounds = 0;
        loop {
            let phrase = &self.phrases[index];
            let mut parser = MixfixParser::new(
                spec,
                self.module,
                &phrase.tokens,
                phrase.span,
                &self.variables,
                &self.lone_words,
                defaults,
            );

            match parser.attempt(&phrase.expected) {
                ReadAttempt::Read(terms) => {
                    self.phrases[index].result = Some(terms);
                    return Ok(None);
                }
                ReadAttempt::Learnt(mut variables) => self.variables.append(&mut variables),
                ReadAttempt::Undecided(problem) => return Ok(Some(problem)),
                ReadAttempt::Failed(problem) => {
                    // No instance helps with a limit, and CASL has no inline instances.
                    if problem.code == Code::Limit || spec.is_casl(self.module) {
                        return Err(problem);
                    }
                    let wanted = parser.wanted_instances();
                    let has_new_sorts = spec.add_instances(self.module, wanted, phrase.span);
                    instance_rounds += 1;
                    if !has_new_sorts || instance_rounds == INSTANCE_ROUNDS {
                        return Err(problem);
                    }
                }
            }
        }
    }
}

impl Spec {
    /// Makes library instances visible in a module, and says whether it now sees more sorts.
    fn add_instances(&mut self, module: ModuleId, wanted: Vec<WantedInstance>, span: Span) -> bool {
        let sorts_before = self.visible_sorts(module).count();
        for instance in wanted {
            // The instances are only guesses, so a failure is not reported.
            let _ = match instance {
                WantedInstance::Generic(name, actuals) => {
                    self.inline_instance(module, name, actuals, span)
                }
                WantedInstance::Tuple(components) => self.tuple(module, &components, span),
            };
        }
        self.finish_instances(module);
        self.visible_sorts(module).count() != sorts_before
    }

    /// Reads a term that has no variables, with all the project's CO-OPN/2 modules in scope, or
    /// else in the last CASL specification that can read it.
    pub fn read_term(&mut self, tokens: &[Token], near: Span) -> Result<Term, Diagnostic> {
        let mut scopes: Vec<ModuleId> = self.casl_modules().rev().collect();
        let has_coopn_modules = self.module_names().count() > scopes.len();
        if has_coopn_modules {
            scopes.insert(0, self.outermost_scope());
        } else {
            scopes.push(self.outermost_scope());
        }

        let mut errors = Vec::new();
        for module in scopes {
            match self.read_term_in(module, tokens, near) {
                Ok(term) => return Ok(term),
                Err(error) if error.code == Code::Limit => return Err(error),
                Err(error) => errors.push(error),
            }
        }

        // The scope that was meant knows all the names, or else gets furthest before an unknown
        // one. Reversing makes the first such scope win a tie.
        let progress = |error: &Diagnostic| match error.code {
            Code::UnknownName => (false, error.span),
            _ => (true, None),
        };
        let likeliest = errors.into_iter().rev().max_by_key(progress);
        Err(likeliest.expect("the outermost scope is always tried"))
    }

    /// Reads a term or an equation that has no variables, in the scope of a module.
    pub fn read_term_in(
        &mut self,
        module: ModuleId,
        tokens: &[Token],
        near: Span,
    ) -> Result<Term, Diagnostic> {
        phrase::check_balance(tokens)?;
        let sorts_before = self.sorts.count();
        if !self.is_casl(module) {
            self.import_for_lone_term(module, tokens);
        }

        let mut inference = Inference::new(module);
        let phrase = inference.add(tokens, Expected::AnyTerm, near);
        inference.solve(self)?;
        if self.sorts.count() > sorts_before {
            self.settle_equalities();
        }

        if let Some(variable) = inference.variables.first() {
            return Err(hints::unknown_name(self, module, &variable.name, variable.span, &[]));
        }
        Ok(inference.take_term(phrase))
    }

    /// Reads a condition over `variables`, to which it adds any that are new.
    pub fn read_condition(
        &mut self,
        tokens: &[Token],
        near: Span,
        variables: &mut Vec<Variable>,
    ) -> Result<Term, Diagnostic> {
        Ok(self.read_terms(&[(tokens.to_vec(), self.boolean)], near, variables)?.remove(0))
    }

    /// Reads terms of the given sorts together, over `variables`, to which it adds any that are
    /// new.
    pub fn read_terms(
        &mut self,
        phrases: &[(Vec<Token>, SortId)],
        near: Span,
        variables: &mut Vec<Variable>,
    ) -> Result<Vec<Term>, Diagnostic> {
        let mut inference = Inference::new(self.outermost_scope());
        inference.variables = variables.clone();
        // Some of the variables may stand for an earlier `_`, whose number must not be used again.
        inference.wildcards = variables.len();

        let queued: Vec<PhraseId> = phrases
            .iter()
            .map(|(tokens, sort)| inference.add(tokens, Expected::Term(*sort), near))
            .collect();
        inference.solve(self)?;
        self.settle_equalities();

        variables.clone_from(&inference.variables);
        Ok(queued.into_iter().map(|phrase| inference.take_term(phrase)).collect())
    }
}
