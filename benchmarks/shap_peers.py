"""Our very trees, handed to the shap package and to XGBoost. Each returns a function that explains rows."""

import json

import numpy as np
import pytest


def _trees(model):
    """Yield each tree as arrays: left children (-1 in a leaf), right ones, columns, numbers and covers."""
    grown = model.trees_
    for nodes, covers in zip(
        *(np.split(a, grown.roots[1:]) for a in (grown.nodes, grown.covers)), strict=True
    ):
        is_split = nodes["to_left"] > 0
        left = np.where(is_split, np.arange(len(nodes)) + nodes["to_left"], -1)
        numbers = np.where(is_split, nodes["number"], nodes["number"] / len(grown.roots))
        yield left, left + is_split, nodes["column"] * is_split, numbers, covers


def shap_package(model):
    trees = [
        {
            "children_left": left,
            "children_right": right,
            "children_default": left,
            "features": columns,
            "thresholds": numbers,
            "values": (numbers * (left < 0))[:, np.newaxis],
            "node_sample_weight": covers,
        }
        for left, right, columns, numbers, covers in _trees(model)
    ]
    explainer = pytest.importorskip("shap").TreeExplainer({"trees": trees})
    return lambda X: explainer.shap_values(X, check_additivity=False)


def xgboost(model):
    """It goes left below a threshold, where we go left up to it, and works in float32."""
    xgb, width = pytest.importorskip("xgboost"), model.n_features_in_
    blank = xgb.DMatrix(np.zeros((2, width)), label=[0, 0])
    stored = json.loads(xgb.train({"base_score": 0}, blank, len(model.trees_.roots)).save_raw("json"))
    trees = stored["learner"]["gradient_booster"]["model"]["trees"]
    for tree, (left, right, columns, numbers, covers) in zip(trees, _trees(model), strict=True):
        splits, parents = np.flatnonzero(left >= 0), np.full(len(left), 2**31 - 1)
        parents[left[splits]] = parents[right[splits]] = splits
        above = np.nextafter(np.float32(numbers), np.float32(np.inf))
        arrays = {
            "left_children": left,
            "right_children": right,
            "parents": parents,
            "split_indices": columns,
            "split_conditions": np.where(left >= 0, above, numbers),
            "base_weights": numbers,
            "sum_hessian": covers,
            "loss_changes": np.zeros(len(left)),
            "default_left": np.zeros_like(left),
            "split_type": np.zeros_like(left),
        }
        tree.update({name: array.tolist() for name, array in arrays.items()})
        tree["tree_param"]["num_nodes"] = str(len(left))
    booster = xgb.Booster({"nthread": 1}, model_file=bytearray(json.dumps(stored), "ascii"))
    return lambda X: booster.predict(xgb.DMatrix(X, nthread=1), pred_contribs=True)[:, :-1]
