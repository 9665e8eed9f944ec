--- The base of everything that is fitted: models, transforms, pipelines and other wrappers.
---
--- A *family* is a table of hooks. The hooks get an *instance* as `self`, and keep what they learn
--- in its fields. Users hold a *handle* (see handle.lua). Each fit works on a new instance, and the
--- handle keeps that only if the fit is accepted, so a fit must not change the state that it starts from.
local api = require "cleave.api"
local errors = require "cleave.errors"
local handle = require "cleave.estimator.handle"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local tables = require "cleave.tables"

--- What models, or transforms, have in common beyond this base.
---@class cleave.Kind
---@field name "model"|"transform"
---@field type_name string
---@field methods table<string, function>
---@field families table<string, any> By name, those that are made from options alone.
---@field composites table<string, any> By name, those that also have parts.
---@field describe fun(self: any): string[] Lines about a fitted one.
---@field check_given? fun(family: any, given: any) Raises for an option that belongs elsewhere.

---@class cleave.EstimatorFamily: cleave.AlignOptions
---@field name string
---@field summary? string
---@field signature? string By default that of a constructor with options alone.
---@field example? string
---@field options? cleave.Option[]
---@field declaration? cleave.Declaration Made from the fields above, unless the family brings it.
---@field check? fun(options: table, given: table) Raises if options conflict, and may adjust them.
---@field allocate? fun(fields: table): userdata Wraps the fields in a C object.
---@field methods? table<string, function> Further public methods. They get the instance.
---@field row_methods? string[] Those that take rows first, which a pipeline must transform for them.
---@field fields? table<string, fun(self: any): any> Further public fields, by how they are read.
---@field snapshot? fun(self: any): any The fitted state as a file holds it; by default `self.state`.
---@field restore? fun(self: any, state: any) The reverse. The state may come from a damaged file.
---@field export? fun(self: any, stages: cleave.ExportStages) Adds the stages that compute its output.
---@field readable_in_training? boolean Whether a callback may predict with it.
---@field check_parts? fun(parts: any[]) Marks a composite. Raises unless the parts suit it.
---@field main? fun(self: any): any The part that gives a wrapper's answers.
---@field sequence? boolean Whether it is nothing but its parts, each fed by the one before.
---@field stand_in? boolean Whether its main part is saved and exported in its place.
---@field remake? fun(given: table, parts: any[]): any What `with` calls in place of `new`.
---@field show? fun(self: any): string Replaces the usual summary.
---@field definition? table What `cleave.define` was given, if it made the family.
---@field built_in? boolean Whether that definition is one of cleave's own.
---@field kind? cleave.Kind This and the rest are set by the base.
---@field forwarded? fun(self: any): table<string, function> The methods that a wrapper passes on.
---@field inherited? fun(self: any, key: any): any The fields that a wrapper takes from its parts.
---@field handle_metatable? table
---@field instance_metatable? table
---@field resolve? fun(given: table?): table
---@field new? fun(...: any): any The constructor.

---@class cleave.Estimator
---@field family cleave.EstimatorFamily
---@field handle any
---@field given table The options as the user gave them.
---@field options table The options with their resolved values.
---@field parts? any[] The handles of a composite's parts.
---@field fitted boolean
---@field training? boolean
---@field closed? boolean
---@field exposed? boolean See `handle.call_exposed`.
---@field schema cleave.Schema Of its input.
---@field state any
local Estimator = {}

local estimator = { methods = Estimator, instance = handle.instance }

--- The instance behind a method's receiver.
---@param value any
---@param kind? cleave.Kind
---@return any
function estimator.check(value, kind)
  local self = handle.instance(value)
  if not self or (kind and self.family.kind ~= kind) then
    errors.check_self(false, kind and kind.name or "model", value)
  end
  return self
end

--- The same, and raises unless it can give answers.
---@param value any
---@param kind? cleave.Kind
---@return any
function estimator.check_fitted(value, kind)
  local self = estimator.check(value, kind)
  if self.training then
    if not self.family.readable_in_training then
      errors.raise("this %s is being trained; use it after fit returns", self.family.kind.name)
    end
  elseif not self.fitted then
    errors.raise(
      "this %s is not fitted%s; call %s:fit(data) first",
      self.family.name,
      self.closed and ", since it is closed" or "",
      self.family.kind.name
    )
  end
  return self
end

