--- The built-in exporters, registered as a user's would be.
return {
  libsvm = require("cleave.storage.libsvm").write,
  liblinear = require("cleave.storage.liblinear").write,
  lua = require("cleave.export.lua").write,
  onnx = require("cleave.export.onnx").write,
  c = require("cleave.export.c").write,
}
