"""LIBLINEAR 2.3's shared library, for two classes. Its programs would spend their time reading text."""

from ctypes import CDLL, CFUNCTYPE, Structure, byref, c_char_p, c_double, c_int, c_void_p

import numpy as np
from scipy import sparse

library = CDLL("liblinear.so.4")
library.train.restype = c_void_p
library.get_decfun_coef.restype = library.get_decfun_bias.restype = c_double
SILENCE = CFUNCTYPE(None, c_char_p)(lambda _: None)
library.set_print_string_function(SILENCE)

NODE = np.dtype([("index", np.int32), ("value", np.float64)], align=True)


class Problem(Structure):
    _fields_ = [("l", c_int), ("n", c_int), ("y", c_void_p), ("x", c_void_p), ("bias", c_double)]


class Parameter(Structure):
    _fields_ = [("solver_type", c_int), ("eps", c_double), ("C", c_double), ("nr_weight", c_int),
                ("weight_label", c_void_p), ("weight", c_void_p), ("p", c_double), ("init_sol", c_void_p)]


class Trainer:
    """Holds the rows in LIBLINEAR's layout: each ends with the bias's 1, and then an index of -1."""

    def __init__(self, x, y):
        self.y, (rows, self.cols) = y, x.shape
        x = sparse.hstack([sparse.csr_matrix(x), np.ones((rows, 2))], format="csr")
        self.nodes = np.empty(x.nnz, NODE)
        self.nodes["index"], self.nodes["value"] = np.where(x.indices > self.cols, -1, x.indices + 1), x.data
        self.starts = self.nodes.ctypes.data + NODE.itemsize * x.indptr.astype(np.uintp)
        self.problem = Problem(rows, self.cols + 1, y.ctypes.data, self.starts.ctypes.data, 1)

    def train(self, C, s, e):
        return c_void_p(library.train(byref(self.problem), byref(Parameter(s, e, C))))

    def as_scikit_learn(self, trained):
        from sklearn.svm import LinearSVC

        labels, model = (c_int * 2)(), LinearSVC()
        library.get_labels(trained, labels)
        positive = labels[:].index(max(labels))
        model.classes_ = np.unique(self.y)
        model.coef_ = np.array([[library.get_decfun_coef(trained, j + 1, positive) for j in range(self.cols)]])
        model.intercept_ = np.array([library.get_decfun_bias(trained, positive)])
        return model
