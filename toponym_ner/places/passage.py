"""Following a ship through the terms of a rutter.

Rutters word a leg in two ways. The Genglubu names both ends first: 自 A 至 B, bearing, watches. Ming prose names the
end last, and goes on from there: A, bearing, watches, 取 B.
"""

from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from toponym_ner.documents import Document
from toponym_ner.glyphs import fold
from toponym_ner.places import compass, phrasing
from toponym_ner.places.legs import Course, Leg, Unread
from toponym_ner.places.terms import BLANK, Term


@dataclass(slots=True)
class _Stage:
    """The bearings and watches of one leg, before its ends are known."""

    terms: list[Term] = field(default_factory=list)
    bearings: int = 0
    timed: bool = False

    def add(self, term: Term) -> None:
        self.terms.append(term)
        self.bearings += term.kind == "bearing"
        self.timed |= term.kind == "watches"

    def takes(self, term: Term, following: Term | None) -> bool:
        """Whether `term` belongs to this stage, and does not begin the next."""
        if term.kind == "watches":
            return not self.timed or (self.terms[-1].kind == "bearing" and self.terms[0].kind == "bearing")
        if not self.bearings:  # the watches came first
            return following is None or following.kind == "place"
        if phrasing.offers_choice(term) or (phrasing.wind(term) and phrasing.wind(self.terms[0])):
            return not (self.timed and phrasing.turns(term))
        return not self.timed and not phrasing.turns(term)

    def courses(self) -> list[Course]:
        """Each bearing, with the wind before it and the watches after it."""
        counts = [compass.watches(term.text) for term in self.terms if term.kind == "watches"] or [None]
        courses, wind, passed = [], None, 0
        for term in self.terms:
            passed += term.kind == "watches"
            if term.kind == "bearing":
                wind = phrasing.wind(term) or wind
                courses.append(
                    Course(term.text, compass.degrees(term.text), counts[min(passed, len(counts) - 1)], wind)
                )
        return courses or [Course(None, None, counts[0], None)]


