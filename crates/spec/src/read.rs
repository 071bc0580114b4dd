//! Reads the phrases of one clause or formula together, inferring the sorts of undeclared variables.
//!
//! A phrase that reads in only one way fixes the sorts of its variables, which may settle other phrases.
//! Only when that stalls do defaults apply, such as that a numeral is a `natural`.

mod build_term;
mod calls;
mod explain;
mod goals;
mod hints;
mod literals;
mod mixfix;
mod precedence;
mod ranges;
mod words;

use pertinent_syntax::{Code, Diagnostic, Kind, Span, Token, phrase};
use rustc_hash::FxHashSet;

use crate::{ModuleId, SortId, Spec, Term, Variable};
pub use calls::OpenFormula;
pub(crate) use hints::member_hint;
use mixfix::Reader;
pub(crate) use precedence::{Fixity, Grouping, fixities};
pub(crate) use words::written;

/// What a phrase must be.
#[derive(Clone, Debug)]
pub(crate) enum Goal {
    Term(SortId),
    AnyTerm,
    /// Two sides, of which the left is a function of the module.
    Equation,
    /// An equation if it can be, else a condition.
    Claim,
    /// Terms side by side or in brackets, with one of these lists of sorts. For a place's token, earlier lists win ties.
    Row {
        what: String,
        choices: Vec<Vec<SortId>>,
        is_token: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(usize);

struct Pending {
    tokens: Vec<Token>,
    goal: Goal,
    span: Span,
    /// Which choice of a row was read, and its terms.
    read: Option<(usize, Vec<Term>)>,
}

pub(crate) struct Inference {
    module: ModuleId,
    pub variables: Vec<Variable>,
    phrases: Vec<Pending>,
    /// The words that stand somewhere with no hyphen to join them to another.
    lone_words: FxHashSet<String>,
    wildcards: usize,
    /// The phrases before this one are read.
    settled: usize,
    /// The classes that tests are being selected for. An abstract one has tests too, for its heirs to reuse.
    focus: Vec<crate::ClassId>,
}

/// What one try at a phrase gave.
enum Attempt {
    Read(usize, Vec<Term>),
    /// It fixes the sorts of these variables, and should be tried again with them.
    Learnt(Vec<Variable>),
    /// It may read once other variables are known.
    Undecided(Diagnostic),
    Failed(Diagnostic),
}

/// How often a phrase may ask for instances of the library before it is taken to be wrong.
const INSTANCE_ROUNDS: usize = 6;

impl Inference {
    pub(crate) fn new(module: ModuleId) -> Self {
        Inference {
            module,
            variables: Vec::new(),
            phrases: Vec::new(),
            lone_words: FxHashSet::default(),
            wildcards: 0,
            settled: 0,
            focus: Vec::new(),
        }
    }

    /// Queues a phrase. `near` is blamed if it is empty.
    pub(crate) fn add(&mut self, tokens: &[Token], goal: Goal, near: Span) -> Slot {
        self.lone_words.extend(words::lone_words(tokens));
        let (span, mut tokens) = (phrase::span_of(tokens, near), tokens.to_vec());
        for token in tokens.iter_mut().filter(|token| token.is("_")) {
            self.wildcards += 1;
            (token.kind, token.text) = (Kind::Word, words::wildcard(self.wildcards));
        }
        self.phrases.push(Pending { tokens, goal, span, read: None });
        Slot(self.phrases.len() - 1)
    }

    pub(crate) fn row(&mut self, slot: Slot) -> (usize, Vec<Term>) {
        self.phrases[slot.0].read.take().expect("a slot is taken once, after `solve`")
    }

    pub(crate) fn term(&mut self, slot: Slot) -> Term {
        self.row(slot).1.swap_remove(0)
    }

    /// Reads every phrase that has only one reading, and returns the first that is left.
    fn propagate(&mut self, spec: &mut Spec) -> Result<Option<usize>, Diagnostic> {
        loop {
            let (known, mut first_left) = (self.variables.len(), None);
            for at in self.settled..self.phrases.len() {
                if self.phrases[at].read.is_none() && self.attempt(spec, at, false)?.is_some() {
                    first_left = first_left.or(Some(at));
                }
            }
            self.settled = first_left.unwrap_or(self.phrases.len());
            if first_left.is_none() || self.variables.len() == known {
                return Ok(first_left);
            }
        }
    }

    pub(crate) fn solve(&mut self, spec: &mut Spec) -> Result<(), Diagnostic> {
        while let Some(first) = self.propagate(spec)? {
            let (known, mut undecided) = (self.variables.len(), None);
            for at in first..self.phrases.len() {
                if self.phrases[at].read.is_none() && self.variables.len() == known {
                    let problem = self.attempt(spec, at, true)?;
                    undecided = undecided.or(problem);
                }
            }
            if let Some(problem) = undecided.filter(|_| self.variables.len() == known) {
                return Err(problem);
            }
        }
        Ok(())
    }

    /// Tries one phrase. Returns why it is undecided, if it is.
    fn attempt(
        &mut self,
        spec: &mut Spec,
        at: usize,
        defaults: bool,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let mut rounds = 0;
        loop {
            let phrase = &self.phrases[at];
            let mut reader = Reader::new(
                spec,
                self.module,
                &phrase.tokens,
                phrase.span,
                &self.variables,
                &self.lone_words,
                defaults,
            );
            match reader.attempt(&phrase.goal) {
                Attempt::Read(choice, terms) => {
                    self.phrases[at].read = Some((choice, terms));
                    return Ok(None);
                }
                Attempt::Learnt(mut variables) => self.variables.append(&mut variables),
                Attempt::Undecided(problem) => return Ok(Some(problem)),
                Attempt::Failed(problem)
                    if problem.code == Code::Limit || spec.is_casl(self.module) =>
                {
                    return Err(problem);
                }
                Attempt::Failed(problem) => {
                    let (wanted, span, sorts) = (
                        reader.wanted_instances(),
                        phrase.span,
                        spec.visible_sorts(self.module).count(),
                    );
                    for (generic, actuals) in wanted {
                        let _ = match generic {
                            Some(generic) => {
                                spec.inline_instance(self.module, generic, actuals, span)
                            }
                            None => spec.tuple(self.module, &actuals, span),
                        };
                    }
                    spec.finish_instances(self.module);
                    rounds += 1;
                    if spec.visible_sorts(self.module).count() == sorts || rounds == INSTANCE_ROUNDS
                    {
                        return Err(problem);
                    }
                }
            }
        }
    }
}

impl Spec {
    /// Reads a term that has no variables, with all the project's CO-OPN/2 modules in scope, or else in the last CASL
    /// specification that can read it.
    pub fn read_term(&mut self, tokens: &[Token], near: Span) -> Result<Term, Diagnostic> {
        let mut scopes: Vec<ModuleId> = self.casl_modules().rev().collect();
        let has_coopn = self.module_names().count() > scopes.len();
        scopes.insert(if has_coopn { 0 } else { scopes.len() }, self.outermost_scope());
        let mut errors = Vec::new();
        for module in scopes {
            match self.read_term_in(module, tokens, near) {
                Ok(term) => return Ok(term),
                Err(error) if error.code == Code::Limit => return Err(error),
                Err(error) => errors.push(error),
            }
        }
        // The scope that knows all the names, or most of them, is the one that was meant.
        let progress = |error: &Diagnostic| {
            (
                error.code != Code::UnknownName,
                error.span.filter(|_| error.code == Code::UnknownName),
            )
        };
        Err(errors
            .into_iter()
            .rev()
            .max_by_key(progress)
            .expect("the outermost scope is always tried"))
    }

    /// Reads a term or an equation that has no variables, in the scope of a module.
    pub fn read_term_in(
        &mut self,
        module: ModuleId,
        tokens: &[Token],
        near: Span,
    ) -> Result<Term, Diagnostic> {
        phrase::check_balance(tokens)?;
        let sorts = self.sorts.count();
        if !self.is_casl(module) {
            self.import_literals(module, &[tokens], true);
        }
        let mut inference = Inference::new(module);
        let slot = inference.add(tokens, Goal::AnyTerm, near);
        inference.solve(self)?;
        if self.sorts.count() > sorts {
            self.settle_equalities();
        }
        match inference.variables.first() {
            Some(variable) => {
                Err(hints::unknown_name(self, module, &variable.name, variable.span, &[]))
            }
            None => Ok(inference.term(slot)),
        }
    }
}
