--- Saving and loading models, pipelines and fitted transforms.
local api = require "cleave.api"
local container = require "cleave.storage.container"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local files = require "cleave.files"

local storage = {}

--- The reader of each text format, by the first word of the file.
local FOREIGN = {
  svm_type = "cleave.storage.libsvm",
  solver_type = "cleave.storage.liblinear",
  x = "cleave.storage.ranges",
  y = "cleave.storage.ranges",
}

api.declare {
  name = "model:save",
  signature = "(path)",
  summary = "Writes a fitted model, pipeline or transform to a file. A failure leaves the old file whole.",
  example = 'cleave.svm():fit(cleave.datasets.iris()):save "iris.cleave"',
}

api.declare {
  name = "model:dump",
  signature = "() -> bytes",
  summary = "Gives what `save` would write, as a string.",
  example = "print(#cleave.svm():fit(cleave.datasets.iris()):dump())",
}

api.declare {
  name = "cleave.load_model",
  signature = "(path) -> model",
  summary = "Reads a saved model, a LIBSVM or LIBLINEAR model, or svm-scale's ranges as a transform. It runs no code.",
  example = 'cleave.svm():fit(cleave.datasets.iris()):save "iris.cleave"\nprint(cleave.load_model "iris.cleave")',
}

api.declare {
  name = "cleave.restore",
  signature = "(bytes) -> model",
  summary = "As `load_model`, from a string such as `dump` gives.",
  example = "print(cleave.restore(cleave.svm():fit(cleave.datasets.iris()):dump()))",
}

---@param self any
---@return string[]
local function pieces_of(self)
  estimator.check_fitted(self)
  return container.pack(require "cleave.storage.encode"(self))
end

---@param self any
---@return string
function storage.dump(self)
  return table.concat(pieces_of(self))
end

---@param self any
---@param path string
function storage.save(self, path)
  local pieces = pieces_of(self)
  files.write(path, function(put)
    for _, piece in ipairs(pieces) do
      put(piece)
    end
  end)
end

---@param bytes string
---@return any
local function parse(bytes)
  if container.recognises(bytes) then
    local value = require "cleave.storage.decode"(container.unpack(bytes))
    if not (estimator.instance(value) and value.fitted) then
      errors.raise "it holds no fitted model"
    end
    return value
  end
  local reader = FOREIGN[bytes:sub(1, 16):match "^([%l_]+)%s"]
  if not reader then
    errors.raise(
      #bytes <= 8 and "it is empty or truncated" or "it is no cleave, LIBSVM, LIBLINEAR or svm-scale file"
    )
  end
  return require(reader).read(bytes)
end

---@param bytes string
---@param name string
---@return any
local function load(bytes, name)
  local ok, result = pcall(parse, bytes)
  if ok then
    return result
  elseif errors.is_interrupt(result) then
    error(result, 0)
  end
  errors.raise("cannot load %s: %s", name, require("cleave.text").visible(errors.reason(result)))
end

---@param path string
---@return any
function storage.load_model(path, ...)
  api.refuse_options("cleave.load_model", ...)
  return load(files.read(path), path)
end

---@param bytes string
---@return any
function storage.restore(bytes, ...)
  api.refuse_options("cleave.restore", ...)
  return load(api.check("cleave.restore", { name = "the dump", type = "string" }, bytes), "the dump")
end

return storage
