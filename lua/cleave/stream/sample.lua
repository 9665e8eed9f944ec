--- A uniform sample of rows that come a batch at a time. Each row is kept with one chance, which
--- halves whenever the sample outgrows its memory.
local categories = require "cleave.data.categories"
local concat = require("cleave.data.concat").concat
local dataset = require "cleave.data.dataset"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.RowSample
---@field chance number 1 while it holds every row.
---@field limit integer In bytes.
---@field bytes integer
---@field pieces cleave.Dataset[]
---@field random any
local Sample = {}
Sample.__index = Sample

local sample = {}

--- Beside its features a row has a label, a class number and a weight, and a text has its place in Lua.
local ROW_BYTES, TEXT_BYTES = 32, 80

local MAX_PIECES = 256

--- About how much memory the rows take.
---@param data cleave.Dataset
---@return integer
function sample.bytes_of(data)
  local values, columns = native.pack_matrix(data.x)
  local bytes = #values + #(columns or "") + ROW_BYTES * #data
  for _, texts in pairs(data.schema.categories or {}) do
    for _, text in ipairs(texts) do
      bytes = bytes + #text + TEXT_BYTES
    end
  end
  return bytes
end

---@param limit integer
---@return cleave.RowSample
function sample.new(limit)
  return setmetatable(
    { chance = 1, limit = limit, bytes = 0, pieces = {}, random = native.random(1) },
    Sample
  )
end

--- Keeps each row with this chance. The gaps between kept rows are geometric.
---@param data cleave.Dataset
---@param chance number
function Sample:draw(data, chance)
  local rows, row, count, scale = {}, 0, #data, 1 / math.log(1 - chance)
  while row < count do
    row = row + 1 + math.floor(scale * math.log(self.random:uniform()))
    rows[#rows + 1] = row <= count and row or nil
  end
  if rows[1] then
    local piece = concat { categories.narrow(data:take(rows)) } -- with lists of its own, which free the batch's
    self.pieces[#self.pieces + 1], self.bytes = piece, self.bytes + sample.bytes_of(piece)
  end
end

---@param batch cleave.Dataset
function Sample:add(batch)
  self.first = self.first
    or { schema = tables.merge(batch.schema, { categories = {} }), source = batch.source }
  self:draw(batch, self.chance)
  while self.bytes > self.limit and (self.pieces[2] or #self.pieces[1] > 1) do
    local pieces = self.pieces
    self.pieces, self.bytes, self.chance = {}, 0, self.chance / 2
    for _, piece in ipairs(pieces) do
      self:draw(piece, 1 / 2)
      piece.x:close()
    end
  end
  if #self.pieces > MAX_PIECES then
    self.pieces = { concat(self.pieces) }
  end
end

--- The rows that were kept, in their order.
---@return cleave.Dataset
function Sample:rows()
  local all = concat(self.pieces)
  local count, first_index = all.schema.count, all.schema.first_index
  local found = { categories = all.schema.categories, count = count, first_index = first_index }
  self.pieces = { all }
  return dataset.derive(all, { schema = tables.merge(self.first.schema, found), source = self.first.source })
end

return sample
