//! Decision trees, which find the first equation whose left side fits some ground arguments.
//!
//! The method is that of Maranget, "Compiling pattern matching to good decision trees" (2008), with
//! equal subtrees shared. A *row* is an equation with the *demands* that its left side still makes,
//! each on an *occurrence*, which is a part of an argument. The occurrence to look at is always the
//! first that the first remaining row asks about. A tree can be exponential in its equations, so
//! building one has a budget.

use pertinent_spec::FunctionId;
use rustc_hash::FxHashMap;

use super::{Compiler, OutOfLine};
use crate::code::{JumpTable, Label, Occurrence, Op};

/// The rows and demands that may be looked at for one function. Beyond this, building the tree
/// would take more time than the tree is likely to save.
const MAX_WORK: usize = 2_000_000;
/// The keys in one jump table. Keys that are spread more widely are tested one by one or by
/// bisection, since their table would be mostly empty.
const MAX_TABLE_KEYS: i64 = 1024;

/// What a pattern asks of an occurrence, or what is known of an occurrence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Demand {
    Generator(FunctionId),
    /// A number in this range, with both ends included. The limits of `i64` stand for no end.
    Between(i64, i64),
}

impl Demand {
    /// Whether the demand is met, if what is `known` settles that. `known` is `None` for a
    /// generator that no row names.
    fn is_met(self, known: Option<Demand>) -> Option<bool> {
        let (Demand::Between(low, high), Some(Demand::Between(from, to))) = (self, known) else {
            return Some(known == Some(self));
        };
        if high < from || to < low {
            Some(false)
        } else if low <= from && to <= high {
            Some(true)
        } else {
            None
        }
    }
}

/// An equation, with what is still to be checked of its left side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct MatchRow {
    /// The position of the equation.
    pub case: usize,
    /// An occurrence comes before its parts.
    pub demands: Vec<(Occurrence, Demand)>,
}

/// The subtrees of a tree that is being built. Each is known by the rows that may still fit there.
#[derive(Default)]
pub(super) struct DecisionTree {
    labels: FxHashMap<Vec<MatchRow>, Label>,
    /// The subtrees that may have no code yet. The last comes next.
    pub pending: Vec<(Label, Vec<MatchRow>)>,
    /// What has been spent of [`MAX_WORK`].
    work: usize,
}

impl DecisionTree {
    /// The rows that may still fit when something is known of some occurrences, up to the first
    /// that surely fits. Gives `None` once the budget is spent.
    pub fn narrow(
        &mut self,
        rows: &[MatchRow],
        known: &[(Occurrence, Option<Demand>)],
    ) -> Option<Vec<MatchRow>> {
        let is_met = |&(occurrence, demand): &(Occurrence, Demand)| {
            let &(_, fact) = known.iter().find(|(seen, _)| *seen == occurrence)?;
            demand.is_met(fact)
        };

        let mut remaining = Vec::new();
        for row in rows {
            self.work += 1 + row.demands.len() * known.len().max(1);
            if row.demands.iter().any(|demand| is_met(demand) == Some(false)) {
                continue;
            }
            let demands: Vec<_> =
                row.demands.iter().copied().filter(|demand| is_met(demand).is_none()).collect();
            let surely_fits = demands.is_empty();
            remaining.push(MatchRow { case: row.case, demands });
            if surely_fits {
                break;
            }
        }
        (self.work <= MAX_WORK).then_some(remaining)
    }
}

/// The subtree for the numbers from `least` up to the next range.
#[derive(Clone, Copy)]
struct NumberRange {
    least: i64,
    target: Label,
}

