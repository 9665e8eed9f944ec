--- Exports a model as one module for Lua 5.1 to 5.4 and LuaJIT. Those limit a function's constants,
--- so each list of numbers or texts is a single string that the module takes apart as it loads.
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local runtime = require "cleave.export.lua_runtime"
local source = require "cleave.export.source"
local stages_of = require "cleave.export.stages"
local tables = require "cleave.tables"
local text = require "cleave.text"

local lua = {}

--- Before Lua 5.3 every number is a double.
local LARGEST_EXACT = 1 << 53

--- Printable ASCII only, with the escapes that every version has.
---@param s string
---@return string
local function quoted(s)
  return '"' .. source.escaped(s, "\\%03d") .. '"'
end

---@param value string|number|boolean
---@return string
local function literal(value)
  if type(value) == "string" then
    return quoted(value)
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif math.type(value) == "integer" and (value > LARGEST_EXACT or value < -LARGEST_EXACT) then
    errors.raise("cannot export the label %d, which Lua 5.1 cannot hold; make it text", value)
  end
  return (text.number(value):gsub("inf", "math.huge"))
end

---@param list string[]
---@return string
local function texts(list)
  local counted = tables.map(list, function(s)
    return #s .. ":" .. s
  end)
  return "texts " .. quoted(table.concat(counted))
end

---@param put fun(...: string)
---@param name string
---@param value number|number[]
local function put_field(put, name, value)
  if type(value) == "number" then
    return put(name, " = ", literal(value), ",\n")
  end
  put(name, " = numbers [[\n")
  source.put_numbers(put, value, text.number, " ")
  put "]],\n"
end

---@param put fun(...: string)
---@param self cleave.Model
---@param stages cleave.ExportStages
local function put_description(put, self, stages)
  local layout = stages.layout
  put("local model = {\ntask = ", quoted(self.task), ",\n")
  put_field(put, "scores", stages.current.position)
  for _, name in ipairs(tables.sorted_keys(stages.outputs)) do
    put_field(put, name, stages.outputs[name].position)
  end
  put_field(put, "count", layout.count)
  put_field(put, "unused", tables.sorted_keys(layout.unused or {}))
  if layout.names then
    put("features = ", texts(layout.names), ",\n")
  elseif layout.first_index then
    put(("first_index = %d,\nextra_features = %s,\n"):format(layout.first_index, stages.extra_features))
  end
  local columns, sizes, all = {}, {}, {}
  for _, j in ipairs(source.text_columns(layout)) do
    local categories = layout.categories[j]
    columns[#columns + 1], sizes[#sizes + 1] = j, #categories
    tables.append(all, categories)
  end
  put_field(put, "text_columns", columns)
  put_field(put, "category_counts", sizes)
  put("categories = ", texts(all), ",\n")
  if self.classes then
    put("classes = { ", table.concat(tables.map(self.classes, literal), ", "), " },\n")
    put_field(put, "eligible", self.eligible)
  end
  put "}\n\n"
end

---@param self cleave.Model
---@param path string
function lua.write(self, path)
  local stages = stages_of(self)
  files.write(path, function(put)
    put("-- A model exported by cleave ", native.version, ".\n", runtime.opening)
    local names = source.put_functions(put, stages, runtime)
    put_description(put, self, stages)
    put "local stages = {\n"
    for i, stage in ipairs(stages) do
      put(("{\nrun = %s,\nsize = %d,\ninput = %d,\n"):format(names[i], stage.size, stage.input.position))
      put(stage.other and ("other = %d,\n"):format(stage.other.position) or "")
      for _, name in ipairs(tables.sorted_keys(stage.parameters)) do
        put_field(put, name, stage.parameters[name])
      end
      put "},\n"
    end
    put("}\n\n", runtime.closing)
  end)
end

return lua
