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

# Models whose features see the labels, and their twins whose features do not.
supervised_pairs: {ilsvm-2011: ilsvm-no-pull-2011, mmh: efh-svm, ilsvm-codes: ibp-svm-codes}

# What sections 5.1 and 5.2 of the journal version say of the number of active features.
about_active: 50
active_features:
  mt-ilsvm: {yeast: under 50, scene: under 50, school: about 50}

# A leaderboard also ranks the `compare_with` method among these alone, so that weak methods
# cannot flatter it.
strong_rivals: [rbf-svm, extra-trees, lightgbm, catboost, catboost-default]

# Loss against time gives each method's time as a multiple of this one's.
yardstick: catboost-default

# `label` heads a column, and `phrase` stands in a sentence. A `minor` metric has a table apart and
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
    {label: "Explained variance, pooled (%)", phrase: pooled explained variance, digits: 1}
  explained_variance_within:
    {label: "Explained variance, within tasks (%)", phrase: within-task explained variance, digits: 1}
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

tables:
  1:
    title: Multi-class classification
    datasets: [trecvid2003, flickr, wikipedia, mfeat, scene15]
    metrics: [accuracy, f1_macro]
    wide: true
    notes: []
  2:
    title: Multi-label classification
    datasets: [yeast, scene]
    metrics: [accuracy, f1_micro, f1_macro]
    published_note: The paper's F1-Micro and F1-Macro headings are exchanged here, by inference.
    notes:
      - >-
        The published F1 scores are shown with the paper's F1-Micro and F1-Macro headings exchanged.
        That they were misprinted is an inference: Rai and Daumé 2010 print the same
        baseline numbers as macro, then micro, and a linear SVM without an intercept gives about the
        paper's Yeast row in that order.
      - >-
        The published Yeast accuracies are below that of always answering "no". We infer that those
        models had no intercept, so the 2011 protocol fits none.
  3:
    title: Multi-task regression
    datasets: [school]
    metrics: [explained_variance, explained_variance_within]
    published_note: Shown as pooled; by inference, the printed table mixes both definitions.
    notes:
      - >-
        Explained variance is measured against the variance of all test rows (pooled) or against the
        variance within each school. The paper's wording is the pooled one, so its numbers stand in
        that column. Its rivals' numbers are quoted from other papers, and we infer that the printed
        table mixes the two definitions.
  4:
    title: Training size
    datasets: [school]
    metrics: [explained_variance, explained_variance_within, fit_seconds]
    learning_curve: true
    notes:
      - >-
        Each column trains on the first part of every school's training rows, with the settings
        chosen on all of them. The published times come from other hardware.

# The panels of the paper's Figure 2. A sweep is found by the setting that it varies.
figure2:
  - {dataset: yeast, setting: alpha, metric: accuracy, scale: sqrt}
  - {dataset: yeast, setting: C, metric: accuracy, scale: sqrt}
  - {dataset: school, setting: C, metric: explained_variance, scale: linear}

# The two checks that section 4.3 reports without a figure.
section43:
  - {dataset: school, setting: alpha, metric: explained_variance, scale: sqrt}
  - {dataset: school, points: [fixed, estimated], metric: explained_variance}
