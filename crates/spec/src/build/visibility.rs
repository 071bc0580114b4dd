//! Sets of modules, and lists that are filtered by one without a look at each hidden item.

use crate::ModuleId;

#[derive(Default)]
pub(super) struct ModuleSet(Vec<u64>);

impl ModuleSet {
    pub(super) fn of(module: ModuleId) -> ModuleSet {
        let mut words = vec![0; module.0 as usize / 64 + 1];
        words[module.0 as usize / 64] = 1 << (module.0 % 64);
        ModuleSet(words)
    }

    pub(super) fn contains(&self, module: ModuleId) -> bool {
        self.0.get(module.0 as usize / 64).is_some_and(|word| word >> (module.0 % 64) & 1 == 1)
    }

    pub(super) fn add_all(&mut self, other: &ModuleSet) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, theirs)| *own |= theirs);
    }

    /// The least member that is not before `module`.
    fn first_from(&self, module: ModuleId) -> Option<ModuleId> {
        let start = module.0 as usize / 64;
        let rest = self.0.get(start)? >> (module.0 % 64);
        if rest != 0 {
            return Some(ModuleId(module.0 + rest.trailing_zeros()));
        }
        let at = start + 1 + self.0[start + 1..].iter().position(|&word| word != 0)?;
        Some(ModuleId(at as u32 * 64 + self.0[at].trailing_zeros()))
    }
}

/// Items in the order of the modules that own them.
pub(super) struct ByModule<T>(Vec<(ModuleId, T)>);

impl<T> Default for ByModule<T> {
    fn default() -> Self {
        ByModule(Vec::new())
    }
}

impl<T> ByModule<T> {
    pub(super) fn insert(&mut self, owner: ModuleId, item: T) {
        self.0.insert(self.0.partition_point(|(other, _)| *other <= owner), (owner, item));
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }

    pub(super) fn within<'a>(&'a self, modules: &'a ModuleSet) -> impl Iterator<Item = &'a T> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            loop {
                let ((owner, item), after) = rest.split_first()?;
                let next = modules.first_from(*owner)?;
                if next == *owner {
                    rest = after;
                    return Some(item);
                }
                rest = &rest[rest.partition_point(|(other, _)| *other < next)..];
            }
        })
    }
}
