//! What a specification means: the value of a term, the step of a net, the truth of a formula. This
//! crate is internal to `pertinent`.
//!
//! One [`Engine`] interprets the rules over a [`Domain`] of values. Over [`Concrete`] values it is
//! the reference that gives every expected verdict. Over [`symbolic`] values the same code runs
//! once for each way that its decisions can fall, which yields path conditions, and yields them for
//! refusals too.

mod bounds;
mod code;
mod compile;
mod concrete;
mod engine;
mod equality;
mod fire;
mod goal;
pub mod instance;
mod machine;
mod matching;
mod model;
mod object_equality;
mod picker;
mod precision;
mod primitives;
mod range;
mod rewrite;
mod situation;
mod state;
mod step;
mod stop;
pub mod symbolic;
mod test;
mod truth;
mod unfold;

pub use concrete::Concrete;
pub use engine::{AxiomAttempt, DecisionMark, Domain, Engine};
pub use fire::Firing;
pub use goal::Goal;
pub use model::Model;
pub use picker::{Palette, Picker};
pub use precision::{Precision, USUAL_TOLERANCE};
pub use range::{Range, Ranges};
pub use situation::{Added, Situation};
pub use state::{State, Token, is_anonymous};
pub use step::CallOutcome;
pub use stop::{Run, Stop, limits};
pub use test::{Call, EquationTest, Event, FormulaTest, Namer, Test};
pub use unfold::Unfolding;
