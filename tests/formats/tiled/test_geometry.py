"""A level's geometry against the pixels of Tiled's own renderer, on seeded random maps."""

import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import undertile as ut
from tests.formats.tiled.editor import DIAGONAL, FLIP_X, FLIP_Y, rendered
from undertile.levels.columns.catalogue import Catalogue
from undertile.levels.game import Game, Objects, Role
from undertile.levels.level import Shape
from undertile.levels.movement.roles import roles_of

CELL, WIDTH, HEIGHT = 32, 20, 12
GAME = Game(objects=Objects(solid_layers=("a", "b", "things")))
SQUARE, WEDGE, LARGE, RED = 1, 2, 3, 4
WEDGE_POINTS = [(0, 32), (32, 32), (32, 8)]
# The wedge's art is its collision shape, so the picture shows where that goes.
TILESETS = """<tileset firstgid="1" name="small" tilewidth="32" tileheight="32"><image source="small.png"/>
 <tile id="1"><objectgroup><object x="0" y="32"><polygon points="0,0 32,0 32,-24"/></object></objectgroup></tile>
</tileset>
<tileset firstgid="3" name="large" tilewidth="64" tileheight="96" objectalignment="{}">
 <tileoffset x="-12" y="20"/><image source="large.png"/></tileset>
<tileset firstgid="4" name="mark" tilewidth="32" tileheight="32"><image source="red.png"/></tileset>"""


@pytest.fixture
def folder(tmp_path):
    small = Image.new("RGBA", (64, 32))
    ImageDraw.Draw(small).rectangle((0, 0, 31, 31), "white")
    ImageDraw.Draw(small).polygon([(x + 32, y) for x, y in WEDGE_POINTS], "white")
    small.save(tmp_path / "small.png")
    Image.new("RGB", (64, 96), "white").save(tmp_path / "large.png")
    Image.new("RGB", (32, 32), "red").save(tmp_path / "red.png")
    return tmp_path


def random_map(seed, art):
    rng, infinite = Random(seed), seed % 3 == 2

    def offset():
        x, y = (rng.choice([0, 32, -64, 8, -20, 44]) for _ in "xy")
        return f'offsetx="{x}" offsety="{y}"'

    def flips(*flags):
        return sum(flag for flag in flags if rng.random() < 0.5)

    def layer(name, gids, attributes=""):
        size, text = f'width="{WIDTH}" height="{HEIGHT}"', ",".join(map(str, gids))
        data = f'<chunk x="0" y="0" {size}>{text}</chunk>' if infinite else text
        return f'<layer name="{name}" {size} {attributes}><data encoding="csv">{data}</data></layer>'

    def tiles(name):
        gids = np.zeros((HEIGHT, WIDTH), int)
        for tile in (SQUARE, SQUARE, WEDGE, WEDGE, WEDGE, LARGE):
            gids[rng.randrange(HEIGHT), rng.randrange(5, WIDTH - 5)] = tile + flips(FLIP_X, FLIP_Y, DIAGONAL)
        return layer(name, gids.ravel(), offset())

    def thing(attributes, inside=""):
        x, y, turn = rng.randrange(-40, WIDTH * CELL), rng.randrange(-40, HEIGHT * CELL), rng.choice([0, 0, 90, -35])
        return f'<object x="{x}" y="{y}" rotation="{turn}" {attributes}>{inside}</object>'

    things = [
        thing('width="150" height="40"'),
        thing('width="90" height="50"', "<ellipse/>"),
        thing("", '<polygon points="0,0 90,0 90,-70 60,-70 60,-30 -20,-30"/>'),
        thing("", '<polyline points="0,0 80,-30 120,40"/>'),
        thing(f'gid="{WEDGE + flips(FLIP_X, FLIP_Y)}" width="64" height="48"'),
        thing(f'gid="{LARGE + flips(FLIP_X, FLIP_Y)}" width="32" height="72"'),
    ]
    alignment = Random(art).choice(["unspecified", "center", "topright"])
    corners = [RED, *[0] * (WIDTH * HEIGHT - 2), RED]
    return f"""<map orientation="orthogonal" width="{WIDTH}" height="{HEIGHT}" tilewidth="32" tileheight="32"
        infinite="{int(infinite)}">{TILESETS.format(alignment)}{tiles("a")}
        <group name="g" {offset()}>{tiles("b")}
        <objectgroup name="things" color="#ffffff" {offset()}>{"".join(things)}</objectgroup></group>
        {layer("marks", corners)}</map>"""


def marked(level):
    """The first red tile's row and column."""
    return np.argwhere(level.cells[level.layers.index("marks")])[0]


