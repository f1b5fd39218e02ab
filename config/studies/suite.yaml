# docs/baselines.md explains the frugal grids.
studies:
  suite: &suite
    title: The suite
    description: >-
      28 public datasets, three splits of each, and three folds for tuning. Training rows are capped
      at 2000, except on School. The rivals are tuned on frugal grids. Most of the sets, the
      confirmation sets too, have informed our models' design, which favours them.
    datasets: [
      wikipedia, mfeat, scene15, vehicle, steel, yeast, scene, image, cal500, enb, wq, school, exam,
      star, verbagg, heart,
      pendigits, cora, wvs, slashdot, plant, jura, oes97, hsb82, radon, wine, contraception,
      sentiment]
    split: {repeats: 3, max_train: 2000}
    folds: 3
    select_by: {classes: accuracy, labels: average_precision, regression: r2}
    rank_by:
      classes: accuracy
      labels: average_precision
      targets: r2
      task-regression: r2
      task-classes: accuracy
    compare_with: kernel-ilsvm
    pictures: []
    methods: [kernel-ilsvm, kernel-ibp-svm, ilsvm, rbf-svm, extra-trees, lightgbm, catboost,
      catboost-default, linear-svm]
    per_dataset: &per_dataset
      yeast: &matrix
        methods: [kernel-ilsvm, kernel-ibp-svm, mt-ilsvm, rbf-svm, extra-trees, lightgbm, catboost,
          catboost-default, chains, linear-svm]
      scene: *matrix
      image: *matrix
      cal500: *matrix
      slashdot: *matrix
      plant: *matrix
      enb: *matrix
      wq: *matrix
      jura: *matrix
      oes97: *matrix
      exam: &own-rows
        methods:
          [kernel-ilsvm, kernel-ibp-svm, mt-ilsvm, rbf-svm, extra-trees, lightgbm, catboost,
            catboost-default, gpboost, mixed-effects, linear-svm]
      school: {<<: *own-rows, split: {max_train: null}}
      star: *own-rows
      hsb82: *own-rows
      radon: *own-rows
      wine: *own-rows
      verbagg: &binary-tasks {<<: *own-rows, select_by: roc_auc_micro, rank_by: roc_auc_micro}
      heart: *binary-tasks
      contraception: *binary-tasks
      sentiment: *binary-tasks
      wvs:
        methods:
          [kernel-ilsvm, kernel-ibp-svm, ilsvm, rbf-svm, extra-trees, lightgbm, catboost,
            catboost-default, gpboost, mixed-effects, linear-svm]
    variants: &frugal
      # On label matrices it aims at F1, as its rivals' thresholds do.
      kernel-ilsvm: &kernel
        save: false
        datasets:
          yeast: &for-f1 {settings: {decision: f1}}
          scene: *for-f1
          image: *for-f1
          cal500: *for-f1
          slashdot: *for-f1
          plant: *for-f1
      ilsvm:
        label: iLSVM, untuned
        settings: {scaling: auto}
        grid: &untuned {C: null, alpha: null}
        tasks: one-hot
        save: false
      mt-ilsvm:
        label: MT-iLSVM, untuned
        grid: *untuned
        path: null
        save: false
        thresholds: f1
        datasets: &plain-binary-tasks
          verbagg: &plain {thresholds: false}
          heart: *plain
          contraception: *plain
          sentiment: *plain

      linear-svm:
        grid:
          scale: &scales
            - standard
            - none
            - &normal {estimator: ilsvm.baselines.NormalScores}
            - &roots {estimator: ilsvm.baselines.SignedRoots}
          C: [1.0e-4, 0.001, 0.01, 0.1, 1, 10]
        search: [[scale], [C]]
        thresholds: f1
        datasets:
          <<: *plain-binary-tasks
          wikipedia: &few-penalties {grid: {C: [0.001, 0.01, 0.1]}}
          mfeat: *few-penalties
          scene15: *few-penalties
          scene: *few-penalties
          yeast: &strong-penalties {grid: {C: [1.0e-4, 0.001, 0.01]}}
          cal500: *strong-penalties
          plant: *strong-penalties
          slashdot: &linear-words
            grid:
              scale: &word-scales
                - none
                - &tfidf {estimator: sklearn.feature_extraction.text.TfidfTransformer}
              C: [1.0e-4, 3.0e-4, 0.001, 0.003, 0.01]
            search: full
          cora: *linear-words
          sentiment: {<<: [*linear-words, *plain]}

      rbf-svm:
        kinds:
          classes: &svc
            settings: {gamma: 1, C: 4}
            grid:
              scale: *scales
              gamma: [0.1, 0.3, 1, 2, 4, 8]
              C: [0.25, 1, 4, 16, 64, 256]
            search: [[scale], [C], [gamma], [C]]
          labels: *svc
          regression:
            grid:
              scale: [standard, maxabs, none, *normal, *roots]
              gamma: [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
              C: [0.3, 1, 3, 10, 100, 1000]
        datasets:
          # An SVM for each of many labels.
          yeast: &many-labels
            settings: {gamma: 1, C: 1}
            grid: {gamma: [0.3, 1, 3, 9], C: [0.3, 1, 3, 10]}
            search: [[scale], [gamma], [C]]
          cal500:
            <<: *many-labels
            grid: {scale: [standard, *normal], gamma: [0.3, 1, 3], C: [0.3, 1, 3]}
          slashdot:
            <<: *many-labels
            grid: {scale: *word-scales, gamma: [0.3, 1, 3], C: [0.3, 1, 3]}
          cora: {grid: {scale: *word-scales}}
          verbagg: &svc-tasks
            settings: {gamma: 0.3, C: 1, sharing: 0.8}
            grid: &svc-tasks-grid
              gamma: [0.03, 0.1, 0.3, 1, 3]
              C: [0.1, 0.3, 1, 3, 10]
              sharing: &sharing [0.5, 0.8, 0.95, 1]
            search: [[scale], [gamma], [sharing], [C]]
          heart: *svc-tasks
          contraception: *svc-tasks
          sentiment: {<<: *svc-tasks, grid: {<<: *svc-tasks-grid, scale: *word-scales}}
          wvs: *svc-tasks
          # Nearly free of noise, so it wants a C at which `SVR` is very slow.
          enb:
            settings: {loss: squared}
            grid: {gamma: [0.1, 0.3, 1, 3], C: [100, 1000, 1.0e+4, 1.0e+5, 1.0e+6]}
          exam: &svr-tasks
            settings: {gamma: 0.3, C: 1, sharing: 0.8}
            grid: {gamma: [0.01, 0.03, 0.1, 0.3, 1, 3], C: [0.1, 0.3, 1, 3, 10], sharing: *sharing}
            search: [[scale], [gamma], [sharing], [C], [gamma], [loss]]
          star: *svr-tasks
          hsb82: *svr-tasks
          radon: *svr-tasks
          wine: *svr-tasks
          school:
            settings: {loss: squared, C: 1}
            grid: {scale: [maxabs, *normal], gamma: [0.1, 0.3, 1], sharing: [0.8, 0.95, 0.99]}
            search: frugal

      extra-trees:
        settings: {n_estimators: 200, min_samples_leaf: 3, breadth: 2}
        while_tuning: {n_estimators: 25}
        grid: {min_samples_leaf: [1, 3, 10, 30], breadth: [1, 2, 5]}
        datasets:
          mfeat: &wide-forest {settings: {breadth: 1}, grid: {breadth: [0.5, 1, 2]}}
          scene: *wide-forest
          plant: *wide-forest
          cal500: *wide-forest
          school: {settings: {breadth: 2}, grid: {min_samples_leaf: [3, 10, 30]}}
          slashdot: &sparse-forest {settings: {breadth: 1}, grid: {min_samples_leaf: [1, 2, 5]}}
          cora: *sparse-forest
          sentiment: *sparse-forest

      lightgbm:
        datasets:
          # A tree per round for each of many outputs, on many inputs.
          wikipedia: &many-trees
            settings: {learning_rate: 0.1, patience: 15, min_data_in_leaf: 10, breadth: 1.5,
              max_bin: 31}
            while_tuning: {learning_rate: 0.3, patience: 6, max_rounds: 100}
            grid: {num_leaves: [4, 12]}
          mfeat: *many-trees
          scene15: *many-trees
          cal500: {<<: *many-trees, settings: {learning_rate: 0.03, patience: 10,
            min_data_in_leaf: 20, breadth: 1.5, max_bin: 31}, while_tuning: {learning_rate: 0.06,
            patience: 4}}
          yeast: &some-trees
            settings: {learning_rate: 0.07, patience: 20, min_data_in_leaf: 10, breadth: 2,
              max_bin: 31}
            while_tuning: {learning_rate: 0.2, patience: 7}
            grid: {num_leaves: [4, 12, 32]}
          scene: *some-trees
          image: *some-trees
          plant: *some-trees
          pendigits: *some-trees
          oes97:
            settings: {breadth: 2, max_bin: 31}
            grid: {num_leaves: [2, 4, 8]}
          slashdot: &words
            settings: {learning_rate: 0.1, patience: 20, min_data_in_leaf: 3, breadth: 2,
              max_bin: 31, extra_trees: false}
            grid: {num_leaves: [4, 8, 16]}
          cora: *words
          sentiment: *words
          steel: &no-bins {settings: {breadth: 2, max_bin: 63}}
          vehicle: *no-bins
          wq: *no-bins

      catboost:
        datasets:
          # The task as CatBoost's target statistics, or one-hot.
          exam: &tasks {grid: &task-coding {one_hot_max_size: [1, 1000]}}
          star: *tasks
          hsb82: *tasks
          radon: *tasks
          verbagg: *tasks
          heart: *tasks
          contraception: *tasks
          wvs: *tasks
          wine: *tasks
          wikipedia: &dear
            settings: &dear-settings {depth: 5, learning_rate: 0.15, patience: 20, max_rounds: 400,
              breadth: 2, border_count: 32}
            while_tuning: {learning_rate: 0.3, patience: 8, max_rounds: 100}
          scene15: *dear
          yeast: *dear
          image: *dear
          plant: *dear
          oes97: *dear
          scene: {<<: *dear, settings: {<<: *dear-settings, label_loss: log}}
          pendigits: {settings: {depth: 6, learning_rate: 0.15, patience: 25, max_rounds: 500,
            border_count: 32}}
          mfeat: {settings: {depth: 4, learning_rate: 0.15, patience: 25, max_rounds: 500,
            breadth: 1, border_count: 32}}
          cal500:
            settings: {depth: 4, label_loss: squared, learning_rate: 0.04, patience: 15,
              breadth: 2, border_count: 32}
            while_tuning: {learning_rate: 0.1, patience: 5}
          slashdot: &dear-words
            settings: {depth: 4, label_loss: squared, learning_rate: 0.2, patience: 25,
              max_rounds: 500, breadth: 1}
            while_tuning: {learning_rate: 0.5, max_rounds: 100}
          cora: *dear-words
          sentiment: {settings: {depth: 6, label_loss: log, learning_rate: 0.15, patience: 30,
            max_rounds: 600, breadth: 8}, grid: *task-coding}
          steel: {grid: {depth: [3, 4, 6]}}
          vehicle: {grid: {depth: [3, 5]}}
          wq: {grid: {depth: [3, 5]}}
          school: {grid: {<<: *task-coding, depth: [3, 4, 6]}}

      catboost-default:
        datasets:
          # Estimated from the first rounds, at each set's shape.
          mfeat: &too-slow {skip: a fit would take over ten minutes}
          scene15: *too-slow
          scene: *too-slow
          cal500: *too-slow
          plant: *too-slow
          oes97: *too-slow

      gpboost: {grid: {num_leaves: [2, 4, 8, 16]}}

      chains:
        settings: {n_chains: 5}
        while_tuning: {n_chains: 1}
        kinds:
          labels: {steps: {scale: standard}, grid: {C: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]}}
          regression: {grid: {min_samples_leaf: [1, 5, 12, 30], breadth: [2, 4]}}
        datasets:
          cal500: {settings: {n_chains: 3}, grid: {C: [0.001, 0.01]}}
          slashdot: {steps: {scale: none}, grid: {C: [0.3, 1, 3, 10]}}

      mixed-effects:
        kinds: {regression: {settings: {n_slopes: 1}}}

  suite-design:
    <<: *suite
    title: The suite's design sets
    description: >-
      For comparing designs. Each method is scored by cross-validation on the training rows of the
      suite's first split, so no test row is scored. The rivals' scores are a little optimistic,
      as the same folds tuned them.
    datasets: [
      wikipedia, mfeat, scene15, vehicle, steel, yeast, scene, image, cal500, enb, wq, school, exam,
      star, verbagg, heart]
    splits: 1
    score_on: cv

  suite-defaults:
    title: The rivals against their libraries' defaults
    description: >-
      Each rival of the suite beside its library's default, by cross-validation on the training rows
      of the eight small design sets. The tuned scores are a little optimistic, as the same folds
      tuned them.
    datasets: [vehicle, steel, enb, wq, exam, star, verbagg, heart]
    split: {repeats: 3, max_train: 2000}
    splits: 1
    folds: 3
    score_on: cv
    select_by: {classes: accuracy, labels: average_precision, regression: r2}
    pictures: []
    methods: [
      rbf-svm, rbf-svm-default, extra-trees, extra-trees-default, lightgbm, lightgbm-default,
      catboost, catboost-default, gpboost, gpboost-default, chains, chains-default, linear-svm,
      linear-svm-default]
    per_dataset:
      verbagg: {select_by: roc_auc_micro}
      heart: {select_by: roc_auc_micro}
      # CatBoost's default is too dear on these.
      steel: &no-catboost
        methods: [
          rbf-svm, rbf-svm-default, extra-trees, extra-trees-default, lightgbm, lightgbm-default,
          chains, chains-default, linear-svm, linear-svm-default]
      wq: *no-catboost
    variants:
      <<: *frugal
      rbf-svm-default:
        <<: &default {family: peer, tasks: one-hot}
        estimator: sklearn.svm.SVC
        steps: {scale: standard}
        kinds: {classes: {}, labels: {}, regression: {estimator: sklearn.svm.SVR}}
      linear-svm-default:
        <<: *default
        estimator: sklearn.svm.LinearSVC
        steps: {scale: standard}
        kinds: {classes: {}, labels: {}, regression: {estimator: sklearn.svm.LinearSVR}}
      extra-trees-default:
        <<: *default
        estimator: sklearn.ensemble.ExtraTreesClassifier
        kinds:
          classes: {}
          labels: {}
          regression: {estimator: sklearn.ensemble.ExtraTreesRegressor}
        datasets: {enb: {tasks: own}, wq: {tasks: own}}
      lightgbm-default:
        <<: *default
        requires: [lightgbm]
        estimator: lightgbm.LGBMClassifier
        settings: {n_jobs: 1, verbosity: -1}
        kinds: {classes: {}, labels: {}, regression: {estimator: lightgbm.LGBMRegressor}}
      # These two need our wrappers, which are given the libraries' settings.
      gpboost-default:
        extends: gpboost
        settings:
          {patience: null, max_rounds: 100, learning_rate: 0.1, num_leaves: 31,
            min_data_in_leaf: 20,
           breadth: 1000}
      chains-default:
        extends: chains
        kinds:
          labels: {settings: {C: 1}}
          regression: {settings: {min_samples_leaf: 1, breadth: 1000}}

  suite-full:
    <<: *suite
    title: The suite in full
    description: >-
      For a cluster: ten splits of each dataset, all training rows, five folds, and the methods' own
      grids.
    split: {repeats: 10}
    folds: 5
    jobs_per_method: 10
    variants:
      kernel-ilsvm: *kernel
      ilsvm: {tasks: one-hot, save: false}
      mt-ilsvm: {thresholds: f1, save: false, datasets: *plain-binary-tasks}
      catboost:
        datasets: {exam: *tasks, star: *tasks, hsb82: *tasks, radon: *tasks, school: *tasks,
          wine: *tasks, verbagg: *tasks, heart: *tasks, contraception: *tasks, sentiment: *tasks,
          wvs: *tasks}
      linear-svm:
        grid: &all-scales {scale: [standard, maxabs, none, *normal, *roots]}
        thresholds: f1
        datasets:
          <<: *plain-binary-tasks
          cora: &all-word-scales {grid: &word-grid {scale: [standard, none, *tfidf]}}
          slashdot: *all-word-scales
          sentiment: {<<: [*all-word-scales, *plain]}
      rbf-svm:
        grid: *all-scales
        datasets:
          cora: *all-word-scales
          slashdot: *all-word-scales
          verbagg: &tuned-sharing {grid: {sharing: *sharing}}
          heart: *tuned-sharing
          contraception: *tuned-sharing
          sentiment: {grid: {<<: *word-grid, sharing: *sharing}}
          wvs: *tuned-sharing
          exam: *tuned-sharing
          star: *tuned-sharing
          hsb82: *tuned-sharing
          radon: *tuned-sharing
          wine: *tuned-sharing
          school: *tuned-sharing
