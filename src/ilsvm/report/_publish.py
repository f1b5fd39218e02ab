"""The jobs that write a study's report and the results pages."""

import json
import shutil
import tempfile
from pathlib import Path

import yaml

from ilsvm._util.files import Json, clear_stamps, read_json, remove, write_text
from ilsvm.study import BUILT_IN_REFERENCE, REFERENCE, read_cube, users_files

from ._build import build_report, write_outputs
from ._reference import build_reference, load_reports


def report(spec: Json, stamp: str) -> None:
    folder = Path(stamp).parent
    clear_stamps(stamp)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        draft = Path(scratch)
        for name in ("cubes", "pictures", "tables", "figures", "sources"):
            (draft / name).mkdir()
        for dataset, cube in spec["cubes"].items():
            shutil.copyfile(cube, draft / "cubes" / f"{dataset}.nc")
        for listing in spec["pictures"]:
            for picture in read_json(listing)["files"]:
                shutil.copy(picture, draft / "pictures")
        _keep_provenance(spec, draft)
        table = build_report(draft / "cubes", draft)
        for made in sorted(draft.iterdir()):
            remove(folder / made.name)
            made.rename(folder / made.name)
    remove(folder / "OUTDATED.txt")
    write_text(stamp, f"{spec['key']}\n{table}")


def _keep_provenance(spec: Json, folder: Path) -> None:
    for name, source in users_files(spec["imports"]).items():
        (folder / "sources" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / "sources" / name)
    methods = {}
    for dataset, path in spec["cubes"].items():
        definitions = read_cube(path)[0].definition.to_series()
        methods[dataset] = {name: json.loads(text) for name, text in definitions.items()}
    text = yaml.safe_dump(
        spec["config"] | {"methods": methods}, sort_keys=False, allow_unicode=True
    )
    write_text(folder / "resolved-config.yaml", text)


def redraw(spec: Json) -> None:
    """This folder's reference cubes, or else those that came with the package."""
    output = Path("results/reference")
    if any(REFERENCE.glob("*/*.nc")):
        build_reference(REFERENCE, output)
    else:
        for study, sections in load_reports(BUILT_IN_REFERENCE):
            write_outputs(study, sections, output / study.name)
    print(f"Redrawn from the reference cubes: {output}/")
