from typing import Protocol


class Declined(Exception):
    pass


class Gateway(Protocol):
    def charge(self, amount: int) -> None: ...

    def refund(self, amount: int) -> None: ...


class Checkout:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._total, self._paid = gateway, 0, False

    def add(self, price: int) -> None:
        if self._paid:
            raise RuntimeError("the basket is paid for")
        self._total += price

    def pay(self) -> None:
        if self._paid or not self._total:
            raise RuntimeError("nothing is due")
        self._gateway.charge(self._total)
        self._paid = True

    def cancel(self) -> None:
        if not self._paid:
            raise RuntimeError("nothing is paid")
        self._gateway.refund(self._total)
        self._paid = False

    @property
    def due(self) -> int:
        return 0 if self._paid else self._total
