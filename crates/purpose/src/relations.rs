//! The four relations between a test, a purpose and a specification: conformance, weak refinement,
//! refinement and consistency. [`Reference`] defines each.

use pertinent_syntax::{Code, Diagnostic};

use crate::Purpose;

/// Which of the tests that meet a purpose are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Way {
    #[default]
    Shortest,
    /// One test that wanders at random before it meets the purpose.
    Random,
    /// All the ways to meet it.
    Graph,
}

/// The result of a search for tests that meet a purpose.
#[derive(Clone, Debug)]
pub enum Synthesis<T> {
    Found(T),
    /// No test can meet the purpose, for this reason.
    Inconsistent(String),
    /// No test was found within a bound, which this text describes.
    Undecided(String),
}

impl<T> Synthesis<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Synthesis<U> {
        match self {
            Synthesis::Found(found) => Synthesis::Found(convert(found)),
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

/// A specification that tests and purposes are checked against. Each method gives an error where
/// the specification cannot answer the question.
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

    /// Does the test both conform and meet the purpose?
    ///
    /// The default asks the two questions apart. That is right only where a purpose speaks of
    /// nothing but the events that a test shows, and not of states or axioms.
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
