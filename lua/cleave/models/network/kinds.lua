--- The built-in layers and their options. src/models/network/layers has the mathematics of each.
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local MAX_UNITS = 1 << 24

---@param name string
---@param help string
---@param default? integer Without one, the option is required.
---@return cleave.Option
local function count(name, help, default)
  return {
    name = name,
    type = "integer",
    min = 1,
    max = MAX_UNITS,
    default = default,
    required = not default,
    help = help,
  }
end

---@param default string
---@return cleave.Option
local function activation(default)
  return {
    name = "activation",
    choices = function()
      return registry.names "activation"
    end,
    default = default,
    help = "The function applied to each output.",
  }
end

local RATE = {
  name = "rate",
  type = "number",
  min = 0,
  default = 1,
  help = "Multiplies the learning rate here; 0 freezes the layer.",
}
local INIT = {
  name = "init",
  choices = { "glorot", "he", "unit", "normal", "zeros" },
  help = "How start values are drawn; by default as in the network.",
}
local PARAMETRIZATION = {
  name = "parametrization",
  choices = { "standard", "ntk" },
  default = "standard",
  help = '"ntk" learns the W of xW / √inputs + b, so that one rate suits layers of any width.',
}

---@param columns table
---@return string?
local function must_be_columns(columns)
  if columns == "continuous" then
    return nil
  end
  local valid, listed = true, 0
  for _, column in pairs(columns) do
    listed = listed + 1
    local position = type(column) == "number" and math.tointeger(column) or 0
    valid = valid
      and columns[listed] ~= nil
      and (type(column) == "string" or position >= 1 and position < 1 << 31)
  end
  return not (valid and listed > 0) and "a list of names or positions of columns" or nil
end

---@class cleave.LayerKind
---@field summary string
---@field options cleave.Option[]
---@field sample string Options for the example in help.

---@type table<string, cleave.LayerKind>
local kinds = {
  dense = {
    summary = "A layer whose units each weigh all of its inputs.",
    options = { count("units", "The number of outputs."), activation "relu", INIT, PARAMETRIZATION, RATE },
    sample = "units = 16",
  },
  conv = {
    summary = "A layer that slides small filters over an image, and gives a channel for each filter.",
    options = {
      count("filters", "The number of filters."),
      count("size", "The side of a filter, in pixels.", 3),
      count("stride", "How many pixels a filter moves at a time.", 1),
      {
        name = "padding",
        choices = { "same", "valid" },
        default = "same",
        help = '"same" surrounds the image with zeros; "valid" keeps filters inside it.',
      },
      activation "relu",
      INIT,
      PARAMETRIZATION,
      RATE,
    },
    sample = "filters = 4, size = 3",
  },
  pool = {
    summary = "A layer that shrinks an image to one value for each window and channel.",
    options = {
      count("size", "The side of a window, in pixels.", 2),
      tables.merge(count("stride", "How far a window moves; by default its size."), { required = false }),
      { name = "kind", choices = { "max", "average" }, default = "max", help = "What to take of a window." },
    },
    sample = "size = 2",
  },
  dropout = {
    summary = "A layer that sets random values to 0 in training, so that no unit is relied on too much.",
    options = {
      {
        name = "p",
        type = "number",
        min = 0,
        below = 1,
        default = 0.5,
        help = "The chance of dropping each value.",
      },
    },
    sample = "p = 0.2",
  },
  batch_norm = {
    summary = "A layer that standardises each channel over the batch, then scales and shifts it by learned amounts.",
    options = { activation "identity", RATE },
    sample = "",
  },
  rbf = {
    summary = "A layer of Gaussian bumps, which learns their centres and widths.",
    options = {
      count("units", "The number of bumps. Their centres start at random training rows."),
      {
        name = "width",
        type = "number",
        above = 0,
        help = "Their first width; by default it follows the spacing of the centres.",
      },
      RATE,
    },
    sample = "units = 16",
  },
  embed = {
    summary = "A layer that passes its inputs on, and joins to them learned periodic features of each number.",
    options = {
      {
        name = "columns",
        type = "table",
        choices = { "continuous" },
        check = must_be_columns,
        help = 'The inputs that get features, by name or position; by default all. "continuous" leaves out '
          .. "the data's columns of 0 and 1.",
      },
      count("units", "The features of each number.", 3),
      count("frequencies", "The cosines that are mixed into them.", 16),
      {
        name = "sigma",
        type = "number",
        above = 0,
        default = 0.1,
        help = "The spread of the first frequencies, in cycles for a unit of input.",
      },
      RATE,
    },
    sample = "columns = { 20, 21 }",
  },
  scale = {
    summary = "A layer that multiplies each input by a learned factor, which starts at 1.",
    options = { RATE },
    sample = "",
  },
}

return kinds
