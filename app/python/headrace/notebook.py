"""How a pipeline and its report look in a notebook."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

_WIDTH, _HEIGHT, _GAP, _COLUMNS = 140, 44, 26, 6


def graph(kinds: Mapping[str, str], wires: Sequence[tuple[str, str]]) -> str:
    """An SVG picture, in which a node stands one column after its last input. A long chain goes on below."""
    depths = dict.fromkeys(kinds, 0)
    for _ in kinds:
        for source, reader in wires:
            depths[reader] = max(depths[reader], min(depths[source] + 1, len(kinds)))
    ranks = {node: [each for each in kinds if depths[each] == depths[node]].index(node) for node in kinds}
    rows = max(ranks.values()) + 1
    corners = {
        node: (2 + depth % _COLUMNS * (_WIDTH + _GAP), 2 + (depth // _COLUMNS * rows + ranks[node]) * (_HEIGHT + _GAP))
        for node, depth in depths.items()
    }
    parts = []
    for source, reader in wires:
        (x, y), (to_x, to_y) = corners[source], corners[reader]
        way = (
            f"M{x + _WIDTH} {y + _HEIGHT // 2}L{to_x} {to_y + _HEIGHT // 2}m-6 -4l6 4l-6 4"
            if to_x > x
            else f"M{x + _WIDTH // 2} {y + _HEIGHT}V{to_y - _GAP // 2}H{to_x + _WIDTH // 2}V{to_y}m-4 -6l4 6l4 -6"
        )
        parts.append(f'<path d="{way}" fill="none" stroke="#888"/>')
    for node, (x, y) in corners.items():
        parts.append(
            f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" rx="6" fill="#f4f6fa" stroke="#888"/>'
            f'<text x="{x + 8}" y="{y + 18}" font-weight="bold">{escape(node[:17])}</text>'
            f'<text x="{x + 8}" y="{y + 35}" fill="#555">{escape(kinds[node])}</text>'
        )
    width, height = (max(corner[axis] for corner in corners.values()) for axis in (0, 1))
    size = f'width="{width + _WIDTH + 2}" height="{height + _HEIGHT + 2}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">{"".join(parts)}</svg>'
    )


class Report(dict[str, Any]):
    """The figures of `headrace run --report`."""

    def _repr_html_(self) -> str:
        rows = [["node", "type", "elements", "self time", "peak memory"]] + [
            [
                name,
                node["type"],
                f"{node['elements']:,}",
                f"{node['self_seconds']:.3f} s",
                f"{node['peak_bytes'] / 2**20:.1f} MiB",
            ]
            for name, node in self["nodes"].items()
        ]
        cells = [
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
        ]
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
