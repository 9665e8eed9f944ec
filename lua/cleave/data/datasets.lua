--- `cleave.datasets`: sets that come with cleave, Fashion-MNIST, and generated ones.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

local datasets = setmetatable({}, {
  __tostring = function(self)
    return "cleave.datasets: " .. table.concat(tables.sorted_keys(self), ", ")
  end,
})

api.declare {
  name = "cleave.datasets",
  summary = "Ready-made data: iris, digits, diabetes, fashion_mnist, xor, moons, circles, spirals and blobs.",
}

local BUNDLED_FOLDER = debug.getinfo(1, "S").source:match "^@(.*)datasets%.lua$" .. "bundled/"
local DEBIAN_FASHION_MNIST = "/usr/share/datasets/fashion-mnist"

--- A bundled file's layout is known, so it skips the detection that `cleave.load` would pay for.
---@param name string
---@param text_labels? boolean
---@return cleave.Dataset
local function read_bundled(name, text_labels)
  local source <close> = native.open_source(BUNDLED_FOLDER .. name .. ".csv")
  local dialect = { separator = ",", quote = true }
  local names = { table.unpack(source:records(1, dialect, 1)[1]) }
  dialect.width = #names
  source:line()
  local plan = {}
  for position = 1, #names do
    plan[position] = { from = position, to = position % #names, text = text_labels and position == #names }
  end
  local rows <close> = source:table(math.maxinteger, dialect)
  rows:allocate(#names - 1)
  local classes = rows:read(plan, {})[#plan].categories
  local y, x = rows:side(0), rows:finish()
  local target = table.remove(names)
  return dataset.new {
    x = x,
    y = tables.map(y, function(label)
      return classes and classes[label] or math.tointeger(label)
    end),
    schema = { count = #names, names = names, categories = {}, kinds = {} },
    target = target,
  }
end

---@param name string
---@param summary string
---@param text_labels? boolean
local function bundle(name, summary, text_labels)
  api.declare {
    name = "cleave.datasets." .. name,
    signature = "() -> dataset",
    summary = summary,
    example = ("print(cleave.datasets.%s())"):format(name),
  }
  datasets[name] = function(...)
    api.refuse_options("cleave.datasets." .. name, ...)
    return read_bundled(name, text_labels)
  end
end

bundle("iris", "Fisher's 150 irises: 4 measurements and 3 species.", true)
bundle("digits", "1,797 handwritten digits of 8 x 8 pixels, each from 0 to 16.")
bundle("diabetes", "442 patients: 10 unscaled measurements, and the disease's progression a year later.")

api.declare {
  name = "cleave.datasets.fashion_mnist",
  signature = "([folder]) -> train, test",
  summary = "Fashion-MNIST with pixels in [0, 1], from a folder of its IDX files or Debian's dataset-fashion-mnist.",
}

---@param path string
---@return boolean
local function is_readable(path)
  local file <close> = io.open(path)
  return file ~= nil
end

---@param folder string
---@param name string
---@return string
local function find_idx(folder, name)
  local plain = ("%s/%s"):format(folder, name)
  local path = is_readable(plain) and plain or plain .. ".gz"
  if not is_readable(path) then
    errors.raise(
      "cannot open %s; install Debian's dataset-fashion-mnist, or pass the folder of the four IDX files",
      path
    )
  end
  return path
end

---@param folder? string
---@return cleave.Dataset train
---@return cleave.Dataset test
function datasets.fashion_mnist(folder)
  folder = api.check(
    "cleave.datasets.fashion_mnist",
    { name = "the folder", type = "string" },
    folder or DEBIAN_FASHION_MNIST
  )
  local function read(part)
    local images = find_idx(folder, part .. "-images-idx3-ubyte")
    local labels = find_idx(folder, part .. "-labels-idx1-ubyte")
    return require("cleave.data.formats").read("idx", images, { labels = labels, divisor = 255 })
  end
  return read "train", read "t10k"
end

api.declare {
  name = "cleave.datasets.xor",
  signature = "() -> dataset",
  summary = "The four rows of exclusive or, in 0 and 1.",
  example = "print(cleave.datasets.xor())",
}

---@return cleave.Dataset
function datasets.xor()
  return dataset.dataset({ { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } }, { 0, 1, 1, 0 })
end

--- Gives the noiseless point of a class (from 0) at a share of the way through that class's rows.
---@alias cleave.Shape fun(class: integer, share: number): number[]

--- The classes take turns, so any head of the rows is balanced.
---@param options table
---@param classes integer
---@param shape cleave.Shape
---@return cleave.Dataset
local function scatter(options, classes, shape)
  local random = native.random(options.seed)
  local x, y = require("cleave.data.matrix").matrix(options.rows, #shape(0, 0)), {}
  local turns = (options.rows + classes - 1) // classes
  for i = 1, options.rows do
    y[i] = (i - 1) % classes
    for j, value in ipairs(shape(y[i], ((i - 1) // classes + 0.5) / turns)) do
      x:set(i, j, value + options.noise * random:normal())
    end
  end
  return dataset.view(x, y)
end

---@param name string
---@param fields { summary: string, noise: number, options: cleave.Option[]? }
---@param generate fun(options: table): cleave.Dataset
local function generator(name, fields, generate)
  local declaration = api.declare {
    name = "cleave.datasets." .. name,
    signature = "{ options } -> dataset",
    summary = fields.summary,
    options = {
      { name = "rows", type = "integer", min = 1, max = 100000000, default = 200, help = "How many rows." },
      {
        name = "noise",
        type = "number",
        min = 0,
        default = fields.noise,
        help = "The standard deviation of the normal noise in each feature.",
      },
      api.seed,
      table.unpack(fields.options or {}),
    },
    example = ("print(cleave.datasets.%s { rows = 100, seed = 2 })"):format(name),
  }
  datasets[name] = function(options)
    return generate(declaration:resolve(options))
  end
end

generator(
  "moons",
  { summary = "Two interleaved half circles, labelled 0 and 1.", noise = 0.1 },
  function(options)
    return scatter(options, 2, function(class, share)
      local across, up = math.cos(math.pi * share), math.sin(math.pi * share)
      return class == 0 and { across, up } or { 1 - across, 0.5 - up }
    end)
  end
)

generator("circles", {
  summary = "A ring labelled 1 inside a ring of radius 1 labelled 0.",
  noise = 0.05,
  options = {
    {
      name = "factor",
      type = "number",
      min = 0,
      below = 1,
      default = 0.5,
      help = "The inner ring's radius.",
    },
  },
}, function(options)
  return scatter(options, 2, function(class, share)
    local radius = class == 0 and 1 or options.factor
    return { radius * math.cos(2 * math.pi * share), radius * math.sin(2 * math.pi * share) }
  end)
end)

--- The arms start this far from the centre, so that they do not meet there.
local SPIRAL_START = 0.15

generator("spirals", {
  summary = "Arms that wind out from the centre to a radius of 1, labelled from 0.",
  noise = 0.02,
  options = {
    { name = "classes", type = "integer", min = 2, max = 10000, default = 2, help = "How many arms." },
    {
      name = "turns",
      type = "number",
      min = 0,
      max = 1000,
      default = 1.5,
      help = "How often each goes round.",
    },
  },
}, function(options)
  return scatter(options, options.classes, function(class, share)
    local radius = SPIRAL_START + (1 - SPIRAL_START) * share
    local angle = 2 * math.pi * (options.turns * share + class / options.classes)
    return { radius * math.cos(angle), radius * math.sin(angle) }
  end)
end)

--- Neighbouring centres are this far apart, so that with the default noise the classes are separable.
local BLOB_SPACING = 10

generator("blobs", {
  summary = "Round clouds, labelled from 0, whose centres lie 10 apart on a ring in the first two features.",
  noise = 1,
  options = {
    { name = "classes", type = "integer", min = 2, max = 10000, default = 3, help = "How many clouds." },
    { name = "features", type = "integer", min = 2, max = 1000000, default = 2, help = "How many features." },
  },
}, function(options)
  local step = 2 * math.pi / options.classes
  local radius = BLOB_SPACING / 2 / math.sin(step / 2)
  return scatter(options, options.classes, function(class)
    local centre = { radius * math.cos(step * (class + 0.25)), radius * math.sin(step * (class + 0.25)) }
    for j = 3, options.features do
      centre[j] = 0
    end
    return centre
  end)
end)

return { datasets = datasets }
