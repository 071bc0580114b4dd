//! The helpers of exported Rust tests. A test file gets a copy of each helper that it uses.
//!
//! The exporter cuts this file at each blank line that is followed by an unindented line, so a
//! struct and its `impl` must touch. It also fills in the tolerance.
#![allow(dead_code)]

/// How far a decimal may be from the expected one: this much, or this fraction of it.
const TOLERANCE: f64 = 0.0;

/// Equal to an expected decimal on its right that is within the tolerance.
#[derive(Debug)]
struct Near(f64);
impl PartialEq for Near {
    fn eq(&self, expected: &Self) -> bool {
        (self.0 - expected.0).abs() <= TOLERANCE * expected.0.abs().max(1.0)
    }
}

/// Equal to the same items in any order.
#[derive(Debug)]
struct AnyOrder<T>(Vec<T>);
impl<T: PartialEq> PartialEq for AnyOrder<T> {
    fn eq(&self, expected: &Self) -> bool {
        let mut unmatched: Vec<&T> = self.0.iter().collect();
        for wanted in &expected.0 {
            let Some(index) = unmatched.iter().position(|actual| *actual == wanted) else {
                return false;
            };
            unmatched.swap_remove(index);
        }
        unmatched.is_empty()
    }
}

/// Collects the items of an iterator. It stops even if the iterator is endless.
fn items_of<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().take(100_001).collect()
}

/// A name without its case and separators.
fn folded(name: impl ToString) -> String {
    name.to_string().replace(['-', '_', ' '], "").to_lowercase()
}

/// A number without zeros at the end of its fraction.
fn digits_of(number: impl ToString) -> String {
    let digits = number.to_string();
    if !digits.contains('.') {
        return digits;
    }
    digits.trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn address_of<T: ?Sized>(object: &T) -> *const () {
    std::ptr::from_ref(object).cast()
}

/// Whether one of the names is a word of the text, before the first quoted string in it.
fn mentions(text: &str, names: &[&str]) -> bool {
    let before = text.split('"').next().unwrap_or_default();
    before.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| names.contains(&word))
}

/// Whether the error has one of these types or variants, at any depth.
fn is_named<E: std::fmt::Debug>(error: &E, names: &[&str]) -> bool {
    mentions(&format!("{} {error:?}", std::any::type_name::<E>()), names)
}

/// Whether `refuses` panics, or else returns true.
fn panics_or(refuses: impl FnOnce() -> bool) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(refuses)).unwrap_or(true)
}

fn panics(call: impl FnOnce()) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).is_err()
}

/// Keeps tests that share fixtures from running at once.
fn run_alone() -> std::sync::MutexGuard<'static, ()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs a future to its end on this thread.
fn block_on<F: std::future::IntoFuture>(future: F) -> F::Output {
    use std::task::{Context, Poll, Wake, Waker};

    struct ThreadWaker(std::thread::Thread);
    impl Wake for ThreadWaker {
        fn wake(self: std::sync::Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(std::sync::Arc::new(ThreadWaker(std::thread::current())));
    let mut future = std::pin::pin!(future.into_future());
    loop {
        match std::future::Future::poll(future.as_mut(), &mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::park(),
        }
    }
}
