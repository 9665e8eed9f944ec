--- The sections of cleave-train's report.
local cleave = require "cleave"
local command = require "cleave.tools.command"
local tables = require "cleave.tables"
local text = require "cleave.text"

local report = {}

local METRICS = {
  classification = { "accuracy", "balanced_accuracy", "f1", "mcc" },
  regression = { "r2", "rmse", "mae" },
}

---@param title string
---@param body any
function report.section(title, body)
  command.write(title, "\n  ", tostring(body):gsub("\n([^\n])", "\n  %1"), "\n\n")
end

--- Scores each row's prediction by the copy of the model that did not see it.
---@param model cleave.Model
---@param data cleave.Dataset
---@param task cleave.Task
---@param options table Those of `cleave.out_of_fold`. Its metric is listed with the usual ones.
---@return string
function report.cross_validation(model, data, task, options)
  local outcome, truth, predicted = cleave.out_of_fold(model, data, options), {}, {}
  for row, label in ipairs(data.y) do
    if label == label then
      truth[#truth + 1], predicted[#truth + 1] = label, outcome[row]
    end
  end
  local rows = tables.map(METRICS[task], function(name)
    return { name, text.format("%.4f", cleave.metrics[name](truth, predicted)) }
  end)
  if not tables.positions(METRICS[task])[outcome.metric] then
    rows[#rows + 1] = { outcome.metric, text.format("%.4f", outcome.score) }
  end
  if task == "regression" then
    return text.table(rows)
  end
  return ("%s\n\n%s\n\n%s"):format(
    text.table(rows),
    cleave.metrics.confusion(truth, predicted),
    cleave.metrics.per_class(truth, predicted)
  )
end

return report
