--- What a sweep returns: its ranked trials, as a table to print or a CSV file.
local api = require "cleave.api"
local errors = require "cleave.errors"
local spaces = require "cleave.sweep.space"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@class cleave.Sweep: cleave.Findings
---@field best cleave.Trial
---@field model? cleave.Model The best, refitted on all the data.
---@field metric string
---@field goal "max"|"min"
---@field space cleave.Space
---@field search string
---@field codec cleave.Codec
---@field edges table<string, "low"|"high"> The parameters whose best value lies at an end of the space.
---@field seconds number
local Sweep = { __name = "cleave.Sweep" }
Sweep.__index = Sweep

local result = {}

local SHOWN_TRIALS = 10
local SHOWN_FAILURES = 3
local CELL_WIDTH = 24
local LIST_WIDTH = 120
local REASON_WIDTH = 200

--- The share of a continuous range that counts as its edge.
local EDGE_SHARE = 0.05

--- Failures rank last. A larger budget beats a better score, and ties go to the earlier trial.
---@param a cleave.Trial
---@param b cleave.Trial
---@param goal "max"|"min"
---@return boolean
function result.ranks_before(a, b, goal)
  if (a.score == nil) ~= (b.score == nil) then
    return b.score == nil
  elseif a.score and a.budget ~= b.budget then
    return a.budget > b.budget
  elseif a.score ~= b.score then
    return (a.score > b.score) == (goal == "max")
  end
  return a.number < b.number
end

