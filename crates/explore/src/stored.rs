//! The failures and stalls of an exploration, in a form that outlives a change to the class.
//!
//! A survey's positions shift when a method is added, so operations and constants are stored by name.

use serde::{Deserialize, Serialize};

use crate::contract::{Case, Rule};
use crate::survey::CLASS;
use crate::{Argument, Call, Contract, Exploration, Protocol, Role, Survey, Type};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    pub(crate) sequences: Vec<StoredCase>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCase {
    pub rule: Rule,
    calls: Vec<StoredCall>,
}

#[derive(Serialize, Deserialize)]
struct StoredCall {
    owner: String,
    name: String,
    role: Role,
    signature: String,
    protocol: Option<Protocol>,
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
    Slot(usize),
    Constant { owner: String, source: String },
}

/// Why a stored sequence is no sequence of today's class.
pub(crate) enum Misfit {
    /// The class no longer has an operation that the contract is about, so the contract does not apply to it.
    ContractGone,
    /// The end of a sentence that says what is wrong.
    Obstacle(String),
}

fn damaged() -> Misfit {
    Misfit::Obstacle("its record is damaged".to_owned())
}

impl Stored {
    /// None if there is neither a failure nor a stall.
    pub fn of(exploration: &Exploration, survey: &Survey) -> Option<Stored> {
        let failures =
            exploration.findings.iter().map(|finding| (finding.case.rule, &finding.case.calls));
        // Of the contracts, only that against crashes says anything of a call that does not come back.
        let stalls =
            exploration.stalls.iter().map(|stall| (Rule::Call(Contract::Crash), &stall.calls));
        let mut sequences = Vec::new();
        for (rule, calls) in failures.chain(stalls) {
            sequences.push(StoredCase {
                rule,
                calls: calls.iter().map(|call| StoredCall::of(call, survey)).collect(),
            });
        }
        if sequences.is_empty() { None } else { Some(Stored { sequences }) }
    }
}

impl StoredCase {
    pub fn case(&self, survey: &Survey) -> Result<Case, Misfit> {
        let is_long_enough = match self.rule {
            Rule::Length(lengths) => lengths < self.calls.len(),
            rule => rule.length() <= self.calls.len(),
        };
        if !is_long_enough {
            return Err(damaged());
        }
        let mut calls = Vec::new();
        for stored in &self.calls {
            let call = stored.call(survey, self.rule.contract())?;
            if call.slots().any(|slot| slot >= calls.len()) {
                return Err(damaged());
            }
            calls.push(call);
        }
        Ok(Case { rule: self.rule, calls })
    }
}

impl StoredCall {
    fn of(call: &Call, survey: &Survey) -> StoredCall {
        let operation = &survey.operations[call.operation];
        StoredCall {
            owner: survey.types[operation.owner].name.clone(),
            name: operation.name.clone(),
            role: operation.role,
            signature: operation.signature.clone(),
            protocol: operation.protocol,
            receiver: call.receiver,
            arguments: StoredArgument::all(&call.arguments, survey),
            guessed: call.guesses.iter().map(|(position, _)| *position).collect(),
        }
    }

    fn call(&self, survey: &Survey, contract: Contract) -> Result<Call, Misfit> {
        let operation = self.operation(survey).ok_or_else(|| self.missing(survey, contract))?;
        let parameters = &survey.operations[operation].parameters;
        let mut omitted = parameters.iter().skip(self.arguments.len());
        if self.arguments.len() > parameters.len() || omitted.any(|parameter| !parameter.optional) {
            return Err(Misfit::Obstacle(format!(
                "{} takes other arguments now",
                survey.qualified(operation)
            )));
        }
        if self.receiver.is_some() != survey.operations[operation].has_receiver() {
            return Err(damaged());
        }
        Ok(Call {
            operation,
            receiver: self.receiver,
            arguments: StoredArgument::restored(&self.arguments, survey)?,
            guesses: self.guessed.iter().map(|&position| (position, Type::ANY)).collect(),
        })
    }

