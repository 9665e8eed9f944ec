--- IDX files, as MNIST and Fashion-MNIST come in.
local array = require "cleave.data.formats.array"
local errors = require "cleave.errors"

local idx = { options = array.options }

local TYPES = {
  [0x08] = { "unsigned", 1 },
  [0x09] = { "signed", 1 },
  [0x0B] = { "signed", 2 },
  [0x0C] = { "signed", 4 },
  [0x0D] = { "float", 4 },
  [0x0E] = { "float", 8 },
}

---@param source cleave.Source
---@return cleave.ArrayHeader
local function read_header(source)
  local code, dimensions = source:peek(4):match "^\0\0(.)(.)"
  local item = code and TYPES[code:byte()]
  local size = item and 4 + 4 * dimensions:byte()
  if not item or #source:peek(size) < size then
    errors.raise("%s does not begin with an IDX header", source.name)
  end
  local shape = { string.unpack(">" .. ("I4"):rep(dimensions:byte()), source:peek(size), 5) }
  table.remove(shape) -- the position after the header
  source:skip(size)
  return { format = "IDX", shape = shape, kind = item[1], item_bytes = item[2], big_endian = true }
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
function idx.open(source, options)
  return array.open(source, options, read_header)
end

return idx
