# The models of this project. The keys are described in docs/config.md.
# Raise a method's `version` when its predictions change, and run `make pins`.
# They scale their inputs themselves, and their C is in a unit that adapts to the data.
# Joint classifiers are tuned from cold starts: along a warm path they keep the features of a
# smaller C, and the best C then differs from that of the final, cold fit.
methods:
  # It tunes itself, so it has no grid.
  kernel-ilsvm:
    version: 2
    label: Kernel iLSVM
    family: ours
    origin: ours
    inputs: table
    tasks: own
    save: true
    kinds:
      classes: {estimator: ilsvm.KernelILSVMClassifier}
      labels: {estimator: ilsvm.KernelILSVMClassifier}
      regression: {estimator: ilsvm.KernelILSVMRegressor}
      count: {settings: {loss: poisson}}
      ordinal: {settings: {loss: ordinal}}
  kernel-ibp-svm: {extends: kernel-ilsvm, label: Kernel IBP+SVM, settings: {joint: false}}

  ilsvm:
    version: 1
    label: iLSVM
    family: ours
    estimator: ilsvm.ILSVMClassifier
    settings: {scaling: columns}
    grid:
      scaling: [columns, overall]
      C: [0.25, 0.5, 1, 2, 4]
      alpha: &alphas [0.2, 1, 5]
    search: frugal
    save: true
    kinds: {classes: {}}
  ibp-svm:
    extends: ilsvm
    label: IBP+SVM
    settings: {joint: false}
    grid: {C: &wide [0.1, 0.3, 1, 3, 10]}
    path: C

  mt-ilsvm:
    version: 1
    label: MT-iLSVM
    family: ours
    grid: {C: [0.35, 0.6, 1, 1.7, 3], alpha: *alphas}
    search: frugal
    tasks: own
    # A grouped split can hold out a whole task.
    settings: {handle_unknown_task: shared}
    save: true
    kinds:
      labels: {estimator: ilsvm.MTILSVMClassifier}
      regression: {estimator: ilsvm.MTILSVMRegressor, path: C, version: 4}
  mt-ibp-svm:
    extends: mt-ilsvm
    label: MT-IBP+SVM
    settings: {joint: false}
    grid: {C: *wide}
    path: C
  mt-ilsvm-f: {extends: mt-ilsvm, label: MT-iLSVM-f, settings: {include_inputs: true}}
  mt-ibp-svm-f:
    extends: mt-ibp-svm
    label: MT-IBP+SVM-f
    counterpart: mt-ilsvm-f
    settings: {include_inputs: true}
  mt-ilsvm-rbf:
    extends: mt-ilsvm
    label: MT-iLSVM, RBF inputs
    settings: {scaling: overall, class_weight: null}
    steps:
      scale: none
      kernel: {estimator: ilsvm.RBFMap}
    grid:
      kernel__gamma: [0.5, 1, 2, 4, 8]
      scale: [none, standard]
      C: [0.3, 1, 3]
      class_weight: [null, balanced]
      alpha: null
    thresholds: f1
    kinds: {labels: {}}

  # The samplers are not tuned. Their twins' chains stay in their modes however long they run, so
  # those are short.
  ilsvm-gibbs:
    version: 1
    label: iLSVM, sampled
    family: ours
    estimator: ilsvm.ILSVMClassifier
    settings: {inference: gibbs, latent_values: real, include_inputs: false}
    kinds: {classes: {}}
  ibp-svm-gibbs:
    extends: ilsvm-gibbs
    label: IBP+SVM, sampled
    settings: &apart {joint: false, n_draws: 100}
  mt-ilsvm-gibbs:
    version: 1
    label: MT-iLSVM, sampled
    family: ours
    tasks: own
    settings: {inference: gibbs, handle_unknown_task: shared}
    kinds:
      labels: {estimator: ilsvm.MTILSVMClassifier}
      regression: {estimator: ilsvm.MTILSVMRegressor}
  mt-ibp-svm-gibbs: {extends: mt-ilsvm-gibbs, label: "MT-IBP+SVM, sampled", settings: *apart}

  # The paper's protocol: unscaled inputs, and test inputs taking part in inference.
  ilsvm-2011:
    extends: ilsvm
    label: iLSVM, 2011 protocol
    settings: {inference: "2011", truncation: 300, include_inputs: false, scaling: none}
    grid: {C: [0.001, 0.01, 0.1, 1], alpha: *alphas}
    unlabeled: true
  ibp-svm-2011: {extends: ilsvm-2011, label: "IBP+SVM, 2011 protocol", settings: {joint: false}}
  mt-ilsvm-2011:
    extends: mt-ilsvm
    version: 1
    label: MT-iLSVM, 2011 protocol
    settings: {inference: "2011"}
    grid: {C: [0.01, 0.03, 0.1, 0.3, 1, 3]}
    unlabeled: true
    search: [[noise_variance], [C], [alpha]]
    # The paper gives no λ. The inputs' mean variances are 0.0097, 0.035 and 10.4, and each grid
    # runs from a thousandth of that to where most features die.
    datasets:
      yeast: {grid: {noise_variance: [1.0e-5, 1.0e-4, 0.001, 0.003]}}
      scene: {grid: {noise_variance: [3.0e-5, 3.0e-4, 0.003, 0.01, 0.03]}}
      school:
        grid: {noise_variance: [0.01, 0.03, 0.1, 0.3]}
        # Nor does it give ε. This one, in exam points, was chosen on a training fold.
        settings: {epsilon: 5}
  mt-ibp-svm-2011:
    extends: mt-ilsvm-2011
    label: MT-IBP+SVM, 2011 protocol
    settings: {joint: false}
  mt-ilsvm-f-2011:
    extends: mt-ilsvm-2011
    label: MT-iLSVM-f, 2011 protocol
    settings: {include_inputs: true}
  mt-ibp-svm-f-2011:
    extends: mt-ibp-svm-2011
    label: MT-IBP+SVM-f, 2011 protocol
    counterpart: mt-ilsvm-f-2011
    settings: {include_inputs: true}

  # Controls, which show where a gap between joint and decoupled fits comes from. Each keeps the
  # settings chosen for the method it extends.
  ilsvm-no-pull-2011:
    extends: ilsvm-2011
    tuned_as: ilsvm-2011
    label: iLSVM, no pull, 2011 protocol
    estimator: ilsvm.estimators._ablations.ILSVMWithoutPull
    save: false
  ibp-svm-one-sweep-2011:
    extends: ibp-svm-2011
    tuned_as: ibp-svm-2011
    label: IBP+SVM, one sweep, 2011 protocol
    estimator: ilsvm.estimators._ablations.ILSVMWithOneSweep
    save: false
  mt-ilsvm-no-pull-2011:
    extends: mt-ilsvm-2011
    tuned_as: mt-ilsvm-2011
    label: MT-iLSVM, no pull, 2011 protocol
    save: false
    kinds:
      labels: {estimator: ilsvm.estimators._ablations.MTClassifierWithoutPull}
      regression: {estimator: ilsvm.estimators._ablations.MTRegressorWithoutPull}
  mt-ibp-svm-one-sweep-2011:
    extends: mt-ibp-svm-2011
    tuned_as: mt-ibp-svm-2011
    label: MT-IBP+SVM, one sweep, 2011 protocol
    save: false
    kinds:
      labels: {estimator: ilsvm.estimators._ablations.MTClassifierWithOneSweep}
      regression: {estimator: ilsvm.estimators._ablations.MTRegressorWithOneSweep}
  mt-ibp-svm-f-one-sweep-2011:
    extends: mt-ibp-svm-one-sweep-2011
    label: MT-IBP+SVM-f, one sweep, 2011 protocol
    settings: {include_inputs: true}