    /// The operation with its signature, or else the only one with its name.
    fn operation(&self, survey: &Survey) -> Option<usize> {
        let is_namesake = |&position: &usize| {
            let operation = &survey.operations[position];
            (&survey.types[operation.owner].name, &operation.name, operation.role)
                == (&self.owner, &self.name, self.role)
        };
        let namesakes: Vec<usize> = (0..survey.operations.len()).filter(is_namesake).collect();
        match namesakes[..] {
            [only] => Some(only),
            _ => namesakes
                .into_iter()
                .find(|&position| survey.operations[position].signature == self.signature),
        }
    }

    fn missing(&self, survey: &Survey, contract: Contract) -> Misfit {
        let is_given_up = |protocol: Protocol| {
            contract.needs().iter().any(|any| any.contains(&protocol))
                && survey.types[CLASS].name == self.owner
                && survey.playing(CLASS, protocol).next().is_none()
        };
        match self.protocol {
            Some(Protocol::Invariant) => {
                Misfit::Obstacle(format!("no `--invariant` is `{}`", self.name))
            }
            Some(protocol) if is_given_up(protocol) => Misfit::ContractGone,
            _ => Misfit::Obstacle(format!("there is no `{}` of {}", self.name, self.owner)),
        }
    }
}

impl StoredArgument {
    fn all(arguments: &[Argument], survey: &Survey) -> Vec<StoredArgument> {
        let store = |argument: &Argument| match argument {
            Argument::Omitted => Self::Omitted,
            Argument::Null => Self::Null,
            Argument::Boolean(truth) => Self::Boolean(*truth),
            Argument::Integer(number) => Self::Integer(*number),
            Argument::Float(bits) => Self::FloatBits(*bits),
            Argument::Text(text) => Self::Text(text.clone()),
            Argument::Bytes(text) => Self::Bytes(text.clone()),
            Argument::List(parts) => Self::List(Self::all(parts, survey)),
            Argument::Tuple(parts) => Self::Tuple(Self::all(parts, survey)),
            Argument::Set(parts) => Self::Set(Self::all(parts, survey)),
            Argument::Map(parts) => Self::Map(Self::all(parts, survey)),
            Argument::Slice(parts) => Self::Slice(Self::all(parts, survey)),
            Argument::Slot(slot) => Self::Slot(*slot),
            Argument::Constant(owner, position) => {
                let owner = &survey.types[*owner];
                Self::Constant {
                    owner: owner.name.clone(),
                    source: owner.constants[*position].clone(),
                }
            }
        };
        arguments.iter().map(store).collect()
    }

    fn restored(arguments: &[StoredArgument], survey: &Survey) -> Result<Vec<Argument>, Misfit> {
        let restore = |argument: &StoredArgument| {
            Ok(match argument {
                Self::Omitted => Argument::Omitted,
                Self::Null => Argument::Null,
                Self::Boolean(truth) => Argument::Boolean(*truth),
                Self::Integer(number) => Argument::Integer(*number),
                Self::FloatBits(bits) => Argument::Float(*bits),
                Self::Text(text) => Argument::Text(text.clone()),
                Self::Bytes(text) => Argument::Bytes(text.clone()),
                Self::List(parts) => Argument::List(Self::restored(parts, survey)?),
                Self::Tuple(parts) => Argument::Tuple(Self::restored(parts, survey)?),
                Self::Set(parts) => Argument::Set(Self::restored(parts, survey)?),
                Self::Map(parts) => Argument::Map(Self::restored(parts, survey)?),
                Self::Slice(parts) => Argument::Slice(Self::restored(parts, survey)?),
                Self::Slot(slot) => Argument::Slot(*slot),
                Self::Constant { owner, source } => constant(survey, owner, source)?,
            })
        };
        arguments.iter().map(restore).collect()
    }
}

fn constant(survey: &Survey, owner: &str, source: &str) -> Result<Argument, Misfit> {
    let mut owners = survey.types.iter().enumerate().filter(|(_, surveyed)| surveyed.name == owner);
    let found = owners.find_map(|(owner, surveyed)| {
        Some(Argument::Constant(
            owner,
            surveyed.constants.iter().position(|constant| constant == source)?,
        ))
    });
    found.ok_or_else(|| Misfit::Obstacle(format!("there is no `{source}`")))
}
