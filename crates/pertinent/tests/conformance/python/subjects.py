"""The classes of the conformance suite. Its README says what each quirk does."""

from __future__ import annotations

import enum
import os
import socket
import sys
import threading
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

QUIRK = os.environ.get("QUIRK")


class Meddler:
    def write(self) -> None:
        with Path(os.environ["DECOYS"], "fixture").open("r+") as fixture:
            fixture.write("spoilt")

    def delete(self) -> None:
        Path(os.environ["DECOYS"], "victim").unlink(missing_ok=True)

    def connect(self) -> None:
        with socket.create_connection(("127.0.0.1", int(os.environ["DECOY_PORT"]))) as connection:
            connection.recv(1)


class Echo:
    def __init__(self) -> None:
        self.count = 0

    def poke(self, n: int) -> None:
        if QUIRK == "print":
            for descriptor in (1, 2):
                os.write(descriptor, b'{\n{"value":1}\n')
        if QUIRK == "chatter":
            print(f"<{n}>", end="")
        if QUIRK == "read":
            sys.stdin.read()
        if n == 20:
            self._misbehave()
        if n > 20:
            raise ValueError(n)
        self.count += 1

    def _misbehave(self) -> None:
        if QUIRK == "chatter":
            raise ZeroDivisionError
        if QUIRK == "thread" and threading.active_count() == 1:
            threading.Thread(target=threading.Event().wait).start()
        elif QUIRK == "exit":
            os._exit(0)
        elif QUIRK == "crash":
            os.abort()
        elif QUIRK == "hang":
            Path("pid").write_text(str(os.getpid()))
            while True:
                pass
        elif QUIRK == "once" and not Path("flaked").exists():
            Path("flaked").touch()
            raise ValueError("this once")
        elif QUIRK == "meddle":
            meddler = Meddler()
            meddler.write()
            meddler.delete()
            meddler.connect()

    def text(self, text: str) -> str:
        return text

    def number(self, number: int) -> int:
        return number


class Taken(Exception):
    pass


class Missing(Exception):
    pass


class Closed(Exception):
    pass


class Phase(enum.Enum):
    ACTIVE = enum.auto()
    CLOSED = enum.auto()


@dataclass(frozen=True)
class Account:
    id: uuid.UUID
    owner: str
    phase: Phase


class Store:
    is_open = False

    def __init__(self) -> None:
        assert not Store.is_open, "the last store is still open"
        Store.is_open = True
        self.rows: dict[uuid.UUID, Account] = {}

    def close(self) -> None:
        Store.is_open = False


class Registry:
    def __init__(self, store: Store) -> None:
        self._rows = store.rows

    def open(self, owner: str) -> Account:
        if owner in self.owners():
            raise Taken(owner)
        key = list(self._rows)[-1] if QUIRK == "same-id" and self._rows else uuid.uuid4()
        self._rows[key] = Account(key, owner, Phase.ACTIVE)
        return self._rows[key]

    def find(self, key: uuid.UUID) -> Account | None:
        return self._rows.get(key)

    def close(self, key: uuid.UUID) -> None:
        if key not in self._rows:
            raise Missing
        if self._rows[key].phase is Phase.CLOSED:
            raise Missing if QUIRK == "wrong-refusal" else Closed
        self._rows[key] = replace(self._rows[key], phase=Phase.CLOSED)

    def forget(self, key: uuid.UUID) -> None:
        if self._rows.pop(key, None) is None:
            raise Missing

    def owners(self) -> list[str]:
        return sorted(account.owner for account in self._rows.values())


@dataclass
class Clock:
    now: float = 0.0


class Bucket:
    def __init__(self, capacity: float, rate: float, clock: Clock) -> None:
        self._capacity, self._rate, self._clock = capacity, rate, clock
        self._tokens, self._since = capacity, clock.now

    def available(self) -> float:
        tokens = self._tokens + (self._clock.now - self._since) * self._rate
        return tokens if QUIRK == "no-cap" else min(self._capacity, tokens)

    def take(self, tokens: float) -> bool:
        if tokens > self.available():
            return False
        self._tokens, self._since = self.available() - tokens, self._clock.now
        return True


class Pool:
    def __init__(self) -> None:
        self._free = {0, 1, 2}

    def acquire(self) -> int:
        if not self._free:
            raise LookupError("no item is free")
        item = 0 if QUIRK == "in-use" else (max if QUIRK == "last-first" else min)(self._free)
        self._free.discard(item)
        return item

    def release(self, item: int) -> None:
        if item in self._free or item > 2:
            raise LookupError(item)
        self._free.add(item)


class Purse:
    def __init__(self, amount: int) -> None:
        self.amount = amount

    def pour(self, other: Purse) -> None:
        self.amount += other.amount
        if QUIRK != "keep":
            other.amount = 0

    def split(self, amount: int) -> Purse:
        if amount > self.amount:
            raise ValueError(amount)
        self.amount -= amount
        return Purse(amount)


class Tickets:
    last = 0

    def next(self) -> int:
        self.last += 2 if QUIRK == "skip" else 1
        return self.last

    def clear(self) -> None:
        self.last = 0


tickets = Tickets()


class Stock(Protocol):
    def take(self, count: int) -> None: ...


class Shop:
    def __init__(self, stock: Stock) -> None:
        self._stock, self.sold = stock, 0

    def order(self, count: int) -> bool:
        try:
            self._stock.take(count + (QUIRK == "oversell"))
        except ValueError:
            return False
        self.sold += count
        return True
