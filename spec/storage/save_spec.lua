local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local samples = require "spec.storage.samples"

-- Every bit of a model's predictions and, where it has them, its decision values.
local FINGERPRINT = [[
  return function(model, data)
    local values = model:predict(data)
    local scores = model.family.decision and require("cleave.native").values(model:decision(data)) or {}
    for i, value in ipairs(table.move(scores, 1, #scores, #values + 1, values)) do
      values[i] = ("%q"):format(value)
    end
    return table.concat(values, " ")
  end]]
local fingerprint = load(FINGERPRINT)()

local keeper = cleave.define {
  name = "keeper",
  options = { kept = false, on_step = false },
  fit = function(self)
    return self.options.kept
  end,
  predict = function(_, data)
    return data:labels()
  end,
}

local function keeping(state)
  local model = keeper():fit(cleave.datasets.xor())
  model.state = state
  return model
end

local function through_a_file(state)
  return cleave.restore(keeping(state):dump()).state
end

describe("saving", function()
  for name, sample in pairs(samples.models()) do
    local unfitted, make_data = sample[1], sample[2]

    it("gives " .. name .. " back to the bit, ready to resume", function()
      local data = make_data()
      local model = samples.fit(unfitted:with {}, data)
      local bytes = model:dump()
      local restored = cleave.restore(bytes)
      assert.equal(fingerprint(model, data), fingerprint(restored, data))
      assert.same(model.options, restored.options)
      assert.same(model.report.history, restored.report.history)
      assert.equal(bytes, restored:dump())
      assert.equal(bytes, samples.fit(unfitted:with {}, data):dump())
      samples.fit(model, data, { resume = true })
      samples.fit(restored, data, { resume = true })
      assert.equal(fingerprint(model, data), fingerprint(restored, data))
    end)
  end

  it("lets a new process predict and resume to the bit", function()
    local iris, path = cleave.datasets.iris(), helpers.temporary "model.cleave"
    local model =
      cleave.pipeline { cleave.prepare(), cleave.mlp { epochs = 2, dropout = 0.2, patience = false } }
    samples.fit(model, iris):save(path)
    local result = helpers.run_lua(([[
      local model, iris, fingerprint = cleave.load_model(%q), cleave.datasets.iris(), load(%q)()
      io.write(fingerprint(model, iris), fingerprint(model:fit(iris, { resume = true }), iris))
    ]]):format(path, FINGERPRINT))
    assert.equal(
      fingerprint(model, iris) .. fingerprint(samples.fit(model, iris, { resume = true }), iris),
      result.out
    )
  end)

  it("keeps a fitted transform", function()
    local data = samples.messy()
    local prepare = samples.fit(cleave.prepare(), data)
    assert.same(
      prepare:transform(data).x:totable(),
      cleave.restore(prepare:dump()):transform(data).x:totable()
    )
  end)

  it("keeps every bit of a number, and integers apart from floats", function()
    local floats = { 0.1, -0.0, 1.0, 5e-324, 1.7976931348623157e308, math.huge, -math.huge, 2 ^ 63, 1 / 3 }
    local integers = { 1, 0, -1, math.maxinteger, math.mininteger, (1 << 53) + 1, 7, 8 }
    local mixed = table.move(floats, 1, #floats, #integers + 1, { table.unpack(integers) })
    for _, list in ipairs { floats, integers, mixed } do
      local restored = through_a_file(list)
      for i, number in ipairs(list) do
        assert.equal(("%q"):format(number), ("%q"):format(restored[i]))
      end
    end
    local nan = through_a_file { 0 / 0 }
    assert.is_true(nan[1] ~= nan[1])
  end)

  it("keeps any bytes, any keys and gaps", function()
    local state = {
      texts = { "", "a\0b", "\xFF\xC0", "\u{D800}", '好"\\' },
      keys = { [true] = 1, [false] = 2, [1.5] = 3, [-math.huge] = 4, ["\xFF"] = 5, [1] = 6, ["1"] = 7 },
      lookalike = { ["$matrix"] = "state" },
      gaps = { 1, nil, 3 },
      empty = {},
      off = false,
    }
    assert.same(state, through_a_file(state))
  end)

  it("keeps matrices, datasets and models inside a user's state", function()
    local sparse, messy = samples.sparse { 1, 2 }, samples.messy(5)
    local inner = cleave.linear_svm():fit(sparse)
    local state = through_a_file {
      ["a b"] = cleave.matrix { { 1, 2 } },
      ["a-b"] = cleave.matrix(0, 3),
      sparse = sparse.x,
      data = messy,
      models = { inner, cleave.pipeline { cleave.minmax(), cleave.perceptron { rate = 2 } } },
    }
    assert.same({ { 1, 2 } }, state["a b"]:totable())
    assert.equal(3, state["a-b"].cols)
    assert.is_true(state.sparse.sparse)
    assert.same(sparse.x:totable(), state.sparse:totable())
    assert.same({ messy:row(2) }, { state.data:row(2) })
    assert.equal(fingerprint(inner, sparse), fingerprint(state.models[1], sparse))
    assert.same({ false, 2 }, { state.models[2].fitted, state.models[2].options.rate })
  end)

  it("names the part of a state that is not data", function()
    local loop = {}
    loop.again = loop
    for reason, state in pairs {
      ["state.state.f: it is a function"] = { f = print },
      ["state.state.1: it is a table with a metatable"] = { setmetatable({}, {}) },
      ["it has a table as a key"] = { [{}] = 1 },
      ["it contains itself"] = loop,
    } do
      helpers.raises(function()
        keeping(state):dump()
      end, reason)
    end
  end)

  it("leaves out callbacks, and refuses other code", function()
    local xor = cleave.datasets.xor()
    local watched = cleave.perceptron { epochs = 1, on_update = function() end }
    assert.is_nil(cleave.restore(samples.fit(watched, xor):dump()).options.on_update)
    local anonymous =
      cleave.perceptron { form = "dual", epochs = 1, kernel = require("cleave.models.kernels").linear.value }
    helpers.raises(function()
      samples.fit(anonymous, xor):dump()
    end, "anonymous kernel", "cleave.register")
    helpers.raises(function()
      keeper({ kept = print }):fit(xor):dump()
    end, "the option 'kept' of keeper")
  end)

  it("names the definition or kernel that a process lacks, and requires nothing", function()
    cleave.register("kernel", "stored", require("cleave.models.kernels").linear.value)
    local dual =
      samples.fit(cleave.perceptron { form = "dual", epochs = 1, kernel = "stored" }, cleave.datasets.xor())
    assert.equal("stored", cleave.restore(dual:dump()).options.kernel)
    local result = helpers.run_lua(([[
      package.preload.keeper, package.preload.stored = os.exit, os.exit
      print(pcall(cleave.restore, %q))
      print(pcall(cleave.restore, %q))]]):format(keeping({}):dump(), dual:dump()))
    assert.matches('needs "keeper", which is not defined.*needs the kernel "stored"', result.out)
  end)

  it("refuses an unfitted or closed model, and writes nothing", function()
    local path, closed = helpers.temporary "model", cleave.linear_svm():fit(samples.clouds { 1, 2 })
    closed:close()
    for reason, model in pairs {
      ["perceptron is not fitted"] = cleave.perceptron(),
      ["minmax is not fitted"] = cleave.minmax(),
      ["linear_svm is not fitted"] = closed,
    } do
      helpers.raises(function()
        model:save(path)
      end, reason)
    end
    assert.is_nil(io.open(path))
  end)

  it("saves a checkpoint from a callback", function()
    local data, net, bytes = samples.clouds { 1, 2 }, cleave.bp { epochs = 3 }, nil
    samples.fit(net, data, {
      on_progress = function()
        bytes = net:dump()
      end,
    })
    assert.equal(fingerprint(net, data), fingerprint(cleave.restore(bytes), data))
  end)

  it("writes and reads the same bytes under a decimal comma", function()
    local script = [[
      local model = cleave.linear_svm({ C = 0.5 }):fit({ { 0.5 }, { 1.25 }, { 3.5 } }, { 1, 1, 2 })
      local function outputs()
        local all = { model:dump(), cleave.restore(model:dump()):dump() }
        for _, format in ipairs { "liblinear", "lua", "c" } do
          model:export(arg[1] .. format, { format = format })
          all[#all + 1] = require("cleave.files").read(arg[1] .. format)
        end
        local imported, exported = cleave.load_model(arg[1] .. "liblinear"), dofile(arg[1] .. "lua")
        return table.concat(all) .. imported:dump() .. exported.predict { 0.25 } .. exported.predict { 3.25 }
      end
      local plain = outputs()
      assert(os.setlocale("comma", "numeric"))
      print(0.5, plain == outputs())]]
    local result = helpers.run {
      "env",
      "LOCPATH=" .. helpers.comma_locale(),
      helpers.executable,
      helpers.temporary("script.lua", script),
      helpers.temporary "model.",
    }
    assert.equal("0,5\ttrue\n", result.out, result.err)
  end)
end)

describe("a long list of strings", function()
  it("is kept outside the header, byte for byte", function()
    local words = { "", "\255é " }
    for i = 3, 5001 do
      words[i] = "word" .. i
    end
    local lister = cleave.define {
      name = "spec_words",
      fit = function()
        return { words = words, with_zero = { "a\0b", table.unpack(words) } }
      end,
      transform = print,
    }
    local fitted = lister():fit { { 1 } }
    assert.same(fitted.state, cleave.restore(fitted:dump()).state)
    fitted.state.with_zero = nil
    assert.is_true(#string.unpack("<s8", fitted:dump()) < 1000)
  end)
end)
