"""A line that can be used abroad."""

from line import Line


class RoamingLine(Line):
    def __init__(self) -> None:
        super().__init__()
        self._abroad = False

    def leave(self) -> None:
        if self._abroad:
            raise ValueError("already abroad")
        self._abroad = True

    def come_home(self) -> None:
        if not self._abroad:
            raise ValueError("already at home")
        self._abroad = False

    def price(self, minutes: int) -> int:
        if self._abroad and minutes > 0:
            return min(35 + 49 * minutes, 3000)
        return super().price(minutes)
