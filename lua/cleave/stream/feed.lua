--- A stream's examples, dealt at random into *parts* that each fit in memory. However the file was
--- sorted, each part is a fair sample of it. The parts wait in a temporary file, as numbers.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- A part is a chain of *pieces*, each of which says where the one before it is. So the memory
--- holds only the last piece's place.
---@class cleave.Feed
---@field count integer Of parts.
---@field rows integer In all parts.
---@field file file*
---@field folder string For messages.
---@field size integer Of the file.
---@field ends integer[] Where each part's last piece is.
---@field dealt integer How many pieces there are.
---@field random any
---@field like table The fields that the examples of all parts share.
---@field bar cleave.ProgressBar
local Feed = {}
Feed.__index = Feed

local feed = {
  --- The size of a part.
  part_bytes = 16 << 20,
}

--- A batch is cut no finer than this, so that pieces stay large enough to read quickly.
local MAX_PIECES = 128

local NO_PIECE = -1
local PIECE_HEAD, MATRIX_HEAD = "<j", "<jjjjj"

--- Without the option `epochs`, a learner visits about this many rows, and each at least MIN_EPOCHS times.
local USUAL_VISITS, MIN_EPOCHS = 2e7, 3

---@generic T
---@param result T?
---@param detail? string
---@return T
function Feed:checked(result, detail)
  return result
    or errors.raise(
      "cannot keep the stream's rows in %s: %s; name another folder in TMPDIR",
      self.folder,
      detail
    )
end

--- The file loses its name at once, so the system removes it however the process ends.
---@param bytes number About how many there will be.
---@param seed integer
---@param bar cleave.ProgressBar
---@return cleave.Feed
function feed.new(bytes, seed, bar)
  local self = setmetatable({ rows = 0, size = 0, ends = {}, dealt = 0, bar = bar }, Feed)
  self.count, self.random = math.ceil(bytes / feed.part_bytes), native.random(seed)
  self.folder = os.getenv "TMPDIR" or "/tmp"
  local draft <close>, path = native.draft(self.folder .. "/.cleave")
  self:checked(draft, path)
  self.file = self:checked(io.open(path, "w+b"))
  return self
end

function Feed:__close()
  self.file:close()
end

