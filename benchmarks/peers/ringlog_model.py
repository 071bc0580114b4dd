"""The ring log for Hypothesis, with capacities small enough to wrap round often."""

from expect import expect
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from ringlog import RingLog


class Machine(RuleBasedStateMachine):
    items: list[int]

    @initialize(capacity=st.integers(1, 5), wrong=st.integers(-2, 0))
    def create(self, capacity: int, wrong: int) -> None:
        expect(False, RingLog, wrong)
        self.log, self.capacity, self.items = RingLog(capacity), capacity, []

    @rule(value=st.integers())
    def push(self, value: int) -> None:
        expect(True, self.log.push, value)
        self.items = [*self.items, value][-self.capacity :]

    @rule()
    def pop_oldest(self) -> None:
        expect(bool(self.items), self.log.pop_oldest, result=self.items.pop(0) if self.items else None)

    @rule()
    def pop_newest(self) -> None:
        expect(bool(self.items), self.log.pop_newest, result=self.items.pop() if self.items else None)

    @rule(at=st.integers(-2, 6))
    def get(self, at: int) -> None:
        allowed = at in range(len(self.items))
        expect(allowed, self.log.get, at, result=self.items[at] if allowed else None)

    @rule()
    def clear(self) -> None:
        expect(True, self.log.clear)
        self.items = []

    @invariant()
    def observe(self) -> None:
        size = self.log.size()
        assert self.items == self.log.items() == [self.log.get(at) for at in range(size)]
