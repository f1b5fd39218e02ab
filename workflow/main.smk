# All rules. The checkout's Snakefile includes this file, and so does one from `ilsvm init`.
from snakemake.utils import min_version

min_version("9.16.3")


report: "report/workflow.rst"


include: "rules/common.smk"
include: "rules/data.smk"  # download, read, split
include: "rules/models.smk"  # tune, fit, sweep
include: "rules/scores.smk"  # cube, pictures, export
include: "rules/report.smk"  # draw, table, figure, pdf, report, check
include: "rules/targets.smk"  # what you ask for by name
