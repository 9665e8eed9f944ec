"""The objective that a peer's fitted model reaches, computed afresh in double precision."""

from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

BLOCK_ROWS = 256


def dense(array):
    return (array.toarray() if sparse.issparse(array) else np.asarray(array)).astype(np.float64)


def half_quadratic(x, rows, beta, gamma):
    """½ βᵀKβ for the RBF kernel on those rows. K is symmetric, so its upper blocks are enough."""
    x, beta = x[rows[beta != 0]], beta[beta != 0]
    norms, total = row_norms(x, squared=True), 0.0
    for first in range(0, len(beta), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        products = safe_sparse_dot(x[block], x[first:].T, dense_output=True)
        kernel = np.exp(gamma * (2 * products - norms[block, None] - norms[first:]))
        terms = beta[block] @ kernel * beta[first:]
        total += terms[:BLOCK_ROWS].sum() / 2 + terms[BLOCK_ROWS:].sum()
    return total


def svc(model, x, y, C, gamma):
    """The dual, summed over the pairs of classes. The coefficients are in LIBSVM's layout."""
    alphas, rows = np.abs(dense(model.dual_coef_)), np.asarray(model.support_, dtype=int)
    members = [np.flatnonzero(y[rows] == label) for label in model.classes_]
    total = 0.0
    for i, j in combinations(range(len(members)), 2):
        beta = np.concatenate([alphas[j - 1, members[i]], -alphas[i, members[j]]])
        pair = rows[np.concatenate([members[i], members[j]])]
        total += half_quadratic(x, pair, beta, gamma) - np.abs(beta).sum()
    return total


def svr(model, x, y, C, gamma):
    beta, rows = dense(model.dual_coef_).ravel(), np.asarray(model.support_, dtype=int)
    return half_quadratic(x, rows, beta, gamma) - y[rows] @ beta + model.epsilon * np.abs(beta).sum()


def linear(model, x, y, C, loss="squared_hinge", penalty="l2"):
    """The primal, summed over the planes."""
    signs = np.where(y[:, None] == model.classes_[-len(model.coef_) :], 1, -1)
    margins, weights = signs * (x @ model.coef_.T + model.intercept_), np.append(model.coef_, model.intercept_)
    losses = np.logaddexp(0, -margins) if loss == "logistic" else np.maximum(0, 1 - margins) ** 2
    return (np.abs(weights).sum() if penalty == "l1" else weights @ weights / 2) + C * losses.sum()
