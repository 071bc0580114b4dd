//! The coverage criteria that `--cover` can name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// Every axiom, of a class or of a data type.
    Axioms,
    /// Every abstract state, which is a set of axioms that can fire.
    States,
    /// Every sequence of this many transitions and one more.
    Switch(usize),
    /// Pairs of call sequences that are equivalent, and pairs that are not.
    Pairs,
    /// For a data type: each axiom with every value of up to so many generators.
    Size(usize),
    /// For a data type: every term of up to so many operations.
    Terms(usize),
}

impl Criterion {
    pub fn suits_classes(self) -> bool {
        !matches!(self, Criterion::Size(_) | Criterion::Terms(_))
    }

    pub fn suits_data_types(self) -> bool {
        matches!(self, Criterion::Axioms | Criterion::Size(_) | Criterion::Terms(_))
    }
}

impl std::str::FromStr for Criterion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, count) = match text.split_once('=') {
            Some((name, count)) => (name, Some(count.parse::<u8>())),
            None => (text, None),
        };
        match (name, count) {
            ("axioms", None) => Ok(Criterion::Axioms),
            ("states", None) => Ok(Criterion::States),
            ("transitions", None) => Ok(Criterion::Switch(0)),
            ("pairs", None) => Ok(Criterion::Pairs),
            ("switch", Some(Ok(count))) => Ok(Criterion::Switch(count.into())),
            ("size", Some(Ok(count))) => Ok(Criterion::Size(count.into())),
            ("terms", Some(Ok(count))) => Ok(Criterion::Terms(count.into())),
            _ => {
                Err("expected `axioms`, `states`, `transitions`, `switch=N` or `pairs`; or for a \
                      data type, `size=N` or `terms=N`"
                    .to_owned())
            }
        }
    }
}
