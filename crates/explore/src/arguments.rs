//! Chooses the arguments of a call.
//!
//! Where a parameter's type is not declared, the chooser guesses one. A call *fits* if it raises no
//! exception that speaks of a wrong type. The chooser keeps a score of how often each guess, and
//! each choice to give or omit an optional argument, has fitted, and makes that choice accordingly.
//!
//! Every choice is drawn from one seeded stream, so the order of the draws decides what a seed
//! explores.

use pertinent_semantics::Picker;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::call::{Argument, Guess};
use crate::values::{ValueSource, any_of};
use crate::{CLASS, ExploredCall, Survey, SurveyedParameter, ValueType};

// How likely each guess is at first, for a parameter of which nothing is declared.
/// The likely types share this weight, and each has the least weight on top of its share.
const WEIGHT_OF_ALL_LIKELY: usize = 96;
const LEAST_WEIGHT_OF_LIKELY: usize = 8;
/// A default of null says little about what else the parameter takes.
const WEIGHT_OF_LIKELY_NULL: usize = 4;
const WEIGHT_OF_USUAL_GUESS: usize = 40;

// How likely each alternative of a declared type is. A null mostly leads only to a refusal.
const WEIGHT_OF_ALTERNATIVE: usize = 60;
const WEIGHT_OF_NULL_ALTERNATIVE: usize = 2;

/// In a language that coerces, a guess with a reason is so many times as likely, since nothing is
/// judged after any other.
const PREFERENCE_FOR_EXPECTED: usize = 32;

/// The number of items in a collection, each entry being equally likely. Most faults need few.
const ITEM_COUNTS: [usize; 11] = [0, 1, 1, 2, 2, 2, 3, 3, 4, 6, 12];

/// The index of one of the weights, each being as likely as it is heavy. `None` if all are 0.
pub(crate) fn weighted(picker: &mut Picker, weights: &[usize]) -> Option<usize> {
    let total: usize = weights.iter().sum();
    if total == 0 {
        return None;
    }

    let mut remaining = picker.below(total);
    for (index, &weight) in weights.iter().enumerate() {
        if remaining < weight {
            return Some(index);
        }
        remaining -= weight;
    }
    None
}

/// One parameter of one operation, by their positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ParameterId {
    operation: usize,
    position: usize,
}

/// Something that is decided for a parameter.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Choice {
    Guess(ValueType),
    Give,
    Omit,
}

/// How often a choice was made, and how often its call fitted.
#[derive(Clone, Copy, Default)]
struct Score {
    tries: usize,
    fits: usize,
}

impl Score {
    /// A weight from 1 to 1,024. It is the square of the rate of fits, and so falls fast, since a
    /// wrong type fails every time. It never reaches 0, since another guess may have been to blame.
    fn weight(self) -> usize {
        let rate = 32 * (self.fits + 1) / (self.tries + 1);
        (rate * rate).clamp(1, 1_024)
    }
}

/// A type to try for a parameter, with how likely it is before anything has been learnt.
struct Candidate {
    r#type: ValueType,
    weight: usize,
}

/// Gives an object or a constant of the surveyed type at a position, if there is one to be had.
pub(crate) type ObjectSource<'o> = &'o mut dyn FnMut(usize, &mut Picker) -> Option<Argument>;

pub(crate) struct ArgumentChooser {
    pub values: ValueSource,
    scores: FxHashMap<(ParameterId, Choice), Score>,
    /// The operations of which some call has fitted.
    fitted: FxHashSet<usize>,
    /// The language seldom rejects a wrong type.
    language_coerces: bool,
    /// The positions of the surveyed types that have constants.
    types_with_constants: Vec<usize>,

    /// What this sequence mostly guesses, so that the items of one container can be compared.
    usual_guess: ValueType,
    /// This sequence often guesses other types too.
    mixes_types: bool,
    /// Whole arguments of this sequence that can be passed again, each with its type.
    earlier_arguments: Vec<(ValueType, Argument)>,

    /// The call in hand goes by the scores. Now and then one does not, since a call that does not
    /// fit blames all of its guesses.
    uses_scores: bool,
}

impl ArgumentChooser {
    pub fn new(survey: &Survey) -> Self {
        let types_with_constants = (CLASS + 1..survey.types.len())
            .filter(|&position| !survey.types[position].constants.is_empty())
            .collect();
        ArgumentChooser {
            values: ValueSource::new(survey),
            scores: FxHashMap::default(),
            fitted: FxHashSet::default(),
            language_coerces: survey.coerces,
            types_with_constants,
            usual_guess: ValueType::INTEGER,
            mixes_types: false,
            earlier_arguments: Vec::new(),
            uses_scores: false,
        }
    }

