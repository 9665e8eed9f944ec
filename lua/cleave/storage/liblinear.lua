--- LIBLINEAR's model files. A line holds one feature's weight for each class, in the file's label
--- order. With two classes there is one weight, and its positive side is the file's first label.
local errors = require "cleave.errors"
local files = require "cleave.files"
local foreign = require "cleave.storage.foreign"
local native = require "cleave.native"
local tables = require "cleave.tables"

local liblinear = {}

local HEADER = { "solver_type", "nr_class", "label", "nr_feature", "bias", "rho" }

--- Every solver's result is a set of hyperplanes, so each loads as the family that predicts alike.
local SOLVERS = {
  L2R_L2LOSS_SVC_DUAL = { family = "linear_svm" },
  L2R_L2LOSS_SVC = { family = "linear_svm" },
  L1R_L2LOSS_SVC = { family = "linear_svm", penalty = "l1" },
  L2R_L1LOSS_SVC_DUAL = { family = "linear_svm", loss = "hinge" },
  MCSVM_CS = { family = "linear_svm", loss = "hinge", plane_for_each_class = true },
  L2R_LR = { family = "linear_svm", loss = "logistic" },
  L1R_LR = { family = "linear_svm", loss = "logistic", penalty = "l1" },
  L2R_LR_DUAL = { family = "linear_svm", loss = "logistic" },
  L2R_L2LOSS_SVR = { family = "linear_svr" },
  L2R_L2LOSS_SVR_DUAL = { family = "linear_svr" },
  L2R_L1LOSS_SVR_DUAL = { family = "linear_svr", loss = "hinge" },
}

local SOLVER_NAMES = {
  linear_svm = { squared_hinge = "L2R_L2LOSS_SVC_DUAL", hinge = "L2R_L1LOSS_SVC_DUAL", logistic = "L2R_LR" },
  linear_svr = { squared_hinge = "L2R_L2LOSS_SVR_DUAL", hinge = "L2R_L1LOSS_SVR_DUAL" },
}
local L1_SOLVER_NAMES = { squared_hinge = "L1R_L2LOSS_SVC", logistic = "L1R_LR" }

--- The file's planes in the order and with the sign of sorted classes.
---@param planes cleave.Matrix
---@param order integer[]
---@return cleave.Matrix
local function sorted_planes(planes, order)
  if #order > 2 then
    return planes:take(tables.positions(order))
  end
  return planes:take { 1 } * (order[1] == 2 and 1 or -1)
end

---@param bytes string
---@return cleave.Model
function liblinear.read(bytes)
  local file = foreign.open(bytes, HEADER, "w")
  local solver = file:choice("solver_type", SOLVERS)
  local features, bias = file:integers("nr_feature", 1, 0)[1], file:numbers("bias", 1)[1]
  local classes, order
  if solver.family == "linear_svm" then
    classes, order = file:classes()
  end
  local width = classes and (#classes > 2 or solver.plane_for_each_class) and #classes or 1
  local planes, stray = file:rows(features + (bias >= 0 and 1 or 0), width)
  if #native.values(stray) > 0 then
    errors.raise "it is inconsistent: there are index:value pairs among its weights"
  end
  planes = classes and sorted_planes(planes, order) or planes
  local biases = tables.map(tables.range(planes.rows), function(k)
    return bias >= 0 and planes:get(k, features + 1) * bias or 0.0
  end)
  return foreign.model("LIBLINEAR", {
    family = solver.family,
    given = { loss = solver.loss, penalty = solver.penalty },
    schema = { count = features, first_index = 1 },
    task = classes and "classification" or "regression",
    classes = classes,
    eligible = order,
    state = { weights = native.shift_columns(planes, 0, features), biases = biases },
  })
end

--- The reverse of `sorted_planes`, for the classes that may be predicted.
---@param planes cleave.Matrix
---@param order integer[]
---@return cleave.Matrix
local function file_planes(planes, order)
  if planes.rows == 1 then
    return planes * (order[1] == 2 and 1 or -1)
  end
  return #order == 2 and planes:take { order[1] } - planes:take { order[2] } or planes:take(order)
end

---@param self cleave.Model
---@param path string
function liblinear.write(self, path)
  self = foreign.bare_model(self, SOLVER_NAMES, "LIBLINEAR")
  if self.schema.first_index == 0 then
    errors.raise "a LIBLINEAR file cannot hold the feature 0; number the features from 1"
  end
  local state = self.family.snapshot(self)
  local labels = self.classes and foreign.labels(self, "LIBLINEAR")
  local planes = native.join_columns(state.weights, native.column(state.biases))
  local lines = (labels and file_planes(planes, self.eligible) or planes):t()
  local names = self.options.penalty == "l1" and L1_SOLVER_NAMES or SOLVER_NAMES[self.family.name]
  files.write(path, function(put)
    put("solver_type ", names[self.options.loss], "\n")
    put(labels and ("nr_class %d\nlabel %s\n"):format(#labels, foreign.join(labels)) or "nr_class 2\n")
    put(("nr_feature %d\nbias 1\nw\n"):format(self.schema.count))
    for j = 1, lines.rows do
      put(foreign.join(lines:row(j)), "\n")
    end
  end)
end

return liblinear
