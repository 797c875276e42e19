"""What the page can ask for. Each class is the shape of a request, and its `run` gives the answer."""

import warnings
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Protocol

from pydantic import Field

from undertile.errors import NotCarriedWarning, UndertileError
from undertile.formats.approving import approve_level
from undertile.formats.first_guess import init_game
from undertile.formats.section_names import name_section
from undertile.studio import reports
from undertile.studio.workshop import Workshop
from undertile.validation import known_keys_only

LONGEST_LEVEL = 2000
MOST_CANDIDATES = 24
MEASURED_LEVELS = 40

Span = tuple[int, int]


@known_keys_only
class Action(Protocol):
    def run(self, workshop: Workshop) -> Any: ...


@dataclass(frozen=True)
class State(Action):
    def run(self, workshop: Workshop) -> Any:
        workshop.look()
        return reports.state(workshop)


@dataclass(frozen=True)
class Steering:
    sections: list[tuple[str, float]] = field(default_factory=list)
    tags: dict[str, float] = field(default_factory=dict)
    temperature: float = 1.0


@dataclass(frozen=True)
class Pin:
    key: str
    columns: Span
    at: int


@dataclass(frozen=True)
class Generate(Action):
    count: Annotated[int, Field(le=MOST_CANDIDATES)]
    length: Annotated[int, Field(le=LONGEST_LEVEL)]
    seed: int = 0
    steering: Steering = field(default_factory=Steering)
    pins: tuple[Pin, ...] = ()

    def run(self, workshop: Workshop) -> Any:
        style, shelf = workshop.style, workshop.shelf
        pins = {pin.at: shelf.get(pin.key).crop(*pin.columns) for pin in self.pins}
        if len(pins) < len(self.pins):
            raise UndertileError("two pins are at the same column")
        levels = style.generate(self.count, self.length, seed=self.seed, pins=pins, **vars(self.steering))
        return [reports.judged(workshop, shelf.put(level)) for level in levels]


@dataclass(frozen=True)
class Judge(Action):
    keys: list[str]

    def run(self, workshop: Workshop) -> Any:
        return [reports.judged(workshop, key) for key in self.keys]


@dataclass(frozen=True)
class Open(Action):
    key: str

    def run(self, workshop: Workshop) -> Any:
        workshop.shelf.keep(self.key)
        return reports.judged(workshop, self.key)


@dataclass(frozen=True)
class Reroll(Action):
    key: str
    columns: list[Span]
    seed: int = 0
    steering: Steering = field(default_factory=Steering)

    def run(self, workshop: Workshop) -> Any:
        level = workshop.shelf.get(self.key)
        redrawn = workshop.style.reroll(level, self.columns, seed=self.seed, **vars(self.steering))
        return Open(workshop.shelf.put(redrawn)).run(workshop)


@dataclass(frozen=True)
class Approve(Action):
    key: str
    name: str

    def run(self, workshop: Workshop) -> Any:
        level = workshop.shelf.get(self.key)
        with workshop.disk:
            workshop.look()
            if twin := next((other for other in workshop.approved.values() if other == level), None):
                raise UndertileError(f"this level is approved already, as {twin.name}")
            with warnings.catch_warnings(record=True, action="always", category=NotCarriedWarning) as caught:
                file = approve_level(level, workshop.folder.path, self.name)
            before = set(workshop.approved)
            workshop.look(trusting=True)
            return {
                "file": file.name,
                "key": next((key for key in workshop.approved if key not in before), None),
                "notes": sorted({str(note.message) for note in caught if note.category is NotCarriedWarning}),
            }


@dataclass(frozen=True)
class Model(Action):
    def run(self, workshop: Workshop) -> Any:
        return reports.model(workshop)


@dataclass(frozen=True)
class Measures(Action):
    def run(self, workshop: Workshop) -> Any:
        from undertile.levels.judging.measures import measure_levels

        style = workshop.style
        generated = style.generate(MEASURED_LEVELS, reports.usual_length(style))
        return [asdict(measure) for measure in measure_levels(style, generated)]


@dataclass(frozen=True)
class Name(Action):
    section: str
    name: str

    def run(self, workshop: Workshop) -> Any:
        with workshop.disk:
            name_section(workshop.style, self.section, self.name, workshop.folder.game_file)
            workshop.look()


@dataclass(frozen=True)
class Refit(Action):
    states: int | None = None

    def run(self, workshop: Workshop) -> Any:
        workshop.refit(afresh=True, states=self.states)


@dataclass(frozen=True)
class Init(Action):
    def run(self, workshop: Workshop) -> Any:
        with workshop.disk:
            init_game(workshop.folder.path)
            workshop.look()


ACTIONS: dict[str, type[Action]] = {
    action.__name__.lower(): action
    for action in (State, Generate, Judge, Open, Reroll, Approve, Model, Measures, Name, Refit, Init)
}
