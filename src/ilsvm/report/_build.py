"""Write a study's tables, figures and report."""

import json
import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path

import yaml

from ilsvm._util.files import Json, atomic, read_json, write_json, write_text
from ilsvm._util.folders import files_in, refreshed
from ilsvm.study import StudyError, users_files
from ilsvm.study.plan import layout

from ._record import messages
from ._scores import scores_csv
from ._sections import build_sections, main_tables, summary
from ._study import Study, load_study
from .paper import numbered, paper_document
from .render.document import Plot, Section, Table
from .render.figures import render
from .render.latex import to_latex
from .render.writers import to_csv, to_html, to_markdown, to_text


def build_report(cubes: str | Path, output: str | Path) -> str:
    """Write report.html, scores.csv, tables/ and figures/ into `output`.

    `cubes` is the folder of one study's result cubes. An earlier report is replaced, and other
    files stay. Pictures of fitted models found in `output`/pictures join the page. Returns the main
    tables as text.
    """
    sections = write_report(load_study(Path(cubes)), Path(output))
    return "\n".join(map(to_text, main_tables(sections)))


def write_report(study: Study, output: Path) -> list[Section]:
    sections = build_sections(study, output / "pictures")
    with refreshed(output, "report") as new:
        _write_sections(study, sections, new)
    return sections


def _write_sections(study: Study, sections: list[Section], output: Path) -> None:
    blocks = _named(sections)
    pngs = _write_blocks(blocks, output)
    write_text(output / "scores.csv", scores_csv(study))
    if document := paper_document(study, blocks):
        write_text(output / "paper.tex", document)
    contents = {"study": study, "summary": summary(study), "sections": sections, "pngs": pngs}
    write_text(output / "report.html", to_html(**contents, heading=numbered))


def _named(sections: list[Section]) -> list[Table | Plot]:
    return [b for section in sections for b in section.blocks if isinstance(b, Table | Plot)]


def _write_blocks(blocks: Iterable[Table | Plot], output: Path) -> dict[str, bytes]:
    """Returns each figure's PNG by name."""
    pngs, tables, figures = {}, output / "tables", output / "figures"
    tables.mkdir()
    figures.mkdir()
    for block in blocks:
        if isinstance(block, Table):
            for ending, write in {"csv": to_csv, "md": to_markdown, "tex": to_latex}.items():
                (tables / f"{block.name}.{ending}").write_text(write(block), encoding="utf-8")
        else:
            pngs[block.name], pdf = render(block)
            (figures / f"{block.name}.png").write_bytes(pngs[block.name])
            (figures / f"{block.name}.pdf").write_bytes(pdf)
    return pngs


def draw(spec: Json, output: str) -> list[str]:
    """The rule `draw`: everything, or `only` one table with its other views, or one figure."""
    versions = spec["recorded"] and spec["recorded"]["versions"]
    study = load_study(list(map(Path, spec["cubes"])), spec["tables"], versions)
    with atomic(output) as folder:
        folder.mkdir()
        if only := spec["only"]:
            blocks = _only(only, _named(build_sections(study)))
            _write_blocks(blocks, folder)
            shown = [block for block in blocks if isinstance(block, Table)]
        else:
            _copy_inputs(spec, study, folder)
            sections = build_sections(study, folder / "pictures")
            _write_sections(study, sections, folder)
            blocks, shown = _named(sections), main_tables(sections)
        for block in blocks:  # for `snakemake --report`
            is_table = isinstance(block, Table)
            caption = (
                [block.title, *block.footnotes()] if isinstance(block, Table) else [block.caption]
            )
            file = folder / "captions" / ("tables" if is_table else "figures") / f"{block.name}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("\n".join(textwrap.fill(text, 80) for text in caption), "utf-8")
        write_json(folder / "outcome.json", _outcome(study, shown))
    return [path.as_posix() for path in files_in(Path(output))]


def _only(name: str, blocks: list[Table | Plot]) -> list[Table | Plot]:
    views = (name, f"{name}-published", f"{name}-differences")
    if not (found := [block for block in blocks if block.name in views]):
        hint = f"Its scores give: {', '.join(sorted({block.name for block in blocks}))}."
        if name in layout()["tables"] | layout()["figures"]:
            hint = "That needs the paper's own splits, scored on their test rows."
        raise StudyError(f"This study has no {name}. {hint}")
    return found


def _copy_inputs(spec: Json, study: Study, folder: Path) -> None:
    """The cubes, the models' pictures, and what tells how they were made."""
    for name in ("cubes", "pictures", "sources"):
        (folder / name).mkdir()
    for cube in study.cubes:
        shutil.copyfile(cube.path, folder / "cubes" / f"{cube.name}.nc")
    for listing in spec["pictures"]:
        for picture in read_json(listing)["files"]:
            shutil.copy(picture, folder / "pictures")
    if provenance := spec["provenance"]:
        for name, source in users_files(provenance["imports"]).items():
            (folder / "sources" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / "sources" / name)
        methods = {c.name: {m: c[m].definition for m in c.methods} for c in study.cubes}
        # By way of JSON, so that YAML writes no shared value as an alias.
        resolved = json.loads(json.dumps(provenance["config"] | {"methods": methods}))
        text = yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True)
        write_text(folder / "resolved-config.yaml", text)


def _outcome(study: Study, shown: list[Table]) -> Json:
    """What the run says at its end."""
    warnings, failures = [], []
    for cube in study.cubes:
        texts = list(cube.info.get("doubts") or ())
        texts += [
            f"the metric {name} was given the matrix's entries as one list. To say what it should "
            "get, set its `over` to entries, matrix or tasks."
            for name in cube.study.get("metric_notes", {})
        ]
        texts += [f"the metric {name} raised {error}" for name, error in cube.metric_errors.items()]
        warnings += [f"Warning, on {cube.name}: {text}" for text in texts]
        failures += [
            f"  {method} on {cube.name}{where}, {count} run(s): {error}"
            for method, where, error, count, _ in messages(cube, "failed")
        ]
    return {"summary": "\n".join(map(to_text, shown)), "warnings": warnings, "failures": failures}
