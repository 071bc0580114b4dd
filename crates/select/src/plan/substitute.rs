//! Makes tests of a client with objects of each subtype. It repeats the calls to each goal, and
//! varies the classes of the objects that they pass, so that every pair of choices occurs.

use pertinent_analysis::search::Move;
use pertinent_semantics::{Added, Call, Run, Situation};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, SortId, SortShape, Value};

use super::Planner;
use super::call::NEVER;
use super::observe::Observation;
use crate::calls::without_results;
use crate::pairwise::pairwise;

/// The tries at a call that fires with a different object for each parameter. Every second try puts
/// one more random change before the call, so this gets past a precondition a few calls deep.
const TRIES: usize = 16;

/// A parameter that takes an object.
struct ObjectParameter {
    position: usize,
    /// The classes that fit it. There is at least one.
    classes: Vec<ClassId>,
}

impl Planner<'_, '_> {
    /// Drafts of at most `budget` calls in all, most of which repeat one of the `starts`.
    pub(super) fn substitutions(
        &mut self,
        starts: &[Situation],
        budget: usize,
    ) -> Run<Vec<Situation>> {
        let mut with_distinct_objects = Vec::new();
        for method in self.model.spec.callable(self.participants.focus) {
            with_distinct_objects.extend(self.call_with_distinct_objects(method)?);
        }

        let mut drafts = Vec::new();
        let mut calls_left = budget;
        for original in with_distinct_objects.iter().chain(starts) {
            let (objects, choices): (Vec<ObjectId>, Vec<Vec<ClassId>>) =
                self.class_choices(original).into_iter().unzip();
            for row in pairwise(&choices).into_iter().filter(|row| !row.is_empty()) {
                let classes: Vec<_> = objects.iter().copied().zip(row).collect();
                if let Some(draft) = self.repeat_with_classes(original, &classes)?
                    && draft.calls.len() <= calls_left
                {
                    calls_left -= draft.calls.len();
                    drafts.push(draft);
                }
            }
        }
        Ok(drafts)
    }

    /// The participating classes whose objects a test can create and pass for a sort.
    fn classes_fitting(&self, sort: SortId) -> Vec<ClassId> {
        let spec = self.model.spec;
        let SortShape::Object(_) = spec.sorts[sort].shape else { return Vec::new() };
        let participants = self.participants.classes.iter();
        participants
            .filter(|participant| !participant.creations.is_empty())
            .map(|participant| participant.class)
            .filter(|&class| spec.is_subsort(spec.classes[class].sort, sort))
            .collect()
    }

    /// The objects that a draft creates and passes, and that could be of several classes, each with
    /// those classes.
    fn class_choices(&self, draft: &Situation) -> Vec<(ObjectId, Vec<ClassId>)> {
        // Each object that is passed, with the class that the parameter declares for it.
        let spec = self.model.spec;
        let mut passed: Vec<(ObjectId, ClassId)> = Vec::new();
        for (call, _) in &draft.calls {
            for (&sort, value) in spec.methods[call.method].parameters.iter().zip(&call.arguments) {
                passed.extend(spec.objects_in(sort, value));
            }
        }

        let mut choices = Vec::new();
        for (call, _) in &draft.calls {
            if spec.methods[call.method].kind != MethodKind::Creation {
                continue;
            }
            // The class must fit wherever the object is passed.
            let uses = passed.iter().filter(|&&(object, _)| object == call.object);
            let mut fitting =
                uses.map(|&(_, declared)| self.classes_fitting(spec.classes[declared].sort));
            let Some(mut classes) = fitting.next() else { continue };
            for also_needed in fitting {
                classes.retain(|class| also_needed.contains(class));
            }
            if classes.len() > 1 {
                choices.push((call.object, classes));
            }
        }
        choices
    }

