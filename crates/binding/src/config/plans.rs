//! `[plans.NAME]`: flags of selection under a name, so that a team keeps its hypotheses under version control.

use super::{Item, Located, Reader};

/// What may stand for a type: one class, each subtype, or those that differ from the first.
pub const SUBTYPES: [&str; 3] = ["one", "all", "changed"];
/// Which of the tests that meet a purpose are wanted.
pub const SYNTHESES: [&str; 3] = ["shortest", "random", "graph"];

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub name: String,
    pub focus: Vec<String>,
    pub constraint: Option<String>,
    pub cover: Option<Located<String>>,
    pub purposes: Vec<Located<String>>,
    pub synthesis: Option<String>,
    pub unfold: Vec<Located<String>>,
    pub boundaries: bool,
    pub minimize: bool,
    pub seed: Option<u64>,
    pub max_calls: Option<usize>,
    pub weights: Vec<(Located<String>, usize)>,
    pub subtypes: Option<String>,
    pub parent: Option<Located<String>>,
    pub contexts: Option<usize>,
    pub own_equality: bool,
}

impl Reader {
    fn count<T: TryFrom<i128>>(&mut self, item: Option<&Item>) -> Option<T> {
        let (item, number) = (item?, self.integer(item?)?);
        self.expected(item, T::try_from(number).ok(), "a number from 0 up", "100")
    }

    fn one_of(&mut self, key: &str, item: Option<&Item>, [a, b, c]: [&str; 3]) -> Option<String> {
        let word = self.string(item?)?;
        if ![a, b, c].contains(&&*word.value) {
            self.error(
                word.span,
                format!("`{key}` cannot be `{}`", word.value),
                format!("write {a:?}, {b:?} or {c:?}"),
            );
        }
        Some(word.value)
    }

    pub(super) fn plan(&mut self, name: Located<String>, table: &Item) -> Plan {
        let [
            focus,
            constraint,
            cover,
            purpose,
            synthesis,
            unfold,
            boundaries,
            minimize,
            seed,
            max_calls,
            weights,
            subtypes,
            parent,
            contexts,
            own_equality,
        ] = self.keys(
            table,
            [
                "focus",
                "where",
                "cover",
                "purpose",
                "synthesis",
                "unfold",
                "boundaries",
                "minimize",
                "seed",
                "max-calls",
                "weights",
                "subtypes",
                "parent",
                "contexts",
                "own-equality",
            ],
        );
        if constraint.is_some() && cover.is_some() {
            self.error(name.span, "a plan has `where` or `cover`, not both", "make two plans");
        }
        if purpose.is_some() && (constraint.is_some() || cover.is_some()) {
            self.error(
                name.span,
                "a plan with `purpose` has no `where` or `cover`",
                "make two plans",
            );
        }
        let (subtypes, synthesis) = (
            self.one_of("subtypes", subtypes, SUBTYPES),
            self.one_of("synthesis", synthesis, SYNTHESES),
        );
        let depth = |item: &Item| match item.get_ref().as_integer() {
            Some(depth) => {
                Some(Located { value: depth.as_str().to_owned(), span: self.span(item) })
            }
            None => self.string(item),
        };
        Plan {
            unfold: unfold.into_iter().flat_map(Self::items).filter_map(depth).collect(),
            name: name.value,
            focus: focus
                .map(|focus| self.strings(focus))
                .into_iter()
                .flatten()
                .map(|class| class.value)
                .collect(),
            constraint: constraint
                .and_then(|constraint| self.string(constraint))
                .map(|constraint| constraint.value),
            cover: cover.and_then(|cover| self.string(cover)),
            boundaries: self.flag(boundaries).unwrap_or(false),
            minimize: self.flag(minimize).unwrap_or(false),
            seed: self.count(seed),
            contexts: self.count(contexts),
            own_equality: self.flag(own_equality).unwrap_or(false),
            max_calls: self.count(max_calls),
            weights: self
                .entries(weights)
                .into_iter()
                .filter_map(|(name, own)| Some((name, self.count(Some(own))?)))
                .collect(),
            subtypes,
            synthesis,
            purposes: purpose.map(|purpose| self.strings(purpose)).unwrap_or_default(),
            parent: parent.and_then(|parent| self.string(parent)),
        }
    }
}
