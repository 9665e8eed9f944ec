--- A finished fit, gone through again step by step. One seed gives one fit, so nothing need be recorded.
local errors = require "cleave.errors"
local text = require "cleave.text"

--- The state after one step.
---@class cleave.Step
---@field number integer From 1, or 0 for the start.
---@field model any Valid only until the visit returns.
---@field caption string
---@field marked? integer[] Rows to point out.
---@field support? integer[] The rows that are support vectors.
---@field alphas? table<integer, number> By row.
---@field score? fun(row: number[]): number f(x), if the boundary is straight.

---@class cleave.Replay
---@field count integer Of steps.
---@field play fun(wanted: table<integer, boolean>, visit: fun(step: cleave.Step))
---@field marks? string What the marked rows are.
---@field straight? boolean Whether each step has a `score`.
---@field has_history? boolean Whether the steps are those of `report.history`.

local replay = {}

--- Raises unless a model's steps can be seen.
---@param caller string
---@param learner? cleave.Model
function replay.check(caller, learner)
  if not (learner and (learner.family.replay or learner.family.readable_in_training)) then
    errors.raise(
      "%s cannot see the steps of this %s; it shows a perceptron, a network, cleave.svm or a model "
        .. "from cleave.define, alone or in a pipeline",
      caller,
      learner and learner.family.name or "model"
    )
  end
end

--- The steps of a family that has no `replay` hook are those that it reports to `on_progress`.
---@param self cleave.Model
---@param data cleave.Dataset
---@return cleave.Replay
local function by_progress(self, data)
  local function play(wanted, visit)
    local copy, number = self.handle:with {}, 0
    local function on_progress(info)
      number = number + 1
      if wanted[number] then
        local value = text.format("%.3g", info[info.measure])
        visit {
          number = number,
          model = copy,
          caption = ("After %s %d: %s %s"):format(info.unit, info.iteration, info.measure, value),
        }
      end
    end
    copy:fit(data, { on_progress = on_progress })
  end
  return { count = #self.report.history, play = play, has_history = true }
end

---@param self cleave.Model A fitted instance.
---@param data cleave.Dataset What it was fitted on, with a label in every row.
---@return cleave.Replay
function replay.of(self, data)
  return (self.family.replay or by_progress)(self, data)
end

return replay
