//! Takes off what may be wrapped around a result: a future, then a `Result`, then an `Option`.
//!
//! Generated code calls every step on every result. A step is an inherent method for the types that
//! it applies to. For any other type the compiler falls back on [`Unwrapped`], which does nothing.
//!
//! A *sentinel* is a result by which the program refuses a call, such as `None` or `-1`.

use std::any::type_name;
use std::fmt::Debug;
use std::future::IntoFuture;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;

use crate::outcome::Stop;
use crate::results::{Got, Literal, Scalar};
use crate::{Json, Outcome};

struct ThreadWaker(Thread);

impl Wake for ThreadWaker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs a future to its end on this thread.
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let waker = Waker::from(Arc::new(ThreadWaker(std::thread::current())));
    let mut future = std::pin::pin!(future.into_future());
    loop {
        match std::future::Future::poll(future.as_mut(), &mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::park(),
        }
    }
}

impl<T> Got<T> {
    /// Takes off one wrapper with `unwrap`, and notes that for exported tests.
    fn inner<U>(&mut self, note: &str, unwrap: impl FnOnce(T) -> Outcome<U>) -> Outcome<Got<U>> {
        self.notes.push(note.to_owned());
        let value = self.value.take().map(unwrap).transpose()?;
        Ok(Got { value, notes: std::mem::take(&mut self.notes) })
    }
}

impl<F: IntoFuture> Got<F> {
    pub fn awaited(&mut self) -> Outcome<Got<F::Output>> {
        self.inner("future", |future| Ok(block_on(future)))
    }
}

impl<T, E: Debug> Got<Result<T, E>> {
    /// Unwraps an `Ok`. An `Err` ends the call.
    pub fn succeeded(mut self) -> Outcome<Got<T>> {
        self.inner("result", |result| {
            result.map_err(|error| Stop::Error {
                type_name: type_name::<E>(),
                shown: format!("{error:?}"),
            })
        })
    }
}

/// Unwraps a `Result` whose error has no `Debug`.
pub trait WithoutDebug<T> {
    fn succeeded(self) -> Outcome<Got<T>>;
}

impl<T, E> WithoutDebug<T> for Got<Result<T, E>> {
    fn succeeded(mut self) -> Outcome<Got<T>> {
        self.notes.push("mute".to_owned());
        self.inner("result", |result| {
            result.map_err(|_| Stop::Error { type_name: type_name::<E>(), shown: String::new() })
        })
    }
}

/// The position of a value among `sentinels`, which is a JSON array.
fn sentinel_position(sentinels: &str, value: &Json) -> Option<usize> {
    Json::parse(sentinels)?.items().iter().position(|sentinel| sentinel == value)
}

impl<T> Got<Option<T>> {
    /// Unwraps a `Some`. A `None` ends the call, as a refusal if `null` is among the sentinels.
    pub fn present(&mut self, sentinels: &str) -> Outcome<Got<T>> {
        let absent = || match sentinel_position(sentinels, &Json::Null) {
            Some(position) => Stop::Sentinel(position),
            None => Stop::Unfit("None".to_owned()),
        };
        self.inner("option", |option| option.ok_or_else(absent))
    }
}

impl<T: Scalar<Literal>> Got<T> {
    /// Ends the call as a refusal if its result is among the sentinels.
    pub fn no_sentinel(&mut self, sentinels: &str) -> Outcome<()> {
        self.notes.push("literal".to_owned());
        let Some(value) = &self.value else { return Ok(()) };
        match sentinel_position(sentinels, &value.wire()?) {
            Some(position) => Err(Stop::Sentinel(position)),
            None => Ok(()),
        }
    }
}

/// The steps for a result that they do not apply to. Each passes the result on as it is.
pub trait Unwrapped<T> {
    fn taken(&mut self) -> Outcome<Got<T>>;

    fn awaited(&mut self) -> Outcome<Got<T>> {
        self.taken()
    }

    fn succeeded(&mut self) -> Outcome<Got<T>> {
        self.taken()
    }

    fn present(&mut self, _sentinels: &str) -> Outcome<Got<T>> {
        self.taken()
    }

    fn no_sentinel(&mut self, _sentinels: &str) -> Outcome<()> {
        Ok(())
    }
}

impl<T> Unwrapped<T> for Got<T> {
    fn taken(&mut self) -> Outcome<Got<T>> {
        Ok(std::mem::replace(self, Got::new(None)))
    }
}
