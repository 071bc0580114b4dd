//! Few combinations of choices, among which any two choices meet.

use std::collections::BTreeSet;

/// Rows with one option from each column, such that any two options of different columns share a row. It is greedy,
/// so a smaller set may exist. For up to two columns with a choice, these are all the combinations.
pub(crate) fn pairwise<T: Copy>(columns: &[Vec<T>]) -> Vec<Vec<T>> {
    let options: Vec<(usize, usize)> = columns
        .iter()
        .enumerate()
        .flat_map(|(column, own)| (0..own.len()).map(move |option| (column, option)))
        .collect();
    let pairs = options.iter().flat_map(|&one| options.iter().map(move |&other| (one, other)));
    // An option is paired with itself too, for a column that stands alone.
    let mut open: BTreeSet<_> = pairs
        .filter(|(one, other)| one.0 < other.0 || (columns.len() == 1 && one == other))
        .collect();
    let mut rows = Vec::new();
    while let Some(&(one, other)) = open.first() {
        let mut row = vec![one, other];
        row.dedup();
        for column in (0..columns.len()).filter(|&column| column != one.0 && column != other.0) {
            let gain = |&new: &(usize, usize)| {
                row.iter().filter(|&&old| open.contains(&(old.min(new), old.max(new)))).count()
            };
            row.extend(
                options.iter().copied().filter(|own| own.0 == column).rev().max_by_key(gain),
            );
        }
        row.sort();
        open.retain(|(one, other)| !row.contains(one) || !row.contains(other));
        rows.push(row.into_iter().map(|(column, option)| columns[column][option]).collect());
    }
    rows.extend(columns.is_empty().then(Vec::new));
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
        for (one, other) in (0..5).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let met: std::collections::BTreeSet<_> =
                rows.iter().map(|row| (row[one], row[other])).collect();
            assert_eq!(met.len(), 9, "columns {one} and {other}");
        }
    }

    #[test]
    fn up_to_two_columns_give_every_combination() {
        assert_eq!(pairwise::<u8>(&[]), [[]]);
        assert_eq!(pairwise(&[vec![1, 2]]), [[1], [2]]);
        assert_eq!(pairwise(&[vec![1, 2], vec![3, 4]]), [[1, 3], [1, 4], [2, 3], [2, 4]]);
    }
}
