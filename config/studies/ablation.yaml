studies:
  ablation:
    title: What each part of the default models is worth
    description: >-
      Each variant changes one thing and keeps the settings chosen for the method it extends, which
      understates a variant that wants its own C. The rows with ten features are tuned on their
      own, the decoupled one over its likelihood
      weight too.
    datasets: [yeast, scene, school, wikipedia, mfeat, scene15, california, bike, shoppers, vehicle,
      enb, exam, star]
    methods:
      - mt-ilsvm
      - mt-no-moves
      - mt-paper-weights
      - mt-ilsvm-300
      - mt-ilsvm-10
      - mt-ibp-svm-10
      - mt-ilsvm-rbf
      - mt-rbf-no-thresholds
      - mt-rbf-balanced
    seeds: 3
    per_dataset:
      school:
        seeds: 1
        methods: [mt-ilsvm, mt-no-moves, mt-paper-weights, mt-ilsvm-300, mt-no-shared-mean]
      wikipedia: &classes
        methods: [ilsvm, one-fit, no-moves, paper-weights, ilsvm-100, codes-only, free-codes]
      scene15: *classes
      mfeat: {methods: [ilsvm, ilsvm-100, codes-only]}
      california: &kernels
        seeds: 1
        split: {max_train: 6000}
        methods: [kernel-ilsvm, kernel-ibp-svm, no-shaped, no-growth, no-warps, no-matern, no-l1,
          no-linear, no-inducing, no-experts]
      bike: *kernels
      shoppers: *kernels
      vehicle: &small
        seeds: 1
        methods: [kernel-ilsvm, kernel-ibp-svm, no-shaped, no-linear, kernel-svm]
      enb: *small
      exam: &task-terms
        seeds: 1
        split: {max_train: 2000}
        methods: [kernel-ilsvm, kernel-ibp-svm, no-intercepts, no-task-slopes]
      star: *task-terms
    variants:
      kernel-ilsvm: {save: false}
      kernel-svm:
        extends: kernel-ilsvm
        label: Kernel iLSVM, one true SVM
        kinds:
          classes: {settings: {loss: hinge}}
          regression: {settings: {loss: epsilon_insensitive}}
      no-shaped:
        <<: &without
          extends: kernel-ilsvm
          kinds:
            classes: &classifier {estimator: ilsvm.estimators.kernel._ablations.ClassifierWithout}
            labels: *classifier
            regression: {estimator: ilsvm.estimators.kernel._ablations.RegressorWithout}
        label: Z alone, no shaped stage
        settings: {part: shaped}
      no-growth: {<<: *without, label: No added columns, settings: {part: growth}}
      no-warps: {<<: *without, label: No learned warps, settings: {part: warps}}
      no-matern: {<<: *without, label: No Matérn columns, settings: {part: matern}}
      no-l1: {<<: *without, label: No L1 columns, settings: {part: l1}}
      no-linear: {<<: *without, label: No linear term, settings: {part: linear}}
      no-inducing: {<<: *without, label: No inducing points, settings: {part: inducing}}
      no-experts: {<<: *without, label: No local experts, settings: {part: experts}}
      no-intercepts: {<<: *without, label: No intercepts, settings: {part: intercepts}}
      no-task-slopes: {<<: *without, label: No task slopes, settings: {part: task_slopes}}
      mt-no-moves:
        <<: &mt {extends: mt-ilsvm, tuned_as: mt-ilsvm, save: false}
        label: MT-iLSVM, no moves
        kinds:
          labels: {estimator: ilsvm.estimators._ablations.MTClassifierWithoutMoves}
          regression: {estimator: ilsvm.estimators._ablations.MTRegressorWithoutMoves}
      mt-paper-weights:
        <<: *mt
        label: MT-iLSVM, β = c = 1
        settings: {likelihood_weight: 1, margin_weight: 1}
      mt-no-shared-mean:
        <<: *mt
        label: MT-iLSVM, no shared mean
        settings: {shared_mean: false}
      mt-ilsvm-300: {<<: *mt, label: "MT-iLSVM, truncation 300", settings: {truncation: 300}}
      mt-ilsvm-10:
        extends: mt-ilsvm
        label: MT-iLSVM, 10 features
        settings: {truncation: 10}
        grid: {C: [0.6, 1, 1.7, 3, 5, 9]}
      mt-ibp-svm-10:
        extends: mt-ilsvm-10
        label: MT-IBP+SVM, 10 features
        settings: {joint: false}
        grid: {likelihood_weight: [0.001, 0.003, 0.01, 0.1, 1], C: [0.3, 1, 3, 10, 30]}
        search: [[likelihood_weight, C]]
      mt-rbf-no-thresholds:
        <<: &rbf {extends: mt-ilsvm-rbf, tuned_as: mt-ilsvm-rbf, save: false}
        label: RBF inputs, no thresholds
        thresholds: false
      mt-rbf-balanced:
        <<: *rbf
        label: RBF inputs, balanced classes in place of thresholds
        settings: {class_weight: balanced}
        thresholds: false
      one-fit:
        <<: &ilsvm {extends: ilsvm, tuned_as: ilsvm, save: false}
        label: iLSVM, no averaging
        settings: {n_estimators: 1}
      no-moves:
        <<: *ilsvm
        label: iLSVM, no moves
        estimator: ilsvm.estimators._ablations.ILSVMWithoutMoves
      paper-weights:
        <<: *ilsvm
        label: iLSVM, β = c = 1
        settings: {likelihood_weight: 1, margin_weight: 1}
      ilsvm-100: {<<: *ilsvm, label: "iLSVM, truncation 100", settings: {truncation: 100}}
      codes-only: {<<: *ilsvm, label: "iLSVM, codes alone", settings: {include_inputs: false}}
      free-codes:
        <<: *ilsvm
        extends: codes-only
        label: iLSVM, codes alone and no encoder
        estimator: ilsvm.estimators._ablations.ILSVMWithFreeCodes
    sweeps:
      budget:
        label: Feature budget
        methods: [mt-ilsvm, mt-ibp-svm]
        datasets: [yeast, scene]
        setting: truncation
        values: [2, 5, 10, 20, 50, 100]
        seeds: 3
        scale: log
