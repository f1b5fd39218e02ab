$schema: https://json-schema.org/draft/2020-12/schema
description: The top level of a config file. Each entry of a section has its own schema.
type: object
additionalProperties: false
properties:
  datasets: &section {type: [object, "null"]}
  methods: *section
  studies: *section
  metrics: *section
  default_study: {type: string}
  data_dir: {type: string, minLength: 1}
  only_methods: &selection {type: [string, array], items: {type: string}, minItems: 1}
  only_datasets: *selection
  retry: &switch {enum: [true, false, "true", "false"]}
  prune: *switch
