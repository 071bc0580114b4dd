//! Typed indices, and the tables that they index.
//!
//! A [`Table`] is a vector that only one type of index can look into, so a sort's index cannot be
//! taken for a function's. Nothing is ever removed, so an index stays valid.

use std::marker::PhantomData;

/// An index into one kind of [`Table`].
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Defines an index type for each name.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl Id for $name {
            fn from_index(index: usize) -> Self {
                $name(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    ModuleId SortId FunctionId ClassId MethodId PlaceId AxiomId
    /// The identity of an object. Static objects come first, then those that a test names.
    ObjectId
}

/// Entries of type `T`, indexed by `I`.
#[derive(Clone, Debug)]
pub struct Table<I, T>(Vec<T>, PhantomData<I>);

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> Table<I, T> {
    pub(crate) fn push(&mut self, entry: T) -> I {
        self.0.push(entry);
        I::from_index(self.0.len() - 1)
    }

    /// Every index, in the order in which the entries were added. The iterator does not borrow the
    /// table.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::from_index)
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl<I: Id, T> std::ops::Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> std::ops::IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
