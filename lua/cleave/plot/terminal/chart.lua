--- Draws a chart of points, lines and regions as lines of text.
local canvas = require "cleave.plot.terminal.canvas"
local layout = require "cleave.plot.terminal.layout"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"
local text = require "cleave.text"

local MIN_PLOT_ROWS = 5
local MARKS_ON_A_LINE = 5
local GUIDE_INK_ON_TINT = 236

---@param chart cleave.Chart
---@param color boolean
---@return table[]
local function legend_entries(chart, color)
  local entries, hollow = {}, {}
  entries[1] = chart.legend_title and { sample = "", sample_width = 0, name = chart.legend_title .. ":" }
  for _, series in ipairs(chart.series) do
    hollow[#hollow + 1] = series.kind == "rings" and #hollow < 3 and series.style.hollow or nil
  end
  for _, series in ipairs(chart.series) do
    local style, sample, paper = series.style, table.concat(hollow), nil
    if series.kind == "line" then
      local middle = (series.marked or not color) and style.mark or "─"
      sample = style.mark and "─" .. middle .. "─" or style.dash == 1 and "⠒⠒" or "⠂⠐"
    elseif series.kind == "points" and chart.regions then
      sample, paper =
        (color and " %s " or style.texture .. "%s" .. style.texture):format(style.mark), style.ansi_tint
    elseif series.kind == "points" then
      sample = style.mark --[[@as string]]
    end
    local painted = color and series.kind ~= "rings" and canvas.paint(sample, style.ansi, paper) or sample
    entries[#entries + 1] = series.name
      and { sample = painted .. " ", sample_width = text.width(sample) + 1, name = series.name }
  end
  return entries
end

--- Tints each cell as its region, or without colour hatches it lightly.
---@param area cleave.Canvas
---@param regions cleave.Zones
---@param color boolean
local function draw_regions(area, regions, color)
  for row, cells in ipairs(area.cells) do
    local sample_row = canvas.part(1 - (row - 0.5) / area.rows, regions.rows)
    for col, cell in ipairs(cells) do
      local sample_col = canvas.part((col - 0.5) / area.cols, regions.cols)
      local style = palette.style(regions.values[sample_row * regions.cols + sample_col + 1])
      cell.paper = color and style.ansi_tint or nil
      cell.texture = not color and (col + 2 * row) % 4 == 0 and style.texture or nil
    end
  end
end

---@param area cleave.Canvas
---@param chart cleave.Chart
---@param series cleave.Series
---@param ink? integer
local function draw_line(area, chart, series, ink)
  local draw_to = area:pen(ink, not series.style.mark and series.style.dash ~= 1)
  for i = 1, #series.x do
    draw_to(chart.x:place(series.x[i]), chart.y:place(series.y[i]))
  end
end

--- Marks every point, or on a long line just enough of them to tell it from the others.
---@param area cleave.Canvas
---@param chart cleave.Chart
---@param index integer Of the series.
---@param ink? integer
local function draw_marks(area, chart, index, ink)
  local series, first, step = chart.series[index], 1, 1
  if series.kind == "line" and not series.marked then
    step = math.max(1, #series.x // MARKS_ON_A_LINE)
    first = #chart.series > 1 and 1 + step * index // (#chart.series + 1) or #series.x + 1
  end
  local mark = series.kind == "rings" and series.style.hollow or series.style.mark
  for i = first, mark and #series.x or 0, step do
    local x, y = chart.x:place(series.x[i]), chart.y:place(series.y[i])
    if x and y then
      area:mark(x, y, mark --[[@as string]], ink)
    end
  end
end

---@param area cleave.Canvas
---@param chart cleave.Chart
---@param color boolean
local function draw_chart(area, chart, color)
  if chart.regions then
    draw_regions(area, chart.regions, color)
  end
  for index = #chart.series, 1, -1 do -- guides come last in the legend, and lie underneath
    local series = chart.series[index]
    if series.kind == "line" then
      draw_line(
        area,
        chart,
        series,
        color and (chart.regions and GUIDE_INK_ON_TINT or series.style.ansi) or nil
      )
    end
  end
  for index, series in ipairs(chart.series) do
    if series.kind ~= "line" or series.marked or not color then
      draw_marks(area, chart, index, color and series.style.ansi or nil)
    end
  end
end

--- The text beside each row of a plot, and the width of the widest.
---@param y cleave.Axis
---@param rows integer
---@param limit integer
---@return table<integer, string>
---@return integer
local function row_ticks(y, rows, limit)
  local texts, width = {}, 0
  for _, tick in ipairs(y:ticks(math.max(3, rows // 2 - 1))) do
    local shown = layout.fitted(tick.text, limit)
    texts[canvas.part(1 - tick.at, rows) + 1], width = shown, math.max(width, text.width(shown))
  end
  return texts, width
end

--- Adds the frame's bottom edge and the text under its ticks.
---@param lines string[]
---@param x cleave.Axis
---@param indent integer
---@param cols integer
local function add_column_ticks(lines, x, indent, cols)
  local edge, labels = {}, {}
  for col = 1, cols do
    edge[col] = "─"
  end
  for i, tick in ipairs(x:ticks(math.max(3, cols // 8))) do
    local col = canvas.part(tick.at, cols) + 1
    edge[col], labels[i] = "┬", { column = indent + 1 + col, text = layout.fitted(tick.text, cols // 2) }
  end
  lines[#lines + 1] = (" "):rep(indent) .. "└" .. table.concat(edge) .. "┘"
  layout.add_labels(lines, labels, indent + cols + 2, x.names and layout.max_stagger or 1)
end

---@param chart cleave.Chart
---@param screen cleave.PlotScreen
---@return string[]
local function chart_lines(chart, screen)
  local lines, legend = {}, {}
  layout.add_centred(lines, chart.title, 0, screen.width)
  layout.add_legend(legend, legend_entries(chart, screen.color), 2, screen.width)
  local rows = math.max(MIN_PLOT_ROWS, screen.height - layout.frame_rows - #lines - #legend)
  local ticks, tick_width = row_ticks(chart.y, rows, screen.width // 4)
  local indent = tick_width + 1
  local area = canvas.new(screen.width - indent - 2, rows)
  draw_chart(area, chart, screen.color)
  lines[#lines + 1] = layout.fitted(chart.y.label, screen.width)
  lines[#lines + 1] = (" "):rep(indent) .. "┌" .. ("─"):rep(area.cols) .. "┐"
  for row = 1, rows do
    local side = text.pad(ticks[row] or "", tick_width, "right") .. (ticks[row] and " ┤" or " │")
    lines[#lines + 1] = side .. area:line(row) .. "│"
  end
  add_column_ticks(lines, chart.x, indent, area.cols)
  layout.add_centred(lines, chart.x.label, indent + 1, area.cols)
  return tables.append(lines, legend)
end

return chart_lines
