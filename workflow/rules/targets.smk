for name in PLAN.config.studies:

    rule:
        name:
            name
        input:
            study_files(name),
        localrule: True

    rule:
        name:
            f"record-{name}"
        input:
            study_cubes(name),
        log:
            f"logs/{name}/record.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            cubes=record_setting(name, "cubes"),
            folder=record_setting(name, "folder"),
            datasets=record_setting(name, "datasets"),
            methods=record_setting(name, "methods"),
            entries=record_setting(name, "entries"),
        shell:
            job("record", "2>&1 | tee {log:q}")


# table1 to table4
for name, table in layout()["tables"].items():

    rule:
        name:
            name
        input:
            expand(
                "results/{study}/tables/{name}{view}.{ending}",
                study=PAPER_STUDY,
                name=name,
                view=["", "-published"] + ["-differences"] * ("sweep" not in table),
                ending=["csv", "md", "tex"],
            ),
        localrule: True


rule figure2:
    input:
        multiext(f"results/{PAPER_STUDY}/figures/figure2", ".pdf", ".png"),
    localrule: True


rule reference:
    """Draw each recorded study that has changed, and write the results pages."""
    input:
        expand("results/reference/{study}/report.html", study=PLAN.recorded),
    log:
        "logs/reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recorded=recorded_setting("recorded"),
        tables=recorded_setting("tables"),
    shell:
        job("pages", "2>&1 | tee {log:q}")


rule fetch:
    input:
        PLAN.files_to_fetch(),
    localrule: True


rule cache:
    log:
        "logs/cache.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        usage=cache_setting,
    message:
        "Measuring the cache"
    shell:
        job("cache", "2>&1 | tee {log:q}")


onstart:
    start_run()


onsuccess:
    print_summaries()
