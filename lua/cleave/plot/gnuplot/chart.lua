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
---@type table<string, fun(canvas: cleave.Script, chart: cleave.Chart, series: cleave.Series, size: number)>
local draw = {}

function draw.points(canvas, chart, series, size)
  local how = "with points pointtype %d pointsize %s linecolor %s"
  local style = series.style
  canvas:draw(
    how:format(style.shape, decimal(size), colour(style.rgb)),
    series.name,
    point_records(chart, series)
  )
end

function draw.rings(canvas, chart, series, size)
  local how, style = "with points pointtype 6 pointsize %s linewidth %s linecolor %s", series.style
  how = style.mark and how:format(decimal(2 * size), "0.8", colour(INK))
    or how:format(decimal(2.8 * size), decimal(style.width or 1), colour(style.rgb))
  canvas:draw(how, series.name, point_records(chart, series))
end

function draw.line(canvas, chart, series)
  local records, style = {}, series.style
  view.trace(chart, series, function(x, y) -- a blank record breaks a line
    records[#records + 1] = x and y and ("%d %d"):format(units(x), units(y)) or ""
  end)
  local width = decimal(style.width or style.mark and 2 or 1.3)
  local pen = ("linewidth %s dashtype %d linecolor %s"):format(width, style.dash, colour(style.rgb))
  canvas:draw("with lines " .. pen, not series.marked and series.name or nil, records)
  if series.marked then
    local marks = ("pointtype %d pointsize 0.8 %s"):format(style.shape, pen)
    canvas:draw("with points " .. marks, nil, point_records(chart, series))
    canvas:draw("with linespoints " .. marks, series.name, {})
  end
end

function draw.spreads(canvas, chart, series)
  local records = tables.map(view.boxes(chart, series), function(box)
    return ("%d %d %d 0"):format(units(box[1]), units((box[3] + box[4]) / 2), units(box[2] - box[1]))
  end)
  canvas:draw(
    "with vectors heads size screen 0.005, 90 fixed linewidth 1.2 linecolor " .. colour(INK),
    nil,
    records
  )
end

function draw.bars(canvas, chart, series)
  local records = tables.map(view.boxes(chart, series), function(box)
    return table.concat(tables.map(box, units), " ")
  end)
  local how = "with boxxyerror fillstyle transparent solid 0.6 border linewidth 0.6 linecolor %s"
  canvas:draw(
    (#records > 0 and "using 1:3:1:2:3:4 " or "") .. how:format(colour(series.style.rgb)),
    series.name,
    records
  )
end

function draw.labels(canvas, chart, series)
  for i, label in ipairs(series.texts) do
    local x, y = view.point(chart, series, i)
    if x and y then
      local how = 'label %s at %d, %d %s front font ",9" textcolor %s %s'
      local box = series.boxed and "boxed" or ""
      canvas:set(
        how,
        quote(label),
        units(x),
        units(y),
        series.align or "center",
        colour(series.style.rgb),
        box
      )
    end
  end
end

function draw.discs(canvas, chart, series)
  local size = decimal(DISC_SIZE * canvas.point_scale * (series.style.width or 1))
  for point_type, rgb in ipairs { 0xFFFFFF, INK } do
    local how = ("with points pointtype %d pointsize %s linecolor %s"):format(
      8 - point_type,
      size,
      colour(rgb)
    )
    canvas:draw(how, nil, point_records(chart, series))
  end
  draw.labels(canvas, chart, series, 1)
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

---@param canvas cleave.Script
---@param chart cleave.Chart
---@param in_panel boolean
local function add_legend(canvas, chart, in_panel)
  local width, lines = script.text_size(chart.series, "name")
  local below = in_panel or chart.bare or width > MAX_SIDE_LEGEND_CHARACTERS
  canvas:set(
    "key %s Left reverse samplen 2 spacing %d.25",
    below and "below height 0.7" or "outside right top",
    lines
  )
  if width == 0 then
    canvas:set "key off"
  elseif chart.legend_title and not in_panel then
    canvas:set("key title %s left", quote(text.visible(chart.legend_title)))
  end
end

---@param canvas cleave.Script
---@param chart cleave.Chart
local function draw_chart(canvas, chart)
  local in_panel = canvas.area.width < 1
  canvas.ratio = view.ratio(chart)
  add_legend(canvas, chart, in_panel)
  if chart.bare then
    canvas:set "border 0; unset tics; set style textbox opaque noborder margins 1.4, 0.4"
  else
    canvas:x_ticks(chart.x:ticks(in_panel and PANEL_TICKS or TICKS))
    canvas:ticks("ytics", chart.y:ticks(in_panel and PANEL_TICKS or TICKS))
  end
  if chart.regions then
    local boxes = region_boxes(chart)
    canvas:draw(#boxes > 0 and script.COLOURED_BOXES .. " noborder" or "with lines", nil, boxes)
  elseif not chart.bare then
    canvas:set 'grid back linetype 1 linewidth 0.6 linecolor rgb "#E4E4E4"'
  end
  local size = point_size(chart) * canvas.point_scale
  for _, series in ipairs(chart.series) do
    draw[series.kind](canvas, chart, series, size)
  end
  canvas:draw("with points pointsize 0", nil, { "0 0" }) -- gnuplot refuses a plot with no data in view
end

return draw_chart
