"""A line that behaves as any other, but keeps a record of the month's downloads."""

from line import Line


class MeteredLine(Line):
    def __init__(self) -> None:
        super().__init__()
        self._allowance = 2000
        self._downloads: list[int] = []

    def download(self, megabytes: int) -> None:
        if megabytes > self.data_left():
            raise ValueError("not enough data")
        self._downloads.append(megabytes)

    def renew(self) -> None:
        self._allowance = 2000 + min(self.data_left(), 500)
        self._downloads.clear()

    def data_left(self) -> int:
        return self._allowance - sum(self._downloads)
