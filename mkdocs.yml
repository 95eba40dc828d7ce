site_name: tabgym
site_description: Tabular reinforcement learning on Gymnasium

nav:
  - Home: README.md
  - Learn:
      - tutorial.md
      - methods.md
      - window.md
      - notebooks.md
      - A first lesson (download): notebooks/first-lesson.ipynb
  - Teach:
      - teaching.md
      - gallery/README.md
  - Research:
      - experiments.md
      - studies.md
      - extending.md
      - large-worlds.md
  - Your problem:
      - your-environment.md
      - models.md
      - planning.md
      - policies.md
      - logs.md
      - Your own environment (download): notebooks/your-own-environment.ipynb
  - Reference:
      - algorithms.md
      - environments.md
      - reference/training.md
      - reference/solvers.md
      - reference/metrics.md
      - reference/derived-models.md
      - compiling.md
      - formats.md
      - platforms.md
      - reference/commands.md
      - reference/glossary.md
  - API:
      - api/training.md
      - api/agents.md
      - api/models.md
      - api/planning.md
      - api/experiments.md
      - api/display.md
      - api/worlds.md
      - api/compiler.md
      - api/errors.md
  - Project:
      - performance.md
      - every-world.md
      - architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md

theme:
  font: false # The site asks no other host for anything.
  palette:
    primary: blue grey
    accent: blue
  features:
    - content.code.copy
    - navigation.footer
    - navigation.tabs
    - search.highlight

extra_css: [site/style.css]
exclude_docs: |
  /site/*.py
  __pycache__/
watch: [tabgym, CHANGELOG.md, CONTRIBUTING.md]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # These anchors are the ones that a Git host makes, so a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - macros:
      module_name: docs/site/macros
      j2_variable_start_string: "<!--="
      j2_variable_end_string: "-->"
      on_error_fail: true
      on_undefined: strict
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            extensions: [docs/site/docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
