//! Seeded choices of free values: varied, distinct where they may be, and readable.

use pertinent_spec::{ClassId, FunctionId, ObjectId, Role, Shape, SortId, Value};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::{Model, Range};

/// How far from 0, or from the nearest end of its range, a free number lies.
const READABLE: i128 = 1_000;
const SMALL: i128 = 9;
/// Numbers that a new one is kept apart from.
const REMEMBERED: usize = 64;
/// Generators inside one another, beyond which a sort is taken to have no values.
const DEPTH: usize = 24;

/// Which numbers and letters to pick from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Palette {
    /// Distinct where they may be.
    #[default]
    Varied,
    /// So many neighbours from `low` up, so that values often meet.
    Few { low: i128, count: usize },
    /// The powers of two up to `2^top`, and their neighbours.
    Powers { top: u32 },
}

pub struct Picker {
    pub palette: Palette,
    random: ChaCha8Rng,
    /// The numbers picked since [`Picker::forget`].
    used: Vec<i128>,
    /// Pick only small numbers, because the specification takes too long over large ones.
    pub cautious: bool,
}

impl Picker {
    /// Each `stream` of one seed is independent of the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream);
        Picker { palette: Palette::Varied, random, used: Vec::new(), cautious: false }
    }

    /// A number from 0 up to, but not including, `count`, which is at least 1.
    pub fn below(&mut self, count: usize) -> usize {
        (self.random.next_u64() % count as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn one_of<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        (!items.is_empty()).then(|| &items[self.below(items.len())])
    }

    /// Starts a new test, whose numbers may repeat those of the last.
    pub fn forget(&mut self) {
        self.used.clear();
    }

    fn within(&mut self, range: Range, reach: i128) -> i128 {
        let centre = 0.clamp(
            range.min.unwrap_or(i128::MIN),
            range.max.unwrap_or(i128::MAX).max(range.min.unwrap_or(i128::MIN)),
        );
        let low = range.min.unwrap_or(i128::MIN).max(centre.saturating_sub(
            if self.one_in(3) || centre < 0 || range.max == Some(0) { reach } else { 0 },
        ));
        let high = range.max.unwrap_or(i128::MAX).min(centre.saturating_add(reach)).max(low);
        low + self.below((high - low) as usize + 1) as i128
    }

    /// A number in a range, if possible one that is neither 0, 1 nor used already.
    pub fn number(&mut self, range: Range) -> i128 {
        let mut number = 0;
        let first = self.below(3);
        for reach in [SMALL, 100, READABLE].into_iter().cycle().skip(first).take(6) {
            number = self.within(range, if self.cautious { SMALL } else { reach });
            if !(0..=1).contains(&number) && !self.used.contains(&number) {
                break;
            }
        }
        if self.used.len() == REMEMBERED {
            self.used.drain(..REMEMBERED / 2);
        }
        self.used.push(number);
        number
    }

    /// A number near 0, or near the end of its range that is nearest to 0.
    fn small_number(&mut self, range: Range) -> i128 {
        let reach = 1 + self.below(SMALL as usize);
        self.within(range, reach as i128)
    }

    /// A lower-case letter, if the range has one.
    fn character(&mut self, range: Range) -> i128 {
        let letters = range.meet(Range { min: Some('a' as i128), max: Some('z' as i128) });
        let printable = range.meet(Range { min: Some('!' as i128), max: None });
        self.within(
            [letters, printable].into_iter().find(|range| range.min <= range.max).unwrap_or(range),
            25,
        )
    }

    /// A number of a sort, counted in its steps as the range is.
    pub(crate) fn steps(&mut self, model: &Model, sort: SortId, range: Range, small: bool) -> i128 {
        let is_character = model.spec.sorts[sort].role == Some(Role::Character);
        let wanted = match self.palette {
            Palette::Few { count, .. } if is_character => {
                Some('a' as i128 + self.below(count.min(26)) as i128)
            }
            _ if is_character || model.precision(sort).is_some() => None,
            Palette::Few { low, count } => {
                Some(low.max(range.min.unwrap_or(low)).saturating_add(self.below(count) as i128))
            }
            Palette::Powers { top } if !self.cautious => {
                let power = top - self.below(top as usize).min(self.below(top as usize)) as u32;
                Some((1 << power) + self.below(3) as i128 - 1)
            }
            _ => None,
        };
        match wanted.filter(|&number| range.contains(number)) {
            Some(number) => return number,
            None if is_character => return self.character(range),
            None => {}
        }
        // A fraction is a short number with its point put somewhere.
        let per_one = model.precision(sort).map_or(1, |precision| precision.one() / precision.step);
        let coarse =
            if per_one > 1 { per_one / 10i128.pow(self.below(3) as u32).min(per_one) } else { 1 };
        let roomy = |range: &Range| range.min.zip(range.max).is_none_or(|(min, max)| min < max);
        let (range, coarse) =
            Some(range.in_steps(coarse)).filter(roomy).map_or((range, 1), |wide| (wide, coarse));
        let is_small = small || (per_one > 1 && coarse == per_one);
        coarse * if is_small { self.small_number(range) } else { self.number(range) }
    }

    /// A number of a sort within a range: with `small`, one near 0.
    pub fn number_of(&mut self, model: &Model, sort: SortId, range: Range, small: bool) -> Value {
        let step = model.step(sort);
        Value::number(self.steps(model, sort, range.in_steps(step), small) * step)
    }

    /// Some value of a sort with about `size` generators that recur, or `None` if none can be built.
    pub fn value(
        &mut self,
        model: &Model,
        sort: SortId,
        size: usize,
        objects: &[(ObjectId, ClassId)],
    ) -> Option<Value> {
        self.value_within(model, sort, size, objects, &mut Vec::new())
    }

    fn value_within(
        &mut self,
        model: &Model,
        sort: SortId,
        size: usize,
        objects: &[(ObjectId, ClassId)],
        open: &mut Vec<SortId>,
    ) -> Option<Value> {
        let (spec, own) = (model.spec, &model.spec.sorts[sort]);
        match own.shape {
            Shape::Numeric { .. } => {
                return Some(self.number_of(model, sort, model.range(sort), false));
            }
            Shape::Object(_) => {
                let fitting: Vec<_> = objects
                    .iter()
                    .filter(|&&(_, class)| spec.is_subsort(spec.classes[class].sort, sort))
                    .collect();
                return self.one_of(&fitting).map(|&&(object, _)| Value::Object(object));
            }
            Shape::Chain(chain) if spec.functions[chain.link].equations.is_empty() => {
                let (sorts, mut items) = (spec.item_sorts(chain), Vec::<Vec<Value>>::new());
                let is_brief = own.role == Some(Role::Text)
                    && self.palette != Palette::Varied
                    && !self.one_in(4);
                for _ in 0..if is_brief { 1 } else { size } {
                    let inner = |&sort: &SortId| {
                        let size = self.below(size.clamp(1, 4));
                        self.value_within(
                            model,
                            sort,
                            size + usize::from(spec.sorts[sort].role == Some(Role::Text)),
                            objects,
                            open,
                        )
                    };
                    let Some(item) = sorts.iter().map(inner).collect::<Option<Vec<Value>>>() else {
                        break;
                    };
                    let repeats = |other: &Vec<Value>| {
                        model.engine().same(sorts[0], &other[0], &item[0]) != Ok(false)
                    };
                    if !matches!(own.role, Some(Role::Set | Role::Map))
                        || !items.iter().any(repeats)
                    {
                        items.push(item);
                    }
                }
                return Some(chain.fold(items, Value::construct));
            }
            _ => {}
        }
        let generators: Vec<FunctionId> = spec.generators(sort).collect();
        let numeric = spec.subsorts(sort).find(|&lower| spec.sorts[lower].is_numeric());
        if let Some(numeric) = numeric.filter(|_| self.one_in(generators.len() + 1)) {
            return self.value_within(model, numeric, size, objects, open);
        }
        // Once the size is used up, a sort that is under construction is not entered again.
        if open.len() > DEPTH {
            return None;
        }
        open.push(sort);
        let first = self.below(generators.len().max(1));
        let mut order: Vec<FunctionId> =
            generators.iter().cycle().skip(first).take(generators.len()).copied().collect();
        order.retain(|&generator| {
            size > 0 || !spec.functions[generator].arguments.iter().any(|part| open.contains(part))
        });
        let value = order.into_iter().find_map(|generator| {
            let function = &spec.functions[generator];
            let parts = function.arguments.iter().map(|&part| {
                self.value_within(
                    model,
                    part,
                    size.saturating_sub(usize::from(generators.len() > 1 || open.len() > 2)),
                    objects,
                    open,
                )
            });
            model.engine().apply(generator, parts.collect::<Option<_>>()?, function.span).ok()
        });
        open.pop();
        value
    }
}
