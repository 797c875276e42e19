"""The size of a level model's export, and the time that each runtime takes for 32 columns.

    python benchmarks/runtimes.py MODEL... [--languages js csharp gdscript]

Each time is the mean over a run of chunks, in the best of five runs. A steered stream has new weights for its sections
and a new amount of a tag before every chunk. It needs `node`, `dotnet` and `godot3-server`.
"""

import argparse
import sys
import tempfile
from itertools import islice
from pathlib import Path

from timing import seconds

import undertile as ut

sys.path.append(str(Path(__file__).parents[1]))
from tests.runtimes.tools import run, run_csharp

JS = """
import model from "./model.mjs";
import { LevelStream } from "./undertile.mjs";
for (const steered of [false, true]) {
  const level = new LevelStream(model, 1), { sections, tags } = model, times = [];
  for (let round = 0; round < 5; round++) {
    const start = performance.now();
    for (let k = 0; k < 2000; k++) {
      const section = sections[(k >> 2) % sections.length];
      if (steered) level.steer({ sections: { [section]: 5 + k % 2 }, tags: { [tags[0]]: k % 2 - 0.5 } });
      level.next(32);
    }
    times.push((performance.now() - start) / 2000);
  }
  console.log("ms", Math.min(...times));
}
"""
CSHARP = """
using System; using System.Collections.Generic; using System.Diagnostics; using Undertile;
var model = ModelModel.Instance;
foreach (bool steered in new[] { false, true })
{
    var (level, best) = (new LevelStream(model, 1), double.MaxValue);
    for (int round = 0; round < 5; round++)
    {
        var watch = Stopwatch.StartNew();
        for (int k = 0; k < 4000; k++)
        {
            if (steered) level.Steer(
                new Dictionary<string, double> { [model.Sections[k / 4 % model.Sections.Count]] = 5 + k % 2 },
                new Dictionary<string, double> { [model.Tags[0]] = k % 2 - 0.5 });
            level.Next(32);
        }
        best = Math.Min(best, watch.Elapsed.TotalMilliseconds / 4000);
    }
    Console.WriteLine($"ms {best}");
}
"""
GDSCRIPT = """extends SceneTree
func _init():
    var model = load("res://model.gd").create()
    for steered in [false, true]:
        var level = load("res://undertile.gd").LevelStream.new(model, 1)
        var times = []
        for _round in 5:
            var start = OS.get_ticks_usec()
            for k in 100:
                if steered:
                    var section = model.sections[k / 4 % len(model.sections)]
                    level.steer({"sections": {section: 5 + k % 2}, "tags": {model.tags[0]: k % 2 - 0.5}})
                level.next(32)
            times.append((OS.get_ticks_usec() - start) / 100000.0)
        print("ms ", times.min())
    quit()
"""


def measured(style: ut.Style, language: str, folder: Path) -> tuple[int, list[float]]:
    game = folder / "game"
    size = sum(file.stat().st_size for file in ut.export(style, game, to=language))
    if language == "js":
        printed = run(game, "node", "--input-type=module", "-e", JS)
    elif language == "csharp":
        printed = run_csharp(folder, game, CSHARP)
    else:
        (game / "project.godot").touch()
        (game / "timing.gd").write_text(GDSCRIPT)
        printed = run(game, "godot3-server", "--quit", "-s", "timing.gd", HOME=str(folder))
    return size, [float(line[3:]) for line in printed.splitlines() if line.startswith("ms ")]


def in_python(style: ut.Style, steered: bool) -> float:
    stream = style.stream(1)

    def chunks() -> None:
        for k, _ in enumerate(islice(stream, 100)):
            if steered:
                section = style.names[k // 4 % len(style.names)]
                stream.steer(sections={section: 5 + k % 2}, tags={style.tags[0]: k % 2 - 0.5})

    return seconds(chunks) * 10


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--languages", nargs="+", default=["js", "csharp", "gdscript"])
    arguments = parser.parse_args()
    print("| model | language | export, kB | 32 columns, ms | steered, ms |\n| --- | --- | --- | --- | --- |")
    for path in arguments.models:
        style = ut.load(path)
        print(f"| {path.stem} | Python | | {in_python(style, False):.2g} | {in_python(style, True):.2g} |")
        for language in arguments.languages:
            with tempfile.TemporaryDirectory() as folder:
                size, (plain, steered) = measured(style, language, Path(folder))
            print(f"| {path.stem} | {language} | {size / 1000:.0f} | {plain:.2g} | {steered:.2g} |", flush=True)
