local candidates = require "cleave.auto.candidates"
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local runners = require "spec.export.runners"
local tables = require "cleave.tables"

--- The built-in candidates whose names match a pattern, with a small part of their work.
local function only(pattern, part)
  return function(facts)
    local list = {}
    for _, candidate in ipairs(candidates(facts)) do
      local function plan(work)
        return candidate.plan(work * (part or 0.002))
      end
      list[#list + 1] = candidate.name:find(pattern) and tables.merge(candidate, { plan = plan }) or nil
    end
    return list
  end
end

local function auto(data, pattern, options)
  return cleave.auto(data, tables.merge({ candidates = only(pattern), folds = 3, jobs = 1 }, options))
end

local function generate(count, seed, make)
  local random, rows, labels = cleave.random(seed), {}, {}
  for i = 1, count do
    rows[i], labels[i] = make(table.unpack(random:uniform(1, 3):row(1)))
  end
  return cleave.dataset(rows, labels)
end

--- The label needs a product of two numbers, and a category of long phrases. One number has gaps.
local function messy(count, seed)
  return generate(count, seed, function(a, b, c)
    local plan = c < 0.5 and "pay by bank transfer" or "pay by credit card"
    local row = { a = 1000 * a, b = b, plan = plan, gaps = c < 0.1 and 0 / 0 or c }
    return row, (a - 0.5) * (b - 0.5) > 0 and "same" or "other"
  end)
end

describe("cleave.auto", function()
  it("finds what a linear model cannot, in a model that saves and exports", function()
    local model, search = auto(messy(150, 1), "", { folds = 2 })
    local test = messy(200, 2)
    assert.is_true(search.trials[1].score < 0.7 and search.score > 0.8 and model:score(test) > 0.85)
    for _, trial in ipairs(search.trials) do
      assert.equal("ok", trial.status)
    end
    assert.matches("long network on bins.*blend", tostring(search))
    assert.same(model:probability(test):totable(), cleave.restore(model:dump()):probability(test):totable())
    runners.assert_agree(model, test:head(10), runners.lua(model, test:head(10), "lua5.4"))
  end)

  it("gives one model for a seed, whatever the jobs", function()
    local data = messy(60, 1)
    local function probabilities(options)
      return auto(data, "^short network$", options):probability(data):totable()
    end
    assert.same(probabilities { jobs = 1 }, probabilities { jobs = 2 })
    assert.not_same(probabilities { seed = 1 }, probabilities { seed = 2 })
  end)

  it("does not report skill on noise", function()
    local sum = 0
    for seed = 1, 10 do
      local noise = generate(50, seed, function(a, b, c)
        return { a, b }, c < 0.5 and "no" or "yes"
      end)
      sum = sum + select(2, auto(noise, "^[lwn][ia][ndr]", { metric = "balanced_accuracy" })).score
    end
    helpers.near(0.5, sum / 10, 0.06)
  end)

  it("learns from text and from dates", function()
    local data = generate(120, 1, function(a, b, c)
      local day = 1 + math.floor(28 * b) -- 1 April 2024 was a Monday
      local note = ("order %d was %s today"):format(math.floor(1e6 * c), a < 0.5 and "awful" or "lovely")
      return { note = note, day = ("2024-04-%02d"):format(day) },
        (a < 0.5 and 0.5 or 10.5) + ((day - 1) % 7 >= 5 and 10 or 0)
    end)
    assert.is_true(select(2, auto(data, "linear")).score > 0.9)
  end)

  it("tries the logarithm of a skewed target", function()
    local data = generate(100, 1, function(a, b)
      return { a, b }, math.exp(5 * a + 3 * b)
    end)
    local _, search = auto(data, "^linear")
    assert.equal("linear, log target", search.trials[2].name)
    assert.is_true(search.trials[1].score < 0.8 and search.score > 0.85)
  end)

  it("finds rare classes when the metric asks for them", function()
    for _, common in ipairs { { "a", "a" }, { "a", "b" } } do
      local data = generate(600, 1, function(a, b, c)
        return { a, b }, a > 0.8 and c < 0.25 and "rare" or common[b < 0.5 and 1 or 2]
      end)
      assert.not_equal("rare", auto(data, "^linear$"):predict { 0.99, 0.2 })
      assert.equal("rare", auto(data, "^linear$", { metric = "balanced_accuracy" }):predict { 0.99, 0.2 })
    end
  end)

  it("takes a class of one row, and several targets", function()
    local lone = cleave.dataset(
      { { 1 }, { 2 }, { 3 }, { 4 }, { 5 }, { 9 } },
      { "a", "a", "a", "a", "a", "b" }
    )
    local pairs_of = generate(80, 1, function(a, b)
      return { a, b }, { a + b, a - b }
    end)
    local notices = helpers.notices(function()
      assert.equal("a", auto(lone, ""):predict { 2 })
      helpers.near(1, auto(pairs_of, "short"):predict({ 0.5, 0.5 })[1], 0.2)
    end)
    assert.not_matches("failed", notices)
  end)

  it("resumes from a journal with the same model", function()
    local data, options =
      messy(60, 1), { journal = helpers.temporary "auto.db", candidates = only "^[ln]i?[na][er]" }
    local first, search = auto(data, "", options)
    local second, again = auto(data, "", options)
    assert.same({ 0, #search.trials, search.score }, { search.resumed, again.resumed, again.score })
    assert.same(first:probability(data):totable(), second:probability(data):totable())
    helpers.notices(function()
      assert.equal(0, select(2, auto(messy(60, 2), "", options)).resumed)
    end)
  end)

  it("still gives a model when the time is up at once", function()
    local model, search = cleave.auto(messy(80, 1), { time_limit = 1e-3 })
    assert.is_true(model.fitted)
    assert.equal("skipped", search.trials[#search.trials].status)
  end)

  it("keeps the finished candidates on Ctrl-C", function()
    local run = helpers.run_lua [[
      local function stop()
        io.popen("kill -INT " .. io.open("/proc/self/stat"):read "n"):close()
        while true do end
      end
      local model, search = cleave.auto(cleave.datasets.iris(), { candidates = function(facts)
        return { require "cleave.auto.candidates"(facts)[1], { name = "endless", share = 1, plan = stop } }
      end })
      print(search.interrupted, #search.trials, model:predict { 5.1, 3.5, 1.4, 0.2 })]]
    assert.matches("true\t1\t.*setosa", run.out)
    assert.matches("interrupted, so the model blends", run.err)
  end)

  it("refuses what it cannot learn from", function()
    helpers.raises(function()
      cleave.auto(cleave.dataset({ { 1 }, { 2 }, { 3 } }, { "a", "a", "a" }))
    end, "at least two classes")
    helpers.raises(function()
      cleave.auto(cleave.datasets.iris(), { metric = "rmse" })
    end, "is for regression")
  end)
end)

describe("robust_scale and piecewise", function()
  local rows = { { 1, 0 }, { 2, 1 }, { 3, 0 }, { 4, 0 }, { 1000, 0 } }

  it("scale by the median and the quartiles, and bend an outlier to 3", function()
    local fitted = cleave.robust_scale():fit(rows)
    helpers.near({ 1 / math.sqrt(1 + 1 / 9), 0 }, fitted:transform { 5, 0 }, 1e-12)
    helpers.near({ -3, 1 / math.sqrt(1 + 1 / 9) }, fitted:transform { -1e300, 1 }, 1e-12)
  end)

  it("give a ramp for each bin", function()
    helpers.near({ 1, 0.5, 0, 0, 1 }, cleave.piecewise({ bins = 4 }):fit(rows):transform { 2.5, 1 }, 1e-12)
    helpers.near({ 0.75, 0, 0 }, cleave.piecewise({ bins = 2 }):fit(rows):transform { 2.5, -7 }, 1e-12)
  end)
end)

describe("the Cauchy kernel", function()
  it("gives the machine that its formula does", function()
    local data = cleave.datasets.moons():head(60)
    local function formula(a, b)
      return 1 / (1 + 3 * ((a[1] - b[1]) ^ 2 + (a[2] - b[2]) ^ 2))
    end
    local function decisions(kernel)
      return cleave.svm({ kernel = kernel, gamma = 3, tolerance = 1e-6 }):fit(data):decision(data):totable()
    end
    helpers.near(decisions(formula), decisions "cauchy", 1e-4)
  end)
end)

describe("cleave-train --auto", function()
  local function train(...)
    local data, model = helpers.temporary "auto.csv", helpers.temporary "auto.cleave"
    messy(60, 1):save(data)
    return helpers.run { helpers.build .. "/cleave-train", data, "-o", model, ... }, model
  end

  it("prints the search and saves the blend", function()
    local run, path = train("--auto", "--time-limit", "0.2", "--metric", "positive_f1")
    assert.matches("positive_f1.*blend.*Saved", run.out)
    assert.is_number(cleave.load_model(path).threshold)
  end)

  it("refuses flags that it would ignore", function()
    assert.matches("leave out %-%-tune", train("--auto", "--tune").err)
    assert.matches("are for %-%-auto", train("--time-limit", "5").err)
  end)
end)
