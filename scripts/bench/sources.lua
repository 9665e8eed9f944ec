--- The benchmark's data. A source is a function that writes its files once and then describes
--- them, or gives nil and what is absent.
local cleave = require "cleave"
local exchange = require "bench.exchange"
local generate = require "bench.generate"
local native = require "cleave.native"
local settings = require "bench.settings"
local tables = require "cleave.tables"

local sources = {}

---@alias bench.Source fun(): table?, string?

local count = 0

---@param make fun(path: string): table?, string?
---@return bench.Source
local function source(make)
  count = count + 1
  local path, made, absent = settings.scratch .. count, nil, nil
  return function()
    if not made and not absent then
      made, absent = make(path)
      collectgarbage()
    end
    return made, absent
  end
end

---@param path string
---@return boolean
function sources.exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

local FASHION = "/usr/share/datasets/fashion-mnist"

---@param part "train"|"test"
---@param rows integer
---@return bench.Source
function sources.fashion(part, rows)
  return source(function(path)
    if not sources.exists(FASHION) then
      return nil, "dataset-fashion-mnist is absent"
    end
    local train, test = cleave.datasets.fashion_mnist(FASHION)
    return exchange.write((part == "train" and train or test):head(settings.scaled(rows)), path)
  end)
end

--- A random share of the rows in their own order, since a file may be sorted by class.
---@param data cleave.Dataset
---@return cleave.Dataset
local function thinned(data)
  local rows = table.move(native.random(1):shuffle(tables.range(#data)), 1, settings.scaled(#data), 1, {})
  table.sort(rows)
  return data:take(rows)
end

--- A public file as it is.
---@param name string
---@return bench.Source
function sources.raw(name)
  return function()
    local file = settings.public_data and settings.public_data .. "/" .. name
    if not (file and sources.exists(file)) then
      return nil, name .. " is absent from CLEAVE_TEST_DATA"
    end
    return { path = file }
  end
end

--- Rows `first` to `last` of a public file, after a transform that is fitted to them.
---@param name string
---@param options? { first: integer?, last: integer?, transform: function? }
---@return bench.Source
function sources.public(name, options)
  options = options or {}
  return source(function(path)
    local file, absent = sources.raw(name)()
    if not file then
      return nil, absent
    end
    local data = cleave.load(file.path)
    data = data:take(table.move(tables.range(#data), options.first or 1, options.last or #data, 1, {}))
    if options.transform then
      data = options.transform():fit(data):transform(data)
    end
    return exchange.write(thinned(data), path)
  end)
end

---@param shape bench.Shape
---@param seed integer
---@return bench.Source
function sources.generated(shape, seed)
  shape = tables.merge(shape, { rows = math.max(settings.scaled(shape.rows), 3 * shape.classes) })
  return source(function(path)
    local data = shape.words and generate.documents(shape, seed, path)
      or (shape.noise and generate.wavy or generate.clouds)(shape, seed)
    return exchange.write(data, path)
  end)
end

---@param rows integer
---@return bench.Source
function sources.csv(rows)
  return source(function(path)
    generate.csv(settings.scaled(rows), path .. ".csv")
    return { path = path .. ".csv" }
  end)
end

---@param rows integer
---@return bench.Source
function sources.sales(rows)
  return source(function(path)
    generate.sales(settings.scaled(rows), path .. ".csv", path .. ".shops.csv")
    return { path = path .. ".csv", shops = path .. ".shops.csv" }
  end)
end

return sources
