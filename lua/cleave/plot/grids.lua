--- The plots that are grids of shaded cells: a confusion matrix, and a sweep's scores.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local tables = require "cleave.tables"
local text = require "cleave.text"

local grids = {}

local MAX_SIDE = 128
--- A parameter with more distinct numbers than this was drawn from a range, and is cut into bins.
local MAX_LEVELS = 24
local BINS = 8
local MAX_DIGITS = 7
local LOG_RATIO = 30

local CONFUSION = figure.declare("confusion", {
  signature = "(evaluation, options)",
  summary = "Draws the confusion matrix of a cleave.evaluate result.",
  options = {
    {
      name = "normalize",
      type = "boolean",
      default = false,
      help = "Show shares of each true class, not counts.",
    },
  },
  example = [[
local train, test = cleave.datasets.iris():split()
cleave.plot.confusion(cleave.evaluate(cleave.svm():fit(train), test))]],
})

---@param counts integer[]
---@return number[]
local function shares(counts)
  local total = 0
  for _, count in ipairs(counts) do
    total = total + count
  end
  return tables.map(counts, function(count)
    return count / math.max(total, 1)
  end)
end

---@param evaluation cleave.Evaluation
---@param options? table
function grids.confusion(evaluation, options)
  options = CONFUSION:resolve(options)
  if type(evaluation) ~= "table" or not (evaluation.confusion and evaluation.classes) then
    errors.raise(
      "%s takes what cleave.evaluate gives for a classifier, not %s",
      CONFUSION.name,
      errors.show(evaluation)
    )
  elseif #evaluation.classes > MAX_SIDE then
    errors.raise("%s draws at most %d classes; print the evaluation instead", CONFUSION.name, MAX_SIDE)
  end
  local values = options.normalize and tables.map(evaluation.confusion, shares) or evaluation.confusion --[[@as number[][] ]]
  local most = options.normalize and 1 or select(2, axis.extent(values))
  local names = tables.map(evaluation.classes, text.label)
  return figure.show({
    kind = "grid",
    x = { label = "predicted class", names = names },
    y = { label = "true class", names = names },
    cells = tables.map(values, function(row)
      return tables.map(row, function(value)
        return { shade = value / most, text = axis.format(math.floor(value * 100 + 0.5) / 100, 14) }
      end)
    end),
    scale = {
      label = options.normalize and "share of the true class" or "rows",
      pale = 0,
      dark = most,
      whole = not options.normalize,
    },
    square = true,
  }, options)
end

local HEATMAP = figure.declare("heatmap", {
  signature = "(sweep, options)",
  summary = "Draws a sweep's scores over two parameters. A cell shows the best of its trials.",
  options = {
    {
      name = "x",
      type = "string",
      help = "The parameter across; by default the first that varies, by name.",
    },
    { name = "y", type = "string", help = "The parameter upward; by default the next." },
  },
  example = [[
local space = { C = { 0.1, 1, 10 }, gamma = { 0.01, 0.1, 1 } }
cleave.plot.heatmap(cleave.sweep { model = cleave.svm(), data = cleave.datasets.iris(), space = space })]],
})

--- A parameter's value, in a form that can be compared and sorted.
---@param value any
---@return number|string|boolean
local function level_of(value)
  if tables.is_plain(value) then
    local items = {}
    for i, key in ipairs(tables.sorted_keys(value)) do
      local item = type(value[key]) == "table" and require("cleave.model.summary").value(value[key])
        or text.label(value[key])
      items[i] = key == i and item or ("%s = %s"):format(text.label(key), item)
    end
    return "{" .. table.concat(items, ", ") .. "}"
  end
  return (type(value) == "number" or type(value) == "boolean") and value == value and value
    or tostring(value):match "[^\n]*"
end

--- The distinct values that the trials gave a parameter, sorted.
---@param trials table[]
---@param parameter? string
---@return any[]
local function levels_of(trials, parameter)
  local seen = {}
  for _, trial in ipairs(trials) do
    seen[level_of(trial.params[parameter])] = true
  end
  return tables.sorted_keys(seen)
end

--- Numbers with as few digits as tell them apart.
---@param levels any[]
---@return string[]
local function names_of(levels)
  for digits = 3, 17 do
    local names = tables.map(levels, function(level)
      local exact = text.label(level)
      return math.type(level) == "float" and #exact > 6 and axis.format(level, digits) or exact
    end)
    if digits == 17 or #tables.sorted_keys(tables.positions(names)) == #names then
      return names
    end
  end
  return {}
end

