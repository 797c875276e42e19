import gzip
import io
import json
from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest

import undertile as ut
from undertile.formats.logs import text

NAMES = {"session": "session_id", "event": "event", "time": "time"}
BIG = 2**53 + 1
START = 1_675_268_204  # 2023-02-01 16:16:44 UTC
CLEAN = f"session_id,event,time\n{BIG},jump,{START}\n7,é,{START + 1}.5\n"
ROWS = [(str(BIG), "jump", START * 10**6), ("7", "é", START * 10**6 + 1_500_000)]
FRAME = pl.DataFrame({"session_id": [BIG, 7], "event": ["jump", "é"], "time": [START, START + 1.5]}, strict=False)


@pytest.fixture
def read(tmp_path):
    def read(content, **names):
        (path := tmp_path / "a [log]").write_bytes(content.encode() if isinstance(content, str) else content)
        return rows_of(ut.read_log(path, **NAMES | names))

    return read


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
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "classic Mac": CLEAN.replace("\n", "\r"),
    "a title": 'Export of "events", by time\n\nsep=,\n' + CLEAN,
    "a loose header": CLEAN.replace("session_id,event,time", " Session ID , EVENT,Time "),
    "padded values": CLEAN.replace(",", " , "),
    "no last line break": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "quotes": FRAME.with_columns(note=pl.lit('a,\n"b"')).write_csv(quote_style="always"),
    "JSON Lines": FRAME.write_ndjson(),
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
    content = SPELLINGS[spelling]
    content = content.encode() if isinstance(content, str) else content
    assert read(gzip.compress(content) if zipped else content) == (ROWS, {})


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if "Parquet" not in name])
def test_a_stream_that_comes_a_few_bytes_at_a_time_gives_them_too(spelling, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", 3)
    assert rows_of(ut.live_log(io.BytesIO(SPELLINGS[spelling].encode()), **NAMES)) == (ROWS, {})


def test_mixed_spellings_of_one_time_agree(read):
    times = [
        *("2023-02-01 16:16:00", "2023-02-01T16:16:00.000000", "2023-02-01T16:16:00Z", "2023-02-01 17:16:00+01:00"),
        *("2023-02-01T11:16-0500", "2023/2/1 16:16", "2023-02-01 16:16:00 UTC", "2023-02-01t16:16:00,0z"),
        *(f"{START - 44}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")),
    ]
    rows, _ = read("session_id\tevent\ttime\n" + "".join(f"p\te\t{time}\n" for time in times))
    assert [time for _, _, time in rows] == [datetime(2023, 2, 1, 16, 16, tzinfo=UTC).timestamp() * 1e6] * len(times)


def test_a_format_or_a_unit_settles_what_is_ambiguous(read):
    log = "session_id,event,time\np,e,01/02/2023 16:16:44\n"
    with pytest.raises(ut.UndertileError, match=r"ambiguous.*'%d/%m/%Y %H:%M:%S%\.f' or '%m/%d/%Y"):
        read(log)
    assert read(log, time_format="%d/%m/%Y %H:%M:%S%.f")[0][0][2] == START * 10**6
    with pytest.raises(ut.UndertileError, match="a spreadsheet's dates"):
        read(log := "session_id,event,time\np,e,45352.03125\np,e,45352.5\n")
    assert read(log, time_unit="days")[0][1][2] == 45352.5 * 86400e6
    assert read("session_id,event,time\np,e,1500\n", time_unit="ms")[0][0][2] == 1_500_000


@pytest.mark.parametrize("form", ["csv", "json", "json text", "struct"])
def test_the_event_may_lie_inside_a_column(read, form):
    nested = FRAME.select("session_id", "time", data=pl.struct(pl.struct(pl.col("event").alias("it's")).alias("a")))
    encoded = nested.with_columns(pl.col("data").struct.json_encode())
    forms = {"csv": encoded.write_csv(), "json": nested.write_ndjson(), "json text": encoded.write_ndjson()}
    content = forms.get(form) or parquet(nested)
    assert read(content, event="data.a.it's") == (ROWS, {})
    with pytest.raises(ut.UndertileError, match=r"no 'data\.b' for the event; it has .*data"):
        read(content, event="data.b")


def test_ids_stay_text(read):
    rows, _ = read("session_id,event,time\n007,01,1\n7,1,2\n7.0,NA,3\n")
    assert [row[:2] for row in rows] == [("007", "01"), ("7", "1"), ("7.0", "NA")]


def test_every_row_that_is_left_out_is_counted(read):
    extra = "\n,,\n,jump,1\np,,1\np,jump,NULL\np,jump\np,jump,1,2\nsession_id,event,time\n"
    assert read(CLEAN + extra) == (
        ROWS,
        {
            "empty or unreadable": 2,
            "without a session": 1,
            "without an event": 1,
            "without a time": 2,
            "with more values than the header": 1,
            "repeating the header": 1,
        },
    )
    cut_off = json.dumps({"version": 3}) + "\n" + FRAME.write_ndjson() + '{"session_id": 1, "eve'
    assert read(cut_off) == (ROWS, {"empty or unreadable": 2})


def test_tracking_outlives_a_bad_time():
    log = ut.live_log(io.BytesIO(f"{CLEAN}p,jump,soon\n".encode()), **NAMES)
    assert rows_of(log) == (ROWS, {"with a time that cannot be read": 1})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Title\n" + CLEAN.replace("event", "kind"), "no 'event' for the event; it has 'session_id', 'kind', 'time'"),
        (FRAME.drop("time").write_ndjson(), "no 'time' for the time; it has 'session_id', 'event'"),
        (parquet(FRAME.drop("session_id")), "no 'session_id' for the session; it has 'event', 'time'"),
        ("session_id,Event,EVENT,time\n", "2 columns called 'event'"),
        (CLEAN + "p,jump,soon\n", "cannot read the time 'soon'"),
        (CLEAN + "p,jump,2023-02-30 10:00:00\n", "cannot read the time '2023-02-30"),
        (CLEAN + 'p,5" nail,1\np,jump,2\n', 'line 4: a " is out of place'),
        (CLEAN + "2.30002E+16,jump,1\n", "a spreadsheet has rounded"),
        (CLEAN.encode("cp1252"), "line 3: this is not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "cut off or damaged"),
        (parquet(FRAME)[:-9], "cut off or damaged"),
        (FRAME.write_json(), "one JSON list"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_refusal_names_the_cause(read, content, message):
    with pytest.raises(ut.UndertileError, match=message):
        read(content)


def test_a_folder_gives_its_logs_once_each_in_order(tmp_path):
    (tmp_path / "day=2").mkdir()
    (tmp_path / "day=2" / "part.parquet").write_bytes(parquet(FRAME.tail(1)))
    (tmp_path / "day=1.CSV").write_text(FRAME.head(1).write_csv())
    (tmp_path / "notes.txt").write_text("not a log")
    assert rows_of(ut.read_log([tmp_path, tmp_path / "day=1.CSV"], **NAMES)) == (ROWS, {})
