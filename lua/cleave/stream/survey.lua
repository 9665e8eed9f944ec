--- The first pass over a stream, which finds what a fit must know before it starts.
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local progress = require "cleave.progress"
local sample = require "cleave.stream.sample"
local streams = require "cleave.stream"
local tables = require "cleave.tables"

---@class cleave.Survey
---@field stream cleave.Stream
---@field rows integer How many were read.
---@field labelled integer How many of those have a label.
---@field totals table<any, number> The weight of each label's rows, unless there are too many labels.
---@field labels any[] Its keys, sorted.
---@field sample cleave.Dataset A uniform sample of the labelled rows, with the task of the whole file.
---@field is_cut? boolean Whether the deadline came before the end of the file.

local survey = {}

local SAMPLE_BYTES = 12 << 20

--- More than a classifier takes, so that it refuses them.
local MAX_LABELS = 10001

--- The rows that have a label.
---@param data cleave.Dataset
---@return cleave.Dataset
---@return integer[] rows
function survey.labelled(data)
  local y, rows = data.y or {}, {}
  for i = 1, #y do
    rows[#rows + 1] = y[i] == y[i] and i or nil
  end
  return #rows == #data and data or data:take(rows), rows
end

--- Raises if no row had a label, and tells if some had none.
---@param caller string
---@param stream cleave.Stream
---@param labelled integer
---@param rows integer
function survey.check_labelled(caller, stream, labelled, rows)
  if labelled == 0 then
    errors.raise("%s needs labelled rows, and %s has none; see the option `target`", caller, stream.path)
  elseif labelled < rows then
    errors.notice("skipped %d of %d rows, which have no label", rows - labelled, rows)
  end
end

---@param found cleave.Survey
---@param data cleave.Dataset
local function count_labels(found, data)
  local y, weights, totals, labels = data.y or {}, data.weights, found.totals, found.labels
  for i = 1, type(y[1]) ~= "table" and #labels < MAX_LABELS and #y or 0 do
    local label = y[i]
    if not totals[label] then
      labels[#labels + 1], totals[label] = label, 0
    end
    totals[label] = totals[label] + (weights and weights[i] or 1)
  end
end

---@param stream cleave.Stream
---@param deadline? number
---@return cleave.Survey
function survey.take(stream, deadline)
  if not streams.is_repeatable(stream) then
    errors.raise(
      "a fit reads its stream twice, but %s is a pipe; save it to a file, or call model:update on its chunks",
      stream.path == "-" and "standard input" or stream.path
    )
  end
  local found = { stream = stream, rows = 0, labelled = 0, totals = {}, labels = {} }
  local drawn, bar <close> = sample.new(SAMPLE_BYTES), progress.bar "reading"
  for batch in streams.batches(stream) do
    if deadline and found.labelled > 0 and native.clock() > deadline then
      found.is_cut = true
      break
    end
    local data = survey.labelled(batch)
    found.rows, found.labelled = found.rows + #batch, found.labelled + #data
    count_labels(found, data)
    drawn:add(data)
    batch.x:close()
    bar:show(nil, ("%d rows"):format(found.rows))
  end
  survey.check_labelled("fit", stream, found.labelled, found.rows)
  stream.is_spanned = stream.is_spanned or not found.is_cut
  found.labels = tables.sorted_keys(found.totals)
  local task = stream.options.task
    or found.labels[1] ~= nil and dataset.infer_task(found.labels)
    or "regression"
  found.sample = dataset.derive(streams.widened(stream, drawn:rows()), { task = task })
  return found
end

return survey