--- An unfitted instance. A sequence has no `fitted` of its own, since its parts tell that.
---@param like { family: cleave.EstimatorFamily, handle: any, given: table, parts: any[]? }
---@param options? table
---@return any
local function new_instance(like, options)
  local family = like.family
  local fields = { family = family, handle = like.handle, parts = like.parts }
  fields.options = options or family.resolve(like.given)
  fields.given = tables.copy(tables.merge(like.given))
  if not family.sequence then
    fields.fitted = false
  end
  setmetatable(fields, family.instance_metatable)
  local self = family.allocate and family.allocate(fields) or fields
  handle.point(self, self)
  return self
end

--- A new estimator. A composite takes over the parts as they are; its constructor copies them first.
---@param family cleave.EstimatorFamily
---@param given? table
---@param own_parts? any[]
---@return any handle
function estimator.new(family, given, own_parts)
  local options = family.resolve(given)
  if family.check_parts then
    family.check_parts(own_parts or {})
  end
  local made = handle.new(family)
  local like = { family = family, handle = made, given = given, parts = own_parts }
  handle.point(made, new_instance(like, options))
  return made
end

--- A second instance with what the first has learned. A Lua state is shared, and a C one is copied.
---@param source any
---@param owner any An instance of the handle that the copy is for.
---@return any
local function duplicate(source, owner)
  local family = source.family
  local like = { family = family, handle = owner.handle, given = source.given, parts = owner.parts }
  local self = new_instance(like, tables.copy(source.options))
  if not family.allocate then
    for key, value in next, source do
      rawset(self, key, rawget(self, key) or value)
    end
    return self
  end
  for _, key in ipairs { "fitted", "schema", "task", "classes", "eligible", "report" } do
    self[key] = source[key]
  end
  family.restore(self, family.snapshot(source))
  return self
end

--- Makes an estimator what a fitted one of the same build is.
---@param target any
---@param source any
function estimator.adopt(target, source)
  target, source = handle.instance(target), handle.instance(source)
  for i, part in ipairs(target.parts or {}) do
    if handle.instance(source.parts[i]).fitted then -- an ensemble's parts are only patterns
      estimator.adopt(part, source.parts[i])
    end
  end
  handle.point(target.handle, duplicate(source, target))
end

