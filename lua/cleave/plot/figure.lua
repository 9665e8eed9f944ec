--- What a plot shows, apart from how: a chart of points and lines, a grid of shaded cells, images,
--- or several of these. The terminal and gnuplot draw from this one description.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local frontend = require "cleave.frontend"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"
local view = require "cleave.plot.view"

--- Rings go round the points of the same style. Each bar is two points, its opposite corners, and so
--- is the box that a level error bar, or spread, runs through.
--- Labels are texts at the points, and discs are circles that hold theirs.
---@class cleave.Series
---@field kind "points"|"line"|"rings"|"bars"|"spreads"|"labels"|"discs"
---@field name? string Its entry in the legend.
---@field x number[] NaN breaks a line.
---@field y number[]
---@field style cleave.Style
---@field marked? boolean Whether a line shows its points.
---@field texts? string[] Of labels and discs.
---@field boxed? boolean Whether labels hide the lines under them.
---@field align? "left"|"right" The side of a label that is at its point; by default the middle.

--- The number of a style at each point of a part of the plane.
---@class cleave.Regions: cleave.Zones
---@field x cleave.Axis
---@field y cleave.Axis

---@class cleave.Chart
---@field kind "chart"
---@field title? string
---@field x cleave.Axis
---@field y cleave.Axis
---@field series cleave.Series[]
---@field legend_title? string
---@field regions? cleave.Regions
---@field equal? boolean Whether a unit is as long across as up.
---@field bare? boolean Whether it is a diagram, with no axes.
---@field name? string What an overlay calls it, if it has no title.
---@field remark? string The title that it has unless the user gives one.

---@alias cleave.Cell { shade: number?, text: string } `shade` is from 0 to 1.

--- The ends of the ramp.
---@alias cleave.Scale { label: string, pale: number, dark: number, whole: boolean?, digits: integer? }

---@class cleave.Grid
---@field kind "grid"
---@field title? string
---@field x { label: string, names: string[] }
---@field y { label: string, names: string[] } From the top down.
---@field cells cleave.Cell[][]
---@field scale cleave.Scale
---@field best? cleave.Cell The one to point out.
---@field square? boolean

---@alias cleave.Pixel { rgb: integer, shade: number } `shade` is from 0 to 1, for a terminal without colour.

---@class cleave.Images
---@field kind "images"
---@field title? string
---@field x { label: string }
---@field y { label: string }
---@field columns? integer
---@field tiles { pixels: cleave.Pixel[][], caption: string? }[] All of one size, each from the top down.

---@class cleave.Panels
---@field kind "panels"
---@field title? string
---@field columns integer
---@field [integer] cleave.Figure

---@class cleave.Animation
---@field kind "animation"
---@field delay number Seconds for each frame.
---@field [integer] cleave.Figure

---@alias cleave.Figure cleave.Chart|cleave.Grid|cleave.Images|cleave.Panels|cleave.Animation

local figure = {}

--- The option that names a file in one of some formats.
---@param formats string[]
---@param endings string
---@return cleave.Option
function figure.file_option(formats, endings)
  return {
    name = "file",
    type = "string",
    help = ("Write a file whose name ends in %s, instead of drawing in the terminal."):format(endings),
    check = function(path)
      local known = tables.positions(formats)[(path:match "%.(%a+)$" or ""):lower()]
      return not known and "a name that ends in " .. endings or nil
    end,
  }
end

---@param name string
---@param side string
---@return cleave.Option
local function limits_option(name, side)
  return {
    name = name,
    type = "table",
    help = ("The ends of the %s axis, as { low, high }."):format(side),
    check = function(ends)
      local valid = #ends == 2 and api.is_finite(ends[1]) and api.is_finite(ends[2]) and ends[1] < ends[2]
      return not (valid and axis.shows(ends[1]) and axis.shows(ends[2])) and "two numbers, the lower first"
        or nil
    end,
  }
end

---@type cleave.Option[]
local SHARED_OPTIONS = {
  figure.file_option({ "png", "svg", "pdf" }, ".png, .svg or .pdf"),
  { name = "show", type = "boolean", default = true, help = "If false, draw nothing and return a figure." },
  { name = "title", type = "string", help = "Goes above the plot." },
  { name = "xlabel", type = "string", help = "Names the horizontal axis." },
  { name = "ylabel", type = "string", help = "Names the vertical axis." },
  limits_option("xlim", "horizontal"),
  limits_option("ylim", "vertical"),
  {
    name = "equal",
    type = "boolean",
    help = "Give both axes one scale, so that angles and distances are true.",
  },
  {
    name = "width",
    type = "integer",
    min = 30,
    max = 8000,
    help = "Columns of the terminal, or pixels of a file.",
  },
  {
    name = "height",
    type = "integer",
    min = 10,
    max = 8000,
    help = "Lines of the terminal, or pixels of a file.",
  },
  {
    name = "color",
    type = "boolean",
    help = "Colour in the terminal. By default on, unless piped or NO_COLOR is set.",
  },
}

