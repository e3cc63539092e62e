"""Draws size against tests as an SVG with one panel for each case, on logarithmic axes."""
from html import escape
from math import log10

WIDTH, HEIGHT, MARGIN, COLUMNS = 220, 130, 48, 3
TOOLS = (("spv-reduce", "#0b62d6"), ("spirv-reduce", "#c2570c"))
TICKS = (1, 10, 100, 1000)


def label(x: float, y: float, text: object, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(str(text))}</text>'


def across(tests: int) -> float:
    return WIDTH * log10(tests) / 3


def down(size: int) -> float:
    return HEIGHT * (3 - log10(size)) / 2


def panel(name: str, curves: tuple[list[int], list[int]]) -> list[str]:
    parts = [label(WIDTH / 2, -8, name)]
    for tick in TICKS:
        parts.append(f'<path d="M{across(tick):.0f} 0V{HEIGHT}" stroke="#ddd"/>')
        parts.append(label(across(tick), HEIGHT + 14, tick))
    for tick in TICKS[1:]:
        parts.append(f'<path d="M0 {down(tick):.0f}H{WIDTH}" stroke="#ddd"/>')
        parts.append(label(-4, down(tick) + 4, tick, "end"))
    for curve, (_, colour) in zip(curves, TOOLS):
        gains = [(test, size) for test, size in enumerate(curve[1:], 2) if size < curve[test - 2]]
        steps = "".join(f"H{across(test):.1f}V{down(size):.1f}" for test, size in gains)
        x, y = across(len(curve)), down(curve[-1])
        path = f"M0 {down(curve[0]):.1f}{steps}H{x:.1f}"
        parts.append(f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>')
    return parts


def draw(cases: dict[str, tuple[list[int], list[int]]]) -> str:
    rows = -(-len(cases) // COLUMNS)
    width, height = COLUMNS * (WIDTH + MARGIN) + 20, rows * (HEIGHT + MARGIN) + 40
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        label(MARGIN, 20, "Instructions (up) against tests (across). A dot marks the end.", "start"),
    ]
    for index, (tool, colour) in enumerate(TOOLS):
        parts.append(label(width - 120 + 100 * index, 20, tool, "end", colour))
    for index, (name, curves) in enumerate(cases.items()):
        row, column = divmod(index, COLUMNS)
        corner = f"{MARGIN + column * (WIDTH + MARGIN)} {56 + row * (HEIGHT + MARGIN)}"
        parts += [f'<g transform="translate({corner})">', *panel(name, curves), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
