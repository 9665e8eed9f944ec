--- `model:export`: picks a registered exporter, by name or by the file's extension.
local api = require "cleave.api"
local errors = require "cleave.errors"
local formats = require "cleave.export.formats"
local model = require "cleave.model"
local parts = require "cleave.estimator.parts"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local export = {}

local EXPORT = api.declare {
  name = "model:export",
  signature = "(path, options)",
  summary = "Writes the model for use without cleave: as ONNX, a Lua module, a C file, or a LIBSVM or LIBLINEAR model.",
  options = {
    {
      name = "format",
      choices = function()
        return registry.names "exporter"
      end,
      help = "By default the extension decides; .model is LIBSVM's or LIBLINEAR's, as fits the model.",
    },
    {
      name = "prefix",
      type = "string",
      default = "model",
      check = function(prefix)
        return not prefix:find "^[A-Za-z][A-Za-z0-9_]*$" and "a C identifier" or nil
      end,
      help = "Starts the public names of a C file.",
    },
  },
  example = [[
cleave.svm():fit(cleave.datasets.iris()):export "iris.lua"
print(dofile("iris.lua").predict { 5.1, 3.5, 1.4, 0.2 })]],
}

---@param self any
---@param path string
---@return string
local function format_for(self, path)
  local extension = (path:match "%.([^./]+)$" or ""):lower()
  if extension == "model" then
    return model.learner(self).family.model_format or "libsvm"
  elseif not registry.find("exporter", extension) then
    local known = table.concat(registry.names "exporter", ", ")
    errors.raise(
      "model:export: the name %s tells no format; set `format` to one of: %s",
      errors.show(path),
      known
    )
  end
  return extension
end

--- A user's own exporter gets the handle, and the options as they were given.
---@param self cleave.Model
---@param path string
---@param options? table
function export.export(self, path, options)
  self = model.check_fitted(self)
  self = self.family.stand_in and parts.main(self) or self
  api.check(EXPORT.name, { name = "the path", type = "string" }, path)
  if type(options) ~= "table" then
    EXPORT:resolve(options)
  end
  local format = EXPORT:resolve({ format = options and options.format }).format or format_for(self, path)
  local exporter = registry.get("exporter", format)
  options = tables.merge(options, { format = format })
  if exporter == formats[format] then
    return exporter(self, path, EXPORT:resolve(options))
  end
  exporter(self.handle, path, options)
end

return export
