--- Traces the borders between the zones of the unit square, by marching squares. A zone is any
--- value, so the same code finds where predictions change and where a margin ends.
local contour = {}

--- Each halves the distance between a crossing and the true border.
local REFINEMENTS = 5

---@alias cleave.ZoneOf fun(x: number[], y: number[]): any[] The zone of each point.

--- Zones at evenly spaced points, row by row from the bottom left corner to the top right.
---@class cleave.Zones
---@field cols integer
---@field rows integer
---@field values any[]

---@class cleave.Crossing
---@field x number
---@field y number
---@field dx number Half of the stretch that holds the border, like `dy`.
---@field dy number
---@field zone any At the start of that stretch.
---@field links cleave.Crossing[]

---@param zone_of cleave.ZoneOf
---@param cols integer
---@param rows integer
---@return cleave.Zones
function contour.sample(zone_of, cols, rows)
  local x, y = {}, {}
  for k = 0, cols * rows - 1 do
    x[k + 1], y[k + 1] = k % cols / (cols - 1), k // cols / (rows - 1)
  end
  return { cols = cols, rows = rows, values = zone_of(x, y) }
end

--- Moves each crossing onto the border by bisection, which smooths the grid's steps away.
---@param crossings cleave.Crossing[]
---@param zone_of cleave.ZoneOf
local function refine(crossings, zone_of)
  for _ = 1, #crossings > 0 and REFINEMENTS or 0 do
    local x, y = {}, {}
    for i, crossing in ipairs(crossings) do
      x[i], y[i] = crossing.x, crossing.y
    end
    for i, zone in ipairs(zone_of(x, y)) do
      local crossing = crossings[i]
      local direction = zone == crossing.zone and 1 or -1
      crossing.dx, crossing.dy = crossing.dx / 2, crossing.dy / 2
      crossing.x, crossing.y = x[i] + direction * crossing.dx, y[i] + direction * crossing.dy
    end
  end
end

--- The grid's edges whose ends differ, keyed by 2k for the edge right of point k and 2k + 1 above it.
---@param zones cleave.Zones
---@return cleave.Crossing[]
---@return table<integer, cleave.Crossing>
local function find_crossings(zones)
  local cols, rows, values = zones.cols, zones.rows, zones.values
  local crossings, on_edge = {}, {}
  local function add(k, edge, dx, dy)
    local x, y = (k - 1) % cols / (cols - 1), (k - 1) // cols / (rows - 1)
    on_edge[edge] = { x = x + dx, y = y + dy, dx = dx, dy = dy, zone = values[k], links = {} }
    crossings[#crossings + 1] = on_edge[edge]
  end
  for k = 1, cols * rows do
    if k % cols ~= 0 and values[k] ~= values[k + 1] then
      add(k, 2 * k, 0.5 / (cols - 1), 0)
    end
    if k + cols <= cols * rows and values[k] ~= values[k + cols] then
      add(k, 2 * k + 1, 0, 0.5 / (rows - 1))
    end
  end
  return crossings, on_edge
end

--- Links the crossings on the sides of each cell to the first of them.
---@param zones cleave.Zones
---@param on_edge table<integer, cleave.Crossing>
local function link_within_cells(zones, on_edge)
  local sides = { 0, 3, 2 * zones.cols, 1 }
  for k = 1, zones.cols * (zones.rows - 1) do
    local first
    for side = 1, k % zones.cols ~= 0 and #sides or 0 do
      local crossing = on_edge[2 * k + sides[side]]
      if crossing and first then
        table.insert(first.links, crossing)
        table.insert(crossing.links, first)
      end
      first = first or crossing
    end
  end
end

--- Follows links from a crossing until none is left, using them up, and ends the line with NaN.
---@param crossing cleave.Crossing?
---@param x number[]
---@param y number[]
local function follow(crossing, x, y)
  while crossing do
    x[#x + 1], y[#y + 1] = crossing.x, crossing.y
    local following = table.remove(crossing.links)
    for i, back in ipairs(following and following.links or {}) do
      if back == crossing then
        table.remove(following.links, i)
        break
      end
    end
    crossing = following
  end
  x[#x + 1], y[#y + 1] = 0 / 0, 0 / 0
end

--- The borders as long lines, so that dashes run evenly along them, with NaN between lines.
---@param zones cleave.Zones
---@param zone_of cleave.ZoneOf
---@return number[] x
---@return number[] y
function contour.trace(zones, zone_of)
  local crossings, on_edge = find_crossings(zones)
  refine(crossings, zone_of)
  link_within_cells(zones, on_edge)
  local x, y = {}, {}
  for _, loose_ends_only in ipairs { true, false } do
    for _, crossing in ipairs(crossings) do
      while #crossing.links % 2 == 1 or (#crossing.links > 0 and not loose_ends_only) do
        follow(crossing, x, y)
      end
    end
  end
  return x, y
end

return contour
