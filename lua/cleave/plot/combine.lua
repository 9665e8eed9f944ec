--- Figures made of figures: on shared axes, or side by side.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"

local combine = {}

local MAX_PANELS = 36

--- The figures and the options, which may come in the same table or in a second.
---@param declaration cleave.Declaration
---@param given any
---@param options any
---@return any[] figures
---@return table options
local function arguments(declaration, given, options)
  api.check(declaration.name, { name = "the list of figures", type = "table" }, given)
  declaration:resolve(options)
  local figures, named = {}, {}
  for key, value in pairs(figure.is_figure(given) and { given } or given) do
    (math.type(key) == "integer" and figures or named)[key] = value
  end
  for i = 1, math.max(1, #tables.sorted_keys(figures)) do
    if not figure.is_figure(figures[i]) or figures[i].kind == "animation" then
      errors.raise(
        "%s: item %d must be a still figure, which a plot returns when given { show = false }, not %s",
        declaration.name,
        i,
        figure.is_figure(figures[i]) and "an animation" or errors.show(figures[i])
      )
    end
  end
  return figures, declaration:resolve(tables.merge(named, options))
end

local OVERLAY = figure.declare("overlay", {
  signature = "(figures, options)",
  summary = "Draws figures on shared axes. Their titles name them in the legend.",
  example = [[
local moons = cleave.datasets.moons()
cleave.plot.overlay {
  cleave.plot.boundary(cleave.linear_svm():fit(moons), moons, { show = false }),
  cleave.plot.boundary(cleave.svm():fit(moons), moons, { show = false }),
}]],
})

---@param a any[]
---@param b any[]
---@return boolean
local function same_values(a, b)
  for i = 1, math.max(#a, #b) do
    if a[i] ~= b[i] and (a[i] == a[i] or b[i] == b[i]) then
      return false
    end
  end
  return true
end

--- An axis that holds those of all the charts.
---@param charts cleave.Chart[]
---@param side "x"|"y"
---@return cleave.Axis
local function shared_axis(charts, side)
  local shared, values, mixed = charts[1][side], {}, false
  for _, chart in ipairs(charts) do
    local own = chart[side]
    if not same_values(own.names or {}, shared.names or {}) then
      errors.raise(
        "%s: the figures' %s axes have different categories; try cleave.plot.panels",
        OVERLAY.name,
        side
      )
    end
    mixed = mixed or not own.log ~= not shared.log
    shared = shared:with {
      low = math.min(shared.low, own.low),
      high = math.max(shared.high, own.high),
      whole = shared.whole and own.whole or false,
    }
    for _, series in ipairs(chart.series) do
      values[#values + 1] = series[side]
    end
  end
  return mixed and axis.new(values, { label = shared.label, log = axis.extent(values) > 0 }) or shared
end

--- What the legend calls each chart. Names that repeat are numbered.
---@param charts cleave.Chart[]
---@return string[]
local function names_of(charts)
  local names = tables.map(charts, function(chart)
    return chart.title ~= chart.remark and chart.title or chart.name or "figure"
  end)
  for _, positions in ipairs(tables.groups(names)) do
    for number, position in ipairs(#positions > 1 and positions or {}) do
      names[position] = names[position] .. " " .. number
    end
  end
  return names
end

--- Copies of the charts' series, each with the number of its chart, leaving out repeats such as shared rows.
---@param charts cleave.Chart[]
---@return table[]
local function distinct_series(charts)
  local kept = {}
  for number, chart in ipairs(charts) do
    for _, series in ipairs(chart.series) do
      local repeated = false
      for _, other in ipairs(series.name ~= "boundary" and kept or {}) do
        repeated = repeated
          or other.chart ~= number
            and other.kind == series.kind
            and other.name == series.name
            and same_values(other.x, series.x)
            and same_values(other.y, series.y)
      end
      kept[#kept + 1] = not repeated and tables.merge(series, { chart = number }) or nil
    end
  end
  return kept
end

--- Gives a new colour to each series whose colour another chart has used, and a longer name likewise.
--- Where there are several boundaries, each takes its chart's name and a colour that its margins share.
---@param all table[]
---@param names string[]
---@param several_boundaries boolean
local function tell_apart(all, names, several_boundaries)
  local owners, charts_by_name, index, boundary_style = {}, {}, 0, nil
  local function fresh_style()
    repeat
      index = index + 1
    until not owners[palette.style(index).rgb] or index > palette.colours
    figure.check_series_count(index, "series")
    return palette.style(index)
  end
  for _, series in ipairs(all) do
    if several_boundaries and series.name == "boundary" then
      boundary_style = tables.merge(fresh_style(), { dash = 1, width = 1.6 })
      series.style, series.name = boundary_style, names[series.chart]
    elseif several_boundaries and series.name == "margin" and boundary_style then
      series.style, series.name = { rgb = boundary_style.rgb, ansi = boundary_style.ansi, dash = 2 }, nil
    elseif
      series.style.mark
      and series.kind ~= "rings"
      and (owners[series.style.rgb] or series.chart) ~= series.chart
    then
      series.style = fresh_style()
    end
    owners[series.style.rgb] = owners[series.style.rgb] or series.chart
    if series.name then
      charts_by_name[series.name] = (charts_by_name[series.name] or 0) + 1
    end
  end
  for _, series in ipairs(all) do
    if series.name and charts_by_name[series.name] > 1 then
      series.name = ("%s: %s"):format(names[series.chart], series.name)
    elseif series.kind == "bars" and #names > 1 then
      series.name = series.name or names[series.chart]
    end
  end
end

---@param figures cleave.Figure[]
---@param options? table
---@return cleave.Figure?
function combine.overlay(figures, options)
  local charts, settings = arguments(OVERLAY, figures, options)
  local regions, equal = {}, false
  for i, chart in ipairs(charts) do
    if chart.kind ~= "chart" or chart.bare then
      errors.raise("%s: figure %d has no axes to share; try cleave.plot.panels", OVERLAY.name, i)
    end
    regions[#regions + 1], equal = chart.regions, equal or chart.equal
  end
  local series = distinct_series(charts)
  tell_apart(series, names_of(charts), #regions > 1)
  return figure.show({
    kind = "chart",
    x = shared_axis(charts, "x"),
    y = shared_axis(charts, "y"),
    series = series,
    regions = #regions == 1 and regions[1] or nil,
    equal = equal,
  }, settings)
end

local PANELS = figure.declare("panels", {
  signature = "(figures, options)",
  summary = "Draws figures side by side. Limits, labels and `equal` apply to each of them.",
  options = {
    { name = "columns", type = "integer", min = 1, help = "How many go in a row; by default up to three." },
  },
  example = [[
local moons = cleave.datasets.moons()
local net = cleave.mlp():fit(moons)
cleave.plot.panels { cleave.plot.boundary(net, moons, { show = false }), cleave.plot.curve(net, { show = false }) }]],
})

---@param figures cleave.Figure[]
---@param options? table
---@return cleave.Figure?
function combine.panels(figures, options)
  local panels, settings = arguments(PANELS, figures, options)
  if #panels > MAX_PANELS then
    errors.raise("%s draws at most %d figures, not %d", PANELS.name, MAX_PANELS, #panels)
  end
  local columns = math.min(#panels, settings.columns or #panels == 4 and 2 or 3)
  return figure.show(tables.merge(panels, { kind = "panels", columns = columns }), settings)
end

return combine
