"""A cache that holds texts up to a total length, and drops the least recently used."""

from collections import OrderedDict


class Cache:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[int, str] = OrderedDict()
        self.used = 0

    def put(self, key: int, text: str) -> None:
        if len(text) > self._capacity:
            raise ValueError("larger than the cache")
        if key in self._entries:
            self.remove(key)
        self._entries[key] = text
        self.used += len(text)
        self._evict()

    def get(self, key: int) -> str:
        self._entries.move_to_end(key)
        return self._entries[key]

    def peek(self, key: int) -> str:
        return self._entries[key]

    def remove(self, key: int) -> None:
        self.used -= len(self._entries.pop(key))

    def resize(self, capacity: int) -> None:
        self._capacity = capacity
        self._evict()

    def clear(self) -> None:
        self._entries.clear()
        self.used = 0

    def keys(self) -> list[int]:
        """The least recently used first."""
        return list(self._entries)

    def _evict(self) -> None:
        while self.used > self._capacity:
            self.remove(next(iter(self._entries)))
