--- Keeps each candidate that `cleave.auto` finishes in a sweep's journal: its score as a trial, and the
--- fitted model in a table of its own.
local cleave = require "cleave"
local codec = require "cleave.sweep.codec"
local measure = require "cleave.evaluation.measure"
local open = require "cleave.sweep.journal"
local tables = require "cleave.tables"

---@class cleave.AutoJournal
---@field file cleave.Journal
---@field data cleave.Dataset
local Journal = {}
Journal.__index = Journal

---@param name string
---@return string
function Journal:key(name)
  return self.file.codec:json { candidate = name }
end

--- The ensemble of a finished candidate, and the seconds that it took.
---@param name string
---@return cleave.Ensemble?
---@return number?
function Journal:find(name)
  local sql =
    "SELECT model, seconds FROM models JOIN trials USING (sweep, params) WHERE sweep = ? AND params = ?"
  local row = self.file:query(sql, self.file.sweep, self:key(name))[1]
  if row then
    return cleave.restore(row.model):retest(self.data), row.seconds
  end
end

---@param trial cleave.AutoTrial
---@param fitted cleave.Model
function Journal:add(trial, fitted)
  local key, defined = self:key(trial.name), trial.score == trial.score
  self.file:query(
    "INSERT OR REPLACE INTO models VALUES (?, ?, CAST(? AS BLOB))",
    self.file.sweep,
    key,
    fitted:dump()
  )
  self.file:add {
    key = key,
    budget = 1,
    status = "ok",
    score = defined and trial.score or nil,
    error = not defined and "the score is undefined" or nil,
    seconds = trial.seconds,
  }
end

function Journal:__close()
  self.file:__close()
end

---@param data cleave.Dataset
---@param options table
---@return cleave.AutoJournal
return function(data, options)
  local identity = tables.merge(options, { data = data, version = cleave.version })
  identity.jobs, identity.journal = nil, nil
  local scorer = { metric = options.metric, goal = measure.find(options.metric, data.task).goal }
  function scorer.identity()
    return identity, "cleave.auto"
  end
  local file = open(options, scorer, codec.new {})
  file:query [[CREATE TABLE IF NOT EXISTS models (
  sweep INTEGER NOT NULL REFERENCES sweeps,
  params TEXT NOT NULL,
  model BLOB NOT NULL,
  PRIMARY KEY (sweep, params)
)]]
  return setmetatable({ file = file, data = data }, Journal)
end
