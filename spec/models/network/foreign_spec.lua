-- Layers, activations and losses written in Lua, against the built-in ones that they imitate.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.support.network"
local tables = require "cleave.tables"
local L = cleave.layers

local DATA = cleave.dataset(support.rows(40, 5), support.labels(40, 3))
local NUMBERS = cleave.dataset(DATA.x, (DATA.x:sum(2) * 300 + 1000):column(1))

local TANH = {
  value = function(z)
    return z:tanh()
  end,
  slope = function(_, a)
    return 1 - a * a
  end,
}

local SQUARED = {
  value = function(output, target)
    return ((output - target) ^ 2):sum(2) / 2
  end,
  slope = function(output, target)
    return output - target
  end,
}

local LINEAR = {
  summary = "A dense layer in Lua.",
  options = { units = 4 },
  parameters = function(inputs, options, random)
    return { w = random:normal(inputs, options.units), b = random:normal(1, options.units) }
  end,
  forward = function(x, p)
    return x:dot(p.w) + p.b
  end,
  backward = function(x, dy, p)
    return dy:dot(p.w:t()), { w = x:t():dot(dy), b = dy:sum(1) }
  end,
}

local function small(options)
  return cleave.network(tables.merge({ epochs = 3, batch = 16, rate = 0.02 }, options))
end

local function with_all(prefix)
  return small {
    layers = { L.dense { units = 6, activation = prefix .. "tanh" }, L[prefix .. "linear"]() },
    loss = prefix .. "squared",
  }
end

local function register_all(prefix, changes)
  changes = changes or {}
  cleave.register("activation", prefix .. "tanh", tables.merge(TANH, changes.activation))
  cleave.register("loss", prefix .. "squared", tables.merge(SQUARED, changes.loss))
  cleave.register("layer", prefix .. "linear", tables.merge(LINEAR, changes.layer))
end

