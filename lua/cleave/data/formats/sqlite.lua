--- SQLite databases: a table, or the answer to a query. The file is only read.
local cells = require "cleave.data.formats.cells"
local errors = require "cleave.errors"
local native = require "cleave.native"
local sql = require "cleave.data.sql"
local tables = require "cleave.tables"

local sqlite = { options = cells.options(true, "query") }

local LIST_TABLES =
  [[SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name]]
local HEADER_BYTES, FORMAT_VERSION_AT, WITH_LOG = 100, 19, 2

--- SQLite reads the lost end of a last page as zeros, and so would lose its rows without a word.
---@param source cleave.Source
local function check_whole_pages(source)
  local PAGE_SIZE_AT, LARGEST_PAGE = 17, 65536
  local header = source:peek(HEADER_BYTES)
  local page_bytes = #header == HEADER_BYTES and string.unpack(">I2", header, PAGE_SIZE_AT)
  if not page_bytes or source:length() % (page_bytes > 1 and page_bytes or LARGEST_PAGE) ~= 0 then
    errors.raise("%s is cut short, or is no SQLite database; get a new copy", source.name)
  end
end

--- A file on disk is read in place. One that is packed or piped is read into memory.
---@param source cleave.Source
---@return string|cleave.Source
local function database_of(source)
  if not source:is_plain_file() or source.name == "standard input" then
    return source
  end
  local uri = (source.name:find "^/" and "file://" or "file:./")
    .. source.name:gsub("[%%?#]", function(character)
      return ("%%%02X"):format(character:byte())
    end)
  -- SQLite would make a write-ahead log that is absent, and fail in a folder that cannot be written.
  local log <close> = io.open(source.name .. "-wal")
  local lacks_log = not log and source:peek(FORMAT_VERSION_AT):byte(FORMAT_VERSION_AT) == WITH_LOG
  return lacks_log and uri .. "?immutable=1" or uri
end

---@param request cleave.SqlRequest
---@return string[]
local function table_names(request)
  local _, _, categories = native.sql.answer(tables.merge(request, { query = LIST_TABLES }))
  return categories[1] or {}
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function sqlite.open(source, options)
  check_whole_pages(source)
  local request = { name = source.name, database = database_of(source), query = options.query }
  local known, description = table_names(request), "SQLite query"
  if not options.query and #known ~= 1 then
    errors.raise(
      #known == 0 and "%s has no table"
        or "%s has several tables; give one of them, or a SELECT statement, as the option `query`: %s",
      source.name,
      errors.show_list(known)
    )
  end
  local query = options.query or known[1]
  if tables.positions(known)[query] or query:find "^[%w_]+$" then
    request.query, description = "SELECT * FROM " .. sql.quoted(query), "SQLite table " .. errors.show(query)
  end
  local found <close>, names = native.sql.cells(request)
  if #found:columns() == 0 then
    errors.raise("%s: the %s has no rows of data", source.name, description)
  end
  return cells.open({
    cells = found,
    columns = tables.range(#names),
    names = names,
    name = source.name,
    description = description,
  }, options)
end

return sqlite
