from collections.abc import Callable

SLOWEST = 0.04


class TokenBucket:
    def __init__(self, capacity: float, rate: float, clock: Callable[[], float]) -> None:
        if capacity <= 0 or rate < SLOWEST:
            raise ValueError("the capacity or the rate is too small")
        self._capacity, self._rate, self._clock = capacity, rate, clock
        self._tokens, self._since = capacity, clock()

    @property
    def available(self) -> float:
        return min(self._capacity, self._tokens + (self._clock() - self._since) * self._rate)

    def try_acquire(self, tokens: float) -> bool:
        available = self.available
        if tokens > available:
            return False
        self._tokens, self._since = available - tokens, self._clock()
        return True

    def delay_for(self, tokens: float) -> float:
        if tokens > self._capacity:
            raise ValueError("the bucket never holds so many")
        return max(0.0, (tokens - self.available) / self._rate)
