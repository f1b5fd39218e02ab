# How a report sets a study beside the paper. The paper's numbers are in published.csv.
paper: Zhu, Chen and Xing, NIPS 2011

# Other names under which the paper's data and split appear.
same_data: {yeast-river: yeast}

# Studies that are not set beside the paper, whatever their datasets.
apart: [ablation]

# The models that a variant is compared with when it extends no other method of its study.
defaults: [ilsvm, mt-ilsvm]

# The methods that stand under a published row beside the method of its own name: ours run by the
# paper's protocol, and rivals without an intercept, as the printed ones appear to be.
under_2011:
  ilsvm: ilsvm-2011
  ibp-svm: ibp-svm-2011
  mt-ilsvm: mt-ilsvm-2011
  mt-ibp-svm: mt-ibp-svm-2011
  mt-ilsvm-f: mt-ilsvm-f-2011
  mt-ibp-svm-f: mt-ibp-svm-f-2011
no_intercept:
  yaxue: yaxue-no-intercept
  piyushrai-1: piyushrai-1-no-intercept
  piyushrai-2: piyushrai-2-no-intercept

# For each joint model: its printed baseline, that baseline read as one sweep, and the joint loop
# without the margin's pull.
controls:
  ilsvm: {decoupled: ibp-svm, one_sweep: ibp-svm-one-sweep-2011, no_pull: ilsvm-no-pull-2011}
  mt-ilsvm:
    {decoupled: mt-ibp-svm, one_sweep: mt-ibp-svm-one-sweep-2011, no_pull: mt-ilsvm-no-pull-2011}
  mt-ilsvm-f: {decoupled: mt-ibp-svm-f, one_sweep: mt-ibp-svm-f-one-sweep-2011}

# The controls have a table of their own, and stand in the paper's only if you name them.
left_out: [ilsvm-no-pull-2011, ibp-svm-one-sweep-2011, mt-ilsvm-no-pull-2011,
  mt-ibp-svm-one-sweep-2011, mt-ibp-svm-f-one-sweep-2011, ilsvm-codes, ibp-svm-codes]

# Models whose features see the labels, and their twins whose features do not.
supervised_pairs: {ilsvm-2011: ilsvm-no-pull-2011, mmh: efh-svm, ilsvm-codes: ibp-svm-codes}

# Loss against time gives each method's time as a multiple of this one's.
yardstick: catboost-default

# `label` heads a column, `short` one of the paper's tables, and `phrase` stands in a sentence. A `minor` metric has a table apart and
# enters no comparison, unless it tunes or ranks. `has_unit` marks one whose size depends on the data.
metrics:
  accuracy: {label: Accuracy, phrase: accuracy}
  f1_micro: {label: Micro F1, phrase: micro F1}
  f1_macro: {label: Macro F1, phrase: macro F1}
  roc_auc: {label: ROC AUC}
  roc_auc_micro: {label: Pooled AUC, phrase: pooled AUC, minor: true}
  average_precision: {label: Average precision, phrase: average precision, minor: true}
  average_precision_macro:
    {label: Macro average precision, phrase: macro average precision, minor: true}
  subset_accuracy: {label: Subset accuracy, phrase: subset accuracy, minor: true}
  hamming_loss: {label: Hamming loss, minor: true}
  ranking_loss: {label: Ranking loss, phrase: ranking loss, minor: true}
  brier: {label: Brier score, minor: true}
  log_loss: {label: Log loss, phrase: log loss, minor: true, has_unit: true}
  explained_variance:
    {label: "Explained variance, pooled (%)", short: Pooled, phrase: pooled explained variance,
      digits: 1}
  explained_variance_within:
    {label: "Explained variance, within tasks (%)", short: Within tasks,
      phrase: within-task explained variance, digits: 1}
  r2: {label: R², minor: true}
  rmse: {label: RMSE, has_unit: true}
  mae: {label: MAE, has_unit: true}
  interval_coverage: {label: Coverage of 90% intervals, phrase: coverage, minor: true}
  interval_width: {label: Interval width, phrase: interval width, minor: true, has_unit: true}
  interval_score: {label: Interval score, phrase: interval score, minor: true, has_unit: true}
  coverage_fifth_1: {label: "Coverage, 1st fifth", minor: true}
  coverage_fifth_2: {label: "Coverage, 2nd fifth", minor: true}
  coverage_fifth_3: {label: "Coverage, 3rd fifth", minor: true}
  coverage_fifth_4: {label: "Coverage, 4th fifth", minor: true}
  coverage_fifth_5: {label: "Coverage, 5th fifth", minor: true}
  crps: {label: CRPS, minor: true, has_unit: true}
  poisson_deviance: {label: Poisson deviance, minor: true, has_unit: true}
  fit_seconds: {label: Fit time (s), digits: 2, has_unit: true}
  total_seconds: {label: Total time (s), phrase: total time, digits: 1, minor: true, has_unit: true}
  active_features: {label: Active features, digits: 0}

