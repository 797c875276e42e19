import subprocess
import sys

from undertile.examples import LEVELS

CODE = """
import gc, sys, numba, undertile as ut
from undertile.cli.rehearsal import rehearse

def ready():
    kernels = (thing for thing in gc.get_objects() if type(thing) is numba.core.registry.CPUDispatcher)
    return {(k.__module__, k.__name__, signature) for k in kernels for signature in k.signatures}

rehearse()
rehearsed = ready()
style = ut.fit_levels(ut.read_levels(sys.argv[1]), game=ut.read_game(sys.argv[1] + "/game.toml"), states=4)
style.judge_all(style.generate(2))
print(*{name for module, name, _ in ready() - rehearsed if "undertile.levels" in module or name == "forward_backward"})
"""


def test_a_rehearsal_leaves_a_fit_none_of_the_levels_kernels_to_compile():
    assert subprocess.check_output([sys.executable, "-c", CODE, LEVELS], text=True).split() == ["forward_backward"]
