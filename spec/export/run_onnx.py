"""Checks ONNX files and runs them in ONNX Runtime. Reads cases as JSON, and prints each one's outputs.

A case has `path` and `columns`, which maps each input's name to its values. A null is missing.
"""
import json
import sys

import numpy as np
import onnx
import onnxruntime


def run(case):
    onnx.checker.check_model(case["path"], full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(case["path"], options)
    feed = {}
    for given in session.get_inputs():
        values = case["columns"][given.name]
        is_text = given.type == "tensor(string)"
        feed[given.name] = np.array([v or "" for v in values], object) if is_text else np.array(values, float)
    outputs = {out.name: value.tolist() for out, value in zip(session.get_outputs(), session.run(None, feed))}
    return {**outputs, "inputs": list(feed)}


for case in json.load(sys.stdin):
    try:
        print(json.dumps(run(case), allow_nan=False))
    except Exception as error:
        print(json.dumps({"error": str(error)}))
