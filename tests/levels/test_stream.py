import json
from itertools import islice

import pytest

import undertile as ut
from tests.levels.worlds import columns_of, level_of, longest_copy, touching, walkable


def joined(stream, chunks):
    return [column for chunk in islice(stream, chunks) for column in columns_of(chunk)]


@pytest.mark.parametrize("chunk", [8, 32, 100])
def test_chunks_make_one_sound_level(pipes, chunk):
    stream = pipes.stream(seed=chunk, chunk=chunk)
    columns = joined(stream, 2400 // chunk)
    assert len(columns) == stream.column == 2400
    assert touching([level_of(columns)]) <= touching(pipes.levels)
    assert walkable(columns)
    assert longest_copy(columns, list(map(columns_of, pipes.levels))) <= pipes.copy_cap
    assert len(json.dumps(stream.state)) < 600


def test_there_is_one_start_and_no_goal(style):
    columns = joined(style.stream(chunk=8), 300)
    assert ("".join(columns).count("S"), "".join(columns).count("F")) == (1, 0)
    assert style.judge(level_of(columns)).completable


def test_a_saved_stream_carries_on_exactly(style):
    stream = style.stream(seed=3, chunk=20)
    joined(stream, 5)
    stream.steer(sections={"caves": 5}, tags={"coin": 1})
    resumed = ut.Style.from_data(style.to_data()).stream(state=json.loads(json.dumps(stream.state)))
    assert joined(resumed, 20) == joined(stream, 20)


def test_weights_change_the_section_as_it_runs(style):
    stream = style.stream()
    for name in (*style.names, *style.names[::-1]):
        stream.steer(sections={other: other == name for other in style.names})
        sections = style.explain(level_of(joined(stream, 3)[16:])).sections
        assert (sections == style.names.index(name)).mean() > 0.85


def test_refusals(style, pipes):
    stream = pipes.stream()
    next(stream)
    for message, make in {
        "another model": lambda: style.stream(state=stream.state),
        "damaged": lambda: pipes.stream(state=stream.state | {"tail": [10**6]}),
        "column": lambda: pipes.stream(state=stream.state | {"column": "x"}),
        "chunk": lambda: pipes.stream(chunk=0),
        "no section": lambda: stream.steer(sections={"moon": 1}),
        "not all 0": lambda: stream.steer(sections=dict.fromkeys(pipes.names, 0)),
    }.items():
        with pytest.raises(ut.UndertileError, match=message):
            make()
    assert next(stream).width == 32


def test_a_stream_of_the_first_release_goes_on_without_a_seam(corpora):
    style = ut.load(corpora / "released" / "levels.json")
    lines = list(map(json.loads, (corpora / "released" / "stream.jsonl").read_text().splitlines()))
    for count in (1, 2):
        before = [column for line in lines[:count] for column in columns_of(ut.Level.from_rows(line["rows"]))]
        stream = style.stream(state=json.loads(lines[count - 1]["state"]))
        first = joined(stream, 1)
        level = level_of([*before, *first, *joined(style.stream(state=stream.state), 8)])
        assert stream.column == 32 * (count + 1)
        assert touching([level]) <= touching(style.levels)
        assert style.judge(level).completable
        assert [why for why in style.judge(level).reasons if why.columns[1] < level.width] == []


def test_the_size_of_chunks_changes_no_column(style):
    def columns(chunk):
        stream = style.stream(seed=5, chunk=chunk)
        before = joined(stream, 120 // chunk)
        stream.steer(tags={"coin": 2})
        return before + joined(stream, 240 // chunk)

    assert columns(8) == columns(24) == columns(120)


@pytest.mark.parametrize("seed", range(12))
def test_a_stream_that_is_asked_to_finish_is_a_whole_level(style, seed):
    stream = style.stream(seed, chunk=8)
    stream.steer(sections={"caves": 9, "meadow": 0}, temperature=0.3)
    before = joined(stream, 3 * seed)
    stream.finish()
    before += joined(stream, 1)
    resumed = style.stream(state=json.loads(json.dumps(stream.state)))
    after = joined(stream, 12)
    assert stream.finished
    assert joined(resumed, 99) == after
    assert list(style.stream(state=stream.state)) == []
    level = level_of(before + after)
    assert "".join(level.rows()).count("F") == 1
    assert touching([level]) <= touching(style.levels)
    assert style.judge(level).completable
