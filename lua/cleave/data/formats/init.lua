--- Opens a data file, recognises its format and reads it, whole or in batches.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- Takes the rows in about the next `bytes` of the file.
---@alias cleave.ReadRows fun(bytes: integer): cleave.Dataset

---@class cleave.Format
---@field options string[] Those that it takes besides `format`, `task` and `target`.
---@field open fun(source: cleave.Source, options: cleave.LoadOptions): cleave.ReadRows Reads the header.

local formats = {}

formats.modules = {
  csv = "cleave.data.formats.table",
  tsv = "cleave.data.formats.table",
  libsvm = "cleave.data.formats.libsvm",
  svmlight = "cleave.data.formats.libsvm",
  arff = "cleave.data.formats.arff",
  idx = "cleave.data.formats.idx",
  npy = "cleave.data.formats.npy",
}

local HEAD_BYTES = 1 << 16
local BATCH_BYTES = 1 << 20
local BYTE_ORDER_MARK = "\u{FEFF}"
local COMMON_OPTIONS = { "format", "task", "target", "like", "divisor" }

--- How files that cannot be read begin, and what to do about them.
local FOREIGN = {
  ["^PK\3\4"] = "a zip archive or a workbook; unpack it, or save the sheet as CSV",
  ["^\208\207\17\224"] = "an Excel workbook; save the sheet as CSV",
  ["^PAR1\21"] = "a Parquet file; export it as CSV",
  ["^BZh%d1AY"] = "packed with bzip2; unpack it first",
  ["^\2537zXZ"] = "packed with xz; unpack it first",
  ["^%s*<![Dd][Oo][Cc]"] = "a web page; download the raw file",
  ['^[%s[]*{%s*"'] = "JSON; export it as CSV, or add a loader with cleave.register",
}

---@param source cleave.Source
---@param head string
local function refuse_foreign(source, head)
  for pattern, kind in pairs(FOREIGN) do
    if head:sub(1, 64):find(pattern) then
      errors.raise("%s is %s", source.name, kind)
    end
  end
  if head:sub(1, 4):find "\0" or head:find "^\255\254" or head:find "^\254\255" then
    errors.raise(
      '%s is not UTF-8 text; if it is text, name its encoding, as in encoding = "UTF-16"',
      source.name
    )
  end
end

---@param head string
---@return string
local function recognise_text(head)
  local only_comments = true
  for line in head:gmatch "[^\r\n]+" do
    local first, second = line:match "^%s*(%S*)%s*(%S*)"
    if first:lower() == "@relation" or first:lower() == "@attribute" then
      return "arff"
    elseif first:find "^[-+%d.eE]+$" and (second:find "^%d+:[^:]*$" or second:find "^qid:") then
      return "libsvm"
    elseif first:find "^%d+:[-+%d.eE]+$" and (second == "" or second:find "^%d+:") then
      return "libsvm"
    elseif not (first == "" or first:find "^[#%%]" or (second == "" and first:find "^[-+%d.]+$")) then
      return "csv"
    end
    only_comments = only_comments and (first == "" or first:find "^%%" ~= nil)
  end
  return only_comments and head:find "^%%" and "arff" or "csv"
end

---@param name string?
---@param source cleave.Source
---@return string
local function recognise(name, source)
  if source:peek(#BYTE_ORDER_MARK) == BYTE_ORDER_MARK then
    source:skip(#BYTE_ORDER_MARK)
  end
  local head = source:peek(HEAD_BYTES)
  if head == "" then
    errors.raise("%s is empty", source.name)
  elseif name == "npy" or (not name and head:find "^\147NUMPY") then
    return "npy"
  elseif name == "idx" or (not name and head:find "^\0\0[\8-\14]") then
    return "idx"
  end
  refuse_foreign(source, head)
  return name or recognise_text(head)
end

---@param name string?
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
local function open(name, source, options)
  name = recognise(name, source)
  ---@type cleave.Format
  local format = require(formats.modules[name])
  local taken = tables.merge(tables.positions(COMMON_OPTIONS), tables.positions(format.options))
  for _, option in ipairs(tables.sorted_keys(options)) do
    if not taken[option] then
      errors.raise("%s is read as %s, which has no use for the option '%s'", source.name, name, option)
    end
  end
  return format.open(source, options)
end

---@param name string? A key of `formats.modules`; nil to go by the content.
---@param path string
---@param options cleave.LoadOptions
---@return cleave.Dataset
function formats.read(name, path, options)
  local source <close> = native.open_source(path, options.encoding)
  local data = open(name, source, options)(math.maxinteger)
  if #data == 0 then
    errors.raise("%s has no rows of data", source.name)
  end
  return data
end

---@param name string?
---@param path string
---@param options cleave.LoadOptions
---@param consume fun(batch: cleave.Dataset)
function formats.each_batch(name, path, options, consume)
  local source <close> = native.open_source(path, options.encoding)
  local read = open(name, source, options)
  repeat
    local batch = read(BATCH_BYTES)
    if #batch > 0 then
      consume(batch)
    end
  until source:peek(1) == ""
end

return formats
