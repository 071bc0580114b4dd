//! Sets of modules, and lists that can be filtered by such a set quickly.
//!
//! A name may be declared in thousands of modules, of which one module sees few.
//! [`ByModule::within`] finds the visible declarations by skipping over the hidden ones, with no
//! look at each.

use crate::ModuleId;

/// A set of modules, with one bit for each.
#[derive(Default)]
pub(super) struct ModuleSet {
    words: Vec<u64>,
}

/// The index of the word that holds a module's bit, and the position of the bit in that word.
fn locate(module: ModuleId) -> (usize, u32) {
    ((module.0 / u64::BITS) as usize, module.0 % u64::BITS)
}

impl ModuleSet {
    /// The set of one module.
    pub(super) fn of(module: ModuleId) -> ModuleSet {
        let (index, bit) = locate(module);
        let mut words = vec![0; index + 1];
        words[index] = 1 << bit;
        ModuleSet { words }
    }

    pub(super) fn contains(&self, module: ModuleId) -> bool {
        let (index, bit) = locate(module);
        self.words.get(index).is_some_and(|word| word & (1 << bit) != 0)
    }

    pub(super) fn add_all(&mut self, added: &ModuleSet) {
        self.words.resize(self.words.len().max(added.words.len()), 0);
        for (word, added_word) in self.words.iter_mut().zip(&added.words) {
            *word |= added_word;
        }
    }

    /// The least member that is not before `module`.
    fn first_from(&self, module: ModuleId) -> Option<ModuleId> {
        let (start, bit) = locate(module);
        let rest_of_word = self.words.get(start)? >> bit;
        if rest_of_word != 0 {
            return Some(ModuleId(module.0 + rest_of_word.trailing_zeros()));
        }
        let index = (start + 1..self.words.len()).find(|&index| self.words[index] != 0)?;
        Some(ModuleId(index as u32 * u64::BITS + self.words[index].trailing_zeros()))
    }
}

/// Entries, each with the module that owns it, in the order of those modules.
pub(super) struct ByModule<T>(Vec<(ModuleId, T)>);

impl<T> Default for ByModule<T> {
    fn default() -> Self {
        ByModule(Vec::new())
    }
}

impl<T> ByModule<T> {
    /// Adds an entry, after any others of the same owner.
    pub(super) fn insert(&mut self, owner: ModuleId, entry: T) {
        let position = self.0.partition_point(|(module, _)| *module <= owner);
        self.0.insert(position, (owner, entry));
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, entry)| entry)
    }

    /// The entries whose owners are among `modules`.
    pub(super) fn within<'a>(&'a self, modules: &'a ModuleSet) -> impl Iterator<Item = &'a T> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            loop {
                let ((owner, entry), after) = rest.split_first()?;
                let next_member = modules.first_from(*owner)?;
                if next_member == *owner {
                    rest = after;
                    return Some(entry);
                }
                rest = &rest[rest.partition_point(|(module, _)| *module < next_member)..];
            }
        })
    }
}
