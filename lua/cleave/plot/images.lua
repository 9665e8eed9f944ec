--- `cleave.plot.images`: rows, or the weights of units, as pictures.
local api = require "cleave.api"
local axis = require "cleave.plot.axis"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local matrix = require "cleave.data.matrix"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local native = require "cleave.native"
local palette = require "cleave.plot.palette"
local subject = require "cleave.plot.subject"
local tables = require "cleave.tables"
local text = require "cleave.text"

local MAX_VALUES = 1 << 21
local MISSING = { rgb = 0xF0E442, shade = 0 }

local IMAGES = figure.declare("images", {
  signature = "(data, options)",
  summary = "Draws the rows of a dataset or a matrix as pictures. Given a model, it draws its first layer's weights.",
  options = {
    {
      name = "shape",
      type = "table",
      help = "{ height, width }, or { height, width, 3 } for colour. By default a square.",
      check = function(shape)
        local valid = #shape == 2 or #shape == 3 and (shape[3] == 1 or shape[3] == 3)
        for i = 1, valid and 2 or 0 do
          valid = valid and math.type(shape[i]) == "integer" and shape[i] >= 1 and shape[i] <= MAX_VALUES
        end
        return not valid and "{ height, width } or { height, width, 3 }" or nil
      end,
    },
    {
      name = "count",
      type = "integer",
      min = 1,
      max = 400,
      default = 24,
      help = "Draw only the first so many.",
    },
    { name = "columns", type = "integer", min = 1, help = "How many go in a row." },
    {
      name = "mistakes",
      type = "userdata|table",
      help = "A fitted classifier. Draw only the rows that it gets wrong, each as label → prediction.",
    },
  },
  example = "cleave.plot.images(cleave.datasets.digits(), { count = 8 })",
})

---@alias cleave.ImageRows { x: cleave.Matrix, captions: string[]?, shape: integer[]? }

---@param model any
---@param data cleave.Dataset
---@return cleave.ImageRows
local function mistakes(model, data)
  measure.check_arguments(IMAGES.name .. "'s mistakes", model, data)
  if models.check_fitted(model).task == "regression" then
    errors.raise("%s: mistakes needs a classifier", IMAGES.name)
  end
  data = measure.labelled(model, data, IMAGES.name)
  local rows, captions = {}, {}
  for i, predicted in ipairs(model:predict(data)) do
    if predicted ~= data.y[i] then
      rows[#rows + 1], captions[#rows + 1] =
        i, ("%s → %s"):format(text.label(data.y[i]), text.label(predicted))
    end
  end
  if #rows == 0 then
    errors.raise("%s: the model gets every row right, so there is nothing to draw", IMAGES.name)
  end
  return { x = data.x:take(rows), captions = captions }
end

---@param given any
---@param options table
---@return cleave.ImageRows
local function rows_of(given, options)
  if options.mistakes then
    return mistakes(options.mistakes, given)
  elseif models.is_model(given) then
    local layer = subject.layers(IMAGES.name, given, 1)[1]
    local x = matrix.matrix(layer.weights)
    return {
      x = layer.window and x or x:t(),
      shape = layer.window or models.learner(given).options.input,
      captions = layer.names,
    }
  end
  api.check(IMAGES.name, { name = "the rows", type = "cleave.Dataset|cleave.Matrix|table" }, given)
  if native.typename(given) ~= "cleave.Dataset" then
    return { x = type(given) == "table" and matrix.matrix(given) or given }
  end
  local labels = given.y and type(given.y[1]) ~= "table" and tables.slice(given.y, 1, options.count)
  return { x = given.x, captions = labels and tables.map(labels, text.label) or nil }
end

---@param values integer In each row.
---@param shape? integer[]
---@return integer height
---@return integer width
---@return integer channels
local function checked_shape(values, shape)
  local side = math.floor(math.sqrt(values))
  local height, width, channels = table.unpack(shape or { side, side })
  channels = channels or 1
  if values == 0 or height * width * channels ~= values then
    errors.raise(
      "%s: a row has %d values, which do not make %s; give { shape = { height, width } }",
      IMAGES.name,
      values,
      shape and "an image of " .. table.concat(shape, " x ") or "a square"
    )
  elseif channels ~= 1 and channels ~= 3 then
    return height, width * channels, 1
  end
  return height, width, channels
end

--- The pixel at a position of a row. Signed values are blue above 0 and orange below; others are grey.
---@param low number
---@param high number
---@param channels integer
---@return fun(row: number[], at: integer): cleave.Pixel
local function painter(low, high, channels)
  local signed, largest, span = low < 0 and high > 0, math.max(-low, high), high > low and high - low or 1
  local positive, negative = palette.style(1).rgb, palette.style(2).rgb
  return function(row, at)
    local rgb, sum = 0, 0
    for i = at, at + channels - 1 do
      if not axis.shows(row[i]) then
        return MISSING
      end
      rgb, sum = rgb << 8 | math.floor(255 * ((row[i] - low) / span)), sum + (row[i] - low) / span
    end
    if channels == 1 and signed then
      rgb = palette.tint(row[at] > 0 and positive or negative, math.abs(row[at]) / largest)
    elseif channels == 1 then
      rgb = palette.tint(0, sum)
    end
    return { rgb = rgb, shade = sum / channels }
  end
end

---@param given any
---@param options? table
---@return cleave.Figure?
local function images(given, options)
  options = IMAGES:resolve(options)
  local source = rows_of(given, options)
  local count = math.min(options.count, source.x.rows)
  if count == 0 or count * source.x.cols > MAX_VALUES then
    errors.raise(
      "%s draws from 1 to %d values, not %d rows of %d",
      IMAGES.name,
      MAX_VALUES,
      count,
      source.x.cols
    )
  end
  local height, width, channels = checked_shape(source.x.cols, options.shape or source.shape)
  local rows, tiles = source.x:take(tables.range(count)):dense():totable(), {}
  local low, high = axis.extent(rows)
  local paint = painter(low, high, channels)
  for k, row in ipairs(rows) do
    local pixels = {}
    for i = 1, height do
      pixels[i] = {}
      for j = 1, width do
        pixels[i][j] = paint(row, ((i - 1) * width + j - 1) * channels + 1)
      end
    end
    tiles[k] = { pixels = pixels, caption = source.captions and source.captions[k] }
  end
  local title = count < source.x.rows and ("The first %d of %d"):format(count, source.x.rows) or nil
  local plot = {
    kind = "images",
    title = title,
    tiles = tiles,
    columns = options.columns,
    x = { label = "" },
    y = { label = "" },
  }
  return figure.show(plot, options)
end

return { images = images }
