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
  - Start: [tutorial.md, python-tutorial.md, choosing.md]
  - Models: [kernel.md, estimators.md, method.md, constraints.md, explain.md, saved-models.md]
  - Data: [your-data.md, datasets.md, cli.md]
  - Studies: [workflow.md, config.md, adding-a-method.md, baselines.md, cluster.md, report.md, cubes.md]
  - Results: [reproduction.md, results.md, results/tables.md, results/suite.md, results/reproduce.md, results/paper.md, results/ablation.md, speed.md]
  - Reference: [api.md, reference.md, architecture.md]
