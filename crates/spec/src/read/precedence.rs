//! The usual precedence of operators, which chooses among readings that are all well sorted.

use pertinent_syntax::ast::{Part, keywords};
use pertinent_syntax::casl::Precedence;
use rustc_hash::FxHashMap;

/// How tightly an operator binds. One that the table lacks has a range, so that it ties with those inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    low: u8,
    high: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    Left,
    Right,
    Neither,
}

/// What the annotations of a CASL library say of an infix operator.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fixity {
    /// How many operators in a row are looser.
    rank: Option<u8>,
    pub grouping: Option<Grouping>,
}

/// The room between two of the usual levels, which ranks fill.
const STEP: u8 = 16;
const RANKS: u8 = 5 * STEP;

const fn exactly(level: u8) -> Level {
    Level { low: level * STEP, high: level * STEP }
}

pub(crate) fn fixities(precedence: &Precedence) -> FxHashMap<String, Fixity> {
    let mut ranks: FxHashMap<&String, u8> = FxHashMap::default();
    for _ in 0..RANKS {
        for (looser, tighter) in &precedence.looser {
            let below = *ranks.entry(looser).or_default();
            let own = ranks.entry(tighter).or_default();
            *own = (*own).max(below + 1).min(RANKS);
        }
    }
    let ranked = ranks
        .into_iter()
        .map(|(keyword, rank)| (keyword.clone(), Fixity { rank: Some(rank), grouping: None }));
    let mut fixities: FxHashMap<String, Fixity> = ranked.collect();
    for (keywords, grouping) in
        [(&precedence.left, Grouping::Left), (&precedence.right, Grouping::Right)]
    {
        for keyword in keywords {
            fixities.entry(keyword.clone()).or_default().grouping.get_or_insert(grouping);
        }
    }
    fixities
}

const COMPARISON: Level = exactly(5);
const UNKNOWN: Level = Level { low: 6 * STEP, high: 11 * STEP };
const PREFIX: Level = exactly(12);
const POSTFIX: Level = exactly(13);
/// Nothing outside can take a part of it.
pub(super) const CLOSED: Level = Level { low: u8::MAX, high: u8::MAX };

/// How a notation binds at each of its ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub left: Level,
    pub right: Level,
    pub grouping: Grouping,
}

impl Binding {
    pub(super) const CLOSED: Binding =
        Binding { left: CLOSED, right: CLOSED, grouping: Grouping::Neither };
    pub(super) const IF: Binding = Binding { right: exactly(0), ..Binding::CLOSED };
    pub(super) const DEFINED: Binding = Binding { right: COMPARISON, ..Binding::CLOSED };
    pub(super) const EQUAL: Binding =
        Binding { left: COMPARISON, right: COMPARISON, grouping: Grouping::Neither };

    /// `tests` says that the result is a boolean and the operands are not. Only CASL has `fixities`.
    pub(super) fn of(
        notation: &[Part],
        tests: bool,
        fixities: Option<&FxHashMap<String, Fixity>>,
    ) -> Binding {
        let mut words = keywords(notation);
        let only = words.next().filter(|_| words.next().is_none());
        match (notation.first() == Some(&Part::Operand), notation.last() == Some(&Part::Operand)) {
            (true, true) => {
                only.and_then(|keyword| infix(keyword, fixities)).unwrap_or_else(|| {
                    let level = if tests { COMPARISON } else { UNKNOWN };
                    Binding { left: level, right: level, grouping: Grouping::Neither }
                })
            }
            (false, true) => {
                let right = match only {
                    Some("not") => exactly(4),
                    Some("-") if fixities.is_none() => exactly(10),
                    Some(_) => PREFIX,
                    None => UNKNOWN,
                };
                Binding { right, ..Binding::CLOSED }
            }
            (true, false) => Binding { left: POSTFIX, grouping: Grouping::Left, ..Binding::CLOSED },
            (false, false) => Binding::CLOSED,
        }
    }

    /// Would the first operand, whose right end binds at `inner`, need brackets?
    pub(super) fn breaks_left(self, inner: Level) -> bool {
        breaks(self.left, inner, self.grouping == Grouping::Left)
    }

    pub(super) fn breaks_right(self, inner: Level) -> bool {
        breaks(self.right, inner, self.grouping == Grouping::Right)
    }
}

fn breaks(outer: Level, inner: Level, groups_this_way: bool) -> bool {
    outer != CLOSED
        && (inner.high < outer.low
            || (inner == outer && outer.low == outer.high && !groups_this_way))
}

pub(super) fn infix(
    keyword: &str,
    fixities: Option<&FxHashMap<String, Fixity>>,
) -> Option<Binding> {
    let usual = usual(keyword);
    let Some(fixity) = fixities.and_then(|fixities| fixities.get(keyword)) else { return usual };
    let ranked =
        fixity.rank.map(|rank| Level { low: UNKNOWN.low + rank, high: UNKNOWN.low + rank });
    let level = ranked.or(usual.map(|usual| usual.left)).unwrap_or(exactly(8));
    let grouping =
        fixity.grouping.or(usual.map(|usual| usual.grouping)).unwrap_or(Grouping::Neither);
    Some(Binding { left: level, right: level, grouping })
}

fn usual(keyword: &str) -> Option<Binding> {
    let (level, grouping) = match keyword {
        "implies" => (1, Grouping::Right),
        "or" | "xor" => (2, Grouping::Left),
        "and" => (3, Grouping::Left),
        "=" | "!=" | "<" | "<=" | ">" | ">=" | "in" => return Some(Binding::EQUAL),
        "|" | "++" => (6, Grouping::Left),
        "'" => (7, Grouping::Right),
        "+" | "-" => (8, Grouping::Left),
        "*" | "/" | "%" | "div" | "mod" => (9, Grouping::Left),
        "**" | "^" => (11, Grouping::Right),
        _ => return None,
    };
    Some(Binding { left: exactly(level), right: exactly(level), grouping })
}
