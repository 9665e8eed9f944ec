--- A part that lacks a class learns nothing of it, and would drag down the average of the parts' fits.
--- So every part gets all the rows of the rare classes, and still stands for the whole file.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- Rows with their classes and weights.
---@class cleave.RareRows
---@field classes table<number, integer> A set of their numbers in `y`.
---@field x cleave.Matrix[]
---@field y cleave.Matrix[]
---@field weights cleave.Matrix[]

local rare = {}

--- A class with this many rows in one part is all but sure to be in each.
local ENOUGH_ROWS = 20

---@param part cleave.Examples
---@return integer[]
local function rare_classes(part)
  local counts, found = {}, {}
  for _, class in ipairs(part.labels and part.y:column(1) or {}) do
    counts[class] = (counts[class] or 0) + 1
  end
  for _, class in ipairs(part.eligible or {}) do
    found[#found + 1] = (counts[class - 1] or 0) < ENOUGH_ROWS and class - 1 or nil
  end
  return found
end

---@param part cleave.Examples
---@return cleave.Matrix
local function weights_of(part)
  return part.weights or native.zeros(part.x.rows, 1) + 1
end

---@param part cleave.Examples
---@param classes table<number, any>
---@return integer[]
local function rows_in(part, classes)
  local rows = {}
  for i, class in ipairs(part.y:column(1)) do
    rows[#rows + 1] = classes[class] and i or nil
  end
  return rows
end

--- Reads through the feed if a class is rare in its first part. Gives nil if there is nothing to share.
---@param feed cleave.Feed
---@param first cleave.Examples
---@param run cleave.Run
---@return cleave.RareRows?
function rare.gather(feed, first, run)
  local classes = rare_classes(first)
  if #classes == 0 then
    return nil
  end
  local found, count = { classes = tables.positions(classes), x = {}, y = {}, weights = {} }, 0
  local whole = feed:each(run, 1, function(part)
    local rows = rows_in(part, found.classes)
    if #rows > 0 then
      table.insert(found.x, part.x:take(rows))
      table.insert(found.y, part.y:take(rows))
      table.insert(found.weights, weights_of(part):take(rows))
    end
    count = count + #rows
    return count <= first.x.rows
  end)
  if count > first.x.rows then
    errors.notice(
      "%d classes are too rare to be in every part of the stream, and may be learned poorly; fit the rows in memory if you can",
      #classes
    )
  end
  return whole and found or nil
end

--- A part, weighted to stand for all the feed's rows.
---@param feed cleave.Feed
---@param part cleave.Examples
---@param shared? cleave.RareRows
---@return cleave.Examples
function rare.stand_in(feed, part, shared)
  local weights = weights_of(part) * (feed.rows / part.x.rows)
  if not shared then
    return tables.merge(part, { weights = weights })
  end
  for _, i in ipairs(rows_in(part, shared.classes)) do
    weights:set(i, 1, 0)
  end
  return tables.merge(part, {
    x = native.stack_rows(tables.append({ part.x }, shared.x)),
    y = native.stack_rows(tables.append({ part.y }, shared.y)),
    weights = native.stack_rows(tables.append({ weights }, shared.weights)),
  })
end

return rare
