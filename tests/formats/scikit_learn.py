"""scikit-learn's models as skl2onnx exports them by default, against scikit-learn itself."""

import warnings
from pathlib import Path

import numpy as np
from onnx import numpy_helper
from skl2onnx import to_onnx
from sklearn import decomposition, ensemble, impute, linear_model, naive_bayes, neural_network, preprocessing, svm, tree
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from cases import Nodes, integers, normal, session, write_case

TRAINING, SAMPLES = normal(300, 6), normal(50, 6)
SIGNAL = TRAINING[:, 0] * TRAINING[:, 1] + TRAINING[:, 2] + 0.3 * normal(300)
TARGETS = {
    "two": np.digitize(SIGNAL, [0]),
    "four": 3 * np.digitize(SIGNAL, [-1, 0, 1]) + 1,
    "named": np.array(["flee", "idle", "strike"])[np.digitize(SIGNAL, [-0.5, 0.5])],
}
CLASSIFIERS = {
    "logistic": linear_model.LogisticRegression(),
    "scaled": make_pipeline(
        preprocessing.StandardScaler(), preprocessing.Normalizer(), linear_model.LogisticRegression()
    ),
    "mlp": neural_network.MLPClassifier((16,), random_state=0),
    "tree": tree.DecisionTreeClassifier(random_state=0),
    "forest": ensemble.RandomForestClassifier(random_state=0),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=30, random_state=0),
    "svc": svm.SVC(),
    "svc_probabilities": svm.SVC(probability=True, random_state=0),
    "svc_polynomial": svm.SVC(kernel="poly"),
    "linear_svc": svm.LinearSVC(),
    "ridge": linear_model.RidgeClassifier(),
    "bayes": naive_bayes.GaussianNB(),
}
REGRESSORS = {
    "linear": make_pipeline(impute.SimpleImputer(), decomposition.PCA(4), linear_model.LinearRegression()),
    "mlp": neural_network.MLPRegressor(hidden_layer_sizes=(16,), random_state=0),
    "forest": ensemble.RandomForestRegressor(20, random_state=0),
    "boosting": ensemble.GradientBoostingRegressor(random_state=0),
    "svr": svm.SVR(),
    "svr_sigmoid": svm.SVR(kernel="sigmoid"),
    "linear_svr": svm.LinearSVR(random_state=0),
}


def single_operators(folder: Path) -> None:
    node = Nodes(folder, "ai.onnx.ml")
    holes = np.where(SAMPLES > 1, np.nan, SAMPLES)
    for norm in "MAX", "L1", "L2":
        node("Normalizer", SAMPLES, norm=norm)
    node("Binarizer", SAMPLES, threshold=0.3)
    node("Imputer", holes, imputed_value_floats=[1.0, 2, 3, 4, 5, 6], replaced_value_float=np.nan)
    node("OneHotEncoder", integers(0, 5, 4, 2, dtype=np.int64), cats_int64s=[3, 1, 0])
    node(
        "LabelEncoder", integers(0, 5, 9, dtype=np.int64), keys_int64s=[3, 1], values_floats=[0.5, 7], default_float=2.0
    )
    node("ArrayFeatureExtractor", SAMPLES, np.array([4, 0]))
    node("FeatureVectorizer", SAMPLES, SAMPLES, inputdimensions=[4, 7])
    stumps = {
        "nodes_treeids": [0, 0, 0, 1, 1, 1],
        "nodes_nodeids": [0, 1, 2] * 2,
        "nodes_featureids": [1, 0, 0, 2, 0, 0],
        "nodes_truenodeids": [1, 0, 0] * 2,
        "nodes_falsenodeids": [2, 0, 0] * 2,
        "nodes_values": [0.5, 0, 0, 0.0, 0, 0],
        "nodes_missing_value_tracks_true": [1, 0, 0, 0, 0, 0],
        "target_treeids": [0, 0, 0, 1, 1],
        "target_nodeids": [1, 1, 2, 1, 2],
        "target_ids": [0, 1, 1, 0, 0],
        "target_weights": [1.0, 5, -2, 3, -4],
        "n_targets": 2,
        "base_values": [0.25, 0.5],
    }
    halves = np.round(2 * holes) / 2
    for mode, how in zip(
        ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ"), ("SUM", "AVERAGE", "MIN", "MAX", "SUM", "SUM"), strict=True
    ):
        node(
            "TreeEnsembleRegressor",
            halves,
            nodes_modes=[f"BRANCH_{mode}", "LEAF", "LEAF"] * 2,
            aggregate_function=how,
            **stumps,
        )
    node.opsets["ai.onnx.ml"] = 5
    tensors = {
        "nodes_modes": np.array([0, 6], np.uint8),
        "nodes_splits": np.zeros(2, np.float32),
        "membership_values": np.array([0, -1, np.nan], np.float32),
        "leaf_weights": normal(3),
    }
    node(
        "TreeEnsemble",
        # ONNX Runtime takes 0.5 for a member of the set {0, -1}, so these are whole numbers.
        2 * halves,
        tree_roots=[0],
        nodes_featureids=[0, 3],
        nodes_truenodeids=[1, 0],
        nodes_trueleafs=[0, 1],
        nodes_falsenodeids=[2, 1],
        nodes_falseleafs=[1, 1],
        leaf_targetids=[0, 1, 1],
        n_targets=2,
        # ONNX Runtime has the numbers 1 and 2 the other way round from the specification.
        post_transform=3,
        **{name: numpy_helper.from_array(values) for name, values in tensors.items()},
    )


def write(folder: Path) -> None:
    warnings.simplefilter("ignore")
    for name, untrained in CLASSIFIERS.items():
        for kind, targets in TARGETS.items():
            model = clone(untrained).fit(TRAINING, targets)
            exported = to_onnx(model, TRAINING[:1]).SerializeToString()
            labels = model.predict(SAMPLES)
            # scikit-learn's other scores are not those that the file defines.
            if hasattr(model, "predict_proba"):
                scores = model.predict_proba(SAMPLES)
            else:
                rows = session(exported).run(None, {"X": SAMPLES})[1]
                scores = np.array(
                    [[row[label] for label in model.classes_] if isinstance(row, dict) else row for row in rows]
                )
            outputs = np.searchsorted(model.classes_, labels) if kind == "named" else labels, scores.astype(np.float32)
            write_case(folder / f"{name}_{kind}", "model.onnx", exported, [([SAMPLES], outputs)], range_tolerance=1e-4)
    for name, model in REGRESSORS.items():
        exported = to_onnx(model.fit(TRAINING, SIGNAL), TRAINING[:1]).SerializeToString()
        outputs = [model.predict(SAMPLES).astype(np.float32)[:, None]]
        write_case(folder / f"{name}_regression", "model.onnx", exported, [([SAMPLES], outputs)], range_tolerance=1e-4)
    single_operators(folder)
