rule fetch:
    input:
        PLAN.files_to_fetch(),
    localrule: True


for name, study in PLAN.studies.items():
    files = study.report_files()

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
            study.report.inputs,
        output:
            files["page"],
            files["scores"],
            [directory(files[folder]) for folder in ("cubes", "tables", "figures")],
            stamp=study.report.output,
        log:
            f"logs/{name}/report.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            spec=constant(study.report.argument),
        message:
            "Writing tables, figures and the report"
        shell:
            stage("report {output.stamp:q} >{log:q} 2>&1")

    # The reference cubes are part of a checkout, not of an installed package.
    if REFERENCE.parent.is_dir():

        rule:
            name:
                f"record-{name}"
            input:
                study_targets(name),
            log:
                f"logs/{name}/record.log",
            localrule: True
            conda:
                ENVIRONMENT
            params:
                spec=constant(json.dumps(study.record)),
            shell:
                stage("record 2>&1 | tee {log:q}")


if REFERENCE.parent.is_dir():

    rule reference:
        log:
            "logs/reference.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            spec=constant(json.dumps({"folder": str(REFERENCE)})),
        shell:
            stage("reference 2>&1 | tee {log:q}")


onstart:
    take_lock()


onsuccess:
    print_summaries()
