//! The contracts between objects. They need objects that are equal, or nearly so, but were not built alike, which
//! chance seldom gives. So a sequence is compared with its relatives: the same calls in another order, with one left
//! out or made twice, or with a value changed a little.

use crate::call::{append, around, only};
use crate::contract::Rule;
use crate::explorer::Explorer;
use crate::stage::Tried;
use crate::survey::CLASS;
use crate::{Argument, Call, Protocol, Reply};

const MEMBERS: usize = 4;
/// Calls that build one.
const LONGEST: usize = 12;

/// Calls, and the slot of the object that they build.
type Member = (Vec<Call>, usize);

impl Explorer<'_, '_> {
    fn member(&mut self) -> Option<Member> {
        let sequence = self.earlier()?;
        let slots = Vec::from_iter(
            sequence.objects.iter().filter(|own| own.r#type == CLASS).map(|own| own.slot),
        );
        let slot = *self.picker.one_of(&slots)?;
        let length = sequence.calls.len().min(slot + 1 + self.picker.below(LONGEST));
        let (calls, positions) = around(&sequence.calls[..length], slot);
        (calls.len() <= LONGEST && calls.iter().all(|call| self.may_call(call.operation)))
            .then_some((calls, positions[slot]?))
    }

    fn relative(&mut self, (calls, slot): &Member) -> Option<Member> {
        let (mut calls, at) = (calls.clone(), self.picker.below(calls.len()));
        let is_used = |calls: &[Call], at: usize| {
            at == *slot || calls.iter().any(|call| call.slots().any(|own| own == at))
        };
        let free = Vec::from_iter((*slot + 1..calls.len()).filter(|&at| !is_used(&calls, at)));
        match (self.picker.below(6), self.picker.one_of(&free)) {
            (0 | 1, Some(&first)) if free.len() > 1 => {
                let unlike =
                    Vec::from_iter(free.iter().copied().filter(|&own| calls[own] != calls[first]));
                let second = *self.picker.one_of(&unlike)?;
                calls.swap(first, second);
                calls
                    .iter()
                    .enumerate()
                    .all(|(at, call)| call.slots().all(|own| own < at))
                    .then_some(())?;
            }
            (2, Some(&dropped)) => calls = only(&calls, |at| at != dropped).0,
            (3, Some(&repeated)) => calls.push(calls[repeated].clone()),
            (4, _) => calls[at].change(&mut |value| {
                if let Argument::List(items) | Argument::Set(items) | Argument::Map(items) = value {
                    items.reverse();
                }
            }),
            _ => {
                let (values, picker) = (&self.chooser.values, &mut self.picker);
                // All of them doubled are the same fraction.
                let (is_scaled, chosen) =
                    (picker.one_in(6), picker.below(calls[at].leaves().len().max(1)));
                let mut turn = 0;
                calls[at].change(&mut |value| {
                    match value {
                        Argument::Integer(own) if is_scaled && own.abs() < 1_000 => *own *= 2,
                        _ if turn == chosen && !is_scaled => *value = values.near(value, picker),
                        _ => {}
                    }
                    turn += usize::from(value.parts().is_empty());
                });
            }
        }
        Some((calls, *slot))
    }

    fn members(&mut self) -> Option<Vec<Member>> {
        let mut members = vec![self.member()?];
        while members.len() < MEMBERS {
            let last = members[members.len() - 1].clone();
            let next = match (&members[..], self.picker.below(8)) {
                (_, 0) => self.member(),
                ([.., before, _], 1..=3) => Some((further(&before.0, &last.0), last.1)),
                (_, 4) => self.relative(&members[0]),
                _ => self.relative(&last),
            };
            members.push(next.unwrap_or(last));
        }
        Some(members)
    }

    /// Builds a few related objects, and compares each with each. Returns whether it has.
    pub fn compare_objects(&mut self) -> Tried<bool> {
        let first =
            |protocol| self.playing(protocol).first().map(|&operation| (protocol, operation));
        let all = |protocol| {
            self.playing(protocol).into_iter().map(move |operation| (protocol, operation))
        };
        let relations: Vec<_> =
            [Protocol::Equals, Protocol::Less, Protocol::AtMost, Protocol::Compare]
                .into_iter()
                .flat_map(all)
                .collect();
        let hash = first(Protocol::Hash).filter(|_| first(Protocol::Equals).is_some());
        let Some(members) = (!relations.is_empty()).then(|| self.members()).flatten() else {
            return Ok(false);
        };
        let mut built = Vec::new();
        let slots: Vec<usize> =
            members.iter().map(|(calls, slot)| append(&mut built, calls) + slot).collect();
        let pairs = || {
            slots.iter().flat_map(|&a| slots.iter().filter(move |&&b| b != a).map(move |&b| (a, b)))
        };
        let mut asked: Vec<Call> = relations
            .iter()
            .flat_map(|&(_, own)| pairs().map(move |(a, b)| Call::on(own, a, &[b])))
            .collect();
        asked.extend(
            hash.iter()
                .flat_map(|&(_, own)| slots.iter().map(move |&slot| Call::on(own, slot, &[]))),
        );
        if !self.affords(built.len() + asked.len()) {
            return Ok(false);
        }
        let played = self.stage.play(0, &[&built[..], &asked].concat(), &[])?;
        let (made, replies) = played.replies.split_at(built.len());
        for (call, reply) in built.iter().chain(&asked).zip(&played.replies) {
            self.usage[call.operation].stalls += usize::from(reply.is_fatal());
        }
        let (sound, positions) = only(&built, |at| made[at].view().is_some());
        let mut checks: Vec<(Rule, Vec<Call>)> = Vec::new();
        let equal = |a, b| {
            relations
                .first()
                .filter(|(own, _)| *own == Protocol::Equals)
                .map(|&(_, own)| Call::on(own, a, &[b]))
        };
        for (a, b) in pairs() {
            let mut add = |rule, calls: &[Option<Call>]| {
                checks
                    .extend(calls.iter().cloned().collect::<Option<_>>().map(|calls| (rule, calls)))
            };
            let hashed = |slot| hash.map(|(_, own)| Call::on(own, slot, &[]));
            add(Rule::Symmetric, &[equal(a, b), equal(b, a)]);
            add(Rule::EqualHash, &[equal(a, b), hashed(a), hashed(b)]);
            slots
                .iter()
                .filter(|&&c| c != a && c != b)
                .for_each(|&c| add(Rule::Transitive, &[equal(a, b), equal(b, c), equal(a, c)]));
            for &(order, own) in relations.iter().filter(|(own, _)| *own != Protocol::Equals) {
                let [there, back] = [(a, b), (b, a)].map(|(a, b)| Some(Call::on(own, a, &[b])));
                add(Rule::OrderOfEqual(order), &[equal(a, b), there.clone()]);
                match order {
                    Protocol::AtMost => add(Rule::BothAtMost, &[equal(a, b), there, back]),
                    _ => add(Rule::Antisymmetric(order), &[there, back]),
                }
            }
        }
        for (rule, calls) in checks {
            let own: Vec<&Reply> = calls
                .iter()
                .filter_map(|call| Some(&replies[asked.iter().position(|own| own == call)?]))
                .collect();
            if rule.is_broken_by(&own)
                && calls.iter().flat_map(Call::slots).all(|slot| positions[slot].is_some())
            {
                let calls = Vec::from_iter(
                    calls
                        .iter()
                        .map(|call| call.renumbered(|slot| positions[slot].unwrap_or_default())),
                );
                self.suspect(rule, &sound, &calls, own[own.len() - 1])?;
            }
        }
        Ok(true)
    }
}

/// The same step again in each number that differs between two sequences. A tolerance makes neighbours equal, but
/// not the neighbours of those.
fn further(before: &[Call], last: &[Call]) -> Vec<Call> {
    let mut next = last.to_vec();
    for (call, earlier) in next.iter_mut().zip(before) {
        for pair in call.arguments.iter_mut().zip(&earlier.arguments) {
            match pair {
                (Argument::Integer(own), Argument::Integer(earlier))
                    if (*own - earlier).abs() < 100 =>
                {
                    *own += *own - earlier
                }
                (Argument::Float(own), Argument::Float(earlier)) => {
                    *own = (2.0 * f64::from_bits(*own) - f64::from_bits(*earlier)).to_bits()
                }
                _ => {}
            }
        }
    }
    next
}
