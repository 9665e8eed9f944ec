local cleave = require "cleave"
local container = require "cleave.storage.container"
local encode = require "cleave.storage.encode"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local samples = require "spec.storage.samples"

local function small_model()
  return samples.fit(cleave.perceptron { epochs = 1 }, samples.clouds({ 1, 2, 3 }, 6))
end

local function refused(bytes, ...)
  return helpers.raises(function()
    cleave.restore(bytes)
  end, "cannot load", ...)
end

-- A file with a valid checksum, as a faulty writer would make it.
local function rewritten(model, change)
  local content, tensors = encode(model)
  change(select(2, next(content)), tensors)
  return table.concat(container.pack(content, tensors))
end

describe("a model file", function()
  it("has the safetensors layout, and ends with the CRC-32 that gzip computes", function()
    local model = cleave.linear_svm():fit(samples.clouds { 1, 2 })
    local bytes = model:dump()
    local json, start = string.unpack("<s8", bytes)
    local header = native.from_json(json)
    assert.equal(0, #json % 8)
    assert.same({ "cleave", "2" }, { header.__metadata__.format, header.__metadata__.version })
    assert.same({ dtype = "F64", shape = { 1, 3 }, data_offsets = { 0, 24 } }, header["state.weights"])
    assert.same((model:weights()), { table.unpack({ string.unpack("<ddd", bytes, start) }, 1, 3) })
    assert.equal(helpers.run("gzip", bytes:sub(1, -5)).out:sub(-8, -5), bytes:sub(-4))
  end)

  it("is refused if cut at any byte, or extended", function()
    local bytes = small_model():dump()
    for length = 0, #bytes - 1 do
      refused(bytes:sub(1, length), "truncated")
    end
    refused(bytes .. "\n", "stray bytes")
  end)

  it("is refused if any byte is altered", function()
    local bytes = small_model():dump()
    local function flipped(at)
      return bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << at % 8) .. bytes:sub(at + 1)
    end
    for at = 1, #bytes do
      refused(flipped(at))
    end
    refused(flipped(#bytes - 10), "checksum")
  end)

  it("is refused if it is newer, or something else", function()
    refused(small_model():dump():gsub('"version":"2"', '"version":"3"'), "version 3", "upgrade")
    refused(string.pack("<s8", "{}"), "holds no cleave model")
    refused("os.exit(1) -- a script", "no cleave, LIBSVM")
    refused(table.concat(container.pack({ 1, 2 }, {})), "no fitted model")
  end)

  it("is refused past the limits on its header", function()
    refused(string.pack("<I8", container.MAX_HEADER + 1) .. "{", "limit")
    refused(string.pack("<i8", -1) .. "{", "limit")
    for _, depth in ipairs { 300, 100000 } do
      refused(string.pack("<s8", '{"a":' .. ("["):rep(depth) .. ("]"):rep(depth) .. "}"), "JSON")
    end
  end)

  it("is refused if its parts disagree", function()
    local changes = {
      { "classes", "classes", { 2, 1, 3 } },
      { "classes", "eligible", { 1, 4 } },
      { "task", "task", "guessing" },
      { "columns", "schema", { count = -1 } },
      { "names", "schema", { count = 3, names = { "a" } } },
      { "3 x 4 matrix", "schema", { count = 4 } },
      { "rate must be", "options", { rate = "fast" } },
      { "report", "report", true },
      { 'malformed "$code"', "state", { ["$code"] = "os.exit()" } },
      { "is missing", "state", { ["$matrix"] = "absent" } },
      { "used twice", "state", { { ["$matrix"] = "state.weights" }, { ["$matrix"] = "state.weights" } } },
    }
    for _, change in ipairs(changes) do
      local bytes = rewritten(small_model(), function(record)
        record[change[2]] = change[3]
      end)
      refused(bytes, change[1])
    end
    local bytes = rewritten(small_model(), function(_, tensors)
      tensors[1].shape = { 70000, 70000 }
    end)
    refused(bytes, "shape and size")
  end)

  it("is refused if a sparse matrix points outside itself", function()
    local dual = samples.fit(cleave.perceptron { form = "dual", epochs = 1 }, (samples.sparse({ 1, 2 }, 6)))
    for _, part in ipairs { "columns", "starts" } do
      local bytes = rewritten(dual, function(_, tensors)
        for _, tensor in ipairs(tensors) do
          if tensor.name == "state.vectors." .. part then
            tensor.bytes = tensor.bytes:sub(1, 8) .. "\255\255\255\0" .. tensor.bytes:sub(13)
          end
        end
      end)
      refused(bytes, "out of order or range")
    end
  end)

  it("is refused if the steps of a pipeline do not fit together", function()
    local data = samples.clouds { 1, 2 }
    local function damaged(change)
      local model = cleave.pipeline({ cleave.minmax(), cleave.polynomial(), cleave.linear_svm() }):fit(data)
      change(require("cleave.estimator.parts").of(model))
      return model:dump()
    end
    refused(
      damaged(function(steps)
        steps[2].options.degree = 3
      end),
      "steps"
    )
    refused(
      damaged(function(steps)
        steps[1].state.source:set(3, 1, 4)
      end),
      "state is damaged"
    )
  end)

  for version = 1, 2 do
    it("keeps loading in format version " .. version, function()
      local folder, models =
        ("spec/storage/version%d/"):format(version), require "spec.storage.later_samples"()
      local expected = dofile(folder .. "predictions.lua")
      for name in pairs(expected) do
        local model = cleave.load_model(folder .. name .. ".cleave")
        for i, value in ipairs(samples.predict(model, models[name][2](8, 2))) do
          if math.type(value) == "float" then
            assert.near(expected[name][i], value, 1e-5, name)
          else
            assert.equal(expected[name][i], value, name)
          end
        end
      end
    end)
  end
end)
