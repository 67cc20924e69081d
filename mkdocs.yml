site_name: maxagree
use_directory_urls: false # So that site/index.html works straight from the disk.
exclude_docs: figures/
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [style.css]
hooks: [scripts/render_math.py, scripts/render_doctests.py, scripts/render_lessons.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight
  - pymdownx.superfences
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Getting started: index.md
  - how-do-i.md
  - Solving:
      - problems.md
      - solving.md
      - large-tables.md
      - predicting.md
      - constraints.md
      - formulations.md
      - certificates.md
      - long-runs.md
      - experiments.md
      - benchmarks.md
  - The papers:
      - lessons.md
      - papers.md
      - reductions.md
      - your-own.md
      - verify.md
      - teaching.md
      - margins.md
      - chow.md
      - chow-learning.md
      - errata.md
      - errata-goldberg.md
  - Applications:
      - sklearn.md
      - depth.md
  - Reference:
      - glossary.md
      - formats.md
      - instances.md
      - limits.md
      - api.md
  - How it works:
      - architecture.md
      - cone-search.md
      - margin-cones.md
      - constrained-cones.md
      - conflict-search.md
      - integer-search.md
      - box-search.md
      - clause-search.md
      - semidefinite-search.md
      - structured-formulas.md
