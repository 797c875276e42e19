"""What a level remembers of its file. Each format adds its own fields, and the model sees only the methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from undertile.errors import UndertileError
from undertile.levels.level import Level, LevelObject
from undertile.levels.sources import Frame, Texts
from undertile.validation import known_keys_only

FileName = Annotated[str, Field(pattern=r"^[^\x00]*$")]
DAMAGED = "the model is damaged"
VERSION = 2


@known_keys_only
@dataclass(frozen=True, kw_only=True)
class FileSource:
    format: ClassVar[str]

    version: int = 1
    """Under 1, the first release's, a level's cells are those of its layers before their offsets."""
    files: dict[str, FileName] = field(default_factory=dict)
    """The whole path of each file that the level names, such as a tileset."""
    definitions: dict[str, Any] = field(default_factory=dict)
    """Whatever else its tiles and objects refer to by name, such as a layer."""
    identities: dict[str, str] = field(default_factory=dict)
    """A fingerprint for each thing that must be alike in all levels that are learned together."""
    margin: Annotated[int, Field(ge=0, le=1)] = 0
    learned: bool = False
    """The level's tiles come from a model, which may be older than the files."""
    like: Annotated[str, Field(exclude=True)] = ""
    newline: Annotated[str, Field(exclude=True)] = "\n"
    checked: Annotated[set[Any], Field(exclude=True)] = field(default_factory=set, compare=False, repr=False)
    """What has been found to agree with the files. All of a model's levels share it."""

    @property
    def traits(self) -> dict[str, str]:
        return {"the file format": self.format, **self.identities}

    @property
    def object_layers(self) -> Sequence[str] | None:
        return None

    @property
    def settings(self) -> Texts:
        return {}

    def with_settings(self, settings: Mapping[str, str | None]) -> Self:
        return self

    def texts(self, item: LevelObject) -> Texts:
        return {}

    def with_values(self, item: LevelObject, changes: Mapping[str, str]) -> LevelObject:
        return item

    def frame(self, level: Level) -> Frame:
        return Frame((1, 1))

    def pooled(self, others: Sequence[Any]) -> Self:
        """The first to define a name decides."""
        alike = [self, *(other for other in others if type(other) is type(self))]

        def table(key: str) -> dict[str, Any]:
            found: dict[str, Any] = {}
            for source in alike:
                found |= {name: value for name, value in getattr(source, key).items() if name not in found}
            return found

        files, definitions, identities = map(table, ("files", "definitions", "identities"))
        return replace(self, files=files, definitions=definitions, identities=identities, learned=True)

    def for_new_level(self, most_alike: Callable[[], str]) -> Self:
        return replace(self, like=most_alike() if self.definitions else "", newline="\n")

    def need(self, key: str, what: str) -> Path:
        """One of the files, which must be there."""
        if not (file := Path(self.files.get(key, key))).is_file():
            advice = ": name the folder that has it with --assets, or in Python with load(..., assets=)"
            raise UndertileError(f"the {what} {file} is missing{advice if self.learned else ''}")
        return file


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
