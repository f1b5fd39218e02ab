# A job is one method on one dataset. Inside it, each tuning and each fit is cached on its own.


rule tune:
    input:
        data=made_by("prepare"),
        reused_choices=made_by("tune"),
    output:
        OUTPUTS["tune"],
    log:
        "logs/{dataset}/{method}/tune-{key}.log",
    group:
        job_group
    threads: job_threads
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
        turn=1,
    params:
        spec=job_spec,
    message:
        "Tuning {wildcards.method} on {wildcards.dataset}"
    shell:
        stage("tune {output:q} >{log:q} 2>&1")


rule fit:
    input:
        data=made_by("prepare"),
        choices=made_by("tune"),
    output:
        OUTPUTS["fit"],
    log:
        "logs/{dataset}/{method}/fit-{key}.log",
    group:
        job_group
    threads: job_threads
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
        turn=1,
    params:
        spec=job_spec,
    message:
        "Fitting {wildcards.method} on {wildcards.dataset}"
    shell:
        stage("fit {output:q} >{log:q} 2>&1")


rule sweep:
    input:
        data=made_by("prepare"),
        choices=made_by("tune"),
    output:
        OUTPUTS["sweep"],
    log:
        "logs/{dataset}/{method}/sweep-{key}.log",
    group:
        job_group
    threads: job_threads
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
        turn=1,
    params:
        spec=job_spec,
    message:
        "Sweeping {wildcards.method} on {wildcards.dataset}"
    shell:
        stage("fit {output:q} >{log:q} 2>&1")
