--- Notices about fits that succeed, but not as their user probably expects.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

local advice = {}

local DIGEST_ROWS = 16
local JUDGED_ROWS = 200

--- Targets that spread over this many times the default C are worth checking the fit for.
local WIDE_SPREAD = 10
local POOR_R2 = 0.1

--- Up to `count` row numbers, evenly spaced.
---@param rows integer
---@param count integer
---@return integer[]
local function spaced_rows(rows, count)
  count = math.min(rows, count)
  return tables.map(tables.range(count), function(i)
    return i * rows // count
  end)
end

--- Tells one set of training rows from another by their number and a sample of them.
---@param examples cleave.Examples
---@return string
function advice.rows_digest(examples)
  local sample = examples.x:take(spaced_rows(examples.x.rows, DIGEST_ROWS)):compress()
  return examples.x.rows .. ":" .. native.digest(sample)
end

--- For a family that is `batch_only`, when it resumes.
---@param self cleave.Model
---@param digest string Of the rows that it resumes on.
function advice.check_same_rows(self, digest)
  if self.rows_digest and self.rows_digest ~= digest then
    errors.notice(
      "with `resume`, %s learns from the rows of this fit alone and forgets earlier ones; "
        .. "fit it on all rows at once, or learn chunk by chunk with the `update` of a linear SVM, a perceptron or a network",
      self.family.name
    )
  end
end

--- The R² of a regressor on a sample of its training rows.
---@param self cleave.Model
---@param examples cleave.Examples
---@param spread number
---@return number
local function training_r2(self, examples, spread)
  local rows = spaced_rows(examples.x.rows, JUDGED_ROWS)
  local misses = native.column(self.family.predict(self, examples.data:take(rows))) - examples.y:take(rows)
  return 1 - (misses ^ 2):mean() / spread ^ 2
end

--- The `advise` hook of a regressor whose `C` and `epsilon` are in the target's unit. Their defaults
--- suit a spread of about 1.
---@param self cleave.Model
---@param examples cleave.Examples
function advice.check_target_unit(self, examples)
  local options, spread = self.options, require("cleave.data.statistics").summarize(examples.y)[1].std
  local cause = not self.given.C and spread > WIDE_SPREAD * options.C and "C"
    or not self.given.epsilon and spread > 0 and spread < (options.epsilon or 0) and "epsilon"
  if cause and self.report.converged and training_r2(self, examples, spread) < POOR_R2 then
    errors.notice(
      "%s learned almost nothing: %s = %g is in the target's unit, and the target's standard deviation is %.3g; "
        .. 'use cleave.transform_target(model, "standardize"), or set C and epsilon to suit it, as cleave.tune does',
      self.family.name,
      cause,
      options[cause],
      spread
    )
  end
end

return advice
