--- cleave-predict: a saved model's predictions for a file, as CSV, a batch of rows at a time.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local errors = require "cleave.errors"
local load = require "cleave.data.load"
local models = require "cleave.model"
local streams = require "cleave.stream"
local tables = require "cleave.tables"
local text = require "cleave.text"

local predict = {
  name = "cleave-predict",
  summary = "predict the rows of a data file with a saved model",
  operands = "MODEL DATA",
  description = "Writes CSV to standard output: a header, then a prediction for each row of DATA.",
  example = "cleave-predict penguins.cleave next_week.csv --id tag > predictions.csv",
}

---@param parser table
function predict.declare(parser)
  parser:argument("model", "A file from cleave-train or model:save."):argname "MODEL"
  parser:argument("data", "The rows to predict, with or without labels; - is standard input."):argname "DATA"
  parser:flag("--probability", "Add a column of probabilities for each class.")
  parser:option("--id", "Copy this column, by name or position, to the front of each line."):argname "COL"
  parser:flag("--bare", "Leave out the output's header.")
  parser:flag("--verbatim", "Put no apostrophe before text that a spreadsheet would run as a formula.")
end

---@param model cleave.Model
---@param arguments table
---@param batch cleave.Dataset
---@param prediction any The first, which shows how many outputs there are.
---@return string
local function header_line(model, arguments, batch, prediction)
  local names, spellings = { arguments.id and (batch.target or "id") }, load.spellings(model.schema)
  for output = 1, type(prediction) == "table" and #prediction or 1 do
    names[#names + 1] = type(prediction) == "table" and "prediction_" .. output or "prediction"
  end
  for _, class in ipairs(arguments.probability and model.classes or {}) do
    names[#names + 1] = "probability_" .. (spellings[class] or text.label(class))
  end
  return text.csv_line(names, arguments.verbatim)
end

--- Each class as a cell of the output, spelt as in the training file.
---@param model cleave.Model
---@param verbatim? boolean
---@return table<any, string>
local function class_cells(model, verbatim)
  local cells, spellings = {}, load.spellings(model.schema)
  for _, class in ipairs(model.classes or {}) do
    cells[class] = text.csv_cell(spellings[class] or class, verbatim)
  end
  return cells
end

---@param arguments table
function predict.main(arguments)
  local model = cleave.load_model(arguments.model)
  if arguments.probability and not models.has_probability(model) then
    errors.raise(
      "%s gives no probabilities; train a classifier with --probability or --model mlp",
      arguments.model
    )
  end
  local options = tables.merge(command.reading_options(arguments), { target = arguments.id })
  local cells, rows = class_cells(model, arguments.verbatim), 0
  local function answer(batch)
    local predictions, ids, lines = model:predict(batch), arguments.id and batch.y, {}
    local probabilities <close> = arguments.probability and model:probability(batch) or nil
    if rows == 0 and not arguments.bare then
      lines[1] = header_line(model, arguments, batch, predictions[1])
    end
    for i, prediction in ipairs(predictions) do
      local line = cells[prediction]
        or type(prediction) == "table" and text.csv_line(prediction)
        or text.csv_cell(prediction)
      line = ids and text.csv_cell(ids[i], arguments.verbatim) .. "," .. line or line
      lines[#lines + 1] = probabilities and line .. "," .. text.csv_line(probabilities:row(i)) or line
    end
    command.write(table.concat(lines, "\n"), "\n")
  end
  load.each_batch(arguments.data, options, model.schema, function(batch)
    streams.at_row(rows, nil, answer, batch)
    rows = rows + #batch
  end)
  if rows == 0 then
    errors.raise("%s has no rows of data", arguments.data)
  end
end

return predict
