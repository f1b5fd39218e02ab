$schema: https://json-schema.org/draft/2020-12/schema
description: One method, with the defaults that the planner fills in. See docs/config.md.
type: object
additionalProperties: false
properties:
  <<: &overridable
    estimator: &import_path {type: string, pattern: '^\w+(\.\w+)+$', default: null}
    version: {type: integer, minimum: 1, default: null}
    label: {type: string}
    family: {enum: [ours, paper, peer, user], default: user}
    joint: {type: boolean, default: null}
    protocol: {enum: ["2011", null], default: null}
    origin: {enum: [ours, null], default: null}
    counterpart: {type: [string, "null"], default: null}
    requires: {type: array, items: {type: string, pattern: '^\w+$'}, default: []}
    settings: {type: object}
    while_tuning: {type: object}
    time_limit: {type: [number, "null"], exclusiveMinimum: 0, maximum: 1.0e+8, default: null}
    steps:
      type: object
      propertyNames: {pattern: '^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*$'}
      additionalProperties:
        if: {type: object}
        then:
          additionalProperties: false
          required: [estimator]
          properties: {estimator: *import_path, settings: {type: object}}
        else: {enum: [none, standard, minmax, maxabs, center]}
    grid:
      type: object
      additionalProperties: {type: [array, "null"], minItems: 1}
    search:
      default: full
      if: {type: array}
      then: {items: {type: array, minItems: 1, items: {type: string}}}
      else: {enum: [full, frugal]}
    path: {type: [string, "null"], default: null}
    inputs: {enum: [encoded, table], default: encoded}
    tasks: {enum: [pooled, one-hot, per-task, own], default: pooled}
    needs: {enum: [task-per-row, target-matrix, tasks, null], default: null}
    unlabeled: {type: boolean, default: false}
    thresholds: {enum: [true, false, accuracy, f1, f1_micro, f1_macro], default: false}
    deterministic: {type: boolean, default: false}
    seeds: {type: [integer, "null"], minimum: 1, default: null}
    save: {type: boolean, default: false}
    skip: {type: [string, "null"], default: null}
    tuned_as: {type: [string, "null"], default: null}
    resources:
      type: object
      additionalProperties: false
      properties:
        threads: &count {type: integer, minimum: 1}
        mem_mb: *count
        runtime: *count
  extends: {type: string}
  kinds:
    type: object
    additionalProperties: false
    properties:
      classes: &override {type: object, additionalProperties: false, properties: *overridable}
      labels: *override
      regression: *override
      count: *override
      ordinal: *override
  datasets: {type: object, additionalProperties: *override}
