"""A bar chart, as SVG, of recwire's speed over the best peer's in each cell."""

from collections.abc import Iterator, Sequence

from bench.lookup.lookups import Cell
from bench.lookup.targets import by_workload, mean, over_best_peer

WIDTH, LEFT, TOP, BAR, ROW = 640, 90, 36, 16, 24


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(y: float, width: float) -> str:
    return f'<rect x="{LEFT}" y="{y:.0f}" width="{width:.0f}" height="{BAR}" fill="#6aa5e0"/>'


def draw(groups: dict[str, list[Cell]], bottom: int) -> Iterator[str]:
    speeds = {name: mean(over_best_peer, group) for name, group in groups.items()}
    unit = (WIDTH - LEFT - 60) / max(*speeds.values(), 1)

    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(LEFT, 18, "recwire's speed, as a multiple of the best peer's at each type and dim")
    for row, (name, speed) in enumerate(speeds.items()):
        y = TOP + row * ROW
        yield text(LEFT - 8, y + BAR - 4, name, "end") + bar(y, speed * unit)
        yield text(LEFT + speed * unit + 5, y + BAR - 4, f"{speed:.2f}")
    yield f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{bottom}" stroke="black" stroke-dasharray="3"/>'
    yield text(LEFT + unit, bottom + 14, "equal", "middle")


def make_chart(cells: Sequence[Cell]) -> str:
    groups = by_workload([cell for cell in cells if cell.peers])
    bottom = TOP + len(groups) * ROW - 2
    frame = f'viewBox="0 0 {WIDTH} {bottom + 22}" font-family="sans-serif" font-size="13"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *draw(groups, bottom), "</svg>"]
    return "\n".join(lines) + "\n"
