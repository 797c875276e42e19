import json
from collections import Counter

import numpy as np
import pytest

from tests.runtimes.streams import stream_cases
from tests.runtimes.tools import LANGUAGES, replays


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return replays(tmp_path_factory, "streams", stream_cases())


@pytest.fixture(params=LANGUAGES)
def replayed(request, folders):
    return folders[request.param].result()


def comparable(answer):
    """Python merges like areas across a chunk's columns, so a rectangle is taken a column at a time."""
    if not isinstance(answer, dict) or "objects" not in answer:
        return answer
    parts = Counter()
    for item in answer["objects"]:
        rest = json.dumps({key: item[key] for key in sorted(item.keys() - {"x", "y", "width", "height", "place"})})
        for x in np.arange(item["x"], item["x"] + max(item["width"], 1), 16):
            parts.update((x, y, rest) for y in np.arange(item["y"], item["y"] + max(item["height"], 1), 16))
    return answer | {"objects": parts}


@pytest.mark.parametrize("name", ["text", "tiled", "tower"])
def test_a_runtime_streams_as_python_does(replayed, name):
    case, answers = stream_cases()[name], json.loads((replayed / f"{name}.answers").read_text(encoding="utf-8"))
    for number, (line, answer, wanted) in enumerate(zip(case.script, answers, case.answers, strict=True)):
        assert comparable(answer) == comparable(wanted), (number, line)


def test_the_cases_cover_what_they_claim():
    for case in stream_cases().values():
        assert {None, True, False} <= {answer for answer in case.answers if not isinstance(answer, dict | list)}
    chunks = [answer for answer in stream_cases()["tiled"].answers if isinstance(answer, dict)]
    assert sum(len(chunk["objects"]) for chunk in chunks) > 100
    assert all(tile in str(stream_cases()["tower"].answers) for tile in '🌩"\\%é')
