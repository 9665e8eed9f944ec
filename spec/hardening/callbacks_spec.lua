-- Each kind of callback does each kind of mischief to what the running call is using.
local cleave = require "cleave"
local native = require "cleave.native"
local support = require "spec.hardening.support"
local tables = require "cleave.tables"

local function dot(a, b)
  return a[1] * b[1] + a[2] * b[2]
end

-- Each gets one object that the call uses. It may be refused, but must do no harm.
-- stylua: ignore
local MISCHIEF = {
  close = function(object) object:close() end,
  close_matrix = function(object) (object.x or object.model or object):close() end,
  change = function(object) (object.x or object):set(1, 1, 0 / 0) end,
  refit = function(object) object:fit({ { 1 }, { 2 }, { 3 } }, { 1, 2, 3 }) end,
  set_layers = function(object) object:set_layers { { weights = { { 1 } }, thresholds = { 0 } } } end,
  predict = function(object) object:predict { 1, 2 } end,
  dump = function(object) object:dump() end,
  print = tostring,
  threads = function() cleave.threads(cleave.threads() % 2 + 1) end,
}

-- Each gets `hook(...)`, which its callback calls with the objects in use.
local CALLS = {}

for _, subject in ipairs(support.models()) do
  CALLS["on_progress of " .. subject.name] = function(hook)
    local model, data, held_out = subject.new(), subject.data(3), subject.data(3)
    model:fit(data, {
      validation = held_out,
      on_progress = function()
        hook(model, data, held_out)
      end,
    })
    model:predict { 1, 2 }
  end
end

for _, form in ipairs { "primal", "dual" } do
  CALLS["on_update of a " .. form .. " perceptron"] = function(hook)
    local data, model = support.classes(), nil
    model = cleave.perceptron {
      form = form,
      epochs = 3,
      on_update = function()
        hook(model, data)
      end,
    }
    model:fit(data):predict { 1, 2 }
  end
end

for name, options in pairs {
  svm = { probability = true },
  svr = {},
  oneclass = {},
  perceptron = { form = "dual", epochs = 3 },
} do
  for _, stage in ipairs { "fit", "predict", "distance", "kkt" } do
    CALLS[("the kernel of %s:%s"):format(name, stage)] = cleave[name]()[stage]
      and function(hook)
        local data, model, now = support.data_for(name):head(6), nil, "fit"
        local function kernel(a, b)
          local _ = now == stage and hook(model, data)
          return dot(a, b)
        end
        model = cleave[name](tables.merge(options, { kernel = kernel })):fit(data)
        now = stage
        model[stage == "fit" and "predict" or stage](model, data)
      end
  end
end

for _, method in ipairs { "filter", "add", "map" } do
  CALLS[method] = function(hook)
    local data = support.classes()
    local object = method == "map" and data:matrix() or data
    local function f()
      hook(object)
      return 1
    end
    tostring(method == "add" and object:add("more", f) or object[method](object, f))
  end
end

function CALLS.iterator(hook)
  local matrix, count = cleave.matrix(3, 2), 0
  tostring(cleave.dataset(function()
    hook(matrix)
    count = count + 1
    return count <= 3 and matrix:row(count) or nil, count
  end))
end

for _, name in ipairs { "evaluate", "cross_validate", "importance", "learning_curve", "sweep" } do
  CALLS["the metric of " .. name] = function(hook)
    local data = support.classes()
    local model = cleave.svm():fit(data)
    local function score()
      hook(model, data)
      return 1
    end
    cleave.register("metric", "mischief", { goal = "max", score = score })
    if name == "sweep" then
      cleave.sweep {
        model = model,
        data = data,
        space = { C = { 1, 2 } },
        folds = 2,
        jobs = 1,
        metric = "mischief",
      }
    else
      cleave[name](
        model,
        data,
        name == "evaluate" and { metrics = { "mischief" } } or { metric = "mischief", folds = 2 }
      )
    end
  end
end

function CALLS.objective(hook)
  local model = cleave.svm():fit(support.classes())
  local function objective()
    hook(model)
    return model:decision { 1, 2 }
  end
  tostring(cleave.sweep { objective = objective, space = { a = { 1, 2 } }, jobs = 1 })
