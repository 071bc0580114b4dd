//! Builds an argument from its wire form, as whichever type the call asks for.
//!
//! What a reference points to is leaked, so that the program may keep it for as long as it likes.

use std::any::type_name;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;

use crate::native::{named, with_parts};
use crate::outcome::Stop;
use crate::shapes::*;
use crate::{Json, Outcome};

#[diagnostic::on_unimplemented(
    message = "a parameter of the shape `{Self}` cannot be passed as `{T}`",
    note = "convert it in the call, or give its sort a `type` or an `enum` under [values]"
)]
pub trait Builds<T> {
    fn build(&self, wire: &Json) -> Outcome<T>;

    fn native(&self) -> Json {
        named::<T>()
    }
}

pub struct Parameter<T, S>(S, PhantomData<T>);

impl<T, S: Builds<T>> Parameter<T, S> {
    /// `sample` is never called. It settles the type as a literal would, where the call leaves that open.
    pub fn new(_sample: impl FnOnce() -> T, shape: S) -> Self {
        Parameter(shape, PhantomData)
    }

    /// It fails by unwinding, since it may stand inside a closure of the binding's.
    pub fn build(&self, wire: &Json) -> T {
        self.0.build(wire).unwrap_or_else(|stop| std::panic::resume_unwind(Box::new(stop)))
    }

    /// `is_settled` if its type is that of its sample.
    pub fn native(&self, is_settled: bool) -> Json {
        let native = self.0.native();
        if is_settled {
            return native.with("notes", Json::Array(vec![Json::string("settled")]));
        }
        native
    }
}

fn unfit<T>(value: impl std::fmt::Display) -> Stop {
    Stop::Impossible(format!(
        "{value} does not fit `{}`; bound it under [values]",
        type_name::<T>()
    ))
}

fn parsed<T: FromStr>(text: &str) -> Outcome<T> {
    text.parse().map_err(|_| unfit::<T>(text))
}

fn leaked<'a, T>(value: T) -> &'a mut T {
    Box::leak(Box::new(value))
}

macro_rules! numbers {
    ($shape:ty: $($kind:ty),*) => {$(
        impl Builds<$kind> for $shape {
            fn build(&self, wire: &Json) -> Outcome<$kind> {
                parsed(&digits(wire)?)
            }

            fn native(&self) -> Json {
                <$kind>::limits(named::<$kind>())
            }
        }
    )*};
    ($($kind:ty),*) => { numbers!(Integer: $($kind),*); };
}
for_integers!(numbers);
numbers!(Decimal: f32, f64);

impl<T: FromStr> Builds<T> for Digits<T> {
    fn build(&self, wire: &Json) -> Outcome<T> {
        parsed(&digits(wire)?)
    }

    fn native(&self) -> Json {
        named::<T>().with("tolerance", Json::number(0))
    }
}

macro_rules! plain {
    ($($shape:ty => $kind:ty, |$wire:pat_param| $value:expr;)*) => {$(
        impl Builds<$kind> for $shape {
            fn build(&self, $wire: &Json) -> Outcome<$kind> {
                Ok($value)
            }
        }
    )*};
}
plain! {
    Boolean => bool, |wire| *wire == Json::Bool(true);
    Unit => (), |_| ();
    Character => char, |wire| parsed(wire.text())?;
    Text => String, |wire| wire.text().into();
    Text => Box<str>, |wire| wire.text().into();
    Text => Rc<str>, |wire| wire.text().into();
    Text => Arc<str>, |wire| wire.text().into();
    Text => Vec<u8>, |wire| wire.text().into();
    Text => &'static [u8], |wire| wire.text().to_owned().leak().as_bytes();
    Text => PathBuf, |wire| wire.text().into();
    Text => Cow<'static, str>, |wire| wire.text().to_owned().into();
    Text => &'static str, |wire| wire.text().to_owned().leak();
    Text => &'static Path, |wire| Path::new(wire.text().to_owned().leak());
}

