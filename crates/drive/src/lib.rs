//! Runs the program under test in child processes. Internal to `pertinent`.
//!
//! A *driver* is a process that makes calls on the program and reports what happened. A
//! [`toolchain::Toolchain`] says how to build and start the driver of one language. Every process
//! that runs the user's code is started under a [`Containment`], and every wait has a limit.
//!
//! | To do this | Use |
//! |---|---|
//! | Test a class against its specification | [`Program`], and a [`Driver`] for each thread |
//! | Explore a class that has no specification | [`ExploringDriver`] |
//! | Test a program against a transition system | [`Launcher`] |
//! | Run the user's test command on a mutant | [`Replica`] |
//!
//! Nothing here judges a result. These types implement the traits of the crates that do.

mod connection;
mod containment;
mod deadline;
mod errors;
mod kept;
mod overlay;
mod process;
mod program;
mod reactive;
mod replica;
mod scratch;
mod session;
mod subject;
pub mod toolchain;
mod traceback;
mod watchdog;

pub use containment::{Containment, PrivateText, supervise_if_asked};
pub use deadline::Deadline;
pub use kept::{KEPT_FOLDER, hide_kept_folder, make_kept_folder};
pub use overlay::{CompileChecker, ProjectTools};
pub use program::Program;
pub use reactive::{Launcher, Waits};
pub use replica::{CommandExit, PrepareCommand, Replica, ReplicaFolders};
pub use scratch::Scratch;
pub use session::ExploringDriver;
pub use subject::Driver;
pub use toolchain::Surroundings;
