"""The manual says what the code does. Run this file to redraw the presets' tables."""

import re
from dataclasses import fields
from pathlib import Path

from ilsvm.estimators._presets import ADAPTIVE, PAPER

METHOD = Path(__file__).parents[2] / "docs" / "method.md"
TABLES = re.compile(r"(?<=<!-- presets -->\n).*(?=<!-- end of presets -->)", re.DOTALL)


def cell(value):
    if value is None or isinstance(value, bool):
        return {None: "–", True: "yes", False: "no"}[value]
    return value if isinstance(value, str) else f"{value:g}"


def preset_tables():
    lines = []
    for title, adaptive, paper in [
        ("Both models", ADAPTIVE, PAPER),
        ("iLSVM", ADAPTIVE.ilsvm, PAPER.ilsvm),
        ("MT-iLSVM", ADAPTIVE.multitask, PAPER.multitask),
    ]:
        lines += ["", f"| {title} | Meaning | Adaptive | 2011 |", "|---|---|---|---|"]
        for field in fields(adaptive):
            if field.metadata:
                values = " | ".join(cell(getattr(p, field.name)) for p in (adaptive, paper))
                lines.append(f"| `{field.name}` | {field.metadata['meaning']} | {values} |")
    return "\n".join(lines) + "\n\n"


def test_the_tables_of_defaults_are_drawn_from_the_presets():
    assert TABLES.search(METHOD.read_text("utf-8"))[0] == preset_tables()


if __name__ == "__main__":
    METHOD.write_text(TABLES.sub(preset_tables(), METHOD.read_text("utf-8")), "utf-8")
