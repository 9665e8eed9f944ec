--- A sweep's finished trials in an SQLite file. docs/sweeps.md describes the schema.
local errors = require "cleave.errors"
local files = require "cleave.files"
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
)]],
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
)]],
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
    SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects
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

--- The row of the sweeps that have this fingerprint.
---@param key string
---@return integer?
function Journal:sweep_with(key)
  return (self:query("SELECT id FROM sweeps WHERE fingerprint = ?", key)[1] or {}).id
end

--- Takes over the row that cleave 0.1 made for the same work, if there is one.
---@param identity table
---@param key string
function Journal:adopt(identity, key)
  if not self:query("SELECT id FROM sweeps WHERE instr(fingerprint, ':') = 0")[1] then
    return
  end
  local old_fingerprint = require "cleave.sweep.old_fingerprint"
  self:query(
    "UPDATE sweeps SET fingerprint = ? WHERE fingerprint = ? AND captured = ?",
    key,
    old_fingerprint(identity)
  )
  for choice, label in pairs(self.codec.labels) do -- a function or a model in the space, named by its fingerprint
    local firm, loose = old_fingerprint(choice)
    local sql = "UPDATE trials SET params = replace(params, ?, ?) WHERE sweep = ?"
    self:query(sql, firm:sub(1, 8) .. loose:sub(1, 8), label:match "%x+$", self:sweep_with(key))
  end
end

--- Says why the trials that the journal holds are of no use to the sweep with this fingerprint.
---@param firm string Its part that leaves out captured variables.
function Journal:explain_fresh_start(firm)
  if self:query("SELECT id FROM sweeps WHERE instr(fingerprint, ?) = 1", firm)[1] then
    errors.notice(
      "variables that this sweep's functions use have changed, so it starts afresh in the journal %s; if they "
        .. "do not affect the scores, name a `study`",
      self.path
    )
  elseif self:query("SELECT id FROM sweeps")[1] then
    errors.notice(
      "the journal %s holds trials of other data, folds or another model or objective; this sweep starts "
        .. "afresh beside them",
      self.path
    )
  end
end

--- A study is whatever its user says it is, but scores of two kinds cannot be ranked together.
---@param study string
---@param scorer cleave.Scorer
function Journal:check_study(study, scorer)
  local row = self:query("SELECT metric FROM sweeps WHERE id = ?", self.sweep)[1]
  if row.metric ~= scorer.metric then
    errors.raise(
      "the study %s in the journal %s is scored by %s, not %s; name another `study`",
      errors.show(study),
      self.path,
      row.metric,
      scorer.metric
    )
  end
end

--- Finds this sweep's row, or adds one.
---@param scorer cleave.Scorer
---@param study? string
function Journal:enter(scorer, study)
  local identity, subject = scorer:identity()
  local firm, loose = fingerprint.of(identity)
  local key = study and "study:" .. study or firm .. ":" .. loose
  if not study and not self:sweep_with(key) then
    self:adopt(identity, key)
    if not self:sweep_with(key) then
      self:explain_fresh_start(firm)
    end
  end
  self:query(
    "INSERT OR IGNORE INTO sweeps (fingerprint, captured, subject, metric, goal, version) VALUES (?, ?, ?, ?, ?, ?)",
    key,
    loose,
    subject,
    scorer.metric,
    scorer.goal,
    native.version
  )
  self.sweep = assert(self:sweep_with(key))
  if study then
    self:check_study(study, scorer)
  end
end

--- A write-ahead log keeps the latest trials in a second file and needs memory that all users of
--- the journal share, so a file that has one is given SQLite's rollback journal. That is kept between
--- trials, since making it anew doubles the wait for the disk.
function Journal:keep_in_one_file()
  if not self.database:query "PRAGMA journal_mode = PERSIST" then
    errors.notice(
      "another program has the journal %s open, so its latest trials stay in %s-wal; copy the two together",
      self.path,
      self.path
    )
  end
  self:query "PRAGMA synchronous = NORMAL"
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
---@param trial cleave.TrialRecord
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
  self.database:query "PRAGMA journal_mode = DELETE"
  self.database:close()
end

---@param options table
---@param scorer cleave.Scorer
---@param codec cleave.Codec
---@return cleave.Journal
return function(options, scorer, codec)
  local path = files.expand(options.journal)
  local self = setmetatable({ path = path, codec = codec, time_limit = options.trial_time_limit }, Journal)
  -- SQLite gives names such as ":memory:" and "file:x" meanings of their own.
  local database, reason = native.open_database(path:sub(1, 1) == "/" and path or "./" .. path)
  self.database = database or self:refuse(reason) --[[@as cleave.Database]]
  local ok, err = pcall(function()
    self:query "BEGIN IMMEDIATE"
    self:check_schema()
    self:enter(scorer, options.study)
    self:query "COMMIT"
    self:keep_in_one_file()
  end)
  if not ok then
    self.database:close()
    error(err, 0)
  end
  return self
end
