# All rules. The checkout's Snakefile includes this file, and so does one from `ilsvm init`.
from snakemake.utils import min_version

min_version("9.16.3")


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/models.smk"
include: "rules/results.smk"
include: "rules/targets.smk"
