"""Draws the README's chart: for each job, a bar for tensorctl above one for its fastest peer."""
import typing

WIDTH, LEFT, RIGHT, TOP, PITCH, BAR = 720, 140, 110, 52, 32, 12
BLUE, GREY, INK = "#1f6fd0", "#aab1ba", "#24292f"


class Pair(typing.NamedTuple):
    job: str
    ours: float  # seconds
    peer: str
    theirs: float


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}"{style}>{words}</text>'


def write(path, pairs):
    height = TOP + PITCH * len(pairs) + 4
    scale = (WIDTH - LEFT - RIGHT) / max(max(pair.ours, pair.theirs) for pair in pairs)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="11" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, "Milliseconds, file to file: shorter is faster", ' font-size="14" font-weight="bold"'),
        text(12, 39, f'<tspan fill="{BLUE}" font-weight="bold">tensorctl</tspan> as a whole process, '
                     "and the fastest of NumPy, PyTorch and numexpr, already imported"),
    ]
    for i, pair in enumerate(pairs):
        top = TOP + PITCH * i
        parts.append(text(LEFT - 8, top + BAR + 4, pair.job, ' text-anchor="end" font-size="12"'))
        for y, seconds, colour, who in (top, pair.ours, BLUE, ""), (top + BAR + 1, pair.theirs, GREY, " " + pair.peer):
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{seconds * scale:.0f}" height="{BAR}" fill="{colour}"/>')
            parts.append(text(LEFT + seconds * scale + 5, y + BAR - 2, f"{seconds * 1e3:.0f}{who}"))
    with open(path, "w", encoding="utf-8") as file:
        file.write("\n".join(parts) + "\n</svg>\n")
