local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.sweep.support"
local tables = require "cleave.tables"

local function bowl(params)
  return (params.x - 1) ^ 2 + math.log(params.y, 10) ^ 2
end

local RANGES = { x = cleave.uniform(-5, 5), y = cleave.loguniform(1e-4, 1e4) }

-- Sweeps in this process, and also gives the objective's calls in order.
local function traced(options)
  local calls = {}
  local function objective(params, budget)
    calls[#calls + 1] = { params = params, budget = budget }
    return options.objective(params, budget)
  end
  return cleave.sweep(tables.merge(options, { objective = objective, jobs = 1 })), calls
end

local function constant()
  return 0
end

describe("a grid search", function()
  it("visits names in sorted order, and gives ties to the earlier trial", function()
    local result, calls =
      traced { objective = constant, space = { b = { "y", "x" }, a = cleave.integers(1, 2) } }
    local expected = { { a = 1, b = "y" }, { a = 1, b = "x" }, { a = 2, b = "y" }, { a = 2, b = "x" } }
    for i, params in ipairs(expected) do
      assert.same(params, calls[i].params)
      assert.same(params, result.trials[i].params)
    end
  end)

  it("ranks in the goal's direction", function()
    local options = { objective = bowl, space = { x = { 0, 1, 3 }, y = { 1 } } }
    assert.equal(4, cleave.sweep(options).best.score)
    assert.same({ x = 1, y = 1 }, cleave.sweep(tables.merge(options, { goal = "min" })).best.params)
  end)

  it("runs a repeated choice once", function()
    local result, calls = traced { objective = constant, space = { x = { 1, 1.0, { 2 }, { 2 }, "1" } } }
    assert.same({ 3, 3 }, { #calls, #result.trials })
  end)

  it("hands functions, tables and false to workers as they are", function()
    local result = cleave.sweep {
      objective = function(params)
        return params.f(params.list[1]) + (params.flag and 0 or 1)
      end,
      space = { f = { math.sin, math.cos }, list = { { 0 }, { 1, 2 } }, flag = { true, false } },
    }
    assert.equal(8, #result.trials)
    assert.same({ f = math.cos, list = { 0 }, flag = false }, result.best.params)
  end)

  it("refuses a continuous range and a huge grid", function()
    helpers.raises(function()
      cleave.sweep { objective = bowl, space = RANGES, search = "grid" }
    end, "cannot cover x = uniform(-5, 5)")
    helpers.raises(function()
      cleave.sweep { objective = bowl, space = { x = cleave.integers(1, 1e9), y = cleave.integers(1, 1e12) } }
    end, "the limit is 1000000")
  end)
end)

describe("a random search", function()
  it("is the default for ranges, and draws evenly from each", function()
    local result, below = traced { objective = bowl, space = RANGES, trials = 400 }, { x = 0, y = 0 }
    for _, trial in ipairs(result.trials) do
      assert.is_true(math.abs(trial.params.x) <= 5 and trial.params.y >= 1e-4 and trial.params.y <= 1e4)
      below.x, below.y = below.x + (trial.params.x < 0 and 1 or 0), below.y + (trial.params.y < 1 and 1 or 0)
    end
    assert.equal(400, #result.trials)
    helpers.near({ x = 200, y = 200 }, below, 35)
  end)

  it("follows its seed", function()
    local function best(seed)
      return traced({ objective = bowl, space = RANGES, trials = 3, seed = seed }).best.params
    end
    assert.same(best(2), best(2))
    assert.are_not.same(best(2), best(3))
  end)
end)

describe("successive halving", function()
  it("gives the best third three times the budget", function()
    local result, calls = traced {
      objective = function(params)
        return -math.abs(params.x - 20)
      end,
      space = { x = cleave.integers(1, 27) },
      search = "halving",
    }
    local rounds = {}
    for _, call in ipairs(calls) do
      local round = math.floor(1 / call.budget + 0.5)
      rounds[round] = rounds[round] or {}
      table.insert(rounds[round], call.params.x)
    end
    assert.same(
      { [9] = tables.range(27), [3] = { 16, 17, 18, 19, 20, 21, 22, 23, 24 }, [1] = { 19, 20, 21 } },
      rounds
    )
    assert.same({ 20, 1, 27 }, { result.best.params.x, result.best.budget, #result.trials })
    assert.near(9, result.cost, 1e-9)
  end)

  it("does not repeat an objective that takes no budget", function()
    local calls = 0
    local function objective(params)
      calls = calls + 1
      return params.x
    end
    cleave.sweep { objective = objective, space = { x = cleave.integers(1, 27) }, search = "halving", jobs = 1 }
    assert.equal(27, calls)
  end)
end)

describe("TPE", function()
  it("beats random search on most seeds, with a category among the parameters", function()
    local options = {
      objective = function(params)
        return bowl(params) + (params.kind == "c" and 0 or 1)
      end,
      space = tables.merge(RANGES, { kind = { "a", "b", "c" } }),
      goal = "min",
      trials = 48,
    }
    local wins = 0
    for seed = 1, 12 do
      local tpe = traced(tables.merge(options, { search = "tpe", seed = seed })).best.score
      wins = wins
        + (tpe < traced(tables.merge(options, { search = "random", seed = seed })).best.score and 1 or 0)
    end
    assert.is_true(wins >= 9, wins)
  end)
end)

for _, search in ipairs { "grid", "random", "halving", "tpe" } do
  describe(("the search %q"):format(search), function()
    local function objective(params, budget)
      return params.x % 5 == 0 and error "unlucky" or math.sin(params.x * params.y) * budget
    end

    it("gives the same trials for any number of workers", function()
      local options =
        { objective = objective, space = { x = cleave.integers(1, 9), y = { 1, 2, 3 } }, search = search }
      options.trials = search ~= "grid" and 20 or nil
      local alone = support.ranking(cleave.sweep(tables.merge(options, { jobs = 1 })))
      assert.same(alone, support.ranking(cleave.sweep(tables.merge(options, { jobs = 3 }))))
    end)

    it("ends when a small space is used up", function()
      local _, calls =
        traced { objective = objective, space = { x = { 1, 2 }, y = { 1, 2 } }, search = search, trials = 50 }
      assert.equal(4, #calls)
    end)
  end)
end

describe("a registered search", function()
  local function sweep_with(strategy, options)
    cleave.register("search", "custom", strategy)
    return traced(
      tables.merge({ objective = bowl, space = RANGES, search = "custom", goal = "min" }, options)
    )
  end

  it("is told each score before it is asked again", function()
    local result = sweep_with(function(space, options)
      assert.same({ "min", 4 }, { options.goal, options.trials })
      local x = space.x.high
      return {
        ask = function()
          return { x = x, y = 1 }
        end,
        tell = function(params, score)
          x = params.x - math.sqrt(score) / 2
        end,
      }
    end, { trials = 4 })
    assert.same({ 4, 1.5 }, { #result.trials, result.best.params.x })
  end)

  it("is stopped when it only repeats itself", function()
    local _, calls = sweep_with(function()
      return {
        ask = function()
          return { x = 0, y = 1 }
        end,
      }
    end)
    assert.equal(1, #calls)
  end)

  it("is named when it breaks the contract", function()
    for message, strategy in pairs {
      ["must return a table"] = 5,
      ["proposed no trial"] = { ask = function() end },
      ["must propose a table"] = { ask = os.time },
    } do
      helpers.raises(function()
        sweep_with(function()
          return strategy
        end)
      end, '"custom"', message)
    end
  end)
end)

describe("a sweep's result", function()
  local function sweep(space)
    return traced { objective = bowl, space = space, goal = "min" }
  end

  it("prints a ranked table with failures and edges", function()
    assert.equal(
      [[
grid search: 3 trials, 1 failed
rank   score  x  y
   1  1.0000  2  1
   2  4.0000  3  1
failed: x = true, y = 1: attempt to perform arithmetic on a boolean value (field 'x')]],
      tostring(sweep { x = { 3, true, 2 }, y = { 1 } })
    )
    local result = sweep { x = { 4, 2, 3 }, y = { 0.1, 1, 10 } }
    assert.same({ x = "low" }, result.edges)
    assert.matches("the best x, 2, is on the edge of the space; try smaller values", tostring(result))
  end)

  it("finds no edge where an inner value does as well", function()
    assert.same({}, traced({ objective = constant, space = { x = { 1, 2, 3 } } }).edges)
  end)

  it("writes CSV in which text stays text", function()
    local path = helpers.temporary "trials.csv"
    traced({
      objective = function(params)
        return params.name == "a,b" and 1 / 3 or error("no good", 0)
      end,
      space = { name = { "=1+1", "a,b" } },
    }):save(path)
    local lines = support.lines(path)
    assert.equal("rank,name,score,std,budget,seconds,error", lines[1])
    assert.matches('^1,"a,b",0.3333333333333333,,1,[^,]+,$', lines[2])
    assert.matches("^2,'=1%+1,,,1,[^,]+,no good$", lines[3])
  end)
end)

describe("a sweep's options", function()
  it("must make sense together", function()
    local space = { x = { 1 } }
    for message, options in pairs {
      ["either a `model` or an `objective`"] = { space = space },
      ["`folds` goes with a `model`"] = { objective = bowl, space = space, folds = 3 },
      ["`goal` goes with"] = { model = cleave.perceptron(), space = space, goal = "min" },
      ["model must be a model"] = { model = cleave.perceptron, space = space },
      ['did you mean "halving"'] = { objective = bowl, space = space, search = "halve" },
      ["did you mean 'rate'"] = { model = cleave.perceptron(), space = { rat = { 1 } } },
    } do
      helpers.raises(function()
        cleave.sweep(options)
      end, message)
    end
  end)
end)
