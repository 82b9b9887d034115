"""What is read from a rutter."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Course:
    """One way to sail a leg."""

    bearing: str | None
    degrees: tuple[float, ...] | None
    geng: float | None
    wind: str | None


@dataclass(frozen=True, slots=True)
class Leg:
    """A stretch sailed on one course, read from [start, end) of a document. What the text omits is None.

    An end is None where the ship turns at open sea. `bearing`, `geng` and `wind` are those of the first course
    given, and `alternatives` are the others. `degrees` has the possible courses of them all.
    """

    document: str
    start: int
    end: int
    origin: str | None
    destination: str | None
    bearing: str | None
    degrees: tuple[float, ...] | None
    geng: float | None
    wind: str | None = None
    alternatives: tuple[Course, ...] = ()


@dataclass(frozen=True, slots=True)
class Unread:
    """Sailing directions at [start, end) of a document that could not be read."""

    document: str
    start: int
    end: int
    text: str
    reason: str


@dataclass(frozen=True, slots=True)
class Routes:
    """What a document says about sailing, in the order of its text."""

    legs: tuple[Leg, ...]
    unread: tuple[Unread, ...]
