//! Builds an argument from its JSON, as whichever type the call asks for.
//!
//! A *shape* is the form of a value in the protocol, such as `List(Integer)`. Each shape implements
//! [`Builds`] for every Rust type that can hold such a value, and type inference picks one. A
//! *native* is the JSON that describes the chosen type to pertinent.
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

/// A shape from which an argument of the type `T` can be built.
#[diagnostic::on_unimplemented(
    message = "a parameter of the shape `{Self}` cannot be passed as `{T}`",
    note = "convert it in the call, or give its sort a `type` or an `enum` under [values]"
)]
pub trait Builds<T> {
    fn build(&self, wire: &Json) -> Outcome<T>;

    /// Describes `T`.
    fn native(&self) -> Json {
        named::<T>()
    }
}

/// A parameter of a call: its shape, and the type that the compiler has inferred for it.
pub struct Parameter<T, S> {
    shape: S,
    inferred: PhantomData<T>,
}

impl<T, S: Builds<T>> Parameter<T, S> {
    /// `sample` is never called. It settles the type as a literal would, where the call leaves that
    /// open.
    pub fn new(_sample: impl FnOnce() -> T, shape: S) -> Self {
        Parameter { shape, inferred: PhantomData }
    }

    /// Builds the argument. This fails by unwinding and not with an `Err`, since it may stand
    /// inside a closure in the binding's source.
    pub fn build(&self, wire: &Json) -> T {
        self.shape.build(wire).unwrap_or_else(|stop| std::panic::resume_unwind(Box::new(stop)))
    }

    /// Describes the inferred type. `is_settled` says that the sample chose it, and not the call.
    pub fn native(&self, is_settled: bool) -> Json {
        let native = self.shape.native();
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

/// Implements [`Builds`] for built-in number types. The shape is `Integer` unless one is given.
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

/// Implements [`Builds`] for each line `shape => type, conversion;`.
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

/// Implements [`Builds`] for `$kind`, by building an `$inner` of the same shape and applying
/// `$make`. The brackets hold any generic parameters beyond `'a` and `T`.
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

/// Lets each shape build a reference to whatever it can build.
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

/// Implements [`Builds`] for collections, each after its generic parameters in brackets.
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
lists!([T] Vec<T>, [T] VecDeque<T>, [T] LinkedList<T>, [T] Box<[T]>);
lists!([T: Ord] BTreeSet<T>, [T: Ord] BinaryHeap<T>);
lists!([T: Eq + Hash, H: BuildHasher + Default] HashSet<T, H>);

/// Implements [`Builds`] for maps from `K` to `V`, each after its generic parameters in brackets.
macro_rules! maps {
    ($([$($generics:tt)*] $kind:ty),*) => {$(
        impl<A: Builds<K>, B: Builds<V>, V, $($generics)*> Builds<$kind> for Map<A, B> {
            fn build(&self, wire: &Json) -> Outcome<$kind> {
                let entry = |pair: &Json| {
                    Ok((self.0.build(pair.at(0))?, self.1.build(pair.at(1))?))
                };
                wire.items().iter().map(entry).collect()
            }

            fn native(&self) -> Json {
                with_parts::<$kind>(vec![self.0.native(), self.1.native()])
            }
        }
    )*};
}
maps!([K] Vec<(K, V)>, [K: Ord] BTreeMap<K, V>);
maps!([K: Eq + Hash, H: BuildHasher + Default] HashMap<K, V, H>);

impl<T, S: Builds<T>> Builds<Option<T>> for Optional<S> {
    fn build(&self, wire: &Json) -> Outcome<Option<T>> {
        wire.items().first().map(|item| self.0.build(item)).transpose()
    }

    fn native(&self) -> Json {
        with_parts::<Option<T>>(vec![self.0.native()])
    }
}

/// Implements [`Builds`] for tuples of each length. A field is `(index shape type)`. The fields
/// move into the brackets one at a time, and the rule `@` writes the implementation for those so
/// far.
macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($index:tt $shape:ident $kind:ident))*] $next:tt $($rest:tt)*) => {
        tuples!(@ $(($index $shape $kind))* $next);
        tuples!([$(($index $shape $kind))* $next] $($rest)*);
    };
    (@ $(($index:tt $shape:ident $kind:ident))*) => {
        impl<$($kind, $shape: Builds<$kind>),*> Builds<($($kind,)*)> for Tuple<($($shape,)*)> {
            fn build(&self, wire: &Json) -> Outcome<($($kind,)*)> {
                Ok(($(self.0.$index.build(wire.at($index))?,)*))
            }

            fn native(&self) -> Json {
                with_parts::<($($kind,)*)>(vec![$(self.0.$index.native()),*])
            }
        }
    };
}
tuples!([]
    (0 A M) (1 B N) (2 C O) (3 D P) (4 E Q) (5 F R)
    (6 G S) (7 H T) (8 I U) (9 J V) (10 K W) (11 L X)
);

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
        match self.0.iter().find(|(name, _)| *name == wire.text()) {
            Some((_, make)) => Ok(make()),
            None => Err(unfit::<T>(wire)),
        }
    }
}

/// Lets each shape that names the one type `T` which it builds also build a `&T`.
macro_rules! borrowed_with_fixed_type {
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
borrowed_with_fixed_type!([S: Builds<P>, P, T] Record<S, P, T>);
borrowed_with_fixed_type!([T, const N: usize] Variants<T, N>, [T: FromStr] Digits<T>);