--- The values at or beyond which a parameter is on an edge; nil if its values have no order.
---@param values any
---@return number? low
---@return number? high
local function edge_bounds(values)
  if spaces.is_range(values) then
    local share = values.kind == "integers" and 0 or EDGE_SHARE
    return values:at(share), values:at(1 - share)
  end
  local ascending = spaces.ascending(values) or {}
  return ascending[1], ascending[#ascending]
end

--- The edge on which all the trials that tie for first place lie, if there is one.
---@param trials cleave.Trial[]
---@param name string
---@param values any
---@return "low"|"high"|nil
local function edge_of(trials, name, values)
  local low, high = edge_bounds(values)
  local at_low, at_high = low ~= high, low ~= high and high ~= math.huge
  for _, trial in ipairs(trials) do
    if trial.score ~= trials[1].score or trial.budget ~= trials[1].budget then
      break
    end
    local value = trial.params[name]
    at_low = at_low and type(value) == "number" and value <= low
    at_high = at_high and type(value) == "number" and value >= high
  end
  return at_low and "low" or at_high and "high" or nil
end

--- A parameter's value as a cell. Whatever is not a scalar is shown as its JSON.
---@param self cleave.Sweep
---@param value any
---@return number|string|boolean|nil
local function cell(self, value)
  local scalar = value == nil
    or type(value) == "number"
    or type(value) == "string"
    or type(value) == "boolean"
  if scalar then
    return value
  elseif require("cleave.model").is_model(value) then
    return require("cleave.model.summary").brief(value)
  end
  return (self.codec:json(value, 1):gsub('^"(%S+) %x+"$', "%1"))
end

---@param self cleave.Sweep
---@param value any
---@return string
local function brief(self, value)
  if tables.is_plain(value) then
    return text.truncate(text.visible(require("cleave.model.summary").value(value)), LIST_WIDTH)
  end
  value = cell(self, value)
  return math.type(value) == "float" and text.format("%.6g", value --[[@as number]])
    or text.truncate(text.visible(value == nil and "" or tostring(value)), CELL_WIDTH)
end

--- The names in the space, and any others that a strategy set.
---@param self cleave.Sweep
---@return string[]
local function parameter_names(self)
  local names = tables.merge(self.space)
  for _, trial in ipairs(self.trials) do
    for name in pairs(trial.params) do
      names[name] = true
    end
  end
  return tables.sorted_keys(names)
end

--- Enough decimals for four digits of the best score, and the same number for every row.
---@param best number
---@return fun(score: number): string
local function score_format(best)
  local magnitude = best == 0 and 0 or math.floor(math.log(math.abs(best + 0.0), 10))
  local format = math.abs(magnitude) > 4 and "%.3e"
    or ("%%.%df"):format(math.max(3 - magnitude, magnitude > 0 and 0 or 4))
  return function(score)
    return text.format(format, score)
  end
end

---@param self cleave.Sweep
---@param scored integer How many trials have a score.
---@return string
local function ranked_table(self, scored)
  local names, shown = parameter_names(self), score_format(self.best.score)
  local budgeted = self.trials[scored].budget < 1
  local function line(rank, score, budget, cells)
    local row = { rank, score, budgeted and budget or nil }
    return tables.append(row, cells)
  end
  local rows = { line("rank", self.metric, "budget", names) }
  for rank = 1, math.min(scored, SHOWN_TRIALS) do
    local trial = self.trials[rank]
    local score = shown(trial.score) .. (trial.std and " ± " .. shown(trial.std) or "")
    local cells = tables.map(names, function(name)
      return brief(self, trial.params[name])
    end)
    rows[#rows + 1] = line(rank, score, ("%.0f%%"):format(100 * trial.budget), cells)
  end
  return text.table(rows, {
    align = tables.map(rows[1], function()
      return "right"
    end),
  })
end

---@param self cleave.Sweep
---@param trial cleave.Trial
---@return string
local function describe_failure(self, trial)
  local settings = tables.map(tables.sorted_keys(trial.params), function(name)
    return ("%s = %s"):format(name, brief(self, trial.params[name]))
  end)
  return ("%s: %s"):format(table.concat(settings, ", "), trial.error)
end

---@param self cleave.Sweep
---@param failed integer
---@return string
local function heading(self, failed)
  local facts = { text.count(#self.trials, "trial") }
  facts[#facts + 1] = self.best.std and ("%d folds"):format(#self.best.scores)
  facts[#facts + 1] = failed > 0 and ("%d failed"):format(failed) or nil
  facts[#facts + 1] = self.resumed > 0 and ("%d from the journal"):format(self.resumed) or nil
  facts[#facts + 1] = self.timed_out and "stopped at the time limit" or nil
  return ("%s search: %s"):format(self.search, table.concat(facts, ", "))
end

function Sweep:__tostring()
  local scored = #self.trials
  while not self.trials[scored].score do
    scored = scored - 1
  end
  local lines = { heading(self, #self.trials - scored), ranked_table(self, scored) }
  lines[#lines + 1] = scored > SHOWN_TRIALS and ("and %d more in .trials"):format(scored - SHOWN_TRIALS)
    or nil
  for rank = scored + 1, math.min(#self.trials, scored + SHOWN_FAILURES) do
    lines[#lines + 1] = "failed: "
      .. text.truncate(text.visible(describe_failure(self, self.trials[rank])), REASON_WIDTH)
  end
  for _, name in ipairs(tables.sorted_keys(self.edges)) do
    lines[#lines + 1] = ("the best %s, %s, is on the edge of the space; try %s values"):format(
      name,
      brief(self, self.best.params[name]),
      self.edges[name] == "low" and "smaller" or "larger"
    )
  end
  return table.concat(lines, "\n")
end

api.declare {
  name = "sweep:save",
  signature = "(path)",
  summary = "Writes every trial as CSV, best first: its rank, parameters, score, std, budget, seconds and error.",
  example = [[
local search = cleave.sweep { model = cleave.svm(), data = cleave.datasets.iris(), space = { C = { 1, 10 } } }
search:save "trials.csv"]],
}

local CSV_FIELDS = { "score", "std", "budget", "seconds", "error" }

---@param path string
function Sweep:save(path)
  errors.check_self(getmetatable(self) == Sweep, "sweep", self)
  local names = parameter_names(self)
  require("cleave.files").write(path, function(put)
    put("rank,", text.csv_line(names), ",", text.csv_line(CSV_FIELDS), "\n")
    for rank, trial in ipairs(self.trials) do
      local cells = { tostring(rank) }
      for _, name in ipairs(names) do
        cells[#cells + 1] = text.csv_cell(cell(self, trial.params[name]))
      end
      for _, field in ipairs(CSV_FIELDS) do
        cells[#cells + 1] = text.csv_cell(trial[field])
      end
      put(table.concat(cells, ","), "\n")
    end
  end)
end

--- Ranks the trials. Raises if none has a score.
---@param fields table The findings, with `metric`, `goal`, `space`, `codec` and `search`.
---@return cleave.Sweep
function result.new(fields)
  local self, trials = setmetatable(fields, Sweep), fields.trials
  table.sort(trials, function(a, b)
    return result.ranks_before(a, b, self.goal)
  end)
  if #trials == 0 then
    errors.raise('cleave.sweep: the search "%s" proposed no trial', self.search)
  elseif not trials[1].score then
    errors.raise(
      "cleave.sweep: all trials failed (%d), the first with %s",
      #trials,
      describe_failure(self, trials[1])
    )
  end
  self.best, self.edges = trials[1], {}
  for name, values in pairs(self.space) do
    self.edges[name] = edge_of(trials, name, values)
  end
  return self
end

return result
