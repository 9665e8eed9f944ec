--- Each public function and its options are declared once, here. Validation, help, completion and
--- the reference page all read the declaration.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Option
---@field name string
---@field help? string One line.
---@field type? string Lua types, "integer" or "any", joined by "|". Leave out if only `choices` are valid.
---@field choices? any[]|fun(): any[] Values that are valid besides those of `type`.
---@field default? any
---@field required? boolean
---@field registry? string The kind of `cleave.register` whose names it takes.
---@field names? fun(value: any): table<integer, string> With `registry`: the names inside a value that is no name itself.
---@field minor? boolean Whether a printed model leaves it out while it has its default.
---@field code? fun(value: any): any The user's own code that a value stands for, if any. A journal must notice its changes.
---@field rival? string An option that stands in for this one. `model:with` drops either for the other.
---@field min? number
---@field max? number
---@field above? number
---@field below? number
---@field infinite? boolean Whether `math.huge` is valid.
---@field check? fun(value: any): string? Returns what the value must be, if it is not.

---@class cleave.Declaration
---@field name string Such as "cleave.load", or "model:fit" for a method.
---@field signature? string Such as "(path, options) -> dataset".
---@field summary string
---@field options? cleave.Option[]
---@field example? string Runnable as it stands.
local Declaration = {}
Declaration.__index = Declaration

local api = {}

---@type table<string, cleave.Declaration>
api.declared = {}

---@type cleave.Option
api.seed = { name = "seed", type = "integer", default = 1, help = "Seeds the random numbers." }

local BOUNDS = {
  {
    field = "above",
    words = "above",
    holds = function(value, bound)
      return value > bound
    end,
  },
  {
    field = "min",
    words = "at least",
    holds = function(value, bound)
      return value >= bound
    end,
  },
  {
    field = "below",
    words = "below",
    holds = function(value, bound)
      return value < bound
    end,
  },
  {
    field = "max",
    words = "at most",
    holds = function(value, bound)
      return value <= bound
    end,
  },
}

local TYPE_WORDS = { integer = "a whole number", boolean = "true or false", any = "anything" }

---@param option cleave.Option
---@return any[]
function api.choices(option)
  local choices = option.choices
  return type(choices) == "function" and choices() or choices --[[@as any[]? ]] or {}
end

--- What an option takes, in words: `a number above 0, "scale" or "auto"`.
---@param option cleave.Option
---@return string
function api.expected(option)
  local limits = {}
  for _, bound in ipairs(BOUNDS) do
    if option[bound.field] then
      limits[#limits + 1] = (" %s %s"):format(bound.words, option[bound.field])
    end
  end
  local forms = {}
  for kind in (option.type or ""):gmatch "[^|]+" do
    local numeric = kind == "number" or kind == "integer"
    forms[#forms + 1] = (TYPE_WORDS[kind] or ("a " .. kind))
      .. (numeric and table.concat(limits, " and") or "")
  end
  for _, choice in ipairs(api.choices(option)) do
    forms[#forms + 1] = errors.show(choice)
  end
  local last = table.remove(forms)
  return #forms > 0 and table.concat(forms, ", ") .. " or " .. last or last
end

---@param option cleave.Option
---@param value number
---@return boolean
local function in_range(option, value)
  for _, bound in ipairs(BOUNDS) do
    if option[bound.field] and not bound.holds(value, option[bound.field]) then
      return false
    end
  end
  return math.abs(value) < math.huge or (option.infinite == true and value == math.huge)
end

--- The value in its proper form (2.0 as the integer 2), or nil if the option does not take it.
---@param option cleave.Option
---@param value any
---@return any
local function accept(option, value)
  for kind in (option.type or ""):gmatch "[^|]+" do
    if type(value) == "number" and (kind == "number" or kind == "integer") then
      local number = kind == "number" and value or math.tointeger(value)
      if number and in_range(option, number) then
        return number
      end
    elseif kind == "any" or kind == type(value) or kind == native.typename(value) then
      return value
    end
  end
  for _, choice in ipairs(api.choices(option)) do
    if choice == value then
      return value
    end
  end
  return nil
end

---@param value any
---@return boolean
function api.is_finite(value)
  return type(value) == "number" and value - value == 0
end

--- Checks one value against an option's rules. Also serves for plain arguments.
---@param caller string
---@param option cleave.Option
---@param value any
---@return any value
function api.check(caller, option, value)
  local accepted = accept(option, value)
  local expected = accepted == nil and api.expected(option) or option.check and option.check(accepted)
  if expected then
    local words = {}
    for _, choice in ipairs(type(value) == "string" and api.choices(option) or {}) do
      words[#words + 1] = type(choice) == "string" and choice or nil
    end
    local nearest = #words > 1 and errors.meant(value, words)
    local hint = nearest and ('; did you mean "%s"?'):format(nearest) or ""
    errors.raise("%s: %s must be %s, not %s%s", caller, option.name, expected, errors.show(value), hint)
  end
  return accepted
end

---@param name any
---@return cleave.Option?
function Declaration:option(name)
  for _, option in ipairs(self.options or {}) do
    if option.name == name then
      return option
    end
  end
end

---@param declaration cleave.Declaration
---@param name any
local function refuse_unknown(declaration, name)
  if type(name) ~= "string" then
    errors.raise("%s: options need names, as in { name = value }", declaration.name)
  end
  local names = tables.map(declaration.options or {}, function(option)
    return option.name
  end)
  local meant = errors.meant(name, names)
  local hint = meant and ("did you mean '%s'?"):format(meant)
    or "it takes " .. (#names > 0 and table.concat(names, ", ") or "none")
  errors.raise("%s: unknown option '%s'; %s", declaration.name, name, hint)
end

--- Checks a user's options, and returns a new table with the defaults filled in.
---@param given any
---@return table
function Declaration:resolve(given)
  if given ~= nil and (type(given) ~= "table" or rawequal(given, require "cleave")) then
    errors.raise("%s: options come in a table, as in { name = value }, not %s", self.name, errors.show(given))
  end
  given = given or {}
  for name in pairs(given) do
    if not self:option(name) then
      refuse_unknown(self, name)
    end
  end
  local resolved = {}
  for _, option in ipairs(self.options or {}) do
    local value = given[option.name]
    if value ~= nil then
      resolved[option.name] = api.check(self.name, option, value)
    elseif option.required then
      errors.raise("%s: the option '%s' is required. %s", self.name, option.name, option.help)
    else
      resolved[option.name] = tables.copy(option.default)
    end
  end
  return resolved
end

--- Rules for a table inside an option, which has no entry of its own in help.
---@param name string
---@param options cleave.Option[]
---@return cleave.Declaration
function api.rules(name, options)
  return setmetatable({ name = name, summary = "", options = options }, Declaration)
end

--- For a call that takes no options: raises if an argument is a table of them.
---@param caller string
---@param ... any
function api.refuse_options(caller, ...)
  for i = 1, select("#", ...) do
    local given = select(i, ...)
    if tables.is_plain(given) and type(next(given)) == "string" then
      api.rules(caller, {}):resolve(given)
    end
  end
end

---@param fields table The fields of a `cleave.Declaration`.
---@return cleave.Declaration
function api.declare(fields)
  api.declared[fields.name] = setmetatable(fields, Declaration)
  return fields
end

return api
