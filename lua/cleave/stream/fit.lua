--- `model:fit` on a stream. A first pass draws a sample, on which the model's transforms are fitted
--- as usual. A second takes every row through them into a feed, from which the learner learns.
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local feeds = require "cleave.stream.feed"
local fit = require "cleave.model.fit"
local model = require "cleave.model"
local native = require "cleave.native"
local online = require "cleave.model.online"
local progress = require "cleave.progress"
local sample = require "cleave.stream.sample"
local schema = require "cleave.data.schema"
local streams = require "cleave.stream"
local surveys = require "cleave.stream.survey"
local tables = require "cleave.tables"

---@class cleave.Run
---@field feed? cleave.Feed For `fit_stream`, whose examples are only the first part.

---@class cleave.StreamFit: cleave.FitSource
---@field model cleave.Model The outermost.
---@field survey cleave.Survey
---@field bar cleave.ProgressBar
---@field deadline? number
---@field reading_deadline? number
---@field feed? cleave.Feed
local StreamFit = {}
StreamFit.__index = StreamFit

local stream_fit = {}

--- The shares of a time limit by which each pass must end, so that some is left for learning.
local SURVEY_SHARE, READING_SHARE = 0.3, 0.8

--- "balanced" as factors, since no one batch can tell them.
---@param class_weight table|string|nil
---@param survey cleave.Survey
---@return table?
local function fixed_class_weight(class_weight, survey)
  if class_weight ~= "balanced" then
    return class_weight --[[@as table?]]
  end
  local totals, factors = {}, {}
  for class, label in ipairs(survey.labels) do
    totals[class] = survey.totals[label]
  end
  for class, factor in ipairs(examples.class_factors(class_weight, survey.labels, totals)) do
    factors[survey.labels[class]] = factor
  end
  return factors
end

--- A part as the dataset that hooks written in Lua expect.
---@param part cleave.Examples
---@param like cleave.Dataset
---@return cleave.Examples
local function with_data(part, like)
  local y = part.y.cols == 1 and part.y:column(1) or part.y:totable()
  for i = 1, part.labels and #y or 0 do
    y[i] = part.labels[y[i] + 1]
  end
  part.data = dataset.derive(like, { x = part.x, y = y, weights = false, groups = false })
  return part
end

--- The second pass. Gives the first part.
---@param learner cleave.Model
---@param data cleave.Dataset The sample, as the learner sees it.
---@param task cleave.Task
---@param labels? any[]
---@return cleave.Examples
function StreamFit:examples(learner, data, task, labels)
  local survey, eligible = self.survey, {}
  labels = task == "classification" and (labels or examples.classes(data)) or nil
  local settings =
    { labels = labels, class_weight = fixed_class_weight(learner.options.class_weight, survey) }
  settings.may_be_weightless = true
  local feed = feeds.new(sample.bytes_of(data) / #data * survey.labelled, learner.options.seed or 1, self.bar)
  self.feed = feed
  local function deal(batch)
    local rows = schema.align(data.schema, online.learner_data(self.model, batch), learner.family)
    schema.check_numeric(rows)
    local found = examples.new(rows, task, settings)
    eligible = tables.merge(eligible, tables.positions(found.eligible or {}))
    feed:add(found)
    rows.x:close()
  end
  for batch, before in streams.batches(survey.stream) do
    if before >= survey.rows or feed.rows > 0 and native.clock() > (self.reading_deadline or math.huge) then
      break
    end
    local labelled, rows = surveys.labelled(batch)
    if #labelled > 0 then
      streams.at_row(before, rows, deal, labelled)
    end
    self.bar:show(before / survey.rows, "preparing the rows")
  end
  if feed.rows == 0 or labels and not next(eligible) then
    errors.raise "every row has weight 0, so there is nothing to learn from"
  elseif survey.is_cut or feed.rows < survey.labelled then
    self.is_cut = true
    errors.notice("the time limit left room for only the first %d rows of %s", feed.rows, survey.stream.path)
  end
  feed.count = #feed.ends
  feed.like =
    { labels = labels, classes = labels and #labels or 0, eligible = labels and tables.sorted_keys(eligible) }
  collectgarbage()
  return with_data(feed:part(1), data)
end

--- For a family that has `update` and no `fit_stream`: one pass.
---@param learner cleave.Model
---@param first cleave.Examples
---@param run cleave.Run
---@return table report
local function update_with_each(learner, first, run)
  local from, resume, rows = run.from, run.resume, 0
  local whole = run.feed:each(run, 1, function(part)
    feeds.share(run, { resume = resume, from = from }, function(share)
      return learner.family.update(learner, with_data(part, first.data), share)
    end)
    from, resume, rows, part.x = nil, true, rows + part.x.rows, native.zeros(0, 0) -- the hook may keep the rows
    run.stopped = run.stopped or native.clock() > (run.deadline or math.huge) and "time_limit" or nil
  end)
  feeds.report(run, { unit = "epoch", iteration = 1, measure = "rows", rows = rows })
  return { converged = whole, reason = "finished", iterations = 1 }
end

--- A stream that fits in one part is learned exactly as a dataset is.
---@param learner cleave.Model
---@param first cleave.Examples
---@param run cleave.Run
---@return table report
function StreamFit:learn(learner, first, run)
  local family = learner.family
  run.feed, run.deadline = self.feed.count > 1 and self.feed or nil, self.deadline
  if not run.feed then
    self.bar:close() -- the fit's own takes over
  end
  local report = (not run.feed and family.fit or family.fit_stream or update_with_each)(learner, first, run)
  if self.is_cut then
    report.converged, run.stopped = false, run.stopped or "time_limit"
  end
  return report
end

--- `model:fit`, for a caller that has surveyed the stream already.
---@param self cleave.Model
---@param survey cleave.Survey
---@param options table
---@param start? number When the time limit began.
function stream_fit.surveyed(self, survey, options, start)
  online.check(self, "stream")
  local _ <close> = streams.notice_once()
  local bar <close> = progress.bar(model.learner(self).family.name)
  local source = setmetatable({ model = self.handle, survey = survey, bar = bar }, StreamFit)
  local _ <close> = errors.finally(function()
    local _ <close> = source.feed
  end)
  if start and options.time_limit then
    source.deadline, source.reading_deadline =
      start + options.time_limit, start + READING_SHARE * options.time_limit
  end
  local data = survey.sample
  if model.task_for(self, data) == "classification" and survey.labels[1] ~= nil then
    data = dataset.derive(data, { classes = survey.labels })
  end
  self.handle:fit(data, tables.merge(options, { [fit.SOURCE] = source }))
end

---@param self cleave.Model
---@param stream cleave.Stream
---@param options table
function stream_fit.run(self, stream, options)
  online.check(self, "stream")
  local start, _ <close> = native.clock(), streams.notice_once()
  local survey = surveys.take(stream, options.time_limit and start + SURVEY_SHARE * options.time_limit)
  stream_fit.surveyed(self, survey, options, start)
end

return stream_fit
