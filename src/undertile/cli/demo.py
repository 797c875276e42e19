import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated

from undertile.cli.fit import fit
from undertile.cli.options import Force, load_style, output
from undertile.cli.play.fit import fit as fit_play
from undertile.cli.score import list_verdicts
from undertile.cli.terminal import say

NEXT = (
    ("show model.json -o sections.png", "see what it learned"),
    ('generate model.json -o mine --count 5 --sections "caves,ruins" --more enemy', "steer"),
    ("reroll model.json levels/02-millpond.txt --columns 40:80 -o redrawn.txt", "redraw a stretch"),
    ("score model.json redrawn.txt", "judge a level"),
    ("export model.json --to js -o runtime", "make endless levels inside a game"),
    ("fit tiled -o tiled.json", "learn from the same levels as a Tiled project"),
    ("show modes.json play/simulated-play.csv -o timeline.png", "see a player's modes over time"),
)
PLAY_MODELS = {"modes": "simulated-play.csv", "regimes": "simulated-regions.csv"}


def demo(
    folder: Annotated[Path, output("DIR", "The folder to write into.")] = Path("undertile-demo"), force: Force = False
) -> None:
    """Try everything on the bundled levels and simulated logs."""
    from undertile.examples import PLAY, TILED, copy_example
    from undertile.examples.game import write_game
    from undertile.examples.play.loop import play
    from undertile.formats.level_files import write_levels
    from undertile.formats.model_file import load
    from undertile.pictures.level_picture import level_picture
    from undertile.pictures.page import save_picture

    copy_example(folder / "levels")
    copy_example(folder / "tiled", TILED)
    fit([folder / "levels"], folder / "model.json", force=force)

    style = load_style(folder / "model.json")
    tour = style.generate(length=200, seed=0, sections=["meadow", "caves", "ruins", "treetops"])
    levels = [*tour, *style.generate(count=4, length=150, seed=1)]
    write_levels(levels, folder / "generated", overwrite=force)
    say()
    say(f"Generated {len(levels)} levels in {folder / 'generated'}. The first follows a plan through four sections.")
    say()
    list_verdicts(style.judge_all(levels))
    save_picture(level_picture(style, levels[0]), folder / "demo.png", overwrite=force)

    copy_example(folder / "play", PLAY)
    for name, log in PLAY_MODELS.items():
        say()
        say(f"The {name} in a simulated log, from the guess in {folder / 'play' / name}.toml:")
        fit_play([folder / "play" / log], folder / f"{name}.json", init=folder / "play" / f"{name}.toml", force=force)
    say()
    say(f"One simulated player, followed live by {folder / 'play' / 'loop.py'}:")
    for happening in play(folder):
        say(happening)

    page = write_game(folder / "game", style, load(folder / "modes.json"), load(folder / "regimes.json"), force)
    say()
    say(f"Open {page} in a browser to play that loop yourself.")
    say(f"Open {folder / 'demo.png'} to see the first level. Then try:")
    say(f"  cd {(subprocess.list2cmdline if os.name == 'nt' else shlex.join)([str(folder)])}")
    for command, purpose in NEXT:  # No comment follows a command, because cmd would take it for arguments.
        say(f"To {purpose}:")
        say(f"  undertile {command}")
    say("For your own levels, start with `undertile init FOLDER`.")
