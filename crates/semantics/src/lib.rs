//! What a specification means: the value of a term, the step of a net, the truth of a formula. Internal to
//! `pertinent`.
//!
//! One [`Engine`] interprets the rules over a [`Domain`] of values. Over [`Concrete`] values it is the
//! reference that gives every expected verdict. Over [`symbolic`] values the same code runs once for each way
//! that its decisions can fall, which yields path conditions, and yields them for refusals too.

mod bounds;
mod code;
mod comparison;
mod compile;
mod concrete;
mod engine;
mod fire;
mod goal;
pub mod instance;
mod machine;
mod model;
mod picker;
mod precision;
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
pub use engine::{Attempt, Domain, Engine, Mark};
pub use fire::Firing;
pub use goal::Goal;
pub use model::{Model, Range, Ranges};
pub use picker::{Palette, Picker};
pub use precision::{Precision, USUAL_TOLERANCE};
pub use situation::{Added, Situation};
pub use state::{State, Token, is_anonymous};
pub use step::Outcome;
pub use stop::{Run, Stop, limits};
pub use test::{Call, EquationTest, Event, FormulaTest, Namer, Test};
pub use unfold::Unfolding;
