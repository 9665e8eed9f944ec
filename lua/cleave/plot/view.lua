--- The part of the plane that a chart shows: its limits, its proportions, and what falls inside.
local axis = require "cleave.plot.axis"

local view = {}

--- The flattest and the tallest frame, as height over width, that equal scales may make.
local FLATTEST, TALLEST = 0.4, 1.25

--- The axes with the options' limits. For equal scales, one that has no limits may also widen.
---@param x cleave.Axis
---@param y cleave.Axis
---@param options { xlim: number[]?, ylim: number[]?, equal: boolean? }
---@return cleave.Axis x
---@return cleave.Axis y
function view.framed(x, y, options)
  x, y = x:limited(options.xlim, "xlim"), y:limited(options.ylim, "ylim")
  if options.equal then
    x, y = x:widened(y:span() / TALLEST), y:widened(x:span() * FLATTEST)
  end
  return x, y
end

--- The frame's height over its width, if the chart fixes it.
---@param chart cleave.Chart
---@return number?
function view.ratio(chart)
  return chart.equal and math.max(0.02, math.min(50, chart.y:span() / chart.x:span())) or nil
end

--- Whether equal scales would leave the rows a fair share of the frame.
---@param x cleave.Axis
---@param y cleave.Axis
---@return boolean
function view.suits_equal_scales(x, y)
  return math.max(x:span() / y:span(), y:span() / x:span()) < 4
end

--- The place of a point, from 0 to 1 each way; nothing if it is out of view.
---@param chart cleave.Chart
---@param series cleave.Series
---@param i integer
---@return number? x
---@return number? y
function view.point(chart, series, i)
  local x, y = chart.x:place(series.x[i]), chart.y:place(series.y[i])
  if x and y and x >= 0 and x <= 1 and y >= 0 and y <= 1 then
    return x, y
  end
end

--- Narrows a share of a segment to where one coordinate is from 0 to 1, as Liang and Barsky do.
---@param from number
---@param to number
---@param first number
---@param last number
---@return number first
---@return number last
local function inside(from, to, first, last)
  if from == to then
    return first, from >= 0 and from <= 1 and last or -1
  end
  local at_0, at_1 = from / (from - to), (from - 1) / (from - to)
  return math.max(first, math.min(at_0, at_1)), math.min(last, math.max(at_0, at_1))
end

--- Moves a pen along the visible stretches of a line. A call without a place lifts the pen.
---@param chart cleave.Chart
---@param series cleave.Series
---@param draw_to fun(x: number?, y: number?)
function view.trace(chart, series, draw_to)
  local x0, y0, down
  for i = 1, #series.x do
    local x, y = chart.x:place(series.x[i]), chart.y:place(series.y[i])
    local reached = false
    if x and y then
      x0, y0 = x0 or x, y0 or y
      local first, last = inside(y0, y, inside(x0, x, 0, 1))
      if first <= last and axis.shows(x - x0) and axis.shows(y - y0) then
        if not down and (x0 ~= x or y0 ~= y) then
          draw_to(x0 + first * (x - x0), y0 + first * (y - y0))
        end
        draw_to(x0 + last * (x - x0), y0 + last * (y - y0))
        reached, down = last == 1, true
      end
    end
    if down and not reached then
      draw_to()
    end
    x0, y0, down = y and x, x and y, reached
  end
end

--- The visible part of the rectangle with these opposite corners; nothing if there is none.
---@param chart cleave.Chart
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@return number? left
---@return number right
---@return number bottom
---@return number top
function view.box(chart, x1, y1, x2, y2)
  local a, b, c, d = chart.x:place(x1), chart.x:place(x2), chart.y:place(y1), chart.y:place(y2)
  if not (a and b and c and d) then
    return nil, 0, 0, 0
  end
  local left, right = math.max(0, math.min(a, b)), math.min(1, math.max(a, b))
  local bottom, top = math.max(0, math.min(c, d)), math.min(1, math.max(c, d))
  return left < right and bottom < top and left or nil, right, bottom, top
end

--- The visible parts of a series of bars or spreads, each as { left, right, bottom, top }.
---@param chart cleave.Chart
---@param series cleave.Series
---@return number[][]
function view.boxes(chart, series)
  local boxes = {}
  for i = 1, #series.x, 2 do
    local box = { view.box(chart, series.x[i], series.y[i], series.x[i + 1], series.y[i + 1]) }
    boxes[#boxes + 1] = box[1] and box
  end
  return boxes
end

--- The items of a list whose positions are within the limits, for a plot of cells or pixels.
---@param list any[]
---@param limits? number[]
---@return any[]
function view.cropped(list, limits)
  local kept = {}
  for position, item in ipairs(list) do
    if not limits or position >= limits[1] and position <= limits[2] then
      kept[#kept + 1] = item
    end
  end
  return kept
end

return view
