local cleave = require "cleave"
local feed = require "cleave.stream.feed"
local helpers = require "spec.support.helpers"
local lines = require("spec.tools.support").lines
local scoring = require "cleave.evaluation.stream"
local tools = require "spec.tools.support"

local PADDING = ("-"):rep(400) -- so that a few thousand rows take several batches

-- Three overlapping classes, one after another. The last has a colour of its own.
local function sorted_table(count, seed)
  local random = cleave.random(seed)
  return helpers.temporary("sorted.csv", "note,u,v,colour,label\n" .. lines(count, function(i)
    local class = (i - 1) * 3 // count + 1
    local colour = class == 3 and i % 2 == 0 and "green" or random:uniform() < 0.5 and "red" or "blue"
    local u, v =
      500 + 100 * (random:normal() + 2 * math.cos(2 * class)), random:normal() + 2 * math.sin(2 * class)
    return ("x%s,%.2f,%.3f,%s,class %d"):format(PADDING, u, v, colour, class)
  end))
end

local function prepared(model)
  return cleave.pipeline { cleave.prepare(), model }
end

local function quietly(call)
  return select(2, helpers.notices(call))
end

describe("a stream", function()
  local options, part_bytes, sample_bytes = { drop = "note" }, feed.part_bytes, scoring.sample_bytes
  local path, stream, data, test
  setup(function()
    path = sorted_table(6000, 1)
    stream, data = cleave.stream(path, { drop = "note", rows = 700 }), cleave.load(path, options)
    test = cleave.load(sorted_table(1500, 2), options)
  end)
  before_each(function()
    feed.part_bytes = 100000
  end)
  after_each(function()
    feed.part_bytes, scoring.sample_bytes = part_bytes, sample_bytes
  end)

  it("gives the file's rows in chunks whose codes agree, as often as asked", function()
    for _ = 1, 2 do
      local row, code_of = 0, {}
      for chunk in stream:chunks() do
        assert.equal(math.min(700, #data - row), #chunk)
        assert.same({ data.features, "label" }, { chunk.features, chunk.target })
        for i = 1, #chunk, 50 do
          assert.same({ data:row(row + i) }, { chunk:row(i) })
        end
        for code, colour in ipairs(chunk.schema.categories[3]) do
          code_of[colour] = code_of[colour] or code
          assert.equal(code_of[colour], code)
        end
        row = row + #chunk
      end
      assert.same({ #data, 3 }, { row, code_of.green })
    end
  end)

  it("gives LIBSVM chunks the width and the first index of the whole file", function()
    local file =
      helpers.temporary("late.libsvm", ("1 1:1 2:0.5000000000000000000000\n"):rep(40000) .. "2 0:7 9:1\n")
    local last
    for chunk in cleave.stream(file):chunks() do
      assert.same({ 10, 0 }, { chunk.x.cols, chunk.schema.first_index })
      last = chunk
    end
    assert.equal(7, last.x:get(#last, 1))
    assert.same({ 1, 2 }, cleave.perceptron({ epochs = 1 }):fit(cleave.stream(file)).classes)
  end)

  it("pairs an array's rows with their labels", function()
    local x, rows, labels =
      cleave.random(1):normal(3000, 100), helpers.temporary "x.npy", helpers.temporary "y.npy"
    x:save(rows)
    cleave.matrix(x:column(1)):reshape(3000, 1):save(labels)
    local count = 0
    for chunk in cleave.stream(rows, { labels = labels, rows = 999 }):chunks() do
      assert.same(chunk.x:column(1), chunk.y)
      count = count + #chunk
    end
    assert.equal(3000, count)
  end)

  it("names the line where a column changes type, and the row of a gap", function()
    local rows = "note,a,label\n"
      .. lines(3000, function(i)
        return ("x%s,%d,%d"):format(PADDING, i, i % 2)
      end)
    local function fit(last)
      return function()
        cleave.perceptron():fit(cleave.stream(helpers.temporary("late.csv", rows .. last), options))
      end
    end
    helpers.raises(fit "x,high,1\n", "line 3002", '"high"', 'categorical = { "a" }')
    quietly(function()
      helpers.raises(fit "x,1,\nx,,1\n", "missing value", "row 3002")
    end)
  end)

  it("refuses what cannot be read in parts, or learn from them", function()
    helpers.raises(function()
      cleave.stream(helpers.temporary("rows.jsonl", '{"a":1,"b":2}\n'))
    end, "cannot be streamed")
    for _, model in ipairs { cleave.svm(), prepared(cleave.knn()), cleave.calibrate(cleave.linear_svm()) } do
      helpers.raises(function()
        model:fit(stream)
      end, "cannot learn from a stream", "linear_svm")
    end
    helpers.raises(function()
      cleave.linear_svm():fit(cleave.datasets.moons()):predict(stream)
    end, "not a stream", "chunks()")
    assert.error_matches(function()
      return #stream
    end, "a stream does not know its length")
    assert.matches("is a pipe", helpers.run_lua('cleave.mlp():fit(cleave.stream "-")', "1,a\n2,b\n").err)
  end)

  for name, model in pairs {
    perceptron = cleave.perceptron { average = true, epochs = 5, order = "cyclic" },
    network = cleave.mlp { hidden = { 8 }, epochs = 10, rate = 0.01, shuffle = false, batch = 50 },
    ["linear SVM"] = cleave.linear_svm { class_weight = "balanced" },
    ["L1 logistic model"] = cleave.linear_svm { loss = "logistic", penalty = "l1" },
  } do
    it("trains a " .. name .. " on a sorted file as well as shuffled rows in memory do", function()
      local streamed = prepared(model):fit(stream)
      local whole = prepared(model):fit(data:take(cleave.random(1):permutation(#data)))
      assert.same(whole.classes, streamed.classes)
      assert.near(whole:score(test), streamed:score(test), 0.01)
      assert.same(streamed:predict(test), cleave.restore(streamed:dump()):predict(test))
    end)
  end

  it("keeps a class that is too rare to be in every part", function()
    local random = cleave.random(4)
    local file = helpers.temporary("rare.csv", "u,v,label\n" .. lines(20000, function(i)
      local label = i > 19998 and "rare" or i % 2 == 0 and "left" or "right"
      local u = random:normal() + (label == "left" and -1 or 1)
      return ("%.3f,%.3f,%s"):format(u, random:uniform() + (label == "rare" and 3 or 0), label)
    end))
    local whole = cleave.load(file)
    for _, settings in ipairs { { class_weight = "balanced" }, { loss = "logistic", penalty = "l1", C = 10 } } do
      local streamed, in_memory = cleave.linear_svm(settings), cleave.linear_svm(settings):fit(whole)
      streamed:fit(cleave.stream(file))
      assert.matches("averaged the fits of %d+ parts", streamed.report.reason)
      local some = whole:take { 1, 2, 19999, 20000 }
      helpers.near(in_memory:decision(some), streamed:decision(some), 0.05)
    end
  end)

  it("says when rare classes have too many rows to join every part", function()
    local file = helpers.temporary("many.csv", "u,label\n" .. lines(12000, function(i)
      return ("%d,k%d"):format(i % 7, i % 300)
    end))
    feed.part_bytes = 20000
    local notices = helpers.notices(function()
      cleave.linear_svm({ tolerance = 0.1 }):fit(cleave.stream(file, { task = "classification" }))
    end)
    assert.matches("300 classes are too rare", notices)
  end)

  it("is learned exactly as a dataset if it fits in one part", function()
    feed.part_bytes = part_bytes
    local model = prepared(cleave.linear_svm())
    helpers.near(model:with():fit(data):decision(test), model:fit(stream):decision(test), 1e-9)
  end)

  it("reaches the weights of a fit in memory on hashed text, with each loss", function()
    local random = cleave.random(3)
    local file = helpers.temporary("texts.csv", "text,label\n" .. lines(2000, function(i)
      local words = {}
      for k = 1, 8 do
        words[k] = "w" .. random:integer(1, 200) + (i > 1000 and 60 or 0)
      end
      return ("%s,%s"):format(table.concat(words, " "), i > 1000)
    end))
    for _, loss in ipairs { "squared_hinge", "hinge", "logistic" } do
      local model = cleave.pipeline { cleave.tfidf { hash = 1024 }, cleave.linear_svm { loss = loss } }
      local w = cleave.matrix((model:with():fit(cleave.load(file, { header = true })):weights()))
      local gap = cleave.matrix((model:fit(cleave.stream(file, { header = true })):weights())) - w
      assert.equal("epoch", model.report.unit)
      assert.is_true((gap * gap):sum() < 0.05 ^ 2 * (w * w):sum())
    end
  end)

  it("regresses through a transformed target, and scores as a dataset does", function()
    local reading = { drop = "note", target = "u" }
    local model = prepared(cleave.transform_target(cleave.linear_svr(), "standardize"))
    local whole = cleave.load(path, reading)
    local expected = cleave.evaluate(model:fit(cleave.stream(path, reading)), whole)
    assert.near(model:with():fit(whole):score(whole), expected.r2, 0.002)
    local found = cleave.evaluate(model, cleave.stream(path, reading))
    assert.same(expected.metrics, found.metrics)
    for _, name in ipairs(expected.metrics) do
      assert.near(expected[name], found[name], 1e-7)
    end
  end)

  it("is evaluated as a dataset is, and says when a metric comes from a sample", function()
    local model =
      prepared(cleave.linear_svm { loss = "logistic" }):fit(data:take(cleave.random(1):permutation(#data)))
    local expected = cleave.evaluate(model, data)
    assert.equal(tostring(expected), tostring(cleave.evaluate(model, stream)))
    scoring.sample_bytes = 100000
    local notices, found = helpers.notices(function()
      return cleave.evaluate(model, stream)
    end)
    assert.matches("auc is estimated from a random %d+ of the 6000 rows", notices)
    assert.near(expected.auc, found.auc, 0.01)
    assert.near(expected.log_loss, found.log_loss, 1e-12)
    assert.same({ expected.confusion, expected.accuracy }, { found.confusion, model:score(stream) })
  end)

  it("stops for a callback or a time limit with a usable model", function()
    for _, learner in ipairs { cleave.perceptron(), cleave.mlp { hidden = { 4 } }, cleave.linear_svm() } do
      local model = prepared(learner):fit(stream, {
        validation = test,
        on_progress = function(info)
          return info.iteration < 2
        end,
      })
      assert.same({ "stopped by a callback", 2 }, { model.report.reason, model.report.iterations })
      local notices = helpers.notices(function()
        model:fit(stream, { time_limit = 1e-6 })
      end)
      assert.matches("only the first %d+ rows", notices)
      assert.same({ "reached the time limit", #test }, { model.report.reason, #model:predict(test) })
    end
  end)

  it("stops for Ctrl-C with a usable model", function()
    local result = helpers.run_lua(([[
      require("cleave.stream.feed").part_bytes = 1e5
      local model = cleave.pipeline { cleave.prepare(), cleave.perceptron { epochs = 1 << 40 } }
      local function interrupt(info)
        return info.iteration > 1 or io.popen("kill -INT $PPID") ~= nil
      end
      local stream = cleave.stream(%q)
      print(pcall(model.fit, model, stream, { on_progress = interrupt }))
      print(model.report.reason, model:score(stream) > 0.5)]]):format(path))
    assert.matches("^false.*interrupted!\ninterrupted\ttrue", result.out)
  end)

  it("leaves no file behind, even when its process is killed", function()
    local folder = helpers.temporary "folder"
    local script = (
      "require('cleave.stream.feed').part_bytes = 1e5 cleave.pipeline { cleave.prepare(), cleave.perceptron() }"
      .. ":fit(cleave.stream(%q), { on_progress = function() print 'fitting' os.exit(3) end })"
    ):format(path)
    helpers.run { "mkdir", folder }
    assert.equal(
      "fitting\n",
      helpers.run({ "env", "TMPDIR=" .. folder, helpers.executable, "-e", script }).out
    )
    assert.equal("", helpers.run({ "ls", "-A", folder }).out)
    local refused = helpers.run { "env", "TMPDIR=" .. folder .. "/absent", helpers.executable, "-e", script }
    assert.matches("name another folder in TMPDIR", refused.err)
  end)

  it("serves cleave-train", function()
    local output = helpers.temporary "model.cleave"
    local result =
      tools.train { path, "--stream", "--drop", "note", "--probability", "--test", path, "-o", output }
    assert.equal(0, result.status, result.err)
    assert.matches("6000 labelled rows.*cross%-validation.*Test on.*log_loss", result.out)
    assert.is_true(cleave.load_model(output):score(test) > 0.9)
    assert.matches(
      "cannot learn from a stream",
      tools.train({ path, "--stream", "--model", "svm", "-o", output }).err
    )
  end)
end)
