//! The four relations between a test, a purpose and a specification.

use pertinent_syntax::{Code, Diagnostic};

use crate::Purpose;

/// Which of the tests that meet a purpose are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Way {
    #[default]
    Shortest,
    Random,
    /// All the ways to meet it.
    Graph,
}

#[derive(Clone, Debug)]
pub enum Synthesis<T> {
    Found(T),
    /// No test can meet the purpose, for this reason.
    Inconsistent(String),
    /// None was found within this bound.
    Undecided(String),
}

impl<T> Synthesis<T> {
    pub fn map<U>(self, f: impl FnOnce(T) -> U) -> Synthesis<U> {
        match self {
            Synthesis::Found(found) => Synthesis::Found(f(found)),
            Synthesis::Inconsistent(reason) => Synthesis::Inconsistent(reason),
            Synthesis::Undecided(bound) => Synthesis::Undecided(bound),
        }
    }

    /// What was found, or else why nothing was.
    pub fn found(self, purpose: &Purpose) -> Result<T, Diagnostic> {
        match self {
            Synthesis::Found(found) => Ok(found),
            Synthesis::Inconsistent(reason) => Err(Diagnostic::new(
                Code::InconsistentPurpose,
                purpose.span,
                "this purpose is inconsistent: no test can meet it",
            )
            .help(reason)),
            Synthesis::Undecided(bound) => Err(Diagnostic::new(
                Code::UndecidedPurpose,
                purpose.span,
                "this purpose is undecided: no test was found",
            )
            .help(bound)),
        }
    }
}

/// A specification, as what tests and purposes are held against. An error is a question that it cannot answer.
pub trait Reference {
    type Test;
    /// A purpose whose patterns have been read against the specification.
    type Purpose;

    /// A shortest test that refines the purpose.
    fn synthesise(&self, purpose: &Self::Purpose) -> Result<Synthesis<Self::Test>, Diagnostic>;

    /// Does the test have the verdicts that the specification gives it?
    fn conforms(&self, test: &Self::Test) -> Result<bool, Diagnostic>;

    /// Do the events of the test meet the purpose, whatever the specification allows?
    fn weakly_refines(
        &self,
        test: &Self::Test,
        purpose: &Self::Purpose,
    ) -> Result<bool, Diagnostic>;

    /// Is it a test of the specification that meets the purpose? The conjunction says so only where a purpose speaks
    /// of nothing but what a test shows.
    fn refines(&self, test: &Self::Test, purpose: &Self::Purpose) -> Result<bool, Diagnostic> {
        Ok(self.weakly_refines(test, purpose)? && self.conforms(test)?)
    }

    /// Does any test refine the purpose? `None` if that is undecided.
    fn consistent(&self, purpose: &Self::Purpose) -> Result<Option<bool>, Diagnostic> {
        Ok(match self.synthesise(purpose)? {
            Synthesis::Found(_) => Some(true),
            Synthesis::Inconsistent(_) => Some(false),
            Synthesis::Undecided(_) => None,
        })
    }
}
