local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local with_data = helpers.with_data(it, pending)

local function rows(data, first, last)
  return data:take(tables.slice(tables.range(#data), first, last))
end

local function learners()
  return {
    cleave.perceptron { average = true },
    cleave.mlp { hidden = { 16 }, rate = 0.01, dropout = 0.1 },
    cleave.linear_svm(),
    cleave.linear_svm { loss = "logistic" },
  }
end

describe("model:update", function()
  local digits = cleave.datasets.digits()
  local train, test = cleave.minmax():fit(digits):transform(digits):split()

  it("takes the passive-aggressive steps of the paper, and predicts with their mean", function()
    local classes = { classes = { -1, 1 } }
    local function plane(model)
      local w, b = model:weights()
      return { w[1], w[2], b }
    end
    local hinge = cleave.linear_svm({ loss = "hinge" }):update({ 1, 2 }, 1, classes) -- the step is 1 / 6
    helpers.near({ 1 / 6, 2 / 6, 1 / 6 }, plane(hinge), 1e-15)
    hinge:update({ 1, 0 }, -1) -- the loss is 4 / 3, so the step is 2 / 3, and half of it counts
    helpers.near({ -1 / 6, 2 / 6, -1 / 6 }, plane(hinge), 1e-15)
    helpers.near(
      { 0.1, 0.2, 0.1 },
      plane(cleave.linear_svm({ loss = "hinge", C = 0.1 }):update({ 1, 2 }, 1, classes)),
      1e-15
    )
    helpers.near(
      { 1 / 6.5, 2 / 6.5, 1 / 6.5 },
      plane(cleave.linear_svm():update({ 1, 2 }, 1, classes)),
      1e-15
    )
    local step = plane(cleave.linear_svm({ loss = "logistic" }):update({ 1, 2 }, 1, classes))[3]
    assert.near(1 / (1 + math.exp(6 * step)), step, 1e-9)
    assert.near(2.9, cleave.linear_svr({ loss = "hinge" }):update({ 1, 2 }, 3):predict { 1, 2 }, 1e-12)
  end)

  it("gives a perceptron, row by row, the weights of one cyclic epoch", function()
    local model = cleave.perceptron()
    for i = 1, 200 do
      local row, label = train:row(i)
      model:update(row, label, { classes = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 } })
    end
    local whole = cleave.perceptron({ order = "cyclic", epochs = 1 }):fit(rows(train, 1, 200))
    assert.same(whole:decision(test):totable(), model:decision(test):totable())
  end)

  it("keeps what a fit learnt", function()
    for _, model in ipairs(learners()) do
      local before = model
        :fit(train, {
          on_progress = function(info)
            return info.iteration < 30
          end,
        })
        :score(test)
      assert.near(before, model:update(rows(train, 1, 3)):score(test), 0.02)
    end
  end)

  it("goes on from a saved model exactly, also in a pipeline", function()
    for _, learner in ipairs(learners()) do
      local model = cleave.pipeline { cleave.standardize(), learner }
      model:update(rows(train, 1, 300)):update(rows(train, 301, 400))
      local loaded, before = cleave.restore(model:dump()), model:decision(test):totable()
      local after = model:update(rows(train, 401, 600)):decision(test):totable()
      assert.are_not.same(before, after)
      assert.same(after, loaded:update(rows(train, 401, 600)):decision(test):totable())
    end
  end)

  it("learns the same from floats that are stored compactly", function()
    local path = helpers.temporary "floats.npy"
    local header = "{'descr':'<f4','fortran_order':False,'shape':(3,3)}\n"
    local file <close> = assert(io.open(path, "wb"))
    file:write("\147NUMPY\1\0", ("<s2fffffffff"):pack(header, 1, 2, 0, 3, 1, 1, 0.5, 4, 0)):flush()
    local plain = cleave.dataset({ { 1, 2 }, { 3, 1 }, { 0.5, 4 } }, { 0, 1, 0 })
    assert.same(
      { cleave.linear_svm():update(plain):weights() },
      { cleave.linear_svm():update(cleave.load(path)):weights() }
    )
  end)

  it("learns words that the first rows lacked, if they are hashed", function()
    local model = cleave.pipeline { cleave.tfidf { hash = 4096 }, cleave.linear_svm() }
    helpers.notices(function()
      model:update({ { "good" }, { "bad" } }, { "yes", "no" })
    end)
    model:update({ { "superb" }, { "awful" } }, { "yes", "no" })
    assert.same({ "yes", "no" }, model:predict { { "superb" }, { "awful" } })
  end)

  it("refuses new labels and bad rows, and is then unchanged", function()
    for _, model in ipairs(learners()) do
      helpers.raises(function()
        model:update({ 1, 2 }, "a")
      end, "classes = ")
      assert.is_false(model.fitted)
      local before = model:update({ 1, 2 }, "a", { classes = { "a", "b" } }):dump()
      helpers.raises(function()
        model:update({ { 1, 2 }, { 3, 4 } }, { "b", "c" })
      end, 'row 2 has the new label "c"')
      helpers.raises(function()
        model:update({ 1, 0 / 0 }, "b")
      end, "missing value")
      assert.equal(before, model:dump())
    end
  end)

  it("undoes a network's update that diverges", function()
    local net = cleave.mlp({ optimizer = "sgd", task = "regression" }):update({ { 1 }, { 2 } }, { 1.5, 2.5 })
    local before = net:predict { 1 }
    helpers.raises(function()
      net:update({ 1e30 }, 1e30)
    end, "diverged")
    assert.equal(before, net:predict { 1 })
  end)

  it("raises for a model that cannot learn online", function()
    for _, model in ipairs {
      cleave.svm(),
      cleave.pipeline { cleave.minmax(), cleave.knn() },
      cleave.perceptron { form = "dual" },
      cleave.mlp { optimizer = "rprop" },
      cleave.linear_svm { penalty = "l1" },
      cleave.linear_svm { class_weight = "balanced" },
    } do
      helpers.raises(function()
        model:update(train)
      end, "cannot learn online")
    end
  end)

  it("comes from cleave.define, and then serves a stream too", function()
    local function count(self, data)
      return (self.state or 0) + #data
    end
    local counter = cleave.define { name = "counter", fit = count, update = count, predict = count }
    assert.equal(#train + #test, counter():update(train):update(test).state)
    local feed, path = require "cleave.stream.feed", helpers.temporary "digits.csv"
    local usual = feed.part_bytes
    finally(function()
      feed.part_bytes = usual
    end)
    feed.part_bytes = 100000
    train:save(path)
    assert.equal(#train, counter():fit(cleave.stream(path)).state)
  end)

  with_data("comes close to the whole fit on a9a in chunks of 100", function(folder)
    local models, held_out = learners(), cleave.load(folder .. "/libsvm/a9a.t")
    for chunk in cleave.stream(folder .. "/libsvm/a9a", { rows = 100 }):chunks() do
      for _, model in ipairs(models) do
        model:update(chunk)
      end
    end
    local whole = cleave.linear_svm():fit(cleave.load(folder .. "/libsvm/a9a")):score(held_out)
    for _, model in ipairs(models) do
      assert.near(whole, model:score(held_out), 0.005)
    end
  end)
end)
