--- Joins the categories that are one word typed in several ways.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"
local text = require "cleave.text"

local spelling = {}

--- In texts shorter than this, such as "Co" and "CO", case may carry the meaning.
local SHORTEST_WORD = 3

--- A column with more categories than this holds codes or free text, which are left as they are.
local MOST_CATEGORIES = 1000

--- What is left without case, character width and a final full stop.
---@param category string
---@return string
local function loose_key(category)
  local key = native.compatibility_fold(category):gsub("([^.])%.$", "%1")
  return #key >= SHORTEST_WORD and key or category
end

---@param category string
---@return string
local function composed(category)
  return category:find "[\128-\255]" and text.normalize(category) or category
end

--- Maps each spelling to the one that a fitted model knows, else to the most used one.
---@param column cleave.TableColumn
---@param categories string[]
---@return table<string, string>
local function respellings(column, categories)
  local uses, chosen, most = column.found.uses, {}, {}
  local keys = tables.map(categories, loose_key)
  for code, key in ipairs(keys) do
    if uses[code] > (most[key] or 0) then
      chosen[key], most[key] = categories[code], uses[code]
    end
  end
  local known = column.known or {}
  for _, category in ipairs(#known <= MOST_CATEGORIES and known or {}) do
    chosen[utf8.len(category) and loose_key(category) or category] = category
  end
  local is_known, changes = tables.positions(known), {}
  for code, category in ipairs(categories) do
    changes[category] = not is_known[category] and chosen[keys[code]] ~= category and chosen[keys[code]]
      or nil
  end
  return changes
end

--- Recodes a column of text, and gives its categories.
---@param rows cleave.Table
---@param column cleave.TableColumn
---@return string[]
function spelling.unify(rows, column)
  local written = tables.map(column.found.categories, composed)
  local changes = not column.exact and #written <= MOST_CATEGORIES and respellings(column, written) or {}
  local categories, code_of, codes = {}, {}, {}
  for code, category in ipairs(written) do
    category = changes[category] or category
    if not code_of[category] then
      categories[#categories + 1] = category
      code_of[category] = #categories
    end
    codes[code] = code_of[category]
  end
  if #categories < #written then
    rows:recode(column.to, codes)
  end
  local changed = tables.sorted_keys(changes)
  if #changed > 0 then
    errors.notice(
      "%s: in column %s, read %s as %s%s; to keep them apart, train with categorical = { %s }",
      rows.name,
      column.title,
      errors.show(changed[1]),
      errors.show(changes[changed[1]]),
      #changed > 1 and (", and joined %d more spellings"):format(#changed - 1) or "",
      column.key
    )
  end
  return categories
end

return spelling
