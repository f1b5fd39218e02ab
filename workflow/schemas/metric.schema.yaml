$schema: https://json-schema.org/draft/2020-12/schema
description: One added metric. See docs/config.md.
type: object
additionalProperties: false
required: [function]
properties:
  function: {type: string, pattern: '^\w+(\.\w+)+$'}
  settings: {type: object}
  kinds: {type: array, minItems: 1, items: {enum: [classes, labels, regression]}}
  input: {enum: [predictions, scores, probabilities]}
  over: {enum: [entries, matrix, tasks]}
  higher_is_better: {type: boolean}
