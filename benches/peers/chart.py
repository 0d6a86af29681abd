"""Draws the table that the `paths` command prints. Needs matplotlib.

    cargo run --release --manifest-path benches/peers/Cargo.toml -- paths MAP... \\
        | python3 benches/peers/chart.py docs/images/paths.png
"""

import re
import sys
from itertools import takewhile

import matplotlib.pyplot as plt

heading, *rows = (re.split(r"\s{2,}", line.strip()) for line in takewhile(str.strip, sys.stdin))
maps = {name: dict(zip(heading, map(float, cells))) for name, *cells in rows}
names = sorted(maps, key=lambda name: -maps[name]["pathfinding µs"])

series = [
    ("pathfinding", "#999999", "s", lambda row: row["pathfinding µs"]),
    ("bevy_northstar", "#e69f00", "^", lambda row: row["settled µs"] * row["northstar ×"]),
    ("bevy_navgrid, fresh", "#56b4e9", "o", lambda row: row["fresh µs"]),
    ("bevy_navgrid, settled", "#0059a0", "D", lambda row: row["settled µs"]),
]
figure, axes = plt.subplots(figsize=(8, 4.4), layout="constrained")
for label, color, marker, time in series:
    axes.scatter([time(maps[name]) for name in names], names, c=color, marker=marker, label=label)
axes.set(xscale="log", xlabel="Microseconds a path; less is better", axisbelow=True)
axes.xaxis.set_major_formatter("{x:,g}")
axes.grid(color="#e4e4e4")
figure.legend(loc="outside upper center", ncols=len(series), frameon=False)
figure.savefig(sys.argv[1], dpi=110)
