//! Chooses the arguments of a call. Where no type is declared it guesses, and learns from the exceptions which
//! guesses fit.

use pertinent_semantics::Picker;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::survey::CLASS;
use crate::values::Values;
use crate::{Argument, Call, Survey, Type};

/// How often a choice was tried, and how often no wrong type came of it.
#[derive(Clone, Copy, Default)]
struct Record {
    tries: usize,
    fits: usize,
}

impl Record {
    /// From 1 to 1,024. It falls fast, since a wrong type fails every time.
    fn promise(self) -> usize {
        let rate = 32 * (self.fits + 1) / (self.tries + 1);
        (rate * rate).clamp(1, 1_024)
    }
}

/// A choice for one parameter of one operation: a type, to give any value, or to give none.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Choice {
    Guess(Type),
    Given(bool),
}

/// Finds or makes an object of a type, if it can.
pub(crate) type Objects<'o> = &'o mut dyn FnMut(usize, &mut Picker) -> Option<Argument>;

pub(crate) struct Chooser {
    pub values: Values,
    records: FxHashMap<(usize, usize, Choice), Record>,
    /// What is mostly guessed in this sequence, so that the items of one container can be compared.
    flavour: Type,
    /// Whole arguments of this sequence, by their types.
    earlier: Vec<(Type, Argument)>,
    /// Other guesses are common too.
    is_wild: bool,
    /// The operations that have been called with no wrong type.
    fitted: FxHashSet<usize>,
    /// The call in hand goes by the records. Now and then one does not, since a failure blames all of its guesses.
    is_learned: bool,
    /// Nothing is judged after a guess with no reason, so few are made.
    is_wary: bool,
    /// The types whose values need no call.
    constant: Vec<usize>,
}

pub(crate) fn weighted(picker: &mut Picker, weights: &[usize]) -> Option<usize> {
    let total = Some(weights.iter().sum()).filter(|&total| total > 0)?;
    let mut left = picker.below(total);
    weights.iter().position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none())
}

impl Chooser {
    pub fn new(survey: &Survey) -> Self {
        let constant =
            (1..survey.types.len()).filter(|&at| !survey.types[at].constants.is_empty()).collect();
        Chooser {
            values: Values::new(survey),
            records: FxHashMap::default(),
            flavour: Type::INTEGER,
            is_wild: false,
            earlier: Vec::new(),
            fitted: FxHashSet::default(),
            is_learned: false,
            is_wary: survey.coerces,
            constant,
        }
    }

    /// Takes up the manner of some calls, or a new one.
    pub fn begin(&mut self, calls: &[Call], picker: &mut Picker) {
        let mut guesses = calls.iter().rev().flat_map(|call| &call.guesses).map(|(_, own)| own);
        let earlier = guesses
            .find(|own| matches!(own, Type::Integer { .. } | Type::String))
            .filter(|_| !picker.one_in(4));
        let fresh = [Type::INTEGER, Type::String, Type::Float]
            [weighted(picker, &[6, 4, 1]).unwrap_or(0)]
        .clone();
        (self.flavour, self.is_wild) = (earlier.cloned().unwrap_or(fresh), picker.one_in(3));
        if self.is_wary && !picker.one_in(8) {
            (self.flavour, self.is_wild) = (Type::INTEGER, false);
        }
        self.values.spread = [3, 4, 4, 6, 10, 40][picker.below(6)];
        self.values.seen.clear();
        let guessed = calls.iter().flat_map(|call| {
            call.guesses.iter().map(|(at, of)| (of.clone(), call.arguments[*at].clone()))
        });
        self.earlier = guessed.filter(|(of, _)| !of.holds_objects()).collect();
        calls.iter().flat_map(Call::leaves).for_each(|leaf| self.values.remember(leaf));
    }

    fn promise(&self, (operation, parameter): (usize, usize), choice: Choice) -> usize {
        let record = self.records.get(&(operation, parameter, choice)).filter(|_| self.is_learned);
        record.copied().unwrap_or_default().promise()
    }

    pub fn has_fitted(&self, operation: usize) -> bool {
        self.fitted.contains(&operation)
    }

