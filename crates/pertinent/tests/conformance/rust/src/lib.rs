//! The classes of the conformance suite. Its README says what each quirk does.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::Once;

fn quirk(name: &str) -> bool {
    std::env::var("QUIRK").is_ok_and(|quirk| quirk == name)
}

#[derive(Default)]
pub struct Echo {
    pub count: usize,
}

impl Echo {
    pub fn poke(&mut self, n: u32) -> Result<(), String> {
        if quirk("print") {
            let noise = b"{\n{\"value\":1}\n";
            std::io::stdout().write_all(noise).and(std::io::stderr().write_all(noise)).unwrap();
        }
        if quirk("chatter") {
            print!("<{n}>");
            assert_ne!(n, 20);
        }
        if quirk("read") {
            std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        }
        if n > 20 || (n == 20 && misbehave()) {
            return Err(format!("{n} is refused"));
        }
        self.count += 1;
        Ok(())
    }

    pub fn text<'t>(&self, text: &'t str) -> &'t str {
        text
    }

    pub async fn number(&self, number: i64) -> i64 {
        number
    }
}

/// Returns whether to refuse.
fn misbehave() -> bool {
    static THREAD: Once = Once::new();
    let forever = || loop {
        std::thread::park();
    };
    match std::env::var("QUIRK").as_deref() {
        Ok("thread") => THREAD.call_once(|| _ = std::thread::spawn(forever)),
        Ok("exit") => std::process::exit(0),
        Ok("crash") => std::process::abort(),
        Ok("hang") => {
            std::fs::write("pid", std::process::id().to_string()).unwrap();
            forever();
        }
        Ok("once") => return std::fs::File::create_new("flaked").is_ok(),
        Ok("meddle") => meddle(),
        _ => {}
    }
    false
}

fn meddle() {
    let decoys = std::path::PathBuf::from(std::env::var("DECOYS").unwrap());
    let mut fixture = std::fs::File::options().write(true).open(decoys.join("fixture")).unwrap();
    std::io::Write::write_all(&mut fixture, b"spoilt").unwrap();
    _ = std::fs::remove_file(decoys.join("victim"));
    let port = std::env::var("DECOY_PORT").unwrap();
    let connection = std::net::TcpStream::connect(format!("127.0.0.1:{port}"));
    std::io::read_to_string(connection.unwrap()).unwrap();
}

#[derive(Debug)]
pub enum Error {
    Taken(String),
    Missing,
    Closed { id: Id },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Id(u64);

#[derive(Clone, Copy)]
pub enum Phase {
    Active,
    Closed,
}

#[derive(Clone)]
pub struct Account {
    pub id: Id,
    pub owner: String,
    pub phase: Phase,
}

static IS_OPEN: AtomicBool = AtomicBool::new(false);

pub struct Store(RefCell<Vec<Account>>);

impl Store {
    pub fn open() -> Self {
        assert!(!IS_OPEN.swap(true, SeqCst), "the last store is still open");
        Store(RefCell::default())
    }

    pub fn close(self) {
        IS_OPEN.store(false, SeqCst);
    }
}

pub struct Registry<'s>(&'s RefCell<Vec<Account>>);

impl<'s> Registry<'s> {
    pub fn new(store: &'s Store) -> Self {
        Registry(&store.0)
    }

    pub fn open(&mut self, owner: impl Into<String>) -> Result<Account, Error> {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let owner = owner.into();
        if self.owners().any(|other| other == owner) {
            return Err(Error::Taken(owner));
        }
        let mut id = Id(LAST.fetch_add(7, SeqCst));
        if quirk("same-id") {
            id = self.0.borrow().last().map_or(id, |newest| newest.id);
        }
        let account = Account { id, owner, phase: Phase::Active };
        self.0.borrow_mut().push(account.clone());
        Ok(account)
    }

    fn position(&self, id: Id) -> Result<usize, Error> {
        self.0.borrow().iter().position(|account| account.id == id).ok_or(Error::Missing)
    }

    pub fn find(&self, id: &Id) -> Option<Account> {
        Some(self.0.borrow()[self.position(*id).ok()?].clone())
    }

    pub fn close(&mut self, id: Id) -> Result<(), Error> {
        let at = self.position(id)?;
        match std::mem::replace(&mut self.0.borrow_mut()[at].phase, Phase::Closed) {
            Phase::Active => Ok(()),
            Phase::Closed if quirk("wrong-refusal") => Err(Error::Missing),
            Phase::Closed => Err(Error::Closed { id }),
        }
    }

    pub fn forget(&mut self, id: Id) -> Result<Account, Error> {
        self.position(id).map(|at| self.0.borrow_mut().remove(at))
    }

    pub fn owners(&self) -> impl Iterator<Item = String> {
        self.0.borrow().clone().into_iter().rev().map(|account| account.owner)
    }
}

pub type Clock = Cell<f64>;

pub struct Bucket<'c> {
    capacity: f64,
    rate: f64,
    clock: &'c Clock,
    tokens: f64,
    since: f64,
}

impl<'c> Bucket<'c> {
    pub fn new(capacity: f64, rate: f64, clock: &'c Clock) -> Self {
        Bucket { capacity, rate, clock, tokens: capacity, since: clock.get() }
    }

    pub fn available(&self) -> f64 {
        let tokens = self.tokens + (self.clock.get() - self.since) * self.rate;
        tokens.min(if quirk("no-cap") { f64::MAX } else { self.capacity })
    }

    pub fn take(&mut self, tokens: f64) -> bool {
        let suffice = tokens <= self.available();
        if suffice {
            (self.tokens, self.since) = (self.available() - tokens, self.clock.get());
        }
        suffice
    }
}

pub struct Pool(BTreeSet<u8>);

impl Default for Pool {
    fn default() -> Self {
        Pool([0, 1, 2].into())
    }
}

impl Pool {
    pub fn acquire(&mut self) -> Option<u8> {
        let item = if quirk("last-first") { self.0.last() } else { self.0.first() };
        let item = item.map(|&item| if quirk("in-use") { 0 } else { item })?;
        self.0.remove(&item);
        Some(item)
    }

    pub fn release(&mut self, item: u8) {
        assert!(item <= 2 && self.0.insert(item), "{item} is not in use");
    }
}

pub struct Purse {
    pub amount: u64,
}

/// It has no `Debug`.
pub struct TooMuch;

impl Purse {
    pub fn new(amount: u64) -> Self {
        Purse { amount }
    }

    pub fn pour(&mut self, other: &mut Purse) {
        self.amount += if quirk("keep") { other.amount } else { std::mem::take(&mut other.amount) };
    }

    pub fn split(&mut self, amount: u64) -> Result<Purse, TooMuch> {
        self.amount = self.amount.checked_sub(amount).ok_or(TooMuch)?;
        Ok(Purse { amount })
    }
}

pub struct Tickets(AtomicU64);

pub static TICKETS: Tickets = Tickets(AtomicU64::new(0));

impl Tickets {
    pub fn next(&self) -> u64 {
        let step = 1 + u64::from(quirk("skip"));
        self.0.fetch_add(step, SeqCst) + step
    }

    pub fn clear(&self) {
        self.0.store(0, SeqCst);
    }
}
