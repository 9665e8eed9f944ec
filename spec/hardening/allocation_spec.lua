-- Only `make check-sanitized` can fail an allocation. Its leak check runs when the suite exits.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local support = require "spec.hardening.support"

local function plain(value)
  if native.typename(value) == "cleave.Dataset" then
    return tostring(value)
  end
  return native.typename(value) == "cleave.Matrix" and value:totable() or value
end

-- Fails the job's first allocation, then its second, and so on until it needs no more. Each run
-- must raise about memory or give the usual result, and `check` must hold after it.
local function fail_each(job, check)
  local _ <close> = support.silence()
  local expected = plain(job())
  for nth = 1, math.maxinteger do
    native.fail_allocation(nth)
    local ok, result = pcall(job)
    local left = native.fail_allocation(0)
    if ok then
      assert.same(expected, plain(result), "allocation " .. nth)
    else
      assert.is_true(left == 0 and support.is_clear(result) and result:find "memory" ~= nil, result)
    end
    if check then
      check()
    end
    if left > 0 then
      return
    end
  end
end

local function with_faults(name, body)
  if helpers.sanitized then
    it(name, body)
  end
end

describe("a failed allocation is survived by", function()
  for _, subject in ipairs(support.models()) do
    with_faults(subject.name, function()
      for _, data in ipairs { subject.data(), support.sparse(subject.data(3)) } do
        local model, path = subject.new(), helpers.temporary "model.cleave"
        local expected = model:fit(data):predict(data)
        fail_each(function()
          return (model:fit(data):predict(data))
        end, function()
          tostring(model)
          assert.is_true(not model.fitted or #model:predict(data) == #data)
          assert.same(expected, model:fit(data):predict(data))
        end)
        model:save(path)
        fail_each(function()
          model:save(path)
          return (cleave.load_model(path):predict(data))
        end, function()
          assert.same(expected, cleave.load_model(path):predict(data))
        end)
        fail_each(function()
          return (subject.new():fit(data, { from = model, validation = data }):predict(data))
        end)
        fail_each(function()
          return (cleave.restore(model:dump()):fit(data, { resume = true }):predict(data))
        end)
      end
    end)
  end

  for _, name in ipairs(support.families "cleave.transforms") do
    with_faults(name, function()
      local takes_anything = name == "prepare" or name == "impute" or name == "onehot"
      local transform, datasets = support.transform(name)
      datasets[1] = takes_anything and support.mixed() or datasets[1]
      for _, data in ipairs(datasets) do
        fail_each(function()
          transform:fit(data):transform(data:head(1))
          return (transform:transform(data))
        end)
      end
    end)
  end

  for _, name in ipairs { "data.csv", "data.libsvm" } do
    with_faults("saving and loading " .. name, function()
      local path, data = helpers.temporary(name), name:find "csv" and support.mixed() or support.classes()
      fail_each(function()
        data:save(path)
        return (cleave.load(path))
      end)
    end)
  end

  for _, name in ipairs {
    "blanks.txt",
    "cube.npy",
    "images.idx",
    "mixed.arff",
    "ranking.txt",
    "titled.csv",
    "words.csv.gz",
  } do
    with_faults("loading " .. name, function()
      fail_each(function()
        return (cleave.load("spec/fuzz/load/" .. name))
      end)
    end)
  end

  for _, path in ipairs {
    "data/formats/files/shared.xlsx",
    "data/formats/files/pair.npz",
    "fuzz/json_lines/nested.jsonl",
    "fuzz/sqlite/table.db",
    "fuzz/archive/t.xz",
  } do
    with_faults("loading " .. path, function()
      fail_each(function()
        return (cleave.load("spec/" .. path))
      end)
    end)
  end

  with_faults("changing and joining tables", function()
    local data = support.mixed()
    fail_each(function()
      local both = cleave.concat { data, data:set(data.features[1], rawlen) }
      return cleave.sql(
        "SELECT * FROM a JOIN b ON a.rowid = b.rowid",
        { a = both:drop(2), b = data:counts() }
      )
    end)
  end)

  for _, format in ipairs { "libsvm", "liblinear", "lua", "c" } do
    with_faults("exporting as " .. format, function()
      local model = cleave[format == "liblinear" and "linear_svm" or "svm"]():fit(support.classes(3))
      local path = helpers.temporary "export"
      fail_each(function()
        model:export(path, { format = format })
        return format:find "^lib" and cleave.load_model(path):predict { 1, 2 } or helpers.read(path)
      end)
    end)
  end

  with_faults("matrix and dataset methods", function()
    for _, data in ipairs { support.classes(), support.sparse(support.classes()) } do
      fail_each(function()
        local m = data:split():take({ 1, 2, 3 }):add("one", rawlen):matrix()
        tostring(data:describe())
        return { (m:dot(m:t()) * 2 - m:sum(2)):map(math.abs):compress():dense():smallest(2) }
      end)
    end
  end)

  with_faults("looking inside models", function()
    local data = support.classes()
    local svm, net = cleave.svm({ kernel = "linear" }):fit(data), cleave.bp({ epochs = 1 }):fit(data)
    fail_each(function()
      return { svm:kkt(data), svm:margin(), svm:weights(), svm:support(), net:gradient({ 1, 2 }, { 1 }) }
    end)
    fail_each(function()
      return (net:set_layers(net:layers()):forward { 1, 2 })
    end)
  end)

  with_faults("cross-validation and sweeps", function()
    local data = support.classes()
    fail_each(function()
      return cleave.cross_validate(cleave.svm(), data, { folds = 2 }).mean
    end)
    fail_each(function()
      local search =
        cleave.sweep { model = cleave.svm(), data = data, space = { C = { 1, 2 } }, folds = 2, jobs = 1 }
      return search.best.score
    end)
  end)
end)
