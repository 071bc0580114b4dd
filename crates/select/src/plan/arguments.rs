//! Arguments for one more call from a known state: new values, values that the test has used or the state holds,
//! values beside those, and values on a boundary.

use pertinent_semantics::symbolic::{Bounds, Store, Sym, explore};
use pertinent_semantics::{Call, Mark, Outcome, Palette, Run, Situation};
use pertinent_spec::{MethodId, MethodKind, ObjectId, Role, Shape, SortId, Spec, Value};
use pertinent_syntax::Span;

use super::Planner;

/// Calls that are searched for values to use again.
const MEMORY: usize = 12;
/// Parts of a value that are looked at.
const PARTS: usize = 300;
/// Items to which a string or a list is stretched, so that its length meets a comparison.
const STRETCHED: i128 = 1_100;
/// Parts of a value that is used again. A method that appends would otherwise double its list with each call.
const REUSED: usize = 80;

pub(super) type OpenCall = Call<Option<Value>>;

/// How one test picks its values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub creation: Palette,
    /// For the first parameter, which is often a key or a position, and for the others.
    pub first: Palette,
    pub others: Palette,
    /// In how many cases out of 8 a value is one that the test or the state has already.
    pub reuse: usize,
    /// A collection has fewer items than this.
    pub items: usize,
}

impl Default for Style {
    fn default() -> Self {
        Style {
            creation: Palette::Varied,
            first: Palette::Varied,
            others: Palette::Varied,
            reuse: 3,
            items: 4,
        }
    }
}

/// Visits the values of a sort within a value, and the length of each chain that has no other around it.
fn parts<'v>(
    spec: &Spec,
    own: SortId,
    value: &'v Value,
    sort: SortId,
    found: &mut Vec<&'v Value>,
    lengths: &mut Vec<usize>,
) {
    if own == sort {
        found.extend((!value.holds_objects()).then_some(value));
    } else if let Shape::Chain(chain) = spec.sorts[own].shape {
        let (mut rest, mut length) = (value, 0);
        while let Some((_, arguments)) =
            rest.as_construction().filter(|(_, own)| !own.is_empty() && length < PARTS)
        {
            let item;
            (item, rest) = chain.split(arguments);
            for (&own, part) in spec.item_sorts(chain).iter().zip(item) {
                parts(spec, own, part, sort, found, &mut Vec::new());
            }
            length += 1;
        }
        lengths.push(length);
    } else if let Some((generator, arguments)) =
        value.as_construction().filter(|_| found.len() < PARTS)
    {
        for (&own, part) in spec.functions[generator].arguments.iter().zip(arguments) {
            pertinent_spec::deep(|| parts(spec, own, part, sort, found, lengths));
        }
    }
}

/// The comparisons of a probed call, each with its two sides, in the order that they were made.
pub(super) fn comparisons(probed: &Outcome) -> impl Iterator<Item = (Span, (i128, i128))> {
    probed.attempts.iter().flat_map(|attempt| &attempt.marks).filter_map(|mark| match mark {
        Mark::Compared { site, left, right, .. } => {
            Some((*site, left.as_i128().zip(right.as_i128())?))
        }
        _ => None,
    })
}

