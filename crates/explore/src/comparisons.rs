//! Checks the contracts between objects: equality, hashes and order.
//!
//! They need objects that are equal, or nearly so, but were not built alike, which chance seldom
//! gives. So an object is compared with its *variants*, which are built by the same calls in
//! another order, with one left out or made twice, or with a value changed a little.

use pertinent_semantics::Picker;

use crate::call::{Argument, Subsequence, append};
use crate::contract::ContractRule;
use crate::explorer::Explorer;
use crate::values::near;
use crate::{CLASS, ContractRole, ExploredCall, ExploredReply, Fallible};

/// So many objects are compared, each with each. Transitivity needs three, and the number of calls
/// grows with the square.
const GROUP_SIZE: usize = 4;
/// The most calls that build one of them, since each comparison builds them all anew.
const LONGEST_RECIPE: usize = 12;

/// A sequence that builds an object of the class.
#[derive(Clone)]
struct Recipe {
    calls: Vec<ExploredCall>,
    /// The handle of that object.
    handle: usize,
}

/// The class's operations that relate objects, by their positions.
struct Relations {
    equalities: Vec<usize>,
    /// Each with the kind of order that it is.
    orders: Vec<(ContractRole, usize)>,
    /// A hash says nothing without an equality, so there is none then.
    hash: Option<usize>,
}

impl Relations {
    /// The calls that relate each object with each other one, and that hash each.
    fn questions(&self, objects: &[usize]) -> Vec<ExploredCall> {
        let orders = self.orders.iter().map(|(_, operation)| operation);
        let mut calls = Vec::new();
        for &relation in self.equalities.iter().chain(orders) {
            calls.extend(pairs(objects).map(|(a, b)| ExploredCall::on(relation, a, &[b])));
        }
        if let Some(hash) = self.hash {
            calls.extend(objects.iter().map(|&object| ExploredCall::on(hash, object, &[])));
        }
        calls
    }

    /// Each rule about two different objects, with its calls. All of those are among the questions.
    fn checks(
        &self,
        a: usize,
        b: usize,
        objects: &[usize],
    ) -> Vec<(ContractRule, Vec<ExploredCall>)> {
        let relate = |operation, left, right| ExploredCall::on(operation, left, &[right]);
        let equals = self.equalities.first().copied();
        let mut checks = Vec::new();

        if let Some(equals) = equals {
            let equal = |left, right| relate(equals, left, right);
            checks.push((ContractRule::Symmetric, vec![equal(a, b), equal(b, a)]));
            if let Some(hash) = self.hash {
                let hash_of = |object| ExploredCall::on(hash, object, &[]);
                checks.push((ContractRule::EqualHash, vec![equal(a, b), hash_of(a), hash_of(b)]));
            }
            for &c in objects.iter().filter(|&&c| c != a && c != b) {
                checks
                    .push((ContractRule::Transitive, vec![equal(a, b), equal(b, c), equal(a, c)]));
            }
        }

        for &(kind, order) in &self.orders {
            let (forth, back) = (relate(order, a, b), relate(order, b, a));
            let equal = equals.map(|equals| relate(equals, a, b));
            if let Some(equal) = &equal {
                checks.push((ContractRule::OrderOfEqual(kind), vec![equal.clone(), forth.clone()]));
            }
            if kind != ContractRole::AtMost {
                checks.push((ContractRule::Antisymmetric(kind), vec![forth, back]));
            } else if let Some(equal) = equal {
                checks.push((ContractRule::BothAtMost, vec![equal, forth, back]));
            }
        }
        checks
    }
}

/// Each ordered pair of two different objects.
fn pairs(objects: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    let all = objects.iter().flat_map(|&a| objects.iter().map(move |&b| (a, b)));
    all.filter(|(a, b)| a != b)
}

impl Explorer<'_, '_> {
    /// Builds a few related objects, and compares each with each. Returns whether it has.
    pub fn compare_objects(&mut self) -> Fallible<bool> {
        let Some(relations) = self.relations() else { return Ok(false) };
        let Some(recipes) = self.related_recipes() else { return Ok(false) };

        let mut building = Vec::new();
        let mut objects = Vec::new();
        for recipe in &recipes {
            objects.push(append(&mut building, &recipe.calls) + recipe.handle);
        }
        let questions = relations.questions(&objects);
        if !self.affords(building.len() + questions.len()) {
            return Ok(false);
        }

        let calls = [&building[..], &questions].concat();
        let run = self.runner.run(&calls)?;
        for (call, reply) in calls.iter().zip(&run.replies) {
            self.usage[call.operation].note_stall(reply);
        }

        // A variant's calls may be refused. The set-up of a violation has only those that returned.
        let (built, answers) = run.replies.split_at(building.len());
        let set_up = Subsequence::of(&building, |position| built[position].has_returned());
        let answer_to = |call: &ExploredCall| {
            let index = questions.iter().position(|question| question == call)?;
            Some(&answers[index])
        };

        for (rule, calls) in pairs(&objects).flat_map(|(a, b)| relations.checks(a, b, &objects)) {
            let replies: Vec<&ExploredReply> = calls.iter().filter_map(answer_to).collect();
            if !rule.is_broken_by(&replies) {
                continue;
            }
            let renumbered: Option<Vec<ExploredCall>> =
                calls.iter().map(|call| set_up.renumber(call)).collect();
            if let Some(calls) = renumbered {
                self.suspect(rule, &set_up.calls, &calls, replies[replies.len() - 1])?;
            }
        }
        Ok(true)
    }

