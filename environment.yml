# Run `conda env create --file environment.yml` in this folder.
name: glvpinn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # conda-forge has no DeepXDE, and pip keeps the versions equal to those of `make install`.
  - pip:
      - --constraint requirements.txt
      - --editable .[workflow]
