"""A prepaid phone line."""


class Line:
    def __init__(self) -> None:
        self._cents = 0
        self._megabytes = 2000
        self._barred: set[str] = set()

    def top_up(self, cents: int) -> None:
        if cents < 500 or self._cents + cents > 20000:
            raise ValueError("amount not accepted")
        self._cents += cents

    def price(self, minutes: int) -> int:
        return 9 * minutes

    def call(self, minutes: int) -> None:
        cost = self.price(minutes)
        if minutes == 0 or cost > self._cents:
            raise ValueError("call not possible")
        self._cents -= cost

    def credit(self) -> int:
        return self._cents

    def download(self, megabytes: int) -> None:
        if megabytes > self._megabytes:
            raise ValueError("not enough data")
        self._megabytes -= megabytes

    def renew(self) -> None:
        self._megabytes = 2000 + min(self._megabytes, 500)

    def data_left(self) -> int:
        return self._megabytes

    def bar(self, number: str) -> None:
        if number in self._barred or len(self._barred) >= 3:
            raise ValueError("number not accepted")
        self._barred.add(number)

    def is_barred(self, number: str) -> bool:
        return number in self._barred