    /// Counts a call as so many that fit, or that do not.
    pub fn learn(&mut self, survey: &Survey, call: &Call, fits: bool, weight: usize) {
        self.fitted.extend(fits.then_some(call.operation));
        let parameters = survey.operations[call.operation].parameters.iter().enumerate();
        let is_given =
            |at: usize| call.arguments.get(at).is_some_and(|own| *own != Argument::Omitted);
        // One that follows an omitted one was not chosen at all.
        let chosen = parameters
            .filter(|&(at, own)| own.optional && (own.named || at <= call.arguments.len()));
        let choices = chosen.map(|(at, _)| (at, Choice::Given(is_given(at))));
        for (at, choice) in
            choices.chain(call.guesses.iter().map(|(at, own)| (*at, Choice::Guess(own.clone()))))
        {
            let record = self.records.entry((call.operation, at, choice)).or_default();
            (record.tries, record.fits) =
                (record.tries + weight, record.fits + weight * usize::from(fits));
        }
    }

    /// The types to try for a parameter, each with how likely it is at first.
    fn candidates(&self, declared: &Type) -> Vec<(Type, usize)> {
        let any = || Box::new(Type::ANY);
        let Type::Any { likely } = declared else {
            let Type::One { of } = declared else { return vec![(declared.clone(), 1)] };
            return of
                .iter()
                .flat_map(
                    |own| if *own == Type::Null { vec![(Type::Null, 2)] } else { self.shared(own) },
                )
                .collect();
        };
        let rare = if self.is_wild { 4 } else { 1 };
        let pair = Type::Tuple { items: vec![Type::ANY; 2] };
        let common = [
            Type::INTEGER,
            Type::String,
            Type::List { item: any() },
            Type::Object { r#type: CLASS },
        ];
        let others = [
            Type::Float,
            Type::Boolean,
            Type::Null,
            Type::Bytes,
            Type::List { item: Box::new(pair.clone()) },
            pair,
            Type::Map { key: any(), value: any() },
            // The order of a set of strings may differ from one run to the next.
            Type::Set { item: Box::new(Type::INTEGER) },
        ];
        let constants = self.constant.iter().map(|&at| Type::Object { r#type: at });
        let likely = likely
            .iter()
            .map(|own| (own.clone(), if *own == Type::Null { 4 } else { 96 / likely.len() + 8 }));
        let mut all: Vec<_> = likely.chain([(self.flavour.clone(), 40)]).collect();
        all.extend(
            common
                .map(|own| (own, 2 * rare))
                .into_iter()
                .chain(others.into_iter().chain(constants).map(|own| (own, rare))),
        );
        all
    }

    /// The candidates of one alternative, scaled to the same total as any other's.
    fn shared(&self, alternative: &Type) -> Vec<(Type, usize)> {
        let candidates = self.candidates(alternative);
        let total: usize = candidates.iter().map(|(_, weight)| weight).sum();
        candidates.into_iter().map(|(own, weight)| (own, (60 * weight).div_ceil(total))).collect()
    }

    /// The type with the flavour in each place that is open.
    fn closed(&self, open: &Type, picker: &mut Picker) -> Type {
        let mut part = |own: &Type| self.closed(own, picker);
        match open {
            Type::List { item } => Type::List { item: Box::new(part(item)) },
            Type::Set { item } => Type::Set { item: Box::new(part(item)) },
            Type::Map { key, value } => {
                Type::Map { key: Box::new(part(key)), value: Box::new(part(value)) }
            }
            Type::Tuple { items } => Type::Tuple { items: items.iter().map(part).collect() },
            Type::One { of } => Type::One { of: of.iter().map(part).collect() },
            Type::Any { .. } if self.is_wild && picker.one_in(3) => {
                [Type::INTEGER, Type::String][picker.below(2)].clone()
            }
            Type::Any { .. } => self.flavour.clone(),
            other => other.clone(),
        }
    }

    fn value(&self, of: &Type, picker: &mut Picker, objects: Objects) -> Option<Argument> {
        let mut several = |item: &Type, picker: &mut Picker| {
            let count = [0, 1, 1, 2, 2, 2, 3, 3, 4, 6, 12][picker.below(11)];
            (0..count).map_while(|_| self.value(item, picker, objects)).collect::<Vec<_>>()
        };
        let distinct = |mut items: Vec<Argument>, key: fn(&Argument) -> &Argument| {
            let mut seen = Vec::new();
            items.retain(|item| {
                !seen.contains(key(item)) && {
                    seen.push(key(item).clone());
                    true
                }
            });
            items
        };
        Some(match of {
            Type::Integer { min, max } => Argument::Integer(
                self.values
                    .integer(picker)
                    .max(min.unwrap_or(i64::MIN))
                    .min(max.unwrap_or(i64::MAX)),
            ),
            Type::Float => self.values.float(picker),
            Type::Boolean => Argument::Boolean(picker.one_in(2)),
            Type::String => Argument::Text(self.values.text(picker)),
            Type::Character => Argument::Text(
                self.values.text(picker).chars().find(char::is_ascii).unwrap_or('a').into(),
            ),
            Type::Bytes => Argument::Bytes(self.values.text(picker)),
            Type::Null | Type::Any { .. } => Argument::Null,
            Type::Slice => {
                let mut end = |odds| {
                    if picker.one_in(odds) {
                        Argument::Null
                    } else {
                        Argument::Integer(self.values.integer(picker))
                    }
                };
                let mut ends = vec![end(4), end(4), end(2)];
                ends[2] = if picker.one_in(2) { Argument::Null } else { ends[2].clone() };
                Argument::Slice(ends)
            }
            Type::List { item } => Argument::List(several(item, picker)),
            Type::Set { item } => Argument::Set(distinct(several(item, picker), |item| item)),
            Type::Map { key, value } => {
                let pairs = several(
                    &Type::Tuple { items: vec![(**key).clone(), (**value).clone()] },
                    picker,
                );
                Argument::Map(distinct(pairs, |pair| &pair.parts()[0]))
            }
            Type::Tuple { items } => Argument::Tuple(
                items
                    .iter()
                    .map(|item| self.value(item, picker, objects))
                    .collect::<Option<_>>()?,
            ),
            Type::Object { r#type } => objects(*r#type, picker)?,
            // Inside a collection, "nothing" would only be refused.
            Type::One { of } => {
                let real: Vec<&Type> = of.iter().filter(|&own| *own != Type::Null).collect();
                self.value(picker.one_of(&real)?, picker, objects)?
            }
        })
    }

    /// `None` if it needs an object that cannot be had.
    pub fn call(
        &mut self,
        survey: &Survey,
        (operation, receiver): (usize, Option<usize>),
        picker: &mut Picker,
        objects: Objects,
    ) -> Option<Call> {
        self.is_learned = !picker.one_in(if self.has_fitted(operation) { 8 } else { 2 });
        let mut call = Call { operation, receiver, arguments: Vec::new(), guesses: Vec::new() };
        for (at, parameter) in survey.operations[operation].parameters.iter().enumerate() {
            let odds = [(true, 2), (false, if self.is_wild { 2 } else { 4 })]
                .map(|(is, weight)| weight * self.promise((operation, at), Choice::Given(is)));
            let can_follow = parameter.named || !call.arguments.contains(&Argument::Omitted);
            let is_given =
                !parameter.optional || (can_follow && weighted(picker, &odds) == Some(0));
            let candidates = if is_given { self.candidates(&parameter.r#type) } else { Vec::new() };
            let mut options: Vec<(Type, bool)> = Vec::new();
            let mut weights = Vec::new();
            for (candidate, weight) in candidates {
                let (closed, is_guess) =
                    (self.closed(&candidate, picker), parameter.r#type.is_open());
                let weight = if self.is_wary && parameter.r#type.expects(&closed) {
                    32 * weight
                } else {
                    weight
                };
                weights.push(
                    weight
                        * if is_guess {
                            self.promise((operation, at), Choice::Guess(closed.clone()))
                        } else {
                            1
                        },
                );
                options.push((closed, is_guess));
            }
            let mut value = None;
            while let Some(chosen) = weighted(picker, &weights).filter(|_| value.is_none()) {
                let (of, is_guess) = &options[chosen];
                // A key that an earlier call has had is the one that will be found.
                let earlier =
                    self.earlier.iter().filter(|(own, _)| own == of).map(|(_, value)| value);
                let earlier = picker
                    .one_of(&Vec::from_iter(earlier))
                    .filter(|_| picker.one_in(4))
                    .map(|&own| own.clone());
                (value, weights[chosen]) = (earlier.or_else(|| self.value(of, picker, objects)), 0);
                let is_plain = |own: &&Argument| {
                    !of.holds_objects() && !matches!(own, Argument::Null) && (*is_guess || at == 0)
                };
                self.earlier
                    .extend(value.as_ref().filter(is_plain).map(|own| (of.clone(), own.clone())));
                call.guesses.extend(
                    (value.is_some() && options[chosen].1).then(|| (at, options[chosen].0.clone())),
                );
            }
            call.arguments.push(value.or(parameter.optional.then_some(Argument::Omitted))?);
        }
        call.arguments.truncate(
            call.arguments
                .iter()
                .rposition(|own| *own != Argument::Omitted)
                .map_or(0, |last| last + 1),
        );
        call.leaves().into_iter().for_each(|leaf| self.values.remember(leaf));
        Some(call)
    }
}
