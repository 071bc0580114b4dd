//! Maps the methods of a specification to calls in the program under test, and its values to the
//! program's values. Internal to `pertinent`.
//!
//! [`Config`] is `pertinent.toml` as it was written. A *driver*, which is the process that calls
//! the program, gives a [`protocol::Description`] of each class. From the two, [`Binding::resolve`]
//! makes a [`Binding`]. For each method, that has the source of its call as a [`Template`], which
//! parameters are results, and a [`Crossing`] that converts each parameter's values.
//! [`CallSpeller`] then writes calls in the program's language, for reports and for exported tests.
//!
//! Nothing here touches a file or starts a process. What differs between languages arrives as a
//! [`Language`], which the crate `languages` supplies.

mod access;
mod bound;
mod config;
pub mod convention;
mod crossing;
mod datum;
mod language;
mod limits;
pub mod operations;
pub mod protocol;
mod resolve;
pub mod source;
mod template;
mod unspecified;
mod values;

pub use access::{Access, Denial};
pub use bound::{Binding, BoundClass, BoundMethod, Fixture, FixtureObject, Stub};
pub use config::{
    CallConfig, ClassConfig, Config, InPlace, Located, PlanConfig, RefusalSignal, SUBTYPES,
    SYNTHESES, TargetConfig,
};
pub use crossing::{Crossing, folded};
pub use datum::{Datum, DatumKind, ValueForm};
pub use language::{Conventions, Language, titles};
pub use operations::data_module;
pub use source::CallSpeller;
pub use template::{Template, placeholder};