def by_tiled(path):
    """Which pixels Tiled fills, from the first red tile to the second."""
    picture = rendered(path)
    red = (picture == (255, 0, 0)).all(axis=2)
    top, left = np.argwhere(red)[0]
    return picture[top : top + HEIGHT * CELL, left : left + WIDTH * CELL].any(axis=2)


def by_level(level):
    image, (top, left) = Image.new("1", (WIDTH * CELL, HEIGHT * CELL)), marked(level)

    def draw(shapes, x, y, width=1, height=1):
        for shape in shapes or [Shape(((0, 0), (width, 0), (width, height), (0, height)))]:
            points = [((x + a - left) * CELL, (y + b - top) * CELL) for a, b in shape.points]
            (ImageDraw.Draw(image).polygon if shape.closed else ImageDraw.Draw(image).line)(points, 1)

    for number, y, x in np.argwhere(level.cells):
        draw(level.tile_shapes.get((level.layers[number], level.tiles[level.cells[number, y, x]])), x, y)
    for item in level.objects:
        draw(item.shapes, item.x, item.y, item.width, item.height)
    return np.array(image)


def assert_alike(one, other):
    """Within the few pixels of Tiled's outlines, and of the dot at a line's start."""
    for inner, outer in ((one, other), (other, one)):
        grown = np.array(Image.fromarray(outer).convert("L").filter(ImageFilter.MaxFilter(9))) > 0
        assert not (inner & ~grown)[4:-4, 4:-4].any()


@pytest.mark.parametrize("seed", range(9))
def test_levels_have_what_tiled_draws_and_new_maps_keep_it(folder, seed):
    (path := folder / "map.tmx").write_text(random_map(seed, seed))
    level, drawn = ut.read_level(path), by_tiled(path)
    assert_alike(by_level(level), drawn)

    # Through columns, and into a map whose layers have other offsets.
    (path := folder / "other.tmx").write_text(random_map(seed + 99, seed))
    source = ut.read_level(path).source

    catalogue, (columns,) = Catalogue(GAME, "").encode([level])
    new = catalogue.decode(columns, height=level.height, source=source)
    assert_alike(by_level(new), drawn)
    ut.write_level(new, path := folder / "new.tmx")
    assert_alike(by_level(ut.read_level(path)), by_tiled(path))
    assert_alike(by_level(ut.read_level(path)), drawn)


@pytest.mark.parametrize("seed", range(6))
def test_the_player_is_blocked_where_tiled_draws(folder, seed):
    (path := folder / "map.tmx").write_text(random_map(seed, seed))
    level, game = ut.read_level(path), Game(objects=Objects(solid_layers=("a", "b", "things", "marks")))
    top, left = marked(level)
    solid = roles_of(level, game)[top : top + HEIGHT, left : left + WIDTH] & Role.SOLID > 0
    drawn = by_tiled(path)
    # Corners are snapped to the grid from 4 pixels away, so the rims of cells may go either way.
    assert solid[drawn.reshape(HEIGHT, CELL, WIDTH, CELL)[:, 8:-8, :, 8:-8].any(axis=(1, 3))].all()
    near = np.array(Image.fromarray(drawn).convert("L").filter(ImageFilter.MaxFilter(9))) > 0
    assert near.reshape(HEIGHT, CELL, WIDTH, CELL).any(axis=(1, 3))[solid].all()


@pytest.mark.parametrize("seed", range(3))
def test_an_edit_in_place_moves_no_layer(folder, seed):
    (path := folder / "map.tmx").write_text(random_map(seed, seed))
    level = ut.read_level(path)
    cells = level.cells.copy()
    cells[:2, :, : WIDTH // 2] = 0
    ut.write_level(edited := replace(level, cells=cells), new := folder / "new.tmx")
    assert_alike(by_level(edited), by_tiled(new))
    assert re.findall(r'offset[xy]=".*?"', new.read_text()) == re.findall(r'offset[xy]=".*?"', path.read_text())


def test_a_layer_that_lies_off_the_grid_in_two_ways_is_written_twice(folder):
    text = re.sub(r' offsetx=".*?" offsety=".*?"', "", random_map(0, 0))
    levels = []
    for pixels in (0, 12):
        (path := folder / f"{pixels}.tmx").write_text(text.replace('name="a"', f'name="a" offsety="{pixels}"'))
        levels.append(ut.read_level(path))
    catalogue, (one, other) = Catalogue(GAME, "").encode(levels)
    new = catalogue.decode(np.where(np.arange(WIDTH) % 2, one, other), height=HEIGHT, source=levels[0].source)
    ut.write_level(new, path := folder / "new.tmx")
    assert path.read_text().count('name="a"') == 2
    assert_alike(by_level(new), by_tiled(path))
