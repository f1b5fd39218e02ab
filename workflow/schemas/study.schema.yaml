$schema: https://json-schema.org/draft/2020-12/schema
description: One study. See docs/config.md. Its variants are checked as methods.
type: object
additionalProperties: false
if: {not: {required: [extends]}}
then: {required: [datasets, methods]}
properties:
  <<: &per_dataset
    methods: &names {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
    seeds: &count {type: integer, minimum: 1}
    splits: *count
    folds: {type: integer, minimum: 2}
    jobs_per_method: *count
    split: {type: object, description: Checked as a dataset's split.}
  datasets: *names
  extends: {type: string}
  reuse: {type: boolean}
  batch: {type: boolean}
  tables:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties: {title: {type: string}, methods: *names, datasets: *names, metrics: *names}
  title: {type: string}
  description: {type: string}
  compare_with: {type: string}
  rank_by: &rank_by
    type: object
    additionalProperties: false
    properties:
      classes: {type: string}
      labels: {type: string}
      targets: {type: string}
      task-classes: {type: string}
      task-regression: {type: string}
      regression: {type: string}
      count: {type: string}
      ordinal: {type: string}
  select_by: &select_by
    type: object
    additionalProperties: false
    properties:
      classes: {type: string}
      labels: {type: string}
      regression: {type: string}
      count: {type: string}
      ordinal: {type: string}
  search: {enum: [full, frugal]}
  score_on: &score_on {enum: [test, cv]}
  metrics: *names
  pictures: {type: array, items: {type: string}}
  per_dataset:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        <<: *per_dataset
        select_by: {if: {type: string}, else: *select_by}
        rank_by: {if: {type: string}, else: *rank_by}
  variants: {type: object}
  sweeps:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      required: [methods]
      if: {required: [points]}
      then: {propertyNames: {not: {enum: [setting, values]}}}
      else: {required: [setting, values]}
      properties:
        methods: *names
        datasets: *names
        setting: {type: string}
        points: {type: object, minProperties: 1, additionalProperties: {type: object}}
        score_on: *score_on
        <<: &sweep_per_dataset
          values: {type: array, minItems: 1, uniqueItems: true}
          seeds: *count
          splits: *count
          label: {type: string}
          scale: {enum: [linear, log, sqrt]}
        per_dataset:
          type: object
          additionalProperties:
            {type: object, additionalProperties: false, properties: *sweep_per_dataset}
