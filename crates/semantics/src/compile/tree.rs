//! Decision trees: find the first equation whose left side fits some ground arguments.
//!
//! After Maranget, "Compiling pattern matching to good decision trees" (2008), with equal subtrees shared. The place
//! to look at is always the first that the first remaining equation asks about. A tree can be exponential in its
//! equations, so building one has a budget.

use pertinent_spec::FunctionId;
use rustc_hash::FxHashMap;

use super::Compiler;
use crate::code::{Label, Op, Place, Table};

/// Rows and demands that may be looked at for one function.
const WORK: usize = 2_000_000;
/// Keys in one table.
const TABLE: i64 = 1024;

/// What a pattern asks of a place, or what is known of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Demand {
    Generator(FunctionId),
    /// Both ends are included. Those of `i64` stand for no end.
    Between(i64, i64),
}

impl Demand {
    /// Whether the demand is met, if what is known settles that. `None` is known of a generator that no row names.
    fn is_met(self, known: Option<Demand>) -> Option<bool> {
        match (self, known) {
            (Demand::Between(low, high), Some(Demand::Between(from, to)))
                if from <= high && low <= to =>
            {
                (low <= from && to <= high).then_some(true)
            }
            _ => Some(Some(self) == known),
        }
    }
}

/// An equation, with what is still to be checked of it. A place comes before its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Row {
    pub case: usize,
    pub demands: Vec<(Place, Demand)>,
}

/// The subtrees that have a label, each known by the rows that may still fit there.
#[derive(Default)]
pub(super) struct Tree {
    labels: FxHashMap<Vec<Row>, Label>,
    /// Those that may have no code yet. The last comes next.
    pub pending: Vec<(Label, Vec<Row>)>,
    work: usize,
}

impl Tree {
    /// The rows that are left when something is known of some places, up to the first that surely fits.
    pub fn narrow(&mut self, rows: &[Row], known: &[(Place, Option<Demand>)]) -> Option<Vec<Row>> {
        let mut left = Vec::new();
        for row in rows {
            self.work += 1 + row.demands.len() * known.len().max(1);
            let is_met = |&(place, demand): &(Place, Demand)| {
                known
                    .iter()
                    .find(|(own, _)| *own == place)
                    .and_then(|&(_, known)| demand.is_met(known))
            };
            if row.demands.iter().all(|demand| is_met(demand) != Some(false)) {
                let demands: Vec<_> =
                    row.demands.iter().copied().filter(|demand| is_met(demand).is_none()).collect();
                let fits = demands.is_empty();
                left.push(Row { case: row.case, demands });
                if fits {
                    break;
                }
            }
        }
        (self.work <= WORK).then_some(left)
    }
}

impl Compiler<'_> {
    /// The label of the code that chooses among these rows.
    pub(super) fn subtree(&mut self, tree: &mut Tree, rows: Vec<Row>) -> Label {
        let label = *tree.labels.entry(rows.clone()).or_insert_with(|| self.label());
        tree.pending.push((label, rows));
        label
    }

    /// Code that looks at one place. Returns the label at which to go on if it does not jump.
    pub(super) fn switch(&mut self, tree: &mut Tree, rows: &[Row], place: Place) -> Option<Label> {
        let (mut generators, mut cuts) = (Vec::new(), vec![i64::MIN]);
        for &(_, demand) in
            rows.iter().flat_map(|row| &row.demands).filter(|(own, _)| *own == place)
        {
            match demand {
                Demand::Generator(generator) => generators.push(generator),
                Demand::Between(low, high) => {
                    cuts.extend([low].into_iter().chain(high.checked_add(1)))
                }
            }
        }
        generators.sort_unstable();
        generators.dedup();
        cuts.sort_unstable();
        cuts.dedup();
        let mut outcome =
            |known| tree.narrow(rows, &[(place, known)]).map(|rows| self.subtree(tree, rows));
        if generators.is_empty() {
            let ends = cuts[1..].iter().map(|next| next - 1).chain([i64::MAX]);
            let range = |(&low, high)| Some((low, outcome(Some(Demand::Between(low, high)))?));
            let mut ranges: Vec<(i64, Label)> =
                cuts.iter().zip(ends).map(range).collect::<Option<_>>()?;
            ranges.dedup_by_key(|&mut (_, label)| label);
            return Some(self.by_number(place, &ranges));
        }
        let others = outcome(None)?;
        let case = |&generator| Some((generator, outcome(Some(Demand::Generator(generator)))?));
        let cases: Vec<_> = generators.iter().map(case).collect::<Option<_>>()?;
        Some(self.by_generator(place, &cases, others))
    }

    fn by_generator(
        &mut self,
        place: Place,
        cases: &[(FunctionId, Label)],
        mut others: Label,
    ) -> Label {
        let key = |&(generator, _): &(FunctionId, Label)| i64::from(generator.0);
        let (first, last) = (key(&cases[0]) - 1, key(&cases[cases.len() - 1]) + 1);
        if cases.len() > 2 && last - first < TABLE {
            let mut targets = vec![others; (last - first + 1) as usize];
            cases.iter().for_each(|case| targets[(key(case) - first) as usize] = case.1);
            self.ops.push(Op::ByGenerator(place, Table { first, targets: targets.into() }));
            return others;
        }
        // The last generator is tried first: it is most often the recursive one.
        let (earlier, &(generator, target)) = (&cases[..cases.len() - 1], &cases[cases.len() - 1]);
        for &(generator, target) in earlier {
            let test = self.label();
            self.asides.push((test, Op::Is(place, generator, others), target));
            others = test;
        }
        self.ops.push(Op::Is(place, generator, others));
        target
    }

    /// `ranges` has the least number for each target, in order.
    fn by_number(&mut self, place: Place, ranges: &[(i64, Label)]) -> Label {
        let (last, target) = ranges[ranges.len() - 1];
        if ranges.len() == 1 {
            return target;
        }
        let first = ranges[1].0 - 1;
        if ranges.len() > 3 && last - first < TABLE {
            let target_of = |key| ranges[ranges.partition_point(|&(low, _)| low <= key) - 1].1;
            self.ops.push(Op::ByNumber(
                place,
                Table { first, targets: (first..=last).map(target_of).collect() },
            ));
            return target;
        }
        let (lower, upper) = ranges.split_at(ranges.len().div_ceil(2));
        let below = self.bisect(place, lower);
        self.ops.push(Op::AtLeast(place, upper[0].0, below));
        self.bisect(place, upper)
    }

    /// The label of a binary search among ranges.
    fn bisect(&mut self, place: Place, ranges: &[(i64, Label)]) -> Label {
        if let [(_, only)] = *ranges {
            return only;
        }
        let (lower, upper) = ranges.split_at(ranges.len() / 2);
        let (test, below, above) =
            (self.label(), self.bisect(place, lower), self.bisect(place, upper));
        self.asides.push((test, Op::AtLeast(place, upper[0].0, below), above));
        test
    }
}
