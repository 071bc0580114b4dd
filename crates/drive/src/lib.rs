//! Driver processes, their deadlines and their protocol: the real subject of a test. Internal to `pertinent`.

mod launch;
mod process;
mod program;

pub use program::Program;
