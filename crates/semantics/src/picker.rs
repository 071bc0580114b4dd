//! Seeded choices of free values: varied, distinct where they may be, and readable.
//!
//! A suite depends on the order of every draw here. Numbers are picked in *steps*, the distance
//! between neighbouring arguments of a sort, which is 1 unless the sort stands for fractions.

use pertinent_spec::{Chain, ClassId, FunctionId, ObjectId, SortId, SortRole, SortShape, Value};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::{Model, Range};

/// How far a small number lies from 0, or from the nearest end of its range. It has one digit.
const SMALL: i128 = 9;
/// The distances within which numbers are picked. The greatest still gives a number that is easy to
/// read in a test.
const REACHES: [i128; 3] = [SMALL, 100, 1_000];
/// How many recent numbers a new one is kept apart from. A long walk would otherwise use them up.
const REMEMBERED: usize = 64;
/// The most generators inside one another. Beyond this, a sort is taken to have no values, so that
/// a sort with no base case cannot recur for ever.
const MAX_DEPTH: usize = 24;
const LETTERS: usize = 26;

/// Which numbers and letters to pick from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Palette {
    /// Values that are distinct where they may be.
    #[default]
    Varied,
    /// `count` neighbours from `low` up, so that values often meet.
    Few { low: i128, count: usize },
    /// The powers of two up to `2^top`, and their neighbours.
    Powers { top: u32 },
}

/// A seeded source of numbers and values.
pub struct Picker {
    pub palette: Palette,
    random: ChaCha8Rng,
    /// The latest numbers picked since [`Picker::forget`].
    used: Vec<i128>,
    /// Whether to pick only small numbers, because the specification takes too long over large
    /// ones.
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
        if items.is_empty() {
            return None;
        }
        Some(&items[self.below(items.len())])
    }

    /// Starts a new test, whose numbers may repeat those of the last.
    pub fn forget(&mut self) {
        self.used.clear();
    }

    /// A number in `range` that is at most `reach` from the range's nearest point to 0.
    fn within(&mut self, range: Range, reach: i128) -> i128 {
        let min = range.min.unwrap_or(i128::MIN);
        let max = range.max.unwrap_or(i128::MAX);
        let centre = 0.clamp(min, max.max(min));

        // Negative numbers are the less common, unless the range has no positive ones.
        let goes_below = self.one_in(3) || centre < 0 || max == 0;
        let low = if goes_below { centre.saturating_sub(reach).max(min) } else { centre };
        let high = centre.saturating_add(reach).min(max).max(low);
        low + self.below((high - low) as usize + 1) as i128
    }

    /// A number in a range that, if possible, is neither 0 nor 1 nor used already.
    pub fn number(&mut self, range: Range) -> i128 {
        let mut number = 0;
        let first = self.below(REACHES.len());
        for reach in REACHES.into_iter().cycle().skip(first).take(2 * REACHES.len()) {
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

    /// A lower-case letter if the range has one, and otherwise a visible character if it has one.
    fn character(&mut self, range: Range) -> i128 {
        let letters = range.meet(Range { min: Some('a' as i128), max: Some('z' as i128) });
        let visible = range.meet(Range { min: Some('!' as i128), max: None });
        let preferred = [letters, visible].into_iter().find(|range| range.min <= range.max);
        self.within(preferred.unwrap_or(range), LETTERS as i128 - 1)
    }

    /// The number that the palette asks for, if it has a say in this sort.
    fn palette_number(&mut self, model: &Model, sort: SortId, range: Range) -> Option<i128> {
        let is_character = model.spec.sorts[sort].role == Some(SortRole::Character);
        match self.palette {
            Palette::Few { count, .. } if is_character => {
                Some('a' as i128 + self.below(count.min(LETTERS)) as i128)
            }
            _ if is_character || model.precision(sort).is_some() => None,
            Palette::Few { low, count } => {
                let first = low.max(range.min.unwrap_or(low));
                Some(first.saturating_add(self.below(count) as i128))
            }
            Palette::Powers { top } if !self.cautious => {
                // The lesser of two draws favours the high powers.
                let below_top = self.below(top as usize).min(self.below(top as usize));
                let power = 1 << (top - below_top as u32);
                Some(power + self.below(3) as i128 - 1)
            }
            _ => None,
        }
    }

    /// A number of a sort, counted in the sort's steps as `range` is. With `small`, it is near 0.
    pub(crate) fn steps(&mut self, model: &Model, sort: SortId, range: Range, small: bool) -> i128 {
        if let Some(number) = self.palette_number(model, sort, range)
            && range.contains(number)
        {
            return number;
        }
        if model.spec.sorts[sort].role == Some(SortRole::Character) {
            return self.character(range);
        }

        // A fraction is a short number of ones, tenths or hundredths, if the range has several.
        let steps_in_one = match model.precision(sort) {
            Some(precision) => precision.one() / precision.step,
            None => 1,
        };
        let is_fraction = steps_in_one > 1;
        let mut unit = 1;
        if is_fraction {
            let places = self.below(3) as u32;
            unit = steps_in_one / 10i128.pow(places).min(steps_in_one);
        }
        let mut units = range.in_steps(unit);
        if units.min.zip(units.max).is_some_and(|(min, max)| min >= max) {
            unit = 1;
            units = range;
        }

        let is_small = small || (is_fraction && unit == steps_in_one);
        let count = if is_small { self.small_number(units) } else { self.number(units) };
        count * unit
    }

    /// A number of a sort within a range. With `small`, it is near 0.
    pub fn number_of(&mut self, model: &Model, sort: SortId, range: Range, small: bool) -> Value {
        let step = model.step(sort);
        Value::number(self.steps(model, sort, range.in_steps(step), small) * step)
    }

    /// Some value of a sort with about `size` generators that recur, or `None` if none can be
    /// built. Any object within it is one of `objects`.
    pub fn value(
        &mut self,
        model: &Model,
        sort: SortId,
        size: usize,
        objects: &[(ObjectId, ClassId)],
    ) -> Option<Value> {
        ValueBuilder { picker: self, model, objects, enclosing: Vec::new() }.value(sort, size)
    }
}

/// Builds one random value, from the outside in.
struct ValueBuilder<'a> {
    picker: &'a mut Picker,
    model: &'a Model<'a>,
    objects: &'a [(ObjectId, ClassId)],
    /// The sorts of the generators whose arguments are being built, outermost first.
    enclosing: Vec<SortId>,
}

