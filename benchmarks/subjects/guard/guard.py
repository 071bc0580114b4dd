"""A keypad that locks after wrong codes. No method shows any of its counters."""

ATTEMPTS = 5
FIRST_LOCK = 30
LOCKS = 3
USES = 12


class Guard:
    """Five wrong codes in a row lock it for 30 seconds, then for 60, then for good. A code wears out in 12 uses."""

    def __init__(self, code: int) -> None:
        if code < 0 or code > 9999:
            raise ValueError("a code has four digits")
        self._code = code
        self._wrong = 0
        self._locks = 0
        self._delay = 0
        self._uses = 0

    def enter(self, code: int) -> bool:
        if self._delay > 0 or self._locks >= LOCKS or self._uses >= USES:
            raise ValueError("locked")
        if code == self._code:
            self._wrong = 0
            self._locks = 0
            self._uses += 1
            return True
        self._wrong += 1
        if self._wrong >= ATTEMPTS:
            self._wrong = 0
            self._locks += 1
            self._delay = FIRST_LOCK * self._locks
        return False

    def wait(self, seconds: int) -> None:
        if seconds < 1:
            raise ValueError("too short")
        self._delay -= seconds

    def reset(self, code: int) -> None:
        """Sets another code and ends a lock for good. A lock for a time runs on."""
        if code < 0 or code > 9999 or code == self._code:
            raise ValueError("not a new code of four digits")
        self._code = code
        self._wrong = 0
        self._locks = 0
        self._uses = 0
