# For `snakemake --sdm conda`. Snakemake moves this file before it uses it, which would break a
# relative path here, so the script beside it installs the package.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
