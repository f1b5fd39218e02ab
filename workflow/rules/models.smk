# A job is one method on one dataset, or several methods if the study says `batch: true`. Within a
# job each tuning and each fit is cached too, so a new seed or a killed job repeats no other fit.


rule tune:
    """Search the grid by cross-validation on each split's training rows."""
    input:
        data=needed("results/cache/{dataset}/data-*.npz"),
        splits=needed("results/cache/{dataset}/splits-*.npz"),
        reused=needed("results/cache/{dataset}/*/tune-*.json"),  # for `tuned_as`
    output:
        "results/cache/{dataset}/{method}/tune-{key}.json",
    log:
        "logs/{dataset}/{method}/tune-{key}.log",
    benchmark:
        "logs/{dataset}/{method}/tune-{key}.tsv"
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
        dataset=setting("dataset"),
        methods=setting("methods"),  # estimator, settings, grid and metric
        splits=setting("splits"),
        code=setting("code"),
    message:
        "Tuning {wildcards.method} on {wildcards.dataset}"
    shell:
        job(
            "tune --data {input.data:q} {input.splits:q} --choices {input.reused:q}"
            " --output {output:q}"
        )


rule fit:
    """Fit with the chosen settings, once for each split and seed, and predict the test rows."""
    input:
        data=needed("results/cache/{dataset}/data-*.npz"),
        splits=needed("results/cache/{dataset}/splits-*.npz"),
        choices=needed("results/cache/{dataset}/*/tune-*.json"),
    output:
        "results/cache/{dataset}/{method}/fit-{key}.json",
    log:
        "logs/{dataset}/{method}/fit-{key}.log",
    benchmark:
        "logs/{dataset}/{method}/fit-{key}.tsv"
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
        dataset=setting("dataset"),
        methods=setting("methods"),  # estimator, settings and seeds
        splits=setting("splits"),
        points=setting("points"),  # what a sweep varies
        score_on=setting("score_on"),
        code=setting("code"),
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}"
    shell:
        job(
            "fit --data {input.data:q} {input.splits:q} --choices {input.choices:q}"
            " --output {output:q}"
        )


# The same at each point of a sweep, as for Table 4 and Figure 2.
use rule fit as sweep with:
    output:
        "results/cache/{dataset}/{method}/sweep-{key}.json",
    log:
        "logs/{dataset}/{method}/sweep-{key}.log",
    benchmark:
        "logs/{dataset}/{method}/sweep-{key}.tsv"
    message:
        "Sweeping {wildcards.method} on {wildcards.dataset}"
