//! Finds arguments for one more call from a known state.
//!
//! A *guess* does not look at the axioms. It takes new values, values that the test has used or
//! that the state holds, and the neighbours of those, since faults gather where values meet. Only
//! [`Planner::solve`] asks the solver.

use pertinent_analysis::search::{Move, to_symbolic, try_move};
use pertinent_semantics::symbolic::{ExplorationBounds, Store, explore};
use pertinent_semantics::{Call, Palette, Situation};
use pertinent_spec::{MethodId, MethodKind, SortId, SortRole, SortShape, Spec, Value, deep};

use super::Planner;
use super::evaluate::SMALL_NUMBER;
use crate::calls::{OpenCall, ground_inputs};

/// The calls that are searched for each value to use again. It reaches back past the observations
/// that follow a change, and keeps the cost of a guess the same however long the test is.
const CALLS_SEARCHED: usize = 12;

/// The tokens of a state, and the parts of one value, that are searched. It covers the collections
/// that long walks build, and bounds the cost of a guess in a larger state.
const PARTS_SEARCHED: usize = 300;

/// A value is used again only if it has fewer parts than this. A method that appends would
/// otherwise double its list with each call.
const LARGEST_REUSED: usize = 80;

/// The bounds of a search for one call that fires. Any path will do, so it needs only a few.
const SOLVING: ExplorationBounds = ExplorationBounds { runs: 12, steps: 20_000, narrowing: 4 };

/// How one test picks its values.
#[derive(Clone, Copy, Debug)]
pub(super) struct ArgumentStyle {
    /// For the parameters of a creation method.
    pub creation: Palette,
    /// For the first parameter of any other method, which is often a key or a position.
    pub first: Palette,
    /// For the later parameters.
    pub later: Palette,
    /// In how many cases out of 8 a value is one that the test or the state has already.
    pub reuse_in_8: usize,
    /// A new collection has fewer items than this.
    pub items_below: usize,
}

impl Default for ArgumentStyle {
    fn default() -> Self {
        ArgumentStyle {
            creation: Palette::Varied,
            first: Palette::Varied,
            later: Palette::Varied,
            reuse_in_8: 3,
            items_below: 4,
        }
    }
}

impl Planner<'_, '_> {
    /// A call with plausible inputs.
    pub(super) fn guess(&mut self, draft: &Situation, next: Move) -> Option<OpenCall> {
        let Move { object, method } = next;
        let mut arguments = vec![None; self.model.spec.methods[method].parameters.len()];
        for (position, argument) in arguments.iter_mut().enumerate().take(self.model.inputs(method))
        {
            *argument = Some(self.guess_argument(draft, method, position)?);
        }
        Some(Call { object, method, arguments })
    }

    /// A guess after one that came to nothing. It has only known values or, less often, only new
    /// ones, since a guard mostly asks for a value that is present or for one that is absent.
    pub(super) fn guess_again(&mut self, draft: &Situation, next: Move) -> Option<OpenCall> {
        let usual = self.style.reuse_in_8;
        self.style.reuse_in_8 = if self.picker.one_in(4) { 0 } else { 8 };
        let call = self.guess(draft, next);
        self.style.reuse_in_8 = usual;
        call
    }

    /// A call that the solver expects to fire.
    pub(super) fn solve(&mut self, draft: &Situation, next: Move) -> Option<OpenCall> {
        let model = self.model;
        let state = to_symbolic(&draft.state);
        let paths = explore(model, &Store::default(), SOLVING, |engine| {
            let tried = try_move(engine, &state, &draft.named, next, model.inputs(next.method))?;
            engine.require(tried.outcome.admissible && !tried.outcome.firings.is_empty())?;
            Ok(tried.call)
        });
        self.statistics.solver_work += paths.work;

        let path = self.picker.one_of(&paths.leaves)?;
        ground_inputs(model, &path.value, &path.store, &draft.named, &mut self.picker)
    }

