# A user's config for release 8f198b9, with every key and every built-in name.
default_study: mine
data_dir: downloads

datasets:
  clinics: &clinics
    train: data/clinics.csv
    target: [outcome]
    task: site
    ignore: [patient]
    split: {test_fraction: 0.25, repeats: 2, seed: 1}
    title: Four clinics
    tag: synthetic
    credit: Made up
    size: {rows: 200, features: 4, outputs: 4}
  listed:
    <<: *clinics
    split: {rows: [{test: [3, 8, 21]}, {train: first.txt, test: last.txt}]}
  spelt-out:
    train: odd.txt
    test: odd.txt
    target: größe
    group: family
    kind: classes
    ignore: note
    categorical: [dose]
    missing: [-999]
    format: csv
    header: 2
    delimiter: ";"
    decimal: ","
    encoding: cp1252
    expect: {features: 2, classes: 2}
    limits: {bytes: 9999, rows: 99, columns: 9, cells: 999, tasks: 9, classes: 9, categories: 9}
  workbook: {train: workbook.xlsx, sheet: rows, target: y}
  packaged: {builtin: synthetic-tasks}
  absent: {train: absent.csv, optional: true}
  downloaded:
    train: remote/rows.csv
    downloads:
      remote/rows.csv:
        url: https://data.invalid/rows.csv
        sha256: 4acf1cdbcd0bfc75d6cb79f44c3eff08ca02c5a60dbbb15e6153947848477e14

metrics:
  kappa: {function: sklearn.metrics.cohen_kappa_score, kinds: [classes, labels], input: predictions}
  ranking:
    function: sklearn.metrics.roc_auc_score
    settings: {max_fpr: 0.5}
    kinds: [labels]
    input: scores
  worst: {function: sklearn.metrics.max_error, kinds: [regression], higher_is_better: false}

methods:
  logistic:
    estimator: mine.Logistic
    label: My logistic regression
    family: user
    settings: {max_iter: 500}
    steps:
      scale: standard
      kernel: {estimator: sklearn.kernel_approximation.Nystroem, settings: {n_components: 20}}
    grid: {scale: [standard, minmax, maxabs, center, none], kernel__gamma: [0.1], C: [1, 10]}
    search: [[scale], [kernel__gamma, C]]
    tasks: one-hot
    needs: task-per-row
    deterministic: true
    resources: {threads: 1, mem_mb: 2000, runtime: 10}
    kinds: {classes: {}, labels: {thresholds: true}}
    datasets: {digits: {skip: Too many classes}}
  bagged:
    estimator: sklearn.ensemble.BaggingClassifier
    family: peer
    settings: {estimator: {estimator: sklearn.svm.LinearSVC, settings: {C: 1}}}
    grid: {estimator__C: [0.1, 1]}
    search: full
    tasks: per-task
    needs: tasks
    thresholds: f1_macro
  pooled: {extends: bagged, family: paper, tasks: pooled, needs: target-matrix, thresholds: f1}
  transductive:
    estimator: ilsvm.MTILSVMClassifier
    family: ours
    grid: {C: [0.5, 1]}
    search: frugal
    path: C
    tasks: own
    unlabeled: true
    thresholds: accuracy
    save: true
  reused: {extends: transductive, tuned_as: transductive, thresholds: f1_micro}

studies:
  # The only study that is run. The others are planned.
  mine:
    title: My study
    description: Three kinds of data.
    datasets: [clinics, digits, synthetic-tasks]
    methods: [constant]
    folds: 2
    metrics: [kappa, ranking, worst]
    pictures: [mt-ilsvm]
    per_dataset:
      clinics: {methods: [mt-ilsvm, logistic], splits: 1}
    variants:
      mt-ilsvm: {settings: {truncation: 8, C: 1, alpha: 1}}
    sweeps:
      size: {methods: [logistic], datasets: [clinics], setting: train_fraction, values: [0.5, 1]}

  every-key:
    datasets: [clinics, listed, spelt-out, workbook, packaged, absent, downloaded]
    methods: [constant]
    seeds: 2
    splits: 1
    select_by: {classes: f1_macro, labels: kappa, regression: rmse}
    search: frugal
    score_on: cv
    jobs_per_method: 2
    per_dataset:
      clinics:
        {methods: [bagged, pooled, reused], seeds: 1, splits: 2, folds: 3, jobs_per_method: 1}
    sweeps:
      budget:
        methods: [mt-ilsvm]
        datasets: [clinics]
        setting: truncation
        values: [5, 10]
        seeds: 2
        splits: 1
        score_on: test
        label: Features
        scale: log
        per_dataset:
          clinics: {values: [4, 9], seeds: 1, splits: 2, label: Budget, scale: sqrt}
      noise:
        methods: [mt-ilsvm]
        datasets: [clinics]
        points: {fixed: {}, estimated: {noise_variance: estimate}}
        scale: linear

  every-name:
    datasets: [clinics, yeast-river, digits, synthetic-tasks, trecvid2003, flickr, wikipedia, mfeat,
      scene15, yeast, scene, school]
    methods: [constant]
    per_dataset:
      clinics:
        methods: [ilsvm, ibp-svm, mt-ilsvm, mt-ibp-svm, mt-ilsvm-f, mt-ibp-svm-f, mt-ilsvm-rbf,
          ilsvm-2011, ibp-svm-2011, mt-ilsvm-2011, mt-ibp-svm-2011, mt-ilsvm-f-2011,
          mt-ibp-svm-f-2011, constant, linear-svm, rbf-svm, gradient-boosting, pooled-ridge,
          mixed-effects, efh-svm, mmh, yaxue, piyushrai-1, piyushrai-2, yaxue-no-intercept,
          piyushrai-1-no-intercept, piyushrai-2-no-intercept, stl, bmtl, mtgp, mtrl]