class Passage:
    """Takes the terms of one document in order, and gathers `legs` and `unread`."""

    def __init__(self, document: Document, *, has_bearings: bool) -> None:
        self.document, self.has_bearings = document, has_bearings
        self.legs: list[Leg] = []
        self.unread: list[Unread] = []
        self.stages: list[_Stage] = []
        self.set_out(None)

    def set_out(self, place: Term | None, *, untagged: bool = False, reached: bool = False) -> None:
        self.here = place
        self.untagged = untagged  # the text names where the ship is, but no span covers the name
        self.reached = reached  # the ship sailed here, as against a sentence opening with the name
        self.bound_for: Term | None = None  # an end named ahead of its directions
        self.stated = False  # the two ends stand together, as in the Genglubu
        self.line_ends_route = False

    def read(self, term: Term, following: Term | None) -> None:
        if self.stages and self.interrupts(term):
            missed = self.bound_for is None and phrasing.misses_arrival(term)
            self.close()
            if missed:
                self.set_out(None, untagged=True)
        if term.kind == "place":
            self.read_place(term, following)
            return
        if not self.stages:
            if self.completes_last_leg(term, following):
                return
            self.check_origin(term)
        if not self.stages or not self.stages[-1].takes(term, following):
            self.stages.append(_Stage())
        self.stages[-1].add(term)

    def interrupts(self, term: Term) -> bool:
        """Whether the words before `term` end the directions that are open."""
        complete = self.stages[-1].timed and self.stages[-1].bearings > 0
        if term.kind == "place":
            return phrasing.role(term) == "to" and len(term.lines) > 1 and phrasing.misses_origin(term, after_leg=True)
        new_line = len(term.lines) > 1 and not phrasing.turns(term)
        if self.stated and complete and (new_line or phrasing.ends_voyage(term)):
            return not phrasing.offers_choice(term)
        return (
            (phrasing.misses_arrival(term) and not (self.stated and len(term.lines) == 1))
            or phrasing.misses_origin(term, after_leg=complete)
            or (phrasing.opens_paragraph(term) and not phrasing.is_routine(term.lead))
        )

    def check_origin(self, term: Term) -> None:
        """Forget where the ship is, unless the directions that begin at `term` go on from there."""
        if phrasing.misses_origin(term, after_leg=self.reached or self.stated):
            self.set_out(None, untagged=True)
        elif not phrasing.turns(term) and (
            (self.line_ends_route and len(term.lines) > 1)
            or (phrasing.opens_paragraph(term) and (self.reached or not phrasing.is_routine(term.lead)))
        ):
            self.set_out(None)

    def completes_last_leg(self, term: Term, following: Term | None) -> bool:
        """Give the last leg watches that come after its end, as in 用單午針至霍山三更."""
        last = self.legs[-1] if self.legs else None
        if not (last and self.here and last.end == self.here.end and last.geng is None and term.kind == "watches"):
            return False
        if self.bound_for or not phrasing.is_routine(term.lead):
            return False
        if following and following.kind == "place" and phrasing.role(following) == "to" and "收" not in following.lead:
            return False
        geng = self.count(term)
        alternatives = tuple(replace(course, geng=geng) for course in last.alternatives)
        self.legs[-1] = replace(last, end=term.end, geng=geng, alternatives=alternatives)
        return True

    def read_place(self, place: Term, following: Term | None) -> None:
        role, same_line = phrasing.role(place), len(place.lines) == 1
        opens_passage = bool(following and following.kind == "place" and phrasing.names_a_passage(following))
        opens_course = following is None or following.kind == "bearing"
        if self.stages and self.stages[-1].timed and same_line and not self.bound_for and not opens_passage:
            role = "to" if place.lead in ("", "船", "经", "船经") else role  # the verb is often left out
        if role == "and" or (role == "aside" and (self.stages or (self.here and not opens_passage))):
            return
        if self.stages:
            # A Genglubu line ends in 收 or 到, which before a name would otherwise mean arriving there.
            signs = [self.bound_for is not None, opens_passage, not same_line]
            if place.lead.endswith(("收", "到")) and sum(signs) >= 2:
                role = "subject"
            elif role == "to" and self.arrive(place):
                return
            elif role == "subject" and not (self.stages[-1].timed or any(signs) or opens_course):
                return  # a landmark on the way
            self.close()
        elif self.stated and self.bound_for and same_line and place.lead in ("", "的", "与"):
            if place.lead != "与":  # a wide name, then a narrow one
                self.bound_for = replace(place, lead=self.bound_for.lead)
            return
        if role == "to":
            self.head_for(place)
        else:
            self.set_out(place)

    def head_for(self, place: Term) -> None:
        """Take in an end that is named ahead of its directions."""
        onward = place.lead.endswith(("去", "往"))
        if self.bound_for:
            self.set_out(self.bound_for, reached=True)
        if place.lead in ("与", "同") and self.reached:
            return
        if self.line_ends_route and onward and not phrasing.turns(place):  # from which end of the last leg?
            self.set_out(None)
        self.check_origin(place)
        self.bound_for = place
        self.stated = phrasing.names_a_passage(place) and (onward or not self.reached)

    def arrive(self, place: Term) -> bool:
        """End the open directions at `place`, unless they belong to ends that were named ahead of them."""
        if self.stated and self.bound_for:
            # "A 往 B" may head a whole voyage, whose first landfall this is.
            landfall = self.bound_for.lead.endswith(("往", "去", "回")) and place.lead.endswith(("取", "见", "平"))
            if not landfall and fold(place.text) != fold(self.bound_for.text):
                if len(self.stages) == 1:
                    return False
                self.emit([self.stages.pop(0)], self.bound_for)
                self.set_out(self.bound_for, reached=True)
        elif self.bound_for:
            if len(self.stages) > 1 and not self.stages[0].bearings:  # "便是 B 五更": the watches that led to B
                self.emit([self.stages.pop(0)], self.bound_for)
            self.set_out(self.bound_for, reached=True)
        self.emit(self.stages, place)
        self.stages = []
        self.set_out(place, reached=True)
        return True

    def close(self) -> None:
        """End the open directions, which no place follows."""
        stages, self.stages, destination = self.stages, [], self.bound_for
        if destination and (self.stated or phrasing.names_a_passage(destination)):
            self.emit(stages, destination)
            self.set_out(destination, reached=True)
            self.line_ends_route = True
        elif stages:
            self.skip(stages[0].terms[0].start, stages[-1].terms[-1].end, "no tagged destination")
            self.set_out(None)

    def emit(self, stages: list[_Stage], destination: Term) -> None:
        if not stages:
            return
        if len(stages) > 1 and not stages[0].bearings:
            self.skip(stages[0].terms[0].start, stages[0].terms[-1].end, "watches with no bearing or destination")
            stages = stages[1:]
        terms = [term for stage in stages for term in stage.terms]
        start = min(terms[0].start, destination.start) if self.here is None else self.opening(self.here)
        end = max(terms[-1].end, destination.end)
        if self.untagged or (self.here is None and destination is self.bound_for):
            self.skip(start, end, "no tagged origin")
        elif not self.has_bearings and not (
            self.here
            and all(phrasing.is_routine(term.lead) for term in [*terms, destination])
            and (destination.end == end or phrasing.closes_directions(fold(self.document.text[end : end + 4])))
        ):
            self.skip(start, end, "watches with no bearing, perhaps a time of night")
        else:
            edges = pairwise([start, *(stage.terms[-1].end for stage in stages[:-1]), end])
            turns = [None] * (len(stages) - 1)
            ends = pairwise([self.here.text if self.here else None, *turns, destination.text])
            for stage, offsets, names in zip(stages, edges, ends, strict=True):
                first, *others = courses = stage.courses()
                degrees = tuple(dict.fromkeys(chain.from_iterable(course.degrees or () for course in courses))) or None
                self.legs.append(
                    Leg(self.document.id, *offsets, *names, first.bearing, degrees, first.geng, first.wind, (*others,))
                )
            for term in terms:
                if term.kind == "watches":
                    self.count(term)

    def opening(self, origin: Term) -> int:
        """Where a leg from `origin` begins in the text: at its 自, if it has one."""
        if phrasing.role(origin) != "from":
            return origin.start
        start = origin.start - 1
        while start > 0 and BLANK.match(self.document.text[start]):
            start -= 1
        return start

    def count(self, term: Term) -> float | None:
        geng = compass.watches(term.text)
        if geng is None:
            self.skip(term.start, term.end, "no exact number of watches")
        return geng

    def skip(self, start: int, end: int, reason: str) -> None:
        self.unread.append(Unread(self.document.id, start, end, self.document.text[start:end], reason))
