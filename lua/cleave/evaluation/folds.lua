--- Ways to cut a dataset into training and test rows, several times over.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local native = require "cleave.native"
local tables = require "cleave.tables"
local text = require "cleave.text"

---@class cleave.Fold
---@field train integer[]
---@field test integer[]

---@class cleave.Splitter
---@field declaration cleave.Declaration
---@field options table
local Splitter = { __name = "cleave.Splitter" }

--- How each kind of splitter deals the rows.
---@type table<cleave.Declaration, fun(data: cleave.Dataset, options: table, seed: integer): cleave.Fold[]>
local splits = {}

function Splitter:__tostring()
  return require("cleave.model.summary").call(self.declaration, self.options)
end

local folds = { folds = {} }

local MAX_REPEATS = 1000

---@type cleave.Option
folds.option = {
  name = "folds",
  type = "integer|table",
  min = 2,
  default = 5,
  help = "A count (stratified and shuffled), a list of lists of test rows, or a splitter from cleave.folds.",
}

---@type cleave.Option
local COUNT = { name = "folds", type = "integer", min = 2, default = 5, help = "How many folds." }

--- The training rows are listed on demand: kept, those of leave-one-out would take n² memory.
local Complement = {}

function Complement.__index(fold, key)
  if key == "train" then
    local held_out, train = tables.positions(fold.test), {}
    for row = 1, fold.rows do
      if not held_out[row] then
        train[#train + 1] = row
      end
    end
    return train
  end
end

--- The fold that trains on every row that it does not test.
---@param test integer[]
---@param rows integer
---@return cleave.Fold
local function holding_out(test, rows)
  return setmetatable({ test = test, rows = rows }, Complement)
end

---@param fold_of_row integer[]
---@param count integer
---@return cleave.Fold[]
local function partition(fold_of_row, count)
  local list = {}
  for fold = 1, count do
    list[fold] = holding_out({}, #fold_of_row)
  end
  for row, fold in ipairs(fold_of_row) do
    table.insert(list[fold].test, row)
  end
  return list
end

---@param count integer
---@param available integer
---@param what string
local function check_enough(count, available, what)
  if available < count then
    errors.raise(
      "%d folds need at least %d %s, and the data has %d; use fewer folds",
      count,
      count,
      what,
      available
    )
  end
end

---@param data cleave.Dataset
---@param strata integer[][]
---@param count integer
local function notice_rare_class(data, strata, count)
  local rarest = strata[1]
  for _, rows in ipairs(strata) do
    rarest = #rows < #rarest and rows or rarest
  end
  if #rarest < count then
    errors.notice(
      "the label %s has only %s, so some of the %d folds lack it",
      errors.show(data.y[rarest[1]]),
      text.count(#rarest, "row"),
      count
    )
  end
end

--- Deals each class's shuffled rows round the folds, so that sizes and class shares are both even.
---@param data cleave.Dataset
---@param options { folds: integer, repeats: integer }
---@param seed integer
---@return cleave.Fold[]
local function stratified(data, options, seed)
  local count, random, list = options.folds, native.random(seed), {}
  check_enough(count, #data, "labelled rows")
  local strata = data.classes and tables.groups(data.y) or { tables.range(#data) }
  notice_rare_class(data, strata, count)
  for _ = 1, options.repeats do
    local fold_of_row, dealt = tables.range(#data), 0
    for _, rows in ipairs(strata) do
      for _, row in ipairs(random:shuffle(rows)) do
        fold_of_row[row], dealt = dealt % count + 1, dealt + 1
      end
    end
    tables.append(list, partition(fold_of_row, count))
  end
  return list
end

--- Gives each group, the largest first, to the fold with the fewest rows.
---@param data cleave.Dataset
---@param options { folds: integer }
---@param seed integer
---@return cleave.Fold[]
local function by_group(data, options, seed)
  if not data.groups then
    errors.raise "group folds need a group for each row; pass `groups` to cleave.dataset"
  end
  local groups = native.random(seed):shuffle(tables.groups(data.groups))
  check_enough(options.folds, #groups, "groups")
  local drawn = tables.positions(groups)
  table.sort(groups, function(a, b)
    return #a > #b or (#a == #b and drawn[a] < drawn[b])
  end)
  local fold_of_row, sizes = tables.range(#data), {}
  for _, rows in ipairs(groups) do
    local lightest = 1
    for fold = 2, options.folds do
      lightest = (sizes[fold] or 0) < (sizes[lightest] or 0) and fold or lightest
    end
    sizes[lightest] = (sizes[lightest] or 0) + #rows
    for _, row in ipairs(rows) do
      fold_of_row[row] = lightest
    end
  end
  return partition(fold_of_row, options.folds)
end

---@param data cleave.Dataset
---@param options { folds: integer, gap: integer }
---@return cleave.Fold[]
local function by_time(data, options)
  local size = options.folds < #data and #data // (options.folds + 1) or 0
  if size == 0 or #data - options.folds * size <= options.gap then
    errors.raise("%d rows are too few for %d time folds with a gap of %d", #data, options.folds, options.gap)
  end
  local rows, list = tables.range(#data), {}
  for fold = 1, options.folds do
    local before = #data - (options.folds - fold + 1) * size
    list[fold] = {
      train = tables.range(before - options.gap),
      test = tables.slice(rows, before + 1, before + size),
    }
  end
  return list
end

---@param data cleave.Dataset
---@return cleave.Fold[]
local function one_by_one(data)
  check_enough(2, #data, "labelled rows")
  return partition(tables.range(#data), #data)
end

--- Declares a splitter's constructor. A bare number stands for `{ folds = number }`.
---@param name string
---@param split function
---@param fields table The rest of its declaration.
local function declare_splitter(name, split, fields)
  local declaration = api.declare(
    tables.merge(fields, { name = "cleave.folds." .. name, signature = "{ options } -> splitter" })
  )
  splits[declaration] = split
  folds.folds[name] = function(options)
    options = declaration:resolve(type(options) == "number" and { folds = options } or options)
    return setmetatable({ declaration = declaration, options = options }, Splitter)
  end
end

api.declare {
  name = "cleave.folds",
  summary = "Splitters for the `folds` option: group, time, repeated and leave_one_out.",
}

declare_splitter("group", by_group, {
  summary = "Keeps the rows of each of the dataset's `groups` in one fold.",
  options = { COUNT },
  example = [[
local data = cleave.dataset({ { 0 }, { 9 }, { 1 }, { 8 } }, { "a", "b", "a", "b" }, { groups = { 1, 1, 2, 2 } })
print(cleave.cross_validate(cleave.svm(), data, { folds = cleave.folds.group { folds = 2 } }))]],
})

declare_splitter("time", by_time, {
  summary = "Tests on successive blocks of rows, training each time on the rows before the block.",
  options = {
    COUNT,
    { name = "gap", type = "integer", min = 0, default = 0, help = "Rows to leave out before each block." },
  },
  example = "print(cleave.cross_validate(cleave.svr(), cleave.datasets.diabetes(), { folds = cleave.folds.time() }))",
})

declare_splitter("repeated", stratified, {
  summary = "Stratified folds several times over, shuffled anew each time.",
  options = {
    COUNT,
    { name = "repeats", type = "integer", min = 1, max = MAX_REPEATS, default = 3, help = "How many times." },
  },
  example = "print(cleave.cross_validate(cleave.svm(), cleave.datasets.iris(), { folds = cleave.folds.repeated() }))",
})

declare_splitter("leave_one_out", one_by_one, {
  summary = "One fold for each row.",
  example = "print(cleave.cross_validate(cleave.svm(), cleave.datasets.iris(), { folds = cleave.folds.leave_one_out() }))",
})

--- The user's lists of test rows, renumbered among the labelled rows.
---@param lists any[]
---@param total integer Rows in the user's dataset.
---@param labelled integer[] Those that have a label.
---@return cleave.Fold[]
local function listed(lists, total, labelled)
  if type(lists[1]) ~= "table" then
    errors.raise "folds must be a count, a list of lists of test rows, or a splitter from cleave.folds"
  end
  local renumbered, list = tables.positions(labelled), {}
  for fold, rows in ipairs(lists) do
    local name, held_out = ("each test row of fold %d"):format(fold), {}
    for _, row in ipairs(api.check("folds", { name = "fold " .. fold, type = "table" }, rows)) do
      if not renumbered[row] then
        api.check("folds", { name = name, type = "integer", min = 1, max = total }, row)
      else
        held_out[renumbered[row]] = true
      end
    end
    local test = tables.sorted_keys(held_out)
    if #test == 0 or #test == #labelled then
      errors.raise("fold %d leaves no labelled rows to %s on", fold, #test == 0 and "test" or "train")
    end
    list[fold] = holding_out(test, #labelled)
  end
  return list
end

--- Cuts the labelled rows. All folds share one class list, even those that lack a class.
---@param option any A checked `folds.option`.
---@param data cleave.Dataset
---@param settings { seed: integer, task: cleave.Task }
---@return cleave.Dataset labelled
---@return cleave.Fold[] folds Of rows of `labelled`.
---@return integer[]? rows Their numbers in `data`, if some were skipped.
function folds.resolve(option, data, settings)
  local labelled, rows = examples.labelled(data, "cross-validation")
  if settings.task == "classification" then
    labelled = dataset.derive(labelled, { classes = examples.classes(labelled) })
  end
  if type(option) == "number" then
    return labelled, stratified(labelled, { folds = option, repeats = 1 }, settings.seed), rows
  elseif getmetatable(option) == Splitter then
    return labelled, splits[option.declaration](labelled, option.options, settings.seed), rows
  end
  return labelled, listed(option, #data, rows or tables.range(#data)), rows
end

return folds