--- One side of the grid: the names of its rows or columns, and which of them a trial falls in.
---@param trials table[]
---@param parameter? string
---@return { label: string, names: string[], index_of: fun(value: any): integer }
local function side_of(trials, parameter)
  local levels = levels_of(trials, parameter)
  local low, high = levels[1], levels[#levels]
  local sampled = #levels > MAX_LEVELS or (#levels > BINS and #levels > #trials / 2)
  if sampled and type(low) == "number" and type(high) == "number" and axis.shows(high - low) then
    local range = axis.new({ levels }, { label = "", log = low > 0 and high > low * LOG_RATIO, margin = 0 })
    local centres = tables.map(tables.range(BINS), function(bin)
      return range:value((bin - 0.5) / BINS)
    end)
    return {
      label = parameter .. " (binned)",
      names = names_of(centres),
      index_of = function(value)
        return math.max(1, math.ceil(math.min(1, range:place(value) or 1) * BINS))
      end,
    }
  elseif #levels > MAX_SIDE then
    errors.raise("%s draws at most %d values of %s", HEATMAP.name, MAX_SIDE, parameter)
  end
  local position = tables.positions(levels)
  return {
    label = parameter or "",
    names = parameter and names_of(levels) or { "" },
    index_of = function(value)
      return position[level_of(value)]
    end,
  }
end

--- The parameters of the two axes. A sweep of one parameter has no second.
---@param trials table[]
---@param options { x: string?, y: string? }
---@return string
---@return string?
local function chosen_parameters(trials, options)
  local names, varying = tables.sorted_keys(trials[1].params), {}
  for _, side in ipairs { "x", "y" } do
    api.check(HEATMAP.name, { name = side, choices = names }, options[side] or names[1])
  end
  for _, name in ipairs(names) do
    if name ~= options.x and name ~= options.y and #levels_of(trials, name) > 1 then
      varying[#varying + 1] = name
    end
  end
  return options.x or table.remove(varying, 1) or names[1], options.y or varying[1]
end

--- Each cell gets the first of its trials, which are ranked best first. The top row comes first.
---@param trials table[]
---@param x table
---@param y table
---@param parameters string[]
---@return table[][] trials False where a cell has none.
local function best_trials(trials, x, y, parameters)
  local placed = tables.map(y.names, function()
    return tables.map(x.names, function()
      return false
    end)
  end)
  for _, trial in ipairs(trials) do
    local row = placed[#y.names + 1 - y.index_of(trial.params[parameters[2]])]
    local column = x.index_of(trial.params[parameters[1]])
    row[column] = row[column] or trial
  end
  return placed
end

--- Enough significant digits to tell the scores between two ends apart.
---@param worst number
---@param best number
---@return integer
local function digits_between(worst, best)
  local ratio = math.max(math.abs(worst), math.abs(best)) / math.abs(best - worst)
  return math.max(3, math.min(MAX_DIGITS, math.floor(math.log(ratio, 10)) + 2))
end

--- Rounds no digit before the point, where the zero in its place would pass for exact.
---@param score number
---@param digits integer
---@return string
local function score_text(score, digits)
  local whole_digits = #("%.0f"):format(math.abs(score))
  return axis.format(score, whole_digits <= MAX_DIGITS and math.max(digits, whole_digits) or digits)
end

--- Gives the scores the same number of decimals, where the added zeros are true.
---@param cells { text: string, score: number? }[][]
local function align_decimals(cells)
  local all = {}
  for _, row in ipairs(cells) do
    tables.append(all, row)
  end
  local texts = tables.map(all, function(cell)
    return cell.text
  end)
  for i, padded in ipairs(axis.padded(texts)) do
    local places = #(padded:match "%.(%d+)$" or "")
    if padded ~= texts[i] and padded == text.format("%." .. places .. "f", all[i].score) then
      all[i].text = padded
    end
  end
end

--- Darker is better, whichever way the metric points.
---@param sweep table
---@param placed table[][]
---@return cleave.Cell[][] cells
---@return table scale
local function shaded(sweep, placed)
  local worst, best = axis.extent(tables.map(placed, function(row)
    return tables.map(row, function(trial)
      return trial and trial.score or 0 / 0
    end)
  end))
  if worst > best then
    errors.raise("%s: no trial has a finite score", HEATMAP.name)
  elseif sweep.goal == "min" then
    worst, best = best, worst
  end
  if worst == best then
    worst = best + (sweep.goal == "min" and 1 or -1) * (best == 0 and 1 or math.abs(best))
  end
  local digits = digits_between(worst, best)
  local function cell_of(trial)
    if not (trial and trial.score) then
      return { text = trial and "failed" or "" }
    end
    local shade = axis.shows(trial.score) and (trial.score - worst) / (best - worst) or nil
    return { shade = shade, score = trial.score, text = score_text(trial.score, digits) }
  end
  local cells = tables.map(placed, function(row)
    return tables.map(row, cell_of)
  end)
  align_decimals(cells)
  return cells, { label = sweep.metric or "score", pale = worst, dark = best, digits = digits + 1 }
end

---@param sweep table
---@param options? table
function grids.heatmap(sweep, options)
  options = HEATMAP:resolve(options)
  local trials = type(sweep) == "table" and sweep.trials or {}
  if type(trials) ~= "table" or not trials[1] or not next(trials[1].params) then
    errors.raise(
      "%s takes the result of a cleave.sweep over some parameters, not %s",
      HEATMAP.name,
      errors.show(sweep)
    )
  end
  local parameters = { chosen_parameters(trials, options) }
  local x, y = side_of(trials, parameters[1]), side_of(trials, parameters[2])
  local cells, scale = shaded(sweep, best_trials(trials, x, y, parameters))
  local top = sweep.trials[1].params
  local best = cells[#cells + 1 - y.index_of(top[parameters[2]])][x.index_of(top[parameters[1]])]
  y.names = tables.map(tables.range(#y.names), function(row)
    return y.names[#y.names + 1 - row]
  end)
  return figure.show({ kind = "grid", x = x, y = y, cells = cells, scale = scale, best = best }, options)
end

return grids
