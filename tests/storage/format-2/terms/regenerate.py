"""How release bdb79bd wrote this file. It must not be written again."""

import json
from pathlib import Path

import numpy as np

from ilsvm import MTILSVMRegressor
from ilsvm.core import Evaluation, GraphConstraint, Term

X = np.random.RandomState(0).normal(size=(30, 3))


class Nothing(Term):
    def evaluate(self, psi, state):
        return Evaluation(0.0, 0 * psi)


if __name__ == "__main__":
    terms = [GraphConstraint(n_neighbors=4, weight=0.5, smoothness=3.0), Nothing()]
    model = MTILSVMRegressor(constraints=terms, random_state=0).fit(X, X[:, 0] - X[:, 1])
    model.save(Path(__file__).with_name("model.nc"))
    Path(__file__).with_name("expected.json").write_text(json.dumps(model.predict(X).tolist()))
