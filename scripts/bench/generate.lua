--- Generated data of any shape.
local cleave = require "cleave"
local native = require "cleave.native"

local generate = {}

---@class bench.Shape
---@field rows integer
---@field features integer
---@field classes integer
---@field apart? number Dense rows: about how many standard deviations lie between two classes' centres.
---@field words? integer Sparse rows: how many features each draws.
---@field noise? number Two classes either side of a curved boundary: how much it is blurred.
---@field minority? number The share of rows outside the first class. By default the classes are even.

--- The classes take turns, so that a few rows already hold them all.
---@param shape bench.Shape
---@param row integer
---@return integer
local function class_of(shape, row)
  if shape.minority then
    return row % math.floor(1 / shape.minority) == 2 and 2 or 1
  end
  return (row - 1) % shape.classes + 1
end

--- A normal cloud for each class. The centres do not depend on the seed.
---@param shape bench.Shape
---@param seed integer
---@return cleave.Dataset
function generate.clouds(shape, seed)
  local placing, random = native.random(0), native.random(seed)
  local centres = cleave.matrix(shape.classes, shape.features):map(function()
    return placing:normal() * shape.apart / math.sqrt(2 * shape.features)
  end)
  local x, y = cleave.matrix(shape.rows, shape.features), {}
  for i = 1, shape.rows do
    y[i] = class_of(shape, i)
    for j, centre in ipairs(centres:row(y[i])) do
      x:set(i, j, centre + random:normal())
    end
  end
  return cleave.dataset(x, y)
end

--- One normal cloud, divided by a smooth function of its first eight features.
---@param shape bench.Shape
---@param seed integer
---@return cleave.Dataset
function generate.wavy(shape, seed)
  local random, y = native.random(seed), {}
  local x = cleave.matrix(shape.rows, shape.features):map(function()
    return random:normal()
  end)
  for i = 1, shape.rows do
    local a, b, c, d, e, f, g, h = table.unpack(x:row(i))
    local height = math.sin(2 * a) + b * c + (d * d - 1) / 2 + math.cos(e + f) * g + h / 2
    y[i] = height + shape.noise * random:normal() > 0 and 1 or 2
  end
  return cleave.dataset(x, y)
end

local TOPICAL_SHARE = 0.2

--- Word frequencies follow Zipf's law, and a few words lean to the row's class.
---@param shape bench.Shape
---@param class integer
---@param random cleave.Random
---@return string
local function document(shape, class, random)
  local weights = { [shape.features] = 0 }
  for _ = 1, shape.words do
    local word = math.floor((shape.features - shape.classes) ^ random:uniform())
    if random:uniform() < TOPICAL_SHARE then
      word = word - word % shape.classes + class
    end
    weights[word] = random:uniform() * math.log(1 + word)
  end
  local cells = { tostring(class) }
  for word, weight in pairs(weights) do
    cells[#cells + 1] = ("%d:%.6f"):format(word, weight)
  end
  return table.concat(cells, " ")
end

--- Sparse rows of unit length, like text. They pass through a file at `path`.
---@param shape bench.Shape
---@param seed integer
---@param path string
---@return cleave.Dataset
function generate.documents(shape, seed, path)
  local random = native.random(seed)
  require("cleave.files").write(path, function(put)
    for i = 1, shape.rows do
      put(document(shape, class_of(shape, i), random) .. "\n")
    end
  end)
  local data = cleave.load(path, { format = "libsvm" })
  data = cleave.dataset(data:matrix():compress(), data:labels()) -- The zeros only gave the width.
  return cleave.normalize():fit(data):transform(data)
end

local CSV_COLUMNS = 50

--- Writes a header and rows of normal numbers.
---@param rows integer
---@param path string
function generate.csv(rows, path)
  local random, cells = native.random(1), {}
  require("cleave.files").write(path, function(put)
    for i = 0, rows do
      for j = 1, CSV_COLUMNS do
        cells[j] = i == 0 and "x" .. j or ("%.6g"):format(random:normal())
      end
      put(table.concat(cells, ",") .. "\n")
    end
  end)
end

local SHOPS, REGIONS, PRODUCTS = 1000, 12, 200
local PAYMENTS = { "card", "cash", "voucher", "on account" }

--- Writes a table of sales, with numbers, categories and gaps, and one of the shops that it refers to.
---@param rows integer
---@param sales string
---@param shops string
function generate.sales(rows, sales, shops)
  local random, files = native.random(1), require "cleave.files"
  files.write(sales, function(put)
    put "shop,product,payment,units,price,age,score,returned\n"
    for _ = 1, rows do
      put(
        ("%d,item %d,%s,%d,%.2f,%s,%.17g,%s\n"):format(
          random:integer(1, SHOPS),
          random:integer(1, PRODUCTS),
          PAYMENTS[random:integer(1, #PAYMENTS)],
          random:integer(1, 20),
          100 * random:uniform(),
          random:uniform() < 0.1 and "" or random:integer(18, 90),
          random:normal(),
          random:uniform() < 0.2 and "yes" or "no"
        )
      )
    end
  end)
  files.write(shops, function(put)
    put "shop,region\n"
    for shop = 1, SHOPS do
      put(("%d,region %d\n"):format(shop, random:integer(1, REGIONS)))
    end
  end)
end

return generate
