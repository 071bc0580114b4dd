//! Reads a result into its wire form, whatever its type.
//!
//! The same generated code also runs on a [`Got`] that has no value, and then gives the native of its type. Where
//! a method here is both inherent and in a trait, the compiler takes the inherent one if its bounds hold.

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

const MOST_ITEMS: usize = 100_000;

pub struct Got<T> {
    pub value: Option<T>,
    /// How the value was reached, for those who write the same in a test.
    pub(crate) facts: Vec<String>,
}

/// Fixes the type of a reader's parameter before the compiler looks at its body.
pub fn read<T>(result: Got<T>, reader: impl FnOnce(Got<T>) -> Outcome) -> Outcome {
    reader(result)
}

impl<T> Got<T> {
    pub fn new(value: Option<T>) -> Self {
        Got { value, facts: Vec::new() }
    }

    pub(crate) fn native(&self) -> Json {
        named::<T>().with(
            "notes",
            Json::Array(
                self.facts.iter().map(Json::string).chain([Json::string("read")]).collect(),
            ),
        )
    }

    /// The wire form of the value, or if there is none, the native.
    pub(crate) fn either(self, wire: impl FnOnce(T) -> Outcome) -> Outcome {
        let Some(value) = self.value else { return Ok(self.native()) };
        wire(value)
    }

    pub fn ignored(self) -> Outcome {
        self.either(|_| Ok(Json::Null))
    }

    pub fn scalar<S>(self, _: S) -> Outcome
    where
        T: Scalar<S>,
    {
        self.value.as_ref().map_or_else(|| Ok(T::limits(self.native())), T::wire)
    }

    /// A number of the program's own type.
    pub fn digits(self) -> Outcome
    where
        T: Display,
    {
        let exact = || self.native().with("tolerance", Json::number(0));
        Ok(self.value.as_ref().map_or_else(exact, Json::string))
    }

    pub fn variant<E>(self, name: impl FnOnce(&E) -> Option<&'static str>) -> Outcome
    where
        T: Borrow<E>,
    {
        let unnamed = || Stop::Unfit("a variant that the specification does not have".to_owned());
        self.either(|value| name(value.borrow()).map(Json::string).ok_or_else(unnamed))
    }

    pub fn field<'a, U>(&'a self, part: impl FnOnce(&'a T) -> U) -> Got<U> {
        Got::new(self.value.as_ref().map(part))
    }

    /// Joins what was read of its fields.
    pub fn record(&self, parts: Vec<Json>) -> Outcome {
        Whole(self.value.is_none().then(|| self.native())).join(parts)
    }

    pub fn split(self) -> (Whole, T::Parts)
    where
        T: Split,
    {
        (Whole(self.value.is_none().then(|| self.native())), T::split(self.value))
    }

    pub fn option(self, item: impl FnOnce(Got<T::Item>) -> Outcome) -> Outcome
    where
        T: MaybeItem,
    {
        let whole = Whole(self.value.is_none().then(|| self.native()));
        let inner = self.value.map_or(Some(None), |value| value.item().map(Some));
        whole.join(inner.map(|inner| item(Got::new(inner))).into_iter().collect::<Outcome<_>>()?)
    }
}

/// A value that has been taken apart, with its native if that is what is wanted.
pub struct Whole(Option<Json>);

impl Whole {
    pub fn join(self, parts: Vec<Json>) -> Outcome {
        Ok(match self.0 {
            Some(native) => native.with("parts", Json::Array(parts)),
            None => Json::Array(parts),
        })
    }
}

pub struct Items<I>(Whole, Option<I>);

impl<I: Iterator> Items<I> {
    pub fn list(self, mut item: impl FnMut(Got<I::Item>) -> Outcome) -> Outcome {
        let Some(items) = self.1 else { return self.0.join(vec![item(Got::new(None))?]) };
        let items: Vec<Json> = items
            .take(MOST_ITEMS + 1)
            .map(|each| item(Got::new(Some(each))))
            .collect::<Outcome<_>>()?;
        if items.len() > MOST_ITEMS {
            return Err(Stop::Unfit(format!("more than {MOST_ITEMS} items")));
        }
        self.0.join(items)
    }

    pub fn map(self, pair: impl FnMut(Got<I::Item>) -> Outcome) -> Outcome {
        let read = self.list(pair)?;
        let key_and_value = read.get("parts").at(0).get("parts").clone();
        Ok(read.with("parts", key_and_value))
    }
}

impl<T: IntoIterator> Got<T> {
    pub fn items(&mut self) -> Items<T::IntoIter> {
        if std::any::type_name::<T>() == std::any::type_name::<T::IntoIter>() {
            self.facts.push("iterator".to_owned());
        }
        Items(
            Whole(self.value.is_none().then(|| self.native())),
            self.value.take().map(T::into_iter),
        )
    }
}

/// A collection behind a smart pointer or a guard.
pub trait Behind<'a, I> {
    fn items(&'a mut self) -> Items<I>;
}

impl<'a, T: Deref + 'a, I> Behind<'a, I> for Got<T>
where
    &'a T::Target: IntoIterator<IntoIter = I>,
{
    fn items(&'a mut self) -> Items<I> {
        self.facts.push("behind".to_owned());
        Items(
            Whole(self.value.is_none().then(|| self.native())),
            self.value.as_deref().map(IntoIterator::into_iter),
        )
    }
}

impl<T: Scalar<Text>> Got<T> {
    pub fn name(self) -> Outcome {
        self.scalar(Text)
    }
}

/// An enumeration that the binding does not name.
pub trait Shown {
    fn name(self) -> Outcome;
}

impl<T: Debug> Shown for Got<T> {
    fn name(mut self) -> Outcome {
        self.facts.push("shown".to_owned());
        self.either(|value| Ok(Json::Text(format!("{value:?}"))))
    }
}

#[diagnostic::on_unimplemented(
    message = "a result of the shape `{S}` cannot be read from `{Self}`"
)]
pub trait Scalar<S> {
    fn wire(&self) -> Outcome;

    fn limits(native: Json) -> Json {
        native
    }
}

/// The shape of whatever can be a sentinel.
pub struct Literal;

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
scalars!(f32, f64 => [Decimal] (|number| finite(number.is_finite(), number), <Self as Number>::limits));
scalars!(bool => [Boolean, Literal] (|truth| Ok(Json::Bool(*truth))));
scalars!(str, String, char => [Text, Literal] (|text| Ok(Json::string(text))));
scalars!(char => [Character] (|character| Ok(Json::string(character))));
scalars!([u8], Vec<u8> => [Text] (|bytes| Ok(Json::string(String::from_utf8_lossy(bytes)))));
scalars!(Path, PathBuf => [Text] (|path| Ok(Json::string(path.display()))));

fn finite(is_finite: bool, number: impl Display) -> Outcome {
    is_finite.then(|| Json::string(&number)).ok_or_else(|| Stop::Unfit(number.to_string()))
}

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

#[diagnostic::on_unimplemented(
    message = "a result of the shape `Tuple` cannot be read from `{Self}`",
    note = "for a struct, give the `fields` of its sort under [values]"
)]
pub trait Split: Sized {
    type Parts;

    fn split(whole: Option<Self>) -> Self::Parts;
}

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
