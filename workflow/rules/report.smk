checkpoint draw:
    """Draw a study's tables and figures, or one of them, in one process: imports cost the most."""
    input:
        cubes=needed("results/cache/*/cube-*.nc"),
        pictures=needed("results/cache/*/pictures-*.json"),
        record=sources,  # for results/reference/
    output:
        directory("results/cache/reports/{study}/drawn-{key}"),
    log:
        "logs/{study}/draw-{key}.log",
    benchmark:
        "logs/{study}/draw-{key}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    params:
        only=setting("only"),
        tables=setting("tables"),  # each one's methods, datasets and metrics
        provenance=setting("provenance"),
        recorded=setting("recorded"),
    message:
        "Drawing tables and figures"
    shell:
        job(
            "draw --cubes {input.cubes:q} {input.record:q} --pictures {input.pictures:q}"
            " --output {output:q}"
        )


rule table:
    input:
        drawn=smallest_drawing,
    output:
        csv=report(
            "results/{study}/tables/{name}.csv",
            caption="../report/table.rst",
            category="Tables",
            labels={"study": "{study}", "table": "{name}"},
        ),
        markdown="results/{study}/tables/{name}.md",
        latex="results/{study}/tables/{name}.tex",
    log:
        "logs/{study}/tables/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        drawing=name_of(smallest_drawing),
    message:
        "Placing the table {wildcards.name}"
    shell:
        "cp {input.drawn:q}/tables/{wildcards.name:q}.{{csv,md,tex}}"
        " results/{wildcards.study:q}/tables/ 2>{log:q}"


rule figure:
    input:
        drawn=smallest_drawing,
    output:
        png=report(
            "results/{study}/figures/{name}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"study": "{study}", "figure": "{name}"},
        ),
        pdf="results/{study}/figures/{name}.pdf",
    log:
        "logs/{study}/figures/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        drawing=name_of(smallest_drawing),
    message:
        "Placing the figure {wildcards.name}"
    shell:
        "cp {input.drawn:q}/figures/{wildcards.name:q}.{{png,pdf}}"
        " results/{wildcards.study:q}/figures/ 2>{log:q}"


rule pdf:
    """Typeset the paper's tables and Figure 2."""
    input:
        drawn=whole_drawing,
    output:
        report(
            "results/{study}/paper.pdf",
            caption="../report/pdf.rst",
            category="Reports",
            labels={"study": "{study}", "format": "PDF"},
        ),
    log:
        "logs/{study}/pdf.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        drawing=name_of(whole_drawing),
    message:
        "Typesetting the paper's tables"
    shell:
        """
        scratch=$(mktemp -d)
        trap 'rm -r "$scratch"' EXIT
        (
            cd {input.drawn:q} && pdflatex -interaction=nonstopmode -halt-on-error \\
            -output-directory "$scratch" paper.tex
        ) >{log:q} 2>&1
        cp "$scratch/paper.pdf" {output:q}
        """


rule report:
    """Place the page that holds everything, with the cubes and scores beside it."""
    input:
        "results/{study}/tables/datasets.csv",  # every study has these two
        "results/{study}/figures/scores.png",
        drawn=whole_drawing,
        tables=drawn("tables/*"),
        figures=drawn("figures/*"),
        pdf=pdf_if_possible,
    output:
        page=report(
            "results/{study}/report.html",
            caption="../report/page.rst",
            category="Reports",
            labels={"study": "{study}", "format": "HTML"},
        ),
        scores="results/{study}/scores.csv",
        # Snakemake would empty a directory output, with any files of your own.
        cubes=touch("results/{study}/cubes/.placed"),
    log:
        "logs/{study}/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        drawing=name_of(whole_drawing),
    message:
        "Placing the report"
    shell:
        job("report --drawn {input.drawn:q} --output {output.page:q}")


rule check:
    """Fail if any run did, once the report shows which."""
    input:
        report="results/{study}/report.html",
        drawn=whole_drawing,
        export=needed("results/{study}/.export-*"),
    output:
        "results/{study}/.check-{key}",
    log:
        "logs/{study}/check-{key}.log",
    retries: 0
    localrule: True
    conda:
        ENVIRONMENT
    params:
        study=setting("study"),
    message:
        "Checking for failed cells"
    shell:
        job(
            "check --drawn {input.drawn:q} --output {output:q}",
            "2>&1 | tee {log:q} >&2",
        )
