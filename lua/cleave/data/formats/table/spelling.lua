--- Joins the categories that are one word typed in several ways.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"
local text = require "cleave.text"

local spelling = {}

--- In texts shorter than this, such as "Co" and "CO", case may carry the meaning.
local SHORTEST_WORD = 3

--- It does not in a column whose short texts are all among these.
local SHORT_ANSWERS = tables.positions { "y", "n", "no", "t", "f", "m", "ok" }

--- A column with more categories than this holds codes or free text, which are left as they are.
local MOST_CATEGORIES = 1000

--- What is left without case, character width and a final full stop.
---@param category string
---@return string
local function folded(category)
  return utf8.len(category) and (native.compatibility_fold(category):gsub("([^.])%.$", "%1")) or category
end

---@param category string
---@return string
local function folded_unless_short(category)
  local key = folded(category)
  return #key >= SHORTEST_WORD and key or category
end

--- Gives the function whose result all spellings of one word share.
---@param categories string[]
---@return fun(category: string): string
local function loose_key_for(categories)
  for _, category in ipairs(categories) do
    local key = folded(category)
    if #key < SHORTEST_WORD and key:find "[%a\128-\255]" and not SHORT_ANSWERS[key] then
      return folded_unless_short
    end
  end
  return folded
end

---@param category string
---@return string
local function composed(category)
  return utf8.len(category) ~= #category and text.normalize(category) or category
end

--- Maps each spelling to the one that a fitted model knows, else to the most used one.
---@param column cleave.TableColumn
---@param categories string[]
---@return table<string, string>
local function respellings(column, categories)
  local uses, chosen, most = column.found.uses, {}, {}
  local known = column.known or {}
  local few_known = #known <= MOST_CATEGORIES and known or {}
  local loose_key = loose_key_for(#few_known > 0 and few_known or categories)
  local keys = tables.map(categories, loose_key)
  for code, key in ipairs(keys) do
    if uses[code] > (most[key] or 0) then
      chosen[key], most[key] = categories[code], uses[code]
    end
  end
  for _, category in ipairs(few_known) do
    chosen[loose_key(category)] = category
  end
  local is_known, changes = tables.positions(known), {}
  for code, category in ipairs(categories) do
    changes[category] = not is_known[category] and chosen[keys[code]] ~= category and chosen[keys[code]]
      or nil
  end
  return changes
end

--- Only the user can tell whether short texts that differ in case are one category.
---@param rows cleave.Table
---@param column cleave.TableColumn
---@param categories string[]
local function mention_lookalikes(rows, column, categories)
  local first_of = {}
  for _, category in ipairs(categories) do
    local key = folded(category)
    if first_of[key] then
      return errors.notice(
        "%s: in column %s, %s and %s are kept apart, as case may matter in so short a text",
        rows.name,
        column.title,
        errors.show(first_of[key]),
        errors.show(category)
      )
    end
    first_of[key] = category
  end
end

--- Recodes a column of text, and gives its categories.
---@param rows cleave.Table
---@param column cleave.TableColumn
---@return string[]
function spelling.unify(rows, column)
  local written = tables.map(column.found.categories, composed)
  local loose = not column.exact and #written <= MOST_CATEGORIES
  local changes = loose and respellings(column, written) or {}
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
  if loose and not column.known then
    mention_lookalikes(rows, column, categories)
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
