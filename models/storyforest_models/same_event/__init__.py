"""The same-event classifier's recipe. Its features come from the engine; see README.md beside this file."""

from functools import partial

from storyforest_models.svm import fit_svm

fit_roughly = partial(fit_svm, width=0.8, cost=1.0)  # Enough for the first round.
fit = partial(fit_roughly, landmarks=700)
