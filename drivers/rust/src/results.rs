//! Reads a result into its JSON, whatever its Rust type.
//!
//! For each call, generated code wraps the result in a [`Got`] and calls the methods that fit its
//! *shape*, the form of the value in the protocol. The same code also runs on a `Got` that has no
//! value. It then gives the *native*: the JSON that describes the result's type.
//!
//! Where a method is both inherent and in a trait, the compiler takes the inherent one if its
//! bounds hold, and otherwise the trait's. That stands in for specialisation.

use std::borrow::{Borrow, Cow};
use std::cell::{Ref, RefMut};
use std::fmt::{Debug, Display};
use std::ops::{Deref, Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, MutexGuard, RwLockReadGuard};

use crate::native::named;
use crate::outcome::Stop;
use crate::shapes::*;
use crate::{Json, Outcome};

/// The most items that are read from a result. No test expects so many, and an iterator that never
/// ends must not fill the memory.
const MOST_ITEMS: usize = 100_000;

/// A result, or a part of one, that is being read.
pub struct Got<T> {
    /// `None` if only the type is to be described.
    pub value: Option<T>,
    /// The steps by which the value was reached, which an exported test must repeat.
    pub(crate) notes: Vec<String>,
}

/// Applies `reader` to a result. Passing a closure through here fixes the type of its parameter
/// before the compiler looks at its body.
pub fn read<T>(result: Got<T>, reader: impl FnOnce(Got<T>) -> Outcome) -> Outcome {
    reader(result)
}

impl<T> Got<T> {
    pub fn new(value: Option<T>) -> Self {
        Got { value, notes: Vec::new() }
    }

    pub(crate) fn native(&self) -> Json {
        let mut notes: Vec<Json> = self.notes.iter().map(Json::string).collect();
        notes.push(Json::string("read"));
        named::<T>().with("notes", Json::Array(notes))
    }

    /// What joins the parts of this result once they have been read.
    fn whole(&self) -> Whole {
        match self.value {
            Some(_) => Whole::Value,
            None => Whole::Native(self.native()),
        }
    }

    /// The JSON that `wire` makes of the value, or the native if there is no value.
    pub(crate) fn wire_or_native(self, wire: impl FnOnce(T) -> Outcome) -> Outcome {
        let Some(value) = self.value else { return Ok(self.native()) };
        wire(value)
    }

    pub fn ignored(self) -> Outcome {
        self.wire_or_native(|_| Ok(Json::Null))
    }

    /// Reads a number, a boolean, a character or a string.
    pub fn scalar<S>(self, _: S) -> Outcome
    where
        T: Scalar<S>,
    {
        match &self.value {
            Some(value) => value.wire(),
            None => Ok(T::limits(self.native())),
        }
    }

    /// Reads a number of a type that the binding names, as its digits. Such a type is taken to be
    /// exact.
    pub fn digits(self) -> Outcome
    where
        T: Display,
    {
        Ok(match &self.value {
            Some(number) => Json::string(number),
            None => self.native().with("tolerance", Json::number(0)),
        })
    }

    /// Reads an enumeration. `name` gives the specification's name for a variant.
    pub fn variant<E>(self, name: impl FnOnce(&E) -> Option<&'static str>) -> Outcome
    where
        T: Borrow<E>,
    {
        let unnamed = || Stop::Unfit("a variant that the specification does not have".to_owned());
        self.wire_or_native(|value| name(value.borrow()).map(Json::string).ok_or_else(unnamed))
    }

    /// A field of a record, to be read in its turn.
    pub fn field<'a, U>(&'a self, part: impl FnOnce(&'a T) -> U) -> Got<U> {
        Got::new(self.value.as_ref().map(part))
    }

    /// Joins what was read of the fields of a record.
    pub fn record(&self, parts: Vec<Json>) -> Outcome {
        self.whole().join(parts)
    }

    /// Takes a tuple or a range apart.
    pub fn split(self) -> (Whole, T::Parts)
    where
        T: Split,
    {
        (self.whole(), T::split(self.value))
    }

    /// Reads an option, as an array with no item or one.
    pub fn option(self, read_item: impl FnOnce(Got<T::Item>) -> Outcome) -> Outcome
    where
        T: MaybeItem,
    {
        let whole = self.whole();
        let parts = match self.value.map(T::item) {
            Some(Some(value)) => vec![read_item(Got::new(Some(value)))?],
            Some(None) => Vec::new(),
            // There is no value, so the item's type is described.
            None => vec![read_item(Got::new(None))?],
        };
        whole.join(parts)
    }
}

/// What is left of a result that has been taken apart.
pub enum Whole {
    /// The parts are values.
    Value,
    /// The parts are natives, and this is the native of the whole.
    Native(Json),
}

impl Whole {
    pub fn join(self, parts: Vec<Json>) -> Outcome {
        Ok(match self {
            Whole::Value => Json::Array(parts),
            Whole::Native(native) => native.with("parts", Json::Array(parts)),
        })
    }
}

/// A collection that is about to be read.
pub struct Items<I> {
    whole: Whole,
    /// `None` if only the type is to be described.
    iterator: Option<I>,
}

impl<I: Iterator> Items<I> {
    /// Reads a list, a set or a bag.
    pub fn list(self, mut read_item: impl FnMut(Got<I::Item>) -> Outcome) -> Outcome {
        let Some(iterator) = self.iterator else {
            return self.whole.join(vec![read_item(Got::new(None))?]);
        };

        let mut items = Vec::new();
        for item in iterator.take(MOST_ITEMS + 1) {
            items.push(read_item(Got::new(Some(item)))?);
        }
        if items.len() > MOST_ITEMS {
            return Err(Stop::Unfit(format!("more than {MOST_ITEMS} items")));
        }
        self.whole.join(items)
    }

