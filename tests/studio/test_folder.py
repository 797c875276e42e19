from undertile.examples import LEVELS
from undertile.studio.folder import Folder


def tiled_map(size=16):
    return (
        f'<map orientation="orthogonal" width="2" height="2" tilewidth="{size}" tileheight="{size}">'
        '<tileset firstgid="1" source="art.tsx"/>'
        '<layer name="ground" width="2" height="2"><data encoding="csv">0,1,1,0</data></layer></map>'
    )


TILESET = f"""<tileset name="art" tilewidth="16" tileheight="16" tilecount="208" columns="16">
<image source="{(LEVELS / "tileset.png").as_posix()}" width="256" height="208"/></tileset>"""


def test_only_what_changes_is_read_again(folder):
    watched = Folder(folder)
    assert watched.refresh() and not watched.refresh()
    before = watched.levels
    (folder / "04-harvest-road.txt").write_text("--\n##\n")
    (folder / "08-old-mine.txt").unlink()
    assert watched.refresh()
    assert [now is then for now, then in zip(watched.levels, before, strict=False)] == [True, False, True]


def test_a_level_that_cannot_be_learned_with_the_rest_is_set_aside(tmp_path):
    for name, text in {"a.tmx": tiled_map(32), "b.tmx": tiled_map(), "c.tmx": tiled_map(), "d.tmx": "<map"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "art.tsx").write_text(TILESET)
    (watched := Folder(tmp_path)).refresh()
    assert [level.name for level in watched.levels] == ["b.tmx", "c.tmx"]
    assert sorted(watched.errors) == ["a.tmx", "d.tmx"] and "cannot be learned together" in watched.errors["a.tmx"]


def test_a_tileset_is_watched_even_while_it_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("undertile.studio.folder.RETRY_SECONDS", -1)
    (tmp_path / "a.tmx").write_text(tiled_map())
    (watched := Folder(tmp_path)).refresh()
    assert "art.tsx" in watched.errors["a.tmx"] and not watched.refresh()
    (tmp_path / "art.tsx").write_text(TILESET)
    assert watched.refresh() and not watched.errors
    (tmp_path / "art.tsx").write_text(TILESET + "\n")
    assert watched.refresh()
