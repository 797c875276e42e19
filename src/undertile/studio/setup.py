"""Setting a game up: what the page is told of game.toml, and the changes that it can make there."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from undertile.errors import UndertileError
from undertile.formats.first_guess import write_guess
from undertile.formats.game_edits import GameText, editing
from undertile.levels.game import GAP, ROLE_KEYS, Game, Objects, Role, is_called, matches
from undertile.studio import reports
from undertile.studio.actions import Action, Span
from undertile.studio.palette import Kind, Swatch
from undertile.studio.shelf import digest
from undertile.studio.workshop import Workshop

PAUSE_SECONDS = 1.5
"""Edits come in runs, and a fit that starts at each would slow the routes that the designer is waiting for."""
LAYER_ROLES = tuple(role for role in ROLE_KEYS if hasattr(Objects(), f"{role}_layers"))


@dataclass(frozen=True)
class Setup(Action):
    def run(self, workshop: Workshop) -> Any:
        game = workshop.folder.game
        return {
            "roles": ROLE_KEYS,
            "layerRoles": LAYER_ROLES,
            "tags": list(game.tags),
            "swatches": [_described(swatch, game) for swatch in workshop.palette],
            "art": digest(game.art, *map(id, workshop.folder.levels)),  # An edited tileset has its levels read anew.
            "player": game.player and asdict(game.player),
            "levels": asdict(game.levels),
            "rules": asdict(game.rules),
        }


@dataclass(frozen=True)
class Routes(Action):
    """How far the player gets in each approved level. It needs no fit, so it follows each change at once."""

    def run(self, workshop: Workshop) -> Any:
        from undertile.levels.columns.approved import Approved
        from undertile.levels.movement.physics import Physics
        from undertile.levels.movement.routes import missing_passages, route_of
        from undertile.levels.rules.faults import broken_rules
        from undertile.levels.shipping.preparing import prepared

        with workshop.disk:
            levels, game = workshop.approved, workshop.folder.game
        approved = Approved(prepared(list(levels.values()), game)[0], game)
        physics, found = Physics(approved), []
        for key, level, sequence in zip(levels, approved.levels, approved.sequences, strict=True):
            course = physics.course(level, sequence) if physics.decides else None
            obstacle = course and course.obstacle()
            faults = broken_rules(level, game, None if obstacle else course)
            found.append(
                {
                    **reports.outline(key, level, game),
                    "passages": [span.columns for span in game.passages if is_called(level.name, span.level)],
                    "route": course and vars(route_of(course)),
                    "obstacle": obstacle and obstacle._asdict(),
                    "missing": missing_passages(course) if course else [],
                    "broken": [fault._asdict() for fault in faults],
                }
            )
        return {"levels": found, "unchecked": reports.unchecked(game, physics.decides)}


@dataclass(frozen=True)
class Proposed(Action):
    def run(self, workshop: Workshop) -> Any:
        from undertile.levels.guessing.rules import proposed_rules

        return asdict(proposed_rules(workshop.folder.levels, workshop.folder.game))


@dataclass(frozen=True)
class Guess(Action):
    def run(self, workshop: Workshop) -> Any:
        with workshop.disk:
            workshop.look()
            _, outcome = write_guess(workshop.folder.path, levels=workshop.folder.levels)
            workshop.look()
        return outcome


class Edit(Action):
    def run(self, workshop: Workshop) -> Any:
        with workshop.disk:
            workshop.look()
            with editing(workshop.folder.game_file) as game:
                self.apply(game, workshop)
            workshop.look(delay=PAUSE_SECONDS)

    def apply(self, game: GameText, workshop: Workshop) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Paint(Edit):
    """Give a role or a tag, or take it away. With neither, take them all."""

    kind: Kind
    names: frozenset[str]
    role: str | None = None
    tag: Annotated[str, Field(pattern=r"^[^,=\s][^,=]{0,39}$")] | None = None
    on: bool = False

    def apply(self, game: GameText, workshop: Workshop) -> None:
        roles, tags = (LAYER_ROLES, []) if self.kind == "layers" else (ROLE_KEYS, list(game.before.tags))
        if self.role not in (None, *roles) or (self.tag and self.kind == "layers"):
            raise UndertileError(f"a whole layer can only be {' or '.join(LAYER_ROLES)}")
        if self.tag == GAP:
            raise UndertileError(f"every game has the tag {GAP!r} already")
        lists = [_keys(self.kind, role) for role in roles] + [("tags", tag) for tag in tags]
        if self.role or self.tag:
            lists = [_keys(self.kind, self.role) if self.role else ("tags", str(self.tag))]
        for keys in lists:
            kinds = ("tiles", "objects") if keys[0] == "tags" else (self.kind,)
            known = {label: each.name for each in workshop.palette if each.kind in kinds for label in each.labels}
            if self.on:
                game.add_names(keys, self.names)
            else:
                game.remove_names(keys, self.names, known)


@dataclass(frozen=True)
class Set(Edit):
    """None removes a key."""

    table: Literal["player", "levels"]
    values: dict[str, Any]

    def apply(self, game: GameText, workshop: Workshop) -> None:
        for key, value in self.values.items():
            game.set((self.table, key), value)


@dataclass(frozen=True)
class Rule(Edit):
    kind: Literal["count", "every", "before", "reachable"]
    tag: str
    value: Any = None

    def apply(self, game: GameText, workshop: Workshop) -> None:
        game.set_rule(self.kind, self.tag, self.value)


@dataclass(frozen=True)
class Passage(Edit):
    key: str
    columns: tuple[Span, ...]
    on: bool = True

    def apply(self, game: GameText, workshop: Workshop) -> None:
        for columns in self.columns:
            (game.add_passage if self.on else game.remove_passage)(_name(workshop, self.key), columns)


@dataclass(frozen=True)
class Exclude(Edit):
    key: str

    def apply(self, game: GameText, workshop: Workshop) -> None:
        game.listed("levels", "exclude").append(_name(workshop, self.key))


def _name(workshop: Workshop, key: str) -> str:
    if key not in workshop.approved:
        raise UndertileError("game.toml can only name a level that is in the folder")
    return workshop.approved[key].name


def _keys(kind: Kind, role: str) -> tuple[str, str]:
    return ("objects", f"{role}_layers") if kind == "layers" else (kind, role)


def _described(swatch: Swatch, game: Game) -> reports.Data:
    def names(role: Role) -> list[str]:
        return [key for member, key in zip(Role, ROLE_KEYS, strict=True) if member & role]

    label, of_layer = min(swatch.labels), game.objects.layer_role(swatch.layer)
    own = of_layer if swatch.kind == "layers" else getattr(game, swatch.kind).role(label)
    inherited = Role.NONE if swatch.kind == "objects" and own else of_layer & ~own
    return {
        "kind": swatch.kind,
        "name": swatch.name,
        "layer": swatch.layer,
        "roles": names(own),
        "inherited": names(inherited),
        "tags": [tag for tag, members in game.tags.items() if swatch.sample and matches(label, members)],
    }


ACTIONS = (Setup, Routes, Proposed, Guess, Paint, Set, Rule, Passage, Exclude)
