studies:
  quick:
    title: Quick study
    description: >-
      A short tour that needs no download: small grids, three folds and one seed.
      The study `reproduce` runs the paper's experiments.
    datasets: [yeast-river, digits, synthetic-tasks]
    methods: [kernel-ilsvm, mt-ilsvm, mt-ibp-svm, mt-ilsvm-2011, linear-svm, constant]
    folds: 3
    batch: true
    pictures: [kernel-ilsvm, ilsvm, mt-ilsvm]
    per_dataset:
      digits: {methods: [kernel-ilsvm, ilsvm, ibp-svm, linear-svm, constant]}
      synthetic-tasks: {methods: [kernel-ilsvm, mt-ilsvm, mt-ibp-svm, stl, pooled-ridge, constant]}
    variants:
      kernel-ilsvm: {kinds: {labels: {settings: {decision: f1}}}}
      ilsvm: &small {grid: {C: [0.1, 1, 10], alpha: null}}
      mt-ilsvm: *small
      linear-svm: {grid: {scale: [standard, none], C: [0.001, 0.01, 0.1, 1]}}
    sweeps:
      train-size:
        label: Share of the training rows
        methods: [mt-ilsvm]
        datasets: [synthetic-tasks]
        setting: train_fraction
        values: [0.25, 0.5, 0.75, 1]
