//! The operator `//`, whose operands happen at once.
//!
//! The operands are run one after another, between the steps `Split`, `Next` and `Join`. To make
//! them simultaneous, no operand sees a token that an earlier operand has put or read, and internal
//! transitions wait until the last operand is done.

use pertinent_spec::schedule::RuleStep;

use crate::{State, Token};

/// The tokens that are hidden from later operands, for each `//` under way. The innermost is last.
#[derive(Clone)]
pub(crate) struct Withheld<V>(Vec<OpenBracket<V>>);

/// A `//` that has started and not ended.
#[derive(Clone)]
struct OpenBracket<V> {
    /// The state's clock before the first operand. A token with a later time has been touched.
    start: u32,
    hidden: Vec<Token<V>>,
}

impl<V: Ord> Withheld<V> {
    pub(crate) fn new() -> Self {
        Withheld(Vec::new())
    }

    /// Performs `step`, which is `Split`, `Next` or `Join`.
    pub(crate) fn bracket(&mut self, step: &RuleStep, state: &mut State<V>) {
        match step {
            RuleStep::Split => {
                self.0.push(OpenBracket { start: state.clock.0, hidden: Vec::new() });
                state.clock.0 += 1;
            }
            RuleStep::Next => {
                let Some(OpenBracket { start, hidden }) = self.0.last_mut() else { return };
                hidden.extend(state.tokens.extract_if(.., |token| token.since.0 > *start));
            }
            _ => {
                let Some(ended) = self.0.pop() else { return };
                for token in ended.hidden {
                    state.insert(token);
                }
            }
        }
    }
}

/// Whether the system comes to rest before the `next` step. It does not at the end of an operand.
pub(crate) fn rests_before(next: Option<&RuleStep>) -> bool {
    !matches!(next, Some(RuleStep::Next | RuleStep::Join))
}
