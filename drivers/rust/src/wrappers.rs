//! Takes off what may be around a result: a future, then a `Result`, then an `Option`.
//!
//! Each step is an inherent method for the types that it applies to, and does nothing for the rest, by [`Bare`].

use std::any::type_name;
use std::fmt::Debug;
use std::future::IntoFuture;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;

use crate::outcome::Stop;
use crate::results::{Got, Literal, Scalar};
use crate::{Json, Outcome};

struct Sleeper(Thread);

impl Wake for Sleeper {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let waker = Waker::from(Arc::new(Sleeper(std::thread::current())));
    let mut future = std::pin::pin!(future.into_future());
    loop {
        match std::future::Future::poll(future.as_mut(), &mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::park(),
        }
    }
}

impl<T> Got<T> {
    fn inner<U>(&mut self, fact: String, take: impl FnOnce(T) -> Outcome<U>) -> Outcome<Got<U>> {
        self.facts.push(fact);
        Ok(Got {
            value: self.value.take().map(take).transpose()?,
            facts: std::mem::take(&mut self.facts),
        })
    }
}

impl<F: IntoFuture> Got<F> {
    pub fn awaited(&mut self) -> Outcome<Got<F::Output>> {
        self.inner("future".to_owned(), |future| Ok(block_on(future)))
    }
}

impl<T, E: Debug> Got<Result<T, E>> {
    pub fn succeeded(mut self) -> Outcome<Got<T>> {
        self.inner("result".to_owned(), |result| {
            result.map_err(|error| Stop::Error(type_name::<E>(), format!("{error:?}")))
        })
    }
}

/// A `Result` whose error has no `Debug`.
pub trait Mute<T> {
    fn succeeded(self) -> Outcome<Got<T>>;
}

impl<T, E> Mute<T> for Got<Result<T, E>> {
    fn succeeded(mut self) -> Outcome<Got<T>> {
        self.facts.push("mute".to_owned());
        self.inner("result".to_owned(), |result| {
            result.map_err(|_| Stop::Error(type_name::<E>(), String::new()))
        })
    }
}

/// The sentinels of a definition, as JSON.
fn position(sentinels: &str, value: &Json) -> Option<usize> {
    Json::parse(sentinels)?.items().iter().position(|sentinel| sentinel == value)
}

impl<T> Got<Option<T>> {
    pub fn present(&mut self, sentinels: &str) -> Outcome<Got<T>> {
        let absent = || {
            position(sentinels, &Json::Null).map_or(Stop::Unfit("None".to_owned()), Stop::Sentinel)
        };
        self.inner("option".to_owned(), |option| option.ok_or_else(absent))
    }
}

impl<T: Scalar<Literal>> Got<T> {
    pub fn no_sentinel(&mut self, sentinels: &str) -> Outcome<()> {
        self.facts.push("literal".to_owned());
        let value = self.value.as_ref().map(T::wire).transpose()?;
        value
            .and_then(|value| position(sentinels, &value))
            .map_or(Ok(()), |at| Err(Stop::Sentinel(at)))
    }
}

pub trait Bare<T> {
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

impl<T> Bare<T> for Got<T> {
    fn taken(&mut self) -> Outcome<Got<T>> {
        Ok(std::mem::replace(self, Got::new(None)))
    }
}
