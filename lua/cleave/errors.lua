--- Errors that point at the user's line, and notices on standard error.
local native = require "cleave.native"

local errors = {}

native.set_library_prefix((debug.getinfo(1, "S").source:gsub("errors%.lua$", "")))

--- Raises a message that names the cause and says what to do.
---@param format string
---@param ... any Arguments for `string.format`.
function errors.raise(format, ...)
  error(native.user_position() .. format:format(...), 0)
end

--- True for the error that Ctrl-C raises, which every `pcall` in the library must pass on.
---@param err any
---@return boolean
function errors.is_interrupt(err)
  return type(err) == "string" and err:find "^[^\n]*interrupted!" ~= nil
end

--- An error's text without its leading file and line.
---@param err any
---@return string
function errors.reason(err)
  return (tostring(err):gsub("^[^\n]-:%d+: ", "", 1))
end

--- Raises unless a method's receiver is of the right kind.
---@param is_right boolean
---@param kind string
---@param receiver any
function errors.check_self(is_right, kind, receiver)
  if not is_right then
    errors.raise("expected a %s, got %s; call methods with ':'", kind, errors.show(receiver))
  end
end

--- For a `<close>` variable: calls `cleanup` when the block ends, with the error if one ended it.
---@param cleanup fun(failure: any)
---@return table
function errors.finally(cleanup)
  return setmetatable({}, {
    __close = function(_, failure)
      cleanup(failure)
    end,
  })
end

--- Where notices go. Replace it to collect or silence them.
---@param message string
function errors.on_notice(message)
  io.stderr:write("cleave: ", message, "\n")
end

--- Tells the user about something that cleave decided for them.
---@param format string
---@param ... any
function errors.notice(format, ...)
  errors.on_notice(format:format(...))
end

--- Until the result is closed, notices go to `listener`.
---@param listener fun(message: string)
---@return table guard
function errors.divert_notices(listener)
  local previous = errors.on_notice
  errors.on_notice = listener
  return errors.finally(function()
    errors.on_notice = previous
  end)
end

--- Until the result is closed, each distinct notice is given once. For loops of many fits.
---@return table guard
---@nodiscard
function errors.notice_once()
  local previous, seen = errors.on_notice, {}
  return errors.divert_notices(function(message)
    if not seen[message] then
      seen[message] = true
      previous(message)
    end
  end)
end

--- Whether a value is a `cleave.stream`, which is a table but holds no rows.
---@param value any
---@return boolean
function errors.is_stream(value)
  local meta = debug.getmetatable(value)
  return meta ~= nil and rawget(meta, "__name") == "cleave.Stream"
end

--- A value as a message should show it.
---@param value any
---@return string
function errors.show(value)
  if errors.is_stream(value) then
    return "a stream, which only a model's fit and score, and cleave.evaluate, take; loop over its chunks()"
  end
  local kind = type(value)
  if kind == "string" then
    local cut = utf8.len(value) and utf8.offset(value, 61)
    local shown = cut and cut <= #value and value:sub(1, cut - 1) .. "..." or value
    return '"' .. native.text_visible(shown) .. '"'
  elseif value ~= value then
    return "NaN"
  elseif kind == "number" or kind == "boolean" or kind == "nil" then
    return tostring(value)
  elseif rawequal(value, require "cleave") then
    return "cleave itself (call its functions with '.', not ':')"
  end
  return "a " .. (native.typename(value) or kind)
end

--- The first few of a list of values, as a message should show them.
---@param values any[]
---@param show? fun(value: any): string
---@return string
function errors.show_list(values, show)
  local MAX_SHOWN = 8
  local shown = {}
  for i = 1, math.min(#values, MAX_SHOWN) do
    shown[i] = (show or errors.show)(values[i])
  end
  return table.concat(shown, ", ")
    .. (#values > MAX_SHOWN and (" and %d more"):format(#values - MAX_SHOWN) or "")
end

---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local above, before = {}, {}
  for j = 0, #b do
    above[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], before[j - 2] + 1) -- two letters that changed places
      end
    end
    above, before = row, above
  end
  return above[#b]
end

--- Names that start with this many equal letters probably share a stem.
local STEM = 4

--- The name that is most like the typed one, and the share of their letters that differ.
---@param typed any
---@param names string[]
---@return string? name
---@return number distance
local function closest(typed, names)
  typed = tostring(typed):sub(1, 64):lower()
  local best, best_distance = nil, math.huge
  for _, name in ipairs(names) do
    local lowered = name:sub(1, 64):lower()
    local distance = edit_distance(typed, lowered) / math.max(#typed, #lowered, 1)
    if #lowered > 2 and #typed > 2 and (typed:find(lowered, 1, true) or lowered:find(typed, 1, true)) then
      distance = distance / 4 -- learning_rate means rate
    elseif #typed > STEM and typed:sub(1, STEM) == lowered:sub(1, STEM) then
      distance = distance * 0.75 -- halve means halving
    end
    if distance < best_distance then
      best, best_distance = name, distance
    end
  end
  return best, best_distance
end

--- Names that differ in more than this share of their letters are not slips of one another.
local MAX_SLIP = 0.4

--- The name that was meant, if one is known by that name elsewhere or is spelt much like it.
---@param typed any
---@param names string[]
---@return string?
function errors.meant(typed, names)
  local known = require("cleave.tables").positions(names)
  for _, synonym in ipairs(require("cleave.synonyms")[tostring(typed):lower()] or {}) do
    if known[synonym] then
      return synonym
    end
  end
  local name, distance = closest(typed, names)
  return distance <= MAX_SLIP and name or nil
end

--- The end of a message about an unknown name: the one that was meant, or else those that there are.
---@param typed any
---@param names string[]
---@return string
function errors.hint(typed, names)
  local meant = errors.meant(typed, names)
  if meant then
    return ("; did you mean %s?"):format(errors.show(meant))
  end
  return #names > 0 and "; there are " .. errors.show_list(names) or ""
end

return errors