# A study's `tables` may change the title, methods, datasets and metrics of each.
tables:
  table1:
    title: Classification accuracy and F1
    datasets: [trecvid2003, flickr, wikipedia, mfeat, scene15]
    metrics: [accuracy, f1_macro]
  table2:
    title: Multi-label classification
    datasets: [yeast, scene]
    metrics: [accuracy, f1_micro, f1_macro]
    caution: The published F1 columns are exchanged here, since we infer that they were misprinted.
    notes:
      - >-
        Rai and Daumé 2010 print the same baseline numbers as macro F1, then micro F1. A linear SVM
        without an intercept gives about the paper's Yeast row in that order too.
      - >-
        The published Yeast accuracies are below that of always answering "no". We infer that those
        models had no intercept, so the 2011 protocol fits none.
  table3:
    title: Percentage of explained variance
    datasets: [school]
    metrics: [explained_variance, explained_variance_within]
    caution: The published numbers stand under "pooled", though we infer that they mix both measures.
    notes:
      - >-
        Explained variance is measured against the variance of all test rows (pooled) or against the
        variance within each school. The paper's wording is the pooled one. Its rivals' numbers are
        quoted from other papers.
  table4:
    title: Explained variance and running time by training size
    datasets: [school]
    metrics: [explained_variance, fit_seconds]
    sweep: train_fraction
    caution: The published times come from other hardware.
    notes:
      - >-
        Each column trains on the first part of every school's training rows, with the settings
        chosen on all of them.

# The model that Table 4 and these figures vary. A sweep is found by the setting that it varies.
swept: mt-ilsvm
figures:
  figure2:
    title: Figure 2. Sensitivity of MT-iLSVM to α and C.
    panels:
      - {dataset: yeast, setting: alpha, metric: accuracy, scale: sqrt}
      - {dataset: yeast, setting: C, metric: accuracy, scale: sqrt}
      - {dataset: school, setting: C, metric: explained_variance, scale: linear}
  section-4.3:
    title: "The checks of section 4.3: α, and fixed against estimated variances."
    panels:
      - {dataset: school, setting: alpha, metric: explained_variance, scale: sqrt}
      - {dataset: school, points: [fixed, estimated], metric: explained_variance}

# The other tables and figures that draw on sweeps, which are fitted only when needed.
need_sweeps: [claims, claims-evidence, failures]

# The results pages of the docs, in order. A study's page has what stands open in its report, `also`
# these and `without` those. The `front` page repeats a few.
pages:
  reproduce:
    front: [published-measured]
    also: [claims-evidence, "table*-differences", sweep-noise, sweep-features, sweep-hidden-units,
      sweep-mmh-size, environment]
  paper:
    front: [figure2]
    also: [claims-evidence, differences, environment]
    without: [published-measured, gaps, "table*-published"]
  tables:
    front: [loss-time, loss-summary, loss-record]
    also: [leaderboard-scores, interval-scores, environment]
  suite:
    front: [lead-record]
    also: [leaderboard-jobs, leaderboard-scores, environment]
  ablation:
    also: [sweep-budget, environment]
    without: ["scores-*", differences]
