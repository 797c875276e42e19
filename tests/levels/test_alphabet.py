from random import Random

from tests.levels.worlds import ROOMS, room_levels
from undertile.levels.alphabet import Alphabet
from undertile.levels.game import Game
from undertile.levels.level import Level, LevelObject


def round_trip(levels, game):
    alphabet, sequences = Alphabet(game, "").encode(levels)
    return [alphabet.decode(sequence, height=level.height) for level, sequence in zip(levels, sequences, strict=True)]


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
    alphabet, (low,) = Alphabet(Game(), "-").encode([Level.from_rows(["-o", "XX"])])
    same, (airy,) = alphabet.encode([Level.from_rows(["--", "--", "-o", "XX"])])
    larger, (tall,) = alphabet.encode([Level.from_rows(["--?", "-o-", "XXX"])])
    assert same is alphabet
    assert low.tolist() == airy.tolist() == tall[:2].tolist()
    assert (len(alphabet), len(larger)) == (2, 3)
    assert larger.decode(tall, height=2).rows() == ["--?", "-o-", "XXX"]
