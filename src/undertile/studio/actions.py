"""What the page can ask for. Each class is the shape of a request, and its `run` gives the answer."""

import warnings
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Protocol

from pydantic import Field

from undertile.errors import FewerLevelsWarning, NotCarriedWarning, UndertileError
from undertile.formats.approving import approve_level
from undertile.formats.section_names import name_section
from undertile.studio import pins, reports
from undertile.studio.shelf import content_of
from undertile.studio.workshop import Workshop
from undertile.validation import known_keys_only, validated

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
        with workshop.disk:
            workshop.look()
            return reports.state(workshop)


@dataclass(frozen=True)
class Steering:
    sections: list[tuple[str, float]] = field(default_factory=list)
    tags: dict[str, float] = field(default_factory=dict)
    temperature: float = 1.0


@dataclass(frozen=True)
class Pin(Action):
    key: str
    columns: Span

    def run(self, workshop: Workshop) -> Any:
        level, (first, stop), folder = workshop.shelf.get(self.key), self.columns, workshop.folder
        piece = replace(folder.game.direction.crop(level, first, stop), name=f"{level.name} {first}:{stop}")
        with workshop.disk:
            changed = pins.with_piece(pins.read_pins(folder.path), piece, first, stop - first)
            pins.write_pins(folder.path, changed)
        return changed[-1].at


@dataclass(frozen=True)
class MovePin(Action):
    place: int
    at: Annotated[int, Field(ge=0, le=LONGEST_LEVEL)] | None

    def run(self, workshop: Workshop) -> Any:
        with workshop.disk:
            path = workshop.folder.path
            pins.write_pins(path, pins.with_move(pins.read_pins(path), self.place, self.at))


@dataclass(frozen=True)
class Generate(Action):
    count: Annotated[int, Field(le=MOST_CANDIDATES)]
    length: Annotated[int, Field(le=LONGEST_LEVEL)]
    seed: int = 0
    steering: Steering = field(default_factory=Steering)

    def run(self, workshop: Workshop) -> Any:
        style, shelf = workshop.style, workshop.shelf
        with workshop.disk:
            pieces = {pin.at: shelf.get(key) for pin, key in zip(workshop.folder.pins, workshop.pins, strict=False)}
        with warnings.catch_warnings(action="ignore", category=FewerLevelsWarning):  # The page counts them.
            levels = style.generate(self.count, self.length, seed=self.seed, pins=pieces, **vars(self.steering))
        return [reports.judged(workshop, shelf.put(level)) for level in levels]


@dataclass(frozen=True)
class Judge(Action):
    keys: list[str]

    def run(self, workshop: Workshop) -> Any:
        return [reports.judged(workshop, key) for key in self.keys]


@dataclass(frozen=True)
class Examine(Action):
    key: str

    def run(self, workshop: Workshop) -> Any:
        return reports.judged(workshop, self.key) if workshop.examine(self.key) else None


@dataclass(frozen=True)
class Open(Action):
    key: str

    def run(self, workshop: Workshop) -> Any:
        workshop.shelf.keep(self.key)
        workshop.examine(self.key)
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
class Remedy(Action):
    """What mends a reason: a re-roll, or for a level in the folder, perhaps passages in game.toml."""

    key: str
    reason: dict[str, Any]
    locks: tuple[Span, ...] = ()

    def run(self, workshop: Workshop) -> Any:
        from undertile.levels.judging.oddities import without
        from undertile.levels.judging.verdict import Reason
        from undertile.levels.mending import mended

        style, level = workshop.style, workshop.shelf.get(self.key)
        reason = validated(Reason, self.reason, "the reason")
        is_oddity = reason in workshop.fitted.oddities.get(self.key, ())
        mend = mended(without(style, level.name) if is_oddity else style, level, reason, self.locks)
        vouchable = reason.kind == "stuck" and self.key in workshop.approved
        return {
            "reroll": mend and {"columns": mend.columns, "key": workshop.shelf.put(mend.level)},
            "passages": style.report.passages.get(level.name, []) if vouchable else [],
        }


@dataclass(frozen=True)
class Approve(Action):
    key: str
    name: str

    def run(self, workshop: Workshop) -> Any:
        level = workshop.shelf.get(self.key)
        with workshop.disk:
            workshop.look()
            content = content_of(level)
            for key, other in workshop.contents.items():
                if other in (content, workshop.saved.get(content)):
                    raise UndertileError(f"this level is approved already, as {workshop.approved[key].name}")
            with warnings.catch_warnings(record=True, action="always", category=NotCarriedWarning) as caught:
                file = approve_level(level, workshop.folder.path, self.name)
            before = set(workshop.approved)
            workshop.look()
            if new := next((key for key in workshop.approved if key not in before), None):
                workshop.saved[content] = workshop.contents[new]
            return {
                "file": file.name,
                "key": new,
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
        with warnings.catch_warnings(action="ignore", category=FewerLevelsWarning):
            generated = style.generate(MEASURED_LEVELS, reports.usual_length(style))
        return [asdict(measure) for measure in measure_levels(style, generated)]


@dataclass(frozen=True)
class Name(Action):
    section: str
    name: str

    def run(self, workshop: Workshop) -> Any:
        with workshop.disk:
            name_section(workshop.style, self.section, self.name, workshop.folder.game_file)
            workshop.look(same_sections=True)


@dataclass(frozen=True)
class Refit(Action):
    states: int | None = None

    def run(self, workshop: Workshop) -> Any:
        workshop.states = self.states
        workshop.refit()


ACTIONS = (State, Generate, Pin, MovePin, Judge, Examine, Open, Reroll, Remedy, Approve, Model, Measures, Name, Refit)