    /// `None` if the class has neither an equality nor an order.
    fn relations(&self) -> Option<Relations> {
        let equalities = self.operations_with(ContractRole::Equals);
        let mut orders = Vec::new();
        for kind in [ContractRole::Less, ContractRole::AtMost, ContractRole::Compare] {
            orders.extend(self.operations_with(kind).into_iter().map(|order| (kind, order)));
        }

        if equalities.is_empty() {
            return (!orders.is_empty()).then_some(Relations { equalities, orders, hash: None });
        }
        let hash = self.operations_with(ContractRole::Hash).first().copied();
        Some(Relations { equalities, orders, hash })
    }

    /// The recipes of a group, of which each is mostly a variant of the one before it.
    fn related_recipes(&mut self) -> Option<Vec<Recipe>> {
        let mut recipes = vec![self.kept_recipe()?];
        while recipes.len() < GROUP_SIZE {
            let last = &recipes[recipes.len() - 1];
            let next = match (self.picker.below(8), &recipes[..]) {
                (0, _) => self.kept_recipe(),
                (1..=3, [.., previous, _]) => Some(last.extrapolated_from(previous)),
                (4, _) => recipes[0].variant(&mut self.picker),
                _ => last.variant(&mut self.picker),
            };
            // Two objects that were built alike are worth comparing too.
            let next = next.unwrap_or_else(|| last.clone());
            recipes.push(next);
        }
        Some(recipes)
    }

    /// The recipe for an object of a kept sequence, as it was a few calls after it was made.
    fn kept_recipe(&mut self) -> Option<Recipe> {
        let sequence = self.pick_kept()?;
        let of_class = sequence.objects.iter().filter(|object| object.r#type == CLASS);
        let handles: Vec<usize> = of_class.map(|object| object.handle).collect();
        let handle = *self.picker.one_of(&handles)?;

        let length = sequence.calls.len().min(handle + 1 + self.picker.below(LONGEST_RECIPE));
        let Subsequence { calls, positions } =
            Subsequence::connected_to(&sequence.calls[..length], handle);
        if calls.len() > LONGEST_RECIPE || !self.may_call_all(&calls) {
            return None;
        }
        Some(Recipe { calls, handle: positions[handle]? })
    }
}

impl Recipe {
    /// A recipe with one small change. `None` if the change that was drawn cannot be made.
    fn variant(&self, picker: &mut Picker) -> Option<Recipe> {
        let mut calls = self.calls.clone();
        let changed = picker.below(calls.len());

        // These calls can be moved or dropped without renumbering the object.
        let is_unused = |&position: &usize| !calls.iter().any(|call| call.uses(position));
        let movable: Vec<usize> = (self.handle + 1..calls.len()).filter(is_unused).collect();

        match (picker.below(6), picker.one_of(&movable)) {
            (0 | 1, Some(&first)) if movable.len() > 1 => {
                let differs = |&position: &usize| calls[position] != calls[first];
                let different: Vec<usize> = movable.iter().copied().filter(differs).collect();
                calls.swap(first, *picker.one_of(&different)?);
                if uses_later_result(&calls) {
                    return None;
                }
            }
            (2, Some(&dropped)) => {
                calls = Subsequence::of(&calls, |position| position != dropped).calls;
            }
            (3, Some(&repeated)) => calls.push(calls[repeated].clone()),
            (4, _) => reverse_collections(&mut calls[changed]),
            _ => change_values(&mut calls[changed], picker),
        }
        Some(Recipe { calls, handle: self.handle })
    }

    /// The recipe that takes the step from `previous` to this one again, in each number. A
    /// tolerance makes neighbours equal, but not the neighbours of those.
    fn extrapolated_from(&self, previous: &Recipe) -> Recipe {
        let mut next = self.clone();
        for (call, earlier_call) in next.calls.iter_mut().zip(&previous.calls) {
            for (argument, earlier) in call.arguments.iter_mut().zip(&earlier_call.arguments) {
                match (argument, earlier) {
                    (Argument::Integer(number), Argument::Integer(earlier)) => {
                        // A larger step comes from an unrelated recipe, and could make a huge size.
                        let step = *number - earlier;
                        if step.abs() < 100 {
                            *number += step;
                        }
                    }
                    (Argument::Float(bits), Argument::Float(earlier)) => {
                        *bits = (2.0 * f64::from_bits(*bits) - f64::from_bits(*earlier)).to_bits();
                    }
                    _ => {}
                }
            }
        }
        next
    }
}

fn uses_later_result(calls: &[ExploredCall]) -> bool {
    let mut positioned = calls.iter().enumerate();
    positioned.any(|(position, call)| call.handles().any(|handle| handle >= position))
}

fn reverse_collections(call: &mut ExploredCall) {
    call.change(&mut |value| {
        if let Argument::List(items) | Argument::Set(items) | Argument::Map(items) = value {
            items.reverse();
        }
    });
}

/// Moves one value of a call a little. Now and then it doubles all the integers instead, which for
/// a fraction gives an equal one.
fn change_values(call: &mut ExploredCall, picker: &mut Picker) {
    let doubles_all = picker.one_in(6);
    let chosen_leaf = picker.below(call.leaves().len().max(1));

    if doubles_all {
        call.change(&mut |value| match value {
            Argument::Integer(number) if number.abs() < 1_000 => *number *= 2,
            _ => {}
        });
        return;
    }

    let mut leaves_passed = 0;
    call.change(&mut |value| {
        if leaves_passed == chosen_leaf {
            *value = near(value, picker);
        }
        if value.parts().is_empty() {
            leaves_passed += 1;
        }
    });
}
