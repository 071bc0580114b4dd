//! How long work tells the user that it is going on.

/// Receives news of the work. It may be called very often, and from several threads, so it decides
/// for itself when something is worth showing.
pub trait Progress: Send + Sync {
    /// Says how far the work is. `steps` has how many steps are done and how many there are, if
    /// that is known. `line` is called only if the news is to be shown.
    fn update(&self, steps: Option<(usize, usize)>, line: &dyn Fn() -> String);

    /// Tells of something that was found, ahead of the report.
    fn announce(&self, line: String);

    /// Says that the work is over.
    fn clear(&self);
}
