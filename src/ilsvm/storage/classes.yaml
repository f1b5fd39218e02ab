# The only classes that a model file can name. It names no module, so it chooses no import.

# Stored by their parameters and fitted attributes.
estimators:
  ilsvm:
    - ILSVMClassifier
    - MTILSVMClassifier
    - MTILSVMRegressor
    - KernelILSVMClassifier
    - KernelILSVMRegressor
    - RBFMap
    - TaskCalibratedClassifier
    - TaskThresholdClassifier
  ilsvm.datasets: [Preprocessor]
  sklearn.pipeline: [Pipeline]
  sklearn.decomposition: [PCA, TruncatedSVD]
  sklearn.impute: [SimpleImputer]
  sklearn.kernel_approximation: [Nystroem, RBFSampler]
  sklearn.model_selection: [KFold, StratifiedKFold]
  sklearn.preprocessing: [MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler]

# Stored by their fields, which are listed as files know them, in the order of the constructor's
# arguments. So a class or a field can be renamed or moved without harm to stored models. A new
# field needs a default, which older files take.
records:
  GraphConstraint:
    class: ilsvm.core.GraphConstraint
    fields: [graph, n_neighbors, weight, smoothness]
  UnsavedTerm:
    class: ilsvm.core.terms.base.UnsavedTerm
    fields: [name]
  Encoder:
    class: ilsvm.tabular.Encoder
    fields: [names, numbers, dates, cycles, categories, levels, zones]
  CodeDraw:
    class: ilsvm.sampler.codes.CodeDraw
    fields: [components, offset, noise, usage, real, latent_coef, input_coef, intercept, seed]
  KernelModel:
    class: ilsvm.kernel.model.Model
    fields: [inputs, ensemble, prior, problem, row, targets, records, counted, routes, groups]
  KernelCompactModel:
    class: ilsvm.kernel.compact.model.CompactModel
    fields: [inputs, ensemble, prior, problem, row, targets, records, counted, routes, groups,
      summaries]
  KernelExpansion:
    class: ilsvm.kernel.compact.expansion.Expansion
    fields: [overall, slopes, local]
  KernelPatches:
    class: ilsvm.kernel.compact.patches.Patches
    fields: [prior, centres, members, coef]
  KernelCentreVariances:
    class: ilsvm.kernel.compact.variances.CentreVariances
    fields: [nearest, given_centres, given_rows, new_levels, surprises]
  KernelGroupSummary:
    class: ilsvm.kernel.effects.GroupSummary
    fields: [factors, variances]
  KernelLevels:
    class: ilsvm.kernel.effects.Levels
    fields: [codes, rows, effects, deviations]
  KernelRoute:
    class: ilsvm.kernel.model.Route
    fields: [name, gate, ensemble]
  GateAlways:
    class: ilsvm.kernel.validation.gates.Always
    fields: []
  GateNewLevel:
    class: ilsvm.kernel.validation.gates.NewLevel
    fields: [category, known]
  GateLater:
    class: ilsvm.kernel.validation.gates.Later
    fields: [number, knot]
  GateFar:
    class: ilsvm.kernel.validation.gates.Far
    fields: [sketch, points, distances, shares]
  KernelSketch:
    class: ilsvm.kernel.validation.sketch.Sketch
    fields: [warps, directions, levels, words]
  KernelInputMap:
    class: ilsvm.kernel.prior.inputs.InputMap
    fields: [numbers, knots, medians, fences, gappy, words]
  KernelWords:
    class: ilsvm.kernel.prior.inputs.Words
    fields: [columns, factors, counts]
  KernelRows:
    class: ilsvm.kernel.prior.inputs.PriorRows
    fields: [places, codes, words]
  KernelPrior:
    class: ilsvm.kernel.prior.covariance.Prior
    fields: [segments, warps, mixing, gaps, boxy, sizes, smoothness, intercepts, lines, word_slopes,
      task_slopes, noise, extrapolation]
  KernelProblem:
    class: ilsvm.kernel.problem.Regression
    fields: [rows, Y, weights]
  KernelTargets:
    class: ilsvm.kernel.likelihoods.Targets
    fields: [Y, weights, exposure, task]
  KernelLink:
    class: ilsvm.kernel.transforms.Link
    fields: [centre, scale, power, task_scales]
  KernelBlend:
    class: ilsvm.kernel.model.Ensemble
    fields: [members, base, floor]
  KernelMember:
    class: ilsvm.kernel.model.FittedMember
    fields: [solution, link, weights]
  KernelCover:
    class: ilsvm.kernel.solvers.cover.Cover
    fields: [prior, rows, centres, near, edges, members, starts]
  KernelCells:
    class: ilsvm.kernel.solvers.experts.LocalExperts
    fields: [cover, coef]
  KernelLandmarks:
    class: ilsvm.kernel.solvers.inducing.InducingPoints
    fields: [prior, rows, effects, coef]
  KernelEffects:
    class: ilsvm.kernel.solvers.inducing.Effects
    fields: [categories, levels, deviations]
  KernelNearest:
    class: ilsvm.kernel.solvers.nearest.Nearest
    fields: [cover, problem]
  Predictive:
    class: ilsvm.estimators.kernel._predictive.Predictive
    fields: [nearest, link, outputs, later, drifts]
  Errors:
    class: ilsvm.estimators.kernel._errors.Errors
    fields: [noises, edges, factors, quantiles]
  Drift:
    class: ilsvm.calibration.drift.Drift
    fields: [gain, level, rate]
  NoiseFactors:
    class: ilsvm.calibration.noise.NoiseFactors
    fields: [features, factors]
  ErrorTables:
    class: ilsvm.calibration.intervals.ErrorQuantiles
    fields: [predictions, tables]
  Dispersion:
    class: ilsvm.calibration.intervals.Dispersion
    fields: [a, b]
  Calibration:
    class: ilsvm.calibration.probabilities.LogOdds
    fields: [kind, contrasts, score_centres, term_centres, shared, intercepts, coupling]

  # The parts of format 2's kernel models that today's lack.
  KernelInputs:
    class: ilsvm.storage.format2.ClippingInputMap
    fields: [numbers, knots, medians, fences, gappy, words, partners]
  KernelEnsemble:
    class: ilsvm.storage.format2.TaskEnsemble
    fields: [members, base, floor, for_new_tasks]

  # The parts of format 1's kernel models.
  Format1Model:
    class: ilsvm.storage.format1.model.Model
    fields: [ensemble, units, errors]
  Ensemble:
    class: ilsvm.storage.format1.model.Ensemble
    fields: [columns, scaling, members, spread]
  Member:
    class: ilsvm.storage.format1.model.Member
    fields: [name, steps, expansion, weight]
  Units:
    class: ilsvm.storage.format1.model.TargetScale
    fields: [centre, scale, between]
  LogOdds:
    class: ilsvm.storage.format1.model.LogOdds
    fields: [exclusive, centres, shared, intercepts, coupling]
  ErrorQuantiles:
    class: ilsvm.storage.format1.model.ErrorQuantiles
    fields: [levels, sizes]
  Columns:
    class: ilsvm.storage.format1.inputs.Columns
    fields: [kept, is_sparse]
  Scaling:
    class: ilsvm.storage.format1.inputs.Scaling
    fields: [name, size, knots, levels, centre, spread]
  Steps:
    class: ilsvm.storage.format1.inputs.Steps
    fields: [source, low, high, factor, centre]
  Kernel:
    class: ilsvm.storage.format1.kernel.Kernel
    fields: [psi, rates, weights, terms]
  Expansion:
    class: ilsvm.storage.format1.kernel.Expansion
    fields: [kernel, centres, coef, own_task, own_coef]
  Spread:
    class: ilsvm.storage.format1.kernel.Variance
    fields: [kernel, X, noise, shared, task]
