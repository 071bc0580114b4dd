//! Events to calls in a target language, and values across. Internal to `pertinent`.
//!
//! [`Config`] is `pertinent.toml` as it was written. With a driver's [`protocol::Description`] of each class it
//! becomes a [`Binding`], which has for each method the source of its call and which parameters are results.

mod access;
mod config;
pub mod convention;
mod crossing;
mod datum;
mod language;
mod natives;
pub mod operations;
pub mod protocol;
mod resolve;
pub mod source;
mod template;
mod unspecified;
mod values;

pub use access::{Access, Denial};
pub use config::{
    CallConfig, ClassConfig, Config, InPlace, Located, Plan, Refusal, SUBTYPES, SYNTHESES, Target,
};
pub use crossing::{Crossing, folded};
pub use datum::{Datum, Form, Kind};
pub use language::{Conventions, Language, titles};
pub use operations::data_module;
pub use resolve::{Binding, BoundClass, BoundMethod, Statement, Stub};
pub use source::Source;
pub use template::Template;
