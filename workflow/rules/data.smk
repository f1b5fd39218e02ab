rule download:
    output:
        download_path("{file}"),
    log:
        "logs/download/{file}.log",
    wildcard_constraints:
        file="|".join(re.escape(spec["name"]) for spec in PLAN.downloads.values()),
    localrule: True
    params:
        spec=download_spec,
    message:
        "Fetching {wildcards.file}"
    shell:
        stage("download >{log:q} 2>&1")


rule prepare:
    input:
        downloads_and_own_files,
    output:
        multiext(OUTPUTS["prepare"], *PREPARED),
    log:
        "logs/{dataset}/prepare-{key}.log",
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
        "Reading and splitting {wildcards.dataset}"
    shell:
        stage("prepare {output:q} >{log:q} 2>&1")
