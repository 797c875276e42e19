import csv
import gzip
import io
import json
import random
from collections import Counter
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

import undertile as ut
from undertile.formats.logs import lines, reading

NAMES = {"session": "session_id", "event": "event", "time": "time"}
BIG = 2**53 + 1
START = 1_675_268_204  # 2023-02-01 16:16:44 UTC
HEADER = "session_id,event,time\n"
CLEAN = f"session_id,event,time\n{BIG},jump,{START}\n7,é,{START + 1}.5\n"
ROWS = [(str(BIG), "jump", START * 10**6), ("7", "é", START * 10**6 + 1_500_000)]
FRAME = pl.DataFrame({"session_id": [BIG, 7], "event": ["jump", "é"], "time": [START, START + 1.5]}, strict=False)


@pytest.fixture
def read(tmp_path):
    def read(content, **names):
        (path := tmp_path / "a [log]").write_bytes(in_bytes(content))
        return rows_of(ut.read_log(path, **NAMES | names))

    return read


def in_bytes(content):
    return content.encode() if isinstance(content, str) else content


def rows_of(log):
    dropped = Counter()
    return [row for batch in log.batches(dropped) for row in batch.select("session", "event", "time").rows()], dropped


def parquet(frame):
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces between thousands": CLEAN.replace("1675268", "1\xa0675\xa0268\xa0"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "classic Mac": CLEAN.replace("\n", "\r"),
    "a title": 'Export of "events", by time\n\nsep=,\n' + CLEAN,
    "a loose header": CLEAN.replace("session_id,event,time", " Session ID , EVENT,Time "),
    "padded values": CLEAN.replace(",", " , "),
    "no last line break": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a trailing separator in the header alone": CLEAN.replace("\n", ",\n", 1),
    "trailing separators in the rows alone": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "zeros after a crash": CLEAN + "\0" * 100,
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "JSON Lines in UTF-16": FRAME.write_ndjson().encode("utf-16"),
    "quotes": FRAME.with_columns(note=pl.lit('a,\n"b"')).write_csv(quote_style="always"),
    "padded quotes": FRAME.with_columns(note=pl.lit('a\n"b')).write_csv(quote_style="always").replace('","', '" , "'),
    "inch marks": FRAME.with_columns(note=pl.lit('5" nail')).write_csv(quote_style="never"),
    "quotes that are never closed": FRAME.with_columns(note=pl.lit('"hi')).write_csv(quote_style="never"),
    "JSON between tabs": FRAME.with_columns(note=pl.lit(r'{"a":"\""}')).write_csv(separator="\t", quote_style="never"),
    "JSON Lines with commas": FRAME.write_ndjson().replace("}", "},", 1),
    "JSON Lines": FRAME.write_ndjson(),
    "JSON objects on one line": FRAME.write_ndjson().replace("\n", ""),
    "a JSON list": FRAME.write_json(),
    "an indented JSON list": json.dumps(FRAME.to_dicts(), indent=2),
    "JSON Lines in capitals": FRAME.rename(str.upper).write_ndjson().replace("\n", "\r\n"),
    "JSON Lines with a title and NaN": "# events\n" + FRAME.write_ndjson().replace("}", ', "fps": NaN}'),
    "Parquet": parquet(FRAME),
    "Parquet dates": parquet(
        FRAME.with_columns((pl.col("time") * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "Asia/Tokyo")))
    ),
    "Parquet categories": parquet(FRAME.with_columns(pl.col("event").cast(pl.Categorical))),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("zipped", [False, True])
def test_ordinary_exports_give_the_clean_file_s_rows(read, spelling, zipped):
    content = in_bytes(SPELLINGS[spelling])
    assert read(gzip.compress(content) if zipped else content) == (ROWS, {})


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if "Parquet" not in name])
def test_a_stream_that_comes_a_few_bytes_at_a_time_gives_them_too(spelling, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 3)
    assert rows_of(ut.live_log(io.BytesIO(in_bytes(SPELLINGS[spelling])), **NAMES)) == (ROWS, {})