impl ValueBuilder<'_> {
    fn value(&mut self, sort: SortId, size: usize) -> Option<Value> {
        let model = self.model;
        match model.spec.sorts[sort].shape {
            SortShape::Numeric { .. } => {
                Some(self.picker.number_of(model, sort, model.range(sort), false))
            }
            SortShape::Object(_) => self.object(sort),
            SortShape::Chain(chain) if model.spec.functions[chain.link].equations.is_empty() => {
                Some(self.collection(sort, chain, size))
            }
            _ => self.generated(sort, size),
        }
    }

    fn object(&mut self, sort: SortId) -> Option<Value> {
        let spec = self.model.spec;
        let fitting: Vec<ObjectId> = (self.objects.iter())
            .filter(|&&(_, class)| spec.is_subsort(spec.classes[class].sort, sort))
            .map(|&(object, _)| object)
            .collect();
        self.picker.one_of(&fitting).copied().map(Value::Object)
    }

    /// A list, string, set or map with up to `size` entries.
    fn collection(&mut self, sort: SortId, chain: Chain, size: usize) -> Value {
        let model = self.model;
        let role = model.spec.sorts[sort].role;
        let sorts = model.spec.item_sorts(chain);
        let has_distinct_keys = matches!(role, Some(SortRole::Set | SortRole::Map));

        // Strings of one letter often meet, which is what a narrow palette is for.
        let is_one_letter = role == Some(SortRole::Text)
            && self.picker.palette != Palette::Varied
            && !self.picker.one_in(4);
        let length = if is_one_letter { 1 } else { size };

        let mut entries: Vec<Vec<Value>> = Vec::new();
        for _ in 0..length {
            let Some(entry) = self.entry(sorts, size) else { break };
            let may_repeat = |earlier: &Vec<Value>| {
                model.engine().same(sorts[0], &earlier[0], &entry[0]) != Ok(false)
            };
            if !has_distinct_keys || !entries.iter().any(may_repeat) {
                entries.push(entry);
            }
        }
        chain.fold(entries, Value::construct)
    }

    /// One entry of a collection of `size`: an item, or a key and its value.
    fn entry(&mut self, sorts: &[SortId], size: usize) -> Option<Vec<Value>> {
        let mut entry = Vec::new();
        for &sort in sorts {
            let mut inner_size = self.picker.below(size.clamp(1, 4));
            // A string within a collection is never empty.
            if self.model.spec.sorts[sort].role == Some(SortRole::Text) {
                inner_size += 1;
            }
            entry.push(self.value(sort, inner_size)?);
        }
        Some(entry)
    }

    /// A value from a random generator of the sort, or from its numeric subsort.
    fn generated(&mut self, sort: SortId, size: usize) -> Option<Value> {
        let spec = self.model.spec;
        let mut generators: Vec<FunctionId> = spec.generators(sort).collect();
        let count = generators.len();
        if let Some(numeric) = spec.subsorts(sort).find(|&lower| spec.sorts[lower].is_numeric())
            && self.picker.one_in(count + 1)
        {
            return self.value(numeric, size);
        }
        if self.enclosing.len() > MAX_DEPTH {
            return None;
        }

        self.enclosing.push(sort);
        generators.rotate_left(self.picker.below(count.max(1)));
        // Once the size is used up, a sort that is under construction is not entered again.
        if size == 0 {
            generators.retain(|&generator| {
                spec.functions[generator]
                    .arguments
                    .iter()
                    .all(|part| !self.enclosing.contains(part))
            });
        }

        // A record near the top, which is a sort with one generator, uses up none of the size.
        let is_outer_record = count <= 1 && self.enclosing.len() <= 2;
        let inner_size = if is_outer_record { size } else { size.saturating_sub(1) };
        let value = generators.into_iter().find_map(|generator| self.apply(generator, inner_size));
        self.enclosing.pop();
        value
    }

    /// The normal form of a generator applied to random arguments of `size`.
    fn apply(&mut self, generator: FunctionId, size: usize) -> Option<Value> {
        let model = self.model;
        let function = &model.spec.functions[generator];
        let mut arguments = Vec::new();
        for &sort in &function.arguments {
            arguments.push(self.value(sort, size)?);
        }
        model.engine().apply(generator, arguments, function.span).ok()
    }
}
