"""Tiled maps of a made-up game with hills, slopes and busy scenery, in which few columns look alike."""

from pathlib import Path

import numpy as np

LAYERS = ("sky", "trees", "ground", "plants", "front")
HEIGHTS = (45, 30, 24, 30, 36, 20, 45, 30)
# Tile ids. Each of the first two has four variants.
TOP, EARTH, LEFT_SIDE, RIGHT_SIDE, LEFT_TOP, RIGHT_TOP, UNDER_UP, UNDER_DOWN, UP, DOWN, LEDGE = 0, 4, *range(8, 17)
PLANTS, BACKDROP, PICTURES = 20, 32, 96
GAME = f"""\
[tiles]
solid = ["art:{TOP}-{UNDER_DOWN}"]
slope_up = ["art:{UP}"]
slope_down = ["art:{DOWN}"]
one_way = ["art:{LEDGE}-{LEDGE + 2}"]

[objects]
start = ["start"]
goal = ["goal"]

[tags]
enemy = ["beetle"]
coin = ["coin"]

[player]
height = 2
jump_height = 4
jump_distance = 5
"""
SCENERY = {
    "sky": [(7, 3), (5, 2), (10, 4)],
    "trees": [(5, 9), (3, 6), (7, 11), (4, 4)],
    "plants": [(3, 2), (2, 2), (4, 3)],
    "front": [(2, 3), (6, 2), (1, 5)],
}
"""The width and height of each picture that a layer is stamped with."""


def write_hills(folder: Path, maps: int = 8, columns: int = 3000, seed: int = 0) -> Path:
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    (folder / "game.toml").write_text(GAME)
    for number in range(maps):
        floor = _floor(rng, columns // maps, height := HEIGHTS[number % len(HEIGHTS)])
        (folder / f"hills-{number}.tmx").write_text(_tmx(_layers(rng, floor, height, number % 2), _objects(rng, floor)))
    return folder


def _floor(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """How high the ground is in each column: flats, with a slope, a cliff or a pit between each two."""
    floor = [height // 4] * 8
    while len(floor) < width - 20:
        here, kind = floor[-1], rng.choice(["slope", "cliff", "pit"], p=[0.55, 0.3, 0.15])
        there = int(np.clip(here + rng.choice([-3, -2, -1, 1, 2, 3]), 2, height - 13))
        between = {"slope": range(here, there, 1 if there > here else -1), "cliff": [], "pit": [0] * rng.integers(2, 4)}
        floor += [*between[kind], *[here if kind == "pit" else there] * rng.integers(2, 9)]
    return np.array(floor + [floor[-1]] * (width - len(floor)))


def _layers(rng: np.random.Generator, floor: np.ndarray, height: int, theme: int) -> dict[str, np.ndarray]:
    """Each as (column, row from the floor), with -1 for no tile."""
    layers = {name: np.full((len(floor), height), -1) for name in LAYERS}
    x, y = np.indices((len(floor), height // 2))
    layers["sky"][x, y] = BACKDROP + 32 * theme + x % 8 + 8 * (y % 4)
    ground, around = layers["ground"], np.pad(floor, 1, mode="edge")
    for x, (left, top, right) in enumerate(zip(around, floor, around[2:], strict=False)):
        if top:
            ground[x, :top] = EARTH + rng.choice(4, top, p=[0.85, 0.05, 0.05, 0.05])
            ground[x, left:top], ground[x, right:top] = LEFT_SIDE, RIGHT_SIDE
            ground[x, top - 1] = LEFT_TOP if left < top else RIGHT_TOP if right < top else TOP + rng.integers(4)
            if top - 1 in (left, right):
                ground[x, top - 2 : top] = (UNDER_UP, UP) if left == top - 1 else (UNDER_DOWN, DOWN)
            elif rng.random() < 0.4:
                layers["plants"][x, top] = PLANTS + rng.integers(8)
    for x in range(12, len(floor) - 12, 23):
        ground[x : x + 4, floor[x - 1 : x + 5].max() + 3] = LEDGE + np.array([0, 1, 1, 2])
    tile = PICTURES + 300 * theme
    for name, sizes in SCENERY.items():
        pictures = []
        for across, up in sizes:
            pictures.append(tile + np.arange(across * up).reshape(across, up))
            tile += across * up
        x = rng.integers(8)
        while x < len(floor) - 12:
            picture = pictures[rng.integers(len(pictures))]
            across, up = picture.shape
            foot = rng.integers(height // 2, height - up) if name == "sky" else floor[x : x + across].min()
            if foot:
                layers[name][x : x + across, foot : foot + up] = picture
            x += across + rng.integers(1, 10)
    return layers


def _objects(rng: np.random.Generator, floor: np.ndarray) -> list[tuple[str, int, int]]:
    """Each one's type, column and row from the floor."""
    places = [(str(rng.choice(["coin", "beetle"])), x) for x in range(10, len(floor) - 10) if rng.random() < 0.1]
    return [(kind, x, floor[x]) for kind, x in [("start", 2), *places, ("goal", len(floor) - 3)] if floor[x]]


def _tmx(layers: dict[str, np.ndarray], objects: list[tuple[str, int, int]]) -> str:
    width, height = layers["ground"].shape
    size, cell = f'width="{width}" height="{height}"', 'tilewidth="16" tileheight="16"'
    lines = [
        f'<map version="1.10" orientation="orthogonal" renderorder="right-down" {size} {cell}>',
        f'<tileset firstgid="1" name="art" {cell} tilecount="1024" columns="32">',
        '<image source="art.png" width="512" height="512"/></tileset>',
    ]
    for name, grid in layers.items():
        ids = ",".join(map(str, (grid.T[::-1] + 1).ravel()))
        lines.append(f'<layer name="{name}" {size}><data encoding="csv">{ids}</data></layer>')
    lines.append('<objectgroup name="things">')
    for number, (kind, x, row) in enumerate(objects, 1):
        place = f'x="{16 * x}" y="{16 * (height - 1 - row)}"'
        lines.append(f'<object id="{number}" type="{kind}" {place} width="16" height="16"/>')
    return "\n".join([*lines, "</objectgroup></map>"])
