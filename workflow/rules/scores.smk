rule cube:
    """Score every method's predictions, and store them as one xarray cube."""
    input:
        data=needed("results/cache/{dataset}/data-*.npz"),
        splits=needed("results/cache/{dataset}/splits-*.npz"),
        choices=needed("results/cache/{dataset}/*/tune-*.json"),
        fits=needed("results/cache/{dataset}/*/fit-*.json"),
        sweeps=needed("results/cache/{dataset}/*/sweep-*.json"),
    output:
        "results/cache/{dataset}/cube-{key}.nc",
    log:
        "logs/{dataset}/cube-{key}.log",
    benchmark:
        "logs/{dataset}/cube-{key}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    params:
        dataset=setting("dataset"),
        study=setting("study"),
        methods=setting("methods"),  # each one's files, or the record that it comes from
        sweeps=setting("sweeps"),
        metrics=setting("metrics"),
        select_by=setting("select_by"),
        splits=setting("splits"),
        seeds=setting("seeds"),
        code=setting("code"),
    message:
        "Scoring {wildcards.dataset}"
    shell:
        job("cube --data {input.data:q} {input.splits:q} --output {output:q}")


rule pictures:
    """Show what the saved models learned."""
    input:
        data=needed("results/cache/{dataset}/data-*.npz"),
        splits=needed("results/cache/{dataset}/splits-*.npz"),
        fits=needed("results/cache/{dataset}/*/fit-*.json"),
    output:
        "results/cache/{dataset}/pictures-{key}.json",
    log:
        "logs/{dataset}/pictures-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        dataset=setting("dataset"),
        fits=setting("fits"),
        code=setting("code"),
    message:
        "Drawing the models of {wildcards.dataset}"
    shell:
        job("pictures --data {input.data:q} {input.splits:q} --output {output:q}")


rule export:
    """Write splits/, predictions/ and models/ in results/{study}/."""
    input:
        data=needed("results/cache/*/data-*.npz"),
        splits=needed("results/cache/*/splits-*.npz"),
        fits=needed("results/cache/*/*/fit-*.json"),
    output:
        "results/{study}/.export-{key}",
    log:
        "logs/{study}/export-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=setting("datasets"),
        code=setting("code"),
    message:
        "Exporting splits, predictions and models"
    shell:
        job("export --output {output:q}")
