//! What may be called: the class that is explored, and the objects that its calls return.
//!
//! A collaborator is an object of another class that is built to be an argument. It may be a client of a database, so
//! it is only built and passed, and gets no call.
//!
//! The rules here go by how a sequence is written. Only a driver can see that a call has handed a collaborator back,
//! and it then refuses any call on the result.

use crate::explorer::{Explorer, Object};
use crate::survey::CLASS;
use crate::{Call, Operation, Role, Survey, Type, Usage};

/// The live objects that may be called, and the live collaborators, are each limited to so many.
const MOST_OBJECTS: usize = 8;

impl Operation {
    /// Is it a constructor or a static method of a class other than the explored class?
    fn is_foreign_static(&self) -> bool {
        self.owner != CLASS && !self.has_receiver()
    }

    /// Is it known to give an object of a type, with no receiver? Another class's static method must declare that it
    /// returns that class, since it is never called just to find out.
    pub(crate) fn builds(&self, r#type: usize, usage: &Usage) -> bool {
        let wanted = Type::Object { r#type };
        match self.role {
            Role::Create if self.owner == r#type => true,
            Role::Create | Role::Static if self.owner == CLASS => {
                usage.results.contains_key(&wanted)
            }
            Role::Static if self.owner == r#type => match &self.result {
                Some(Type::One { of: alternatives }) => alternatives.contains(&wanted),
                declared => *declared == Some(wanted),
            },
            _ => false,
        }
    }
}

impl Call {
    pub(crate) fn builds_collaborator(&self, survey: &Survey) -> bool {
        survey.operations[self.operation].is_foreign_static()
    }
}

/// Is a collaborator the receiver of some call in a sequence?
pub(crate) fn calls_collaborator(survey: &Survey, calls: &[Call]) -> bool {
    let mut receivers = calls.iter().filter_map(|call| call.receiver);
    receivers.any(|slot| calls[slot].builds_collaborator(survey))
}

impl Object {
    pub fn can_receive(&self, operation: &Operation) -> bool {
        self.r#type == operation.owner && !self.is_collaborator
    }
}

impl Explorer<'_, '_> {
    /// The weights of a menu, with 0 for each operation of another class that no live object can receive.
    pub fn available(&self, menu: &[usize]) -> Vec<usize> {
        let is_available = |operation: &Operation| {
            operation.owner == CLASS
                || (operation.has_receiver()
                    && self.live.objects.iter().any(|object| object.can_receive(operation)))
        };
        let weighted_operations = self.stage.survey.operations.iter().zip(menu);
        weighted_operations
            .map(|(operation, &weight)| if is_available(operation) { weight } else { 0 })
            .collect()
    }

    /// Can the live sequence take one more object? Collaborators count apart, so that they crowd out no other object.
    pub fn has_room(&self, is_collaborator: bool) -> bool {
        let alike =
            self.live.objects.iter().filter(|object| object.is_collaborator == is_collaborator);
        alike.count() < MOST_OBJECTS
    }
}
