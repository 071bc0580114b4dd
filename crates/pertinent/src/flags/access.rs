//! The flags that let a contained program do more.

use std::path::PathBuf;

use pertinent_binding::Access;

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
    pub fn add_to(&self, access: &mut Access) {
        // A path on the command line starts at the current folder, and not at the project's.
        let absolute = |path: &PathBuf| match path.starts_with("~") {
            true => path.clone(),
            false => std::path::absolute(path).unwrap_or_else(|_| path.clone()),
        };
        access.writes.extend(self.allow_write.iter().map(absolute));
        access.is_unconfined |= self.unconfined;
    }

    /// What gives another command the same flags.
    pub fn words(&self) -> String {
        let writes = self
            .allow_write
            .iter()
            .map(|path| format!(" --allow-write {}", pertinent_session::files::quoted(path)));
        writes.chain(self.unconfined.then(|| " --unconfined".to_owned())).collect()
    }
}