impl Compiler<'_> {
    /// The label of the code that chooses among these rows. The code is emitted later.
    pub(super) fn subtree(&mut self, tree: &mut DecisionTree, rows: Vec<MatchRow>) -> Label {
        let label = *tree.labels.entry(rows.clone()).or_insert_with(|| self.label());
        tree.pending.push((label, rows));
        label
    }

    /// Emits code that looks at one occurrence. Returns the label at which to go on if that code
    /// does not jump, or `None` if the budget is spent.
    pub(super) fn switch(
        &mut self,
        tree: &mut DecisionTree,
        rows: &[MatchRow],
        occurrence: Occurrence,
    ) -> Option<Label> {
        // Each cut starts a range of numbers within which no demand changes its answer.
        let mut cuts = vec![i64::MIN];
        let mut generators = Vec::new();
        let demands = rows.iter().flat_map(|row| &row.demands);
        for &(_, demand) in demands.filter(|(asked, _)| *asked == occurrence) {
            match demand {
                Demand::Generator(generator) => generators.push(generator),
                Demand::Between(low, high) => {
                    cuts.push(low);
                    cuts.extend(high.checked_add(1));
                }
            }
        }
        generators.sort_unstable();
        generators.dedup();
        cuts.sort_unstable();
        cuts.dedup();

        let mut subtree_given = |known: Option<Demand>| {
            let remaining = tree.narrow(rows, &[(occurrence, known)])?;
            Some(self.subtree(tree, remaining))
        };

        if generators.is_empty() {
            let mut ranges = Vec::new();
            for (index, &least) in cuts.iter().enumerate() {
                let greatest = cuts.get(index + 1).map_or(i64::MAX, |next| next - 1);
                let target = subtree_given(Some(Demand::Between(least, greatest)))?;
                ranges.push(NumberRange { least, target });
            }
            ranges.dedup_by_key(|range| range.target);
            return Some(self.by_number(occurrence, &ranges));
        }

        let default = subtree_given(None)?;
        let mut arms = Vec::new();
        for generator in generators {
            arms.push((generator, subtree_given(Some(Demand::Generator(generator)))?));
        }
        Some(self.by_generator(occurrence, &arms, default))
    }

    /// Emits a choice among `arms`, which are sorted by generator. Returns where to go on.
    fn by_generator(
        &mut self,
        occurrence: Occurrence,
        arms: &[(FunctionId, Label)],
        default: Label,
    ) -> Label {
        let (&(last_generator, last_target), earlier) =
            arms.split_last().expect("some row names a generator");

        // A table has one more key at each end, for all the generators beyond that end.
        let first = i64::from(arms[0].0.0) - 1;
        let last = i64::from(last_generator.0) + 1;
        if arms.len() > 2 && last - first < MAX_TABLE_KEYS {
            let mut targets = vec![default; (last - first + 1) as usize];
            for &(generator, target) in arms {
                targets[(i64::from(generator.0) - first) as usize] = target;
            }
            self.ops
                .push(Op::ByGenerator(occurrence, JumpTable { first, targets: targets.into() }));
            return default;
        }

        // The last generator is tried first: it is most often the recursive one.
        let mut otherwise = default;
        for &(generator, target) in earlier {
            let label = self.label();
            let op = Op::Is(occurrence, generator, otherwise);
            self.out_of_line.push(OutOfLine { label, op, then: target });
            otherwise = label;
        }
        self.ops.push(Op::Is(occurrence, last_generator, otherwise));
        last_target
    }

    /// Emits a choice among `ranges`, which ascend. Returns where to go on.
    fn by_number(&mut self, occurrence: Occurrence, ranges: &[NumberRange]) -> Label {
        let last = ranges[ranges.len() - 1];
        if ranges.len() == 1 {
            return last.target;
        }

        let first = ranges[1].least - 1;
        if ranges.len() > 3 && last.least - first < MAX_TABLE_KEYS {
            let target_of =
                |key| ranges[ranges.partition_point(|range| range.least <= key) - 1].target;
            let targets = (first..=last.least).map(target_of).collect();
            self.ops.push(Op::ByNumber(occurrence, JumpTable { first, targets }));
            return last.target;
        }

        let (lower, upper) = ranges.split_at(ranges.len().div_ceil(2));
        let below = self.bisect(occurrence, lower);
        self.ops.push(Op::AtLeast(occurrence, upper[0].least, below));
        self.bisect(occurrence, upper)
    }

    /// The label of a binary search among `ranges`, which is emitted out of line.
    fn bisect(&mut self, occurrence: Occurrence, ranges: &[NumberRange]) -> Label {
        if let [only] = ranges {
            return only.target;
        }
        let (lower, upper) = ranges.split_at(ranges.len() / 2);
        let label = self.label();
        let below = self.bisect(occurrence, lower);
        let above = self.bisect(occurrence, upper);
        let op = Op::AtLeast(occurrence, upper[0].least, below);
        self.out_of_line.push(OutOfLine { label, op, then: above });
        label
    }
}
