//! Pairwise testing: few combinations of choices, among which any two choices meet.
//!
//! Each *column* lists the options for one choice, and a *row* takes one option from each column.

use std::collections::BTreeSet;

/// One option of one column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    column: usize,
    option: usize,
}

/// Rows such that any two options of different columns share a row. The method is greedy, so a
/// smaller set may exist. If at most two columns have a choice, these are all the combinations.
pub(crate) fn pairwise<T: Copy>(columns: &[Vec<T>]) -> Vec<Vec<T>> {
    match columns {
        [] => return vec![Vec::new()],
        [only] => return only.iter().map(|&option| vec![option]).collect(),
        _ => {}
    }

    let cells_of =
        |column: usize| (0..columns[column].len()).map(move |option| Cell { column, option });
    let mut unmet = BTreeSet::new();
    for first in (0..columns.len()).flat_map(cells_of) {
        for second in (first.column + 1..columns.len()).flat_map(cells_of) {
            unmet.insert((first, second));
        }
    }

    // Each row starts from a pair that has not met, and adds the options that meet the most pairs.
    let mut rows = Vec::new();
    while let Some(&(first, second)) = unmet.first() {
        let mut row = vec![first, second];
        for column in 0..columns.len() {
            if column == first.column || column == second.column {
                continue;
            }
            let new_pairs = |&new: &Cell| {
                row.iter().filter(|&&old| unmet.contains(&(old.min(new), old.max(new)))).count()
            };
            // Reversing makes the first option win a tie.
            let best = cells_of(column).rev().max_by_key(new_pairs);
            row.extend(best);
        }

        row.sort();
        unmet.retain(|(first, second)| !row.contains(first) || !row.contains(second));
        rows.push(row.into_iter().map(|cell| columns[cell.column][cell.option]).collect());
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::pairwise;

    #[test]
    fn every_pair_meets_in_far_fewer_rows_than_there_are_combinations() {
        let columns = vec![vec![0, 1, 2]; 5];
        let rows = pairwise(&columns);
        assert!(rows.len() <= 18, "{} rows", rows.len());
        for second in 0..columns.len() {
            for first in 0..second {
                let met: std::collections::BTreeSet<_> =
                    rows.iter().map(|row| (row[first], row[second])).collect();
                assert_eq!(met.len(), 9, "columns {first} and {second}");
            }
        }
    }

    #[test]
    fn up_to_two_columns_give_every_combination() {
        assert_eq!(pairwise::<u8>(&[]), [[]]);
        assert_eq!(pairwise(&[vec![1, 2]]), [[1], [2]]);
        assert_eq!(pairwise(&[vec![1, 2], vec![3, 4]]), [[1, 3], [1, 4], [2, 3], [2, 4]]);
    }
}
