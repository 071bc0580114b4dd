"""A parcel with a planted fault: it turns away an item that brings it to exactly its greatest weight."""

MAX_GRAMS = 31_500


class Parcel:
    def __init__(self) -> None:
        self.weight = 0
        self._sealed = False

    def add(self, grams: int) -> None:
        if self._sealed or grams <= 0:
            raise ValueError("sealed, or nothing to add")
        if self.weight + grams > MAX_GRAMS:
            raise ValueError("too heavy")
        self.weight += grams

    def seal(self) -> None:
        if self._sealed or self.weight == 0:
            raise ValueError("sealed, or empty")
        self._sealed = True

    def postage(self) -> int:
        if not self._sealed:
            raise ValueError("not sealed")
        return 490 if self.weight <= 2_000 else 1_090
