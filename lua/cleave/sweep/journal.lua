--- A sweep's finished trials in an SQLite file. docs/sweeps.md describes the schema.
local errors = require "cleave.errors"
local fingerprint = require "cleave.sweep.fingerprint"
local native = require "cleave.native"

---@class cleave.Journal
---@field path string
---@field database cleave.Database
---@field codec cleave.Codec
---@field sweep integer Its row in `sweeps`.
---@field time_limit? number
local Journal = {}
Journal.__index = Journal

local APPLICATION_ID = 0x636c6576 -- "clev"
local VERSION = 1

local SCHEMA = {
  [[
CREATE TABLE sweeps (
  id INTEGER PRIMARY KEY,
  fingerprint TEXT NOT NULL UNIQUE,
  captured TEXT NOT NULL,
  subject TEXT NOT NULL,
  metric TEXT NOT NULL,
  goal TEXT NOT NULL,
  version TEXT NOT NULL,
  created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT]],
  [[
CREATE TABLE trials (
  sweep INTEGER NOT NULL REFERENCES sweeps,
  params TEXT NOT NULL,
  budget REAL NOT NULL,
  status TEXT NOT NULL,
  score REAL,
  std REAL,
  scores TEXT,
  error TEXT,
  seconds REAL NOT NULL,
  time_limit REAL,
  finished TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (sweep, params, budget),
  CHECK ((score IS NULL) <> (error IS NULL))
) STRICT]],
  "PRAGMA application_id = " .. APPLICATION_ID,
  "PRAGMA user_version = " .. VERSION,
}

---@param reason string?
function Journal:refuse(reason)
  errors.raise("cannot use the journal %s: %s; give `journal` another file", self.path, reason)
end

---@param sql string
---@param ... string|number|nil
---@return table[] rows
function Journal:query(sql, ...)
  local rows, reason = self.database:query(sql, ...)
  return rows or self:refuse(reason) --[[@as table]]
end

--- Makes the tables in an empty file, and leaves a file that is not ours untouched.
function Journal:check_schema()
  local file = self:query([[
    SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) AS objects
    FROM pragma_application_id, pragma_user_version]])[1]
  if file.application_id == 0 and file.objects == 0 then
    for _, statement in ipairs(SCHEMA) do
      self:query(statement)
    end
  elseif file.application_id ~= APPLICATION_ID then
    self:refuse "it is a database, but not one of cleave's journals"
  elseif file.user_version ~= VERSION then
    self:refuse(("it has version %d, and this cleave reads version %d"):format(file.user_version, VERSION))
  end
end

--- Finds this sweep's row, or adds one.
---@param scorer cleave.Scorer
function Journal:enter(scorer)
  local identity, subject = scorer:identity()
  local firm, loose = fingerprint(identity)
  local row = self:query("SELECT id, captured FROM sweeps WHERE fingerprint = ?", firm)[1]
  if not row then
    row = self:query(
      "INSERT INTO sweeps (fingerprint, captured, subject, metric, goal, version) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
      firm,
      loose,
      subject,
      scorer.metric,
      scorer.goal,
      native.version
    )[1]
    if row.id > 1 then
      errors.notice(
        "the journal %s holds trials of other data, folds or another model or objective; this sweep starts "
          .. "afresh beside them",
        self.path
      )
    end
  elseif row.captured ~= loose then
    errors.notice(
      "resuming from the journal %s, although variables that this sweep's functions use have changed; "
        .. "if they affect the scores, use another journal",
      self.path
    )
  end
  self.sweep = row.id
end

---@param key string
---@param budget number
---@return table? row
function Journal:find(key, budget)
  local sql = "SELECT * FROM trials WHERE sweep = ? AND params = ? AND budget = ?"
  local row = self:query(sql, self.sweep, key, budget)[1]
  if row and row.scores then
    local scores = {}
    for item in row.scores:gmatch "[^][,]+" do
      scores[#scores + 1] = tonumber(item) or (0 / 0)
    end
    row.scores = scores
  end
  return row
end

--- Commits one trial.
---@param trial cleave.Trial
function Journal:add(trial)
  self:query(
    [[INSERT OR REPLACE INTO trials (sweep, params, budget, status, score, std, scores, error, seconds, time_limit)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)]],
    self.sweep,
    trial.key,
    trial.budget,
    trial.status,
    trial.score,
    trial.std,
    trial.scores and self.codec:json(trial.scores),
    trial.error,
    trial.seconds,
    self.time_limit
  )
end

function Journal:__close()
  self.database:close()
end

--- The write-ahead log lets people query while a sweep runs, and survives a kill with no wait for
--- the disk at each trial.
---@param options table
---@param scorer cleave.Scorer
---@param codec cleave.Codec
---@return cleave.Journal
return function(options, scorer, codec)
  local path = options.journal
  local self = setmetatable({ path = path, codec = codec, time_limit = options.trial_time_limit }, Journal)
  -- SQLite gives names such as ":memory:" and "file:x" meanings of their own.
  local database, reason = native.open_database(path:sub(1, 1) == "/" and path or "./" .. path)
  self.database = database or self:refuse(reason) --[[@as cleave.Database]]
  local ok, err = pcall(function()
    self:query "BEGIN IMMEDIATE"
    self:check_schema()
    self:enter(scorer)
    self:query "COMMIT"
    self:query "PRAGMA journal_mode = WAL"
    self:query "PRAGMA synchronous = NORMAL"
  end)
  if not ok then
    self.database:close()
    error(err, 0)
  end
  return self
end
