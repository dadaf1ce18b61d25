"""Long work announces its steps here. Nothing is shown unless a display is set."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_displays: list[Display] = []


def step(name: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A step of `total` units. Any thread may report finished units to the yielded function."""
    return _displays[-1](name, total) if _displays else silent()


def silent() -> AbstractContextManager[Advance]:
    return nullcontext(lambda _: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)
