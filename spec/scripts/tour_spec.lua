local helpers = require "spec.support.helpers"

local function numbers(output, pattern)
  local found = { output:match(pattern) }
  assert(#found > 0, ("no %q in:\n%s"):format(pattern, output))
  for i, text in ipairs(found) do
    found[i] = assert(tonumber(text))
  end
  return table.unpack(found)
end

local function words(output)
  return (output:gsub("%s+", " "))
end

-- For each script, a check of what it sets out to show.
local claims = {}

function claims.logic_gates(output)
  assert.matches("NAND XOR 0 0 0 0 1 0 0 1 0 1 1 1 1 0 0 1 1 1 1 1 1 1 0 0", words(output), 1, true)
end

function claims.rbf_xor(output)
  assert.matches("4 of 4 right", output, 1, true)
end

function claims.autoencoder(output)
  assert.is_true(numbers(output, "keep (%d+)%%") > 55)
  assert.is_true(numbers(output, "names (%d+)%%") > 90)
end

function claims.learning_rules(output)
  local function accuracy(rule)
    return numbers(output, rule .. ": w = [^\n]*accuracy (%S+)")
  end
  assert.is_true(accuracy "Hebb" < accuracy "delta")
  assert.is_true(accuracy "delta" < 1)
  assert.equal(1, accuracy "perceptron")
end

function claims.perceptron_updates(output)
  local rows = ""
  for row in output:gmatch "row (%d): w" do
    rows = rows .. row
  end
  assert.equal("1333133", rows)
  assert.matches("update 7, row 3: w = (1, 1), b = -3", output, 1, true)
  assert.matches("update 7, row 3: α = (2, 0, 5), b = -3", output, 1, true)
end

function claims.many_boundaries(output)
  local widest = numbers(output, "SVM +accuracy 1.000, nearest row at (%S+)")
  local seen, different = {}, 0
  for seed = 1, 5 do
    local clearance = numbers(output, "seed " .. seed .. " +accuracy 1.000, nearest row at (%S+)")
    assert.is_true(clearance < widest)
    different, seen[clearance] = different + (seen[clearance] and 0 or 1), true
  end
  assert.equal(5, different)
  assert.matches("┌.*●.*▲.*└", output)
end

function claims.xor(output)
  assert.is_true(numbers(output, "perceptron +(%d) of 4") < 4)
  assert.is_true(numbers(output, "linear SVM +(%d) of 4[^\n]*not separable") < 4)
  assert.equal(4, numbers(output, "hidden layer +(%d) of 4"))
  assert.equal(4, numbers(output, "quadratic kernel +(%d) of 4"))
end

function claims.bp_step(output)
  helpers.near({ 0.1052496, -0.1041254 }, { numbers(output, "gj\t *(%S+) +(%S+)") }, 1e-6)
  helpers.near({ -0.0050626, 0.0158321 }, { numbers(output, "eh\t *(%S+) +(%S+)") }, 1e-6)
  helpers.near({ 0.5269701, 0.6733180 }, { numbers(output, "Update.*w1j\t *(%S+) +(%S+)") }, 1e-6)
  local before, after = numbers(output, "E\t *(%S+).*E\t *(%S+)")
  assert.is_true(after < before)
end

function claims.accumulated_bp(output)
  local standard, accumulated = numbers(output, "\n +300 +(%S+) +(%S+)")
  assert.is_true(standard < accumulated)
  assert.is_true(numbers(output, "\n +3000 +%S+ +(%S+)") < accumulated)
end

function claims.support_vectors(output)
  local function range(relation)
    return numbers(output, relation .. " 1: +(%d+) rows, from +(%S+) to (%S+)")
  end
  local _, least_outside = range "≥"
  local on, least_on, most_on = range "="
  local inside, _, most_inside = range "≤"
  assert.is_true(least_outside >= 1 and most_inside <= 1)
  assert.same({ 1, 1 }, { least_on, most_on })
  local kept, change = numbers(output, "the (%d+) support vectors alone, f%(x%) moves by (%S+)")
  assert.equal(on + inside, kept)
  assert.is_true(change < 1e-4)
end

function claims.prediction_cost(output)
  local products = {}
  for _, name in ipairs { "k%-NN", "SVM", "perceptron" } do
    local accuracy, count = numbers(output, name .. " +6400 +(%S+) +(%d+)")
    assert.is_true(accuracy > 0.95)
    table.insert(products, count)
  end
  assert.is_true(products[1] > 10 * products[2] and products[2] > 10 * products[3])
end

describe("the tour", function()
  for name in helpers.run({ "ls", "scripts/tour" }).out:gmatch "(%S+)%.lua" do
    it(name .. " shows what it claims, draws a picture and is listed", function()
      local result = helpers.run { helpers.executable, ("scripts/tour/%s.lua"):format(name) }
      assert.equal(0, result.status, result.err)
      claims[name](result.out)
      assert.matches("└─", result.out, 1, true)
      assert.matches(name .. ".lua", helpers.read "docs/tour.md", 1, true)
    end)
  end
end)
