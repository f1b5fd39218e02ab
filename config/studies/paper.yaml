studies:
  paper: &paper
    title: The paper's experiments
    description: >-
      Tables 1 to 4 and Figure 2 of Zhu, Chen and Xing (2011). Tuning is frugal: one seed, and
      settings searched in stages. School has one seed for each of its ten splits. Table 4 and
      the sweeps reuse each split's chosen settings.
    datasets: [trecvid2003, flickr, wikipedia, mfeat, scene15, yeast, scene, school]
    methods:
      - kernel-ilsvm
      - ilsvm
      - ibp-svm
      - ilsvm-2011
      - ibp-svm-2011
      - efh-svm
      - mmh
      - constant
      - linear-svm
      - rbf-svm
      - gradient-boosting
    seeds: 5
    per_dataset: &per_dataset
      yeast: &labels
        methods:
          - kernel-ilsvm
          - mt-ilsvm
          - mt-ibp-svm
          - mt-ilsvm-f
          - mt-ibp-svm-f
          - mt-ilsvm-rbf
          - mt-ilsvm-2011
          - mt-ibp-svm-2011
          - mt-ilsvm-f-2011
          - mt-ibp-svm-f-2011
          - yaxue
          - piyushrai-1
          - piyushrai-2
          - yaxue-no-intercept
          - piyushrai-1-no-intercept
          - piyushrai-2-no-intercept
          - constant
          - linear-svm
          - rbf-svm
          - gradient-boosting
      scene: *labels
      school: &school
        seeds: 1
        methods:
          - kernel-ilsvm
          - mt-ilsvm
          - mt-ibp-svm
          - mt-ilsvm-f
          - mt-ibp-svm-f
          - mt-ilsvm-2011
          - mt-ibp-svm-2011
          - mt-ilsvm-f-2011
          - mt-ibp-svm-f-2011
          - stl
          - bmtl
          - mtgp
          - mtrl
          - constant
          - pooled-ridge
          - mixed-effects
          - linear-svm
          - gradient-boosting
    sweeps:
      # Figure 2 takes √α from 1 to 6, and on Yeast √C at 0.1 and from 1 to 6.
      alpha:
        label: α
        methods: &swept [mt-ilsvm, mt-ilsvm-2011]
        datasets: [yeast, school]
        setting: alpha
        values: [1, 4, 9, 16, 25, 36]
        scale: sqrt
      C:
        methods: *swept
        datasets: [yeast, school]
        setting: C
        values: [0.01, 1, 4, 9, 16, 25, 36]
        scale: sqrt
        per_dataset:
          school: {values: [0.05, 0.15, 0.3, 0.6, 1, 1.6, 2.3], scale: linear}
      train-size:
        label: Share of each school's training rows
        methods: *swept
        datasets: [school]
        setting: train_fraction
        values: [0.5, 0.6, 0.7, 0.8, 0.9, 1]
      variances:
        label: Noise and prior variances
        methods: *swept
        datasets: [school]
        points:
          fixed: {}
          estimated: {noise_variance: estimate, prior_variance: estimate}

  paper-full:
    <<: *paper
    title: The paper's experiments, with full grids
    description: >-
      As the study `paper`, but tuning tries every combination of each grid, and School has five
      seeds for each split.
    search: full
    per_dataset:
      <<: *per_dataset
      school: {<<: *school, seeds: 5, jobs_per_method: 10}
