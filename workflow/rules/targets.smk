rule fetch:
    input:
        PLAN.files_to_fetch(),
    localrule: True


rule cache:
    log:
        "logs/cache.log",
    localrule: True
    params:
        spec=cache_spec,
    message:
        "Measuring the cache"
    shell:
        stage("cache 2>&1 | tee {log:q}")


for name in PLAN.studies:
    files = report_files(name)

    rule:
        name:
            name
        input:
            study_targets(name),
        localrule: True

    rule:
        name:
            f"report-{name}"
        input:
            cubes=report_inputs(name, "cube"),
            pictures=report_inputs(name, "pictures"),
        output:
            files["page"],
            files["scores"],
            [directory(files[folder]) for folder in ("cubes", "tables", "figures")],
            stamp=OUTPUTS["report"].format(study=name),
        log:
            f"logs/{name}/report.log",
        localrule: True
        params:
            spec=report_spec(name),
        message:
            "Writing tables, figures and the report"
        shell:
            stage("report {output.stamp:q} >{log:q} 2>&1")

    rule:
        name:
            f"record-{name}"
        input:
            report_inputs(name, "cube"),
        log:
            f"logs/{name}/record.log",
        localrule: True
        params:
            spec=record_spec(name),
        shell:
            stage("record 2>&1 | tee {log:q}")


rule reference:
    log:
        "logs/reference.log",
    localrule: True
    params:
        spec=constant("{}"),
    shell:
        stage("reference 2>&1 | tee {log:q}")


keep_numeric_names()


onstart:
    start_run()


onsuccess:
    print_summaries()
