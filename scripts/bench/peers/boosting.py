"""Fits a boosted-tree peer with its defaults, and prints its test error and seconds as JSON.

Usage: boosting.py CatBoost|LightGBM classification|regression TRAIN.csv TEST.csv
The last column is the target. Columns of text are categories.
"""
import json
import sys
import time

import numpy as np
import pandas as pd

peer, task, train_path, test_path = sys.argv[1:]
train, test = (pd.read_csv(path, keep_default_na=False, na_values=["", "NA"]) for path in (train_path, test_path))
table = pd.concat([train, test], ignore_index=True)
table.columns = [f"column{j}" for j in range(table.shape[1])]  # LightGBM refuses some characters
x, y = table.iloc[:, :-1].copy(), table.iloc[:, -1].to_numpy()
categories = [name for name in x if not pd.api.types.is_numeric_dtype(x[name])]
for name in categories:
    x[name] = x[name].astype(object).fillna("missing").astype(str).astype("category")
classes = task == "classification"

if peer == "CatBoost":
    import catboost

    kind = catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
    model = kind(cat_features=categories, verbose=False, allow_writing_files=False)
else:
    import lightgbm

    model = (lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor)(verbose=-1)

start = time.perf_counter()
model.fit(x[: len(train)], y[: len(train)])
seconds = time.perf_counter() - start
predicted, truth = np.ravel(model.predict(x[len(train) :])), y[len(train) :]
error = np.mean(predicted != truth) if classes else np.sqrt(np.mean((predicted - truth) ** 2))
print(json.dumps({"error": float(error), "seconds": seconds}))
