--- What writing Lua source and writing C source share.
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local source = {}

local NUMBERS_PER_LINE = 8

--- Text for the inside of a string literal. Whatever could end it, or mean something else in it (a
--- question mark may start one of C's trigraphs), is spelled as the number of its byte.
---@param s string
---@param escape string A format for one byte.
---@return string
function source.escaped(s, escape)
  return (s:gsub('[\0-\31"\\?\127-\255]', function(byte)
    return escape:format(byte:byte())
  end))
end

---@param put fun(...: string)
---@param numbers number[]
---@param spell fun(number: number): string
---@param separator string
function source.put_numbers(put, numbers, spell, separator)
  for first = 1, #numbers, NUMBERS_PER_LINE do
    local line = tables.slice(numbers, first, math.min(first + NUMBERS_PER_LINE - 1, #numbers))
    put(table.concat(tables.map(line, spell), separator), (separator:gsub(" $", "")), "\n")
  end
end

--- The function of each kind of stage that is in use, once.
---@param put fun(...: string)
---@param stages cleave.ExportStages
---@param functions table<string, string>
function source.put_functions(put, stages, functions)
  local done = {}
  for _, stage in ipairs(stages) do
    if not done[stage.kind] then
      done[stage.kind] = true
      put(functions[stage.kind], "\n")
    end
  end
end

--- The columns of categories that the model looks at. The others may be names or IDs, which have no
--- business in an export.
---@param layout cleave.Schema
---@return integer[]
function source.text_columns(layout)
  local used = {}
  for _, j in ipairs(schema.text_columns(layout)) do
    used[#used + 1] = not (layout.unused and layout.unused[j]) and j or nil
  end
  return used
end

return source
