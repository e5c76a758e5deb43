site_name: Prob-PSENN for TensorFlow
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [docs/site.py]

theme:
  name: readthedocs
  highlightjs: false

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            show_root_heading: true
            show_source: false

markdown_extensions: [{toc: {permalink: true}}]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - README.md
  - docs/method.md
  - Train on your own data:
      - docs/guide/own-images.md
      - docs/guide/inputs.md
      - docs/guide/photos.md
      - docs/guide/regions.md
      - docs/guide/one-class.md
      - docs/guide/recommended.md
  - Check and use a model:
      - docs/guide/review.md
      - docs/guide/decisions.md
      - docs/guide/serving.md
  - Check the paper:
      - docs/guide/running.md
      - docs/guide/gpus.md
      - docs/results/reproduction.md
      - docs/results/figures.md
      - docs/results/comparison.md
  - Our own results:
      - docs/results/recommended.md
      - docs/results/photos.md
      - docs/results/heads.md
      - docs/results/promises.md
      - docs/results/robustness.md
      - docs/results/encoding.md
      - docs/results/performance.md
  - Build on the code:
      - docs/guide/extending.md
      - docs/reference.md
      - docs/api.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
