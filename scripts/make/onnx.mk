# `make check-onnx` runs exported models in ONNX Runtime, which comes from conda-forge since Debian lacks it.

ONNX_FOLDER = $(CACHE)/onnxruntime

.PHONY: check-onnx

check-onnx:
	test -x $(ONNX_FOLDER)/bin/python || \
	  micromamba create -y -q -p $(ONNX_FOLDER) --override-channels -c conda-forge onnxruntime onnx
	CLEAVE_ONNX_PYTHON=$(ONNX_FOLDER)/bin/python $(MAKE) $(PARALLEL) check SPEC=spec/export/pipelines_spec.lua
