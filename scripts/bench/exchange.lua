--- Datasets as raw arrays in files, so that every contender reads the very same numbers.
local dataset = require "cleave.data.dataset"
local files = require "cleave.files"
local native = require "cleave.native"

local exchange = {}

--- The arrays are in `path` plus .labels and .values (doubles) and, if the rows are sparse,
--- .columns (32 bits) and .starts (64 bits). cleave gives them the storage that they had before.
---@alias bench.Stored { path: string, rows: integer, cols: integer, entries: integer, sparse: boolean, storage: string }

---@param data cleave.Dataset
---@param path string
---@return bench.Stored
function exchange.write(data, path)
  local x = data:matrix()
  local values, columns, starts = native.pack_matrix(x)
  local labels = native.pack_matrix(native.column(assert(data:labels())))
  for suffix, bytes in pairs { values = values, columns = columns, starts = starts, labels = labels } do
    files.write(path .. "." .. suffix, bytes)
  end
  return {
    path = path,
    rows = x.rows,
    cols = x.cols,
    entries = #values // 8,
    sparse = x.sparse,
    storage = x.storage,
  }
end

---@param stored bench.Stored
---@return cleave.Dataset
function exchange.read(stored)
  local function array(suffix)
    return { bytes = files.read(stored.path .. "." .. suffix), offset = 0 }
  end
  local x = stored.sparse
      and native.unpack_sparse(
        stored.rows,
        stored.cols,
        stored.entries,
        array "values",
        array "columns",
        array "starts"
      )
    or native.unpack_dense(stored.rows, stored.cols, array "values")
  if stored.storage ~= "doubles" then
    native.compact(x, stored.storage)
  end
  return dataset.view(x, native.unpack_list(array "labels", stored.rows, false))
end

return exchange
