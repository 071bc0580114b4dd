//! Driver processes, their containment, deadlines and protocol: the real subject of a test. Internal to `pertinent`.

mod connection;
mod containment;
mod deadline;
mod kept;
mod overlay;
mod printed;
mod process;
mod program;
mod reactive;
mod replica;
mod scratch;
mod session;
mod subject;
pub mod toolchain;
mod traceback;

pub use containment::{Containment, PrivateText, supervise_if_asked};
pub use deadline::Deadline;
pub use kept::{KEPT_FOLDER, hide_kept_folder, make_kept_folder};
pub use overlay::{Checker, Compiler};
pub use program::Program;
pub use reactive::{Launcher, Waits};
pub use replica::{Exit, Replica};
pub use scratch::Scratch;
pub use session::Session;
pub use subject::Driver;
pub use toolchain::Surroundings;
