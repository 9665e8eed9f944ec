--- The table of what `cleave.auto` tried.
local text = require "cleave.text"

---@class cleave.AutoTrial
---@field name string
---@field status "ok"|"skipped"|"error"
---@field score? number Out of fold.
---@field weight? number In the blend.
---@field seconds? number
---@field error? string

---@class cleave.AutoSearch
---@field trials cleave.AutoTrial[]
---@field metric string
---@field score number The blend's.
---@field rows integer How many rows the scores come from.
---@field threshold? number
---@field seconds number
---@field resumed integer Candidates that came from the journal.
---@field interrupted? boolean
local Search = { __name = "cleave.AutoSearch" }

function Search:__tostring()
  local rows = { { "model", self.metric, "weight", "seconds" } }
  for _, trial in ipairs(self.trials) do
    rows[#rows + 1] = trial.status == "ok"
        and {
          trial.name,
          text.format("%.5g", trial.score),
          text.format("%.2f", trial.weight),
          text.format("%.1f", trial.seconds),
        }
      or { trial.name, trial.status, "", "", trial.error and text.truncate(trial.error, 60) }
  end
  rows[#rows + 1] = { "blend", text.format("%.5g", self.score), "", text.format("%.1f", self.seconds) }
  return ("%s\nScores are out of fold, on %s. No row helped to choose the weights%s that it was scored with.%s"):format(
    text.table(rows, { align = { "left", "right", "right", "right" } }),
    text.count(self.rows, "row"),
    self.threshold and " or the threshold" or "",
    self.interrupted and "\nCtrl-C ended the search early." or ""
  )
end

---@param fields table
---@return cleave.AutoSearch
return function(fields)
  return setmetatable(fields, Search)
end
