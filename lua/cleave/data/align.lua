--- Brings new data into a training layout: by name, by LIBSVM index, or else by position.
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local native = require "cleave.native"
local rows = require "cleave.data.rows"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"

local align = {}

---@param layout cleave.Schema
---@param j integer
---@return boolean
local function is_unused(layout, j)
  return layout.unused ~= nil and layout.unused[j] == true
end

---@param data cleave.Dataset
---@return boolean
local function has_label_column(data)
  return data.y ~= nil and type(data.y[1]) ~= "table"
end

--- A file without labels loses its last column to them when it loads. This gives it back.
---@param data cleave.Dataset
---@return cleave.Dataset
local function with_labels_as_column(data)
  local j = data.schema.count + 1
  local column, categories = rows.encode_column(data.y, #data, data.target or j)
  local layout = { count = j, categories = tables.merge(data.schema.categories, { [j] = categories }) }
  layout.names = data.schema.names and tables.merge(data.schema.names, { [j] = data.target })
  local x = native.join_columns(data.x, column)
  return dataset.derive(
    data,
    { x = x, schema = layout, y = false, task = false, target = false, classes = false }
  )
end

--- The reverse, for labels that stand among the features.
---@param data cleave.Dataset
---@param j integer
---@return cleave.Dataset
local function with_column_as_labels(data, j)
  local y = tables.map(schema.column(data, j), dataset.label)
  return dataset.derive(data, { y = y, target = data.schema.names[j] })
end

--- Pairs names that are equal, then those that are equal but for case, spacing and Unicode form.
---@param wanted string[]
---@param offered string[]
---@return table<integer, integer> sources For each wanted name that was found, where.
local function match_names(wanted, offered)
  local sources, position, taken, complete = {}, tables.positions(offered), {}, true
  for j, name in ipairs(wanted) do
    local source = position[name]
    if source and not taken[source] then
      sources[j], taken[source] = source, true
    end
    complete = complete and sources[j] ~= nil
  end
  if complete then
    return sources
  end
  local name_key, alike = require("cleave.data.formats.columns").name_key, {}
  for source, name in ipairs(offered) do
    if not taken[source] then
      local key = name_key(name)
      alike[key] = alike[key] == nil and source -- false if two are alike
    end
  end
  for j, name in ipairs(wanted) do
    if not sources[j] then
      local key = name_key(name)
      sources[j], alike[key] = alike[key] or nil, nil
    end
  end
  return sources
end

---@param layout cleave.Schema
---@param sources table<integer, integer>
---@param offered string[]
local function check_all_found(layout, sources, offered)
  local missing = {}
  for j, name in ipairs(layout.names) do
    missing[#missing + 1] = not sources[j] and not is_unused(layout, j) and name or nil
  end
  if #missing > 0 then
    errors.raise(
      "the data lacks the column%s %s, which training had; it has %s. Add or rename, with missing values if need be",
      #missing > 1 and "s" or "",
      errors.show_list(missing),
      errors.show_list(offered)
    )
  end
end

---@param layout cleave.Schema
---@param data cleave.Dataset
---@return cleave.Dataset data With its labels among the columns, if they are a feature.
---@return table<integer, integer> sources
local function by_name(layout, data)
  local offered = tables.merge(data.schema.names)
  offered[#offered + 1] = has_label_column(data) and data.target or nil
  local sources = match_names(layout.names, offered)
  check_all_found(layout, sources, offered)
  for _, source in pairs(sources) do
    if source > data.schema.count then
      data = with_labels_as_column(data)
      local labels = layout.target and match_names({ layout.target }, offered)[1]
      return labels and with_column_as_labels(data, labels) or data, sources
    end
  end
  return data, sources
end

---@param layout cleave.Schema
---@param data cleave.Dataset
---@return cleave.Dataset
local function by_position(layout, data)
  if data.schema.count + 1 == layout.count and data.source and has_label_column(data) then
    return with_labels_as_column(data)
  elseif data.schema.count ~= layout.count then
    errors.raise(
      "expected %d features in a row, as in training%s, but got %d",
      layout.count,
      layout.names and " (" .. errors.show_list(layout.names) .. ")" or "",
      data.schema.count
    )
  end
  return data
end

--- Absent features are 0. An extra feature 0 has no place before the others, so it comes last.
---@param layout cleave.Schema
---@param data cleave.Dataset
---@param keep_extra boolean?
---@return cleave.Dataset
local function by_index(layout, data, keep_extra)
  local shift = data.schema.first_index - (layout.first_index or 1)
  local reach = data.schema.count + shift
  if not layout.first_index then -- a plain table of columns, so nothing can be extra
    shift, reach = 0, data.schema.count
    if reach > layout.count then
      return by_position(layout, data)
    end
  end
  local x = native.shift_columns(data.x, shift, keep_extra and math.max(reach, layout.count) or layout.count)
  if keep_extra and shift < 0 then
    x = native.join_columns(x, native.shift_columns(data.x, 0, 1))
  end
  return dataset.derive(data, { x = x, schema = { count = x.cols } })
end

--- Numbered columns match by index, and those that were added after them by name.
---@param layout cleave.Schema
---@param data cleave.Dataset
---@return cleave.Dataset
local function by_index_and_name(layout, data)
  local numbered = native.shift_columns(data.x, 0, schema.numbered(data.schema))
  local shift = (data.schema.first_index or 1) - (layout.first_index or 1)
  local x = native.shift_columns(numbered, shift, schema.numbered(layout))
  local added, categories = data:select(layout.added or {}), {}
  for j, texts in pairs(added.schema.categories) do
    categories[x.cols + j] = texts
  end
  return dataset.derive(
    data,
    { x = native.join_columns(x, added.x), schema = { count = layout.count, categories = categories } }
  )
end

--- The data's columns in the layout's order and terms. `sources` is nil if they are in order.
---@param layout cleave.Schema
---@param data cleave.Dataset
---@param sources? table<integer, integer>
---@param options cleave.AlignOptions
---@return cleave.Matrix
---@return table<integer, string[]> own The categories of the columns that do not keep to the layout's.
local function gather(layout, data, sources, options)
  if not sources and not next(layout.categories or {}) and not next(data.schema.categories or {}) then
    return data.x, {}
  end
  local order, rewritten, own, count = {}, {}, {}, data.schema.count
  for j = 1, layout.count do
    local source = sources and sources[j] or j
    local texts = schema.categories(data.schema, source)
    local verbatim = options.verbatim_input or layout.verbatim and layout.verbatim[j]
    if is_unused(layout, j) then
      rewritten[#rewritten + 1] = (native.zeros(#data, 1) + 0 / 0):column(1)
    elseif verbatim and texts and schema.categories(layout, j) then
      order[j], own[j] = source, texts
    elseif texts ~= schema.categories(layout, j) then
      local recode = require "cleave.data.recode"
      local open = (verbatim or options.open_categories) and schema.categories(layout, j)
      rewritten[#rewritten + 1], own[j] = (open and recode.extending or recode.column)(
        data.x:column(source),
        texts,
        layout,
        j
      )
    else
      order[j] = source
    end
    order[j] = order[j] or count + #rewritten
  end
  local x = #rewritten > 0 and native.join_columns(data.x, native.read_rows(rewritten, #data):t()) or data.x
  return native.select_columns(x, order), own
end

--- Whether these rows give LIBSVM features by their index.
---@param layout cleave.Schema
---@param list any[]
---@return boolean
local function are_sparse(layout, list)
  for _, row in ipairs(layout.first_index and list or {}) do
    local plain = type(row) ~= "table" or rawlen(row) == layout.count and row[1] ~= nil
    if not plain and (rows.is_keyed(row) or select(2, rows.extent(row))) then
      return true
    end
  end
  return false
end

---@param layout cleave.Schema
---@param x any
---@return cleave.Dataset
---@return boolean single
local function as_dataset(layout, x)
  if native.typename(x) == "cleave.Dataset" then
    return x, false
  elseif native.typename(x) == "cleave.Matrix" then
    return dataset.view(x), false
  elseif type(x) ~= "table" or errors.is_stream(x) then
    errors.raise("expected a dataset, a matrix, a list of rows or one row, not %s", errors.show(x))
  elseif require("cleave.data.each_row").is_partial(x) then
    return dataset.view { tables.slice(x, 1, #x) }, true
  elseif next(x) == nil then
    return dataset.new { x = native.zeros(0, layout.count), schema = layout }, false
  elseif layout.count == 1 and #x > 1 and rows.is_texts(x) then
    return dataset.view(x), false
  end
  local single = type(rawget(x, 1)) ~= "table" and type(rawget(x, 0)) ~= "table"
  local list = single and { x } or x
  if are_sparse(layout, list) then
    return dataset.dataset(list, nil, { sparse = true }), single
  elseif rows.is_keyed(list[1]) and not layout.names then
    return dataset.dataset(list, nil, { features = schema.names(layout) }), single
  end
  return dataset.view(list), single
end

--- See `schema.align`.
---@param layout cleave.Schema
---@param x any
---@param options cleave.AlignOptions
---@return cleave.Dataset
---@return boolean single
function align.input(layout, x, options)
  local data, single = as_dataset(layout, x)
  local sources
  if layout.names and data.schema.names then
    data, sources = by_name(layout, data)
  elseif not (layout.names or data.schema.names) and (layout.added or data.schema.added) then
    data = by_index_and_name(layout, data)
  elseif data.schema.first_index then
    data = by_index(layout, data, options.extra_features)
  elseif layout.may_be_wider and layout.first_index and data.schema.count > layout.count then
    schema.check_no_text(data.schema)
    local numbered = { count = data.schema.count, first_index = layout.first_index }
    data = by_index(layout, dataset.derive(data, { schema = numbered }), options.extra_features)
  else
    data = by_position(layout, data)
  end
  local values, own = gather(layout, data, sources, options)
  if values.cols > layout.count or next(own) then
    layout = tables.merge(layout, { count = values.cols, categories = tables.merge(layout.categories, own) })
  end
  return dataset.derive(data, { x = values, schema = layout }), single
end

return align
