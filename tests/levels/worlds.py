"""Small made-up games, and slow, plain checks that share nothing with the product."""

from itertools import pairwise
from random import Random

from undertile.formats.text import TextSource
from undertile.levels.game import Game, Objects, Player, Tiles
from undertile.levels.level import Level, LevelObject

ARCS = (((0, -1), (0, -2), (0, -3), (1, -3)), ((1, -1), (2, -2), (3, -2)))
WORLD = Game(Tiles(solid=tuple("X<>[]R"), empty="-"), tags={"enemy": ("E",)}, player=Player(jumps=ARCS))

FLAT, PIT = "-------X", "--------"
PIECES = [
    [PIT, PIT],
    [PIT, PIT, PIT],
    ["-----<[X", "----->]X"],
    ["----<[[X", "---->]]X"],
    ["------EX"],
    ["------XX", "-----XXX", "------XX"],
    ["----o--X", "---o---X", "----o--X"],
    ["---X---X", "--oX---X", "---X---X"],
]


def level_of(columns, name=""):
    return Level.from_rows(list(zip(*columns, strict=True)), name=name)


def columns_of(level):
    return ["".join(column) for column in zip(*level.rows(), strict=True)]


def pipe_levels(count, seed=0):
    """Levels of pipes and pits. The odd ones have a roof."""
    rng, levels = Random(seed), []
    for i in range(count):
        columns = [FLAT] * 5
        while len(columns) < 110:
            columns += rng.choice(PIECES) + [FLAT] * rng.randint(1, 5)
        columns += [FLAT] * 3
        levels.append(level_of(["R" + column[1:] if i % 2 else column for column in columns], f"{i}.txt"))
    return levels


ROOMS = Game(
    objects=Objects(solid_layers=("walls",), deadly=("spike*",), start=("hero",), goal=("door",)),
    tags={"enemy": ("crab",)},
    player=Player(jump_height=3, jump_distance=3),
)


def room_levels(count):
    """Levels as an editor holds them: tiles are only art, and objects do everything."""
    rng, levels = Random(1), []
    for i in range(count):
        height, width, x = 12 if i == 0 else 8, 120, 8
        front, back = ([[""] * width for _ in range(height)] for _ in range(2))
        things = [("hero", 2, 1, 1), ("door", width - 4, 1, 2)]
        floors, left = [], 0
        while x < width - 14:
            kind = rng.choice(["pit", "hut", "crab", "spikes", "cloud"])
            if kind == "pit":
                floors.append((left, x))
                left = x + 2
            elif kind == "hut":
                back[height - 2][x : x + 3] = ["hut<", "hut", "hut>"]
                things.append(("sign", x, 3, 1))
            elif kind == "cloud":
                back[rng.randint(0, 2)][x : x + 2] = ["cloud<", "cloud>"]
            else:
                things.append((kind, x + 0.25, 1, 1))
            x += rng.randint(4, 8)
        objects = [
            LevelObject("things", kind, x, height - 1 - tall, wide, tall, f'{{"mood": "{kind}"}}', key=f"thing {n}")
            for n, (kind, x, wide, tall) in enumerate(things)
        ]
        floors.append((left, width))
        for left, right in floors:
            front[-1][left:right] = ["edge<", *["grass"] * (right - left - 2), "edge>"]
            objects.append(LevelObject("walls", "", left, height - 1, right - left, 1, area=True, key=f"floor {left}"))
        levels.append(
            Level.from_layers(
                {"back": back, "front": front}, objects, name=f"room {i}", source=TextSource(definitions={"n": i})
            )
        )
    return levels


def touching(levels):
    """Every pair of tiles that touch, by layer and direction."""
    pairs = set()
    for level in levels:
        for i, layer in enumerate(level.layers):
            grid = level.grid(i)
            pairs |= {(layer, "beside", *pair) for row in grid for pair in pairwise(row)}
            pairs |= {(layer, "above", *pair) for rows in pairwise(grid) for pair in zip(*rows, strict=True)}
    return pairs


def longest_copy(columns, others):
    text, source = "".join(f"{c}|" for c in columns), "$".join("|" + "".join(f"{c}|" for c in o) for o in others)
    size, longest = len(columns[0]) + 1, 0
    for first in range(len(columns)):
        while first + longest < len(columns) and "|" + text[first * size : (first + longest + 1) * size] in source:
            longest += 1
    return longest


def walkable(columns, game=WORLD):
    """Can a one-cell player with the game's arcs get from the lowest first floor to the last column?"""
    width, height = len(columns), len(columns[0])

    def solid(x, y):
        return 0 <= y < height and columns[x][y] in game.tiles.solid

    def follow(x, y, arc):
        for (ax, ay), (bx, by) in pairwise([(0, 0), *arc]):
            if not 0 <= x + bx < width or y + by >= height - 1 or solid(x + bx, y + by):
                return
            if solid(x + ax, y + by) and solid(x + bx, y + ay):
                return
            yield x + bx, y + by

    floors = [(x, y) for x in range(3) for y in range(height - 1) if not solid(x, y) and solid(x, y + 1)]
    seen = {(x, y) for x, y in floors if y == max(y for _, y in floors)}
    waiting = list(seen)
    while waiting:
        x, y = waiting.pop()
        arcs = [[(1, 0)], *game.player.jumps] if solid(x, y + 1) else [[(0, 1)], [(1, 1)]]
        found = {cell for arc in arcs for way in (1, -1) for cell in follow(x, y, [(way * a, b) for a, b in arc])}
        waiting += found - seen
        seen |= found
    return any(x == width - 1 for x, _ in seen)
