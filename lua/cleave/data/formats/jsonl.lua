--- JSON Lines: an object on each line, with nested values under dotted names.
local cells = require "cleave.data.formats.cells"
local column_choice = require "cleave.data.formats.columns"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

local jsonl = { options = cells.options(true) }

local MAX_DEPTH = 32

--- The names that have others nested under them.
---@param names string[]
---@return table<string, boolean>
local function parents_of(names)
  local parents = {}
  for _, name in ipairs(names) do
    local parent = name:match "^(.*)%."
    for _ = 1, MAX_DEPTH do
      if not parent or parents[parent] then
        break
      end
      parents[parent], parent = true, parent:match "^(.*)%."
    end
  end
  return parents
end

--- The lines that have arrived, for a model. Its columns are known, so a key that they all lack is a gap.
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.Dataset
local function read_arrived(source, options)
  local found <close>, names, lines_above = native.formats.json_lines(source)
  local find, needed, absent = column_choice.finder(names), column_choice.used(options.like).names, {}
  for _, name in ipairs(needed or {}) do
    absent[#absent + 1] = not find(name) and name or nil
  end
  if #names > 0 and #absent == #needed and lines_above == 0 then
    errors.raise("%s has none of the keys that the model needs: %s", source.name, errors.show_list(absent))
  elseif #names > 0 and #absent > 0 then
    errors.notice("%s: where a line lacks %s, the value is missing", source.name, errors.show_list(absent))
  end
  tables.append(names, absent)
  local id = options.target
  if
    lines_above > 0
    and type(id) == "string"
    and not tonumber(id)
    and not column_choice.finder(names)(id)
  then
    names[#names + 1] = id
  end
  local arrived = { cells = found, columns = tables.range(#names), names = names, lines_above = lines_above }
  arrived.name, arrived.description = source.name, "JSON Lines"
  local read, _ <close> = cells.open(arrived, options)
  return read(math.maxinteger)
end

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function jsonl.open(source, options)
  if options.like and options.like.names and not source:is_plain_file() then
    source:set_live(true)
    return function()
      return read_arrived(source, options)
    end, source
  end
  local found <close>, names = native.formats.json_lines(source)
  if #names == 0 then
    errors.raise("%s has no rows of data", source.name)
  end
  local uses, parents, columns, last = found:columns(), parents_of(names), {}, 1
  for j, name in ipairs(names) do
    if uses[j].filled > 0 or not parents[name] then -- an object that is null in some rows is no column
      columns[#columns + 1] = j
      last = uses[j].closing >= uses[columns[last]].closing and #columns or last
    end
  end
  if options.target == nil then -- a key that only later lines have must not become the target
    table.insert(columns, (table.remove(columns, last)))
  end
  return cells.open(
    { cells = found, columns = columns, names = names, name = source.name, description = "JSON Lines" },
    options
  )
end

return jsonl
