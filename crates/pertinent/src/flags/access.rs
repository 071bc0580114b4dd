//! The flags that let a contained program do more.

use std::path::PathBuf;

use pertinent_binding::Access;
use pertinent_session::files::quoted;

#[derive(clap::Args)]
#[command(next_help_heading = "Containment")]
#[group(skip)]
pub struct AccessFlags {
    /// A real file or folder that the program may change; repeatable
    #[arg(long, value_name = "PATH")]
    pub allow_write: Vec<PathBuf>,
    /// Let the program do all that you can: change any file, and use the network
    #[arg(long)]
    pub unconfined: bool,
}

impl AccessFlags {
    /// Adds what the flags allow to what `pertinent.toml` does.
    pub fn add_to(&self, access: &mut Access) {
        for path in &self.allow_write {
            // A path on the command line starts at the current folder, and not at the project's.
            // One in the home folder is expanded later.
            let absolute = match std::path::absolute(path) {
                Ok(absolute) if !path.starts_with("~") => absolute,
                _ => path.clone(),
            };
            access.writes.push(absolute);
        }
        access.is_unconfined |= self.unconfined;
    }

    /// The flags as text for another command line, each after a space.
    pub fn words(&self) -> String {
        let mut words = String::new();
        for path in &self.allow_write {
            words += &format!(" --allow-write {}", quoted(path));
        }
        if self.unconfined {
            words += " --unconfined";
        }
        words
    }
}