def test_mixed_spellings_of_one_time_agree(read):
    times = [
        *("2023-02-01 16:16:00", "2023-02-01T16:16:00.000000", "2023-02-01T16:16:00Z", "2023-02-01 17:16:00+01:00"),
        *("2023-02-01T11:16-0500", "2023/2/1 16:16", "2023-02-01 16:16:00 UTC", "2023-02-01t16:16:00,0z"),
        *("20230201T161600Z", "20230201T171600.000+0100", "2023-02-01 16:16:00 +0000 UTC", "1.67526816E+09"),
        *(f"{START - 44}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")),
    ]
    rows, _ = read("session_id\tevent\ttime\n" + "".join(f"p\te\t{time}\n" for time in times))
    assert [time for _, _, time in rows] == [datetime(2023, 2, 1, 16, 16, tzinfo=UTC).timestamp() * 1e6] * len(times)


def test_a_format_or_a_unit_settles_what_is_ambiguous(read):
    log = "session_id,event,time\np,e,01/02/2023 16:16:44\n"
    with pytest.raises(ut.UndertileError, match=r"ambiguous.*.%d/%m/%Y %H:%M:%S%\.f. or .%m/%d/%Y"):
        read(log)
    assert read(log, time_format="%d/%m/%Y %H:%M:%S%.f")[0][0][2] == START * 10**6
    with pytest.raises(ut.UndertileError, match="a spreadsheet's dates"):
        read(log := "session_id,event,time\np,e,45352.03125\np,e,45352.5\n")
    assert read(log, time_unit="days")[0][1][2] == 45352.5 * 86400e6
    log = "session_id,event,time\np,e,01/02/2023 16:16:44.25\n"
    assert read(log, time_format="%d/%m/%Y %H:%M:%S.%f")[0][0][2] == START * 10**6 + 250_000
    with pytest.raises(ut.UndertileError, match="%3f"):
        read(log, time_format="%d/%m/%Y %H:%M:%S:%f")
    ticks = read("session_id,event,time\np,e,638527754450000000\np,e,638527754460000000\n", time_unit="100ns")[0]
    assert ticks[1][2] - ticks[0][2] == pytest.approx(1e6, abs=20)
    assert read("session_id,event,time\np,e,1500\n", time_unit="ms")[0][0][2] == 1_500_000


@pytest.mark.parametrize("form", ["csv", "backslashes", "json", "json text", "struct"])
def test_the_event_may_lie_inside_a_column(read, form):
    nested = FRAME.select("session_id", "time", data=pl.struct(pl.struct(pl.col("event").alias("it's")).alias("a")))
    encoded = nested.with_columns(pl.col("data").struct.json_encode())
    forms = {"csv": encoded.write_csv(), "json": nested.write_ndjson(), "json text": encoded.write_ndjson()}
    forms["backslashes"] = forms["csv"].replace('""', '\\"')
    content = forms.get(form) or parquet(nested)
    assert read(content, event="data.a.it's") == (ROWS, {})
    with pytest.raises(ut.UndertileError, match=r"no 'data\.b' for the event; it has .*data"):
        read(content, event="data.b")


def test_ids_stay_text(read):
    rows, _ = read("session_id,event,time\n007,01,1\n7,1,2\n7.0,NA,3\n")
    assert [row[:2] for row in rows] == [("007", "01"), ("7", "1"), ("7.0", "NA")]
    assert read(FRAME.write_ndjson().replace(str(BIG), str(2**64 + 1)))[0][0][0] == str(2**64 + 1)


def test_ids_in_bytes_are_told_apart(read):
    for ids, names in ([b"\xff\x00", b"\xff\x01"], ["ff00", "ff01"]), ([b"ann", b"bo"], ["ann", "bo"]):
        assert [row[0] for row in read(parquet(FRAME.with_columns(session_id=pl.Series(ids))))[0]] == names


def test_text_in_json_stays_as_it_is(read):
    assert read('{"session_id": 1, "event": "speed: NaN", "time": 1}')[0][0][1] == "speed: NaN"


