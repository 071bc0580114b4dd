//! What may be called: the class that is explored, and the objects that its calls return.
//!
//! A *collaborator* is an object of another class that is built to be an argument. It may be a
//! client of a database, so it is only built and passed, and gets no call.
//!
//! The rules here go by how a sequence is written. Only a driver can see that a call has handed a
//! collaborator back, and it then refuses any call on the result.

use crate::explorer::{Explorer, LiveObject};
use crate::{CLASS, ExploredCall, OperationRole, Survey, SurveyedOperation, Usage, ValueType};

/// The live objects that may be called, and the live collaborators, are each limited to so many.
/// With more, the calls would be spread too thinly for any state to get far.
const MOST_OBJECTS: usize = 8;

impl SurveyedOperation {
    /// Is it known to give an object of a type, with no receiver? Another class's static method
    /// must declare that it returns that class, since it is never called just to find out.
    pub(crate) fn builds(&self, r#type: usize, usage: &Usage) -> bool {
        let wanted = ValueType::Object { r#type };
        match self.role {
            OperationRole::Create if self.owner == r#type => true,
            OperationRole::Create | OperationRole::Static if self.owner == CLASS => {
                usage.results.contains_key(&wanted)
            }
            OperationRole::Static if self.owner == r#type => match &self.result {
                Some(ValueType::One { of: alternatives }) => alternatives.contains(&wanted),
                declared => *declared == Some(wanted),
            },
            _ => false,
        }
    }
}

impl ExploredCall {
    /// Is it a call of a constructor or a static method of another class than the explored one?
    pub(crate) fn builds_collaborator(&self, survey: &Survey) -> bool {
        let operation = &survey.operations[self.operation];
        operation.owner != CLASS && !operation.has_receiver()
    }
}

/// Is a collaborator the receiver of some call in a sequence?
pub(crate) fn calls_collaborator(survey: &Survey, calls: &[ExploredCall]) -> bool {
    let mut receivers = calls.iter().filter_map(|call| call.receiver);
    receivers.any(|handle| calls[handle].builds_collaborator(survey))
}

impl LiveObject {
    pub fn can_receive(&self, operation: &SurveyedOperation) -> bool {
        self.r#type == operation.owner && !self.is_collaborator
    }
}

impl Explorer<'_, '_> {
    /// The weights of the operations, with 0 for each operation of another class that no live
    /// object can receive.
    pub fn available(&self, weights: &[usize]) -> Vec<usize> {
        let is_available = |operation: &SurveyedOperation| {
            operation.owner == CLASS
                || (operation.has_receiver()
                    && self.live.objects.iter().any(|object| object.can_receive(operation)))
        };
        let weighted_operations = self.runner.survey.operations.iter().zip(weights);
        weighted_operations
            .map(|(operation, &weight)| if is_available(operation) { weight } else { 0 })
            .collect()
    }

    /// Can the live sequence take one more object? Collaborators count apart, so that they crowd
    /// out no other object.
    pub fn has_room(&self, is_collaborator: bool) -> bool {
        let alike =
            self.live.objects.iter().filter(|object| object.is_collaborator == is_collaborator);
        alike.count() < MOST_OBJECTS
    }
}
