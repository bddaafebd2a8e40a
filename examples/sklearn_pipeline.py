"""Bin measurements, learn a network and classify with it, as one scikit-learn pipeline."""

from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from lv_pgmpy import CausalClassifier, Discretizer

X, y = load_wine(return_X_y=True, as_frame=True)
pipeline = make_pipeline(Discretizer("quantile"), CausalClassifier())
search = GridSearchCV(pipeline, {"discretizer__n_bins": [2, 3, 4]}).fit(X, y)

print(f"Accuracy {search.best_score_:.2f} with {search.best_params_}")
print(sorted(search.best_estimator_[-1].estimator_.causal_graph_.edges))
