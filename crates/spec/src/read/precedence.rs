//! The precedence of operators, which chooses among readings of a term that are all well sorted.
//!
//! Precedence forbids nothing: a reading that breaks it only costs more. Common operators have
//! their usual [`Level`], whichever module declares them. A CASL library may rank others by
//! annotations. An operator that has neither ties with the arithmetic operators, so that a term
//! which mixes them with no brackets is reported as ambiguous.

use pertinent_syntax::ast::{NotationPart, keywords};
use pertinent_syntax::casl::Precedence;
use rustc_hash::FxHashMap;

/// How tightly an operator binds, where higher is tighter. An operator whose precedence is unknown
/// has a range of levels, and ties with every level inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    low: u8,
    high: u8,
}

/// The room between two of the usual levels, which the ranks of CASL fill.
const SPACING: u8 = 16;
/// The highest rank, which takes an operator from the bottom of [`Level::UNKNOWN`] to its top.
const MAX_RANK: u8 = 5 * SPACING;

impl Level {
    /// The level of `else`, which takes all that follows it.
    const ELSE: Level = Level::usual(0);
    const IMPLIES: Level = Level::usual(1);
    const OR: Level = Level::usual(2);
    const AND: Level = Level::usual(3);
    const NOT: Level = Level::usual(4);
    const COMPARISON: Level = Level::usual(5);
    const CONCATENATION: Level = Level::usual(6);
    const CONS: Level = Level::usual(7);
    const SUM: Level = Level::usual(8);
    const PRODUCT: Level = Level::usual(9);
    const NEGATION: Level = Level::usual(10);
    const POWER: Level = Level::usual(11);
    const PREFIX: Level = Level::usual(12);
    const POSTFIX: Level = Level::usual(13);
    const UNKNOWN: Level = Level { low: Level::CONCATENATION.low, high: Level::POWER.high };
    /// The level of an end that has a keyword or a bracket, so that nothing outside can take a part
    /// of it.
    pub(super) const CLOSED: Level = Level::exactly(u8::MAX);

    const fn exactly(level: u8) -> Level {
        Level { low: level, high: level }
    }

    const fn usual(number: u8) -> Level {
        Level::exactly(number * SPACING)
    }
}

/// How an operator associates: `a - b - c` groups to the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    Left,
    Right,
    Neither,
}

/// What the annotations of a CASL library say of an infix operator.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fixity {
    /// The length of the longest chain of ever looser operators that `%prec` puts below this one.
    rank: Option<u8>,
    pub grouping: Option<Grouping>,
}

/// The fixity of each operator that a CASL library annotates, by its keyword.
pub(crate) type Fixities = FxHashMap<String, Fixity>;

/// Works out the fixities that some annotations give. For an operator that is said to group both
/// ways, left wins.
pub(crate) fn fixities(precedence: &Precedence) -> Fixities {
    // Each round lifts every operator above those that are looser. The cap ends a cycle too.
    let mut ranks: FxHashMap<&String, u8> = FxHashMap::default();
    for _ in 0..MAX_RANK {
        for (looser, tighter) in &precedence.looser {
            let looser_rank = *ranks.entry(looser).or_default();
            let tighter_rank = ranks.entry(tighter).or_default();
            *tighter_rank = (*tighter_rank).max(looser_rank + 1).min(MAX_RANK);
        }
    }

    let mut fixities = Fixities::default();
    for (keyword, rank) in ranks {
        fixities.insert(keyword.clone(), Fixity { rank: Some(rank), grouping: None });
    }
    for keyword in &precedence.left {
        fixities.entry(keyword.clone()).or_default().grouping.get_or_insert(Grouping::Left);
    }
    for keyword in &precedence.right {
        fixities.entry(keyword.clone()).or_default().grouping.get_or_insert(Grouping::Right);
    }
    fixities
}

/// How tightly a notation binds the operand at each of its ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct BindingPower {
    pub left: Level,
    pub right: Level,
    pub grouping: Grouping,
}

impl BindingPower {
    /// For what has no operand at either end, such as a call, a literal or a variable.
    pub(super) const CLOSED: BindingPower = BindingPower::infix(Level::CLOSED, Grouping::Neither);
    pub(super) const IF: BindingPower = BindingPower::prefix(Level::ELSE);
    pub(super) const DEFINED: BindingPower = BindingPower::prefix(Level::COMPARISON);
    pub(super) const COMPARISON: BindingPower =
        BindingPower::infix(Level::COMPARISON, Grouping::Neither);
    const POSTFIX: BindingPower =
        BindingPower { left: Level::POSTFIX, right: Level::CLOSED, grouping: Grouping::Left };

