//! Events to calls in a target language, and values across. Internal to `pertinent`.
//!
//! [`Config`] is `pertinent.toml` as it was written. With a driver's [`protocol::Description`] of each class it
//! becomes a [`Binding`], which has for each method the source of its call and which parameters are results.

mod config;
mod convention;
mod crossing;
pub mod protocol;
mod python;
mod resolve;
mod template;
mod values;

pub use config::{ClassConfig, Config, Language, Located, Plan, Refusal, Target};
pub use crossing::Crossing;
pub use python::Source;
pub use resolve::{Binding, BoundClass, BoundMethod, Statement};
pub use template::Template;
