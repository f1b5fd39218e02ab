# This file is merged over ilsvm's built-in datasets, methods and studies.
# `snakemake --cores 2` runs the default study, and `snakemake --cores 2 NAME` any other.
# The built-in study `quick` needs no network; `paper` is the full reproduction.
default_study: quick

# To compare methods on your own data, remove the "# " from the lines below and edit them.
# `ilsvm inspect FILE` shows how a file is read.

# datasets:
#   clinics:
#     train: data/clinics.csv   # CSV, TSV, xlsx, ARFF, LIBSVM, MATLAB, npz or NetCDF
#     target: [outcome]         # one column, or several labels or numbers
#     task: site                # optional: the task of each row
#     ignore: [patient]         # optional: columns to leave out
#     split: {test_fraction: 0.25, repeats: 3, seed: 0}   # or a test file: `test: FILE`
#
# studies:
#   mine:
#     datasets: [clinics]
#     methods: [mt-ilsvm, linear-svm, constant]   # for three or more classes: ilsvm
#     folds: 5                  # cross-validation inside each split's training rows
#     seeds: 1                  # runs per split