@pytest.mark.parametrize("separator", reading.SEPARATORS)
def test_any_values_that_the_csv_module_writes_come_back(separator, monkeypatch):
    rng = random.Random(0)
    events = ["".join(rng.choices(["a", '"', '"', "\n", " ", separator], k=rng.randrange(6))) for _ in range(100)]
    rows = [(str(number), f"<{event}>", number, event) for number, event in enumerate(events)]
    writer = csv.writer(content := io.StringIO(), delimiter=separator)
    writer.writerow([*NAMES.values(), "note"])
    for row in rows:  # A loose row after each one, so that every block is mended.
        writer.writerow(row)
        content.write(separator.join(["loose", '5" nail', "0", "\n"]))
    monkeypatch.setattr(lines, "BLOCK", 200)
    found, dropped = rows_of(ut.live_log(io.BytesIO(content.getvalue().encode()), **NAMES))
    assert (found[::2], dropped) == ([(session, event, time * 10**6) for session, event, time, _ in rows], {})
    assert set(found[1::2]) == {("loose", '5" nail', 0)}


def test_every_row_that_is_left_out_is_counted(read):
    extra = "\n,,\n,jump,1\n\\N,jump,1\np,,1\np,jump,NULL\np,jump\np,jump,1,2\nsession_id,event,time\n"
    assert read(CLEAN + extra) == (
        ROWS,
        {
            "empty or unreadable": 2,
            "without a session": 2,
            "without an event": 1,
            "without a time": 1,
            "with too few values": 1,
            "with too many values": 1,
            "repeating the header": 1,
        },
    )
    cut_off = json.dumps({"version": 3}) + "\n" + FRAME.write_ndjson() + '{"session_id": 1, "eve'
    assert read(cut_off) == (ROWS, {"empty or unreadable": 2})
    assert read('p", "time": 1}\n{"session_id": 1, "eve\n' + FRAME.write_ndjson()) == (ROWS, {"empty or unreadable": 2})
    assert read(CLEAN + 'p,"ju') == (ROWS, {"with too few values": 1})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Title\n" + CLEAN.replace("event", "kind"), "no 'event' for the event; it has 'session_id', 'kind', 'time'"),
        (FRAME.drop("time").write_ndjson(), "no 'time' for the time; it has 'session_id', 'event'"),
        (parquet(FRAME.drop("session_id")), "no 'session_id' for the session; it has 'event', 'time'"),
        ("session_id,Event,EVENT,time\n", "2 columns called 'event'"),
        (HEADER + "p,jump,soon\n", "cannot read the time 'soon'"),
        (HEADER + "p,jump,2023-02-30 10:00:00\n", "cannot read the time '2023-02-30"),
        (CLEAN + "2.30002E+16,jump,1\n", "has rounded the id"),
        (parquet(FRAME.cast({"session_id": pl.Float64}).with_columns(pl.col("session_id") * 8)), "has rounded the id"),
        (FRAME.write_ndjson().replace(str(BIG), "2.3e+16"), "has rounded the id"),
        (CLEAN + "p,jump,31/05/2024\n", "ambiguous"),
        (CLEAN + 'p,jump,"1,234.5"\n', "may set off thousands"),
        (HEADER + 'p,jump,999\np,jump,"1,000"\n', "may set off thousands"),
        ("session_id\tevent\ttime\np\te\t1,250\n", "may set off thousands"),
        (HEADER + "p,jump,3,25\n", "no row to use"),
        (CLEAN + "p,jump,1.67527E+12\n", "has rounded the time"),
        (HEADER + "p,jump,20230201161644\n", "no recent epoch"),
        (HEADER + "p,jump,638527754450000000\n", "no recent epoch"),
        (parquet(FRAME.with_columns(time=pl.Series([2e11, 3e11]))), "no recent epoch"),
        (b"PK\x03\x04\xff", "a workbook"),
        (gzip.compress(CLEAN.encode())[:-9], "cut off or damaged"),
        (parquet(FRAME)[:-9], "cut off or damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(ut.UndertileError, match=message):
        read(content)


def test_a_column_that_holds_no_json_is_named_as_the_cause(read):
    with pytest.raises(ut.UndertileError, match="'jump' is not JSON"):
        read(CLEAN, event="event.name")


def test_a_lazy_frame_is_a_log():
    assert rows_of(ut.read_log(FRAME.lazy(), **NAMES)) == (ROWS, {})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ut.read_log(pd.DataFrame({"event": []}), **NAMES), "from_pandas"),
        (lambda: ut.read_log(FRAME, sesion="id"), "did you mean 'session'"),
        (lambda: ut.read_log(FRAME, "id"), "session= and event="),
        (lambda: ut.live_log(io.StringIO(CLEAN), **NAMES), "must be binary"),
        (lambda: ut.fit_play("log.csv"), "from read_log"),
        (lambda: ut.fit_play(ut.read_log(FRAME, **NAMES), init="guess.toml"), "from read_guess"),
    ],
)
def test_a_slip_in_python_is_refused_with_the_remedy(call, message):
    with pytest.raises(ut.UndertileError, match=message):
        call()


