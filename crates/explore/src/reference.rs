//! The *reference*: another class, or another version of the class, that gets the same calls.
//!
//! The two have different surveys, so each call is translated. Types are matched by their names
//! without the package, and operations by their signatures.

use crate::call::Argument;
use crate::{
    Batch, BatchResult, CLASS, ExploredCall, ExploredProgram, ExploredReply, Fallible, Survey,
    SurveyedOperation,
};

pub(crate) struct Reference<'p> {
    pub program: &'p mut dyn ExploredProgram,
    /// For each operation of the explored class's survey, the matching one of the reference's.
    operations: Vec<Option<usize>>,
    /// The same for each type.
    types: Vec<Option<usize>>,
}

impl<'p> Reference<'p> {
    /// `explored` is the survey of the explored class.
    pub fn new(program: &'p mut dyn ExploredProgram, explored: &Survey) -> Self {
        let survey = program.survey();
        let types: Vec<Option<usize>> = (0..explored.types.len())
            .map(|r#type| matching_type(survey, explored, r#type))
            .collect();

        let matching_operation = |wanted: &SurveyedOperation| {
            survey.operations.iter().position(|candidate| {
                Some(candidate.owner) == types[wanted.owner]
                    && candidate.role == wanted.role
                    && candidate.signature == wanted.signature
            })
        };
        let operations = explored.operations.iter().map(matching_operation).collect();
        Reference { program, operations, types }
    }

    pub fn has(&self, operation: usize) -> bool {
        self.operations[operation].is_some()
    }

    /// Makes the batch's calls up to the first that cannot be translated. The others are absent.
    pub fn play(&mut self, batch: Batch, explored: &Survey) -> Fallible<BatchResult> {
        let calls: Vec<ExploredCall> =
            batch.calls.iter().map_while(|call| self.translate(call, explored)).collect();
        let mut result = self.program.play(Batch { calls: &calls, look: &[], ..batch })?;
        result.replies.resize(batch.calls.len(), ExploredReply::default());
        Ok(result)
    }

    /// `None` if the reference lacks the operation, one of the options or one of the constants.
    fn translate(&self, call: &ExploredCall, explored: &Survey) -> Option<ExploredCall> {
        let operation = self.operations[call.operation]?;
        let mut translated = ExploredCall {
            operation,
            receiver: call.receiver,
            arguments: self.arrange(call, &explored.operations[call.operation], operation)?,
            guesses: Vec::new(),
        };

        let mut lacks_constant = false;
        translated.change(&mut |argument| {
            if let Argument::Constant { owner, position } = *argument {
                match self.matching_constant(explored, owner, position) {
                    Some(constant) => *argument = constant,
                    None => lacks_constant = true,
                }
            }
        });
        if lacks_constant { None } else { Some(translated) }
    }

    /// The arguments of a call of `called`, in the order of the reference's operation. Two versions
    /// need not list the same options, so those are matched by their keys.
    fn arrange(
        &self,
        call: &ExploredCall,
        called: &SurveyedOperation,
        operation: usize,
    ) -> Option<Vec<Argument>> {
        let parameters = &self.program.survey().operations[operation].parameters;
        let mut arranged = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            if *argument == Argument::Omitted {
                continue;
            }

            let key = &called.parameters[index].key;
            let position = if key.is_some() {
                parameters.iter().position(|parameter| parameter.key == *key)?
            } else if parameters.get(index).is_some_and(|parameter| parameter.key.is_some()) {
                // The reference has an option where the explored class has a plain parameter.
                return None;
            } else {
                index
            };

            if arranged.len() <= position {
                arranged.resize(position + 1, Argument::Omitted);
            }
            arranged[position] = argument.clone();
        }
        Some(arranged)
    }

    fn matching_constant(
        &self,
        explored: &Survey,
        owner: usize,
        position: usize,
    ) -> Option<Argument> {
        let source = &explored.types[owner].constants[position];
        let owner = self.types[owner]?;
        let constants = &self.program.survey().types[owner].constants;

        // The source of an enumeration's member starts with a package, which two versions need not
        // share.
        let is_same_member =
            |candidate: &String| candidate.rsplit('.').next() == source.rsplit('.').next();
        let same_source = constants.iter().position(|candidate| candidate == source);
        let position = same_source.or_else(|| constants.iter().position(is_same_member))?;
        Some(Argument::Constant { owner, position })
    }
}

/// The position in the reference's survey of the type that matches one of the explored class's.
fn matching_type(reference: &Survey, explored: &Survey, wanted: usize) -> Option<usize> {
    if wanted == CLASS {
        return Some(CLASS);
    }
    let namesakes = (CLASS + 1..reference.types.len())
        .filter(|&candidate| reference.short_name(candidate) == explored.short_name(wanted));

    // A generic interface is listed once for each set of functions that it has. The one with the
    // same functions is preferred.
    let wanted_constants = &explored.types[wanted].constants;
    namesakes.min_by_key(|&candidate| reference.types[candidate].constants != *wanted_constants)
}
