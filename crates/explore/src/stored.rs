//! The failures and stalls of an exploration, in a form that outlives a change to the class.
//!
//! A survey's positions shift when a method is added, so operations and constants are stored by
//! name. The names of the fields and variants here are the format of the file. That file may have
//! been edited or damaged, so restoring a sequence checks all that later code counts on.

use serde::{Deserialize, Serialize};

use crate::call::{Argument, Guess};
use crate::case::ContractCase;
use crate::contract::ContractRule;
use crate::{
    CLASS, Contract, ContractRole, Exploration, ExploredCall, OperationRole, Survey, ValueType,
};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "struct Stored", deny_unknown_fields)]
pub struct StoredSequences {
    pub(crate) sequences: Vec<StoredCase>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCase {
    pub rule: ContractRule,
    calls: Vec<StoredCall>,
}

#[derive(Serialize, Deserialize)]
struct StoredCall {
    /// The name of the operation's type.
    owner: String,
    name: String,
    role: OperationRole,
    signature: String,
    protocol: Option<ContractRole>,
    /// The handle of the object that is called.
    receiver: Option<usize>,
    arguments: Vec<StoredArgument>,
    /// The positions of the arguments whose types were guessed.
    guessed: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredArgument {
    Omitted,
    Null,
    Boolean(bool),
    Integer(i64),
    FloatBits(u64),
    Text(String),
    Bytes(String),
    List(Vec<StoredArgument>),
    Tuple(Vec<StoredArgument>),
    Set(Vec<StoredArgument>),
    Map(Vec<StoredArgument>),
    Slice(Vec<StoredArgument>),
    #[serde(rename = "slot")]
    Object(usize),
    Constant {
        owner: String,
        source: String,
    },
}

/// Why a stored sequence is no sequence of today's class.
pub(crate) enum Unrestorable {
    /// The class has given up an operation that the contract is about, so that no longer applies.
    ContractGone,
    /// The end of a sentence that says what is wrong.
    Because(String),
}

fn damaged() -> Unrestorable {
    Unrestorable::Because("its record is damaged".to_owned())
}

impl StoredSequences {
    /// `None` if there is neither a failure nor a stall.
    pub fn of(exploration: &Exploration, survey: &Survey) -> Option<StoredSequences> {
        let mut sequences = Vec::new();
        for finding in &exploration.findings {
            sequences.push(StoredCase::of(finding.case.rule, &finding.case.calls, survey));
        }
        for stall in &exploration.stalls {
            // Only the contract against crashes says anything of a call that does not come back.
            let rule = ContractRule::Call(Contract::Crash);
            sequences.push(StoredCase::of(rule, &stall.calls, survey));
        }
        if sequences.is_empty() { None } else { Some(StoredSequences { sequences }) }
    }
}

impl StoredCase {
    fn of(rule: ContractRule, calls: &[ExploredCall], survey: &Survey) -> StoredCase {
        StoredCase { rule, calls: calls.iter().map(|call| StoredCall::of(call, survey)).collect() }
    }

    pub fn restore(&self, survey: &Survey) -> Result<ContractCase, Unrestorable> {
        let has_rule_calls = match self.rule {
            // A damaged number could overflow in `call_count`.
            ContractRule::Length(lengths) => lengths < self.calls.len(),
            rule => rule.call_count() <= self.calls.len(),
        };
        if !has_rule_calls {
            return Err(damaged());
        }

        let mut calls = Vec::new();
        for stored in &self.calls {
            let call = stored.restore(survey, self.rule.contract())?;
            let uses_later_result = call.handles().any(|handle| handle >= calls.len());
            if uses_later_result {
                return Err(damaged());
            }
            calls.push(call);
        }
        Ok(ContractCase { rule: self.rule, calls })
    }
}

impl StoredCall {
    fn of(call: &ExploredCall, survey: &Survey) -> StoredCall {
        let operation = &survey.operations[call.operation];
        StoredCall {
            owner: survey.types[operation.owner].name.clone(),
            name: operation.name.clone(),
            role: operation.role,
            signature: operation.signature.clone(),
            protocol: operation.protocol,
            receiver: call.receiver,
            arguments: store_all(&call.arguments, survey),
            guessed: call.guesses.iter().map(|guess| guess.parameter).collect(),
        }
    }