    /// A plausible value for one parameter of a method.
    pub(super) fn guess_argument(
        &mut self,
        draft: &Situation,
        method: MethodId,
        position: usize,
    ) -> Option<Value> {
        if position == 0 && self.forced_first_argument.is_some() {
            return self.forced_first_argument.take();
        }

        let creates = self.model.spec.methods[method].kind == MethodKind::Creation;
        if !creates
            && self.picker.below(8) < self.style.reuse_in_8
            && let Some(value) = self.known_argument(draft, method, position)
        {
            return Some(value);
        }

        self.picker.palette = match position {
            _ if creates => self.style.creation,
            0 => self.style.first,
            _ => self.style.later,
        };
        let value = self.new_argument(draft, method, position);
        self.picker.palette = Palette::Varied;
        value
    }

    /// A value from the picker's palette.
    fn new_argument(
        &mut self,
        draft: &Situation,
        method: MethodId,
        position: usize,
    ) -> Option<Value> {
        let model = self.model;
        let sort = model.spec.methods[method].parameters[position];
        if model.spec.sorts[sort].is_numeric() {
            let range = model.parameter_range(method, position);
            let is_small = self.picker.one_in(3);
            return Some(self.picker.number_of(model, sort, range, is_small));
        }

        // A string stays short even in a test whose collections are large.
        let is_text = model.spec.sorts[sort].role == Some(SortRole::Text);
        let size = self.picker.below(if is_text { 4 } else { self.style.items_below });
        self.picker.value(model, sort, size, &draft.named)
    }

    /// A value that the test or the state has already, or now and then a neighbour of one.
    fn known_argument(
        &mut self,
        draft: &Situation,
        method: MethodId,
        position: usize,
    ) -> Option<Value> {
        let model = self.model;
        let sort = model.spec.methods[method].parameters[position];
        let mut value = if self.picker.one_in(3) {
            let recent = self.recent_values(draft, sort, 3);
            self.picker.one_of(&recent).copied()?.clone()
        } else {
            self.value_from_state(draft, sort)?
        };
        if self.picker.one_in(5) {
            value = self.neighbour(sort, value);
        }

        let fits = match value.as_i128() {
            Some(number) => {
                model.parameter_range(method, position).contains(number)
                    && number % model.step(sort) == 0
                    && (!self.picker.cautious || number.abs() <= SMALL_NUMBER)
            }
            None => value.is_smaller_than(LARGEST_REUSED),
        };
        fits.then_some(value)
    }

