"""The sending end of a go-back-N link, with frames numbered modulo 8."""

from __future__ import annotations

NUMBERS = 8
RETRIES = 3


class Sender:
    """Closed at first. A call that its phase does not allow raises ValueError and changes nothing."""

    def __init__(self, window: int) -> None:
        if window < 1 or window >= NUMBERS:
            raise ValueError("the window must be from 1 to 7")
        self._window = window
        self._phase = "closed"
        self._base = 0
        self._waiting: list[int] = []
        self._retries = 0

    def connect(self) -> None:
        if self._phase != "closed":
            raise ValueError("not closed")
        self._phase = "opening"

    def accepted(self, first: int) -> None:
        """The other end answers, and says which number it expects first."""
        if self._phase != "opening" or not 0 <= first < NUMBERS:
            raise ValueError("unexpected answer")
        self._phase = "open"
        self._base = first
        self._retries = 0

    def send(self, payload: int) -> int:
        """Returns the number of the frame."""
        if self._phase != "open" or len(self._waiting) >= self._window:
            raise ValueError("cannot send")
        self._waiting.append(payload)
        return (self._base + len(self._waiting) - 1) % NUMBERS

    def acknowledge(self, number: int) -> None:
        """Confirms a waiting frame and all before it."""
        count = (number - self._base) % NUMBERS + 1
        if not 0 <= number < NUMBERS or count > len(self._waiting):
            raise ValueError("no such frame is waiting")
        del self._waiting[:count]
        self._base += count
        self._retries = 0
        if self._phase == "draining" and not self._waiting:
            self._phase = "closed"

    def timeout(self) -> list[int]:
        """Returns the payloads to send again. The fourth timeout in a row drops the link."""
        if self._phase != "opening" and not self._waiting:
            raise ValueError("no timer is running")
        self._retries += 1
        if self._retries > RETRIES:
            self._phase = "closed"
            self._waiting = []
            self._retries = 0
        return list(self._waiting)

    def close(self) -> None:
        if self._phase != "open":
            raise ValueError("not open")
        self._phase = "draining" if self._waiting else "closed"

    def is_closed(self) -> bool:
        return self._phase == "closed"
