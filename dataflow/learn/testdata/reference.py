"""Answers the JSON on standard input with scikit-learn or statsmodels."""

import json
import sys

import numpy as np

ask = json.load(sys.stdin)
if "points" in ask:
    from sklearn.cluster import KMeans

    points = np.array(ask["points"])
    points = (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)
    model = KMeans(ask["k"], n_init=10, tol=0, random_state=0).fit(points)
    answer = {"inertia": [model.inertia_], "labels": model.labels_.tolist()}
else:
    from statsmodels.tsa.ar_model import AutoReg
    from statsmodels.tsa.stattools import acf

    x, season, lags = np.array(ask["values"]), ask["season"], ask["lags"]
    trained = int(0.8 * len(x))
    adjusted = x[season:] - x[:-season] if season else x
    fit = AutoReg(adjusted[: trained - season], lags).fit()
    whole = fit.apply(adjusted)
    baseline = x[trained - max(season, 1) : -max(season, 1)]
    miss = x[trained:] - whole.predict(trained - season) - (baseline if season else 0)
    future = list(x)
    for step in whole.forecast(30):
        future.append(step + (future[-season] if season else 0))
    answer = {
        "coefficients": fit.params.tolist(),
        "mae": [np.abs(miss).mean()],
        "rmse": [np.sqrt((miss**2).mean())],
        "mape": [100 * np.abs(miss / x[trained:]).mean()],
        "baseline_mae": [np.abs(x[trained:] - baseline).mean()],
        "forecast": future[len(x) :],
        "correlation": acf(x, nlags=lags)[1:].tolist(),
    }
json.dump(answer, sys.stdout)
