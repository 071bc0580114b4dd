//! The usual precedence of operators, which chooses among readings that are all well sorted.

use pertinent_syntax::ast::{Part, keywords};

/// How tightly an operator binds. One that the table lacks has a range, so that it ties with those inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    low: u8,
    high: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grouping {
    Left,
    Right,
    Neither,
}

const fn exactly(level: u8) -> Level {
    Level { low: level, high: level }
}

const COMPARISON: Level = exactly(5);
const UNKNOWN: Level = Level { low: 6, high: 11 };
const PREFIX: Level = exactly(12);
const POSTFIX: Level = exactly(13);
/// Nothing outside can take a part of it.
pub(super) const CLOSED: Level = exactly(u8::MAX);

/// How a notation binds at each of its ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub left: Level,
    pub right: Level,
    pub grouping: Grouping,
}

impl Binding {
    pub(super) const CLOSED: Binding = Binding { left: CLOSED, right: CLOSED, grouping: Grouping::Neither };
    pub(super) const IF: Binding = Binding { right: exactly(0), ..Binding::CLOSED };
    pub(super) const DEFINED: Binding = Binding { right: COMPARISON, ..Binding::CLOSED };
    pub(super) const EQUAL: Binding = Binding { left: COMPARISON, right: COMPARISON, grouping: Grouping::Neither };

    /// `tests` says that the result is a boolean and the operands are not.
    pub(super) fn of(notation: &[Part], tests: bool) -> Binding {
        let mut words = keywords(notation);
        let only = words.next().filter(|_| words.next().is_none());
        match (notation.first() == Some(&Part::Operand), notation.last() == Some(&Part::Operand)) {
            (true, true) => only.and_then(infix).unwrap_or_else(|| {
                let level = if tests { COMPARISON } else { UNKNOWN };
                Binding { left: level, right: level, grouping: Grouping::Neither }
            }),
            (false, true) => {
                let right = match only {
                    Some("not") => exactly(4),
                    Some("-") => exactly(10),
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
    outer != CLOSED && (inner.high < outer.low || (inner == outer && outer.low == outer.high && !groups_this_way))
}

pub(super) fn infix(keyword: &str) -> Option<Binding> {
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
