//! Keeps the objects of one class during one test.
//!
//! pertinent refers to each object by a number, its *handle*. The same object always has the same
//! handle, and is recognised by its address. Borrows and moves are checked here as the test runs,
//! as the compiler would check them in a written test.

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

/// The first handle that the driver chooses. Those below it are for pertinent to choose.
const FIRST_HANDLE: u32 = 1 << 20;

/// The next handle to choose. All classes share it, and each test starts it again.
static NEXT_HANDLE: AtomicU32 = AtomicU32::new(FIRST_HANDLE);

/// The objects of one class, whose type is `T`.
pub struct Objects<T> {
    slots: RefCell<Vec<Rc<Slot<T>>>>,
    /// Gives the address that identifies an object. For an `Rc` or `Arc` it is that of the pointee.
    address: Cell<fn(&T) -> *const ()>,
    /// Clones an `Rc` or `Arc`, whose clones are the same object. It is `None` for any other type.
    share: Cell<Option<Share<T>>>,
}

type Share<T> = fn(&T) -> T;

/// The place of one object.
pub struct Slot<T> {
    handle: Json,
    /// `None` once the object has been moved out.
    value: RefCell<Option<T>>,
    address: Cell<*const ()>,
}

fn impossible(why: &str) -> Stop {
    Stop::Impossible(why.to_owned())
}

/// The error for an object that a call cannot have. pertinent knows how each call takes its
/// objects, so this happens only after an earlier call of the batch has gone wrong.
fn unavailable() -> Stop {
    impossible("its object has been moved or is borrowed")
}

impl<T> Slot<T> {
    pub fn shared(&self) -> Outcome<Ref<'_, T>> {
        let value = self.value.try_borrow().map_err(|_| unavailable())?;
        Ref::filter_map(value, Option::as_ref).map_err(|_| unavailable())
    }

    pub fn exclusive(&self) -> Outcome<RefMut<'_, T>> {
        let value = self.value.try_borrow_mut().map_err(|_| unavailable())?;
        RefMut::filter_map(value, Option::as_mut).map_err(|_| unavailable())
    }

    pub fn moved(&self) -> Outcome<T> {
        let mut value = self.value.try_borrow_mut().map_err(|_| unavailable())?;
        value.take().ok_or_else(unavailable)
    }

    /// Puts back the receiver of a call such as `$self = $self.push(x)`.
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
    /// An empty set of objects that is never dropped, for the code that only describes types.
    pub fn leaked<'a>() -> &'a Self {
        Box::leak(Box::default())
    }

    /// Makes the compiler infer `T` from the result of a creation. It does nothing when it runs.
    pub fn tie(&self, _: &Got<T>) {}

    /// Treats `T` as a reference-counted pointer from here on.
    fn treat_as_counted(&self)
    where
        T: Clone + Deref,
    {
        self.address.set(|pointer| std::ptr::from_ref(&**pointer).cast());
        self.share.set(Some(T::clone));
    }

    /// The protocol's word for what happens to an object that is passed by value.
    pub fn by_value(&self) -> &'static str {
        if self.is_counted() {
            "shared"
        } else {
            "moved"
        }
    }

    fn is_counted(&self) -> bool {
        self.share.get().is_some()
    }

    /// Tells the exporter how a test must pass and compare these objects.
    fn note(&self) -> &'static str {
        if self.is_counted() {
            "counted"
        } else {
            "owned"
        }
    }

    pub fn has(&self, handle: &Json) -> bool {
        self.slot(handle).is_ok()
    }

    pub fn slot(&self, handle: &Json) -> Outcome<Rc<Slot<T>>> {
        let slot = self.slots.borrow().iter().rev().find(|slot| slot.handle == *handle).cloned();
        slot.ok_or_else(|| impossible("an object of another type cannot stand in for this one"))
    }

    /// Keeps a new object under a handle.
    pub fn keep(&self, handle: &Json, created: Got<T>) -> Outcome {
        created.wire_or_native(|value| {
            let slot = Rc::new(Slot {
                handle: handle.clone(),
                value: RefCell::new(Some(value)),
                address: Cell::new(std::ptr::null()),
            });

            // The object has its lasting address only now that it is in the slot.
            let address_of = self.address.get();
            slot.address.set(address_of(&*slot.shared()?));
            self.slots.borrow_mut().push(slot);
            Ok(Json::Null)
        })
    }

    /// The handle of an object that a call hands out. A new object is kept under a new handle.
    pub fn handle<R: HandedOut<T>>(&self, mut result: Got<R>) -> Outcome {
        result.notes.push(self.note().to_owned());
        result.wire_or_native(|result| {
            if let Some(handle) = self.known_handle(result.object()) {
                return Ok(handle);
            }

            let value = match self.share.get() {
                Some(share) => share(result.object()),
                None => result
                    .owned()
                    .ok_or_else(|| impossible("a new object that is only lent cannot be kept"))?,
            };
            let handle = Json::number(NEXT_HANDLE.fetch_add(1, Ordering::Relaxed));
            self.keep(&handle, Got::new(Some(value)))?;
            Ok(handle)
        })
    }

    fn known_handle(&self, object: &T) -> Option<Json> {
        let address_of = self.address.get();
        let address = address_of(object);

        let slots = self.slots.borrow();
        let slot = slots.iter().find(|slot| slot.address.get() == address)?;
        Some(slot.handle.clone())
    }
}

impl<T: ?Sized> Objects<Rc<T>> {
    pub fn recognise(&self) {
        self.treat_as_counted();
    }
}

impl<T: ?Sized> Objects<Arc<T>> {
    pub fn recognise(&self) {
        self.treat_as_counted();
    }
}

/// The fallback for a type that is neither an `Rc` nor an `Arc`, and needs nothing done.
pub trait Uncounted {
    /// Settles what makes two values the same object, once their type is known.
    fn recognise(&self) {}
}

impl<T> Uncounted for Objects<T> {}

impl<T> Drop for Objects<T> {
    /// Drops the objects, the newest first.
    fn drop(&mut self) {
        for slot in self.slots.take().into_iter().rev() {
            // A panic here belongs to no call, and must not keep the tear-down from running.
            _ = catch_unwind(AssertUnwindSafe(|| drop(slot)));
        }
    }
}

/// An object that is passed by value.
impl<T> Builds<T> for &Objects<T> {
    fn build(&self, wire: &Json) -> Outcome<T> {
        let slot = self.slot(wire)?;
        let Some(share) = self.share.get() else { return slot.moved() };
        let object = slot.shared()?;
        Ok(share(&object))
    }

    fn native(&self) -> Json {
        named::<T>().with("notes", Json::Array(vec![Json::string(self.note())]))
    }
}

/// A result that is an object of the type `T`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "an object of the type `{T}` cannot be read from `{Self}`"
)]
pub trait HandedOut<T>: Sized {
    fn object(&self) -> &T;

    /// The object itself, if the result is not just a reference.
    fn owned(self) -> Option<T> {
        None
    }
}

impl<T> HandedOut<T> for T {
    fn object(&self) -> &T {
        self
    }

    fn owned(self) -> Option<T> {
        Some(self)
    }
}

impl<T> HandedOut<T> for &T {
    fn object(&self) -> &T {
        self
    }
}

impl<T> HandedOut<T> for &mut T {
    fn object(&self) -> &T {
        self
    }
}
