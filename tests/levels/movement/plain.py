"""A slow search, written straight from the manual's rules. It shares only the shapes of jumps with the product."""

from functools import cache
from itertools import pairwise

from undertile.levels.game import Tiles
from undertile.levels.movement.moves import moves_of

TILES = Tiles(
    empty="-",
    solid=("X",),
    one_way=("=",),
    deadly=("!",),
    start=("S",),
    goal=("G",),
    climbable=("H",),
    water=("~",),
    spring=("^",),
    carrier=("M",),
    breakable=("?",),
    door=("D",),
    warp=("1", "2"),
    slope_up=("/",),
    slope_down=("\\",),
)


class Plain:
    """For levels with a start and a goal, and with no doors, warps or slopes."""

    def __init__(self, rows, player, wraps=False):
        self.rows, self.player, self.wraps, self.width = rows, player, wraps, len(rows[0])
        self.at, self.body, self.blocked, self.kills = map(cache, (self.at, self.body, self.blocked, self.kills))
        self.arcs = {}
        for move in moves_of(player):
            self.arcs.setdefault(move.name, []).append(move)

    def at(self, x, y):
        x = x % self.width if self.wraps else x
        return "edge" if not 0 <= x < self.width or y >= len(self.rows) else self.rows[y][x] if y >= 0 else "-"

    def body(self, x, y):
        return {self.at(x, y - up) for up in range(self.player.height)}

    def blocked(self, x, y):
        return bool(self.body(x, y) & {"X", "edge"})

    def sprung(self, x, y):
        return "^" in self.body(x, y)

    def kills(self, x, y):
        fallen = y == len(self.rows) - 1 and self.at(x, y) not in "~H" and not self.sprung(x, y)
        return not self.blocked(x, y) and ("!" in self.body(x, y) or fallen)

    def stands(self, x, y):
        under = self.at(x, y + 1)
        return under in "X=M?" or (under == "H" and self.at(x, y) != "H")

    def along(self, x, y, cells, firm=0, through_ledges=False, slides=False):
        """Where a move can end, with None for death."""
        passed = []
        for (ax, ay), (bx, by) in pairwise([(0, 0), *cells]):
            if self.kills(x + bx, y + by):
                return [*passed[max(firm - 1, 0) :], None]
            ledge = by > ay and self.at(x + bx, y + by) == "=" and not through_ledges
            if self.blocked(x + bx, y + by) or ledge or (self.blocked(x + ax, y + by) and self.blocked(x + bx, y + ay)):
                if slides and len(passed) < firm and not self.blocked(x + ax, y + ay - 1):
                    return []
                break
            passed.append(((x + bx) % self.width, y + by))
            if self.at(x + bx, y + by) == "~" or self.sprung(x + bx, y + by):
                break
        return passed[max(min(firm, len(passed)) - 1, 0) :]

    def onward(self, x, y, jumps, dashes):
        def by(name, side=0):
            moves = [move for move in self.arcs.get(name, ()) if move.cells[-1][0] * side >= 0]
            return [end for move in moves for end in self.along(x, y, move.cells, move.firm, slides=name == "spring")]

        def steps(*ways, **options):
            return [end for way in ways for end in self.along(x, y, [way], **options)]

        feet, under, ends, spent = self.at(x, y), self.at(x, y + 1), [], []
        if self.sprung(x, y):
            ends = by("spring")
        else:
            ends += steps((1, 0), (-1, 0)) if self.stands(x, y) or feet in "H~" else []
            ends += by("jump") if self.stands(x, y) or feet == "~" else []
            ends += steps((0, -1)) if feet in "H~" else []
            ends += steps((0, 1)) if feet == "~" else []
            ends += steps((0, 1), through_ledges=True) if under == "H" else []
            if under == "M":
                rides = steps(*((dx, dy) for dx in (-1, 0, 1) for dy in (-1, 1)))
                ends += [
                    end for end in rides if not end or (self.at(end[0], end[1] + 1) == "M" and not self.sprung(*end))
                ]
            if under not in "X=" and feet != "~":
                ends += by("fall")
                ends += [end for side in (1, -1) if self.at(x - side, y) == "X" for end in by("wall jump", side)]
                spent += [(end, jumps + 1, dashes) for end in by("air jump") if jumps < self.player.air_jumps]
                spent += [(end, jumps, 1) for end in by("dash") if not dashes]
        for end, *used in [*((end, jumps, dashes) for end in ends), *spent]:
            held = end and (self.stands(*end) or self.at(*end) in "H~" or self.sprung(*end))
            yield end and (*end, *((0, 0) if held else used))

    def explore(self):
        """Whether the goal can be reached, and the columns of footings that lead neither to it nor to death."""
        ((x, y),) = ((row.index("S"), y) for y, row in enumerate(self.rows) if "S" in row)
        ways, waiting = {}, [] if self.blocked(x, y) or self.kills(x, y) else [(x, y, 0, 0)]
        while waiting:
            if (node := waiting.pop()) and node not in ways:
                ways[node] = set() if "G" in self.body(*node[:2]) else set(self.onward(*node))
                waiting += ways[node]
        clear = {node for node in ways if "G" in self.body(*node[:2])}
        won, clear = bool(clear), clear | {None}
        while more := {node for node, ends in ways.items() if node not in clear and ends & clear}:
            clear |= more
        held = (
            node
            for node in set(ways) - clear
            if self.stands(*node[:2]) or self.at(*node[:2]) in "H~" or self.sprung(*node[:2])
        )
        return won, {node[:2] for node in held} if won else set()
