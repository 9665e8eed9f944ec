--- Opens a data file, recognises its format and reads it, whole or in batches.
local archive = require "cleave.data.formats.archive"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

--- Takes the rows in about the next `bytes` of the file. A table gives just `rows`, if that is set.
---@alias cleave.ReadRows fun(bytes: integer, rows: integer?): cleave.Dataset

--- `open` reads the header of a source or, for xlsx and npz, of an archive. If the rows come from
--- another source than the one it was given, it returns that too.
---@class cleave.Format
---@field options string[] Those that it takes besides `format`, `task` and `target`.
---@field open fun(input: any, options: cleave.LoadOptions): cleave.ReadRows, cleave.Source?

local formats = {}

formats.modules = {
  csv = "cleave.data.formats.table",
  tsv = "cleave.data.formats.table",
  libsvm = "cleave.data.formats.libsvm",
  svmlight = "cleave.data.formats.libsvm",
  arff = "cleave.data.formats.arff",
  idx = "cleave.data.formats.idx",
  npy = "cleave.data.formats.npy",
  npz = "cleave.data.formats.npz",
  xlsx = "cleave.data.formats.xlsx",
  jsonl = "cleave.data.formats.jsonl",
  sqlite = "cleave.data.formats.sqlite",
}

local HEAD_BYTES = 1 << 16
local COMPACT_FROM = 1 << 20 -- values; fewer than 8 MB of doubles are not worth a pass to shrink them
local BATCH_BYTES = 1 << 20
local BYTE_ORDER_MARK = "\u{FEFF}"
local COMMON_OPTIONS = { "format", "task", "target", "like", "divisor", "in_parts" }
local READ_WHOLE = { xlsx = "a workbook", jsonl = "JSON Lines", sqlite = "an SQLite database" }

local PACKED_ENDINGS = tables.positions { "gz", "xz", "bz2", "zst", "zip", "tar" }

--- How binary formats begin.
local SIGNATURES = { npy = "^\147NUMPY", idx = "^\0\0[\8-\14]", sqlite = "^SQLite format 3\0" }

--- The formats that are archives themselves.
local ARCHIVED = { xlsx = "a workbook", npz = "an npz file" }

--- How files that cannot be read begin, and what to do about them.
local FOREIGN = {
  ["^\208\207\17\224"] = "an old Excel workbook (xls), or one with a password; save it as xlsx or CSV, with no password",
  ["^PAR1[\0\21]"] = "a Parquet file; export it as CSV, as with pandas.read_parquet(path).to_csv(new_path, index=False)",
  ["^ARROW1\0"] = "an Arrow or Feather file; export it as CSV",
  ['^........{"__metadata__":{"content"'] = "a saved model; open it with cleave.load_model",
  ["^7z\188\175"] = "a 7-Zip archive; unpack it first",
  ["^Rar!\26"] = "a RAR archive; unpack it first",
  ["^%s*<![Dd][Oo][Cc]"] = "a web page; download the raw file",
  ['^%s*%[%s*{%s*"'] = "a JSON list; write it as JSON Lines, as with jq -c '.[]'",
}

--- The ending of a file's name, in lower case and without those of archives and compressions.
---@param path string
---@return string?
function formats.ending(path)
  local MAX_NAME_BYTES = 255
  local stem, ending = path:sub(-MAX_NAME_BYTES):lower():match "^(.*)%.([^./]+)$"
  while PACKED_ENDINGS[ending] do
    stem, ending = stem:match "^(.*)%.([^./]+)$"
  end
  return ending
end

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
  if head:find '^%s*{%s*["}]' then
    return "jsonl"
  end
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

--- A model answers a pipe line by line, so its reader takes what has come and does not wait for more.
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return string
local function head_of(source, options)
  source:set_live(options.like ~= nil)
  local head = source:peek(HEAD_BYTES)
  source:set_live(false)
  return head
end

