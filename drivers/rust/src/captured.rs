//! Keeps the *captured* values of a test: those that only the program can make, such as generated
//! ids.
//!
//! pertinent refers to each by a number, its handle. Equal values get the same handle, and an
//! argument is a copy of the value that has its handle, or a reference to it.

use std::any::{type_name, Any};
use std::cell::RefCell;
use std::path::PathBuf;

use crate::arguments::Builds;
use crate::outcome::Stop;
use crate::results::Got;
use crate::shapes::Captured;
use crate::{Json, Outcome};

/// The handle of the first captured value. It is far above the handles of objects.
const FIRST_HANDLE: usize = 1 << 29;

struct CapturedValue {
    value: &'static dyn Any,
    /// Gives the value as each type that it can be passed as.
    views: fn(&'static dyn Any) -> Vec<Box<dyn Any>>,
}

thread_local! {
    static KEPT: RefCell<Vec<CapturedValue>> = const { RefCell::new(Vec::new()) };
}

/// Forgets the values of the last test.
pub(crate) fn forget() {
    KEPT.take();
}

/// The forms in which a `T` can be passed: a copy, a reference, and the slice of a string, a path
/// or bytes.
fn views<T: Clone + 'static>(value: &'static dyn Any) -> Vec<Box<dyn Any>> {
    fn boxed(view: Option<impl Any>) -> Option<Box<dyn Any>> {
        view.map(|view| Box::new(view) as Box<dyn Any>)
    }
    let all = [
        boxed(value.downcast_ref::<T>().cloned()),
        boxed(value.downcast_ref::<T>()),
        boxed(value.downcast_ref().map(String::as_str)),
        boxed(value.downcast_ref().map(PathBuf::as_path)),
        boxed(value.downcast_ref().map(Vec::<u8>::as_slice)),
    ];
    all.into_iter().flatten().collect()
}

/// Keeps a value unless an equal one is kept already, and returns its handle.
fn keep<T: Clone + PartialEq + 'static>(value: T) -> Outcome {
    KEPT.with_borrow_mut(|kept| {
        let known = kept.iter().position(|known| known.value.downcast_ref() == Some(&value));
        let index = known.unwrap_or_else(|| {
            kept.push(CapturedValue { value: Box::leak(Box::new(value)), views: views::<T> });
            kept.len() - 1
        });
        Ok(Json::number(FIRST_HANDLE + index))
    })
}

/// The value that has a handle, if it can be passed as a `T`.
fn find<T: 'static>(handle: &Json) -> Option<T> {
    let index = handle.text().parse::<usize>().ok()?.checked_sub(FIRST_HANDLE)?;
    let views = KEPT.with_borrow(|kept| {
        let captured = kept.get(index)?;
        Some((captured.views)(captured.value))
    })?;

    let view: Box<T> = views.into_iter().find_map(|view| view.downcast().ok())?;
    Some(*view)
}

impl<T: ToOwned + ?Sized> Got<&T> {
    /// Captures a copy of a borrowed result.
    pub fn captured(self) -> Outcome
    where
        T::Owned: Clone + PartialEq + 'static,
    {
        self.wire_or_native(|value| keep(value.to_owned()))
    }
}

/// Captures a result that is not a reference, for which the inherent method does not apply.
pub trait OwnedCapture<T> {
    fn captured(self) -> Outcome
    where
        T: Clone + PartialEq + 'static;
}

impl<T> OwnedCapture<T> for Got<T> {
    fn captured(self) -> Outcome
    where
        T: Clone + PartialEq + 'static,
    {
        self.wire_or_native(keep)
    }
}

impl<T: 'static> Builds<T> for Captured {
    fn build(&self, wire: &Json) -> Outcome<T> {
        find(wire).ok_or_else(|| {
            Stop::Impossible(format!("the value was not given out as `{}`", type_name::<T>()))
        })
    }
}
