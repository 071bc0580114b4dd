//! The test's names for the objects and opaque values that a program hands out.

use pertinent_semantics::{Call, Namer, State, is_anonymous};
use pertinent_spec::{ClassId, ObjectId, SortId, Spec, Value};
use pertinent_syntax::Diagnostic;

use crate::{Rehearsed, Reply, Subject};

struct Handle {
    theirs: ObjectId,
    ours: ObjectId,
    /// For an opaque value. Those of two sorts differ even where the program's values are equal.
    opaque: Option<ClassId>,
}

#[derive(Default)]
pub(crate) struct Handles {
    known: Vec<Handle>,
    /// Names of opaque values for which the program gave another than the test had in mind, with that one's name.
    aliases: Vec<(ObjectId, ObjectId)>,
}

impl Handles {
    /// A value of the test's, with the opaque values that the program really gave.
    pub(crate) fn current(&self, value: &Value) -> Value {
        let alias = |object| {
            self.aliases.iter().find(|(written, _)| *written == object).map(|&(_, actual)| actual)
        };
        value.map_objects(&mut |object| alias(object).unwrap_or(object))
    }

    pub(crate) fn to_program(&self, call: &Call<Option<Value>>) -> Call<Option<Value>> {
        let mut theirs = |object| {
            self.known
                .iter()
                .find(|known| known.ours == object)
                .map_or(object, |known| known.theirs)
        };
        Call {
            object: theirs(call.object),
            ..call.map(|_, value| value.as_ref().map(|value| value.map_objects(&mut theirs)))
        }
    }

    /// A result of the program's. What is new in it gets the names that are `written` for that result, if they are free.
    pub(crate) fn receive(
        &mut self,
        spec: &Spec,
        state: &State,
        namer: &mut Namer,
        (sort, result): (SortId, &Value),
        written: &Value,
    ) -> Value {
        let (found, written) = (spec.objects_in(sort, result), spec.objects_in(sort, written));
        let mut named = Vec::with_capacity(found.len());
        for &(theirs, class) in &found {
            let opaque = spec.classes[class].opaque.then_some(class);
            let known =
                self.known.iter().find(|known| (known.theirs, known.opaque) == (theirs, opaque));
            let ours = known.map(|known| known.ours).or(state.knows(theirs).then_some(theirs));
            named.push(ours.unwrap_or_else(|| {
                let is_free = |object: ObjectId| {
                    !state.knows(object) && self.known.iter().all(|known| known.ours != object)
                };
                let free = written.iter().find(|&&(object, own)| own == class && is_free(object));
                let ours = free.map_or_else(|| namer.name(spec, class), |&(object, _)| object);
                self.known.push(Handle { theirs, ours, opaque });
                ours
            }));
        }
        for (&(meant, class), &actual) in
            written.iter().zip(&named).filter(|_| written.len() == named.len())
        {
            if spec.classes[class].opaque && !named.contains(&meant) && !state.knows(meant) {
                self.aliases.retain(|&(other, _)| other != meant);
                self.aliases.push((meant, actual));
            }
        }
        let mut named = named.into_iter();
        result.map_objects(&mut |object| named.next().unwrap_or(object))
    }

    /// For results that came from the specification, whose names for new objects the next call uses again.
    pub(crate) fn forget_anonymous(&mut self) {
        self.known
            .iter_mut()
            .filter(|known| is_anonymous(known.theirs))
            .for_each(|known| known.theirs = known.ours);
    }
}

/// Makes rehearsed calls on the program and judges nothing. What it hands out stands for what the rehearsal had there.
pub fn enact(subject: &mut impl Subject, calls: &[Rehearsed]) -> Result<(), Diagnostic> {
    let mut handles = Handles::default();
    for Rehearsed { call, results, .. } in calls {
        if let Some(Ok(Reply::Returned(given))) =
            subject.perform(&[handles.to_program(call)])?.pop()
        {
            let pairs = results
                .iter()
                .flatten()
                .flat_map(Value::objects)
                .zip(given.iter().flat_map(Value::objects));
            handles.known.extend(pairs.map(|(ours, theirs)| Handle { theirs, ours, opaque: None }));
        }
    }
    Ok(())
}
