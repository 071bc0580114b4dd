"""What the Hypothesis models share."""

from collections.abc import Callable


def expect(allowed: bool, method: Callable[..., object], *arguments: int, result: object = None) -> bool:
    """Checks that a call gives the result if it is allowed, and is refused if not. Returns `allowed`."""
    try:
        actual = method(*arguments)
    except ValueError:
        assert not allowed
    else:
        assert allowed and actual == result
    return allowed
