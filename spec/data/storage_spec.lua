-- Bytes, floats and doubles hold the same values, and everything gives the same bits from each.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local tables = require "cleave.tables"

local COMPACT = { "bytes", "floats" }
local NAN = 0 / 0

--- Values that a storage holds. Those of bytes are not exact in a float.
local function levels(storage)
  return tables.map(tables.range(200), function(k)
    return storage == "bytes" and (k - 20) / 255 or string.unpack("f", string.pack("f", (k - 20) / 255))
  end)
end

local function random_rows(rows, cols, values, zeros, seed)
  local random = native.random(seed)
  return tables.map(tables.range(rows), function()
    return tables.map(tables.range(cols), function()
      return random:uniform() < zeros and 0.0 or values[math.floor(random:uniform() * #values) + 1]
    end)
  end)
end

local function stored(rows, storage)
  local matrix = cleave.matrix(rows)
  if storage ~= "doubles" then
    native.compact(matrix, storage)
  end
  assert.equal(storage, matrix.storage)
  return matrix
end

--- A text that differs if any bit of the value does.
local function bits(value)
  local kind = native.typename(value) or math.type(value) or type(value)
  if kind == "cleave.Matrix" then
    return ("%dx%d %s"):format(value.rows, value.cols, value.sparse) .. bits(value:totable())
  elseif kind == "cleave.Dataset" then
    return bits { value.x, value:labels() }
  elseif kind == "table" then
    local texts = tables.map(tables.sorted_keys(value), function(key)
      return key .. "=" .. bits(value[key])
    end)
    return "{" .. table.concat(texts, ",") .. "}"
  end
  return kind == "float" and ("%x"):format((string.unpack("i8", string.pack("d", value)))) or tostring(value)
end

--- Asserts that `use` gives the same bits from the rows in a storage as from their doubles.
local function assert_alike(name, rows, storage, use)
  local wanted = bits { use(stored(rows, "doubles")) }
  assert.is_true(wanted == bits { use(stored(rows, storage)) }, name .. " differs for " .. storage)
end

local function written(name, save)
  local path = helpers.temporary(name)
  save(path)
  return helpers.read(path)
end

local function calling(name, ...)
  local arguments = table.pack(...)
  return function(m)
    return m[name](m, table.unpack(arguments, 1, arguments.n))
  end
end

-- stylua: ignore
local METHODS = {
  get = calling("get", 2, 3), set = calling("set", 2, 3, 0.1), row = calling("row", 2),
  column = calling("column", 3), entries = calling("entries", 2), take = calling("take", { 5, 1, 5 }),
  columns = calling("columns", { 4, 2 }), reshape = calling("reshape", 3, 27), map = calling("map", math.sin),
  clip = calling("clip", 0, 0.3), greater = calling("greater", 0.2), smallest = calling("smallest", 3),
  argmax = calling("argmax", 2),
  dot = function(m) return m:dot(m) end,
  solve = function(m) return m:solve(m:t()) end,
  eigen = function(m) return (m + m:t()):eigen() end,
  nearest = function(m) return m:nearest(m:take { 2, 1 }, 3) end,
  save = function(m) return written("m.npy", function(path) m:save(path) end) end,
  close = function(m) m:close() return tostring(m) end,
}
for _, name in ipairs { "sum", "mean", "min", "max", "std" } do
  METHODS[name] = function(m)
    return m[name](m:copy()), m[name](m:copy(), 1), m[name](m, 2)
  end
end

-- stylua: ignore
local OPERATIONS = {
  arithmetic = function(m) return m / 255, 1 - m, m ^ 2, 2 ^ m, -m, 1 / m, m * m:take { 1 }, m + m end,
  vstack = function(m) return cleave.vstack { m, m * 2 }, cleave.vstack { m, cleave.random(1):normal(40, 9) } end,
  ["vstack with sparse rows"] = function(m) return cleave.vstack { m, m:copy():compress() } end,
  hstack = function(m) return cleave.hstack { m, m } end,
  digest = native.digest,
}

local function labelled(x, task)
  local labels = tables.map(tables.range(x.rows), function(i)
    local sum = x:get(i, 1) + x:get(i, 2) - x:get(i, 3)
    return task == "regression" and sum or task == "binary" and i % 2 or math.floor(sum * 4) % 3
  end)
  return cleave.dataset(x, labels, { task = task == "regression" and task or "classification" })
end

-- stylua: ignore
local DATASET_USES = {
  describe = function(data) return tostring(data:describe()), tostring(data) end,
  sql = function(data) return cleave.sql("select a.x1, sum(b.x2) from d a join d b using (x3) group by 1", { d = data }) end,
  csv = function(data) return written("d.csv", function(path) data:save(path) end) end,
  split = function(data) return data:split() end,
  concat = function(data) return cleave.concat { data, data:head(2) } end,
}

local layers = cleave.layers
-- stylua: ignore
local MODELS = {
  svm = { cleave.svm() }, ["svm with probabilities"] = { cleave.svm { probability = true } },
  ["svm with a linear kernel"] = { cleave.svm { kernel = "linear" } },
  svr = { cleave.svr(), "regression" }, oneclass = { cleave.oneclass() },
  linear_svm = { cleave.linear_svm() }, linear_svr = { cleave.linear_svr(), "regression" },
  perceptron = { cleave.perceptron { epochs = 3 } },
  ["averaged perceptron"] = { cleave.perceptron { epochs = 3, average = true } },
  ["pocket perceptron"] = { cleave.perceptron { epochs = 2, pocket = true }, "binary" },
  ["dual perceptron"] = { cleave.perceptron { epochs = 2, form = "dual" }, "binary" },
  mlp = { cleave.mlp { hidden = { 8 }, epochs = 2 } }, bp = { cleave.bp { hidden = { 100 }, epochs = 1 } },
  ["convolutional network"] = { cleave.network { input = { 8, 8 }, layers = { layers.conv { filters = 2 } }, epochs = 1 } },
  adaline = { cleave.adaline { epochs = 2 }, "binary" }, hebb = { cleave.hebb(), "binary" },
  knn = { cleave.knn() }, ["approximate svm"] = { cleave.svm { approximate = 16 } },
  logistic = { cleave.linear_svm { loss = "logistic" } }, lasso = { cleave.linear_svm { penalty = "l1" } },
  pipeline = { cleave.pipeline { cleave.standardize(), cleave.perceptron { epochs = 2 } } },
  ensemble = { cleave.ensemble { cleave.linear_svm(), cleave.knn(), folds = 2 } },
  sweep = { cleave.sweep { model = cleave.svm(), space = { C = { 1, 10 } }, folds = 2, jobs = 1 } },
}

-- stylua: ignore
local TRANSFORMS = {
  standardize = cleave.standardize(), minmax = cleave.minmax(), normalize = cleave.normalize(),
  impute = cleave.impute(), onehot = cleave.onehot(), prepare = cleave.prepare(), pca = cleave.pca(),
  polynomial = cleave.polynomial(), formulas = cleave.formulas { "area = x1 * x2" },
  columns = cleave.columns { { { 1, 2 }, cleave.minmax() } },
}

for _, storage in ipairs(COMPACT) do
  describe("a matrix of " .. storage, function()
    local values = levels(storage)
    local odd = { -0.0, NAN, -NAN, math.huge, -math.huge, 2 ^ -140, values[30], values[77] }

    it("gives the same bits from every method", function()
      local rows = random_rows(9, 9, values, 0.2, 1)
      for name in pairs(native.matrix_methods) do
        assert_alike(name, rows, storage, METHODS[name] or calling(name))
      end
      for name, use in pairs(OPERATIONS) do
        assert_alike(name, rows, storage, use)
        assert_alike(name, random_rows(9, 9, odd, 0.1, 2), storage, use)
      end
    end)

    it("keeps -0, infinities and each NaN", function()
      assert.equal(bits { odd }, bits(stored({ odd }, storage):totable()))
      assert.same({ 2, 2 }, { native.find_nonfinite(stored({ { 1, 2 }, { 3, NAN } }, storage)) })
      assert.is_nil(native.find_nonfinite(stored({ { 1, 2 }, { 3, NAN } }, storage):take { 1 }))
    end)

    it("is widened by setting a value only if that does not fit", function()
      local m = stored({ { 1, 2, 3 } }, storage)
      assert.equal(storage, m:set(1, 1, 3).storage)
      assert.equal("doubles", m:set(1, 2, 0.1).storage)
      assert.same({ 3, 0.1, 3 }, m:row(1))
      assert.equal(-math.huge, 1 / stored({ { 0, 1 } }, storage):set(1, 1, -0.0):get(1, 1))
    end)

    it("stays compact when it is rearranged or read", function()
      local m = stored(random_rows(300, 4, storage == "bytes" and values or tables.range(999), 0, 3), storage)
      local data = labelled(m)
      local train, test = data:split()
      local results = { m:take { 2 }, m:columns { 2 }, m:copy(), m:reshape(4, 300), cleave.vstack { m, m } }
      for _, part in ipairs { train, test, data:head(3), cleave.concat { train, test } } do
        results[#results + 1] = part:matrix()
      end
      for _, use in pairs(DATASET_USES) do
        use(data)
      end
      for _, name in ipairs { "svm", "linear_svm", "perceptron", "mlp", "pipeline", "knn", "sweep" } do
        helpers.notices(function()
          MODELS[name][1]:with({}):fit(data):score(data)
        end)
        assert.equal(storage, data.x.storage, name)
      end
      for k, result in ipairs(results) do
        assert.equal(storage, result.storage, k)
      end
    end)

    it("gives the same tables, queries and files", function()
      for name, use in pairs(DATASET_USES) do
        assert_alike(name, random_rows(30, 4, odd, 0.1, 4), storage, function(x)
          return use(cleave.dataset(x, tables.range(30)))
        end)
      end
    end)

    it("gives the same transforms", function()
      for name, template in pairs(TRANSFORMS) do
        local wide = name == "standardize" or name == "normalize" -- several slabs of rows
        assert_alike(
          name,
          random_rows(wide and 101 or 21, wide and 200 or 5, values, 0.2, 5),
          storage,
          function(x)
            local data = labelled(x)
            local fitted = template:with({}):fit(data)
            return native.digest(fitted:transform(data).x), fitted:dump()
          end
        )
      end
    end)

    for _, name in ipairs(tables.sorted_keys(MODELS)) do
      it("gives the same " .. name, function()
        local template, task = table.unpack(MODELS[name])
        for _, zeros in ipairs { 0.3, 0.95 } do
          assert_alike(
            name,
            random_rows(name == "svm" and 203 or 67, 64, values, zeros, 6),
            storage,
            function(x)
              local data, model = labelled(x, task), template:with {}
              helpers.notices(function()
                model:fit(data)
              end)
              local answers = { model:predict(data), select(2, pcall(model.decision, model, data)) }
              return answers, name ~= "sweep" and model:dump()
            end
          )
        end
      end)
    end

    it("gives the same online updates", function()
      for _, name in ipairs { "perceptron", "mlp", "linear_svm" } do
        assert_alike(name, random_rows(30, 9, values, 0.3, 8), storage, function(x)
          local data, model = labelled(x), MODELS[name][1]:with {}
          model:update(data)
          model:update(data)
          return model:dump()
        end)
      end
    end)

    it("serves as a precomputed kernel", function()
      assert_alike("svm", { { 2, 1, 0 }, { 1, 2, 0 }, { 0, 0, 3 } }, storage, function(x)
        local model = cleave.svm({ kernel = "precomputed" }):fit(x:copy(), { 0, 0, 1 })
        return model:decision(x)
      end)
    end)

    it("may be widened by a callback while a perceptron reads it", function()
      assert_alike("perceptron", random_rows(20, 4, values, 0, 7), storage, function(x)
        local data = labelled(x)
        local function on_update()
          data.x:sum()
        end
        return cleave.perceptron({ epochs = 2, on_update = on_update }):fit(data):decision(data)
      end)
    end)
  end)
end

describe("a file's storage", function()
  local function load_npy(descr, format, values)
    local header = ("{'descr': '%s', 'fortran_order': False, 'shape': (1, %d), }\n"):format(descr, #values)
    local body = string.pack("<" .. format:rep(#values), table.unpack(values))
    local path = helpers.temporary("x.npy", "\147NUMPY\1\0" .. string.pack("<s2", header) .. body)
    local x = cleave.load(path, { target = false }):matrix()
    assert.same(values, x:row(1))
    return x.storage
  end

  it("is that of an array's type", function()
    assert.equal("bytes", load_npy("|u1", "B", { 0, 255 }))
    assert.equal("bytes", load_npy("|i1", "b", { -128, 127 }))
    assert.equal("floats", load_npy("<i2", "i2", { -32768, 32767 }))
    assert.equal("floats", load_npy("<f4", "f", { 0.5, -2 ^ 100 }))
    assert.equal("doubles", load_npy("<i4", "i4", { (1 << 24) + 1, 0 }))
  end)

  it("is bytes for pixels that are scaled, and stacked", function()
    local pixels = stored({ tables.range(255) }, "bytes") / 255
    local both = cleave.vstack { pixels, pixels }
    assert.same({ "bytes", "bytes" }, { pixels.storage, both.storage })
    for k = 1, 255 do
      assert.equal(k / 255, both:get(2, k))
    end
  end)

  it("changes no bit of a model of pixels", function()
    local pixels = tables.map(tables.range(255), function(k)
      return k / 255
    end)
    for _, name in ipairs { "svm", "linear_svm", "averaged perceptron", "mlp" } do
      assert_alike(name, random_rows(40, 67, pixels, 0.3, 9), "bytes", function(x)
        return MODELS[name][1]:with({}):fit(labelled(x)):dump()
      end)
    end
  end)

  it("is the smallest that holds all of a large table", function()
    local cells = tables.map(tables.range(1024), function(j)
      return j % 256
    end)
    local lines = (table.concat(cells, ",") .. "\n"):rep(1024)
    for last, storage in pairs { [7] = "bytes", [256] = "floats", [0.1] = "doubles" } do
      local path = helpers.temporary("x.csv", lines:sub(1, -3) .. last .. "\n")
      local x = cleave.load(path, { target = false, header = false }):matrix()
      assert.same({ storage, 255, last }, { x.storage, x:get(1024, 1023), x:get(1024, 1024) })
    end
  end)
end)
