--- cleave-train's `--auto`, which leaves the choice of models to `cleave.auto`.
local choose = require "cleave.tools.choose"
local cleave = require "cleave"
local command = require "cleave.tools.command"
local decide = require "cleave.tools.decide"
local report = require "cleave.tools.report"
local tables = require "cleave.tables"

local auto = {}

---@param parser table
function auto.declare(parser)
  parser:flag(
    "--auto",
    "Blend linear models, kernel SVMs and networks for the best answer, using text and dates."
  )
  parser:option("--time-limit", "The most seconds for --auto."):argname "SECONDS"
  parser:option("--journal", "A file from which a stopped --auto resumes."):argname "FILE"
end

---@param arguments table
function auto.check(arguments)
  if not arguments.auto then
    if arguments.time_limit or arguments.journal then
      command.misuse "--time-limit and --journal are for --auto"
    end
    return
  end
  for _, flag in ipairs { "model", "set", "tune", "stream", "threshold", "costs" } do
    if arguments[flag] and (flag ~= "set" or arguments.set[1]) then
      local advice = (flag == "threshold" or flag == "costs") and "its threshold by --metric"
        or "its own models"
      command.misuse("--auto chooses %s, so leave out --%s", advice, flag)
    end
  end
  if arguments.folds == 0 then
    command.misuse "--auto needs at least 2 folds"
  elseif arguments.time_limit and (tonumber(arguments.time_limit) or 0) <= 0 then
    command.misuse("--time-limit takes a number of seconds above 0, not '%s'", arguments.time_limit)
  end
end

--- Reports the data and the search, and gives the model.
---@param data cleave.Dataset
---@param arguments table
---@return cleave.Model
function auto.fit(data, arguments)
  local options = tables.merge(choose.preparation(arguments, data), {
    metric = arguments.metric,
    positive = decide.positive(arguments, data),
    seed = arguments.seed,
    time_limit = tonumber(arguments.time_limit or ""),
    journal = arguments.journal,
    folds = arguments.folds ~= 5 and arguments.folds or nil, -- the default gives way on a large table
  })
  report.section("Data", data)
  local model, search = cleave.auto(data, options)
  report.section("Search", search)
  return model
end

return auto