    /// Reads a map, as a list of pairs.
    pub fn map(self, read_pair: impl FnMut(Got<I::Item>) -> Outcome) -> Outcome {
        let list = self.list(read_pair)?;

        // The parts of a map's native are the key and the value, with no pair around them. A value
        // is an array, which `with` leaves as it is.
        let key_and_value = list.get("parts").at(0).get("parts").clone();
        Ok(list.with("parts", key_and_value))
    }
}

impl<T: IntoIterator> Got<T> {
    pub fn items(&mut self) -> Items<T::IntoIter> {
        if std::any::type_name::<T>() == std::any::type_name::<T::IntoIter>() {
            self.notes.push("iterator".to_owned());
        }
        Items { whole: self.whole(), iterator: self.value.take().map(T::into_iter) }
    }
}

/// Gives the items of a collection that is behind a smart pointer or a guard.
pub trait ItemsBehindPointer<'a, I> {
    fn items(&'a mut self) -> Items<I>;
}

impl<'a, T: Deref + 'a, I> ItemsBehindPointer<'a, I> for Got<T>
where
    &'a T::Target: IntoIterator<IntoIter = I>,
{
    fn items(&'a mut self) -> Items<I> {
        self.notes.push("behind".to_owned());
        let iterator = self.value.as_deref().map(IntoIterator::into_iter);
        Items { whole: self.whole(), iterator }
    }
}

impl<T: Scalar<Text>> Got<T> {
    /// Reads a name that the program gives as a string.
    pub fn name(self) -> Outcome {
        self.scalar(Text)
    }
}

/// Reads a name from an enumeration that the binding does not name, as `Debug` shows it.
pub trait NamedByDebug {
    fn name(self) -> Outcome;
}

impl<T: Debug> NamedByDebug for Got<T> {
    fn name(mut self) -> Outcome {
        self.notes.push("shown".to_owned());
        self.wire_or_native(|value| Ok(Json::Text(format!("{value:?}"))))
    }
}

/// A type that can be read as the shape `S`, which has no parts.
#[diagnostic::on_unimplemented(
    message = "a result of the shape `{S}` cannot be read from `{Self}`"
)]
pub trait Scalar<S> {
    /// The value as JSON.
    fn wire(&self) -> Outcome;

    /// Adds the type's bounds or tolerance to its native.
    fn limits(native: Json) -> Json {
        native
    }
}

/// The shape of whatever can be a sentinel: a result by which the program refuses a call.
pub struct Literal;

/// Implements [`Scalar`] for each of some types and each of some shapes. It is called as `types =>
/// [shapes] (|value| wire, limits)`, where `limits` may be left out.
macro_rules! scalars {
    ($($kind:ty),* => $shapes:tt $how:tt) => { $(scalars!(@each $kind, $shapes $how);)* };
    (@each $kind:ty, [$($shape:ty),*] $how:tt) => { $(scalars!(@one $kind, $shape, $how);)* };
    (@one $kind:ty, $shape:ty, (|$value:pat_param| $wire:expr $(, $limits:expr)?)) => {
        impl Scalar<$shape> for $kind {
            fn wire(&self) -> Outcome {
                let $value = self;
                $wire
            }

            $(fn limits(native: Json) -> Json {
                $limits(native)
            })?
        }
    };
}

