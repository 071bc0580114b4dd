//! How long work tells the user that it is going on.

/// It may be called very often, and from several threads. It decides itself when something is worth showing.
pub trait Progress: Send + Sync {
    /// `steps` are those done and those in all, if that is known.
    fn update(&self, steps: Option<(usize, usize)>, line: &dyn Fn() -> String);

    /// Tells of something that was found, ahead of the report.
    fn announce(&self, line: String);

    /// The work is over.
    fn clear(&self);
}