--- Declares `cleave.plot.<name>`, with the shared options after its own.
---@param name string
---@param fields table
---@return cleave.Declaration
function figure.declare(name, fields)
  local options = fields.options or {}
  local own = api.rules(name, tables.merge(options))
  for _, option in ipairs(SHARED_OPTIONS) do
    options[#options + 1] = not own:option(option.name) and option or nil
  end
  fields.name, fields.options = "cleave.plot." .. name, options
  return api.declare(fields)
end

---@param count integer
---@param what string
function figure.check_series_count(count, what)
  if count > palette.max_series then
    errors.raise(
      "a plot can tell at most %d %s apart, not %d; plot some of them",
      palette.max_series,
      what,
      count
    )
  end
end

---@param chart cleave.Chart
---@return boolean
local function has_a_point(chart)
  for _, series in ipairs(chart.series) do
    for i = 1, #series.x do
      if chart.x:place(series.x[i]) and chart.y:place(series.y[i]) then
        return true
      end
    end
  end
  return false
end

--- The options with which each figure was made, for when it is printed or ends a notebook's cell.
local options_of = setmetatable({}, { __mode = "k" })

local Figure = { __name = "cleave.Figure" }

function Figure:__tostring()
  return require("cleave.plot.terminal").render(self, options_of[self])
end

function Figure:__bundle()
  return require("cleave.plot.gnuplot").bundle(self, options_of[self])
end

---@param value any
---@return boolean
function figure.is_figure(value)
  return options_of[value] ~= nil
end

--- For each kind of figure, what the shared options change in a copy of it.
---@type table<string, fun(plot: any, options: table)>
local adjust = {}

function adjust.chart(chart, options)
  if options.equal ~= nil then
    chart.equal = options.equal
  end
  chart.x, chart.y = view.framed(chart.x, chart.y, tables.merge(options, { equal = chart.equal }))
  chart.x, chart.y = chart.x:with { label = options.xlabel }, chart.y:with { label = options.ylabel }
  if not has_a_point(chart) then
    errors.raise "nothing to plot: no point has two finite values (above 0, on a logarithmic axis)"
  end
end

function adjust.grid(grid, options)
  grid.x = { label = options.xlabel or grid.x.label, names = view.cropped(grid.x.names, options.xlim) }
  grid.y = { label = options.ylabel or grid.y.label, names = view.cropped(grid.y.names, options.ylim) }
  grid.cells = tables.map(view.cropped(grid.cells, options.ylim), function(row)
    return view.cropped(row, options.xlim)
  end)
  if #grid.x.names == 0 or #grid.y.names == 0 then
    errors.raise "nothing to plot: xlim and ylim count cells from 1, and these hold none"
  elseif options.equal ~= nil then
    grid.square = options.equal
  end
end

function adjust.images(images, options)
  images.x, images.y =
    { label = options.xlabel or images.x.label }, { label = options.ylabel or images.y.label }
  images.tiles = tables.map(images.tiles, function(tile)
    local pixels = tables.map(view.cropped(tile.pixels, options.ylim), function(row)
      return view.cropped(row, options.xlim)
    end)
    if #(pixels[1] or {}) == 0 then
      errors.raise "nothing to plot: xlim and ylim count pixels from 1, and these hold none"
    end
    return { pixels = pixels, caption = tile.caption }
  end)
end

function adjust.panels(panels, options)
  for i, panel in ipairs(panels) do
    panels[i] = tables.merge(panel)
    adjust[panel.kind](panels[i], options)
  end
end

function adjust.animation() end

--- A plot as the options ask for it.
---@param plot table
---@param options table
---@return cleave.Figure
function figure.new(plot, options)
  local made = setmetatable(tables.merge(plot, { title = options.title }), Figure)
  adjust[made.kind](made, options)
  options_of[made] = options
  return made
end

--- Returns the figure if `show` is false. Otherwise draws it in the file, the notebook or the terminal.
---@param plot table
---@param options table
---@return cleave.Figure?
function figure.show(plot, options)
  local made, publish = figure.new(plot, options), frontend.publisher()
  if not options.show then
    return made
  elseif options.file then
    require("cleave.plot.gnuplot").write(made, options)
  elseif publish then
    publish(Figure.__bundle(made))
  else
    require("cleave.plot.terminal").show(made, options)
  end
end

--- Whether the figure is sure to be drawn as text, which needs less detail.
---@param options table
---@return boolean
function figure.is_for_terminal(options)
  return options.show and not options.file and not frontend.publisher()
end

return figure
