site_name: maxagree
exclude_docs: figures/
theme:
  name: material
  font: false
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Switch to light mode }
extra_css: [style.css]
extra:
  polyfills: [iframe-worker.js] # Without one of this name, the offline plugin loads one from the web.
hooks:
  - scripts/render_math.py
  - scripts/render_doctests.py
  - scripts/render_copying.py
  - scripts/render_tables.py
  - scripts/render_lessons.py
plugins:
  - search:
      # Split "a.csv" and "f(x)" into words, but not "3.8".
      separator: '[\s\-,:;=\[\]()"/*]+|\.(?!\d)'
  - offline # So that site/index.html works straight from the disk.
  - meta
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            heading_level: 2
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature: true
            separate_signature: true
            show_source: false
markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Guide:
      - index.md
      - how-do-i.md
      - Solving:
          - problems.md
          - solving.md
          - constraints.md
          - scorecards.md
          - predicting.md
          - large-tables.md
          - long-runs.md
      - Publishing:
          - certificates.md
          - experiments.md
          - formulations.md
      - Applications:
          - sklearn.md
          - depth.md
  - Theory and teaching:
      - lessons.md
      - teaching.md
      - papers.md
      - Reductions:
          - reductions.md
          - your-own.md
          - verify.md
      - Algorithms:
          - margins.md
          - chow.md
          - chow-learning.md
      - Errata:
          - errata.md
          - errata-goldberg.md
  - Reference:
      - formats.md
      - instances.md
      - limits.md
      - glossary.md
      - API:
          - Overview: api.md
          - api/problems.md
          - api/bases.md
          - api/constraints.md
          - api/solving.md
          - api/files.md
          - api/experiments.md
          - api/models.md
          - api/margins.md
          - api/reductions.md
          - api/textbook.md
          - api/teaching.md
          - api/chow.md
          - api/sklearn.md
  - How it works:
      - architecture.md
      - benchmarks.md
      - Points:
          - halfspace-search.md
          - box-search.md
          - cone-search.md
          - margin-cones.md
          - constrained-cones.md
          - conflict-search.md
          - integer-search.md
      - Formulas and cuts:
          - clause-search.md
          - semidefinite-search.md
          - structured-formulas.md