    /// Values of a sort in the arguments of the last calls, the latest first. Parts of arguments
    /// count too. It stops at the call with which it has found `enough`.
    pub(super) fn recent_values<'d>(
        &self,
        draft: &'d Situation,
        sort: SortId,
        enough: usize,
    ) -> Vec<&'d Value> {
        let spec = self.model.spec;
        let mut finder = PartFinder::new(spec, sort);
        for (call, _) in draft.calls.iter().rev().take(CALLS_SEARCHED * enough) {
            // A lone result, such as a size, is left out: it would crowd out the values passed.
            let sorts = &spec.methods[call.method].parameters;
            let count = if sorts.len() > 1 { sorts.len() } else { self.model.inputs(call.method) };
            for (argument, &argument_sort) in call.arguments.iter().zip(sorts).take(count) {
                finder.search(argument_sort, argument);
            }
            if finder.found.len() >= enough {
                break;
            }
        }
        finder.found
    }

    /// A value of a sort that the state holds or, for a whole number, a position in one of the
    /// state's collections.
    fn value_from_state(&mut self, draft: &Situation, sort: SortId) -> Option<Value> {
        let spec = self.model.spec;
        let mut finder = PartFinder::new(spec, sort);
        for token in draft.state.tokens().iter().take(PARTS_SEARCHED) {
            finder.search(spec.places[token.place].sort, &token.value);
        }

        let may_be_position = spec.sorts[sort].is_numeric()
            && matches!(spec.sorts[sort].role, None | Some(SortRole::Integer));
        if let Some(&length) = self.picker.one_of(&finder.lengths)
            && may_be_position
            && (finder.found.is_empty() || self.picker.one_in(3))
        {
            // Negative positions count from the end in some languages.
            let inside = self.picker.below(length + 1) as i64;
            let length = length as i64;
            let positions = [inside, inside, inside, length - 1, length, -inside, -length];
            return Some(Value::Small(self.pick(&positions)));
        }
        self.picker.one_of(&finder.found).copied().cloned()
    }

    /// A number one step away, or a string that differs in its last letter or in that letter's
    /// case. Any other value is returned as it is.
    fn neighbour(&mut self, sort: SortId, value: Value) -> Value {
        let goes_up = self.picker.one_in(2);
        if let Some(number) = value.as_i128() {
            let step = self.model.step(sort);
            return Value::number(number.saturating_add(if goes_up { step } else { -step }));
        }

        let sort = &self.model.spec.sorts[sort];
        let (SortShape::Chain(chain), Some(SortRole::Text)) = (sort.shape, sort.role) else {
            return value;
        };
        let mut letters: Vec<Vec<Value>> =
            chain.items(&value).into_iter().map(<[Value]>::to_vec).collect();
        let last_code = letters.last().and_then(|letter| letter[0].as_i128());
        match last_code.and_then(|code| u8::try_from(code).ok()) {
            Some(last) if last.is_ascii_lowercase() && self.picker.one_in(3) => {
                letters.pop();
                letters.push(vec![Value::Small(last.to_ascii_uppercase().into())]);
            }
            Some(_) if !goes_up => {
                letters.pop();
            }
            _ => letters.push(vec![Value::Small(b'a'.into())]),
        }
        chain.fold(letters, Value::construct)
    }

    /// Now and then, for a mutator with several inputs, the first argument of one of its last two
    /// calls. To overwrite an entry is a special case in most programs, though seldom in a
    /// specification.
    pub(super) fn key_to_overwrite(&mut self, draft: &Situation, next: Move) -> Option<Value> {
        let Move { object, method } = next;
        if self.style.reuse_in_8 == 0
            || self.model.inputs(method) < 2
            || self.observes(method)
            || !self.picker.one_in(3)
        {
            return None;
        }

        let recent_calls = draft.calls.iter().rev().take(2 * CALLS_SEARCHED);
        let mut keys = recent_calls
            .filter(|(call, fires)| *fires && call.object == object && call.method == method)
            .map(|(call, _)| &call.arguments[0]);
        let latest = keys.next();
        let key = self.pick(&[latest, keys.next()]).or(latest)?;
        if key.holds_objects() { None } else { Some(key.clone()) }
    }
}

/// Collects the parts of some values that are of one sort and hold no object.
struct PartFinder<'s, 'v> {
    spec: &'s Spec,
    wanted: SortId,
    found: Vec<&'v Value>,
    /// The length of each collection on the way that is not inside another.
    lengths: Vec<usize>,
}

impl<'s, 'v> PartFinder<'s, 'v> {
    fn new(spec: &'s Spec, wanted: SortId) -> Self {
        PartFinder { spec, wanted, found: Vec::new(), lengths: Vec::new() }
    }

    fn search(&mut self, sort: SortId, value: &'v Value) {
        let spec = self.spec;
        if sort == self.wanted {
            if !value.holds_objects() {
                self.found.push(value);
            }
        } else if let SortShape::Chain(chain) = spec.sorts[sort].shape {
            let outer_collections = self.lengths.len();
            let mut rest = value;
            let mut length = 0;
            while length < PARTS_SEARCHED
                && let Some((_, arguments)) = rest.as_construction()
                && !arguments.is_empty()
            {
                let (item, tail) = chain.split(arguments);
                for (&part_sort, part) in spec.item_sorts(chain).iter().zip(item) {
                    self.search(part_sort, part);
                }
                rest = tail;
                length += 1;
            }
            self.lengths.truncate(outer_collections);
            self.lengths.push(length);
        } else if self.found.len() < PARTS_SEARCHED
            && let Some((generator, arguments)) = value.as_construction()
        {
            for (&part_sort, part) in spec.functions[generator].arguments.iter().zip(arguments) {
                deep(|| self.search(part_sort, part));
            }
        }
    }
}
