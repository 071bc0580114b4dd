//! Tests of a client with objects of each subtype: the calls to each goal again, with the classes of the objects that
//! they pass varied pairwise.

use pertinent_semantics::{Added, Call, Run, Situation};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Shape, SortId, Value};

use super::Planner;
use super::observe::Care;
use crate::coverage::opened;
use crate::pairwise::pairwise;

/// Tries at a call that happens with a different object for each parameter.
const TRIES: usize = 16;

impl<'m> Planner<'m, '_> {
    /// The classes of the participants that fit a type, if it is one.
    fn classes_of(&self, sort: SortId) -> Vec<ClassId> {
        let spec = self.model.spec;
        let parts = self.participants.parts.iter().filter(|part| {
            matches!(spec.sorts[sort].shape, Shape::Object(_)) && !part.creations.is_empty()
        });
        parts
            .map(|part| part.class)
            .filter(|&class| spec.is_subsort(spec.classes[class].sort, sort))
            .collect()
    }

    /// Tests of at most `left` calls in all.
    pub(super) fn substitutions(
        &mut self,
        starts: &[Situation],
        mut left: usize,
    ) -> Run<Vec<Situation>> {
        let (mut bases, mut tests) = (Vec::new(), Vec::new());
        for method in self.model.spec.callable(self.participants.focus) {
            bases.extend(self.with_distinct_objects(method)?);
        }
        for base in bases.iter().chain(starts) {
            let (objects, columns): (Vec<ObjectId>, Vec<Vec<ClassId>>) =
                self.choices(base).into_iter().unzip();
            for row in pairwise(&columns).into_iter().filter(|row| !row.is_empty()) {
                let classes: Vec<_> = objects.iter().copied().zip(row).collect();
                if let Some(draft) =
                    self.recast(base, &classes)?.filter(|draft| draft.calls.len() <= left)
                {
                    left -= draft.calls.len();
                    tests.push(draft);
                }
            }
        }
        Ok(tests)
    }

    /// The objects that a draft creates and passes, each with the classes that it could be of, if those are several.
    fn choices(&self, draft: &Situation) -> Vec<(ObjectId, Vec<ClassId>)> {
        let (spec, calls) = (self.model.spec, || draft.calls.iter().map(|(call, _)| call));
        let passed: Vec<(ObjectId, ClassId)> = calls()
            .flat_map(|call| spec.methods[call.method].parameters.iter().zip(&call.arguments))
            .flat_map(|(&sort, value)| spec.objects_in(sort, value))
            .collect();
        let choice = |creation: &Call| {
            let types = passed.iter().filter(|(object, _)| *object == creation.object);
            let fitting = types.map(|&(_, class)| self.classes_of(spec.classes[class].sort));
            let classes = fitting.reduce(|one, other| {
                one.into_iter().filter(|class| other.contains(class)).collect()
            })?;
            (classes.len() > 1).then_some((creation.object, classes))
        };
        calls()
            .filter(|call| spec.methods[call.method].kind == MethodKind::Creation)
            .filter_map(choice)
            .collect()
    }

    /// The calls of a draft with some objects of other classes, with the results that they then have, and observed.
    fn recast(
        &mut self,
        base: &Situation,
        classes: &[(ObjectId, ClassId)],
    ) -> Run<Option<Situation>> {
        let (spec, mut draft) =
            (self.model.spec, Situation::new(self.model, &self.participants.statics)?);
        for (call, _) in &base.calls {
            let class =
                classes.iter().find(|(object, _)| *object == call.object).map(|&(_, class)| class);
            let is_added =
                match class.map_or(Some(call.method), |class| spec.dispatch(class, call.method)) {
                    Some(method) => {
                        self.add(&mut draft, &Call { method, ..opened(self.model, call) })?
                    }
                    None => match class
                        .filter(|_| spec.methods[call.method].kind == MethodKind::Creation)
                    {
                        Some(class) => self.create_one(&mut draft, class)?.is_some(),
                        None => false,
                    },
                };
            if !is_added {
                return Ok(None);
            }
        }
        self.observe(&mut draft, Care::Full)?;
        Ok(Some(draft))
    }

    fn create_one(&mut self, draft: &mut Situation, class: ClassId) -> Run<Option<ObjectId>> {
        let (object, creations) = (
            draft.next_object(self.model),
            self.participants.part(class).map_or(&[][..], |part| &part.creations),
        );
        let Some(&method) = self.picker.one_of(creations) else { return Ok(None) };
        Ok(matches!(self.call(draft, object, method, usize::MAX)?, Added::Fired(_))
            .then_some(object))
    }

    /// Calls that end in one of a method with several polymorphic parameters. The way to a goal is a shortest one, so
    /// it tends to pass one object for them all.
    fn with_distinct_objects(&mut self, method: MethodId) -> Run<Option<Situation>> {
        let (own, participants) = (&self.model.spec.methods[method], self.participants);
        let inputs = own.parameters.iter().take(self.model.inputs(method)).enumerate();
        let wanted: Vec<(usize, Vec<ClassId>)> = inputs
            .map(|(at, &sort)| (at, self.classes_of(sort)))
            .filter(|(_, classes)| !classes.is_empty())
            .collect();
        let is_polymorphic = wanted.iter().filter(|(_, classes)| classes.len() > 1).count() > 1;
        let mut best = None;
        'tries: for changes in (0..TRIES).filter(|_| is_polymorphic) {
            let (mut draft, mut objects) =
                (Situation::new(self.model, &participants.statics)?, Vec::new());
            for (at, classes) in &wanted {
                let Some(object) = self.create_one(&mut draft, classes[0])? else {
                    continue 'tries;
                };
                objects.push((*at, object));
            }
            let receiver = match own.kind {
                MethodKind::Creation => Some(draft.next_object(self.model)),
                _ => self
                    .create_one(&mut draft, participants.focus)?
                    .or(draft.objects_of(participants.focus).next()),
            };
            for _ in 0..changes / 2 {
                if let Some(&(object, mutator)) = self.picker.one_of(&self.mutators(&draft)) {
                    self.call(&mut draft, object, mutator, usize::MAX)?;
                }
            }
            let Some(mut call) = receiver.and_then(|receiver| self.guess(&draft, receiver, method))
            else {
                continue;
            };
            objects
                .into_iter()
                .for_each(|(at, object)| call.arguments[at] = Some(Value::Object(object)));
            if self.add(&mut draft, &call)? {
                let has_fired = draft.calls.last().is_some_and(|(_, fires)| *fires);
                best = Some(draft);
                if has_fired {
                    break;
                }
            }
        }
        Ok(best)
    }
}
