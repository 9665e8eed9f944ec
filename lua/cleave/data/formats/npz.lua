--- NumPy's npz files, which are zip archives of npy files: an array of features, and one of labels.
local array = require "cleave.data.formats.array"
local errors = require "cleave.errors"
local npy = require "cleave.data.formats.npy"
local tables = require "cleave.tables"

local npz = { options = tables.append({ "member" }, array.options) }

local MAX_ARRAYS = 256

--- The usual names of features, and of the labels that go with them. A suffix or prefix, as in x_train, carries over.
local PARTNERS = {
  x = { "y", "label", "labels" },
  data = { "target", "labels", "label", "y" },
  features = { "labels", "target", "y" },
  images = { "labels", "y" },
}

---@class cleave.Arrays
---@field archive cleave.Archive
---@field names string[]
---@field shapes table<string, number[]> Of those that can be read.

--- The shape of an array, or nil for one of objects or records, which may lie unused beside the data.
---@param archive cleave.Archive
---@param member string
---@return number[]?
local function shape_of(archive, member)
  local source <close> = archive:open(member)
  local ok, header = pcall(npy.read_header, source)
  if not ok and not tostring(header):find "holds text, objects or records" then
    error(header, 0)
  end
  return ok and header.shape or nil
end

---@param archive cleave.Archive
---@return cleave.Arrays
local function list_arrays(archive)
  local arrays = { archive = archive, names = {}, shapes = {} }
  for _, member in ipairs(archive.members) do
    local name = member:match "^(.*)%.npy$"
    if name and #arrays.names == MAX_ARRAYS then
      errors.raise("%s has more arrays than the limit of %d", archive.name, MAX_ARRAYS)
    elseif name then
      arrays.names[#arrays.names + 1], arrays.shapes[name] = name, shape_of(archive, member)
    end
  end
  if #arrays.names == 0 then
    errors.raise("%s holds no npy array", archive.name)
  elseif arrays.shapes.indptr and arrays.shapes.indices and arrays.shapes.data then
    errors.raise(
      "%s is a SciPy sparse matrix; write it as LIBSVM, with scikit-learn's dump_svmlight_file",
      archive.name
    )
  end
  return arrays
end

---@param arrays cleave.Arrays
---@param wanted string
---@return string
local function find(arrays, wanted)
  local name = wanted:gsub("%.npy$", "")
  if not tables.positions(arrays.names)[name] then
    errors.raise(
      "%s has no array %s; it has %s",
      arrays.archive.name,
      errors.show(name),
      errors.show_list(arrays.names)
    )
  end
  return name
end

--- The array whose name pairs with this one's, if it has as many rows.
---@param arrays cleave.Arrays
---@param name string
---@return string?
local function partner_by_name(arrays, name)
  local lowered = tables.positions(tables.map(arrays.names, string.lower))
  for before, word, after in name:lower():gmatch "()(%a+)()" do
    for _, partner in ipairs(PARTNERS[word] or {}) do
      local other =
        arrays.names[lowered[name:lower():sub(1, before - 1) .. partner .. name:lower():sub(after)]]
      if other then
        return other
      end
    end
  end
end

---@param arrays cleave.Arrays
---@param fits fun(name: string, shape: number[]): any
---@return string[]
local function names_where(arrays, fits)
  local names = {}
  for _, name in ipairs(arrays.names) do
    names[#names + 1] = arrays.shapes[name] and fits(name, arrays.shapes[name]) and name or nil
  end
  return names
end

--- The only array, the only one that pairs by name, or the only table.
---@param arrays cleave.Arrays
---@return string
local function choose_features(arrays)
  local paired = names_where(arrays, function(name)
    return partner_by_name(arrays, name)
  end)
  local found = #arrays.names == 1 and arrays.names
    or #paired > 0 and paired
    or names_where(arrays, function(_, shape)
      return #shape > 1
    end)
  if #found ~= 1 then
    errors.raise(
      "%s holds several arrays; name the features as the option `member`: %s",
      arrays.archive.name,
      errors.show_list(arrays.names)
    )
  end
  return found[1]
end

--- The array that pairs by name, or the only list with an item for each row.
---@param arrays cleave.Arrays
---@param features string
---@return string?
local function choose_labels(arrays, features)
  local rows = (arrays.shapes[features] or {})[1]
  local found = names_where(arrays, function(name, shape)
    return name ~= features and #shape == 1 and shape[1] == rows
  end)
  local partner = partner_by_name(arrays, features)
  if not partner and #found > 1 then
    errors.raise(
      "%s: several arrays could be the labels; name one as the option `labels`: %s",
      arrays.archive.name,
      errors.show_list(found)
    )
  end
  return partner or found[1]
end

---@param archive cleave.Archive
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function npz.open(archive, options)
  local arrays = list_arrays(archive)
  local features = options.member and find(arrays, options.member) or choose_features(arrays)
  options = tables.merge(options)
  if type(options.target) == "string" and not tostring(options.target):find "^%d+$" then
    options.labels, options.target =
      options.labels or options.target, --[[@as string]]
      nil
  end
  local labels = options.labels and find(arrays, options.labels)
    or options.target == nil and not options.like and choose_labels(arrays, features)
  local source = archive:open(features .. ".npy") --[[@as cleave.Source]]
  return array.open(source, options, npy.read_header, labels and function()
    return archive:open(labels .. ".npy") --[[@as cleave.Source]]
  end or nil),
    source
end

return npz