---@param name string?
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return string
local function recognise(name, source, options)
  for binary, signature in pairs(SIGNATURES) do
    if name == binary or (not name and head_of(source, options):find(signature)) then
      return binary
    end
  end
  local remembered = name ~= "jsonl" and options.like and options.like.dialect or {}
  local encoding = options.encoding or remembered.encoding
  if encoding then
    source:decode(encoding)
  end
  if head_of(source, options):find("^" .. BYTE_ORDER_MARK) then
    source:skip(#BYTE_ORDER_MARK)
  end
  local head = head_of(source, options)
  if head == "" then
    errors.raise("%s is empty", source.name)
  end
  refuse_foreign(source, head)
  if ARCHIVED[name] then
    errors.raise('%s is not %s; if it is text, give format = "csv"', source.name, ARCHIVED[name])
  end
  name = name or recognise_text(head)
  source:set_live(options.like ~= nil and name ~= "jsonl")
  return name
end

--- The format that an archive is itself, if it is more than a container.
---@param held cleave.Archive
---@param name string?
---@return string?
local function recognise_archive(held, name)
  local members, arrays = tables.positions(held.members), 0
  if members.mimetype and members["content.xml"] then
    errors.raise("%s is an OpenDocument file; save it as xlsx or CSV", held.name)
  end
  for _, member in ipairs(held.members) do
    arrays = member:find "^[^/]*%.npy$" and arrays + 1 or arrays
  end
  return members["[Content_Types].xml"] and "xlsx"
    or members["xl/workbook.xml"] and "xlsx"
    or arrays > 0 and (arrays == #held.members or name == "npz") and "npz"
    or nil
end

---@param name string
---@param input cleave.Source|cleave.Archive
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source?
local function open_as(name, input, options)
  if options.in_parts and READ_WHOLE[name] then
    errors.raise(
      "%s is %s, which cannot be streamed; use cleave.load, or export it as CSV",
      input.name,
      READ_WHOLE[name]
    )
  end
  ---@type cleave.Format
  local format = require(formats.modules[name])
  local taken = tables.merge(tables.positions(COMMON_OPTIONS), tables.positions(format.options))
  for _, option in ipairs(tables.sorted_keys(options)) do
    if not taken[option] then
      errors.raise("%s is read as %s, which has no use for the option '%s'", input.name, name, option)
    end
  end
  return format.open(input, options)
end

--- Takes over the source: it is closed unless the rows come from it.
---@param name string?
---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
local function open(name, source, options)
  local read, rest
  local _ <close> = errors.finally(function()
    if rest ~= source then
      source:close()
    end
  end)
  if not archive.begins(head_of(source, options)) then
    read, rest = open_as(recognise(name, source, options), source, options)
    rest = rest or source
    return read, rest
  end
  local held <close> = archive.open(source)
  local archived = recognise_archive(held, name)
  if archived then
    read, rest = open_as(archived, held, options)
    return read, rest --[[@as cleave.Source]]
  end
  local member, inner_options = held:choose(options.member), tables.merge(options)
  local ending = formats.ending(member)
  inner_options.member = nil
  read, rest = open(
    options.format or formats.modules[ending] and ending or name,
    held:open(member) --[[@as cleave.Source]],
    inner_options
  )
  return read, rest
end

--- Reads a file's header. The rows are at an end when the source is, and the caller closes it.
---@param name string? A key of `formats.modules`; nil to go by the content.
---@param path string
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function formats.open(name, path, options)
  return open(name, native.open_source(path), options)
end

---@param name string?
---@param path string
---@param options cleave.LoadOptions
---@return cleave.Dataset
function formats.read(name, path, options)
  local read, source <close> = formats.open(name, path, options)
  local data = read(math.maxinteger)
  if #data == 0 then
    errors.raise("%s has no rows of data", source.name)
  end
  source:close() -- frees the text before the compact copy is made
  if data.x.storage == "doubles" and data.x.rows * data.x.cols >= COMPACT_FROM then
    native.compact(data.x)
  end
  return data
end

---@param name string?
---@param path string
---@param options cleave.LoadOptions
---@param consume fun(batch: cleave.Dataset)
function formats.each_batch(name, path, options, consume)
  local read, source <close> = formats.open(name, path, options)
  repeat
    local batch = read(BATCH_BYTES)
    if #batch > 0 then
      consume(batch)
    end
  until source:peek(1) == ""
end

return formats