--- The instances of an estimator and of all its parts.
---@param self any
---@param list any[]
---@return any[]
local function with_all_parts(self, list)
  list[#list + 1] = self
  for _, part in ipairs(parts.of(self)) do
    with_all_parts(part, list)
  end
  return list
end

--- One fit. `learn` fills a new instance, to which the handle points meanwhile so that callbacks
--- see it. If `learn` raises, the handle and all the parts go back to the instances that they had.
--- A sequence whose last step accepted its fit before raising, as after Ctrl-C, stays as it is.
---@param value any
---@param learn fun(self: any)
---@param resume? boolean Whether the new instance starts with the present state.
---@return any instance
function estimator.fit(value, learn, resume)
  local old = handle.instance(estimator.check(value).handle)
  estimator.check_idle(old)
  local before, last = with_all_parts(old, {}), old.family.sequence and parts.main(old)
  local self, accepted = resume and duplicate(old, old) or new_instance(old), false
  local _ <close> = errors.finally(function()
    self.training = nil
    accepted = accepted or last and parts.main(self) ~= last and self.fitted
    for _, instance in ipairs(accepted and {} or before) do
      if handle.instance(instance) then -- a callback may have closed a part
        handle.point(instance.handle, instance)
      end
    end
  end)
  self.training = true
  if not self.family.sequence then
    self.fitted = false
  end
  handle.point(self.handle, self)
  learn(self)
  if not self.family.sequence then
    self.fitted = true
  end
  accepted = true
  return self
end

---@param self any An instance.
function estimator.check_idle(self)
  if self.training then
    errors.raise("this %s is being trained; a callback cannot fit it again", self.family.kind.name)
  end
end

--- `with { model = other }` puts another model in place of a wrapper's main part, or of the model itself.
---@param self any
---@param changes table
---@return any
local function with_model(self, changes)
  local other, rest = handle.instance(changes.model), tables.merge(changes)
  if not (other and other.family.kind.name == "model" and self.family.kind == other.family.kind) then
    errors.raise(
      "`model` replaces one model by another, such as cleave.svm(), not by %s",
      errors.show(changes.model)
    )
  end
  rest.model = nil
  if self.family.main then
    other =
      estimator.new(self.family, self.given, tables.merge(self.parts, { [#self.parts] = changes.model }))
  end
  return other:with(rest)
end

---@param changes? table
---@return any
function Estimator:with(changes)
  self = estimator.check(self)
  local family = self.family
  if changes ~= nil and type(changes) ~= "table" then
    family.declaration:resolve(changes)
  end
  if changes and changes.model ~= nil and not family.declaration:option "model" then
    return with_model(self, changes)
  end
  local kept, own, by_part = tables.merge(self.given), parts.divide(self, changes or {})
  for _, option in ipairs(family.declaration.options or {}) do
    if option.rival and (own[option.name] or own[option.rival]) then
      kept[option.name], kept[option.rival] = nil, nil
    end
  end
  local copies = self.parts and {}
  for i, part in ipairs(parts.of(self)) do
    copies[i] = part:with(by_part[i])
  end
  if family.remake then
    return family.remake(tables.merge(kept, own), copies)
  end
  return estimator.new(family, tables.merge(kept, own), copies)
end

--- Releases what it and its parts have learned, and leaves it unfitted.
function Estimator:close()
  local all = with_all_parts(handle.instance(estimator.check(self).handle), {})
  for _, instance in ipairs(all) do
    if instance.training or instance.exposed then
      errors.raise("this %s is in use by a running call; wait until that returns", instance.family.kind.name)
    end
    native.check_unpinned(instance)
  end
  for _, instance in ipairs(all) do
    local blank = new_instance(instance)
    blank.closed = true
    handle.point(instance.handle, blank)
    handle.point(instance, nil)
    if blank.family.allocate then
      instance:close()
    end
  end
end

---@param path string
function Estimator:save(path, ...)
  api.refuse_options("model:save", ...)
  require("cleave.storage").save(self, path)
end

---@return string
function Estimator:dump(...)
  api.refuse_options("model:dump", ...)
  return require("cleave.storage").dump(self)
end

---@return string
function Estimator:summary()
  return require("cleave.model.summary").of(estimator.check(self))
end

--- From each method that a family brings to its public form. Families that share a method share
--- that too, so that help knows it.
---@type table<function, function>
local public_methods = setmetatable({}, { __mode = "k" })

---@param self any
---@param first any
---@return any ...
local function hiding_instance(self, first, ...)
  if rawequal(first, self) then
    return self.handle, ...
  end
  return first, ...
end

---@param name string
---@param method function
---@return function
local function public_method(name, method)
  public_methods[method] = public_methods[method]
    or function(receiver, ...)
      local self = estimator.check(receiver)
      if self.family.methods[name] ~= public_methods[method] then
        errors.raise("this %s method belongs to another kind of model; call methods with ':'", name)
      elseif self.family.definition then
        return handle.call_method(self, method, ...)
      end
      return hiding_instance(self, method(self, ...))
    end
  return public_methods[method]
end

---@param self any
---@return any
local function state_of(self)
  return self.state
end

---@param self any
---@param state any
local function set_state(self, state)
  self.state = state
end

--- Completes a family, declares it for help and for loading saved files, and gives its constructor.
---@param kind cleave.Kind
---@param family cleave.EstimatorFamily
---@return fun(options: table?): any
function estimator.family(kind, family)
  family.kind, family.fields = kind, family.fields or {}
  family.snapshot, family.restore = family.snapshot or state_of, family.restore or set_state
  family.declaration = family.declaration
    or api.declare {
      name = "cleave." .. family.name,
      signature = family.signature or ("{ options } -> " .. kind.name),
      summary = family.summary,
      options = family.options,
      example = family.example,
    }
  family.methods = tables.merge(family.methods)
  for name, method in pairs(family.methods) do
    family.methods[name] = public_method(name, method)
  end
  local methods = tables.merge(kind.methods, family.methods)
  family.handle_metatable = handle.metatable(family, methods)
  family.instance_metatable = {
    __name = kind.type_name,
    __tostring = Estimator.summary,
    __index = family.inherited and function(self, key)
      return methods[key] or family.inherited(self, key)
    end or methods,
  }
  function family.resolve(given)
    if kind.check_given then
      kind.check_given(family, given)
    end
    local options = tables.copy(family.declaration:resolve(given))
    if family.check then
      family.check(options, given or {})
    end
    return options
  end
  function family.new(given)
    return estimator.new(family, given)
  end
  local by_name = family.check_parts and kind.composites or kind.families
  by_name[family.name] = family
  return family.new
end

return estimator
