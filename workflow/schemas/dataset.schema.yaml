$schema: https://json-schema.org/draft/2020-12/schema
description: One entry of the `datasets` section. docs/your-data.md explains the keys.
type: object
additionalProperties: false
if: {required: [builtin]}
then:
  propertyNames:
    enum: [builtin, downloads, split, group_repeats, kind, title, tag, suite, credit, size, expect]
else:
  if: {required: [loader]}
  then:
    propertyNames:
      enum: [loader, files, optional, downloads, split, group_repeats, kind, title, tag, suite,
             credit, size, expect]
  else:
    required: [train]
    if: {properties: {train: {type: object}}}
    then: {properties: {test: {type: object}}}
    else: {properties: {test: {type: string}}}
dependentRequired: {files: [loader]}
dependentSchemas:
  test:
    properties:
      split: {propertyNames: {not: {const: rows}}}
properties:
  # Where the data are
  train: &files
    description: A file, or one file for each task.
    type: [string, object]
    minLength: 1
    minProperties: 1
    additionalProperties: &file {type: string, minLength: 1}
  test: *files
  builtin:
    enum: [cora, digits, heart, mfeat, radon, scene15, school, sentiment, steel, synthetic-tasks,
           wikipedia, yeast-river,
           adult, amazon, ames, ausbi, bank, bemtpl97, bike, california, chem97, credit_data, datacar,
           diamonds, docvis, electricity, elevators, flights, happiness, insteval, kin40k, letter,
           nlswork, pol, salaries, scotssec, shoppers, shuttle,
           bank-forward, bike-forward, electricity-forward, flights-forward, shoppers-forward,
           chem97-grouped, docvis-grouped, nlswork-grouped,
           anes, beijing, computers, hotel_cancel, hotel_rates, rain_aus, sba_loans, seoul_bike,
           vic_elec, walmart]
  loader: {type: string, pattern: '^\w+(\.\w+)+$'}
  files: {type: array, items: *file}
  optional: {type: boolean}
  downloads:
    type: object
    # A relative path that cannot leave the data folder.
    propertyNames: {pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)*$'}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [url, sha256]
      properties:
        url: {type: string, pattern: '^https?://'}
        sha256: {type: string, pattern: '^[0-9a-fA-F]{64}$'}

  # What the columns mean
  target: &names
    type: [string, integer, array]
    items: {type: [string, integer]}
  task: *names
  group: &name {type: [string, integer]}
  weight: *name
  weight_type: {enum: [counts, sampling]}
  exposure: *name
  time: *name
  group_repeats: {type: boolean}
  ignore: *names
  categorical: *names
  numeric: *names
  kind: {enum: [classes, labels, regression, count, ordinal]}

  # How the file is written
  format: {enum: [csv, xlsx, arff, libsvm, matlab, npz, netcdf, parquet, feather, stata, spss, sas, xport, r]}
  sheet: {type: [string, integer]}
  header: {type: integer, minimum: 0}
  delimiter: {type: string, minLength: 1}
  decimal: {enum: ['.', ',']}
  encoding: {type: string}
  date_order: {enum: [dmy, mdy, ymd]}
  missing:
    type: [string, number, array]
    items: {type: [string, number]}
  limits:
    type: object
    additionalProperties: false
    properties:
      bytes: &count {type: integer, minimum: 1}
      rows: *count
      columns: *count
      cells: *count
      tasks: *count
      classes: *count
      categories: *count

  split:
    type: object
    additionalProperties: false
    dependentSchemas:
      rows: {propertyNames: {enum: [rows, max_train]}}
    properties:
      test_fraction: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      repeats: *count
      folds: {type: [integer, "null"], minimum: 2}
      leave_one_task_out:
        {type: [boolean, array], minItems: 1, uniqueItems: true, items: {type: [string, number]}}
      stratify: {enum: [tasks, classes]}
      max_train: {type: [integer, "null"], minimum: 2}
      seed: {type: integer, minimum: 0}
      rows:
        type: array
        minItems: 1
        items:
          type: object
          additionalProperties: false
          required: [test]
          properties:
            train: &rows {type: [string, array], items: *count}
            test: *rows

  # How it is shown and planned
  title: {type: string}
  tag: {type: string}
  suite: {enum: [design, confirmation]}
  credit: {type: string}
  size:
    description: A rough size, from which cluster resources are scaled before the data are read.
    type: object
    additionalProperties: false
    properties: {rows: *count, features: *count, outputs: *count}
  expect:
    type: object
    additionalProperties: false
    properties: {features: *count, classes: *count, tasks: *count}
