--- `cleave.plot.network`: units as discs, and the weights between them as lines.
local axis = require "cleave.plot.axis"
local bars = require "cleave.plot.bars"
local errors = require "cleave.errors"
local figure = require "cleave.plot.figure"
local models = require "cleave.model"
local palette = require "cleave.plot.palette"
local subject = require "cleave.plot.subject"
local tables = require "cleave.tables"
local text = require "cleave.text"

local MAX_UNITS = 10
--- With more units than this in a layer, the discs are too small for numbers.
local MAX_NUMBERED_UNITS = 6
local MAX_NUMBERED_WEIGHTS = 9
local WIDTHS, WIDEST = 6, 3.6
local NAME_GAP, NAME_ROOM = 0.1, 0.26
local MAX_NAME = 16

local NETWORK = figure.declare("network", {
  signature = "(net, options)",
  summary = "Draws a network's or a neuron's units with their thresholds, and its weights as lines.",
  example = "cleave.plot.network(cleave.bp { hidden = { 2 } }:fit(cleave.datasets.xor()))",
})

--- The names of the inputs and of the outputs, where the model knows them.
---@param net any
---@param outputs integer
---@return string[], string[]
local function end_names(net, outputs)
  local learner = models.is_model(net) and models.learner(net) or {}
  local layout, classes = learner.schema or {}, learner.classes or {}
  return layout.names or {}, #classes == outputs and tables.map(classes, text.label) or {}
end

--- From 0 to 1: the height of a unit among those of its layer that are shown.
---@param unit integer
---@param count integer
---@param tallest integer
---@return number
local function height(unit, count, tallest)
  return 0.5 + ((math.min(count, MAX_UNITS) + 1) / 2 - unit) / tallest
end

---@param kind string
---@param align? string
---@return cleave.Series
local function texts(kind, align)
  return { kind = kind, x = {}, y = {}, texts = {}, align = align, style = tables.merge(palette.guides.solid) }
end

---@param series cleave.Series
---@param x number
---@param y number
---@param label string
local function add_text(series, x, y, label)
  local i = #series.x + 1
  series.x[i], series.y[i], series.texts[i] = x, y, text.truncate(text.visible(label), MAX_NAME)
end

--- A line for each sign and width, from thin to thick, and a series of the weights' values.
---@param layers cleave.WeightLayer[]
---@param tallest integer
---@return cleave.Series[]
local function connections(layers, tallest)
  local series, numbers = {}, texts "labels"
  for k = 1, 2 * WIDTHS do
    local level, sign = (k + 1) // 2, 2 - k % 2
    local ink = palette.style(sign)
    local style = {
      rgb = palette.tint(ink.rgb, 0.2 + 0.8 * level / WIDTHS),
      ansi = ink.ansi,
      dash = 1,
      width = WIDEST * level / WIDTHS,
    }
    series[k] = { kind = "line", x = {}, y = {}, style = style }
  end
  series[2 * WIDTHS - 1].name, series[2 * WIDTHS].name = "positive weight", "negative weight"
  for l, layer in ipairs(layers) do
    local inputs, units = #layer.weights, #layer.thresholds
    local low, high = axis.extent(layer.weights)
    for i = 1, math.min(inputs, MAX_UNITS) do
      for j = 1, math.min(units, MAX_UNITS) do
        local weight, from, to = layer.weights[i][j], height(i, inputs, tallest), height(j, units, tallest)
        local line =
          series[2 * math.ceil(WIDTHS * (math.abs(weight) / math.max(-low, high))) - (weight > 0 and 1 or 0)]
        if line then
          bars.add(line, (l - 1) / #layers, from, l / #layers, to)
        end
        if inputs * units <= MAX_NUMBERED_WEIGHTS then
          local along = units > inputs and 0.7 or units == 1 and 0.5 or 0.3
          add_text(numbers, (l - 1 + along) / #layers, from + along * (to - from), axis.format(weight, 2))
        end
      end
    end
  end
  numbers.boxed, series[#series + 1] = true, numbers
  return series
end

---@param net any
---@param options? table
---@return cleave.Figure?
local function network(net, options)
  options = NETWORK:resolve(options)
  local layers = subject.layers(NETWORK.name, net)
  local sizes = { #layers[1].weights }
  for l, layer in ipairs(layers) do
    sizes[l + 1] = not layer.window and #layer.thresholds
      or errors.raise(
        "%s draws fully connected layers; for filters try cleave.plot.images(net)",
        NETWORK.name
      )
  end
  local tallest = math.max(2, math.min(MAX_UNITS, math.max(table.unpack(sizes))))
  local numbered = tallest <= MAX_NUMBERED_UNITS
  local discs, captions, left, right =
    texts "discs", texts "labels", texts("labels", "right"), texts("labels", "left")
  local inputs, outputs = end_names(net, sizes[#sizes])
  discs.style.width = numbered and 1 or 0.5
  for l, size in ipairs(sizes) do
    for unit = 1, math.min(size, MAX_UNITS) do
      local y = height(unit, size, tallest)
      add_text(
        discs,
        (l - 1) / #layers,
        y,
        numbered and l > 1 and axis.format(layers[l - 1].thresholds[unit], 2) or ""
      )
      if l == 1 then
        add_text(left, -NAME_GAP * 0.7, y, inputs[unit] or ("x" .. unit))
      elseif l == #sizes then
        add_text(right, 1 + NAME_GAP * 0.7, y, outputs[unit] or size == 1 and "y" or "y" .. unit)
      end
    end
    local count = text.count(size, l == 1 and "input" or l == #sizes and "output" or "unit")
    add_text(
      captions,
      (l - 1) / #layers,
      -0.05,
      size > MAX_UNITS and ("%d of %s"):format(MAX_UNITS, count) or count
    )
  end
  return figure.show({
    kind = "chart",
    bare = true,
    x = axis.new({ { -NAME_ROOM, 1 + NAME_ROOM } }, { label = "", margin = 0 }),
    y = axis.new({ { -0.1, 1.02 } }, { label = "", margin = 0 }),
    series = tables.append(connections(layers, tallest), { discs, captions, left, right }),
  }, options)
end

return { network = network }
