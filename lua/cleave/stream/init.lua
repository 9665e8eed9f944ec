--- `cleave.stream`: a data file that is read a little at a time, as often as need be.
local api = require "cleave.api"
local concat = require("cleave.data.concat").concat
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local files = require "cleave.files"
local load = require "cleave.data.load"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

---@class cleave.Stream
---@field path string
---@field options cleave.LoadOptions
---@field rows integer In a chunk.
---@field span? { first: integer, last: integer } The LIBSVM indices that have been met.
---@field is_spanned? boolean Whether the whole file was searched for those.
---@field is_used? boolean
local Stream = {}

local META = { __name = "cleave.Stream", __index = Stream }

local stream = {}

--- The file is read in *batches* of this size, whatever the size of the user's chunks.
local BATCH_BYTES = 1 << 20

--- A column with more categories than this has new ones in every chunk, which cannot all be kept.
local MAX_SHARED_CATEGORIES = 10000

---@type cleave.Option
local ROWS =
  { name = "rows", type = "integer", min = 1, default = 10000, help = "How many rows a chunk has." }

local STREAM = api.declare {
  name = "cleave.stream",
  signature = "(path, options) -> stream",
  summary = "Stands for a file that may be larger than memory. `fit`, `score` and `evaluate` take it in place of a dataset.",
  options = tables.append({ ROWS }, api.declared["cleave.load"].options),
  example = [[
cleave.datasets.iris():save "iris.csv"
local flowers = cleave.stream "iris.csv"
print(cleave.linear_svm():fit(flowers):score(flowers))]],
}

--- False for a pipe.
---@param self cleave.Stream
---@return boolean
function stream.is_repeatable(self)
  return self.path ~= "-" and native.file_kind(self.path) ~= "stream"
end

--- LIBSVM rows with a column for each index that the stream has met.
---@param self cleave.Stream
---@param data cleave.Dataset
---@return cleave.Dataset
function stream.widened(self, data)
  local first, count = data.schema.first_index, data.schema.count
  if not first then
    return data
  end
  local span = self.span or { first = 1, last = 0 }
  span.first, span.last = math.min(span.first, first), math.max(span.last, first + count - 1)
  self.span = span
  local layout = tables.merge(data.schema, { first_index = span.first, count = span.last + 1 - span.first })
  return layout.count == count and data
    or dataset.derive(
      data,
      { x = native.shift_columns(data.x, first - span.first, layout.count), schema = layout }
    )
end

--- For a `for` loop: each batch, and the number of rows before it.
---@param self cleave.Stream
---@return fun(): cleave.Dataset?, integer
---@return nil
---@return nil
---@return cleave.Source
function stream.batches(self)
  if self.is_used and not stream.is_repeatable(self) then
    errors.raise("%s is a pipe, which was read already; save it to a file to read it again", self.path)
  end
  local read, source = load.open_parts(self.path, self.options)
  local before, ended = 0, false
  self.is_used = true
  local function next_batch()
    while not ended do
      local batch = read(BATCH_BYTES)
      before, ended = before + #batch, source:peek(1) == ""
      if #batch > 0 then
        return stream.widened(self, batch), before - #batch
      end
    end
    if before == 0 then
      errors.raise("%s has no rows of data", source.name)
    end
    return nil, before
  end
  return next_batch, nil, nil, source
end

--- Calls `work` on a batch. A row that its error names is renumbered as in the whole file.
---@param before integer
---@param rows? integer[] The batch's rows that it works on, if not all.
---@param work function
function stream.at_row(before, rows, work, ...)
  local ok, result = pcall(work, ...)
  if not ok and type(result) == "string" then
    error((result:gsub("%f[%w]row (%d+)", function(row)
      return "row " .. before + ((rows or {})[tonumber(row)] or tonumber(row))
    end, 1)), 0)
  elseif not ok then
    error(result, 0)
  end
end