    /// Makes the calls of a draft again with some objects of other classes, and observes the state.
    /// The calls get the results that they then have. `None` if one of them cannot be made.
    fn repeat_with_classes(
        &mut self,
        original: &Situation,
        classes: &[(ObjectId, ClassId)],
    ) -> Run<Option<Situation>> {
        let spec = self.model.spec;
        let mut draft = self.new_draft()?;
        for (call, _) in &original.calls {
            let mut method = call.method;
            if let Some(&(_, class)) = classes.iter().find(|&&(object, _)| object == call.object) {
                match spec.dispatch(class, method) {
                    Some(counterpart) => method = counterpart,
                    // A subtype need not have the creation methods of its supertype.
                    None if spec.methods[method].kind == MethodKind::Creation => {
                        if self.create_object(&mut draft, class)?.is_none() {
                            return Ok(None);
                        }
                        continue;
                    }
                    None => return Ok(None),
                }
            }

            let call = Call { method, ..without_results(self.model, call) };
            if let Added::Omitted = self.add_call(&mut draft, &call)? {
                return Ok(None);
            }
        }
        self.observe(&mut draft, Observation::Full)?;
        Ok(Some(draft))
    }

    /// Creates an object of a class by a random creation method, if that fires.
    fn create_object(&mut self, draft: &mut Situation, class: ClassId) -> Run<Option<ObjectId>> {
        let Some(participant) = self.participants.for_class(class) else { return Ok(None) };
        let Some(&method) = self.picker.one_of(&participant.creations) else { return Ok(None) };
        let object = draft.next_object(self.model);
        let added = self.add_chosen(draft, Move { object, method }, NEVER)?;
        Ok(matches!(added, Added::Fired(_)).then_some(object))
    }

    /// For a method with several polymorphic parameters, a draft that ends in a call with a
    /// different object for each. The way to a goal is a shortest one, so it tends to pass one
    /// object for them all. A call that fires is preferred to one that is refused.
    fn call_with_distinct_objects(&mut self, method: MethodId) -> Run<Option<Situation>> {
        let inputs = &self.model.spec.methods[method].parameters[..self.model.inputs(method)];
        let mut parameters = Vec::new();
        for (position, &sort) in inputs.iter().enumerate() {
            let classes = self.classes_fitting(sort);
            if !classes.is_empty() {
                parameters.push(ObjectParameter { position, classes });
            }
        }
        if parameters.iter().filter(|parameter| parameter.classes.len() > 1).count() < 2 {
            return Ok(None);
        }

        let mut refused = None;
        for attempt in 0..TRIES {
            let Some(draft) = self.try_distinct_objects(method, &parameters, attempt / 2)? else {
                continue;
            };
            if draft.calls.last().is_some_and(|(_, fires)| *fires) {
                return Ok(Some(draft));
            }
            refused = Some(draft);
        }
        Ok(refused)
    }

    /// Creates an object for each parameter and a receiver, makes so many random `changes`, and
    /// then calls the method.
    fn try_distinct_objects(
        &mut self,
        method: MethodId,
        parameters: &[ObjectParameter],
        changes: usize,
    ) -> Run<Option<Situation>> {
        let mut draft = self.new_draft()?;
        let mut objects = Vec::new();
        for parameter in parameters {
            let Some(object) = self.create_object(&mut draft, parameter.classes[0])? else {
                return Ok(None);
            };
            objects.push(object);
        }

        let focus = self.participants.focus;
        let receiver = if self.model.spec.methods[method].kind == MethodKind::Creation {
            Some(draft.next_object(self.model))
        } else {
            self.create_object(&mut draft, focus)?.or(draft.objects_of(focus).next())
        };
        for _ in 0..changes {
            if let Some(change) = self.random_mutator(&draft) {
                self.add_chosen(&mut draft, change, NEVER)?;
            }
        }

        let Some(object) = receiver else { return Ok(None) };
        let Some(mut call) = self.guess(&draft, Move { object, method }) else { return Ok(None) };
        for (parameter, object) in parameters.iter().zip(objects) {
            call.arguments[parameter.position] = Some(Value::Object(object));
        }
        Ok(match self.add_call(&mut draft, &call)? {
            Added::Omitted => None,
            Added::Fired(_) | Added::Refused => Some(draft),
        })
    }
}
