# From the checkout: conda env create -f environment.yml && conda activate ilsvm
name: ilsvm
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - numpy>=2.2.5
  - scipy>=1.15
  - scikit-learn>=1.6
  - numba>=0.61.2
  - pandas
  - xarray>=2025.8
  - netcdf4
  - h5py
  - matplotlib-base
  - statsmodels
  - pip
  # conda-forge has no snakemake. pip adds it and the remaining dependencies.
  - pip:
      - -e .[workflow,cluster]