    const fn infix(level: Level, grouping: Grouping) -> BindingPower {
        BindingPower { left: level, right: level, grouping }
    }

    const fn prefix(level: Level) -> BindingPower {
        BindingPower { left: Level::CLOSED, right: level, grouping: Grouping::Neither }
    }

    /// The binding power of a function's notation. It `is_predicate` if its result is a boolean and
    /// its operands are not. Only CASL has `fixities`.
    pub(super) fn of(
        notation: &[NotationPart],
        is_predicate: bool,
        fixities: Option<&Fixities>,
    ) -> BindingPower {
        let keyword = only_keyword(notation);
        match notation {
            [NotationPart::Operand, .., NotationPart::Operand] | [NotationPart::Operand] => {
                match keyword.and_then(|keyword| infix(keyword, fixities)) {
                    Some(known) => known,
                    None if is_predicate => BindingPower::COMPARISON,
                    None => BindingPower::infix(Level::UNKNOWN, Grouping::Neither),
                }
            }
            [.., NotationPart::Operand] => BindingPower::prefix(match keyword {
                Some("not") => Level::NOT,
                // In CASL, a minus binds as tightly as any other prefix.
                Some("-") if fixities.is_none() => Level::NEGATION,
                Some(_) => Level::PREFIX,
                None => Level::UNKNOWN,
            }),
            [NotationPart::Operand, ..] => BindingPower::POSTFIX,
            _ => BindingPower::CLOSED,
        }
    }

    /// Would the first operand, whose right end binds at `inner`, need brackets?
    pub(super) fn breaks_left(self, inner: Level) -> bool {
        breaks(self.left, inner, self.grouping == Grouping::Left)
    }

    /// Would the last operand, whose left end binds at `inner`, need brackets?
    pub(super) fn breaks_right(self, inner: Level) -> bool {
        breaks(self.right, inner, self.grouping == Grouping::Right)
    }
}

/// The keyword of a notation that has exactly one.
fn only_keyword(notation: &[NotationPart]) -> Option<&str> {
    let mut keywords = keywords(notation);
    match (keywords.next(), keywords.next()) {
        (only, None) => only,
        _ => None,
    }
}

/// Whether an operand that binds at `inner` would need brackets under an operator that binds at
/// `outer`.
fn breaks(outer: Level, inner: Level, groups_this_way: bool) -> bool {
    if outer == Level::CLOSED {
        return false;
    }
    let is_looser = inner.high < outer.low;
    let is_same_known_level = inner == outer && outer.low == outer.high;
    is_looser || (is_same_known_level && !groups_this_way)
}

/// The binding power of an infix keyword, if it is known. What an annotation says comes before what
/// is usual.
pub(super) fn infix(keyword: &str, fixities: Option<&Fixities>) -> Option<BindingPower> {
    let usual = usual_infix(keyword);
    let Some(fixity) = fixities.and_then(|fixities| fixities.get(keyword)) else { return usual };

    let fallback = usual.unwrap_or(BindingPower::infix(Level::SUM, Grouping::Neither));
    let level = match fixity.rank {
        Some(rank) => Level::exactly(Level::UNKNOWN.low + rank),
        None => fallback.left,
    };
    Some(BindingPower::infix(level, fixity.grouping.unwrap_or(fallback.grouping)))
}

fn usual_infix(keyword: &str) -> Option<BindingPower> {
    let (level, grouping) = match keyword {
        "implies" => (Level::IMPLIES, Grouping::Right),
        "or" | "xor" => (Level::OR, Grouping::Left),
        "and" => (Level::AND, Grouping::Left),
        "=" | "!=" | "<" | "<=" | ">" | ">=" | "in" => (Level::COMPARISON, Grouping::Neither),
        "|" | "++" => (Level::CONCATENATION, Grouping::Left),
        "'" => (Level::CONS, Grouping::Right),
        "+" | "-" => (Level::SUM, Grouping::Left),
        "*" | "/" | "%" | "div" | "mod" => (Level::PRODUCT, Grouping::Left),
        "**" | "^" => (Level::POWER, Grouping::Right),
        _ => return None,
    };
    Some(BindingPower::infix(level, grouping))
}
