--- The built-in loaders, as `cleave.register` takes them.
local formats = require "cleave.data.formats"

---@type table<string, fun(path: string, options: cleave.LoadOptions?): cleave.Dataset>
local loaders = {}

for name in pairs(formats.modules) do
  loaders[name] = function(path, options)
    return formats.read(name, path, options or {})
  end
end

return loaders
