-- LIBSVM's and LIBLINEAR's own programs are the truth here, in both directions.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local samples = require "spec.storage.samples"

local function run(command, ...)
  local words = {}
  for word in command:gmatch "%S+" do
    words[#words + 1] = word
  end
  local result = helpers.run(table.move({ ... }, 1, select("#", ...), #words + 1, words))
  assert.equal(0, result.status, command .. ": " .. result.out .. result.err)
  return result.out
end

local function trained(command, data_path)
  local path = helpers.temporary "trained.model"
  run(command, data_path, path)
  return path
end

-- A program's predictions, and its probabilities by label if it gave any.
local function predicted(command, data_path, model_path)
  local path, values, probabilities, labels = helpers.temporary "predicted", {}, {}, nil
  run(command, data_path, model_path, path)
  for line in io.lines(path) do
    local numbers = {}
    for word in line:gmatch "%S+" do
      numbers[#numbers + 1] = tonumber(word) or word
    end
    if numbers[1] == "labels" then
      labels = numbers
    else
      values[#values + 1], probabilities[#values + 1] = numbers[1], {}
      for k = 2, #numbers do
        probabilities[#values][labels[k]] = numbers[k]
      end
    end
  end
  return values, labels and probabilities
end

local function assert_agrees(model, command, data_path, model_path)
  local data = cleave.load(data_path, { format = "libsvm" })
  local values, probabilities = predicted(command, data_path, model_path)
  helpers.near(values, model:predict(data), 1e-4)
  local ours = probabilities and model:probability(data)
  for i, row in ipairs(probabilities or {}) do
    for k, label in ipairs(model.classes) do
      assert.near(row[label] or 0, ours:get(i, k), 1e-4)
    end
  end
end

local function exported(model, name)
  local path = helpers.temporary(name or "exported.model")
  model:export(path)
  return path
end

-- A file loads and predicts as the program does, and so does what is written from it.
local function check_import(trainer, predictor, labels)
  local _, train = samples.sparse(labels)
  local _, test = samples.sparse(labels, 100, 2)
  local path = trained(trainer, train)
  local model = samples.quietly(cleave.load_model, path)
  assert_agrees(model, predictor, test, path)
  assert_agrees(cleave.restore(model:dump()), predictor, test, exported(model))
end

local function check_export(model, predictor, labels)
  local _, test = samples.sparse(labels, 100, 2)
  samples.fit(model, (samples.sparse(labels)))
  assert_agrees(model, predictor, test, exported(model))
end

local function refused(text, ...)
  helpers.raises(function()
    cleave.restore(text)
  end, ...)
end

local LABELS = { { 1, -1 }, { 0, 5 }, { 3, 1, 2 }, { 7, -2, 9, 4 } }

describe("LIBSVM files", function()
  it("load whatever the order of their labels, with and without probabilities", function()
    for _, labels in ipairs(LABELS) do
      check_import("svm-train", "svm-predict", labels)
      check_import("svm-train -b 1", "svm-predict -b 1", labels)
    end
  end)

  it("load with every type and kernel", function()
    for _, options in ipairs { "-s 1", "-t 0", "-t 1 -d 2 -r 1.5", "-t 3 -r -0.5", "-s 2" } do
      check_import("svm-train " .. options, "svm-predict", { 3, 1, 2 })
    end
    for _, options in ipairs { "-s 3", "-s 4 -t 0", "-s 3 -b 1", "-s 3 -p 100" } do
      check_import("svm-train " .. options, "svm-predict", nil)
    end
  end)

  it("are written for every type and kernel", function()
    for _, labels in ipairs(LABELS) do
      check_export(cleave.svm(), "svm-predict", labels)
      check_export(cleave.svm { probability = true }, "svm-predict -b 1", labels)
    end
    for _, model in ipairs {
      cleave.svm { nu = 0.4, kernel = "linear" },
      cleave.svm { kernel = "poly", degree = 2, coef0 = 1 },
      cleave.svm { kernel = "sigmoid", gamma = 0.1, class_weight = { [2] = 0 } },
      cleave.oneclass(),
    } do
      check_export(model, "svm-predict", { 3, 1, 2 })
    end
    for _, options in ipairs { {}, { nu = 0.5 }, { epsilon = 100 } } do
      check_export(cleave.svr(options), "svm-predict", nil)
    end
  end)

  it("go both ways with a precomputed kernel", function()
    local data, lines = samples.clouds({ 3, 1, 2 }, 20), {}
    local gram = data.x:dot(data.x:t())
    for i, row in ipairs(gram:totable()) do
      for j, value in ipairs(row) do
        row[j] = ("%d:%.17g"):format(j, value)
      end
      lines[i] = ("%d 0:%d %s\n"):format(data.y[i], i, table.concat(row, " "))
    end
    local path = helpers.temporary("gram", table.concat(lines))
    local theirs, ours =
      trained("svm-train -t 4", path), cleave.svm({ kernel = "precomputed" }):fit(gram, data.y)
    assert_agrees(cleave.load_model(theirs), "svm-predict", path, theirs)
    assert.same(ours:predict(gram), (predicted("svm-predict", path, exported(ours))))
  end)

  it("break ties as svm-predict does", function()
    local test = helpers.temporary("test", "1 1:0\n1 1:1\n")
    local head = "svm_type c_svc\nkernel_type linear\n"
    for _, labels in ipairs { "1 2 3", "3 1 2", "2 3 1", "3 2 1" } do
      for _, rho in ipairs { "-1 1 -1", "0 0 0", "0 1 -1" } do
        local text = "nr_class 3\ntotal_sv 1\nrho %s\nlabel %s\nnr_sv 1 0 0\nSV\n0 0 1:1\n"
        local path = helpers.temporary("tie", head .. text:format(rho, labels))
        assert_agrees(cleave.load_model(path), "svm-predict", test, path)
      end
    end
    for _, labels in ipairs { "1 2", "2 1" } do
      local text = "nr_class 2\ntotal_sv 1\nrho 0\nlabel %s\nnr_sv 1 0\nSV\n1 1:1\n"
      local path = helpers.temporary("tie", head .. text:format(labels))
      assert_agrees(cleave.load_model(path), "svm-predict", test, path)
    end
  end)

  it("count feature 0, and features that no support vector has", function()
    local train = helpers.temporary("train", "1 0:1 2:1\n-1 1:1\n1 0:2\n")
    local test = helpers.temporary("test", "-1 1:1\n1 0:1\n1 1:1 5:2\n")
    local path = trained("svm-train -s 3", train)
    assert_agrees(cleave.load_model(path), "svm-predict", test, path)
    local model = cleave.svr():fit(cleave.load(train, { format = "libsvm" }))
    assert_agrees(model, "svm-predict", test, exported(model))
  end)

  it("are refused with the reason when damaged", function()
    local text = helpers.read(trained("svm-train", select(2, samples.sparse({ 1, 2 }, 4))))
    for length = 9, #text - 1 do
      refused(text:sub(1, length), "truncated")
    end
    refused(text .. "1 1:1\n", "goes on past the end")
    refused(text:gsub("total_sv 4", "total_sv 2000000000"), "truncated")
    refused(text:gsub("nr_sv 2 2", "nr_sv 2 3"), "nr_sv adds up to 5")
    refused(text:gsub("label 1 2", "label 1 1"), "occurs twice")
    refused(text:gsub("rho %S+", "rho nan"), "finite number")
    refused(text:gsub("rbf", "wavelet"), 'kernel_type "wavelet"')
    refused(text:gsub("gamma", "gimel"), "line 3", "gimel")
    refused(text:gsub(" 2:", " 1:"), "line 10", "ascending")
    refused(text:gsub(" 3:", " 2147483648:"), "line 10", "index below")
  end)

  it("refuse by name what they cannot hold", function()
    local data = samples.clouds { 1, 2 }
    for name, model in pairs {
      ['the label "a"'] = cleave.svm():fit(samples.clouds { "a", "b" }),
      ["the step minmax"] = cleave.pipeline({ cleave.minmax(), cleave.svm() }):fit(data),
      ["the family knn"] = cleave.knn():fit(data),
      ["the kernel given as a function"] = cleave
        .svm({ kernel = require("cleave.models.kernels").linear.value })
        :fit(data),
    } do
      helpers.raises(function()
        exported(model, "refused.libsvm")
      end, "a LIBSVM file cannot hold", name)
    end
  end)
end)

describe("LIBLINEAR files", function()
  it("load from every solver, whatever the order of their labels", function()
    for solver = 0, 7 do
      local trainer = ("liblinear-train -s %d -B %s"):format(solver, solver % 2 == 0 and "-1" or "2.5")
      local predictor = "liblinear-predict -b " .. ((solver == 0 or solver >= 6) and 1 or 0)
      check_import(trainer, predictor, LABELS[1 + solver // 2 % 2])
      check_import(trainer, predictor, LABELS[3 + solver // 2 % 2])
    end
    for solver = 11, 13 do
      check_import("liblinear-train -B 1 -s " .. solver, "liblinear-predict", nil)
    end
  end)

  it("are written for classes and for regression", function()
    for _, labels in ipairs(LABELS) do
      check_export(cleave.linear_svm(), "liblinear-predict", labels)
      check_export(cleave.linear_svm { penalty = "l1" }, "liblinear-predict", labels)
      check_export(cleave.linear_svm { loss = "logistic" }, "liblinear-predict -b 1", labels)
    end
    check_export(
      cleave.linear_svm { loss = "hinge", class_weight = { [2] = 0 } },
      "liblinear-predict",
      LABELS[3]
    )
    check_export(cleave.linear_svr(), "liblinear-predict", nil)
  end)

  it("break ties as liblinear-predict does", function()
    local test = helpers.temporary("test", "1 1:0\n1 9:1\n")
    for _, labels in ipairs(LABELS) do
      local path = trained("liblinear-train", select(2, samples.sparse(labels)))
      assert_agrees(cleave.load_model(path), "liblinear-predict", test, path)
    end
  end)

  it("are refused with the reason when damaged, or of a kind that cleave lacks", function()
    local text = "solver_type L2R_L2LOSS_SVC\nnr_class 2\nlabel 1 2\nnr_feature 2\nbias -1\nw\n1\n2\n"
    assert.same({ -1, -2 }, (cleave.restore(text):weights()))
    refused(text:gsub("bias %-1", "bias 1"), "truncated")
    refused(text:gsub("\n2\n", "\n2 1:1\n"), "pairs among its weights")
    refused(text:gsub("L2R_L2LOSS_SVC", "ONECLASS_SVM"), "ONECLASS_SVM")
  end)
end)

describe("svm-scale's range files", function()
  it("load as a transform that scales as svm-scale does", function()
    local train = helpers.temporary("train", "1 1:2 2:5 4:-1\n2 1:4 2:5 4:3\n3 1:3 2:5\n")
    local test = helpers.temporary("test", "1 1:5 2:6 3:1\n2 4:1 6:2\n")
    for _, options in ipairs { "", "-l 0 -u 1", "-l 2 -u 5", "-y 0 1" } do
      local path = helpers.temporary "range"
      run("svm-scale " .. options .. " -s", path, train)
      local theirs = cleave.load(helpers.temporary("scaled.libsvm", run("svm-scale -r", path, test)))
      local transform = samples.quietly(cleave.load_model, path)
      helpers.near(theirs.x, transform:transform(cleave.load(test, { format = "libsvm" })).x, 1e-5)
    end
  end)

  it("are refused with the reason when damaged", function()
    refused("x\n-1 1\n1 0 1", "truncated")
    refused("x\n-1 1\n1 0\n", "expected 3 numbers")
    refused("x\n-1 1\n2 0 1\n1 0 1\n", "ascending index")
    refused("x\n-1 1\n2000000000 0 1\n", "from 1 to 1000000")
    refused("x\n1 -1\n1 0 1\n", "must be below")
  end)
end)

describe("a file that does not mention the last columns", function()
  it("takes dense rows of the true width, as its program does", function()
    local data_path = helpers.temporary("narrow.txt", "1 1:1 2:2\n1 1:2 2:1\n-1 1:7 2:9\n-1 1:9 2:6\n")
    local wide, ranges = { { 1, 2, 0 }, { 8, 8, 0 }, { 2, 2, 30 } }, helpers.temporary "ranges"
    local wide_path = helpers.temporary("wide.txt", "1 1:1 2:2\n-1 1:8 2:8\n1 1:2 2:2 3:30\n")
    for train, predict in pairs { ["svm-train"] = "svm-predict", ["liblinear-train"] = "liblinear-predict" } do
      local path = trained(train, data_path)
      local model = cleave.restore(cleave.load_model(path):dump())
      helpers.near(predicted(predict, wide_path, path), model:predict(wide), 0)
    end
    run("svm-scale -s", ranges, data_path)
    assert.same({ -1, 1 }, cleave.load_model(ranges):transform { 1, 9, 5 })
  end)
end)
