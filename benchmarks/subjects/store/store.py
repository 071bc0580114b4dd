"""A keyed store whose entries expire, with versions for compare-and-swap."""

from __future__ import annotations

LONGEST_LIFE = 3600


class Store:
    """Holds at most `room` live entries. A refused call raises KeyError or ValueError and changes nothing."""

    def __init__(self, room: int) -> None:
        if room < 1:
            raise ValueError("no room")
        self._room = room
        self._now = 0
        self._entries: dict[str, tuple[int, int, int]] = {}

    def _purge(self) -> None:
        self._entries = {key: entry for key, entry in self._entries.items() if entry[2] > self._now}

    def put(self, key: str, value: int, life: int) -> int:
        """Stores a value for `life` seconds. Returns its version, which starts at 1 for a key that is not live."""
        if life <= 0 or life > LONGEST_LIFE:
            raise ValueError("the life must be from 1 to 3600")
        self._purge()
        version = 1
        if key in self._entries:
            version += self._entries[key][1]
        elif len(self._entries) >= self._room:
            raise ValueError("full")
        self._entries[key] = (value, version, self._now + life)
        return version

    def swap(self, key: str, version: int, value: int) -> None:
        """Replaces the value if the version is the current one. The entry expires when it would have."""
        self._purge()
        _, current, end = self._entries[key]
        if version != current:
            raise ValueError("stale")
        self._entries[key] = (value, current + 1, end)

    def get(self, key: str) -> int:
        self._purge()
        return self._entries[key][0]

    def delete(self, key: str) -> None:
        self._purge()
        del self._entries[key]

    def wait(self, seconds: int) -> None:
        if seconds < 0:
            raise ValueError("time runs forwards")
        self._now += seconds

    def count(self) -> int:
        self._purge()
        return len(self._entries)