macro_rules! integers {
    ($($kind:ty),*) => {
        scalars!($($kind),* => [Integer] (|number| Ok(whole(number)), <Self as Number>::limits));
        scalars!($($kind),* => [Literal] (|number| Ok(Json::number(number))));
        scalars!($($kind),* => [Decimal] (|number| Ok(Json::string(number))));
    };
}
for_integers!(integers);
scalars!(f32, f64 => [Decimal] (
    |number| finite(number.is_finite(), number),
    <Self as Number>::limits
));
scalars!(bool => [Boolean, Literal] (|truth| Ok(Json::Bool(*truth))));
scalars!(str, String, char => [Text, Literal] (|text| Ok(Json::string(text))));
scalars!(char => [Character] (|character| Ok(Json::string(character))));
scalars!([u8], Vec<u8> => [Text] (|bytes| Ok(Json::string(String::from_utf8_lossy(bytes)))));
scalars!(Path, PathBuf => [Text] (|path| Ok(Json::string(path.display()))));

fn finite(is_finite: bool, number: impl Display) -> Outcome {
    if is_finite {
        Ok(Json::string(number))
    } else {
        Err(Stop::Unfit(number.to_string()))
    }
}

/// Lets a scalar be read through each of some pointers and guards.
macro_rules! pointers {
    ($($kind:ty $(: $bound:ident)?),*) => {$(
        impl<S, T: Scalar<S> + ?Sized $(+ $bound)?> Scalar<S> for $kind {
            fn wire(&self) -> Outcome {
                T::wire(self)
            }

            fn limits(native: Json) -> Json {
                T::limits(native)
            }
        }
    )*};
}
pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>, Cow<'_, T>: ToOwned);
pointers!(Ref<'_, T>, RefMut<'_, T>, MutexGuard<'_, T>, RwLockReadGuard<'_, T>);

/// An `Option`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "a result of the shape `Optional` cannot be read from `{Self}`"
)]
pub trait MaybeItem {
    type Item;

    fn item(self) -> Option<Self::Item>;
}

impl<T> MaybeItem for Option<T> {
    type Item = T;

    fn item(self) -> Option<T> {
        self
    }
}

impl<'a, T> MaybeItem for &'a Option<T> {
    type Item = &'a T;

    fn item(self) -> Option<&'a T> {
        self.as_ref()
    }
}

/// A tuple or a range, which can be taken apart into a tuple with a [`Got`] for each part.
#[diagnostic::on_unimplemented(
    message = "a result of the shape `Tuple` cannot be read from `{Self}`",
    note = "for a struct, give the `fields` of its sort under [values]"
)]
pub trait Split: Sized {
    type Parts;

    fn split(whole: Option<Self>) -> Self::Parts;
}

/// Implements [`Split`]. It is called as `[generics] type, pattern => part's type = part, ..`.
macro_rules! splits {
    ([$($generics:tt)*] $kind:ty, $whole:pat => $($type:ty = $value:expr),*) => {
        impl<$($generics)*> Split for $kind {
            type Parts = ($(Got<$type>,)*);

            fn split(whole: Option<Self>) -> Self::Parts {
                let Some($whole) = whole else { return ($(Got::<$type>::new(None),)*) };
                ($(Got::new(Some($value)),)*)
            }
        }
    };
}
splits!([T] Range<T>, range => T = range.start, T = range.end);
splits!(['a, T] &'a Range<T>, range => &'a T = &range.start, &'a T = &range.end);
splits!([T: Clone] RangeInclusive<T>, range => T = range.start().clone(), T = range.end().clone());
splits!(['a, T] &'a RangeInclusive<T>, range => &'a T = range.start(), &'a T = range.end());

/// Implements [`Split`] for tuples of each length, and for references to them. A field is
/// `(variable type)`, and the fields move into the brackets one at a time.
macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($part:ident $type:ident))*] ($next:ident $kind:ident) $($rest:tt)*) => {
        splits!([$($type,)* $kind] ($($type,)* $kind,), ($($part,)* $next,) =>
            $($type = $part,)* $kind = $next);
        splits!(['a, $($type,)* $kind] &'a ($($type,)* $kind,), ($($part,)* $next,) =>
            $(&'a $type = $part,)* &'a $kind = $next);
        tuples!([$(($part $type))* ($next $kind)] $($rest)*);
    };
}
tuples!([] (a A) (b B) (c C) (d D) (e E) (f F) (g G) (h H) (i I) (j J) (k K) (l L));
