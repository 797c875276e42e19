"""Colours that stay apart under the common kinds of colour blindness. Nothing is told by colour alone."""

PAPER = "#ffffff"
INK = "#1d2030"
FAINT = "#656b80"
RULE = "#d9dce6"

GOOD = "#00684c"
BAD = "#d55e00"
ROUTE = "#2b8ff0"

# Okabe and Ito's palette, without the vermilion that marks faults; then lighter tones from Paul Tol's.
SERIES = ("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#bbbbbb", "#ffaabb", "#99ddff", "#aaaa00")


def series_colour(index: int) -> str:
    """The colour of a section, state or tag."""
    return SERIES[index % len(SERIES)]


def ink_on(colour: str) -> str:
    """The colour for lettering on a `#rrggbb` ground."""
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 100 else PAPER
