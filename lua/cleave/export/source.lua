--- What writing Lua source and writing C source share.
local errors = require "cleave.errors"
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

--- Writes each function that the stages need, once, and gives the name of each stage's.
---@param put fun(...: string)
---@param stages cleave.ExportStages
---@param runtime { stages: table<string, string>, generate: fun(stage: cleave.ExportStage): string }
---@return string[]
function source.put_functions(put, stages, runtime)
  local names, name_of = {}, {}
  for i, stage in ipairs(stages) do
    local fixed = runtime.stages[stage.kind]
    local code = fixed or runtime.generate(stage)
    if not name_of[code] then
      name_of[code] = fixed and stage.kind or stage.kind .. i
      put(fixed or code:gsub("NAME", name_of[code], 1), "\n")
    end
    names[i] = name_of[code]
  end
  return names
end

--- The statements of a stage of the kind "code" in one language.
---@param stage cleave.ExportStage
---@param language "lua"|"c"
---@return string
function source.statements(stage, language)
  if not stage.code[language] then
    errors.raise("cannot export this model as %s: one of its stages has no such code", language)
  end
  return stage.code[language] --[[@as string]]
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
