--- NumPy's npy files of plain numbers. The header is matched as text and never evaluated.
local array = require "cleave.data.formats.array"
local errors = require "cleave.errors"

local npy = { options = array.options }

local MAX_HEADER_BYTES = 10000
local MAX_CODE_POINT = 0x10FFFF
local KINDS = { b = "unsigned", u = "unsigned", i = "signed", f = "float" }

---@param source cleave.Source
---@return string
local function header_text(source)
  local start = source:peek(12)
  local version = #start == 12 and start:match "^\147NUMPY([\1-\3])"
  if not version then
    errors.raise("%s does not begin with an npy header of version 1, 2 or 3", source.name)
  end
  local length, first = string.unpack(version == "\1" and "<I2" or "<I4", start, 9)
  if length > MAX_HEADER_BYTES then
    errors.raise("%s: its header is longer than the limit of %d bytes", source.name, MAX_HEADER_BYTES)
  end
  local text = source:peek(first - 1 + length):sub(first)
  source:skip(first - 1 + length)
  return text
end

--- Reads NumPy's texts of one length: bytes or UTF-32, padded with zeros.
---@param order string
---@param kind string
---@param length integer
---@return fun(source: cleave.Source, count: integer): string[]
local function text_reader(order, kind, length)
  local size = kind == "U" and 4 * length or length
  local unit = order == ">" and ">I4" or "<I4"
  return function(source, count)
    local texts, decoded = {}, {}
    for i = 1, count do
      local bytes = source:peek(size)
      if #bytes < size then
        errors.raise("%s is cut short: the header promises more labels than follow", source.name)
      end
      source:skip(size)
      decoded[bytes] = decoded[bytes]
        or (kind == "S" and bytes or bytes:gsub("....", function(character)
          return utf8.char(math.min(string.unpack(unit, character), MAX_CODE_POINT))
        end)):match "^[^\0]*"
      texts[i] = decoded[bytes]
    end
    return texts
  end
end

---@param source cleave.Source
---@return cleave.ArrayHeader
function npy.read_header(source)
  local text = header_text(source):gsub('"', "'"):gsub("%s", "")
  local sides, fortran = text:match "'shape':%(([%d,L]*)%)", text:match "'fortran_order':([TF])"
  local order, kind, bytes = text:match "'descr':'([<>|=])([buif])([1248])'"
  local text_order, text_kind, length = text:match "'descr':'([<>|])([US])([1-9]%d?%d?%d?)'"
  if not (sides and fortran) then
    errors.raise("%s: its npy header is damaged; get a new copy", source.name)
  elseif not (order or length and sides:find "^[%dL]*,?$") or (kind == "f" and bytes == "1") then
    errors.raise("%s holds text, objects or records; save plain numbers, as with astype(float)", source.name)
  end
  local shape = {}
  for side in sides:gmatch "%d+" do
    shape[#shape + 1] = tonumber(side)
  end
  return {
    format = "npy",
    shape = shape,
    kind = KINDS[kind],
    item_bytes = tonumber(bytes),
    big_endian = order == ">",
    by_column = fortran == "T",
    last_is_target = #shape == 2,
    read_texts = length and text_reader(text_order, text_kind, tonumber(length) --[[@as integer]]),
  }
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
function npy.open(source, options)
  return array.open(source, options, npy.read_header)
end

return npy
