"""The wallet for Hypothesis, with strategies and rules that aim at each of its limits."""

from expect import expect
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from wallet import Wallet

OFFSETS = st.sampled_from([0, 1, -1])
AMOUNTS = st.sampled_from([-1, 0, 1, 2, 999, 1000, 1001, 4999, 5000, 5001]) | st.integers(1, 6000)


class Machine(RuleBasedStateMachine):
    funds, spent, frozen = 0, 0, False

    @initialize(limit=st.sampled_from([0, 1]) | st.integers(0, 20000), wrong=st.just(-1) | st.integers(max_value=-1))
    def create(self, limit: int, wrong: int) -> None:
        expect(False, Wallet, wrong)
        self.wallet, self.limit = Wallet(limit), limit

    @rule(amount=AMOUNTS)
    def deposit(self, amount: int) -> None:
        if expect(amount > 0, self.wallet.deposit, amount):
            self.funds += amount

    @rule(amount=AMOUNTS)
    def withdraw(self, amount: int) -> None:
        cost = amount + 25 * (amount > 1000)
        allowed = not self.frozen and 0 < amount <= 5000 - self.spent and cost <= self.funds + self.limit
        if expect(allowed, self.wallet.withdraw, amount):
            self.funds, self.spent = self.funds - cost, self.spent + amount

    @rule(amount=st.sampled_from([1000, 1001, 999, 1]) | st.integers(1, 5000))
    def prepare_and_withdraw(self, amount: int) -> None:
        if self.frozen:
            self.unfreeze()
        if amount > 5000 - self.spent:
            self.new_day()
        if amount + 25 > self.funds + self.limit:
            self.deposit(amount + 25)
        self.observe()
        self.withdraw(amount)

    @precondition(lambda self: not self.frozen)
    @rule(offset=OFFSETS)
    def reach_the_cap(self, offset: int) -> None:
        self.withdraw(5000 - self.spent + offset)

    @precondition(lambda self: not self.frozen)
    @rule(offset=OFFSETS, fee=st.sampled_from([0, 25]))
    def reach_the_limit(self, offset: int, fee: int) -> None:
        self.withdraw(self.funds + self.limit - fee + offset)

    @rule()
    def new_day(self) -> None:
        expect(True, self.wallet.new_day)
        self.spent = 0

    @rule()
    def freeze(self) -> None:
        expect(not self.frozen, self.wallet.freeze)
        self.frozen = True

    @rule()
    def unfreeze(self) -> None:
        expect(self.frozen, self.wallet.unfreeze)
        self.frozen = False

    @invariant()
    def observe(self) -> None:
        assert (self.wallet.balance(), self.wallet.spent_today()) == (self.funds, self.spent)
