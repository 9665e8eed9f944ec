--- Which texts of its training data a fitted estimator keeps. A dataset shares its lists of
--- categories with every dataset that was cut from the same table, so they hold other rows' texts too.
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"

local categories = {}

--- From a list of texts to the table's list that it was made from.
local origins = setmetatable({}, { __mode = "k" })

--- Records that the list was made from `source`, and returns it.
---@param list string[]
---@param source string[]?
---@return string[]
function categories.derived(list, source)
  origins[list] = origins[source] or source
  return list
end

--- From a list that `extended` made to the training list that it starts with.
local trained = setmetatable({}, { __mode = "k" })

--- A training list followed by texts that only new data has.
---@param known string[]
---@param added string[]
---@param source string[]? The new data's list.
---@return string[]
function categories.extended(known, added, source)
  local list = categories.derived(tables.append(tables.merge(known), added), source)
  trained[list] = known
  return list
end

--- Each text's number in sorted order. One that training never saw is 0, and so moves no other.
---@param texts string[]
---@return integer[]
function categories.numbers(texts)
  local numbers = rows.rank(trained[texts] or texts)
  for code = #numbers + 1, #texts do
    numbers[code] = 0
  end
  return numbers
end

--- Whether two lists come from one table, as those of training rows and held-out rows do.
---@param a string[]
---@param b string[]?
---@return boolean
function categories.same_origin(a, b)
  return (origins[a] or a) == (origins[b] or b)
end

---@param texts string[]
---@param codes integer[]
---@return string[]
local function picked(texts, codes)
  local list = tables.map(codes, function(code)
    return texts[code]
  end)
  return categories.derived(list, texts)
end

--- The same rows, with only the categories that occur in them.
---@param data cleave.Dataset
---@return cleave.Dataset
function categories.narrow(data)
  local narrowed = {}
  for j, texts in pairs(data.schema.categories or {}) do
    local _, codes = statistics.categories(data, j)
    narrowed[j] = #codes < #texts and picked(texts, codes) or nil
  end
  if next(narrowed) == nil then
    return data
  end
  local layout = tables.merge(data.schema, { categories = tables.merge(data.schema.categories, narrowed) })
  layout.unused, layout.verbatim = nil, nil
  return (schema.align(layout, data))
end

--- Leaves a layout only the texts that its owner needs.
---@param layout cleave.Schema Changed, with its `unused` and `verbatim` set.
---@param used? table<integer, integer[]> For columns of which only some categories count, their codes.
function categories.forget(layout, used)
  layout.categories = tables.merge(layout.categories)
  for j, texts in pairs(layout.categories) do
    if layout.unused and layout.unused[j] or layout.verbatim and layout.verbatim[j] then
      layout.categories[j] = {}
    elseif used and used[j] and #used[j] < #texts then
      layout.categories[j], layout.capped =
        picked(texts, used[j]), tables.merge(layout.capped, { [j] = true })
    end
  end
end

return categories
