-- Runs a model's exports on the real thing. Each runner gives { prediction, decision, probability },
-- with a value or a list for each row, and without what the export lacks.
local assert = require "luassert"
local helpers = require "spec.support.helpers"
local json = require "dkjson"
local model_kind = require "cleave.model"
local samples = require "spec.storage.samples"
local tables = require "cleave.tables"

local runners = {}

local OUTPUTS = { "decision", "probability" }
local C_FLAGS = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Wmissing-prototypes -Werror"

function runners.exported(model, name, options)
  local path = helpers.temporary(name)
  model:export(path, options)
  return path
end

-- A literal that Lua 5.1 and C both read.
local function literal(value, nan, escape)
  if type(value) ~= "string" then
    return value ~= value and nan or ("%.17g"):format(value)
  end
  return '"' .. value:gsub("%W", function(byte)
    return escape:format(byte:byte())
  end) .. '"'
end

local function rows_of(data, spell)
  local rows = {}
  for i = 1, #data do
    local row = data:row(i)
    for j, value in ipairs(row) do
      row[j] = spell(value, j)
    end
    rows[i] = "{" .. table.concat(row, ",") .. "}"
  end
  return "{" .. table.concat(rows, ",\n") .. "}"
end

-- The program printed each answer as its name, a colon, its values and a tab.
local function parse(result)
  assert.equal(0, result.status, result.err)
  local answers = {}
  for name, printed in result.out:gmatch "(%a+):(.-)\t" do
    local numbers = {}
    for word in printed:gmatch "%S+" do
      numbers[#numbers + 1] = tonumber(word)
    end
    answers[name] = tables.append(answers[name] or {}, { name == "prediction" and printed or numbers })
  end
  return answers
end

local LUA_DRIVER = [[
local model = setmetatable(_G, { __newindex = error }) and dofile(%q)
for _, row in ipairs(%s) do
  io.write("prediction:", tostring(model.predict(row)), "\t")
  for _, name in ipairs { "decision", "probability" } do
    local values = model[name] and model[name](row)
    if values then io.write(name, ":", type(values) == "table" and table.concat(values, " ") or values, "\t") end
  end
end]]

function runners.lua(model, data, interpreter)
  local rows = rows_of(data, function(value)
    return literal(value, "0/0", "\\%03d")
  end)
  local script =
    helpers.temporary("driver.lua", LUA_DRIVER:format(runners.exported(model, "model.lua"), rows))
  return parse(helpers.run { interpreter, script })
end

function runners.run_c(path, main)
  local source = ('#include "%s"\n#include <stdio.h>\nint main(void) {\n%s\n}\n'):format(path, main)
  local program = helpers.quote(helpers.temporary "program")
  return helpers.run(("cc %s -x c - -lm -o %s && %s"):format(C_FLAGS, program, program), source)
end

local C_OUTPUT = [[
{ double out[64];
  if (!model_NAME(rows[i], out)) return 1;
  printf("NAME:");
  for (size_t k = 0; k < model_NAME_size; k++) printf("%.17g ", out[k]);
  printf("\t"); }]]

function runners.c(model, data)
  local path, rows =
    runners.exported(model, "model.c"), rows_of(data, function(value, j)
      local spelled = literal(value, "NAN", "\\%03o")
      return type(value) == "string" and ("model_category(%d, %s)"):format(j - 1, spelled) or spelled
    end)
  local body = model.classes and [[printf("prediction:%s\t", model_label(rows[i]));]]
    or [[printf("prediction:%.17g\t", model_predict(rows[i]));]]
  for _, name in ipairs(OUTPUTS) do
    body = body
      .. (helpers.read(path):find("int model_" .. name, 1, true) and C_OUTPUT:gsub("NAME", name) or "")
  end
  local main = "double rows[][%d] = %s;\nfor (int i = 0; i < %d; i++) { %s }"
  return parse(runners.run_c(path, main:format(#data.features, rows, #data, body)))
end

-- A Python that has ONNX Runtime, which Debian lacks.
runners.onnx_python = os.getenv "CLEAVE_ONNX_PYTHON"

-- For a list of { model, data }, since starting Python is slow.
function runners.onnx(cases)
  local function nulled(value)
    return value ~= value and json.null or value
  end
  local request = tables.map(cases, function(case)
    local model, data = table.unpack(case)
    local columns = { x = {} }
    for i = 1, #data do
      columns.x[i] = tables.map(data:row(i), nulled)
    end
    for _, name in ipairs(data.features) do
      columns[name] = tables.map(data:column(name), nulled)
    end
    return { path = runners.exported(model, "model.onnx"), columns = columns }
  end)
  local result = helpers.run({ runners.onnx_python, "-B", "spec/export/run_onnx.py" }, json.encode(request))
  assert.equal(0, result.status, result.err)
  local answers = {}
  for line in result.out:gmatch "[^\n]+" do
    answers[#answers + 1] = json.decode(line)
  end
  return answers
end

-- Fails unless the answers are the model's own. An SVM in cleave may round its kernel to single precision.
function runners.assert_agree(model, data, answers)
  assert.is_nil(answers.error)
  local predictions = samples.predict(model, data)
  assert.equal(#predictions, #answers.prediction)
  for i, expected in ipairs(predictions) do
    if type(expected) == "number" then
      assert.near(expected, tonumber(answers.prediction[i]), 1e-4)
    else
      assert.equal(tostring(expected), tostring(answers.prediction[i]))
    end
  end
  for _, name in ipairs(OUTPUTS) do
    local expected = model_kind["has_" .. name](model) and samples.quietly(model[name], model, data)
    assert.equal(not expected, not answers[name], name)
    helpers.near(expected or {}, answers[name] or {}, 1e-4, name)
  end
end

return runners
