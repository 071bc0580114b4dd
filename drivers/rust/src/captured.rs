//! The values that only the program can make, such as generated ids. They are known by equality, and go back as copies.

use std::any::{type_name, Any};
use std::cell::RefCell;
use std::path::PathBuf;

use crate::arguments::Builds;
use crate::outcome::Stop;
use crate::results::Got;
use crate::shapes::Captured;
use crate::{Json, Outcome};

/// Above the handles of objects.
const FIRST_HANDLE: usize = 1 << 29;

struct Kept {
    value: &'static dyn Any,
    /// The value as each type that it can be passed as.
    views: fn(&'static dyn Any) -> Vec<Box<dyn Any>>,
}

thread_local! {
    static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn forget() {
    KEPT.take();
}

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

fn keep<T: Clone + PartialEq + 'static>(value: T) -> Outcome {
    KEPT.with_borrow_mut(|kept| {
        let at = kept
            .iter()
            .position(|known| known.value.downcast_ref() == Some(&value))
            .unwrap_or(kept.len());
        if at == kept.len() {
            kept.push(Kept { value: Box::leak(Box::new(value)), views: views::<T> });
        }
        Ok(Json::number(FIRST_HANDLE + at))
    })
}

impl<T: ToOwned + ?Sized> Got<&T> {
    pub fn captured(self) -> Outcome
    where
        T::Owned: Clone + PartialEq + 'static,
    {
        self.either(|value| keep(value.to_owned()))
    }
}

pub trait Owned<T> {
    fn captured(self) -> Outcome
    where
        T: Clone + PartialEq + 'static;
}

impl<T> Owned<T> for Got<T> {
    fn captured(self) -> Outcome
    where
        T: Clone + PartialEq + 'static,
    {
        self.either(keep)
    }
}

impl<T: 'static> Builds<T> for Captured {
    fn build(&self, wire: &Json) -> Outcome<T> {
        let at =
            wire.text().parse::<usize>().ok().and_then(|handle| handle.checked_sub(FIRST_HANDLE));
        let views = KEPT.with_borrow(|kept| kept.get(at?).map(|kept| (kept.views)(kept.value)));
        let view = views.into_iter().flatten().find_map(|view| view.downcast().ok());
        view.map(|view| *view).ok_or_else(|| {
            Stop::Impossible(format!("the value was not given out as `{}`", type_name::<T>()))
        })
    }
}
