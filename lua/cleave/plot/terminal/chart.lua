--- Draws a chart of points, lines and regions as lines of text.
local canvas = require "cleave.plot.terminal.canvas"
local layout = require "cleave.plot.terminal.layout"
local palette = require "cleave.plot.palette"
local tables = require "cleave.tables"
local text = require "cleave.text"
local view = require "cleave.plot.view"

local MIN_PLOT_ROWS = 5
local MIN_PLOT_COLS = 12
--- A terminal's cell is about this many times as tall as it is wide.
local CELL_RATIO = 2
local BAR_SHADES = { [2] = "▒", [3] = "░", [4] = "▓" }
local MARKS_ON_A_LINE = 5
local GUIDE_INK_ON_TINT = 236

---@param chart cleave.Chart
---@param color boolean
---@return table[]
local function legend_entries(chart, color)
  local entries, hollow = {}, {}
  entries[1] = chart.legend_title and { sample = "", sample_width = 0, name = chart.legend_title .. ":" }
  for _, series in ipairs(chart.series) do
    local of_a_class = series.kind == "rings" and series.style.mark
    hollow[#hollow + 1] = of_a_class and #hollow < 3 and series.style.hollow or nil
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
    elseif series.kind == "bars" then
      sample = not color and BAR_SHADES[style.dash] or "█"
    elseif not style.mark then
      sample = style.hollow or ""
    end
    local painted = color
        and (series.kind ~= "rings" or not style.mark)
        and canvas.paint(sample, style.ansi, paper)
      or sample
    entries[#entries + 1] = series.name
      and { sample = painted .. " ", sample_width = text.width(sample) + 1, name = series.name }
  end
  return entries
end

--- Tints each cell as its region, or without colour hatches it lightly.
---@param area cleave.Canvas
---@param chart cleave.Chart
---@param color boolean
local function draw_regions(area, chart, color)
  local regions = assert(chart.regions)
  for row, cells in ipairs(area.cells) do
    local y = regions.y:place(chart.y:value(1 - (row - 0.5) / area.rows)) or -1
    for col, cell in ipairs(cells) do
      local x = regions.x:place(chart.x:value((col - 0.5) / area.cols)) or -1
      if math.min(x, y) >= 0 and math.max(x, y) <= 1 then
        local sample = canvas.part(y, regions.rows) * regions.cols + canvas.part(x, regions.cols)
        local style = palette.style(regions.values[sample + 1])
        cell.paper = color and style.ansi_tint or nil
        cell.texture = not color and (col + 2 * row) % 4 == 0 and style.texture or nil
      end
    end
  end
end

---@param area cleave.Canvas
---@param chart cleave.Chart
---@param series cleave.Series
---@param color boolean
local function draw_bars(area, chart, series, color)
  local fill = color and { ink = series.style.ansi } or { shade = BAR_SHADES[series.style.dash] }
  for _, box in ipairs(view.boxes(chart, series)) do
    local middle = (box[3] + box[4]) / 2
    if series.kind == "spreads" then
      area:spread(box)
    elseif chart.y.names then -- a level bar takes the one row of its name
      area:fill({ box[1], box[2], middle, middle }, { ink = fill.ink, shade = fill.shade or "▇" })
    else
      area:fill(box, fill)
    end
  end
end

---@param area cleave.Canvas
---@param chart cleave.Chart
---@param series cleave.Series
local function draw_texts(area, chart, series)
  for i, label in ipairs(series.texts) do
    local x, y = view.point(chart, series, i)
    if x and y then
      area:write(x, y, series.kind == "discs" and "(" .. label .. ")" or label, series.align)
    end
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
    local x, y = view.point(chart, series, i)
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
    draw_regions(area, chart, color)
  end
  for index = #chart.series, 1, -1 do -- guides come last in the legend, and lie underneath
    local series = chart.series[index]
    if series.kind == "line" then
      local ink = color
        and (chart.regions and not series.style.mark and GUIDE_INK_ON_TINT or series.style.ansi)
      view.trace(chart, series, area:pen(ink or nil, not series.style.mark and series.style.dash ~= 1))
    end
  end
  for index, series in ipairs(chart.series) do
    if series.kind == "bars" or series.kind == "spreads" then
      draw_bars(area, chart, series, color)
    elseif not series.texts and (series.kind ~= "line" or series.marked or not color) then
      draw_marks(area, chart, index, color and series.style.ansi or nil)
    end
  end
  for _, series in ipairs(chart.series) do
    if series.texts then
      draw_texts(area, chart, series)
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
  local staggered = chart.x.names and layout.max_stagger - 1 or 0
  local rows = math.max(MIN_PLOT_ROWS, screen.height - layout.frame_rows - #lines - #legend - staggered)
  if chart.bare then
    local area = canvas.new(screen.width, rows + layout.frame_rows - 1)
    draw_chart(area, chart, screen.color)
    for row = 1, area.rows do
      lines[#lines + 1] = area:line(row)
    end
    layout.add_centred(lines, chart.x.label, 0, screen.width)
    return tables.append(lines, legend)
  end
  if chart.y.names and chart.series[1].kind == "bars" then
    rows = #chart.y.names
  end
  local ticks, tick_width = row_ticks(chart.y, rows, screen.width // 4)
  local cols, ratio = screen.width - tick_width - 3, view.ratio(chart)
  if ratio then
    rows = math.min(rows, math.max(MIN_PLOT_ROWS, math.floor(cols * ratio / CELL_RATIO + 0.5)))
    ticks, tick_width = row_ticks(chart.y, rows, screen.width // 4)
    local wanted = math.max(MIN_PLOT_COLS, math.floor(rows * CELL_RATIO / ratio + 0.5))
    cols = math.min(screen.width - tick_width - 3, wanted)
  end
  local indent, area = tick_width + 1, canvas.new(cols, rows)
  draw_chart(area, chart, screen.color)
  lines[#lines + 1] = layout.fitted(chart.y.label, screen.width)
  lines[#lines + 1] = (" "):rep(indent) .. "┌" .. ("─"):rep(area.cols) .. "┐"
  for row = 1, rows do
    local side = text.pad(ticks[row] or "", tick_width, "right") .. (ticks[row] and " ┤" or " │")
    lines[#lines + 1] = side .. area:line(row) .. "│"
  end
  add_column_ticks(lines, chart.x, indent, area.cols)
  local room = math.min(math.max(area.cols, text.width(chart.x.label)), screen.width - indent - 1)
  layout.add_centred(lines, chart.x.label, indent + 1, room)
  return tables.append(lines, legend)
end

return chart_lines
