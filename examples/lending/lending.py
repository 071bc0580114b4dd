"""A tool library. Members queue for a tool, and pay its fee when their turn comes."""

from __future__ import annotations

from collections import deque


class LendingError(Exception):
    """A request that the library turns down."""


class Member:
    def __init__(self, credit: int) -> None:
        self.credit = credit

    def top_up(self, amount: int) -> None:
        self.credit += amount

    def charge(self, amount: int) -> None:
        if amount > self.credit:
            raise LendingError("not enough credit")
        self.credit -= amount


class Tool:
    def __init__(self, fee: int) -> None:
        self._fee = fee
        self.waiting: deque[Member] = deque()
        self.holder: Member | None = None

    def request(self, member: Member) -> None:
        if member is self.holder or member in self.waiting:
            raise LendingError("has asked already")
        self.waiting.append(member)
        self._serve()

    def give_back(self, member: Member) -> None:
        if member is not self.holder:
            raise LendingError("does not have the tool")
        self.holder = None
        self._serve()

    def _serve(self) -> None:
        while self.holder is None and self.waiting:
            member = self.waiting.popleft()
            if member.credit >= self._fee:
                member.charge(self._fee)
                self.holder = member