describe("Lua parts of a network", function()
  register_all "lua_"

  it("train as the built-in activation and loss do", function()
    for _, data in ipairs { DATA, NUMBERS } do
      local options = { hidden = { 7 }, epochs = 3, batch = 16, optimizer = "sgd", rate = 0.1 }
      options.output = data == DATA and "sigmoid" or nil
      local built_in = cleave.mlp(options):with({ activation = "tanh", loss = "squared" }):fit(data)
      local own = cleave.mlp(options):with({ activation = "lua_tanh", loss = "lua_squared" }):fit(data)
      support.near(built_in:layers(), own:layers(), data == DATA and 1e-6 or 1e-3)
      helpers.near(1, own.report.objective / built_in.report.objective, 1e-5)
    end
  end)

  it("train as the built-in dense layer does", function()
    local init = support.layers { 5, 6, 4, 3 }
    local own_init = tables.copy(init)
    own_init[2] = { w = init[2].weights, b = 0 - cleave.matrix(init[2].thresholds) }
    local first = L.dense { units = 6 }
    local built_in = small { layers = { first, L.dense { units = 4, activation = "tanh" } }, init = init }
    local own = small { layers = { first, L.lua_linear { activation = "tanh" } }, init = own_init }
    helpers.near(built_in:fit(DATA):decision(DATA):row(1), own:fit(DATA):decision(DATA):row(1), 1e-5)
  end)

  it("pass finite differences, unless one of their slopes is wrong", function()
    assert.is_true(cleave.check_gradient(with_all "lua_", DATA) < 1e-6)
    assert.is_true(cleave.check_gradient(with_all("lua_"):fit(NUMBERS), NUMBERS) < 1e-6)
    local function backward(x, dy, p)
      return dy:dot(p.w:t()), { w = x:t():dot(dy), b = dy:mean(1) }
    end
    for _, changes in ipairs {
      { activation = { slope = TANH.value } },
      {
        loss = {
          slope = function(output, target)
            return (output - target) * 1.1
          end,
        },
      },
      { layer = { backward = backward } },
    } do
      register_all("wrong_", changes)
      assert.is_true(cleave.check_gradient(with_all "wrong_", DATA) > 0.05)
    end
  end)

  it("are saved by name, and resume", function()
    local net = with_all("lua_"):fit(DATA)
    local resumed = cleave.restore(net:dump()):fit(DATA, { resume = true })
    assert.same(net:with({ epochs = 6 }):fit(DATA):layers(), resumed:layers())
    for name, options in pairs {
      lua_linear = { layers = { L.lua_linear() } },
      lua_tanh = { layers = { L.dense { units = 2, activation = "lua_tanh" } } },
      lua_squared = { loss = "lua_squared" },
    } do
      local path = helpers.temporary(name .. ".cleave")
      small(options):fit(DATA):save(path)
      assert.matches(name .. ".*cleave.register", helpers.run_lua(("cleave.load_model(%q)"):format(path)).err)
    end
  end)

  it("are refused by name in an export", function()
    for name, layer in pairs {
      lua_linear = L.lua_linear(),
      lua_tanh = L.dense { units = 2, activation = "lua_tanh" },
    } do
      local net = small({ layers = { layer } }):fit(DATA)
      helpers.raises(function()
        net:export(helpers.temporary "own.c")
      end, "cannot export", name)
    end
  end)

  it("can be swept in workers, and have a page of help", function()
    local space =
      { layers = { { L.lua_linear { units = 2 } }, { L.dense { units = 3, activation = "lua_tanh" } } } }
    local function best(jobs)
      return cleave.sweep({ model = small(), data = DATA, space = space, folds = 2, jobs = jobs }).best.score
    end
    assert.equal(best(1), best(2))
    assert.matches("A dense layer in Lua.*units = 4", require("cleave.help").text(L.lua_linear))
  end)

  it("leave the network usable after an error or a wrong shape", function()
    local fault, calls
    local function faulty(f)
      return function(...)
        calls = calls - 1
        if calls == 0 then
          return fault()
        end
        return f(...)
      end
    end
    for kind, names in pairs {
      activation = { "value", "slope" },
      loss = { "value", "slope" },
      layer = { "forward", "backward" },
    } do
      for _, name in ipairs(names) do
        local sound = ({ activation = TANH, loss = SQUARED, layer = LINEAR })[kind][name]
        register_all("faulty_", { [kind] = { [name] = faulty(sound) } })
        for message, action in pairs {
          ["my own error"] = function()
            error "my own error"
          end,
          [name .. " must give a matrix of"] = function()
            return cleave.matrix(2, 9)
          end,
        } do
          fault, calls = action, -1
          local net = with_all("faulty_"):fit(DATA)
          local whole = net:with({ epochs = 6 }):fit(DATA)
          calls = 3
          helpers.raises(function()
            net:fit(DATA, { resume = true })
          end, message)
          assert.equal(40, #net:predict(DATA))
          assert.same(whole:layers(), net:fit(DATA, { resume = true }):layers())
        end
      end
    end
  end)

  it("are named in an error that has no place of its own", function()
    cleave.register("activation", "scalar_relu", {
      value = function(z)
        return math.max(z, 0)
      end,
      slope = function(z)
        return z
      end,
    })
    assert.error_matches(function()
      cleave.mlp({ activation = "scalar_relu" }):fit(DATA)
    end, 'the activation "scalar_relu": value: attempt to compare')
  end)

  it("cannot close the network that is running them", function()
    local net
    register_all("closing_", {
      activation = {
        value = function(z)
          return net and net:close() or z
        end,
      },
    })
    net = with_all("closing_"):fit(DATA)
    helpers.raises(function()
      net:predict(DATA)
    end, "in use")
  end)

  it("give way to Ctrl-C", function()
    local result = helpers.run_lua [[
      local calls = 0
      local function value(z)
        calls = calls + 1
        if calls == 5 then
          io.popen("kill -INT $PPID"):close()
          while true do end
        end
        return z
      end
      cleave.register("activation", "slow", { value = value, slope = function(z) return z * 0 + 1 end })
      local net, iris = cleave.mlp { activation = "slow" }, cleave.datasets.iris()
      local _ <close> = setmetatable({}, { __close = function() print(net.report.reason, #net:predict(iris)) end })
      net:fit(iris)]]
    assert.equal("interrupted\t150\n", result.out)
  end)

  it("come with an example module that learns what it says", function()
    local result = helpers.run { helpers.executable, helpers.root .. "/scripts/my_layers.lua" }
    assert.is_true(tonumber(result.out:match "differences: (%S+)") < 1e-5, result.err)
    helpers.near(90, tonumber(result.out:match "(%d+)%% of the targets"), 4)
  end)
end)
