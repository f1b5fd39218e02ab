studies:
  # Every row of `reproduce` is also a row of `paper`, and the two share their cached fits.
  reproduce:
    title: The paper as printed
    description: >-
      Tables 1 to 4 and Figure 2 of Zhu, Chen and Xing (2011), by the journal's Algorithms 2 and 3,
      with the paper's rivals and with controls. Tuning is frugal. Each claim rests on five seeds or
      more. On School each split has a seed of its own: ten for the tables, and five for Figure 2.
    datasets: &datasets [trecvid2003, flickr, wikipedia, mfeat, scene15, yeast, scene, school]
    # For a dataset that you add. Each method runs where it suits the kind of data.
    methods: [ilsvm-2011, ibp-svm-2011, efh-svm, mmh, mt-ilsvm-2011, mt-ibp-svm-2011,
      yaxue-no-intercept, piyushrai-1-no-intercept, piyushrai-2-no-intercept, stl, bmtl, mtgp, mtrl]
    seeds: 5
    pictures: [ilsvm-2011]
    per_dataset:
      trecvid2003: &printed-classes
        methods:
          [ilsvm-2011, ilsvm-no-pull-2011, ibp-svm-2011, ibp-svm-one-sweep-2011, efh-svm, mmh]
      flickr: *printed-classes
      wikipedia: *printed-classes
      mfeat: *printed-classes
      scene15: *printed-classes
      yeast: &printed-labels
        methods:
          - mt-ilsvm-2011
          - mt-ilsvm-no-pull-2011
          - mt-ibp-svm-2011
          - mt-ibp-svm-one-sweep-2011
          - yaxue-no-intercept
          - piyushrai-1-no-intercept
          - piyushrai-2-no-intercept
      scene: *printed-labels
      school:
        seeds: 1
        methods:
          - mt-ilsvm-2011
          - mt-ilsvm-no-pull-2011
          - mt-ibp-svm-2011
          - mt-ibp-svm-one-sweep-2011
          - mt-ilsvm-f-2011
          - mt-ibp-svm-f-2011
          - mt-ibp-svm-f-one-sweep-2011
          - stl
          - bmtl
          - mtgp
          - mtrl
    # What makes the study quick. `paper-full` does without it.
    variants: &economies
      ilsvm-2011:
        while_tuning: {max_iter: 3}
        grid: {C: [0.01, 0.1, 1], alpha: null}
      mt-ilsvm-2011:
        while_tuning: {max_iter: 3}
        datasets: {school: {grid: {C: [0.3, 1, 3], alpha: null}}}
      mt-ilsvm-f-2011: {tuned_as: mt-ilsvm-2011}
      mt-ibp-svm-f-2011: {tuned_as: mt-ibp-svm-2011}
      mtgp: {grid: {rank: null}}
    sweeps: &sweeps
      # Figure 2 takes √α from 1 to 6, and on Yeast √C at 0.1 and from 1 to 6.
      alpha: &alpha
        label: α
        methods: &printed [mt-ilsvm-2011]
        datasets: [yeast, school]
        setting: alpha
        values: [1, 4, 9, 16, 25, 36]
        scale: sqrt
        splits: 5
        per_dataset: {yeast: {seeds: 5}}
      C: &C
        methods: *printed
        datasets: [yeast, school]
        setting: C
        values: [0.01, 1, 4, 9, 16, 25, 36]
        scale: sqrt
        splits: 5
        per_dataset:
          yeast: {seeds: 5}
          school: {values: [0.05, 0.15, 0.3, 0.6, 1, 1.6, 2.3], scale: linear}
      train-size: &train-size
        label: Share of each school's training rows
        methods: *printed
        datasets: [school]
        setting: train_fraction
        values: [0.5, 0.6, 0.7, 0.8, 0.9, 1]
      variances: &variances
        label: Noise and prior variances
        methods: *printed
        datasets: [school]
        splits: 5
        points:
          fixed: {}
          estimated: {noise_variance: estimate, prior_variance: estimate}
      noise: &noise
        label: λ
        methods: [mt-ilsvm-2011, mt-ibp-svm-2011, mt-ibp-svm-one-sweep-2011]
        datasets: [yeast, scene, school]
        setting: noise_variance
        values: [1.0e-5, 1.0e-4, 0.001, 0.002, 0.003, 0.004]
        scale: log
        splits: 3
        per_dataset:
          yeast: {seeds: 3}
          scene: {values: [3.0e-5, 3.0e-4, 0.003, 0.01, 0.02, 0.03, 0.04], seeds: 3}
          school: {values: [0.01, 0.03, 0.1, 0.15, 0.2, 0.3]}
      # Table 1's models with few latent features. The rivals call that setting by another name.
      features: &features
        label: Latent features
        methods: [ilsvm-2011, ilsvm-no-pull-2011, ibp-svm-2011]
        datasets: [trecvid2003, flickr, wikipedia, mfeat, scene15]
        setting: truncation
        values: [5, 10, 20]
        scale: log
        seeds: 3
      hidden-units: {<<: *features, label: Hidden units, methods: [mmh, efh-svm], setting: n_components}
      # The journal's Figure 3.
      mmh-size:
        <<: *features
        label: Hidden units
        methods: [mmh]
        setting: n_components
        values: [10, 20, 30, 40, 50, 60, 70, 80]
        scale: linear
      # The journal says that estimating the variances moves iLSVM as little as MT-iLSVM.
      ilsvm-variances:
        <<: *variances
        methods: [ilsvm-2011]
        datasets: [trecvid2003, flickr, wikipedia]
        seeds: 5

  paper: &paper
    title: The paper's experiments
    description: >-
      The study `reproduce`, with this library's default models and today's usual methods beside
      it. Tuning is frugal: one seed, and settings searched in stages. Table 4 and the sweeps
      reuse each split's chosen settings.
    datasets: *datasets
    # For a dataset that you add. Each method runs where it suits the kind of data.
    methods: [kernel-ilsvm, ilsvm, ibp-svm, ilsvm-2011, ibp-svm-2011, efh-svm, mmh, mt-ilsvm,
      mt-ibp-svm, mt-ilsvm-2011, mt-ibp-svm-2011, yaxue, piyushrai-1, piyushrai-2, stl, bmtl, mtgp,
      mtrl, constant, linear-svm, rbf-svm, gradient-boosting]
    seeds: 5
    per_dataset: &per_dataset
      trecvid2003: &classes
        methods:
          - kernel-ilsvm
          - ilsvm
          - ibp-svm
          - ilsvm-gibbs
          - ibp-svm-gibbs
          - ilsvm-2011
          - ilsvm-no-pull-2011
          - ibp-svm-2011
          - ibp-svm-one-sweep-2011
          - efh-svm
          - mmh
          - constant
          - linear-svm
          - rbf-svm
          - gradient-boosting
      flickr: *classes
      wikipedia: *classes
      mfeat: *classes
      scene15: *classes
      yeast: &labels
        methods:
          - kernel-ilsvm
          - mt-ilsvm
          - mt-ibp-svm
          - mt-ilsvm-f
          - mt-ibp-svm-f
          - mt-ilsvm-gibbs
          - mt-ibp-svm-gibbs
          - mt-ilsvm-rbf
          - mt-ilsvm-2011
          - mt-ilsvm-no-pull-2011
          - mt-ibp-svm-2011
          - mt-ibp-svm-one-sweep-2011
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
          - mt-ilsvm-gibbs
          - mt-ibp-svm-gibbs
          - mt-ilsvm-2011
          - mt-ilsvm-no-pull-2011
          - mt-ibp-svm-2011
          - mt-ibp-svm-one-sweep-2011
          - mt-ilsvm-f-2011
          - mt-ibp-svm-f-2011
          - mt-ibp-svm-f-one-sweep-2011
          - stl
          - bmtl
          - mtgp
          - mtrl
          - constant
          - pooled-ridge
          - mixed-effects
          - linear-svm
          - gradient-boosting
    variants:
      <<: *economies
      kernel-ilsvm: &for-f1 {kinds: {labels: {settings: {decision: f1}}}}
      # Without the inputs beside them, the codes must carry the classes. These two are not tuned.
      ilsvm-codes:
        extends: ilsvm
        label: iLSVM, codes alone
        settings: {include_inputs: false, n_estimators: 1}
        grid: {scaling: null, C: null, alpha: null}
        save: false
      ibp-svm-codes: {extends: ilsvm-codes, label: "IBP+SVM, codes alone", settings: {joint: false}}
    sweeps:
      <<: *sweeps
      alpha: {<<: *alpha, methods: &both [mt-ilsvm, mt-ilsvm-2011]}
      C: {<<: *C, methods: *both}
      train-size: {<<: *train-size, methods: *both}
      variances: {<<: *variances, methods: *both}
      features:
        <<: *features
        methods: [ilsvm-2011, ilsvm-no-pull-2011, ibp-svm-2011, ilsvm-codes, ibp-svm-codes]

  paper-full:
    <<: *paper
    title: The paper's experiments, with full grids
    description: >-
      As the study `paper`, but tuning tries every combination of each whole grid, and School has
      five seeds for each split, and all ten splits in every sweep.
    search: full
    per_dataset:
      <<: *per_dataset
      school: {<<: *school, seeds: 5, jobs_per_method: 10}
    variants: {kernel-ilsvm: *for-f1}
    sweeps:
      <<: *sweeps
      alpha: {<<: *alpha, methods: *both, splits: 10}
      C: {<<: *C, methods: *both, splits: 10}
      train-size: {<<: *train-size, methods: *both}
      variances: {<<: *variances, methods: *both, splits: 10}
      noise: {<<: *noise, splits: 10}
