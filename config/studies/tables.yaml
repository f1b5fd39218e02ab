studies:
  tables: &tables
    title: The tables
    description: >-
      26 public tables with all their rows, a quarter of which are held out at random. Eight are
      also tested on their latest rows, or on groups that training never saw.
    datasets: [
      kin40k, pol, letter, california, diamonds, bike, adult, shoppers, electricity, amazon,
      flights, insteval, chem97, salaries, ames, docvis, datacar,
      bike-forward, electricity-forward, shoppers-forward, flights-forward, chem97-grouped,
      docvis-grouped,
      bank, shuttle, elevators, bemtpl97, scotssec, nlswork, ausbi, happiness, credit_data,
      bank-forward, nlswork-grouped]
    folds: 3
    select_by: &proper-losses {classes: log_loss, regression: rmse, count: poisson_deviance}
    rank_by: *proper-losses
    compare_with: kernel-ilsvm
    pictures: []
    methods: [kernel-ilsvm, constant]
    variants:
      kernel-ilsvm: {save: false}

  tables-design:
    <<: *tables
    title: The design tables
    description: >-
      The 17 tables that may guide a design, and the six forward and grouped splits of them.
    datasets: [
      kin40k, pol, letter, california, diamonds, bike, adult, shoppers, electricity, amazon,
      flights, insteval, chem97, salaries, ames, docvis, datacar,
      bike-forward, electricity-forward, shoppers-forward, flights-forward, chem97-grouped,
      docvis-grouped]

  tables-full:
    <<: *tables
    title: The tables in full
    description: >-
      For a cluster: five splits of each table, of which the first is that of `tables`.
    split: {repeats: 5}
    jobs_per_method: 5
    per_dataset:
      # It has ten months, and each further split and fold takes at least one from training.
      shoppers-forward: {split: {repeats: 3}}
