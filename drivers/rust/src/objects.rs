//! The objects of one class in one test. Borrows and moves are checked here, as the compiler would check a written test.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::Deref;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::arguments::Builds;
use crate::outcome::Stop;
use crate::results::Got;
use crate::{Json, Outcome};

const FIRST_HANDLE: u32 = 1 << 20;
const MOVED: Stop = Stop::Inexpressible("an object that has been moved cannot be used");
const ALIASED: Stop = Stop::Inexpressible("an object that a call may change cannot be passed to it twice");

/// Shared by all classes, and started again by each test.
static NEXT_HANDLE: AtomicU32 = AtomicU32::new(FIRST_HANDLE);

pub struct Objects<T> {
    slots: RefCell<Vec<Rc<Slot<T>>>>,
    /// What makes an object the one that it is.
    address: fn(&T) -> *const (),
    /// For a type such as `Rc`, whose clones are the same object.
    share: Option<fn(&T) -> T>,
}

pub struct Slot<T> {
    handle: Json,
    value: RefCell<Option<T>>,
    address: Cell<*const ()>,
    /// It has gone into the program, which may hand it out again.
    given: Cell<bool>,
}

impl<T> Slot<T> {
    pub fn shared(&self) -> Outcome<Ref<'_, T>> {
        Ref::filter_map(self.value.try_borrow().or(Err(ALIASED))?, Option::as_ref).or(Err(MOVED))
    }

    pub fn exclusive(&self) -> Outcome<RefMut<'_, T>> {
        RefMut::filter_map(self.value.try_borrow_mut().or(Err(ALIASED))?, Option::as_mut).or(Err(MOVED))
    }

    pub fn take(&self) -> Outcome<T> {
        self.value.try_borrow_mut().or(Err(ALIASED))?.take().ok_or(MOVED)
    }

    /// Takes it for an argument.
    pub fn give(&self) -> Outcome<T> {
        self.take().inspect(|_| self.given.set(true))
    }

    pub fn put(&self, value: T) {
        self.value.replace(Some(value));
    }
}

impl<T> Objects<T> {
    fn new(address: fn(&T) -> *const (), share: Option<fn(&T) -> T>) -> Self {
        NEXT_HANDLE.store(FIRST_HANDLE, Ordering::Relaxed);
        Objects { slots: RefCell::default(), address, share }
    }

    pub fn owned() -> Self {
        Objects::new(|value| std::ptr::from_ref(value).cast(), None)
    }

    pub fn counted() -> Self
    where
        T: Clone + Deref,
    {
        Objects::new(|pointer| std::ptr::from_ref(&**pointer).cast(), Some(T::clone))
    }

    pub fn slot(&self, handle: &Json) -> Outcome<Rc<Slot<T>>> {
        let slots = self.slots.borrow();
        let slot = slots.iter().rev().find(|slot| slot.handle == *handle).cloned();
        slot.ok_or(Stop::Inexpressible("an object of another type cannot stand in for this one"))
    }

    pub fn keep(&self, handle: &Json, value: T) {
        let (value, address) = (RefCell::new(Some(value)), Cell::new(std::ptr::null()));
        let slot = Rc::new(Slot { handle: handle.clone(), value, address, given: Cell::new(false) });
        slot.value.borrow().iter().for_each(|value| slot.address.set((self.address)(value)));
        self.slots.borrow_mut().push(slot);
    }

    fn known(&self, value: &T) -> Option<Json> {
        let slots = self.slots.borrow();
        slots.iter().find(|slot| slot.address.get() == (self.address)(value)).map(|slot| slot.handle.clone())
    }

    /// The handle of an object that a call hands out.
    pub fn handle<R: Handed<T>>(&self, result: Got<R>) -> Outcome {
        result.either(|result| {
            if let Some(handle) = self.known(result.object()) {
                return Ok(handle);
            }
            if self.share.is_none() && self.slots.borrow().iter().any(|slot| slot.given.get()) {
                return Err(Stop::Inexpressible("an object that has been moved cannot be recognised"));
            }
            let value = self.share.map(|share| share(result.object())).or_else(|| result.owned());
            let handle = Json::number(NEXT_HANDLE.fetch_add(1, Ordering::Relaxed));
            self.keep(&handle, value.ok_or(Stop::Inexpressible("an object that is only lent cannot be kept"))?);
            Ok(handle)
        })
    }
}

impl<T> Drop for Objects<T> {
    /// A panic here belongs to no call, and must not keep `teardown` from running.
    fn drop(&mut self) {
        self.slots.take().into_iter().rev().for_each(|slot| _ = catch_unwind(AssertUnwindSafe(|| drop(slot))));
    }
}

/// An object inside another argument, which takes it by value.
impl<T> Builds<T> for &Objects<T> {
    fn build(&self, wire: &Json) -> Outcome<T> {
        let slot = self.slot(wire)?;
        self.share.map_or_else(|| slot.give(), |share| Ok(share(&*slot.shared()?)))
    }
}

#[diagnostic::on_unimplemented(message = "an object of the type `{T}` cannot be read from `{Self}`")]
pub trait Handed<T>: Sized {
    fn object(&self) -> &T;

    fn owned(self) -> Option<T> {
        None
    }
}

impl<T> Handed<T> for T {
    fn object(&self) -> &T {
        self
    }

    fn owned(self) -> Option<T> {
        Some(self)
    }
}

impl<T> Handed<T> for &T {
    fn object(&self) -> &T {
        self
    }
}

impl<T> Handed<T> for &mut T {
    fn object(&self) -> &T {
        self
    }
}
