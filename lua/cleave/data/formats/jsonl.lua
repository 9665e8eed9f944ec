--- JSON Lines: an object on each line, with nested values under dotted names.
local cells = require "cleave.data.formats.cells"
local errors = require "cleave.errors"
local native = require "cleave.native"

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

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function jsonl.open(source, options)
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