def test_a_folder_gives_its_logs_once_each_in_order(tmp_path):
    for folder in ("day=10", "_temporary", ".ipynb_checkpoints"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "part.parquet").write_bytes(parquet(FRAME.tail(1)))
    (tmp_path / "day=9.CSV").write_text(FRAME.head(1).write_csv())
    (tmp_path / "notes.txt").write_text("not a log")
    (tmp_path / "empty-part.csv").touch()
    with pytest.warns(UserWarning, match="skipped in .*'notes.txt'"):
        assert rows_of(ut.read_log([tmp_path, tmp_path / "day=9.CSV"], **NAMES)) == (ROWS, {})


def test_a_manifest_among_the_logs_is_named_and_a_log_without_a_column_is_refused(tmp_path):
    (tmp_path / "log.json").write_text(FRAME.write_ndjson(), "utf-8")
    (tmp_path / "manifest.json").write_text(json.dumps({"files": [{"name": "log.json"}]}, indent=2))
    with pytest.warns(UserWarning, match="skipped .*manifest.json"):
        assert rows_of(ut.read_log(tmp_path, **NAMES))[0] == ROWS
    (tmp_path / "manifest.json").write_text(FRAME.drop("time").write_ndjson(), "utf-8")
    with pytest.raises(ut.UndertileError, match=r"manifest\.json: there is no 'time'"):
        rows_of(ut.read_log(tmp_path, **NAMES))


def test_hive_s_folders_are_columns_of_text(tmp_path):
    frame = FRAME.with_columns(session_id=pl.Series(["007", None]), event=pl.lit("a/b é"))
    pl.concat([frame, frame.with_columns(session_id=pl.lit("7"))]).write_parquet(
        tmp_path, partition_by=["session_id", "event"]
    )
    for file in tmp_path.rglob("*.parquet"):  # Spark and Arrow leave those columns out of the files.
        file.write_bytes(parquet(pl.read_parquet(file.read_bytes(), columns=["time"])))
    rows, dropped = rows_of(ut.read_log(tmp_path, **NAMES))
    assert ({row[:2] for row in rows}, dropped) == ({("007", "a/b é"), ("7", "a/b é")}, {"without a session": 1})


@pytest.mark.parametrize(
    ("encoding", "events"),
    [("cp932", ["ジャンプ", "攻撃", "地図を開く"]), ("gbk", ["跳跃", "攻击", "打开地图"]), ("cp1252", ["café"])],
)
def test_a_code_page_is_read_as_it_was_written(tmp_path, encoding, events):
    (path := tmp_path / "log.csv").write_bytes(("s,e\n" + "".join(f"p,{event}\n" for event in events)).encode(encoding))
    assert pl.concat(ut.read_log(path, session="s", event="e").batches(Counter()))["event"].to_list() == events
