//! Driver processes, their deadlines and their protocol: the real subject of a test. Internal to `pertinent`.

mod connection;
mod process;
mod program;
mod reactive;
mod session;
mod subject;
mod toolchain;

pub use program::Program;
pub use reactive::{Launcher, Waits};
pub use session::Session;
pub use subject::Driver;
pub use toolchain::Surroundings;
