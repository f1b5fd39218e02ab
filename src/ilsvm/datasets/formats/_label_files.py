"""Where Mulan keeps the names of an ARFF file's labels."""

from pathlib import Path


def label_files(path: Path) -> list[Path]:
    """The Mulan XML files beside an ARFF file that are named after it, best match first."""
    name = path.name[:-3] if path.name.lower().endswith(".gz") else path.name
    if not name.lower().endswith(".arff"):
        return []
    stem = name[:-5]
    # yeast-train.arff and rcv1_fold1_test.arff go with yeast.xml and rcv1.xml.
    ends = [len(stem)] + [i for i in range(len(stem) - 1, 0, -1) if stem[i] in "-_. "]
    options = (path.with_name(stem[:end] + suffix) for end in ends for suffix in (".xml", ".XML"))
    return [option for option in options if option.is_file()]
