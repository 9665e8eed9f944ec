--- Composites: estimators that hold other estimators, their `parts`. An option of a part is named by
--- a path, such as "polynomial.degree" or "2.low". Those of the *main* part, which is the one that
--- gives a wrapper's answers and comes last, need no path.
local errors = require "cleave.errors"
local handle = require "cleave.estimator.handle"
local tables = require "cleave.tables"

local parts = {}

--- The instances of the parts; none for an estimator that is no composite.
---@param self any
---@return any[]
function parts.of(self)
  return tables.map(handle.instance(self).parts or {}, handle.instance)
end

--- The instance of the main part, if there is one.
---@param self any
---@return any
function parts.main(self)
  self = handle.instance(self)
  return self.family.main and handle.instance(self.family.main(self))
end

--- The instances that data passes through in turn: a pipeline's steps, or else the estimator alone.
---@param self any
---@return any[]
function parts.steps(self)
  self = handle.instance(self)
  return self.family.sequence and parts.of(self) or { self }
end

--- The positions of the parts that a path starts with, and the rest of the path.
---@param self any
---@param path string
---@return integer[] positions
---@return string? rest
local function named_by(self, path)
  local positions, rest = {}, nil
  local numbered = self.family.sequence or #self.parts > 1
  for i, part in ipairs(parts.of(self)) do
    for _, prefix in ipairs { part.family.name .. ".", numbered and i .. "." or nil } do
      if path:sub(1, #prefix) == prefix then
        positions[#positions + 1], rest = i, path:sub(#prefix + 1)
      end
    end
  end
  return positions, rest
end

--- The position of the part that an option's name leads to, and its name there. An option of the
--- estimator itself has no position.
---@param self any
---@param name any
---@return integer? position
---@return any name
function parts.route(self, name)
  self = handle.instance(self)
  if not self.parts or type(name) ~= "string" or self.family.declaration:option(name) then
    return nil, name
  end
  local positions, rest = named_by(self, name)
  if #positions > 0 then
    return #positions == 1 and positions[1] or nil, rest
  end
  return self.family.main and #self.parts or nil, name
end

--- The declaration of the option that a name or a path leads to, if any.
---@param self any
---@param name any
---@return cleave.Option?
function parts.option(self, name)
  self = handle.instance(self)
  local position, rest = parts.route(self, name)
  if position then
    return parts.option(self.parts[position], rest)
  end
  return self.family.declaration:option(name)
end

--- Raises if a name that leads nowhere is a faulty path, or lacks its path.
---@param self any
---@param name string
local function check_path(self, name)
  local positions, prefix, main = named_by(self, name), name:match "^(.+)%.", parts.main(self)
  local names = tables.map(parts.of(self), function(part)
    return part.family.name
  end)
  if #positions > 1 then
    errors.raise(
      'the %s has two %s steps; name one by its number, as in "%d.option"',
      self.family.name,
      names[positions[1]],
      positions[2]
    )
  elseif prefix and #positions == 0 and not (main and main.parts) then
    errors.raise("the %s has no step %s%s", self.family.name, errors.show(prefix), errors.hint(prefix, names))
  end
  for i, part in ipairs(self.parts) do
    if parts.option(part, name) then
      local owner = (main or self).family.name
      errors.raise("%s has no option '%s'; did you mean [\"%s.%s\"]?", owner, name, names[i], name)
    end
  end
end

--- Sorts changes of options into the estimator's own and those of each part.
---@param self any An instance.
---@param changes table
---@return table own
---@return table<integer, table> by_part
function parts.divide(self, changes)
  local own, by_part = {}, {}
  for name, value in pairs(changes) do
    if self.parts and type(name) == "string" and not parts.option(self, name) then
      check_path(self, name)
    end
    local position, rest = parts.route(self, name)
    if position then
      by_part[position] = tables.merge(by_part[position], { [rest] = value })
    else
      own[name] = value
    end
  end
  return own, by_part
end

return parts
