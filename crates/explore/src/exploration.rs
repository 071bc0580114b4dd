//! What an exploration is asked to do, and what comes of it.

use std::collections::BTreeMap;

use pertinent_binding::protocol::Raised;
use pertinent_binding::{Denial, Language};

use crate::case::ContractCase;
use crate::{CLASS, Contract, ExploredCall, ExploredReply, Fallible, Runner, SpeltSequence, Usage};

#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// The language that findings are spelt in.
    pub language: Language,
    pub seed: u64,
    /// The budget of the search. The calls that confirm and shrink a violation come on top.
    pub max_calls: usize,
    /// The positions of the operations that are never called.
    pub excluded: Vec<usize>,
    /// The contracts that are not checked.
    pub without: Vec<Contract>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SearchProgress {
    pub calls: usize,
    /// How many different states the objects have been in.
    pub states: usize,
    pub findings: usize,
}

/// All that a search has found.
#[derive(Default)]
pub struct Exploration {
    pub progress: SearchProgress,
    /// The contracts that apply to the class, and were checked.
    pub contracts: Vec<Contract>,
    pub findings: Vec<ContractViolation>,
    /// Exceptions that would break a contract, if the guessed types were right.
    pub doubts: Vec<ContractViolation>,
    pub stalls: Vec<Stall>,
    /// How often each operation was kept from each thing.
    pub denials: BTreeMap<(usize, Denial), usize>,
    /// What the program was kept from as it loaded.
    pub denied_in_loading: Vec<Denial>,
    /// What has been seen of each operation.
    pub usage: Vec<Usage>,
    /// Short sequences that together show all that was seen to happen.
    pub(crate) samples: Vec<Vec<ExploredCall>>,
    /// The operations that were seen to tell of an object without changing it.
    pub(crate) observers: Vec<usize>,
    /// The exceptions of the findings, which a regression test must not expect.
    pub(crate) faults: Vec<Raised>,
}

/// A short sequence that breaks a contract.
#[derive(Clone, Debug)]
pub struct ContractViolation {
    pub contract: Contract,
    /// The name of the method that is at fault, or of the class if no one method is.
    pub culprit: String,
    pub listing: SpeltSequence,
    /// The exception of the last call.
    pub raised: Option<Raised>,
    pub(crate) case: ContractCase,
}

impl ContractViolation {
    /// Runs a case once more, to spell it. `last_reply` is what its last call did.
    pub(crate) fn of(
        runner: &mut Runner,
        language: Language,
        case: &ContractCase,
        last_reply: &ExploredReply,
    ) -> Fallible<ContractViolation> {
        let contract = case.contract();
        let culprit = match contract {
            Contract::Crash | Contract::Against | Contract::Null => {
                runner.survey.qualified(case.last_call().operation)
            }
            _ => runner.survey.short_name(CLASS).to_owned(),
        };
        let listing = SpeltSequence::of(runner, language, &case.calls, case.start(), last_reply)?;
        let raised = last_reply.raised().cloned();
        Ok(ContractViolation { contract, culprit, listing, raised, case: case.clone() })
    }
}

/// A call that did not return, or that ended the process in good order. Neither need be a fault.
#[derive(Clone, Debug)]
pub struct Stall {
    /// The name of the operation that was called last.
    pub operation: String,
    pub listing: SpeltSequence,
    pub(crate) calls: Vec<ExploredCall>,
}

impl Stall {
    /// Runs all but the last call once more, to spell them. `last_reply` is what the last one did.
    pub(crate) fn of(
        runner: &mut Runner,
        language: Language,
        calls: Vec<ExploredCall>,
        last_reply: &ExploredReply,
    ) -> Fallible<Stall> {
        let last = calls.len() - 1;
        let operation = runner.survey.qualified(calls[last].operation);
        let listing = SpeltSequence::of(runner, language, &calls, last, last_reply)?;
        Ok(Stall { operation, listing, calls })
    }
}
