"""The keywords of `read_dataset` that the command line and a dataset's entry both offer."""

FILE_OPTIONS = (
    *("format", "sheet", "header", "delimiter", "decimal"),
    *("encoding", "date_order", "missing"),
)
COLUMN_OPTIONS = (
    *("target", "task", "group", "weight", "exposure", "time"),
    *("kind", "ignore", "categorical", "numeric"),
)
