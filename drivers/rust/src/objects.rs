//! The objects of one class in one test. Borrows and moves are checked here, as the compiler would check a written test.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ops::Deref;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::Arc;

use crate::arguments::Builds;
use crate::native::named;
use crate::outcome::Stop;
use crate::results::Got;
use crate::{Json, Outcome};

const FIRST_HANDLE: u32 = 1 << 20;

/// Shared by all classes, and started again by each test.
static NEXT_HANDLE: AtomicU32 = AtomicU32::new(FIRST_HANDLE);

pub struct Objects<T> {
    slots: RefCell<Vec<Rc<Slot<T>>>>,
    /// What makes an object the one that it is.
    address: Cell<fn(&T) -> *const ()>,
    /// For a type such as `Rc`, whose clones are the same object.
    share: Cell<Option<Share<T>>>,
}

type Share<T> = fn(&T) -> T;

pub struct Slot<T> {
    handle: Json,
    value: RefCell<Option<T>>,
    address: Cell<*const ()>,
}

fn impossible(why: &str) -> Stop {
    Stop::Impossible(why.to_owned())
}

/// A call is only sent where the natives allow it, unless an earlier call of its batch has gone wrong.
fn unavailable() -> Stop {
    impossible("its object has been moved or is borrowed")
}

impl<T> Slot<T> {
    pub fn shared(&self) -> Outcome<Ref<'_, T>> {
        let value = self.value.try_borrow().ok();
        value.and_then(|value| Ref::filter_map(value, Option::as_ref).ok()).ok_or_else(unavailable)
    }

    pub fn exclusive(&self) -> Outcome<RefMut<'_, T>> {
        let value = self.value.try_borrow_mut().ok();
        value
            .and_then(|value| RefMut::filter_map(value, Option::as_mut).ok())
            .ok_or_else(unavailable)
    }

    pub fn moved(&self) -> Outcome<T> {
        self.value.try_borrow_mut().ok().and_then(|mut value| value.take()).ok_or_else(unavailable)
    }

    pub fn put(&self, value: T) {
        self.value.replace(Some(value));
    }
}

impl<T> Default for Objects<T> {
    fn default() -> Self {
        NEXT_HANDLE.store(FIRST_HANDLE, Ordering::Relaxed);
        let address: fn(&T) -> *const () = |value| std::ptr::from_ref(value).cast();
        Objects { slots: RefCell::default(), address: Cell::new(address), share: Cell::new(None) }
    }
}

impl<T> Objects<T> {
    /// For code that only tells types, where nothing may be left to drop.
    pub fn leaked<'a>() -> &'a Self {
        Box::leak(Box::default())
    }

    pub fn tie(&self, _: &Got<T>) {}

    fn count(&self)
    where
        T: Clone + Deref,
    {
        self.address.set(|pointer| std::ptr::from_ref(&**pointer).cast());
        self.share.set(Some(T::clone));
    }

    /// How an argument that takes one by value passes it.
    pub fn by_value(&self) -> &'static str {
        self.share.get().map_or("moved", |_| "shared")
    }

    fn notes(&self) -> Vec<String> {
        vec![self.share.get().map_or("owned", |_| "counted").to_owned()]
    }

    pub fn has(&self, handle: &Json) -> bool {
        self.slot(handle).is_ok()
    }

    pub fn slot(&self, handle: &Json) -> Outcome<Rc<Slot<T>>> {
        let slot = self.slots.borrow().iter().rev().find(|slot| slot.handle == *handle).cloned();
        slot.ok_or_else(|| impossible("an object of another type cannot stand in for this one"))
    }

    pub fn keep(&self, handle: &Json, created: Got<T>) -> Outcome {
        created.either(|value| {
            let (value, address) = (RefCell::new(Some(value)), Cell::new(std::ptr::null()));
            let slot = Rc::new(Slot { handle: handle.clone(), value, address });
            slot.address.set(self.address.get()(&*slot.shared()?));
            self.slots.borrow_mut().push(slot);
            Ok(Json::Null)
        })
    }

    /// The handle of an object that a call hands out.
    pub fn handle<R: Handed<T>>(&self, mut result: Got<R>) -> Outcome {
        result.facts.extend(self.notes());
        result.either(|result| {
            let (address, share) = (self.address.get()(result.object()), self.share.get());
            if let Some(known) =
                self.slots.borrow().iter().find(|slot| slot.address.get() == address)
            {
                return Ok(known.handle.clone());
            }
            let value = share.map(|share| share(result.object())).or_else(|| result.owned());
            let value =
                value.ok_or_else(|| impossible("a new object that is only lent cannot be kept"))?;
            let handle = Json::number(NEXT_HANDLE.fetch_add(1, Ordering::Relaxed));
            self.keep(&handle, Got::new(Some(value))).map(|_| handle)
        })
    }
}

impl<T: ?Sized> Objects<Rc<T>> {
    pub fn recognise(&self) {
        self.count();
    }
}

impl<T: ?Sized> Objects<Arc<T>> {
    pub fn recognise(&self) {
        self.count();
    }
}

pub trait Uncounted {
    /// Settles what makes two values the same object, once their type is known.
    fn recognise(&self) {}
}

impl<T> Uncounted for Objects<T> {}

impl<T> Drop for Objects<T> {
    /// A panic here belongs to no call, and must not keep `teardown` from running.
    fn drop(&mut self) {
        self.slots
            .take()
            .into_iter()
            .rev()
            .for_each(|slot| _ = catch_unwind(AssertUnwindSafe(|| drop(slot))));
    }
}

/// An object that is passed by value.
impl<T> Builds<T> for &Objects<T> {
    fn build(&self, wire: &Json) -> Outcome<T> {
        let slot = self.slot(wire)?;
        self.share.get().map_or_else(|| slot.moved(), |share| Ok(share(&*slot.shared()?)))
    }

    fn native(&self) -> Json {
        named::<T>().with("notes", Json::Array(self.notes().iter().map(Json::string).collect()))
    }
}

#[diagnostic::on_unimplemented(
    message = "an object of the type `{T}` cannot be read from `{Self}`"
)]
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