/// Implements [`Builds`] for a type that holds what the same shape builds as another.
macro_rules! holder {
    ([$($generics:tt)*] $shape:ty => $kind:ty, from $inner:ty, $make:expr) => {
        impl<'a, T, $($generics)*> Builds<$kind> for $shape where Self: Builds<$inner> {
            fn build(&self, wire: &Json) -> Outcome<$kind> {
                Builds::<$inner>::build(self, wire).map($make)
            }

            fn native(&self) -> Json {
                Builds::<$inner>::native(self).with("name", Json::string(type_name::<$kind>()))
            }
        }
    };
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $shape:ty),*) => {$(
        holder!([$($generics)*] $shape => &'a T, from T, |value| &*leaked(value));
    )*};
}
borrowed!([] Integer, [] Decimal, [] Boolean, [] Text, [] Character, [] Unit);
borrowed!([S] List<S>, [K, V] Map<K, V>, [S] Optional<S>, [P] Tuple<P>);
holder!([S] List<S> => &'a [T], from Vec<T>, |items| &*items.leak());
holder!([P] Tuple<P> => Range<T>, from (T, T), |(start, end)| start..end);
holder!([P] Tuple<P> => RangeInclusive<T>, from (T, T), |(start, end)| start..=end);

macro_rules! lists {
    ($([$($generics:tt)*] $kind:ty),*) => {$(
        impl<S: Builds<T>, $($generics)*> Builds<$kind> for List<S> {
            fn build(&self, wire: &Json) -> Outcome<$kind> {
                wire.items().iter().map(|item| self.0.build(item)).collect()
            }

            fn native(&self) -> Json {
                with_parts::<$kind>(vec![self.0.native()])
            }
        }
    )*};
}
lists!([T] Vec<T>, [T] VecDeque<T>, [T] LinkedList<T>, [T] Box<[T]>, [T: Ord] BTreeSet<T>, [T: Ord] BinaryHeap<T>);
lists!([T: Eq + Hash, H: BuildHasher + Default] HashSet<T, H>);

macro_rules! maps {
    ($([$($generics:tt)*] $kind:ty),*) => {$(
        impl<A: Builds<K>, B: Builds<V>, V, $($generics)*> Builds<$kind> for Map<A, B> {
            fn build(&self, wire: &Json) -> Outcome<$kind> {
                wire.items().iter().map(|pair| Ok((self.0.build(pair.at(0))?, self.1.build(pair.at(1))?))).collect()
            }

            fn native(&self) -> Json {
                with_parts::<$kind>(vec![self.0.native(), self.1.native()])
            }
        }
    )*};
}
maps!([K] Vec<(K, V)>, [K: Ord] BTreeMap<K, V>, [K: Eq + Hash, H: BuildHasher + Default] HashMap<K, V, H>);

impl<T, S: Builds<T>> Builds<Option<T>> for Optional<S> {
    fn build(&self, wire: &Json) -> Outcome<Option<T>> {
        wire.items().first().map(|item| self.0.build(item)).transpose()
    }

    fn native(&self) -> Json {
        with_parts::<Option<T>>(vec![self.0.native()])
    }
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($at:tt $shape:ident $kind:ident))*] $next:tt $($rest:tt)*) => {
        tuples!(@ $(($at $shape $kind))* $next);
        tuples!([$(($at $shape $kind))* $next] $($rest)*);
    };
    (@ $(($at:tt $shape:ident $kind:ident))*) => {
        impl<$($kind, $shape: Builds<$kind>),*> Builds<($($kind,)*)> for Tuple<($($shape,)*)> {
            fn build(&self, wire: &Json) -> Outcome<($($kind,)*)> {
                Ok(($(self.0.$at.build(wire.at($at))?,)*))
            }

            fn native(&self) -> Json {
                with_parts::<($($kind,)*)>(vec![$(self.0.$at.native()),*])
            }
        }
    };
}
tuples!([] (0 A M) (1 B N) (2 C O) (3 D P) (4 E Q) (5 F R) (6 G S) (7 H T) (8 I U) (9 J V) (10 K W) (11 L X));

impl<S: Builds<P>, P, T> Builds<T> for Record<S, P, T> {
    fn build(&self, wire: &Json) -> Outcome<T> {
        self.0.build(wire).map(self.1)
    }

    fn native(&self) -> Json {
        self.0.native().with("name", Json::string(type_name::<T>()))
    }
}

impl<T, const N: usize> Builds<T> for Variants<T, N> {
    fn build(&self, wire: &Json) -> Outcome<T> {
        self.0
            .iter()
            .find(|(name, _)| *name == wire.text())
            .map(|(_, make)| make())
            .ok_or_else(|| unfit::<T>(wire))
    }
}

/// As `borrowed!`, for a shape that is made for one type.
macro_rules! borrowed_own {
    ($([$($generics:tt)*] $shape:ty),*) => {$(
        impl<'a, $($generics)*> Builds<&'a T> for $shape {
            fn build(&self, wire: &Json) -> Outcome<&'a T> {
                Builds::<T>::build(self, wire).map(|value| &*leaked(value))
            }

            fn native(&self) -> Json {
                Builds::<T>::native(self).with("name", Json::string(type_name::<&T>()))
            }
        }
    )*};
}
borrowed_own!([S: Builds<P>, P, T] Record<S, P, T>, [T, const N: usize] Variants<T, N>, [T: FromStr] Digits<T>);
