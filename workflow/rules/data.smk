rule download:
    """Fetch one file of a dataset, and check it."""
    output:
        download_path("{file}"),
    log:
        "logs/download/{file}.log",
    wildcard_constraints:
        file="|".join(re.escape(spec["name"]) for spec in PLAN.downloads.values()),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name=download_setting("name"),
        url=download_setting("url"),
        sha256=download_setting("sha256"),
        folder=download_setting("folder"),
    message:
        "Fetching {wildcards.file}"
    shell:
        job("download")


rule read:
    """Read a dataset's files, whatever their format, into arrays."""
    input:
        sources,
    output:
        "results/cache/{dataset}/data-{key}.npz",
    log:
        "logs/{dataset}/read-{key}.log",
    benchmark:
        "logs/{dataset}/read-{key}.tsv"
    group:
        job_group
    conda:
        ENVIRONMENT
    threads: job_threads
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
        turn=1,
    params:
        entry=setting("entry"),
        folder=setting("folder"),
        checksums=setting("checksums"),
        code=setting("code"),
    message:
        "Reading {wildcards.dataset}"
    shell:
        job("read --output {output:q}")


rule split:
    """Draw the training and test rows, and the folds within the training rows."""
    input:
        data=needed("results/cache/{dataset}/data-*.npz"),
    output:
        "results/cache/{dataset}/splits-{key}.npz",
    log:
        "logs/{dataset}/split-{key}.log",
    group:
        job_group
    conda:
        ENVIRONMENT
    threads: job_threads
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
        turn=1,
    params:
        split=setting("split"),
        n_splits=setting("n_splits"),
        folds=setting("folds"),
        code=setting("code"),
    message:
        "Splitting {wildcards.dataset}"
    shell:
        job("split --data {input.data:q} --output {output:q}")
