local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local STUMP = {
  name = "spec_stump",
  summary = "Cuts one feature at its mean.",
  task = "classification",
  options = {
    feature = 1,
    { name = "shift", type = "number", min = -9, default = 0, help = "Moves the cut." },
  },
  fit = function(self, data)
    return { cut = data:matrix():mean(1):get(1, self.options.feature) + self.options.shift }
  end,
  predict = function(self, data)
    return tables.map(data:matrix():column(self.options.feature), function(value)
      return self.classes[value >= self.state.cut and 2 or 1]
    end)
  end,
  methods = {
    cut = function(self)
      return self.state.cut
    end,
  },
}

local stump = cleave.define(STUMP)

local times = cleave.define {
  name = "spec_times",
  options = { factor = 2 },
  transform = function(self, data)
    return data:matrix() * self.options.factor
  end,
}

local data = cleave.dataset(
  { { 1, 0 }, { 0, 1 }, { 1, 2 }, { 0, 3 }, { 1, 10 }, { 0, 11 }, { 1, 12 }, { 0, 13 } },
  { false, false, false, false, true, true, true, true },
  { features = { "noise", "size" } }
)

local function variant(changes)
  return cleave.define(tables.merge(STUMP, { name = "spec_variant" }, changes))
end

describe("a defined model", function()
  it("fits, predicts in every form and has its own methods", function()
    local model = stump({ feature = 2 }):fit(data)
    assert.equal(6.5, model:cut())
    assert.is_false(model:predict { size = 6, noise = 1 })
    assert.same({ true, false }, model:predict { { 0, 7 }, { 0, 1 } })
    assert.equal(1, model:score(data))
    assert.matches("spec_stump { shift = 0, feature = 2 }", tostring(model), 1, true)
  end)

  it("checks its options against their declarations", function()
    for message, options in pairs {
      ["did you mean 'feature'"] = { featur = 1 },
      ["feature must be a number"] = { feature = "size" },
      ["at least -9"] = { shift = -10 },
    } do
      helpers.raises(function()
        stump(options)
      end, message)
    end
  end)

  it("is swept in a pipeline with a defined transform", function()
    local search = cleave.sweep {
      model = cleave.pipeline { times(), stump() },
      data = data,
      folds = 2,
      space = { feature = { 1, 2 }, ["spec_times.factor"] = { -1, 3 } },
    }
    assert.same({ feature = 2, ["spec_times.factor"] = 3 }, search.best.params)
    assert.equal(19.5, search.model.model:cut())
  end)

  it("is saved as data, and loads only where it is defined", function()
    local path = helpers.temporary "stump.cleave"
    cleave.pipeline({ times(), stump { feature = 2 } }):fit(data):save(path)
    assert.same(data:labels(), cleave.load_model(path):predict(data))
    local elsewhere = helpers.run_lua(("cleave.load_model(%q)"):format(path))
    assert.matches('needs "spec_times", which is not defined', elsewhere.err)
  end)

  it("has help", function()
    local shown = helpers.run_lua [[
      print(cleave.help(cleave.define {
        name = "mine", summary = "Does my thing.", options = { depth = 3 }, fit = print, predict = print }))]]
    assert.matches("Does my thing.*depth.*3", shown.out)
  end)

  it("may give scores in place of predictions", function()
    local function decision(_, rows)
      return rows:matrix():totable()
    end
    local model =
      cleave.define { name = "spec_scores", fit = STUMP.fit, options = STUMP.options, decision = decision }()
    assert.equal(2, model:fit(data):decision { 1, 3 })
    assert.same({ false, true }, model:predict { { 3, 1 }, { 1, 3 } })
  end)

  it("gets class weights multiplied into the rows' weights", function()
    local weighted = variant {
      weighted = true,
      fit = function(_, rows)
        return rows.weights
      end,
    }
    local rows = cleave.dataset({ { 1 }, { 2 } }, { "a", "b" }, { weights = { 2, 3 } })
    assert.same({ 2, 30 }, weighted({ class_weight = { b = 10 } }):fit(rows).state)
  end)

  it("reports steps, stops when told and resumes", function()
    local counter = variant {
      fit = function(_, _, run)
        local count = run.state or 0
        repeat
          count = count + 1
        until not run.step("loss", 1 / count)
        return count
      end,
    }
    local function until_even(info)
      return info.iteration % 2 == 1
    end
    local model = counter():fit(data, { on_progress = until_even })
    model:fit(data, { resume = true, on_progress = until_even })
    assert.same({ 4, 4, false }, { model.state, model.report.iterations, model.report.converged })
    assert.same({ iteration = 4, loss = 0.25 }, model.report.history[4])
    assert.equal("reached the time limit", model:fit(data, { time_limit = 1e-9 }).report.reason)
  end)

  it("is told when a hook gives the wrong shape", function()
    local function one_value()
      return { 1 }
    end
    local model = variant { predict = one_value, probability = one_value }():fit(data)
    helpers.raises(function()
      model:predict(data)
    end, "predict of spec_variant gave 1 values for 8 rows")
    helpers.raises(function()
      model:probability { 1, 2 }
    end, "gave 1 columns; it must give 2")
  end)

  it("is left unfitted by an error in its fit", function()
    local model = variant {
      fit = function()
        error "no luck"
      end,
    }()
    helpers.raises(function()
      model:fit(data)
    end, "define_spec.lua", "no luck")
    assert.is_false(model.fitted)
  end)
end)

describe("a defined transform", function()
  it("keeps labels and names", function()
    local result = times():fit(data):transform(data)
    assert.same({ { 0, 2 }, false }, { result:row(2) })
    assert.same(data.features, result.features)
  end)

  it("may return rows or a dataset of its own", function()
    local function rows(self, input)
      return tables.map(input:matrix():column(2), function(size)
        return { size - self.state }
      end)
    end
    local function named(self, input)
      return cleave.dataset(rows(self, input), nil, { features = { "excess" } })
    end
    local function count(_, input)
      return #input
    end
    for name, transform in pairs { x1 = rows, excess = named } do
      local result =
        cleave.define { name = "spec_excess", fit = count, transform = transform }():fit(data):transform(data)
      assert.same({ { name }, { 5 }, true }, { result.features, result:row(8) })
    end
  end)
end)

describe("cleave.define refuses", function()
  for message, changes in pairs {
    ['the name "svm" is built in'] = { name = "svm" },
    ['the name "knn" is built in'] = { name = "knn" },
    ["not both"] = { transform = print },
    ["did you mean 'predict'"] = { predicts = print },
    ["the method 'score' is built in"] = { methods = { score = print } },
    ["depth must be a whole number"] = { options = { { name = "depth", type = "integer", default = 0.5 } } },
  } do
    it("a definition with: " .. message, function()
      helpers.raises(function()
        variant(changes)
      end, message)
    end)
  end

  it("a model that cannot predict", function()
    helpers.raises(function()
      cleave.define { name = "spec_mute", fit = print }
    end, "needs the functions `fit` and `predict`")
  end)
end)
