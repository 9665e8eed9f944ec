--- `cleave.define`: turns a user's Lua functions into a family of models or of transforms.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local handle = require "cleave.estimator.handle"
local matrix = require "cleave.data.matrix"
local model = require "cleave.model"
local native = require "cleave.native"
local tables = require "cleave.tables"

local DEFINE = api.declare {
  name = "cleave.define",
  signature = "{ name, options, fit, predict } -> constructor",
  summary = "Makes a model or a transform from Lua functions. It works in pipelines, sweeps, save and help.",
  options = {
    { name = "name", type = "string", required = true, help = "Its name in help and in saved files." },
    { name = "summary", type = "string", default = "Defined in Lua.", help = "One line for help." },
    { name = "example", type = "string", help = "Code for help." },
    {
      name = "options",
      type = "table",
      default = {},
      help = "Defaults by name, or a list of { name, type, default, help, min, max }.",
    },
    { name = "fit", type = "function", help = "(self, data, run) -> plain data, kept as self.state." },
    {
      name = "update",
      type = "function",
      help = "(self, data) -> the state after one pass over more rows; self.state is nil at first.",
    },
    { name = "predict", type = "function", help = "(self, data) -> a list with a value for each row." },
    {
      name = "decision",
      type = "function",
      help = "(self, data) -> scores, a column for each class or one for two.",
    },
    { name = "probability", type = "function", help = "(self, data) -> a column for each class." },
    {
      name = "transform",
      type = "function",
      help = "(self, data) -> rows, a matrix or a dataset. Makes it a transform.",
    },
    {
      name = "task",
      choices = { "classification", "regression", "outliers" },
      help = "By default its `task` option, else the data's.",
    },
    { name = "methods", type = "table", default = {}, help = "More methods, by name." },
    { name = "row_methods", type = "table", help = "The names of those whose first argument is rows." },
    {
      name = "export",
      type = "function",
      help = "(self, stages) adds the stages that compute its scores or outputs, for model:export.",
    },
    {
      name = "axes",
      type = "table|function",
      help = "For cleave.tune: a list of values for each option, or a function(self, scales) that gives those.",
    },
    {
      name = "batch_only",
      type = "boolean",
      help = "Whether `resume` on new rows forgets the earlier ones, which then draws a notice.",
    },
    { name = "regressor", type = "string", help = "The model that cleave-train takes for a numeric target." },
    {
      name = "weighted",
      type = "boolean",
      default = false,
      help = "Adds the option class_weight, which is multiplied into data.weights.",
    },
    {
      name = "raw",
      type = "boolean",
      default = false,
      help = "Whether the model takes missing values and categories.",
    },
  },
  example = [[
local mean = cleave.define {
  name = "mean",
  task = "regression",
  fit = function(self, data) return { mean = cleave.matrix(data:labels()):mean() } end,
  predict = function(self, data) return (cleave.matrix(#data, 1) + self.state.mean):column(1) end,
}
print(cleave.cross_validate(mean(), cleave.datasets.diabetes()))]],
}

--- The rules for one option, in the list form of `options`.
local OPTION = api.rules("cleave.define: an option", {
  { name = "name", type = "string", required = true, help = "It names the option." },
  { name = "help", type = "string", default = "" },
  { name = "type", type = "string" },
  { name = "choices", type = "table" },
  { name = "default", type = "any" },
  { name = "required", type = "boolean" },
  { name = "min", type = "number" },
  { name = "max", type = "number" },
  { name = "above", type = "number" },
  { name = "below", type = "number" },
  { name = "infinite", type = "boolean" },
  { name = "check", type = "function" },
})

--- A bare default takes values of its own type; false stands for "none" and takes anything.
---@param given table
---@return cleave.Option[]
local function declared_options(given)
  return tables.map(tables.sorted_keys(given), function(key)
    local bare = type(key) == "string"
    local option =
      OPTION:resolve(bare and { name = key, default = given[key], infinite = true } or given[key])
    option.type = option.type
      or (not option.choices and (option.default and type(option.default) or "any") or nil)
    if option.default ~= nil then
      api.check(DEFINE.name, option, option.default)
    end
    return option
  end)
end

--- A saved file names its family, so a built-in name must keep its meaning.
---@param definition table
---@return boolean built_in
local function check_name(definition)
  local module = getmetatable(require "cleave").modules[definition.name]
  local source = definition.fit and debug.getinfo(definition.fit, "S").source or ""
  if module and not source:find(module:gsub("%.", "/") .. ".lua", 1, true) then
    errors.raise(
      'cleave.define: the name "%s" is built in; pick another, such as "my_%s"',
      definition.name,
      definition.name
    )
  elseif definition.name == "" then
    errors.raise "cleave.define: the name must not be empty"
  end
  return module ~= nil
end

---@param definition table
local function check_hooks(definition)
  local predicts = definition.predict or definition.decision or definition.probability
  if definition.transform and predicts then
    errors.raise "cleave.define: give `transform` for a transform or `predict` for a model, not both"
  elseif not definition.transform and not (predicts and definition.fit) then
    errors.raise "cleave.define: a model needs the functions `fit` and `predict`; a transform needs `transform`"
  end
  for name, method in pairs(definition.methods) do
    api.check(DEFINE.name, { name = "the method " .. errors.show(name), type = "function" }, method)
    local is_taken = model.methods[name] and (name ~= "update" or definition.update) -- else theirs replaces it
    if is_taken or name == "transform" then
      errors.raise("cleave.define: the method '%s' is built in; give yours another name", name)
    end
  end
end

--- What a hook gave for the rows of `data`, as a matrix.
---@param result any
---@param data cleave.Dataset
---@param hook string For messages.
---@return cleave.Matrix
local function as_matrix(result, data, hook)
  if type(result) == "table" then
    result = type(result[1]) == "number" and native.column(result) or matrix.matrix(result)
  elseif native.typename(result) ~= "cleave.Matrix" then
    errors.raise("%s must return a matrix or a list of rows, not %s", hook, errors.show(result))
  end
  if result.rows ~= #data then
    errors.raise("%s gave %d rows for %d; it must give one for each", hook, result.rows, #data)
  end
  return result
end

--- Wraps the user's `decision` or `probability`, checking the shape of what it gives.
---@param definition table
---@param name "decision"|"probability"
---@return function?
local function scores_hook(definition, name)
  local hook = ("%s of %s"):format(name, definition.name)
  return definition[name]
    and function(self, data)
      local classes = self.classes and #self.classes or 1
      local columns = (name == "decision" and classes == 2) and 1 or classes
      if #data == 0 then
        return matrix.matrix(0, columns)
      end
      local scores = as_matrix(handle.call_exposed(self, definition[name], data), data, hook)
      if scores.cols == 2 and columns == 1 and classes == 2 then
        return scores:dot(native.column { -1, 1 })
      elseif scores.cols ~= columns then
        errors.raise(
          "%s gave %d columns; it must give %d, in the order of self.classes",
          hook,
          scores.cols,
          columns
        )
      end
      return scores.sparse and scores:dense() or scores
    end
end

---@param definition table
---@return fun(self: any, data: cleave.Dataset): any[]
local function predict_hook(definition)
  return function(self, data)
    if #data == 0 then
      return {}
    elseif self.classes and not definition.predict then
      return model.classify(self, data)
    elseif not definition.predict then
      errors.raise("%s needs a `predict` function for %s", definition.name, self.task)
    end
    local values = handle.call_exposed(self, definition.predict, data)
    if type(values) ~= "table" or #values ~= #data then
      local gave = type(values) == "table" and #values .. " values" or errors.show(values)
      errors.raise(
        "predict of %s gave %s for %d rows; it must give a list with one for each",
        definition.name,
        gave,
        #data
      )
    end
    return self.task == "regression" and values or tables.map(values, dataset.label)
  end
end

--- The third argument of a user's `fit`.
---@class cleave.DefinedRun
---@field state any That of the model which this fit resumes or starts from, if any.
---@field step fun(measure: string, value: number): boolean Ends an epoch; false means stop now.

--- Gives the user's side of a run, and a function that says how many steps it has taken.
---@param self any
---@param run cleave.Run
---@return cleave.DefinedRun
---@return fun(): integer
local function user_run(self, run)
  local previous = run.from or (run.resume and self or nil)
  local steps = run.resume and self.report.iterations or 0
  local function step(measure, value)
    api.check("run.step", { name = "the measure", type = "string" }, measure)
    api.check("run.step", { name = "the value", type = "number" }, value)
    steps = steps + 1
    local ok, go_on = pcall(
      run.report,
      { iteration = steps, epoch = steps, unit = "epoch", measure = measure, [measure] = value }
    )
    if not (ok and go_on) then
      run.stopped, run.failure =
        not ok and errors.is_interrupt(go_on) and "interrupt" or "callback", not ok and { go_on } or nil
    elseif run.deadline and native.clock() >= run.deadline then
      run.stopped = "time_limit"
    end
    return not run.stopped
  end
  return { state = previous and tables.copy(previous.state), step = step }, function()
    return steps
  end
end

--- After Ctrl-C the model stays usable if its `fit` had already set `self.state`.
---@param definition table
---@return function
local function fit_hook(definition)
  return function(self, examples, run)
    local weights = examples.weights and native.values(examples.weights)
    local data = dataset.derive(examples.data, { weights = weights })
    local given, steps = user_run(self, run)
    local before = steps()
    self.state = nil
    local ok, state, report = pcall(handle.call_exposed, self, definition.fit, data, given)
    if not ok and errors.is_interrupt(state) and self.state ~= nil then
      run.stopped, state = "interrupt", nil
    elseif not ok and type(state) == "string" and errors.reason(state) == state then
      errors.raise("%s", state) -- a learner cannot know how far up the user's line is
    elseif not ok then
      error(state, 0)
    end
    if state ~= nil then
      self.state = state
    end
    local outcome = { converged = not run.stopped, reason = "finished" }
    if ok and steps() == before then
      given.step("rows", #data)
    end
    return tables.merge(outcome, type(report) == "table" and report or nil, { iterations = steps() })
  end
end

--- An error leaves the state as the user's function left it.
---@param definition table
---@return function?
local function update_hook(definition)
  return definition.update
    and function(self, examples, run)
      local weights = examples.weights and native.values(examples.weights)
      if run.from then
        self.state = tables.copy(run.from.state)
      end
      local state =
        handle.call_exposed(self, definition.update, dataset.derive(examples.data, { weights = weights }))
      if state ~= nil then
        self.state = state
      end
      return {
        converged = false,
        reason = "made one pass",
        iterations = (self.report and self.report.iterations or 0) + 1,
      }
    end
end

---@param definition table
---@return cleave.Family
local function model_family(definition)
  return {
    raw = definition.raw,
    open_categories = definition.raw,
    regressor = definition.regressor,
    batch_only = definition.batch_only,
    axes = definition.axes and function(self, scales)
      local axes = definition.axes
      return type(axes) == "function" and handle.call_exposed(self, axes, scales) or axes
    end,
    readable_in_training = true,
    task = function(given, data)
      local chosen = (given.task == "classification" or given.task == "regression") and given.task
      return definition.task or chosen or data.task or "classification"
    end,
    fit = fit_hook(definition),
    update = update_hook(definition),
    predict = predict_hook(definition),
    decision = scores_hook(definition, "decision"),
    probability = scores_hook(definition, "probability"),
    snapshot = function(self)
      return { state = self.state }
    end,
    restore = function(self, snapshot)
      self.state = type(snapshot) == "table" and snapshot.state or nil
    end,
  }
end

--- The new features keep the rows' labels, and the old names if their count is unchanged.
---@param definition table
---@return table
local function transform_family(definition)
  local hook = "transform of " .. definition.name
  return {
    open_categories = true,
    fit = function(self, data)
      return not definition.fit and {} or handle.call_exposed(self, definition.fit, data)
    end,
    transform = function(self, data)
      local result = handle.call_exposed(self, definition.transform, data)
      if type(result) == "table" and type(result[1]) == "table" then
        result = dataset.view(result)
      end
      local layout = native.typename(result) == "cleave.Dataset" and result.schema
      local x = as_matrix(layout and result.x or result, data, hook)
      layout = layout or { count = x.cols }
      if not layout.names and x.cols == data.schema.count then
        layout = tables.merge(layout, { names = data.schema.names, first_index = data.schema.first_index })
      end
      return dataset.derive(data, { x = x, schema = layout })
    end,
  }
end

--- The definition without what cannot change a score, so that a journal does not depend on that.
---@param definition table
---@return table
local function learning_part(definition)
  local part = tables.merge(definition)
  part.export, part.axes, part.row_methods, part.regressor, part.batch_only = nil, nil, nil, nil, nil
  return part
end

---@param given table
---@return fun(options: table?): any
local function define(given)
  local definition = DEFINE:resolve(given)
  local built_in = check_name(definition)
  check_hooks(definition)
  local options = declared_options(definition.options)
  options[#options + 1] = definition.weighted and model.class_weight or nil
  local family = tables.merge((definition.transform and transform_family or model_family)(definition), {
    name = definition.name,
    summary = definition.summary,
    example = definition.example,
    options = options,
    methods = definition.methods,
    row_methods = definition.row_methods,
    export = definition.export and function(self, stages)
      handle.call_exposed(self, definition.export, stages)
    end,
    fields = {
      state = function(self)
        return self.state
      end,
    },
    definition = learning_part(definition),
    built_in = built_in,
  })
  return (definition.transform and require "cleave.transforms" or model).family(family)
end

return { define = define }