    /// Prepares to extend a sequence, which may be empty. Its values will tend to recur.
    pub fn begin_sequence(&mut self, calls: &[ExploredCall], picker: &mut Picker) {
        self.choose_usual_guess(calls, picker);
        self.values.begin_sequence(picker);

        self.earlier_arguments.clear();
        for call in calls {
            for Guess { parameter, r#type } in &call.guesses {
                if !r#type.holds_objects() {
                    let argument = call.arguments[*parameter].clone();
                    self.earlier_arguments.push((r#type.clone(), argument));
                }
            }
            self.remember_values(call);
        }
    }

    /// Mostly the sequence goes on with the integers or the strings that it last guessed.
    fn choose_usual_guess(&mut self, calls: &[ExploredCall], picker: &mut Picker) {
        let guesses = calls.iter().rev().flat_map(|call| &call.guesses);
        let latest = guesses
            .map(|guess| &guess.r#type)
            .find(|guessed| matches!(guessed, ValueType::Integer { .. } | ValueType::String));
        let continued = match latest {
            Some(latest) if !picker.one_in(4) => Some(latest.clone()),
            _ => None,
        };
        let new = match weighted(picker, &[6, 4, 1]) {
            Some(1) => ValueType::String,
            Some(2) => ValueType::Float,
            _ => ValueType::INTEGER,
        };
        self.usual_guess = continued.unwrap_or(new);
        self.mixes_types = picker.one_in(3);

        // Only integers are expected where nothing is known, and nothing is judged after a guess
        // that is not expected.
        if self.language_coerces && !picker.one_in(8) {
            self.usual_guess = ValueType::INTEGER;
            self.mixes_types = false;
        }
    }

    fn remember_values(&mut self, call: &ExploredCall) {
        for leaf in call.leaves() {
            self.values.remember(leaf);
        }
    }

    pub fn has_fitted(&self, operation: usize) -> bool {
        self.fitted.contains(&operation)
    }

    /// Scores the choices of a call as if it had been made `times` times.
    pub fn learn(&mut self, survey: &Survey, call: &ExploredCall, fits: bool, times: usize) {
        if fits {
            self.fitted.insert(call.operation);
        }
        let mut count = |position, choice| {
            let parameter = ParameterId { operation: call.operation, position };
            let score = self.scores.entry((parameter, choice)).or_default();
            score.tries += times;
            if fits {
                score.fits += times;
            }
        };

        for (position, parameter) in survey.operations[call.operation].parameters.iter().enumerate()
        {
            // After an omitted argument, one that goes by position was not open to choice.
            let was_chosen = parameter.named || position <= call.arguments.len();
            if parameter.optional && was_chosen {
                count(position, if call.gives(position) { Choice::Give } else { Choice::Omit });
            }
        }
        for guess in &call.guesses {
            count(guess.parameter, Choice::Guess(guess.r#type.clone()));
        }
    }

    fn learnt_weight(&self, parameter: ParameterId, choice: Choice) -> usize {
        let score = if self.uses_scores { self.scores.get(&(parameter, choice)) } else { None };
        score.copied().unwrap_or_default().weight()
    }

    /// A call of an operation with new arguments. `None` if it needs an object that cannot be had.
    pub fn call(
        &mut self,
        survey: &Survey,
        operation: usize,
        receiver: Option<usize>,
        picker: &mut Picker,
        objects: ObjectSource,
    ) -> Option<ExploredCall> {
        self.uses_scores = !picker.one_in(if self.has_fitted(operation) { 8 } else { 2 });

        let mut call =
            ExploredCall { operation, receiver, arguments: Vec::new(), guesses: Vec::new() };
        for (position, parameter) in survey.operations[operation].parameters.iter().enumerate() {
            let id = ParameterId { operation, position };
            let chosen = if self.decide_to_give(id, parameter, &call, picker) {
                self.choose_argument(id, &parameter.r#type, picker, objects)
            } else {
                None
            };

            match chosen {
                Some((r#type, argument)) => {
                    if parameter.r#type.is_open() {
                        call.guesses.push(Guess { parameter: position, r#type });
                    }
                    call.arguments.push(argument);
                }
                None if parameter.optional => call.arguments.push(Argument::Omitted),
                None => return None,
            }
        }

        while call.arguments.last() == Some(&Argument::Omitted) {
            call.arguments.pop();
        }
        self.remember_values(&call);
        Some(call)
    }

    /// Is a parameter to get an argument? `so_far` has the arguments before it.
    fn decide_to_give(
        &self,
        id: ParameterId,
        parameter: &SurveyedParameter,
        so_far: &ExploredCall,
        picker: &mut Picker,
    ) -> bool {
        if !parameter.optional {
            return true;
        }
        if !parameter.named && so_far.arguments.contains(&Argument::Omitted) {
            return false;
        }

        let giving = 2 * self.learnt_weight(id, Choice::Give);
        let omitting = if self.mixes_types { 2 } else { 4 } * self.learnt_weight(id, Choice::Omit);
        weighted(picker, &[giving, omitting]) == Some(0)
    }

    /// An argument for a parameter, with the type that it was made as. It tries one candidate
    /// type after another, until it has a value.
    fn choose_argument(
        &mut self,
        id: ParameterId,
        declared: &ValueType,
        picker: &mut Picker,
        objects: ObjectSource,
    ) -> Option<(ValueType, Argument)> {
        let mut types = Vec::new();
        let mut weights = Vec::new();
        for Candidate { r#type, mut weight } in self.candidates(declared) {
            let closed = self.close(&r#type, picker);
            if self.language_coerces && declared.expects(&closed) {
                weight *= PREFERENCE_FOR_EXPECTED;
            }
            if declared.is_open() {
                weight *= self.learnt_weight(id, Choice::Guess(closed.clone()));
            }
            types.push(closed);
            weights.push(weight);
        }

        let mut next = weighted(picker, &weights);
        while let Some(index) = next {
            let value = self.earlier_or_new_value(&types[index], picker, objects);
            weights[index] = 0;
            next = weighted(picker, &weights);

            if let Some(value) = value {
                let r#type = types.swap_remove(index);
                // A guess or a first argument may be a key, which a later call can look up.
                let may_be_key = declared.is_open() || id.position == 0;
                if may_be_key && !r#type.holds_objects() && value != Argument::Null {
                    self.earlier_arguments.push((r#type.clone(), value.clone()));
                }
                return Some((r#type, value));
            }
        }
        None
    }

    fn earlier_or_new_value(
        &self,
        wanted: &ValueType,
        picker: &mut Picker,
        objects: ObjectSource,
    ) -> Option<Argument> {
        let of_type = self.earlier_arguments.iter().filter(|(r#type, _)| r#type == wanted);
        let earlier: Vec<&Argument> = of_type.map(|(_, argument)| argument).collect();
        match picker.one_of(&earlier) {
            Some(&argument) if picker.one_in(4) => Some(argument.clone()),
            _ => self.value(wanted, picker, objects),
        }
    }

    /// The types to try for a parameter. They may still have open parts.
    fn candidates(&self, declared: &ValueType) -> Vec<Candidate> {
        match declared {
            ValueType::Any { likely } => self.guesses(likely),
            ValueType::One { of: alternatives } => alternatives
                .iter()
                .flat_map(|alternative| self.candidates_of_alternative(alternative))
                .collect(),
            _ => vec![Candidate { r#type: declared.clone(), weight: 1 }],
        }
    }

    /// The candidates of one alternative, scaled to about the same total as those of any other.
    fn candidates_of_alternative(&self, alternative: &ValueType) -> Vec<Candidate> {
        if *alternative == ValueType::Null {
            return vec![Candidate { r#type: ValueType::Null, weight: WEIGHT_OF_NULL_ALTERNATIVE }];
        }
        let mut candidates = self.candidates(alternative);
        let total: usize = candidates.iter().map(|candidate| candidate.weight).sum();
        for candidate in &mut candidates {
            candidate.weight = (WEIGHT_OF_ALTERNATIVE * candidate.weight).div_ceil(total);
        }
        candidates
    }

    /// The candidates for a parameter of which nothing is declared.
    fn guesses(&self, likely: &[ValueType]) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        let mut add = |r#type, weight| candidates.push(Candidate { r#type, weight });

        for r#type in likely {
            let share = WEIGHT_OF_ALL_LIKELY / likely.len() + LEAST_WEIGHT_OF_LIKELY;
            add(
                r#type.clone(),
                if *r#type == ValueType::Null { WEIGHT_OF_LIKELY_NULL } else { share },
            );
        }
        add(self.usual_guess.clone(), WEIGHT_OF_USUAL_GUESS);

        let any = || Box::new(ValueType::ANY);
        let pair = ValueType::Tuple { items: vec![ValueType::ANY; 2] };
        let common = [
            ValueType::INTEGER,
            ValueType::String,
            ValueType::List { item: any() },
            ValueType::Object { r#type: CLASS },
        ];
        let rare = [
            ValueType::Float,
            ValueType::Boolean,
            ValueType::Null,
            ValueType::Bytes,
            ValueType::List { item: Box::new(pair.clone()) },
            pair,
            ValueType::Map { key: any(), value: any() },
            // The order of a set of strings may differ from one run to the next.
            ValueType::Set { item: Box::new(ValueType::INTEGER) },
        ];

        let rare_weight = if self.mixes_types { 4 } else { 1 };
        for r#type in common {
            add(r#type, 2 * rare_weight);
        }
        for r#type in rare {
            add(r#type, rare_weight);
        }
        for &position in &self.types_with_constants {
            add(ValueType::Object { r#type: position }, rare_weight);
        }
        candidates
    }

    /// The type with a particular one, mostly the usual guess, in each place that is open.
    fn close(&self, open: &ValueType, picker: &mut Picker) -> ValueType {
        let mut close_part = |part: &ValueType| self.close(part, picker);
        match open {
            ValueType::List { item } => ValueType::List { item: Box::new(close_part(item)) },
            ValueType::Set { item } => ValueType::Set { item: Box::new(close_part(item)) },
            ValueType::Map { key, value } => ValueType::Map {
                key: Box::new(close_part(key)),
                value: Box::new(close_part(value)),
            },
            ValueType::Tuple { items } => {
                ValueType::Tuple { items: items.iter().map(close_part).collect() }
            }
            ValueType::One { of } => ValueType::One { of: of.iter().map(close_part).collect() },
            ValueType::Any { .. } if self.mixes_types && picker.one_in(3) => {
                any_of(picker, &[ValueType::INTEGER, ValueType::String])
            }
            ValueType::Any { .. } => self.usual_guess.clone(),
            _ => open.clone(),
        }
    }

    /// A new value of a closed type. `None` if it needs an object that cannot be had.
    fn value(
        &self,
        r#type: &ValueType,
        picker: &mut Picker,
        objects: ObjectSource,
    ) -> Option<Argument> {
        Some(match r#type {
            ValueType::Integer { min, max } => {
                let number = self.values.integer(picker);
                Argument::Integer(number.max(min.unwrap_or(i64::MIN)).min(max.unwrap_or(i64::MAX)))
            }
            ValueType::Float => self.values.float(picker),
            ValueType::Boolean => Argument::Boolean(picker.one_in(2)),
            ValueType::String => Argument::Text(self.values.text(picker)),
            ValueType::Character => {
                let character = self.values.text(picker).chars().find(char::is_ascii);
                Argument::Text(character.unwrap_or('a').into())
            }
            ValueType::Bytes => Argument::Bytes(self.values.text(picker)),
            ValueType::Null | ValueType::Any { .. } => Argument::Null,
            ValueType::Slice => self.slice(picker),
            ValueType::List { item } => Argument::List(self.items(item, picker, objects)),
            ValueType::Set { item } => {
                Argument::Set(distinct_by(self.items(item, picker, objects), |item| item))
            }
            ValueType::Map { key, value } => {
                let pair = ValueType::Tuple { items: vec![(**key).clone(), (**value).clone()] };
                let pairs = self.items(&pair, picker, objects);
                Argument::Map(distinct_by(pairs, |pair| &pair.parts()[0]))
            }
            ValueType::Tuple { items } => {
                let components = items.iter().map(|item| self.value(item, picker, objects));
                Argument::Tuple(components.collect::<Option<_>>()?)
            }
            ValueType::Object { r#type } => objects(*r#type, picker)?,
            ValueType::One { of: alternatives } => {
                // This is inside a collection, where a null would only be refused.
                let non_null: Vec<&ValueType> = alternatives
                    .iter()
                    .filter(|&alternative| *alternative != ValueType::Null)
                    .collect();
                self.value(picker.one_of(&non_null)?, picker, objects)?
            }
        })
    }

    /// A few values of one type. They end early if an object cannot be had.
    fn items(&self, item: &ValueType, picker: &mut Picker, objects: ObjectSource) -> Vec<Argument> {
        let count = any_of(picker, &ITEM_COUNTS);
        (0..count).map_while(|_| self.value(item, picker, objects)).collect()
    }

    fn slice(&self, picker: &mut Picker) -> Argument {
        let mut integer_or_null = |odds_of_null| {
            if picker.one_in(odds_of_null) {
                Argument::Null
            } else {
                Argument::Integer(self.values.integer(picker))
            }
        };
        let start = integer_or_null(4);
        let stop = integer_or_null(4);
        let step = integer_or_null(2);

        // Most slices in real code have no step.
        let step = if picker.one_in(2) { Argument::Null } else { step };
        Argument::Slice(vec![start, stop, step])
    }
}

/// The first item with each key.
fn distinct_by(items: Vec<Argument>, key: fn(&Argument) -> &Argument) -> Vec<Argument> {
    let mut distinct: Vec<Argument> = Vec::new();
    for item in items {
        if distinct.iter().all(|earlier| key(earlier) != key(&item)) {
            distinct.push(item);
        }
    }
    distinct
}