impl<'m> Planner<'m, '_> {
    /// Values of a sort that the last calls have passed or received, the latest first. Parts of values count too.
    pub(super) fn recent<'d>(
        &self,
        draft: &'d Situation,
        sort: SortId,
        most: usize,
    ) -> Vec<&'d Value> {
        let (spec, mut found) = (self.model.spec, Vec::new());
        for (call, _) in draft.calls.iter().rev().take(MEMORY * most) {
            let sorts = &spec.methods[call.method].parameters;
            let inputs = if sorts.len() > 1 { sorts.len() } else { self.model.inputs(call.method) };
            for (value, &own) in call.arguments.iter().zip(sorts).take(inputs) {
                parts(spec, own, value, sort, &mut found, &mut Vec::new());
            }
            if found.len() >= most {
                break;
            }
        }
        found
    }

    /// A value of a sort that the state holds or, for a number, a position in one of its collections.
    fn held(&mut self, draft: &Situation, sort: SortId) -> Option<Value> {
        let (spec, mut found, mut lengths) = (self.model.spec, Vec::new(), Vec::new());
        for token in draft.state.tokens().iter().take(PARTS) {
            parts(
                spec,
                spec.places[token.place].sort,
                &token.value,
                sort,
                &mut found,
                &mut lengths,
            );
        }
        let counts = matches!(spec.sorts[sort].role, None | Some(Role::Integer))
            && spec.sorts[sort].is_numeric();
        let length = self
            .picker
            .one_of(&lengths)
            .filter(|_| counts && (found.is_empty() || self.picker.one_in(3)));
        let Some(&length) = length else { return self.picker.one_of(&found).copied().cloned() };
        let (inside, length) = (self.picker.below(length + 1) as i64, length as i64);
        let positions = [inside, inside, inside, length - 1, length, -inside, -length];
        self.picker.one_of(&positions).copied().map(Value::Small)
    }

    /// A value that differs from another by as little as it can.
    fn beside(&mut self, sort: SortId, value: Value) -> Value {
        let (model, up) = (self.model, self.picker.one_in(2));
        if let Some(number) = value.as_i128() {
            return Value::number(
                number.saturating_add(if up { 1 } else { -1 } * model.step(sort)),
            );
        }
        let own = &model.spec.sorts[sort];
        let (Shape::Chain(chain), Some(Role::Text)) = (own.shape, own.role) else { return value };
        let mut letters: Vec<Vec<Value>> =
            chain.items(&value).into_iter().map(<[Value]>::to_vec).collect();
        match letters
            .last()
            .and_then(|last| last[0].as_i128())
            .and_then(|last| u8::try_from(last).ok())
        {
            Some(last) if last.is_ascii_lowercase() && self.picker.one_in(3) => {
                letters.pop();
                letters.push(vec![Value::Small(last.to_ascii_uppercase().into())]);
            }
            Some(_) if !up => drop(letters.pop()),
            _ => letters.push(vec![Value::Small(b'a'.into())]),
        }
        chain.fold(letters, Value::construct)
    }

    /// Now and then, the first argument of a late call of a mutator that has others too. To overwrite an entry is a
    /// case of its own in most programs, though seldom in a specification.
    pub(super) fn key_to_write_again(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        method: MethodId,
    ) -> Option<Value> {
        if self.style.reuse == 0
            || self.model.inputs(method) < 2
            || self.observes(method)
            || !self.picker.one_in(3)
        {
            return None;
        }
        let late = draft.calls.iter().rev().take(2 * MEMORY);
        let mut alike =
            late.filter(|(call, fires)| *fires && (call.object, call.method) == (object, method));
        let keys =
            [alike.next(), alike.next()].map(|found| found.map(|(call, _)| &call.arguments[0]));
        keys[self.picker.below(2)].or(keys[0]).filter(|key| !key.holds_objects()).cloned()
    }

    fn any_argument(&mut self, draft: &Situation, method: MethodId, at: usize) -> Option<Value> {
        if at == 0 && self.key.is_some() {
            return self.key.take();
        }
        let (model, style) = (self.model, self.style);
        let (sort, creates) = (
            model.spec.methods[method].parameters[at],
            model.spec.methods[method].kind == MethodKind::Creation,
        );
        let range = model.parameter_range(method, at);
        if !creates && self.picker.below(8) < style.reuse {
            let known = if self.picker.one_in(3) {
                self.picker.one_of(&self.recent(draft, sort, 3)).copied().cloned()
            } else {
                self.held(draft, sort)
            };
            let known = known
                .map(|value| if self.picker.one_in(5) { self.beside(sort, value) } else { value });
            let fits = |number: i128| {
                range.contains(number)
                    && number % model.step(sort) == 0
                    && (!self.picker.cautious || number.abs() <= super::MODEST)
            };
            if let Some(known) =
                known.filter(|own| own.as_i128().map_or_else(|| own.is_smaller_than(REUSED), fits))
            {
                return Some(known);
            }
        }
        self.picker.palette = match at {
            _ if creates => style.creation,
            0 => style.first,
            _ => style.others,
        };
        let value = if model.spec.sorts[sort].is_numeric() {
            let small = self.picker.one_in(3);
            Some(self.picker.number_of(model, sort, range, small))
        } else {
            let size = self.picker.below(if model.spec.sorts[sort].role == Some(Role::Text) {
                4
            } else {
                style.items
            });
            self.picker.value(model, sort, size, &draft.named)
        };
        self.picker.palette = Palette::Varied;
        value
    }

    /// A call with plausible inputs, chosen without a look at the axioms.
    pub(super) fn guess(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        method: MethodId,
    ) -> Option<OpenCall> {
        let (inputs, count) =
            (self.model.inputs(method), self.model.spec.methods[method].parameters.len());
        let argument = |at| {
            if at < inputs { self.any_argument(draft, method, at).map(Some) } else { Some(None) }
        };
        Some(Call { object, method, arguments: (0..count).map(argument).collect::<Option<_>>()? })
    }

    /// After a guess that came to nothing: one with known values alone, or with new ones alone.
    pub(super) fn guess_again(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        method: MethodId,
    ) -> Option<OpenCall> {
        let usual =
            std::mem::replace(&mut self.style.reuse, if self.picker.one_in(4) { 0 } else { 8 });
        let call = self.guess(draft, object, method);
        self.style.reuse = usual;
        call
    }

    /// The call with one number moved so that a comparison is likely to have its sides `offset` steps apart.
    pub(super) fn aimed(
        &mut self,
        call: &OpenCall,
        (left, right): (i128, i128),
        offset: i128,
    ) -> Option<OpenCall> {
        let numbers = call
            .arguments
            .iter()
            .enumerate()
            .filter_map(|(at, value)| Some((at, value.as_ref()?.as_i128()?)));
        let mut numbers: Vec<(usize, i128)> = numbers.collect();
        if numbers.iter().any(|&(_, number)| number == left || number == right)
            && !self.picker.one_in(4)
        {
            numbers.retain(|&(_, number)| number == left || number == right);
        }
        let &(at, number) = self.picker.one_of(&numbers)?;
        let step = self.model.step(self.model.spec.methods[call.method].parameters[at]);
        let distance = (left.checked_sub(right)? / step).checked_sub(offset)?.checked_mul(step)?;
        // The argument is on the side of the comparison that it equals, or else on either.
        let is_right = if (number == left) != (number == right) {
            number == right
        } else {
            self.picker.one_in(3)
        };
        let moved =
            if is_right { number.checked_add(distance) } else { number.checked_sub(distance) }?;
        let fits = self.model.parameter_range(call.method, at).contains(moved)
            && (!self.picker.cautious || moved.abs() <= super::MODEST);
        let is_character =
            self.model.spec.sorts[self.model.spec.methods[call.method].parameters[at]].role
                == Some(Role::Character);
        (fits && !is_character).then(|| {
            call.map(
                |other, value| if other == at { Some(Value::number(moved)) } else { value.clone() },
            )
        })
    }

    /// The call with a string or a list cut or stretched, if its length is one side of a comparison, so that the sides
    /// are `offset` apart.
    pub(super) fn resized(
        &mut self,
        draft: &Situation,
        call: &OpenCall,
        (left, right): (i128, i128),
        offset: i128,
    ) -> Option<OpenCall> {
        let (model, spec) = (self.model, self.model.spec);
        for (position, (argument, &sort)) in
            call.arguments.iter().zip(&spec.methods[call.method].parameters).enumerate()
        {
            let (Some(value), Shape::Chain(chain)) = (argument, spec.sorts[sort].shape) else {
                continue;
            };
            // The items of a set or a map must differ, so one cannot simply be added.
            if matches!(spec.sorts[sort].role, Some(Role::Set | Role::Map)) {
                continue;
            }
            let mut items: Vec<Vec<Value>> =
                chain.items(value).into_iter().map(<[Value]>::to_vec).collect();
            let wanted = match items.len() as i128 {
                length if length == left => right.checked_add(offset)?,
                length if length == right => left.checked_sub(offset)?,
                _ => continue,
            };
            if !(0..=STRETCHED).contains(&wanted) {
                continue;
            }
            for _ in 0..wanted {
                if (items.len() as i128) < wanted {
                    let more = self.picker.value(model, sort, 1, &draft.named)?;
                    items.extend(chain.items(&more).into_iter().map(<[Value]>::to_vec));
                }
            }
            items.truncate(wanted as usize);
            let mut resized = call.clone();
            resized.arguments[position] = Some(chain.fold(items, Value::construct));
            return Some(resized);
        }
        None
    }

    /// A call that the solver expects to fire.
    pub(super) fn solved(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        method: MethodId,
    ) -> Option<OpenCall> {
        let model = self.model;
        let state = draft.state.map(|value| Sym::Ground(value.clone()));
        let tried = explore(
            model,
            &Store::default(),
            Bounds { runs: 12, steps: 20_000, narrowing: 4 },
            |engine| {
                engine.domain.objects.clone_from(&draft.named);
                let call = Call {
                    object,
                    method,
                    arguments: engine.fresh_inputs(method, model.inputs(method))?,
                };
                let outcome = engine.step(&state, &call)?;
                engine.require(outcome.admissible && !outcome.firings.is_empty()).map(|()| call)
            },
        );
        self.lessons.solving += tried.work;
        let leaf = self.picker.one_of(&tried.leaves)?;
        let inputs: Vec<Sym> = leaf.value.arguments.iter().flatten().cloned().collect();
        let mut values =
            leaf.store.ground(model, &inputs, &mut self.picker, &draft.named)?.into_iter();
        Some(leaf.value.map(|_, _| values.next()))
    }

    /// Adds up to `most` refused calls for each result of a call, with a wrong value in that place.
    pub(super) fn wrong_results(
        &mut self,
        draft: &mut Situation,
        call: &OpenCall,
        right: &[Value],
        most: usize,
    ) -> Run<()> {
        let (model, parameters) = (self.model, &self.model.spec.methods[call.method].parameters);
        if right.iter().any(|value| {
            value
                .objects()
                .iter()
                .any(|&object| !draft.named.iter().any(|&(named, _)| named == object))
        }) {
            return Ok(());
        }
        for at in model.inputs(call.method)..parameters.len() {
            let range = model.parameter_range(call.method, at);
            let step = model.step(parameters[at]);
            let beside = right[at]
                .as_i128()
                .into_iter()
                .flat_map(|number| [number.saturating_sub(step), number.saturating_add(step)]);
            let mut wrong: Vec<Value> =
                beside.filter(|&number| range.contains(number)).map(Value::number).collect();
            wrong.extend((0..2).filter_map(|_| self.any_argument(draft, call.method, at)));
            if most == 1 && !wrong.is_empty() {
                wrong = vec![wrong.swap_remove(self.picker.below(wrong.len()))];
            }
            wrong.dedup();
            for value in wrong.into_iter().filter(|value| *value != right[at]).take(most) {
                let changed = call.map(|other, _| match other.cmp(&at) {
                    std::cmp::Ordering::Less => Some(right[other].clone()),
                    std::cmp::Ordering::Equal => Some(value.clone()),
                    std::cmp::Ordering::Greater => None,
                });
                let outcome = self.answer(draft, &changed, false)?;
                if outcome.is_some_and(|outcome| {
                    outcome.admissible && outcome.complete && outcome.firings.is_empty()
                }) {
                    draft.add_refusal(
                        self.model,
                        &changed,
                        right.iter().cloned().map(Some).collect(),
                        &mut self.picker,
                    )?;
                }
            }
        }
        Ok(())
    }
}