--- Until the result is closed, notices that differ only in their numbers and texts are given once.
---@return table guard
---@nodiscard
function stream.notice_once()
  local given, tell = {}, errors.on_notice
  return errors.divert_notices(function(message)
    local kind = message:gsub("%d+", ""):gsub('(".-").*', "%1")
    if not given[kind] then
      given[kind] = true
      tell(message)
    end
  end)
end

--- Makes a function that gives each category the code that it had in the chunks before.
---@return fun(chunk: cleave.Dataset): cleave.Dataset
local function sharing_codes()
  local known, task = {}, nil
  return function(chunk)
    local layout = tables.merge(chunk.schema, { categories = tables.merge(chunk.schema.categories, known) })
    local aligned = schema.align(layout, chunk, { open_categories = true })
    for j, texts in pairs(aligned.schema.categories) do
      layout.categories[j] = texts == known[j] and texts or tables.merge(texts)
      known[j] = #texts <= MAX_SHARED_CATEGORIES and layout.categories[j] or nil
    end
    task = task or chunk.task
    return dataset.derive(aligned, { schema = layout, task = task })
  end
end

--- The width of a LIBSVM file is known only at its end.
---@param self cleave.Stream
local function find_span(self)
  if self.span and not self.is_spanned then
    local _ <close> = errors.divert_notices(function() end) -- the pass that follows gives them
    for batch in stream.batches(self) do
      batch.x:close()
    end
    self.is_spanned = true
  end
end

api.declare {
  name = "stream:chunks",
  signature = "() -> iterator",
  summary = "Reads the file from its start, and gives its rows in order, as datasets with the same columns.",
  example = [[
cleave.datasets.iris():save "iris.csv"
for chunk in cleave.stream("iris.csv", { rows = 100 }):chunks() do print(#chunk) end]],
}

---@return fun(): cleave.Dataset?
---@return nil
---@return nil
---@return cleave.Source
function Stream:chunks(...)
  errors.check_self(errors.is_stream(self), "stream", self)
  api.refuse_options("stream:chunks", ...)
  local next_batch, _, _, source = stream.batches(self)
  local share_codes, batch, taken = sharing_codes(), nil, 0
  local function next_rows(most)
    if not batch or taken == #batch then
      batch, taken = next_batch(), 0
      if batch and stream.is_repeatable(self) then
        find_span(self)
      end
      batch = batch and share_codes(stream.widened(self, batch))
    end
    local rows = {}
    for i = 1, batch and math.min(most, #batch - taken) or 0 do
      rows[i] = taken + i
    end
    taken = taken + #rows
    return batch and batch:take(rows)
  end
  local function next_chunk()
    local pieces, wanted = {}, self.rows
    repeat
      local piece = next_rows(wanted)
      pieces[#pieces + 1], wanted = piece, wanted - (piece and #piece or wanted)
    until wanted == 0
    if not pieces[2] then
      return pieces[1]
    end
    local whole = concat(pieces)
    local layout = tables.merge(pieces[#pieces].schema, { categories = whole.schema.categories })
    return share_codes(dataset.derive(whole, { schema = layout, source = pieces[1].source }))
  end
  return next_chunk, nil, nil, source
end

function META.__len()
  errors.raise "a stream does not know its length; add up #chunk over stream:chunks(), or use cleave.load"
end

---@param self cleave.Stream
---@return string
function META.__tostring(self)
  return ("stream of %s, in chunks of %d rows"):format(self.path, self.rows)
end

---@param path string
---@param options? table
---@return cleave.Stream
function stream.stream(path, options)
  api.check(STREAM.name, { name = "the path", type = "string" }, path)
  options = STREAM:resolve(options)
  local self = setmetatable({ path = files.expand(path), options = options, rows = options.rows }, META)
  options.rows = nil
  if stream.is_repeatable(self) then -- a wrong path or format is reported at once
    local _ <close> = errors.divert_notices(function() end)
    local _, _ <close> = load.open_parts(self.path, options)
  end
  return self
end

return stream
