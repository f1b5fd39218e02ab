# The paper's claims and the rules that judge them; see docs/report.md. Each is judged twice: with
# the methods as named, and with those that `under_2011` and `no_intercept` in tables.yaml put in
# their place. Margins are in points: 0.01 of accuracy or F1, or 1% of explained variance.
#
# rule: gain    The scores of `plus` minus those of `minus`, paired run by run. It holds when the 95%
#               interval lies above `above` and the mean reaches `least`. `best_of` subtracts the
#               highest-scoring of several methods.
# rule: growth  The same for a sweep's last point minus its first.
# rule: flat    The mean scores along a sweep span less than `within`.
#
# A case is judged only if five runs or more, each with its own seed, stand behind it.
claims:
  - claim: Learning features and classifier jointly beats learning them apart
    source: Tables 1 to 3
    rule: gain
    above: 0
    least: 0.5
    cases:
      - datasets: [trecvid2003, flickr, wikipedia, mfeat, scene15]
        metrics: [accuracy, f1_macro]
        plus: [ilsvm]
        minus: [ibp-svm]
      - datasets: [yeast, scene]
        metrics: [accuracy, f1_micro, f1_macro]
        plus: [mt-ilsvm]
        minus: [mt-ibp-svm]
      - datasets: [school]
        metrics: [explained_variance]
        plus: [mt-ilsvm]
        minus: [mt-ibp-svm]

  - claim: iLSVM matches MMH without being told the number of features
    source: Table 1
    rule: gain
    above: -1
    least: -1
    cases:
      - datasets: [trecvid2003, flickr, wikipedia, mfeat, scene15]
        metrics: [accuracy, f1_macro]
        plus: [ilsvm]
        minus: [mmh]

  - claim: MT-iLSVM beats the earlier multi-task methods
    source: Tables 2 and 3
    rule: gain
    above: 0
    least: 0.5
    cases:
      - datasets: [yeast, scene]
        metrics: [accuracy, f1_micro, f1_macro]
        plus: [mt-ilsvm]
        best_of: [yaxue, piyushrai-1, piyushrai-2]
      - datasets: [school]
        metrics: [explained_variance]
        plus: [mt-ilsvm]
        best_of: [stl, bmtl, mtgp, mtrl]

  - claim: Adding the inputs (the "f" variants) helps the decoupled method more than the joint one
    source: Table 3
    rule: gain
    above: 0
    least: 0.5
    cases:
      - datasets: [school]
        metrics: [explained_variance]
        plus: [mt-ibp-svm-f, mt-ilsvm]
        minus: [mt-ibp-svm, mt-ilsvm-f]

  - claim: Yeast accuracy is insensitive to α and C
    source: Figure 2
    rule: flat
    within: 1
    cases:
      - {datasets: [yeast], metrics: [accuracy], method: mt-ilsvm, setting: alpha}
      - {datasets: [yeast], metrics: [accuracy], method: mt-ilsvm, setting: C}

  - claim: School is insensitive to α
    source: Section 4.3
    rule: flat
    within: 1
    cases:
      - {datasets: [school], metrics: [explained_variance], method: mt-ilsvm, setting: alpha}

  - claim: School is stable for C from 0.3 to 1
    source: Figure 2
    rule: flat
    within: 1
    cases:
      - datasets: [school]
        metrics: [explained_variance]
        method: mt-ilsvm
        setting: C
        between: [0.3, 1]

  - claim: Estimating the variances moves School by only about 0.3 points
    source: Section 4.3
    rule: flat
    within: 0.5
    cases:
      - datasets: [school]
        metrics: [explained_variance]
        method: mt-ilsvm
        points: [fixed, estimated]

  - claim: Estimating the variances moves iLSVM as little
    source: Journal, section 5.3
    rule: flat
    within: 0.5
    cases:
      - datasets: [trecvid2003, flickr, wikipedia]
        metrics: [accuracy]
        method: ilsvm
        points: [fixed, estimated]

  - claim: More training rows help
    source: Table 4
    rule: growth
    above: 0
    least: 0.5
    cases:
      - datasets: [school]
        metrics: [explained_variance]
        method: mt-ilsvm
        setting: train_fraction
