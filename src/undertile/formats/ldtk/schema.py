"""The parts of LDtk's JSON that undertile relies on. All other keys pass through unread."""

# Keys that begin with two underscores cannot be written in a class, which would mangle them.
# ruff: noqa: UP013

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, StrictFloat, StrictInt
from typing_extensions import TypedDict

Json = dict[str, Any]

MOST_PIXELS = 100_000_000

Whole = Annotated[StrictInt, Field(ge=-MOST_PIXELS, le=MOST_PIXELS)]
Count = Annotated[StrictInt, Field(ge=0, le=MOST_PIXELS)]
Size = Annotated[StrictInt, Field(ge=1, le=MOST_PIXELS)]
Share = Annotated[StrictFloat, Field(ge=0, le=1)]
Ratio = Annotated[StrictFloat, Field(ge=-1000, le=1000)]
Name = Annotated[str, Field(pattern=r"^\w+$")]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
File = Annotated[str, Field(pattern=r"^[^\x00]*$")]

GridPoint = TypedDict("GridPoint", {"cx": Whole, "cy": Whole})
Link = TypedDict("Link", {"entityIid": str})
Neighbour = TypedDict("Neighbour", {"levelIid": str})
Rectangle = TypedDict("Rectangle", {"tilesetUid": Count, "x": Whole, "y": Whole, "w": Count, "h": Count})
FieldInstance = TypedDict(
    "FieldInstance", {"__identifier": str, "__type": str, "__value": Any, "realEditorValues": list[Any]}
)
Entity = TypedDict(
    "Entity",
    {
        "iid": str,
        "defUid": Count,
        "px": tuple[Whole, Whole],
        "width": Count,
        "height": Count,
        "__pivot": tuple[Ratio, Ratio],
        "__tile": NotRequired[Rectangle | None],
        "fieldInstances": list[FieldInstance],
    },
)


class TileJson(TypedDict):
    px: tuple[Whole, Whole]
    t: Count
    f: Literal[0, 1, 2, 3]
    d: Annotated[list[Whole], Field(min_length=1)]
    a: NotRequired[Share]


LayerJson = TypedDict(
    "LayerJson",
    {
        "iid": str,
        "layerDefUid": Count,
        "__cWid": Size,
        "__cHei": Size,
        "pxOffsetX": Whole,
        "pxOffsetY": Whole,
        "visible": bool,
        "__tilesetRelPath": NotRequired[File | None],
        "optionalRules": list[Count],
        "overrideTilesetUid": NotRequired[Count | None],
        "intGridCsv": list[Count],
        "gridTiles": list[TileJson],
        "autoLayerTiles": list[TileJson],
        "entityInstances": list[Entity],
    },
)
LevelJson = TypedDict(
    "LevelJson",
    {
        "identifier": Name,
        "iid": str,
        "uid": Count,
        "worldX": Whole,
        "worldY": Whole,
        "pxWid": Size,
        "pxHei": Size,
        "__bgColor": Colour,
        "__neighbours": list[Neighbour],
        "bgRelPath": NotRequired[File | None],
        "bgPos": str | None,
        "bgPivotX": Ratio,
        "bgPivotY": Ratio,
        "externalRelPath": NotRequired[File | None],
        "fieldInstances": list[FieldInstance],
        "layerInstances": list[Any] | None,
    },
)


class LayersJson(TypedDict):
    """Nearly all of a project is here, so each level's are checked only when it is wanted."""

    layerInstances: list[LayerJson]


class Value(TypedDict):
    value: Size
    identifier: Name | Literal[""] | None
    color: Colour
    groupUid: NotRequired[Count]


class RuleJson(TypedDict):
    uid: Count


class RuleGroup(TypedDict):
    uid: Count
    rules: list[RuleJson]


LayerDefinition = TypedDict(
    "LayerDefinition",
    {
        "__type": Literal["IntGrid", "Entities", "Tiles", "AutoLayer"],
        "identifier": Name,
        "uid": Count,
        "gridSize": Size,
        "displayOpacity": Share,
        "pxOffsetX": Whole,
        "pxOffsetY": Whole,
        "intGridValues": list[Value],
        "autoRuleGroups": list[RuleGroup],
        "tilesetDefUid": NotRequired[Count | None],
        "autoSourceLayerDefUid": NotRequired[Count | None],
        "autoTilesKilledByOtherLayerUid": NotRequired[Count | None],
        "tilePivotX": Ratio,
        "tilePivotY": Ratio,
    },
)


class Tag(TypedDict):
    enumValueId: str
    tileIds: list[Count]


TilesetJson = TypedDict(
    "TilesetJson",
    {
        "identifier": Name,
        "uid": Count,
        "relPath": File | None,
        "__cWid": Count,
        "tileGridSize": Size,
        "spacing": Count,
        "padding": Count,
        "enumTags": list[Tag],
    },
)


class Default(TypedDict):
    params: list[Any]


class FieldDefinition(TypedDict):
    identifier: str
    defaultOverride: NotRequired[Default | None]


class EntityDefinition(TypedDict):
    identifier: Name
    uid: Count
    color: Colour
    maxCount: Count
    tileRenderMode: NotRequired[str]
    fieldDefs: list[FieldDefinition]


class ExternalEnum(TypedDict):
    externalRelPath: NotRequired[File | None]


class DefinitionsJson(TypedDict):
    layers: list[LayerDefinition]
    tilesets: list[TilesetJson]
    entities: list[EntityDefinition]
    externalEnums: list[ExternalEnum]
    levelFields: list[FieldDefinition]


class WorldLayout(TypedDict, total=False):
    worldLayout: str | None
    worldGridWidth: Count | None
    worldGridHeight: Count | None


class WorldJson(WorldLayout):
    identifier: Name
    iid: str
    levels: list[LevelJson]


class Listing(TypedDict):
    iids: Link


class TableOfContents(TypedDict):
    identifier: str
    instances: NotRequired[list[Link]]
    instancesData: NotRequired[list[Listing]]


class Command(TypedDict):
    command: str


class Settings(WorldLayout):
    iid: NotRequired[str]
    flags: NotRequired[list[str]]
    nextUid: Count
    customCommands: NotRequired[list[Command]]
    backupRelPath: NotRequired[File | None]
    worlds: NotRequired[list[WorldJson]]
    toc: NotRequired[list[TableOfContents]]


class ProjectJson(Settings):
    defs: DefinitionsJson
    levels: list[LevelJson]


class BakedArt(TypedDict):
    """What a source keeps of an auto-layer."""

    values: list[list[int]]
    cells: list[list[Count]]
    stacks: list[list[tuple[Whole, Whole, Count, Count, Literal[1] | Share, Whole]]]
