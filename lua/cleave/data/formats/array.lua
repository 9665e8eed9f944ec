--- What IDX and npy files share: the first dimension counts rows, and the others are flattened.
local columns = require "cleave.data.formats.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.ArrayHeader
---@field format string
---@field shape number[]
---@field kind "unsigned"|"signed"|"float"
---@field item_bytes integer
---@field big_endian boolean
---@field by_column? boolean Whether the first index varies fastest, as in Fortran.
---@field last_is_target? boolean
---@field read_texts? fun(source: cleave.Source, count: integer): string[] For a list of texts.

---@alias cleave.ReadArrayHeader fun(source: cleave.Source): cleave.ArrayHeader

local array = { options = { "drop", "labels" } }

--- The header with its `rows` and `cols`, once they are known to be within bounds.
---@param source cleave.Source
---@param header cleave.ArrayHeader
---@param in_batches? boolean
---@return table
local function checked_layout(source, header, in_batches)
  local rows, cols = header.shape[1] or 0, 1.0
  for dimension = 2, #header.shape do
    cols = cols * header.shape[dimension]
  end
  local shape = table.concat(header.shape, " x ")
  if rows == 0 or cols == 0 or cols ~= cols then
    errors.raise("%s has no rows of data: its shape is (%s)", source.name, shape)
  elseif cols > native.max_table_columns then
    errors.raise(
      "%s: its header claims %s numbers, past the limit of %d columns",
      source.name,
      shape,
      native.max_table_columns
    )
  elseif
    rows * cols * (header.item_bytes or 1) > (in_batches and math.maxinteger or native.memory_limit())
  then
    errors.raise(
      "%s: its header claims %s numbers, more than the memory at hand can hold",
      source.name,
      shape
    )
  end
  return tables.merge(header, { rows = rows, cols = math.tointeger(cols) })
end

--- For each column in C order, where Fortran order has it.
---@param shape number[]
---@return integer[]
local function fortran_positions(shape)
  local positions, stride = { 1 }, 1
  for dimension = 2, #shape do
    local refined = {}
    for _, position in ipairs(positions) do
      for index = 0, shape[dimension] - 1 do
        refined[#refined + 1] = position + index * stride
      end
    end
    positions, stride = refined, stride * shape[dimension]
  end
  return positions
end

---@param source cleave.Source
---@param layout table
---@param rows integer
---@return cleave.Matrix
local function read_matrix(source, layout, rows)
  local x = source:array(tables.merge(layout, { rows = rows }))
  if layout.by_column and #layout.shape > 2 then
    return native.select_columns(x, fortran_positions(layout.shape))
  end
  return x
end

--- Looking past the end also checks a packed file's CRC.
---@param source cleave.Source
---@param rows_left integer
local function check_rest(source, rows_left)
  if (source:peek(1) == "") ~= (rows_left == 0) then
    errors.raise("%s does not end where its header says; get a new copy", source.name)
  end
end

--- The labels that a whole source holds.
---@param source cleave.Source
---@param header cleave.ArrayHeader
---@param rows integer
---@return any[]
function array.labels(source, header, rows)
  local layout = checked_layout(source, header)
  if layout.rows ~= rows then
    errors.raise(
      "%s has %d labels, but the data has %d rows; check that the files are a pair",
      source.name,
      layout.rows,
      rows
    )
  end
  if header.read_texts then
    local labels = header.read_texts(source, rows)
    check_rest(source, 0)
    return labels
  end
  local y <close> = read_matrix(source, layout, rows)
  check_rest(source, 0)
  return y.cols == 1 and columns.labels(native.values(y)) or y:totable()
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@param read_header cleave.ReadArrayHeader
---@param open_labels? fun(): cleave.Source By default, the file that the option `labels` names.
---@return cleave.ReadRows
function array.open(source, options, read_header, open_labels)
  local header = read_header(source)
  if header.read_texts then
    errors.raise(
      "%s holds text, which can only be labels; save plain numbers, as with astype(float)",
      source.name
    )
  end
  if options.in_parts and header.by_column then
    errors.raise(
      "%s is stored column by column, so it cannot be streamed; save numpy.ascontiguousarray(x)",
      source.name
    )
  end
  local in_batches = (options.like ~= nil or options.in_parts) and not header.by_column
  local layout = checked_layout(source, header, in_batches)
  layout.divisor = options.divisor
  if options.labels and options.target then
    errors.raise "cleave.load: give `labels` or `target`, not both"
  end
  local label_source <close> = open_labels and open_labels()
    or options.labels and require("cleave.data.formats.archive").open_only_file(options.labels)
  local labels = label_source and array.labels(label_source, read_header(label_source), layout.rows)
  local choice =
    columns.choose(source, { count = layout.cols }, options, layout.last_is_target and not labels)
  local left = layout.rows
  return function(bytes)
    local rows = in_batches and math.min(left, bytes // (layout.cols * layout.item_bytes) + 1) or left
    local x, y = columns.split(read_matrix(source, layout, rows), choice)
    left = left - rows
    check_rest(source, left)
    return dataset.new {
      x = x,
      y = labels and tables.slice(labels, layout.rows - left - rows + 1, layout.rows - left) or y,
      schema = columns.schema(choice),
      task = options.task,
      source = ("%s: %s, %s"):format(source.name, layout.format, table.concat(layout.shape, " x ")),
    }
  end
end

return array
