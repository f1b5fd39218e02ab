# `snakemake --cores 2` runs the quick study, and `snakemake --cores 2 reproduce` the paper's.
# docs/workflow.md describes the targets, and docs/config.md how to add your own.


include: "workflow/main.smk"


rule all:
    input:
        default_study,
