--- `cleave.columns`: each transform on its own columns.
local blocks = require "cleave.transforms.blocks"
local columns = require "cleave.data.columns"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

local USAGE = 'cleave.columns takes a list such as { { { "age", "fare" }, cleave.standardize() }, ... }'

---@param steps any[]
local function check_parts(steps)
  for i = 1, math.max(#steps, 1) do
    if not transform.is_transform(steps[i]) then
      errors.raise("%s, but item %d has %s for a transform", USAGE, i, errors.show(steps[i]))
    end
  end
end

--- The state lists the positions of each part's columns.
---@param self cleave.Transform
---@param data cleave.Dataset
---@return { sources: integer[][] }
local function fit(self, data)
  local sources = {}
  for i, step in ipairs(parts.of(self)) do
    sources[i] = blocks.find(data, "cleave.columns", self.options.names[i])
    if #sources[i] == 0 then
      errors.raise("cleave.columns: item %d names no column", i)
    end
    step:fit(columns.select(data, sources[i]))
  end
  return { sources = sources }
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return cleave.Dataset
local function apply(self, data)
  local list, taken = {}, {}
  for i, step in ipairs(parts.of(self)) do
    list[i] = step:transform(columns.select(data, self.state.sources[i]))
    tables.append(taken, self.state.sources[i])
  end
  list[#list + 1] = columns.remove(data, taken)
  return blocks.join(data, list, self.state)
end

--- The columns that every part which has them ignores.
---@param self cleave.Transform
---@return table<integer, boolean>
local function unused(self)
  local ignored = {}
  for i, step in ipairs(parts.of(self)) do
    for k, j in ipairs(self.state.sources[i]) do
      ignored[j] = ignored[j] ~= false and (step.schema.unused or {})[k] == true
    end
  end
  for j, is_ignored in pairs(ignored) do
    ignored[j] = is_ignored or nil
  end
  return ignored
end

---@param self cleave.Transform
---@param stages cleave.ExportStages
local function export(self, stages)
  local row, results, rest = stages.current, {}, tables.positions(tables.range(stages.size))
  for i, step in ipairs(parts.of(self)) do
    stages:from(row)
    stages:pick(self.state.sources[i])
    stages:append(step)
    results[i] = stages.current
    for _, j in ipairs(self.state.sources[i]) do
      rest[j] = nil
    end
  end
  if next(rest) then
    stages:from(row)
    stages:pick(tables.sorted_keys(rest))
    results[#results + 1] = stages.current
  end
  stages:join(results)
end

---@type cleave.TransformFamily
local family = {
  name = "columns",
  signature = "{ { names, transform }, ... } -> transform",
  summary = "Applies a copy of each transform to its own columns, and puts the results side by side, before the "
    .. 'other columns. `with` and sweeps name a transform\'s option as "tfidf.ngrams" or "2.ngrams".',
  options = { { name = "names", type = "table", required = true, help = "The columns of each transform." } },
  example = "local iris = cleave.datasets.iris()\n"
    .. "print(cleave.columns({ { { 1, 2 }, cleave.minmax() }, { 3, cleave.polynomial() } }):fit(iris):transform(iris))",
  check_parts = check_parts,
  verbatim = blocks.text_columns,
  fit = fit,
  transform = apply,
  unused = unused,
  reads = function(self)
    local sources = {}
    for _, own in ipairs(self.state.sources) do
      tables.append(sources, own)
    end
    return tables.positions(sources)
  end,
  export = export,
}
transform.family(family)

return {
  ---@param items any
  ---@return cleave.Transform
  columns = function(items)
    local names, steps = {}, {}
    for key, item in pairs(type(items) == "table" and items or { items }) do
      if math.type(key) ~= "integer" or type(item) ~= "table" or #item ~= 2 then
        errors.raise("%s; see item %s", USAGE, errors.show(key))
      end
      names[key], steps[key] = item[1], item[2]
    end
    check_parts(steps)
    return estimator.new(family, { names = names }, tables.map(steps, transform.methods.with))
  end,
}
