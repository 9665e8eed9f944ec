--- The safetensors layout: the length of a JSON header, the header, then the tensors' bytes.
--- The last tensor is a CRC-32 of all that comes before it.
local errors = require "cleave.errors"
local native = require "cleave.native"

---@class cleave.Tensor
---@field dtype "F64"|"I64"|"U32"|"U8"
---@field shape integer[]
---@field name? string
---@field bytes string Holds the tensor, and maybe more.
---@field offset? integer Where in `bytes` it starts, from 0.

local container = { MAX_HEADER = 64 << 20 }

local VERSION = 2
local LENGTH_BYTES, CHECKSUM_BYTES = 8, 4
local ITEM_BYTES = { F64 = 8, I64 = 8, U32 = 4, U8 = 1 }

--- Whether the start of a file looks like this layout.
---@param text string
---@return boolean
function container.recognises(text)
  return text:sub(LENGTH_BYTES + 1, LENGTH_BYTES + 1) == "{"
end

--- Wide items go first, so that every tensor is aligned.
---@param tensors cleave.Tensor[]
---@return cleave.Tensor[]
local function in_file_order(tensors)
  local ordered = {}
  for _, width in ipairs { 8, 4, 1 } do
    for _, tensor in ipairs(tensors) do
      ordered[#ordered + 1] = ITEM_BYTES[tensor.dtype] == width and tensor or nil
    end
  end
  return ordered
end

---@param content table What JSON can hold.
---@param tensors cleave.Tensor[]
---@return string[] pieces The file, in order.
function container.pack(content, tensors)
  local metadata = { format = "cleave", version = tostring(VERSION), content = native.to_json(content) }
  local header, pieces, offset = { __metadata__ = metadata }, { "" }, 0
  for _, tensor in ipairs(in_file_order(tensors)) do
    local stop = offset + #tensor.bytes
    header[tensor.name] = { dtype = tensor.dtype, shape = tensor.shape, data_offsets = { offset, stop } }
    pieces[#pieces + 1], offset = tensor.bytes, stop
  end
  header.checksum = { dtype = "U32", shape = { 1 }, data_offsets = { offset, offset + CHECKSUM_BYTES } }
  local json = native.to_json(header)
  json = json .. (" "):rep(-#json % 8)
  if #json > container.MAX_HEADER then
    errors.raise(
      "cannot save: the header would pass %d bytes; keep large data in matrices",
      container.MAX_HEADER
    )
  end
  pieces[1] = string.pack("<s8", json)
  local checksum = 0
  for _, piece in ipairs(pieces) do
    checksum = native.crc32(checksum, piece, #piece)
  end
  pieces[#pieces + 1] = string.pack("<I4", checksum)
  return pieces
end

---@param text string
---@return table header
---@return integer start Of the tensors, from 0.
local function read_header(text)
  local length = string.unpack("<I8", text)
  if length < 0 or length > container.MAX_HEADER then
    errors.raise("it claims a header of more than the limit of %d bytes", container.MAX_HEADER)
  elseif LENGTH_BYTES + length > #text then
    errors.raise("it is truncated: it ends after %d bytes, inside its header", #text)
  end
  return native.from_json(text:sub(LENGTH_BYTES + 1, LENGTH_BYTES + length)), LENGTH_BYTES + length
end

---@param metadata any
local function check_version(metadata)
  if type(metadata) ~= "table" or metadata.format ~= "cleave" then
    errors.raise "it has the safetensors layout, but holds no cleave model"
  end
  local version = type(metadata.version) == "string" and tonumber(metadata.version, 10)
  if version and version > VERSION then
    errors.raise(
      "it has format version %d, which is newer than this cleave's %d; upgrade cleave",
      version,
      VERSION
    )
  elseif not version or version < 1 or type(metadata.content) ~= "string" then
    errors.raise "it is damaged: its header lacks the version or the content"
  end
end

---@param value any
---@return boolean
local function is_size(value)
  return math.type(value) == "integer" and value >= 0 and value < 1 << 53
end

---@param name string
---@param entry any
---@return integer start
---@return integer stop
local function extent(name, entry)
  entry = type(entry) == "table" and entry or {}
  local shape, offsets, bytes = entry.shape, entry.data_offsets, ITEM_BYTES[entry.dtype]
  local valid = bytes and type(shape) == "table" and type(offsets) == "table"
  for _, side in ipairs(valid and shape or {}) do
    valid = valid and is_size(side)
    bytes = valid and (bytes + 0.0) * side -- as a float, which cannot wrap
  end
  if not (valid and is_size(offsets[1]) and is_size(offsets[2]) and offsets[2] - offsets[1] == bytes) then
    errors.raise("it is damaged: the type, shape and size of tensor %s disagree", errors.show(name))
  end
  return offsets[1], offsets[2]
end

--- Checks that the tensors follow each other without gaps or overlaps.
---@param entries table<string, table>
---@return integer bytes
local function total_size(entries)
  local stop_of, size = {}, 0
  for name, entry in pairs(entries) do
    local start, stop = extent(name, entry)
    stop_of[start] = stop > start and stop or stop_of[start]
    size = size + stop - start
  end
  local reached = 0
  while stop_of[reached] do
    reached = stop_of[reached]
  end
  if reached ~= size then
    errors.raise "it is damaged: its tensors overlap or leave a gap"
  end
  return size
end

--- Raises the reason if the file is not whole.
---@param text string
---@return table content
---@return table<string, cleave.Tensor> tensors
function container.unpack(text)
  local tensors, start = read_header(text)
  local metadata = tensors.__metadata__
  check_version(metadata)
  tensors.__metadata__ = nil
  local size = start + total_size(tensors)
  if #text < size then
    errors.raise("it is truncated: it has %d of its %d bytes", #text, size)
  elseif #text > size then
    errors.raise("it is damaged: %d stray bytes follow its end", #text - size)
  elseif native.crc32(0, text, size - CHECKSUM_BYTES) ~= string.unpack("<I4", text, -CHECKSUM_BYTES) then
    errors.raise "its checksum does not match: it was altered or damaged after it was saved"
  end
  for _, tensor in pairs(tensors) do
    tensor.bytes, tensor.offset = text, start + tensor.data_offsets[1]
  end
  return native.from_json(metadata.content), tensors
end

return container
