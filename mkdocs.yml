site_name: lepski
site_description: Density estimation and deconvolution with nothing to tune
strict: true

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - Guide:
      - Getting started: index.md
      - Bring your data:
          - Tables, units, dates and gaps: data.md
          - Describing your noise: noise.md
          - Large data: large-data.md
          - More than three columns: many-dimensions.md
      - Use the fit:
          - Reading a result: results.md
          - Uncertainty: uncertainty.md
          - Each row's true value: posterior.md
          - Regression on a noisy covariate: regress.md
          - Pictures: plots.md
      - Examples: examples.md
      - Coming from other tools: coming-from.md
      - Troubleshooting: troubleshooting.md
  - Methods and measurements:
      - The default estimator: default.md
      - Accuracy: accuracy.md
      - Coverage of intervals: coverage.md
      - Speed: speed.md
      - The named rules: rules.md
      - The papers: papers.md
      - Rates of convergence: rates.md
  - Reference:
      - Python: api.md
      - C++ and platforms: cpp.md
      - Limits: limits.md
      - File format: file-format.md
      - Architecture: architecture.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

exclude_docs: "*.py"

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.snippets: { check_paths: true }
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
