from dataclasses import replace
from random import Random

import numpy as np

from tests.levels.worlds import ROOMS, room_levels
from undertile.levels.columns.catalogue import Catalogue
from undertile.levels.game import Game, Objects
from undertile.levels.level import Level, LevelObject, Shape
from undertile.levels.record import LevelRecord


def round_trip(levels, game):
    catalogue, sequences = Catalogue(game, "").encode(levels)
    return [catalogue.decode(sequence, height=level.height) for level, sequence in zip(levels, sequences, strict=True)]


def test_layers_and_objects_of_mixed_heights_come_back():
    levels = room_levels(3)
    assert round_trip(levels, ROOMS) == levels


def test_objects_off_the_grid_come_back():
    rng = Random(0)
    sizes = [0, 0.25, 1, 2.5]
    objects = [
        LevelObject(
            "things", str(i), rng.randint(-8, 48) / 4, rng.randint(-8, 24) / 4, *rng.choices(sizes, k=2), "data"
        )
        for i in range(200)
    ]
    objects.append(LevelObject("walls", "", 0.5, 1.25, 3.25, 2.5, area=True))
    level = Level.from_layers({"art": [[""] * 10] * 5}, objects)
    assert round_trip([level], Game()) == [level]


def test_levels_stand_on_a_common_floor_and_old_numbers_hold():
    catalogue, (low,) = Catalogue(Game(), "-").encode([Level.from_rows(["-o", "XX"])])
    same, (airy,) = catalogue.encode([Level.from_rows(["--", "--", "-o", "XX"])])
    larger, (tall,) = catalogue.encode([Level.from_rows(["--?", "-o-", "XXX"])])
    assert same is catalogue
    assert low.tolist() == airy.tolist() == tall[:2].tolist()
    assert (len(catalogue), len(larger)) == (2, 3)
    assert larger.decode(tall, height=2).rows() == ["--?", "-o-", "XXX"]


def test_what_lies_outside_keeps_its_place_and_acts_on_no_cell():
    game = Game(objects=Objects(deadly=("kill",), solid=("wall",)))
    objects = (
        LevelObject("things", "kill", -2, 3, 8, 1, area=True),
        LevelObject("things", "wall", -1, 0, 1, 2, area=True),
        LevelObject("things", "kill", 1, -4, 1, 1),
    )
    level = Level.from_layers({"ground": [["", "", "", ""], ["a", "b", "c", "d"]]}, objects)
    catalogue, (columns,) = Catalogue(game, "").encode([level])
    assert catalogue.decode(columns, height=2) == level == level.crop(0, 4)
    assert not catalogue.roles.any()
    twice = catalogue.decode(np.tile(columns, 2), height=2)
    assert {(o.x, o.width) for o in twice.objects if o.y >= 0} == {(-2, 12), (-1, 1)}


def test_links_shapes_and_properties_travel_with_their_columns():
    line = (Shape(((0, 0), (1, 1)), closed=False),)
    lever = LevelObject("things", "lever", 0, 0, 1, 1, shapes=line, properties=(("delay", "2"),), links=("gate",))
    level = Level.from_layers({"ground": [["a", "b", "c"]]}, [lever, LevelObject("things", "door", 2, 0, key="gate")])
    level = replace(level, tile_shapes={("ground", "a"): line})
    level = LevelRecord.of(level, np.ones((3, 1))).level(None, Game())
    catalogue, (columns,) = Catalogue(Game(), "").encode([level])
    new = catalogue.decode(columns[[0, 1, 1, 0, 1, 2]], height=1)
    alone, linked, door = new.objects
    assert (alone.links, linked.links) == ((), (door.key,))
    assert (linked.shapes, linked.properties, new.tile_shapes) == (line, lever.properties, level.tile_shapes)
    assert new.crop(0, 5).objects[1].links == ()
