--- Exports a model as one C99 file that needs only the standard library.
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local runtime = require "cleave.export.c_runtime"
local source = require "cleave.export.source"
local stages_of = require "cleave.export.stages"
local tables = require "cleave.tables"
local text = require "cleave.text"

local c = {}

--- The lists that hold positions rather than measurements.
local POSITIONS = tables.positions { "source", "parent", "factor", "ends", "columns", "eligible", "order" }
local SPECIAL_NUMBERS = { nan = "NAN", inf = "INFINITY", ["-inf"] = "-INFINITY" }

---@param number number
---@return string
local function double(number)
  local spelled = text.number(number)
  return SPECIAL_NUMBERS[spelled] or spelled:find "[.e]" and spelled or spelled .. ".0"
end

---@param value any
---@return string
local function quoted(value)
  value = text.label(value)
  if value:find("\0", 1, true) then
    errors.raise(
      "cannot export the text %s: a C string cannot hold its zero byte",
      text.visible(errors.show(value))
    )
  end
  return '"' .. source.escaped(value, "\\%03o") .. '"'
end

--- C has no empty arrays, so an empty list gets one item that nothing reads.
---@param put fun(...: string)
---@param declaration string
---@param items any[]
---@param spell fun(item: any): string
local function put_array(put, declaration, items, spell)
  put(declaration, "[] = {\n", #items == 0 and "0\n" or "")
  source.put_numbers(put, items, spell, ", ")
  put "};\n"
end

---@param put fun(...: string)
---@param name string
---@param field string?
---@param numbers number[]
local function put_list(put, name, field, numbers)
  local kind = POSITIONS[field] and "size_t" or "double"
  put_array(
    put,
    ("static const %s %s"):format(kind, name),
    numbers,
    POSITIONS[field] and text.number or double
  )
end

--- Writes a stage's lists, and gives the arguments that stand for its parameters.
---@param put fun(...: string)
---@param stage cleave.ExportStage
---@param name string
---@return string
local function put_parameters(put, stage, name)
  return table.concat(tables.map(tables.sorted_keys(stage.parameters), function(field)
    local value = stage.parameters[field]
    if type(value) == "number" then
      return ", " .. (math.type(value) == "integer" and value or double(value))
    end
    put_list(put, name .. field, runtime.stages[stage.kind] and field, value)
    return ", " .. name .. field
  end))
end

--- Writes the function that calls the stages, each with its own part of one buffer.
---@param put fun(...: string)
---@param stages cleave.ExportStages
---@param inputs integer
local function put_stages(put, stages, inputs)
  local names, calls, used = source.put_functions(put, stages, runtime), {}, inputs
  for i, stage in ipairs(stages) do
    local input = stage.input.position
    if stage.kind == "finite" then
      calls[i] = ("    if (!all_finite(v[%d] = v[%d]))\n        return 0;\n"):format(i, input)
    else
      local arguments = stage.other and (", v[%d]"):format(stage.other.position)
        or put_parameters(put, stage, ("stage%d_"):format(i))
      local call = "    v[%d] = %s(v[%d], vector(buffer + %d, %d)%s);\n"
      calls[i] = call:format(i, names[i], input, used, stage.size, arguments)
      used = used + stage.size + (stage.work or 0)
    end
  end
  local sizes = "\nenum { FEATURES = %d, STAGES = %d, SCORES = %d, SCORES_AT = %d };\n"
  put(sizes:format(inputs, #stages, stages.size, stages.current.position))
  put(("static const size_t BUFFER_SIZE = %d;\n\n"):format(used))
  put "static int run_stages(double *buffer, Vector *v)\n{\n    v[0] = vector(buffer, FEATURES);\n"
  put(table.concat(calls), "    return 1;\n}\n\n")
end

---@param put fun(...: string)
---@param layout cleave.Schema
local function put_categories(put, layout)
  local entries = {}
  for _, j in ipairs(source.text_columns(layout)) do
    for code, category in ipairs(layout.categories[j]) do
      entries[#entries + 1] = ("{%d, %d, %s},\n"):format(j - 1, code, quoted(category))
    end
  end
  put("static const Category CATEGORIES[] = {\n", table.concat(entries), "{0, 0, NULL}};\n\n")
end

--- A label that is not a number is predicted as its position.
---@param put fun(...: string)
---@param self cleave.Model
---@param prefix string
local function put_classes(put, self, prefix)
  local numbers, numeric = {}, true
  for position, label in ipairs(self.classes) do
    numbers[position], numeric = position - 1, numeric and type(label) == "number"
  end
  put_array(put, ("const char *const %s_class_names"):format(prefix), self.classes, quoted)
  put_list(put, "VALUES", "values", numeric and self.classes or numbers)
  put_list(put, "ELIGIBLE", "eligible", self.eligible)
end

---@param self cleave.Model
---@param path string
---@param options { prefix: string }
function c.write(self, path, options)
  local stages = stages_of(self)
  local layout = stages.layout
  local function named(code, output)
    return (code:gsub("NAME", output or "NAME"):gsub("PREFIX", options.prefix))
  end
  local outputs = tables.sorted_keys(stages.outputs)
  files.write(path, function(put)
    put(
      "/* A model exported by cleave ",
      native.version,
      ". Link with -lm. */\n",
      named(runtime.declarations)
    )
    put(named(runtime.task_declarations[self.task]))
    for _, name in ipairs(outputs) do
      put(named(runtime.output_declaration, name))
    end
    put("\n", runtime.opening)
    put_stages(put, stages, layout.count)
    put_categories(put, layout)
    put_array(put, named "const char *const PREFIX_feature_names", layout.names or {}, quoted)
    if self.classes then
      put_classes(put, self, options.prefix)
    end
    put("\n", named(runtime.closing), named(runtime.tasks[self.task]))
    for _, name in ipairs(outputs) do
      put(named(runtime.output, name):format(stages.outputs[name].size, stages.outputs[name].position))
    end
  end)
end

return c
