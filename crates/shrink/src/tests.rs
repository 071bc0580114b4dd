use super::*;

/// Shrinks a list of numbers, which fails if a 7 comes somewhere before a number of 100 or more.
struct ListShrinker {
    smallest: Vec<u32>,
    runs_left: usize,
}

impl Shrinker for ListShrinker {
    type Candidate = Vec<u32>;

    fn accepts(&mut self, candidate: Vec<u32>) -> bool {
        if self.is_spent() {
            return false;
        }
        self.runs_left -= 1;

        let mut from_seven = candidate.iter().skip_while(|&&number| number != 7);
        let fails = from_seven.any(|&number| number >= 100);
        if fails {
            self.smallest = candidate;
        }
        fails
    }

    fn is_spent(&self) -> bool {
        self.runs_left == 0
    }
}

fn shorter_lists(shrinker: &ListShrinker) -> Vec<Vec<u32>> {
    let list = &shrinker.smallest;
    chunks(list.len(), list.len() / 2).map(|chunk| without_chunk(list, chunk)).collect()
}

fn lower_numbers(shrinker: &mut ListShrinker) -> bool {
    let mut has_progressed = false;
    for index in 0..shrinker.smallest.len() {
        for amount in halvings(shrinker.smallest[index]) {
            let mut candidate = shrinker.smallest.clone();
            candidate[index] -= amount;
            if shrinker.accepts(candidate) {
                has_progressed = true;
                break;
            }
        }
    }
    has_progressed
}

const SHORTEN: Pass<ListShrinker> = Pass::Generate(shorter_lists);
const LOWER: Pass<ListShrinker> = Pass::Sweep(lower_numbers);
const FAILURE: [u32; 8] = [3, 7, 50, 7, 2, 640, 9, 1];

#[track_caller]
fn check(passes: &[Pass<ListShrinker>], runs: usize, expected: &[u32]) {
    let mut shrinker = ListShrinker { smallest: FAILURE.to_vec(), runs_left: runs };
    to_fixed_point(&mut shrinker, passes);
    assert_eq!(shrinker.smallest, expected);
}

#[test]
fn a_pass_is_repeated_until_it_stalls() {
    check(&[SHORTEN], 1_000, &[7, 640]);
}

#[test]
fn passes_reach_a_common_fixed_point_in_either_order() {
    check(&[SHORTEN, LOWER], 1_000, &[7, 100]);
    check(&[LOWER, SHORTEN], 1_000, &[7, 100]);
}

#[test]
fn a_spent_budget_leaves_the_smallest_failure_so_far() {
    check(&[SHORTEN, LOWER], 0, &FAILURE);
    check(&[SHORTEN, LOWER], 3, &FAILURE[..6]);
}

#[test]
fn no_pass_starts_once_the_budget_is_spent() {
    check(&[Pass::Sweep(|_| panic!("the pass has started"))], 0, &FAILURE);
}

#[test]
fn halvings_approach_zero_from_both_sides() {
    assert_eq!(halvings(11_usize).collect::<Vec<_>>(), [11, 5, 2, 1]);
    assert_eq!(halvings(-5_i128).collect::<Vec<_>>(), [-5, -2, -1]);
    assert_eq!(halvings(0_usize).count(), 0);
}

#[test]
fn large_and_late_chunks_come_first() {
    assert_eq!(chunks(3, 2).collect::<Vec<_>>(), [2..3, 0..2, 2..3, 1..2, 0..1]);
    assert_eq!(chunks(0, 0).count(), 0);
}
