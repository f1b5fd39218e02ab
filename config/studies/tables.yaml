studies:
  tables: &tables
    title: The tables
    description: >-
      26 public tables with all their rows, a quarter of which are held out at random. Eight are
      also tested on their latest rows, or on groups that training never saw. Ten more have a date,
      and are tested on their latest rows alone. Some confirmation sets, such as Shuttle, have since
      informed our model's design, which favours it.
    datasets: [
      kin40k, pol, letter, california, diamonds, bike, adult, shoppers, electricity, amazon,
      flights, insteval, chem97, salaries, ames, docvis, datacar,
      bike-forward, electricity-forward, shoppers-forward, flights-forward, chem97-grouped,
      docvis-grouped,
      hotel_rates, computers, walmart, beijing, vic_elec, seoul_bike, hotel_cancel, sba_loans,
      rain_aus, anes,
      bank, shuttle, elevators, bemtpl97, scotssec, nlswork, ausbi, happiness, credit_data,
      bank-forward, nlswork-grouped]
    folds: 3
    select_by: &proper-losses {classes: log_loss, regression: rmse, count: poisson_deviance}
    rank_by: *proper-losses
    compare_with: kernel-ilsvm
    pictures: []
    methods: [
      kernel-ilsvm, kernel-ibp-svm, catboost-default, lightgbm, gpboost, realmlp, linear,
      lightgbm-cqr, constant]
    variants: &variants
      # One seed can move its loss by a third. kernel-ibp-svm extends it, and so has three too.
      kernel-ilsvm: {save: false, seeds: 3}
      # On tables these two search their own grids, on one held-out fifth of the training rows.
      lightgbm:
        version: 1
        <<: &on-tables {family: peer, inputs: table, tasks: one-hot}
        label: LightGBM
        requires: [lightgbm]
        estimator: ilsvm.baselines.TableLightGBMClassifier
        kinds:
          classes: {}
          regression: {estimator: ilsvm.baselines.TableLightGBMRegressor}
          count: &poisson {settings: {loss: poisson}}
      gpboost:
        version: 1
        <<: *on-tables
        label: GPBoost
        requires: [gpboost]
        estimator: ilsvm.baselines.TableGPBoostClassifier
        skip: the table has no grouping factor
        kinds:
          classes: {}
          ordinal: {settings: {loss: ordinal}}
          regression: {estimator: ilsvm.baselines.TableGPBoostRegressor}
          count: *poisson
        datasets:
          amazon: &grouped {skip: null}
          flights: *grouped
          flights-forward: *grouped
          insteval: *grouped
          chem97: *grouped
          chem97-grouped: *grouped
          salaries: *grouped
          ames: *grouped
          docvis: *grouped
          docvis-grouped: *grouped
          bemtpl97: *grouped
          scotssec: *grouped
          nlswork: *grouped
          nlswork-grouped: *grouped
          happiness: *grouped
          hotel_rates: *grouped
          walmart: *grouped
          sba_loans: *grouped
          rain_aus: *grouped
          anes: {skip: it takes three or more classes only if they are ordered}
      realmlp:
        datasets:
          flights: &large {skip: "over 50,000 training rows"}
          flights-forward: *large
          insteval: *large

  tables-design:
    <<: *tables
    title: The design tables
    description: >-
      The 17 tables that may guide a design, the six forward and grouped splits of them, and the ten
      dated tables.
    datasets: [
      kin40k, pol, letter, california, diamonds, bike, adult, shoppers, electricity, amazon,
      flights, insteval, chem97, salaries, ames, docvis, datacar,
      bike-forward, electricity-forward, shoppers-forward, flights-forward, chem97-grouped,
      docvis-grouped,
      hotel_rates, computers, walmart, beijing, vic_elec, seoul_bike, hotel_cancel, sba_loans,
      rain_aus, anes]

  tables-full:
    <<: *tables
    title: The tables in full
    description: >-
      For a cluster: five splits of each table, of which the first is that of `tables`.
    split: {repeats: 5}
    jobs_per_method: 5
    variants: {<<: *variants, kernel-ilsvm: {save: false}}
    per_dataset:
      # It has ten months, and each further split and fold takes at least one from training.
      shoppers-forward: {split: {repeats: 3}}