    /// `contract` is that of the call's sequence.
    fn restore(&self, survey: &Survey, contract: Contract) -> Result<ExploredCall, Unrestorable> {
        let Some(position) = self.find_operation(survey) else {
            return Err(self.why_missing(survey, contract));
        };
        let operation = &survey.operations[position];

        let arguments_fit = match operation.parameters.get(self.arguments.len()..) {
            Some(left_out) => left_out.iter().all(|parameter| parameter.optional),
            None => false,
        };
        if !arguments_fit {
            let name = survey.qualified(position);
            return Err(Unrestorable::Because(format!("{name} takes other arguments now")));
        }
        if self.receiver.is_some() != operation.has_receiver() {
            return Err(damaged());
        }

        // A replay asks only whether there was a guess, and not which.
        let guesses =
            self.guessed.iter().map(|&parameter| Guess { parameter, r#type: ValueType::ANY });
        Ok(ExploredCall {
            operation: position,
            receiver: self.receiver,
            arguments: restore_all(&self.arguments, survey)?,
            guesses: guesses.collect(),
        })
    }

    /// The only operation with the call's name, or else the one of those that has its signature.
    fn find_operation(&self, survey: &Survey) -> Option<usize> {
        let is_namesake = |&position: &usize| {
            let operation = &survey.operations[position];
            survey.types[operation.owner].name == self.owner
                && operation.name == self.name
                && operation.role == self.role
        };
        let namesakes: Vec<usize> = (0..survey.operations.len()).filter(is_namesake).collect();
        if let [only] = namesakes[..] {
            return Some(only);
        }
        let has_signature =
            |&position: &usize| survey.operations[position].signature == self.signature;
        namesakes.into_iter().find(has_signature)
    }

    fn why_missing(&self, survey: &Survey, contract: Contract) -> Unrestorable {
        let is_given_up = |protocol: ContractRole| {
            contract.needs().iter().any(|alternatives| alternatives.contains(&protocol))
                && survey.types[CLASS].name == self.owner
                && survey.operations_with(CLASS, protocol).next().is_none()
        };
        match self.protocol {
            Some(ContractRole::Invariant) => {
                Unrestorable::Because(format!("no `--invariant` is `{}`", self.name))
            }
            Some(protocol) if is_given_up(protocol) => Unrestorable::ContractGone,
            _ => Unrestorable::Because(format!("there is no `{}` of {}", self.name, self.owner)),
        }
    }
}

fn store_all(arguments: &[Argument], survey: &Survey) -> Vec<StoredArgument> {
    arguments.iter().map(|argument| StoredArgument::of(argument, survey)).collect()
}

fn restore_all(stored: &[StoredArgument], survey: &Survey) -> Result<Vec<Argument>, Unrestorable> {
    stored.iter().map(|argument| argument.restore(survey)).collect()
}

impl StoredArgument {
    fn of(argument: &Argument, survey: &Survey) -> StoredArgument {
        match argument {
            Argument::Omitted => Self::Omitted,
            Argument::Null => Self::Null,
            Argument::Boolean(truth) => Self::Boolean(*truth),
            Argument::Integer(number) => Self::Integer(*number),
            Argument::Float(bits) => Self::FloatBits(*bits),
            Argument::Text(text) => Self::Text(text.clone()),
            Argument::Bytes(text) => Self::Bytes(text.clone()),
            Argument::List(parts) => Self::List(store_all(parts, survey)),
            Argument::Tuple(parts) => Self::Tuple(store_all(parts, survey)),
            Argument::Set(parts) => Self::Set(store_all(parts, survey)),
            Argument::Map(parts) => Self::Map(store_all(parts, survey)),
            Argument::Slice(parts) => Self::Slice(store_all(parts, survey)),
            Argument::Object(handle) => Self::Object(*handle),
            Argument::Constant { owner, position } => {
                let owner = &survey.types[*owner];
                let source = owner.constants[*position].clone();
                Self::Constant { owner: owner.name.clone(), source }
            }
        }
    }

    fn restore(&self, survey: &Survey) -> Result<Argument, Unrestorable> {
        Ok(match self {
            Self::Omitted => Argument::Omitted,
            Self::Null => Argument::Null,
            Self::Boolean(truth) => Argument::Boolean(*truth),
            Self::Integer(number) => Argument::Integer(*number),
            Self::FloatBits(bits) => Argument::Float(*bits),
            Self::Text(text) => Argument::Text(text.clone()),
            Self::Bytes(text) => Argument::Bytes(text.clone()),
            Self::List(parts) => Argument::List(restore_all(parts, survey)?),
            Self::Tuple(parts) => Argument::Tuple(restore_all(parts, survey)?),
            Self::Set(parts) => Argument::Set(restore_all(parts, survey)?),
            Self::Map(parts) => Argument::Map(restore_all(parts, survey)?),
            Self::Slice(parts) => Argument::Slice(restore_all(parts, survey)?),
            Self::Object(handle) => Argument::Object(*handle),
            Self::Constant { owner, source } => find_constant(survey, owner, source)?,
        })
    }
}

/// Several types may have the owner's name, as a generic interface has one for each set of
/// functions.
fn find_constant(survey: &Survey, type_name: &str, source: &str) -> Result<Argument, Unrestorable> {
    for (owner, surveyed) in survey.types.iter().enumerate() {
        if surveyed.name == type_name
            && let Some(position) = surveyed.constants.iter().position(|known| known == source)
        {
            return Ok(Argument::Constant { owner, position });
        }
    }
    Err(Unrestorable::Because(format!("there is no `{source}`")))
}
