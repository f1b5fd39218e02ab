# The methods compared against. docs/baselines.md gives their sources and limits;
# the keys are described in docs/config.md.
methods:
  # What a user would pick today.
  constant:
    version: 1
    label: Constant
    family: peer
    tasks: pooled
    deterministic: true
    kinds:
      classes: {estimator: sklearn.dummy.DummyClassifier}
      labels: {estimator: sklearn.dummy.DummyClassifier}
      regression: {estimator: sklearn.dummy.DummyRegressor}

  linear-svm:
    version: 1
    label: Linear SVM
    family: peer
    estimator: sklearn.svm.LinearSVC
    # A large intercept_scaling leaves the intercept almost unpenalised.
    settings: {dual: false, tol: 1.0e-3, intercept_scaling: 10}
    steps:
      scale: standard
      common: {estimator: ilsvm.baselines.CommonScaler}
    grid:
      scale: &scales [standard, maxabs, none]
      C: [1.0e-4, 3.0e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
    search: [[scale], [C], [scale]]
    tasks: one-hot
    deterministic: true
    kinds:
      classes: {}
      labels: {}
      regression:
        estimator: sklearn.svm.LinearSVR
        settings: {loss: squared_epsilon_insensitive}

  rbf-svm:
    version: 1
    label: RBF SVM
    family: peer
    estimator: ilsvm.baselines.KernelSVMClassifier
    steps: {scale: standard}
    grid:
      scale: *scales
      gamma: [0.03, 0.1, 0.3, 1, 2, 4, 8]
      C: [0.25, 1, 4, 16, 64, 256]
    search: [[scale, gamma], [C], [gamma], [C]]
    tasks: own
    thresholds: f1
    deterministic: true
    kinds:
      classes: {}
      labels: {}
      regression:
        estimator: ilsvm.baselines.KernelSVMRegressor
        grid:
          gamma: [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 9, 27]
          C: [0.03, 0.1, 0.3, 1, 3, 10, 100, 1000, 10000]
          loss: [squared, epsilon_insensitive]
        search: [[scale], [gamma, C], [scale], [loss]]
    # The kernel model moves thresholds for a label matrix only, and so do its rivals.
    datasets: &plain-binary-tasks
      verbagg: &plain {thresholds: false}
      heart: *plain
      contraception: *plain
      sentiment: *plain

  extra-trees:
    version: 1
    label: Extra trees
    family: peer
    estimator: ilsvm.baselines.ExtraForestClassifier
    settings: {min_samples_leaf: 2, breadth: 1}
    while_tuning: {n_estimators: 100}
    grid:
      min_samples_leaf: [1, 2, 5, 12, 30]
      breadth: [0.5, 1, 2, 4, 8]
    search: frugal
    tasks: own
    thresholds: f1
    kinds:
      classes: {}
      labels: {}
      regression: {estimator: ilsvm.baselines.ExtraForestRegressor}
    datasets: *plain-binary-tasks

  # The boosters find their number of rounds by early stopping.
  lightgbm:
    version: 1
    label: LightGBM
    family: peer
    requires: [lightgbm]
    estimator: ilsvm.baselines.LightGBMClassifier
    settings: {learning_rate: 0.05, patience: 30}
    while_tuning: &hasty {learning_rate: 0.15, patience: 10, refit: false}
    grid:
      extra_trees: [false, true]
      num_leaves: [2, 4, 8, 16, 32, 64]
      min_data_in_leaf: [3, 10, 30]
      breadth: [1, 2, 4]
      max_bin: [31, 255]
    search: frugal
    tasks: own
    thresholds: f1
    kinds:
      classes: {}
      labels: {}
      regression: {estimator: ilsvm.baselines.LightGBMRegressor}
    datasets: *plain-binary-tasks

  catboost:
    version: 1
    label: CatBoost
    family: peer
    requires: [catboost]
    estimator: ilsvm.baselines.CatBoostClassifier
    settings: {learning_rate: 0.06, patience: 50, breadth: 3, border_count: 64}
    while_tuning: {learning_rate: 0.2, patience: 15, refit: false}
    grid:
      depth: [2, 3, 4, 6, 8]
    search: frugal
    tasks: own
    thresholds: f1
    kinds:
      classes: {}
      labels: {grid: {label_loss: [log, squared]}}
      regression: {estimator: ilsvm.baselines.CatBoostRegressor}
    datasets: *plain-binary-tasks

  gpboost:
    version: 1
    label: GPBoost
    family: peer
    requires: [gpboost]
    estimator: ilsvm.baselines.GPBoostClassifier
    settings: {learning_rate: 0.2, patience: 20}
    while_tuning: {learning_rate: 0.4, patience: 10, refit: false}
    grid:
      num_leaves: [2, 4, 8, 16, 32]
    tasks: own
    needs: task-per-row
    kinds:
      classes: {}
      labels: {}
      regression:
        estimator: ilsvm.baselines.GPBoostRegressor
        settings: {learning_rate: 0.05, patience: 30}
        while_tuning: *hasty

  chains:
    version: 1
    label: Chains
    family: peer
    tasks: own
    needs: target-matrix
    while_tuning: {n_chains: 2}
    search: frugal
    kinds:
      labels:
        estimator: ilsvm.baselines.ChainsClassifier
        steps: {scale: standard}
        grid:
          scale: [standard, maxabs]
          C: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
        search: [[scale, C]]
        thresholds: f1
      regression:
        estimator: ilsvm.baselines.ChainsRegressor
        grid:
          min_samples_leaf: [1, 2, 5, 12, 30]
          breadth: [1, 2, 4]

  gradient-boosting:
    version: 1
    label: Gradient boosting
    family: peer
    estimator: sklearn.ensemble.HistGradientBoostingClassifier
    settings: {max_bins: 32, max_features: 0.2, early_stopping: false}
    steps:
      dense: {estimator: ilsvm.baselines.Densifier}
    grid:
      max_leaf_nodes: [3, 8, 20]
      learning_rate: [0.05, 0.12, 0.3]
    search: frugal
    tasks: one-hot
    kinds:
      classes: {}
      labels: {}
      regression:
        estimator: sklearn.ensemble.HistGradientBoostingRegressor
        settings: {max_bins: 255, max_features: 0.3, learning_rate: 0.12}
        grid: {max_leaf_nodes: [5, 10, 20]}
    datasets:
      scene15:
        grid: {max_leaf_nodes: [8, 20, 50]}

  pooled-ridge:
    version: 1
    label: Pooled ridge
    family: peer
    estimator: sklearn.linear_model.Ridge
    steps: {scale: standard}
    grid:
      scale: [standard, maxabs]
      alpha: [0.001, 0.01, 0.1, 1, 10, 100, 1000, 10000]
    tasks: pooled
    deterministic: true
    kinds: {regression: {}}

  mixed-effects:
    version: 1
    label: Mixed effects
    family: peer
    estimator: ilsvm.baselines.MixedEffectsRegressor
    grid: {n_slopes: [1, 2, 3]}
    <<: &regression-tasks
      tasks: own
      needs: tasks
      deterministic: true
      kinds: {regression: {}}
    kinds:
      regression: {}
      labels: &logistic
        estimator: ilsvm.baselines.MixedEffectsClassifier
        steps: {scale: standard}
        grid: {n_slopes: null}
        needs: task-per-row
      classes: *logistic
    # Word indicators already share a scale.
    datasets: {sentiment: {steps: {scale: none}}}

  # These take categories and gaps as they are, and hold out their own validation rows.
  catboost-default:
    version: 1
    <<: &on-tables {family: peer, inputs: table, tasks: one-hot}
    label: CatBoost, default
    requires: [catboost]
    estimator: ilsvm.baselines.DefaultCatBoostClassifier
    kinds:
      classes: {}
      labels: {}
      regression: {estimator: ilsvm.baselines.DefaultCatBoostRegressor}
      count: {settings: {loss: poisson}}

  linear:
    version: 1
    <<: *on-tables
    label: Linear model
    estimator: ilsvm.baselines.LinearClassifier
    kinds:
      classes: {}
      labels: {}
      ordinal: {settings: {loss: ordinal}}
      regression: {estimator: ilsvm.baselines.LinearRegressor}
      count: {settings: {loss: poisson}}

  lightgbm-cqr:
    version: 1
    <<: *on-tables
    label: LightGBM, conformal
    requires: [lightgbm]
    estimator: ilsvm.baselines.ConformalLightGBMRegressor
    kinds:
      regression: {}
      count: &no-counts {skip: it has no loss for counts}

  realmlp:
    version: 2
    <<: *on-tables
    label: RealMLP
    requires: [pytabkit]
    estimator: ilsvm.baselines.RealMLPClassifier
    kinds:
      classes: {}
      labels: {}
      regression: {estimator: ilsvm.baselines.RealMLPRegressor}
      count: *no-counts

  # The paper's Table 1.
  efh-svm:
    version: 1
    label: EFH+SVM
    family: paper
    estimator: ilsvm.baselines.HarmoniumSVMClassifier
    steps: {scale: standard}
    grid:
      scale: *scales
      n_components: [10, 20, 50, 100, 200]
      noise: [0.005, 0.02, 0.1, 0.5]
      C: [0.003, 0.02, 0.1, 0.3]
    search: [[scale], [n_components], [C], [noise]]
    tasks: one-hot
    kinds: {classes: {}}
  mmh:
    extends: efh-svm
    label: MMH
    estimator: ilsvm.baselines.MaxMarginHarmoniumClassifier
    grid:
      margin_weight: [1, 30, 1000, 30000, 1000000]
      n_components: [5, 10, 20, 50, 100]
      noise: [0.004, 0.02, 0.1, 0.5]
    search: [[scale], [margin_weight], [C], [n_components], [noise]]

  # The paper's Table 2. The samplers draw their own hyperparameters, so they have no grid.
  yaxue:
    version: 1
    label: YaXue
    estimator: ilsvm.baselines.MatrixStickBreakingClassifier
    settings: {n_sweeps: 500}
    <<: &sampler
      family: paper
      steps: {scale: standard}
      tasks: own
      needs: tasks
      kinds: {labels: {}}
      # Their inputs already share a scale.
      datasets:
        yeast: &unscaled {steps: {scale: none}}
        scene: *unscaled
  piyushrai-1:
    version: 1
    <<: *sampler
    label: Piyushrai-1
    estimator: ilsvm.baselines.PredictorSubspaceClassifier
  piyushrai-2: {extends: piyushrai-1, label: Piyushrai-2, settings: {factorise_inputs: true}}

  # For comparison with the printed rows, which appear to have no intercept.
  yaxue-no-intercept:
    <<: &no-intercept
      settings: {fit_intercept: false}
      steps: {scale: none}
    extends: yaxue
    label: YaXue, no intercept
  piyushrai-1-no-intercept:
    <<: *no-intercept
    extends: piyushrai-1
    label: Piyushrai-1, no intercept
  piyushrai-2-no-intercept:
    <<: *no-intercept
    extends: piyushrai-2
    label: Piyushrai-2, no intercept

  # The paper's Table 3.
  stl:
    version: 1
    <<: *regression-tasks
    label: STL
    family: paper
    estimator: ilsvm.baselines.SingleTaskRidge
    steps: {scale: standard}
    grid:
      scale: *scales
      alpha: [0.1, 0.3, 1, 2, 4, 10, 30, 100, 1000]
  bmtl:
    version: 1
    <<: *regression-tasks
    label: BMTL
    family: paper
    estimator: ilsvm.baselines.BayesianMultiTaskRegressor
    settings: {n_hidden: 2}
  mtgp:
    version: 1
    <<: *regression-tasks
    label: MTGP
    family: paper
    estimator: ilsvm.baselines.MultiTaskGPRegressor
    grid: {rank: [1, 2, 3]}
    deterministic: false
  mtrl:
    version: 1
    <<: *regression-tasks
    label: MTRL
    family: paper
    estimator: ilsvm.baselines.TaskRelationshipRegressor
    steps: {scale: maxabs}
    grid:
      coupling: [0.003, 0.01, 0.03, 0.1, 0.3]
      alpha: [1.0e-5, 0.001, 0.1]
    search: frugal
