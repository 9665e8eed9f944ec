local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local plots = {}

local SCREEN = { width = 80, height = 23, color = false }

-- What `cleave.plot[name]` prints. Its options come last.
function plots.drawn(name, ...)
  local arguments, path = { ... }, helpers.temporary "plot.txt"
  arguments[#arguments] = tables.merge(SCREEN, arguments[#arguments])
  local file <close> = io.output(path)
  local ok, failure = pcall(cleave.plot[name], table.unpack(arguments))
  io.output(io.stdout)
  assert(ok, failure)
  file:flush()
  return helpers.read(path)
end

function plots.count(picture, piece)
  return select(2, picture:gsub(piece, ""))
end

function plots.named(chart, name)
  for _, series in ipairs(chart.series) do
    if series.name == name then
      return series
    end
  end
  error("no series is named " .. name)
end

-- Raises unless a line has points, and all of them satisfy w·x + b = 0.
function plots.check_on_plane(line, w, b)
  assert(#line.x > 2, "the line is not in view")
  for i, x in ipairs(line.x) do
    local distance = math.abs(w[1] * x + w[2] * line.y[i] + b) / math.sqrt(w[1] ^ 2 + w[2] ^ 2)
    assert(x ~= x or distance < 0.01, "a point is off the plane")
  end
end

function plots.ramp()
  return cleave.dataset({ { 0 }, { 1 }, { 2 }, { 3 } }, { 0.0, 1.1, 1.9, 3.0 })
end

-- The textbook's three rows.
function plots.three_rows()
  return cleave.dataset({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 })
end

return plots
