--- What a plot shows, apart from how: a chart of points and lines, or a grid of shaded cells.
local api = require "cleave.api"
local errors = require "cleave.errors"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"

---@class cleave.Series
---@field kind "points"|"line"|"rings" Rings go round the points of the same style.
---@field name? string Its entry in the legend.
---@field x number[] NaN breaks a line.
---@field y number[]
---@field style cleave.Style
---@field marked? boolean Whether a line shows its points.

---@class cleave.Chart
---@field kind "chart"
---@field title? string
---@field x cleave.Axis
---@field y cleave.Axis
---@field series cleave.Series[]
---@field legend_title? string
---@field regions? cleave.Zones The number of a style at each point.
---@field square? boolean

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

local figure = {}

local FORMATS = { png = true, svg = true, pdf = true }

---@param path string
---@return string?
local function format_of(path)
  local extension = (path:match "%.(%a+)$" or ""):lower()
  return FORMATS[extension] and extension or nil
end

---@type cleave.Option[]
local SHARED_OPTIONS = {
  {
    name = "file",
    type = "string",
    help = "Write a PNG, SVG or PDF file, by its extension, instead of drawing in the terminal.",
    check = function(path)
      return not format_of(path) and "a name that ends in .png, .svg or .pdf" or nil
    end,
  },
  { name = "title", type = "string", help = "Goes above the plot." },
  { name = "xlabel", type = "string", help = "Names the horizontal axis." },
  { name = "ylabel", type = "string", help = "Names the vertical axis." },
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
  local own = fields.options or {}
  fields.name, fields.options = "cleave.plot." .. name, tables.append(own, SHARED_OPTIONS)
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

--- Draws in the terminal, or writes the file that the options name.
---@param plot cleave.Chart|cleave.Grid
---@param options table
function figure.show(plot, options)
  if
    plot.kind == "chart" and not has_a_point(plot --[[@as cleave.Chart]])
  then
    errors.raise "nothing to plot: no point has two finite values (above 0, on a logarithmic axis)"
  end
  plot.title = options.title or plot.title
  plot.x.label, plot.y.label = options.xlabel or plot.x.label, options.ylabel or plot.y.label
  if options.file then
    require("cleave.plot.gnuplot").write(plot, assert(format_of(options.file)), options)
  else
    io.write(require("cleave.plot.terminal").render(plot, options), "\n")
  end
end

return figure
