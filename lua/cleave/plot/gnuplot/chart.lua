--- A chart of points, lines, bars and regions as gnuplot commands.
local palette = require "cleave.plot.palette"
local script = require "cleave.plot.gnuplot.script"
local tables = require "cleave.tables"
local text = require "cleave.text"
local view = require "cleave.plot.view"

local colour, decimal, quote, units = script.colour, script.decimal, script.quote, script.units

local TICKS, PANEL_TICKS = 8, 6
local INK = 0x222222
local MAX_SIDE_LEGEND_CHARACTERS = 28
local DISC_SIZE = 4.6

--- Each run of one zone along a row is a box. It reaches into the next row, which covers the seam.
---@param chart cleave.Chart
---@return string[]
local function region_boxes(chart)
  local regions = assert(chart.regions)
  local boxes, cols, rows, values = {}, regions.cols, regions.rows, regions.values
  local function edge(side, index, count)
    return side:value(math.max(0, math.min(1, index / (count - 1))))
  end
  for row = 0, rows - 1 do
    local start, y1, y2 = 0, edge(regions.y, row - 0.5, rows), edge(regions.y, row + 2.5, rows)
    for col = 0, cols - 1 do
      local zone = values[row * cols + col + 1]
      if col == cols - 1 or values[row * cols + col + 2] ~= zone then
        local x1, x2 = edge(regions.x, start - 0.5, cols), edge(regions.x, col + 0.5, cols)
        local left, right, bottom, top = view.box(chart, x1, y1, x2, y2)
        local rgb = palette.tint(palette.style(zone).rgb, palette.region_tint)
        boxes[#boxes + 1] = left
          and ("%d %d %d %d %d"):format(units(left), units(right), units(bottom), units(top), rgb)
        start = col + 1
      end
    end
  end
  return boxes
end

---@param chart cleave.Chart
---@param series cleave.Series
---@return string[]
local function point_records(chart, series)
  local records = {}
  for i = 1, #series.x do
    local x, y = view.point(chart, series, i)
    records[#records + 1] = x and y and ("%d %d"):format(units(x), units(y))
  end
  return records
end

--- For each kind of series, how it is drawn. `size` is that of a point.
---@type table<string, fun(self: cleave.Script, chart: cleave.Chart, series: cleave.Series, size: number)>
local draw = {}

function draw.points(self, chart, series, size)
  local how = "with points pointtype %d pointsize %s linecolor %s"
  local style = series.style
  self:draw(
    how:format(style.shape, decimal(size), colour(style.rgb)),
    series.name,
    point_records(chart, series)
  )
end

function draw.rings(self, chart, series, size)
  local how, style = "with points pointtype 6 pointsize %s linewidth %s linecolor %s", series.style
  how = style.mark and how:format(decimal(2 * size), "0.8", colour(INK))
    or how:format(decimal(2.8 * size), decimal(style.width or 1), colour(style.rgb))
  self:draw(how, series.name, point_records(chart, series))
end

function draw.line(self, chart, series)
  local records, style = {}, series.style
  view.trace(chart, series, function(x, y) -- a blank record breaks a line
    records[#records + 1] = x and y and ("%d %d"):format(units(x), units(y)) or ""
  end)
  local width = decimal(style.width or style.mark and 2 or 1.3)
  local pen = ("linewidth %s dashtype %d linecolor %s"):format(width, style.dash, colour(style.rgb))
  self:draw("with lines " .. pen, not series.marked and series.name or nil, records)
  if series.marked then
    local marks = ("pointtype %d pointsize 0.8 %s"):format(style.shape, pen)
    self:draw("with points " .. marks, nil, point_records(chart, series))
    self:draw("with linespoints " .. marks, series.name, {})
  end
end

function draw.spreads(self, chart, series)
  local records = tables.map(view.boxes(chart, series), function(box)
    return ("%d %d %d 0"):format(units(box[1]), units((box[3] + box[4]) / 2), units(box[2] - box[1]))
  end)
  self:draw(
    "with vectors heads size screen 0.005, 90 fixed linewidth 1.2 linecolor " .. colour(INK),
    nil,
    records
  )
end

function draw.bars(self, chart, series)
  local records = tables.map(view.boxes(chart, series), function(box)
    return table.concat(tables.map(box, units), " ")
  end)
  local how = "with boxxyerror fillstyle transparent solid 0.6 border linewidth 0.6 linecolor %s"
  self:draw(
    (#records > 0 and "using 1:3:1:2:3:4 " or "") .. how:format(colour(series.style.rgb)),
    series.name,
    records
  )
end

function draw.labels(self, chart, series)
  for i, label in ipairs(series.texts) do
    local x, y = view.point(chart, series, i)
    if x and y then
      local how = 'label %s at %d, %d %s front font ",9" textcolor %s %s'
      local box = series.boxed and "boxed" or ""
      self:set(how, quote(label), units(x), units(y), series.align or "center", colour(series.style.rgb), box)
    end
  end
end

function draw.discs(self, chart, series)
  local size = decimal(DISC_SIZE * self.point_scale * (series.style.width or 1))
  for point_type, rgb in ipairs { 0xFFFFFF, INK } do
    local how = ("with points pointtype %d pointsize %s linecolor %s"):format(
      8 - point_type,
      size,
      colour(rgb)
    )
    self:draw(how, nil, point_records(chart, series))
  end
  draw.labels(self, chart, series, 1)
end

--- Crowded plots get smaller points.
---@param chart cleave.Chart
---@return number
local function point_size(chart)
  local count = 0
  for _, series in ipairs(chart.series) do
    count = count + (series.kind == "points" and #series.x or 0)
  end
  return count <= 30 and 1.1 or count <= 500 and 0.75 or count <= 3000 and 0.5 or 0.25
end

---@param self cleave.Script
---@param chart cleave.Chart
---@param in_panel boolean
local function add_legend(self, chart, in_panel)
  local width, lines = script.text_size(chart.series, "name")
  local below = in_panel or chart.bare or width > MAX_SIDE_LEGEND_CHARACTERS
  self:set(
    "key %s Left reverse samplen 2 spacing %d.25",
    below and "below height 0.7" or "outside right top",
    lines
  )
  if width == 0 then
    self:set "key off"
  elseif chart.legend_title and not in_panel then
    self:set("key title %s left", quote(text.visible(chart.legend_title)))
  end
end

---@param self cleave.Script
---@param chart cleave.Chart
local function draw_chart(self, chart)
  local in_panel = self.area.width < 1
  self.ratio = view.ratio(chart)
  add_legend(self, chart, in_panel)
  if chart.bare then
    self:set "border 0; unset tics; set style textbox opaque noborder margins 1.4, 0.4"
  else
    self:x_ticks(chart.x:ticks(in_panel and PANEL_TICKS or TICKS))
    self:ticks("ytics", chart.y:ticks(in_panel and PANEL_TICKS or TICKS))
  end
  if chart.regions then
    local boxes = region_boxes(chart)
    self:draw(#boxes > 0 and script.COLOURED_BOXES .. " noborder" or "with lines", nil, boxes)
  elseif not chart.bare then
    self:set 'grid back linetype 1 linewidth 0.6 linecolor rgb "#E4E4E4"'
  end
  local size = point_size(chart) * self.point_scale
  for _, series in ipairs(chart.series) do
    draw[series.kind](self, chart, series, size)
  end
  self:draw("with points pointsize 0", nil, { "0 0" }) -- gnuplot refuses a plot with no data in view
end

return draw_chart
