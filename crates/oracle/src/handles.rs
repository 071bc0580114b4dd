//! The test's names for the objects and the opaque values that a program hands out.
//!
//! A test names the objects that it creates, and the program uses those names. But when a call
//! returns an object that the program made, the driver gives it an identity of the driver's choice.
//! A *handle* pairs that identity with the name that the test has for the object. An opaque value,
//! such as a token, is treated as an object with no methods.

use pertinent_semantics::{Call, Namer, State, is_anonymous};
use pertinent_spec::{ClassId, ObjectId, SortId, Spec, Value};
use pertinent_syntax::Diagnostic;

use crate::{OpenCall, RehearsedCall, Reply, Subject};

struct Handle {
    in_program: ObjectId,
    in_test: ObjectId,
    /// The class of an opaque value. Values of two such classes differ, even where the program's
    /// values are equal and so have one identity.
    opaque_class: Option<ClassId>,
}

/// The test expected a new opaque value and named it, but the program gave a value that has another
/// name. Later calls that pass the written name mean the value that was given.
struct Alias {
    written: ObjectId,
    actual: ObjectId,
}

#[derive(Default)]
pub(crate) struct Handles {
    handles: Vec<Handle>,
    aliases: Vec<Alias>,
}

impl Handles {
    /// A value of the test, with the opaque values that the program really gave.
    pub(crate) fn resolve_aliases(&self, value: &Value) -> Value {
        value.map_objects(&mut |object| {
            let alias = self.aliases.iter().find(|alias| alias.written == object);
            alias.map_or(object, |alias| alias.actual)
        })
    }

    /// A call with the program's identities in place of the test's names.
    pub(crate) fn to_program(&self, call: &OpenCall) -> OpenCall {
        let mut in_program = |object| {
            let handle = self.handles.iter().find(|handle| handle.in_test == object);
            handle.map_or(object, |handle| handle.in_program)
        };
        Call {
            object: in_program(call.object),
            ..call.map(|_, input| input.as_ref().map(|input| input.map_objects(&mut in_program)))
        }
    }

    /// A `result` of the program with the test's names for its objects. A new object gets one of
    /// the names in the `written` result if one is free, and otherwise a new name.
    pub(crate) fn name_objects(
        &mut self,
        spec: &Spec,
        state: &State,
        namer: &mut Namer,
        sort: SortId,
        result: &Value,
        written: &Value,
    ) -> Value {
        let returned_objects = spec.objects_in(sort, result);
        let written_objects = spec.objects_in(sort, written);

        let mut names = Vec::with_capacity(returned_objects.len());
        for (in_program, class) in returned_objects {
            let opaque_class = spec.classes[class].opaque.then_some(class);
            if let Some(name) = self.known_name(state, in_program, opaque_class) {
                names.push(name);
                continue;
            }

            let in_test = self
                .free_name(state, &written_objects, class)
                .unwrap_or_else(|| namer.name(spec, class));
            self.handles.push(Handle { in_program, in_test, opaque_class });
            names.push(in_test);
        }

        // The values can be paired by position only if there are as many as were written.
        if written_objects.len() == names.len() {
            for (&(written, class), &actual) in written_objects.iter().zip(&names) {
                let is_unused = !names.contains(&written) && !state.knows(written);
                if spec.classes[class].opaque && is_unused {
                    self.aliases.retain(|alias| alias.written != written);
                    self.aliases.push(Alias { written, actual });
                }
            }
        }

        let mut names = names.into_iter();
        result.map_objects(&mut |object| names.next().unwrap_or(object))
    }

    /// The test's name for an object that was handed out before, or that the test has created.
    fn known_name(
        &self,
        state: &State,
        in_program: ObjectId,
        opaque_class: Option<ClassId>,
    ) -> Option<ObjectId> {
        let handle = self
            .handles
            .iter()
            .find(|handle| handle.in_program == in_program && handle.opaque_class == opaque_class);
        match handle {
            Some(handle) => Some(handle.in_test),
            None if state.knows(in_program) => Some(in_program),
            None => None,
        }
    }

    /// The first of some written names that is for an object of `class`, and is not in use.
    fn free_name(
        &self,
        state: &State,
        written_objects: &[(ObjectId, ClassId)],
        class: ClassId,
    ) -> Option<ObjectId> {
        let of_class = written_objects.iter().filter(|(_, written_class)| *written_class == class);
        of_class.map(|&(name, _)| name).find(|&name| {
            !state.knows(name) && self.handles.iter().all(|handle| handle.in_test != name)
        })
    }

    /// Forgets the anonymous identities of results that came from the specification, and not from a
    /// program. The specification uses the same identities again for the next call's new objects.
    pub(crate) fn forget_anonymous(&mut self) {
        for handle in &mut self.handles {
            if is_anonymous(handle.in_program) {
                handle.in_program = handle.in_test;
            }
        }
    }
}

/// Makes rehearsed calls on the program, and judges nothing. Each object that the program hands out
/// stands for the object that the rehearsal had in the same place.
pub fn make_rehearsed_calls(
    subject: &mut impl Subject,
    calls: &[RehearsedCall],
) -> Result<(), Diagnostic> {
    let mut handles = Handles::default();
    for RehearsedCall { call, results, .. } in calls {
        let answer = subject.perform(&[handles.to_program(call)])?.pop();
        let (Some(Ok(Reply::Returned(actual_results))), Some(results)) = (answer, results) else {
            continue;
        };

        let rehearsed_objects = results.iter().flat_map(Value::objects);
        let actual_objects = actual_results.iter().flat_map(Value::objects);
        for (in_test, in_program) in rehearsed_objects.zip(actual_objects) {
            handles.handles.push(Handle { in_program, in_test, opaque_class: None });
        }
    }
    Ok(())
}