end

local function check(call, hook)
  local ok, message = pcall(call, hook)
  assert.is_true(ok or support.is_clear(message), message)
end

local function harm_all(mischief, ...)
  for _, object in ipairs { ... } do
    pcall(mischief, object)
  end
end

describe("a callback cannot do harm", function()
  local threads = cleave.threads()
  teardown(function()
    cleave.threads(threads)
  end)

  for _, name in ipairs(tables.sorted_keys(CALLS)) do
    it("as " .. name, function()
      local _ <close> = support.silence()
      CALLS[name](function() end)
      for _, kind in ipairs(tables.sorted_keys(MISCHIEF)) do
        local called = false
        check(CALLS[name], function(...)
          if not called then
            called = true
            harm_all(MISCHIEF[kind], ...)
            collectgarbage "step"
          end
        end)
      end
      local thread = coroutine.create(CALLS[name])
      local ok, message = coroutine.resume(thread, coroutine.yield)
      assert.is_true(ok or tostring(message):find "yield" ~= nil, message)
      coroutine.close(thread)
    end)
  end
end)

-- The C functions that may allocate while they hold an object's memory.
local HOLDERS = {}
for _, functions in ipairs { native, native.matrix_methods, native.svm, getmetatable(cleave.matrix(1, 1)) } do
  for name, value in pairs(functions) do
    HOLDERS[value] = not (name == "typename" or name == "bytes_before" or name == "__index")
  end
end

-- Runs `job` with a finalizer due at the first allocation inside its nth call of C. Gives whether it
-- made that many calls.
local function finalize_during(nth, job, finalizer)
  debug.sethook(function()
    nth = nth - (HOLDERS[debug.getinfo(2, "f").func] and 1 or 0)
    if nth == 0 then
      debug.sethook()
      setmetatable({}, { __gc = finalizer })
      collectgarbage "restart"
    end
  end, "c")
  local ok, message = pcall(job)
  debug.sethook()
  assert.is_true(ok or support.is_clear(message), message)
  return nth == 0
end

-- Each gives a job, then the objects that it uses.
local JOBS = {}

for _, sparse in ipairs { false, true } do
  JOBS[sparse and "a sparse matrix" or "a matrix"] = function()
    local m = (sparse and support.sparse(support.classes()) or support.classes()):matrix()
    return function()
      local _ = { m:row(2), m:column(2), m:entries(2), m:totable(), m:take { 2 }, m:sum(1), m:smallest(1) }
      _ = { m:dot(m:t()), m:dense(), m:compress(), m + m, m:map(math.abs), cleave.dataset(m):describe() }
    end,
      m
  end
end

for _, subject in ipairs(support.models()) do
  JOBS[subject.name] = function()
    local model, data = subject.new(), subject.data()
    return function()
      model:fit(data):predict(data)
      model:dump()
    end, model, data
  end
end

describe("a call that has returned", function()
  it("leaves nothing in use", function()
    local _ <close> = support.silence()
    for _, subject in ipairs(support.models()) do
      local data = subject.data()
      local model = subject.new():fit(data)
      model:predict(data)
      model:dump()
      for _, object in pairs(tables.merge(model.state, { model, data.x, data })) do
        assert.is_true(not native.typename(object) or pcall(object.close, object), subject.name)
      end
    end
  end)
end)

describe("a finalizer cannot do harm", function()
  local mode
  setup(function()
    mode = collectgarbage "generational"
  end)
  teardown(function()
    collectgarbage(mode)
  end)

  for _, name in ipairs(tables.sorted_keys(JOBS)) do
    it("to " .. name, function()
      local _ <close> = support.silence()
      local random = native.random(1)
      for _, kind in ipairs { "close", "close_matrix", "refit" } do
        local nth = 0
        repeat
          nth = nth
            + (
              (support.exhaustive or name:find "matrix") and 1
              or 1 + math.floor(random:uniform() * (4 + nth / 2))
            )
          local job, first, second = JOBS[name]()
        until not finalize_during(nth, job, function()
            harm_all(MISCHIEF[kind], first, second)
          end)
      end
    end)
  end
end)