--- Writes a matrix at the end of the file, or over one of the same shape. Gives its place.
---@param x cleave.Matrix
---@param place? integer
---@return integer
function Feed:put(x, place)
  local values, columns, starts = native.pack_matrix(x)
  columns, starts, place = columns or "", starts or "", place or self.size
  self:checked(self.file:seek("set", place))
  self:checked(
    self.file:write(MATRIX_HEAD:pack(x.rows, x.cols, #values, #columns, #starts), values, columns, starts)
  )
  self.size = math.max(self.size, self:checked(self.file:seek()))
  return place
end

---@param count integer
---@return string
function Feed:read(count)
  return count > 0 and self:checked(self.file:read(count)) or ""
end

--- The matrix at a place, or the next one.
---@param place? integer
---@return cleave.Matrix
function Feed:get(place)
  local INDEX_BYTES = 4
  self:checked(self.file:seek(place and "set" or "cur", place))
  local rows, cols, values, columns, starts = MATRIX_HEAD:unpack(self:read(MATRIX_HEAD:packsize()))
  local function tensor(bytes)
    return { bytes = self:read(bytes), offset = 0 }
  end
  if starts == 0 then
    return native.unpack_dense(rows, cols, tensor(values))
  end
  return native.unpack_sparse(
    rows,
    cols,
    columns // INDEX_BYTES,
    tensor(values),
    tensor(columns),
    tensor(starts)
  )
end

--- Deals a batch out. With one part, the rows keep their order.
---@param examples cleave.Examples
function Feed:add(examples)
  local rows = examples.x.rows
  local order = self.count > 1 and self.random:shuffle(tables.range(rows)) or tables.range(rows)
  local weights <close> = examples.weights or native.zeros(rows, 1) + 1
  local pieces = math.min(self.count, MAX_PIECES, rows)
  for k = 1, pieces do
    local part, taken =
      self.dealt % self.count + 1, tables.slice(order, (k - 1) * rows // pieces + 1, k * rows // pieces)
    self:checked(self.file:seek("set", self.size))
    self:checked(self.file:write(PIECE_HEAD:pack(self.ends[part] or NO_PIECE)))
    self.ends[part], self.size, self.dealt = self.size, self.size + PIECE_HEAD:packsize(), self.dealt + 1
    for _, whole in ipairs { examples.x, examples.y, weights } do
      local piece <close> = whole:take(taken)
      self:put(piece)
    end
  end
  self.rows, self.is_weighted = self.rows + rows, self.is_weighted or examples.weights ~= nil
end

---@param pieces cleave.Matrix[] Closed.
---@return cleave.Matrix
local function stacked(pieces)
  local whole = native.stack_rows(pieces)
  for _, piece in ipairs(pieces) do
    piece:close()
  end
  return whole
end

--- The examples of a part, without `data`.
---@param part integer
---@return cleave.Examples
function Feed:part(part)
  local places, place, xs, ys, weights = {}, self.ends[part], {}, {}, {}
  while place ~= NO_PIECE do
    places[#places + 1] = place + PIECE_HEAD:packsize()
    self:checked(self.file:seek("set", place))
    place = PIECE_HEAD:unpack(self:read(PIECE_HEAD:packsize()))
  end
  for k = 1, #places do
    xs[k] = self:get(places[#places + 1 - k])
    ys[k] = self:get()
    weights[k] = self:get()
  end
  return tables.merge(
    self.like,
    { x = stacked(xs), y = stacked(ys), weights = self.is_weighted and stacked(weights) or nil }
  )
end

--- How many epochs to run where a fit in memory would run `usual` by default.
---@param usual integer
---@return integer
function Feed:epochs(usual)
  return math.min(usual, math.max(MIN_EPOCHS, math.ceil(USUAL_VISITS / self.rows)))
end

--- One epoch: hands `visit` the parts in a random order, until the run stops or it returns false.
--- Gives whether all were visited to their end.
---@param run cleave.Run
---@param epoch integer
---@param visit fun(examples: cleave.Examples, part: integer, is_last: boolean): boolean?
---@return boolean
function Feed:each(run, epoch, visit)
  local ok, result = pcall(function()
    for k, part in ipairs(self.random:shuffle(tables.range(self.count))) do
      self.bar:show((k - 1) / self.count, ("epoch %d"):format(epoch))
      local examples = self:part(part)
      local go_on = visit(examples, part, k == self.count) ~= false
      examples.x:close()
      collectgarbage()
      if not go_on or run.stopped then
        return false
      end
    end
    return true
  end)
  if not ok and not errors.is_interrupt(result) then
    error(result, 0)
  end
  run.stopped = not ok and "interrupt" or run.stopped
  return ok and result
end

--- Reports a step of a learner's own, and stops the run if the user's callback says so or fails.
---@param run cleave.Run
---@param info table
function feed.report(run, info)
  local ok, go_on = pcall(run.report, info)
  if not (ok and go_on) then
    run.stopped = not ok and errors.is_interrupt(go_on) and "interrupt" or "callback"
    run.failure = not ok and { go_on } or nil
  end
end

--- Lets a family's own hook learn from one part, unheard, as a share of the run.
---@param run cleave.Run
---@param fields table Those that differ from the run's.
---@param learn fun(share: cleave.Run): table
---@return table report
function feed.share(run, fields, learn)
  local share = { deadline = run.deadline, watched = false }
  function share.report()
    return true
  end
  share = tables.merge(share, fields)
  local report = learn(share)
  run.stopped, run.failure = share.stopped, share.failure
  return report
end

return feed
