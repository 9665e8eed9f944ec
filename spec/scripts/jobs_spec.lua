local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local with_data = helpers.with_data(it, pending)

-- Runs a job in a new folder. Gives the mean score that it printed, all that it printed, and the folder.
local function run(name, ...)
  local folder, script = helpers.temporary "job", ("%s/scripts/jobs/%s.lua"):format(helpers.root, name)
  helpers.run { "mkdir", folder }
  local result = helpers.run { "env", "-C", folder, helpers.executable, script, ... }
  assert.equal(0, result.status, result.err)
  return tonumber(result.out:match "([%d.]+) ±"), result.out, folder
end

-- The job wrote what its saved model predicts in this process from the raw file.
local function check_predictions(folder, name, raw, count)
  local written = cleave.load(("%s/%s_predictions.csv"):format(folder, name)):labels()
  local model = cleave.load_model(("%s/%s.cleave"):format(folder, name))
  local _, predicted = helpers.notices(function()
    return model:predict(cleave.load(raw, { target = false }))
  end)
  assert.equal(count, #written)
  helpers.near(predicted, written, 1e-6)
end

describe("the job scripts", function()
  it("say how they are used", function()
    for _, name in ipairs { "titanic", "house_prices", "spam", "bike_demand" } do
      local result = helpers.run { helpers.executable, ("%s/scripts/jobs/%s.lua"):format(helpers.root, name) }
      assert.equal(2, result.status)
      assert.matches("usage: cleave " .. name, result.err)
    end
  end)

  with_data("predict who survived the Titanic, and keep no passenger's name", function(data)
    local score, _, folder = run("titanic", data .. "/csv/titanic_train.csv")
    assert.is_true(score >= 0.82)
    check_predictions(folder, "titanic", data .. "/csv/titanic_train.csv", 891)
    assert.is_nil(helpers.read(folder .. "/titanic.cleave"):find "Braund")
  end)

  with_data("price the houses of a file without prices", function(data)
    local new = data .. "/tables/ames_test.csv"
    local score, _, folder = run("house_prices", data .. "/tables/ames_train.csv", new)
    assert.is_true(score <= 14500)
    check_predictions(folder, "house_prices", new, 1459)
  end)

  with_data("filter spam", function(data)
    local score, out = run("spam", data .. "/text/spam.csv", "Txt WIN for a free prize", "Home by six")
    assert.is_true(score >= 0.98)
    assert.matches("spam\tTxt WIN for a free prize\nham\tHome by six\n", out)
  end)

  with_data("forecast the demand for bicycles", function(data)
    local score, _, folder = run("bike_demand", data .. "/tables/SeoulBikeData.csv")
    assert.is_true(score <= 200)
    check_predictions(folder, "bike_demand", data .. "/tables/SeoulBikeData.csv", 8760)
  end)
end)
