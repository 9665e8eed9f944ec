--- cleave-predict: a saved model's predictions for a file, as CSV, a batch of rows at a time.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local errors = require "cleave.errors"
local load = require "cleave.data.load"
local models = require "cleave.model"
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
end

---@param model cleave.Model
---@param arguments table
---@param batch cleave.Dataset
---@param prediction any The first, which shows how many outputs there are.
---@return string
local function header_line(model, arguments, batch, prediction)
  local names = { arguments.id and (batch.target or "id") }
  if type(prediction) == "table" then
    tables.append(
      names,
      tables.map(tables.range(#prediction), function(output)
        return "prediction_" .. output
      end)
    )
  else
    tables.append(names, { "prediction" })
  end
  tables.append(
    names,
    tables.map(arguments.probability and model.classes or {}, function(class)
      return "probability_" .. tostring(class)
    end)
  )
  return text.csv_line(names)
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
  local header_due, rows = not arguments.bare, 0
  load.each_batch(arguments.data, options, model.schema, function(batch)
    local predictions, ids = model:predict(batch), arguments.id and batch.y
    local probabilities <close> = arguments.probability and model:probability(batch) or nil
    local lines = { header_due and header_line(model, arguments, batch, predictions[1]) or nil }
    for i, prediction in ipairs(predictions) do
      local cells = { ids and ids[i] }
      tables.append(cells, type(prediction) == "table" and prediction or { prediction })
      tables.append(cells, probabilities and probabilities:row(i) or {})
      lines[#lines + 1] = text.csv_line(cells)
    end
    command.write(table.concat(lines, "\n"), "\n")
    header_due, rows = false, rows + #batch
  end)
  if rows == 0 then
    errors.raise("%s has no rows of data", arguments.data)
  end
end

return predict
