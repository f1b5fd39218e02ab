rule cube:
    input:
        data=made_by("prepare"),
        choices=made_by("tune"),
        runs=made_by("fit", "sweep"),
    output:
        OUTPUTS["cube"],
    log:
        "logs/{dataset}/cube-{key}.log",
    localrule: True
    params:
        spec=job_spec,
    message:
        "Scoring {wildcards.dataset}"
    shell:
        stage("cube {output:q} >{log:q} 2>&1")


rule pictures:
    input:
        data=made_by("prepare"),
        runs=made_by("fit"),
    output:
        OUTPUTS["pictures"],
    log:
        "logs/{dataset}/{method}/pictures-{key}.log",
    localrule: True
    params:
        spec=job_spec,
    message:
        "Drawing {wildcards.method} on {wildcards.dataset}"
    shell:
        stage("pictures {output:q} >{log:q} 2>&1")


rule export:
    input:
        data=made_by("prepare"),
        runs=made_by("fit"),
    output:
        OUTPUTS["export"],
    log:
        "logs/{study}/export-{key}.log",
    localrule: True
    params:
        spec=job_spec,
    message:
        "Exporting splits, predictions and models"
    shell:
        stage("export {output:q} >{log:q} 2>&1")


rule check:
    input:
        report=made_by("report"),
        export=made_by("export"),
        cubes=made_by("cube"),
    output:
        OUTPUTS["check"],
    log:
        "logs/{study}/check-{key}.log",
    retries: 0
    localrule: True
    params:
        spec=job_spec,
    message:
        "Checking for failed cells"
    shell:
        stage("check {output:q} 2>&1 | tee {log:q} >&2")
