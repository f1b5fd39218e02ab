site_name: ilsvm
strict: true
use_directory_urls: false
theme: {name: material, font: false}
exclude_docs: "*.nc"
validation: {anchors: warn, omitted_files: warn}
markdown_extensions: [md_in_html, tables, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warnings: false}
            force_inspection: true
            heading_level: 3
            inherited_members: [fit, predict, predict_proba, predict_interval, decision_function, transform, score, save]
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Reproduce the paper: [reproduction.md, method.md, estimators.md, sampling.md]
  - Add a method: [adding-a-method.md, workflow.md, config.md, report.md, datasets.md, baselines.md, cluster.md]
  - Fit a table: [tutorial.md, python-tutorial.md, cli.md, your-data.md, kernel.md, explain.md, saved-models.md, accuracy.md, speed.md]
  - Extend the framework: [constraints.md, api.md, architecture.md]
  - Recorded results: [results.md, results/reproduce.md, results/paper.md, results/tables.md, results/suite.md, results/ablation.md]
