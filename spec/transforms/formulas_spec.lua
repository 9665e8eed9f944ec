local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local function people()
  return cleave.dataset({
    { name = "Ek, Mr. Jo", age = 30, ["1st fare"] = 8, cabin = "Å12" },
    { name = "Li, Miss. An", ["1st fare"] = 2 },
  }, { "no", "yes" })
end

-- The new column, with false where it is missing.
local function computed(expression)
  local values = cleave.formulas({ "new = " .. expression }):fit(people()):transform(people()):column "new"
  return { values[1] == values[1] and values[1], values[2] == values[2] and values[2] }
end

describe("formulas", function()
  it("compute what Lua computes", function()
    for _, expression in ipairs {
      "1 + 2 * 3 - 4 / 8",
      "10 - 3 - 2",
      "-2 ^ 2",
      "2 ^ 3 ^ 2",
      "2 ^ -1",
      "-7 % 3",
      "(1 + .5) * 1e2",
      "max(1, min(5, floor(sqrt(10)))) + abs(-1) + log(exp(2)) + sin(1) * cos(1)",
    } do
      assert.equal(load("return " .. expression, "formula", "t", math)(), computed(expression)[1], expression)
    end
  end)

  it("work on numbers, text and gaps", function()
    for expression, expected in pairs {
      ["age / `1st fare`"] = { 3.75, false },
      ["age > 18"] = { 1, false },
      ["not missing(age) and `1st fare` >= 8 or 0"] = { 1, 0 },
      ["fill(age, -1)"] = { 30, -1 },
      ["before(after(name, ', '), \".\")"] = { "Mr", "Miss" },
      ["after(name, 'Miss')"] = { false, ". An" },
      ["left(cabin, 1) .. age"] = { "Å30", false },
      ["length(cabin)"] = { 3, false },
      ["choose(contains(lower(name), 'miss'), 'f', 'm')"] = { "m", "f" },
      ["choose(missing(age), 0, age)"] = { 30, 0 },
      ["text(`1st fare`) == '8'"] = { 1, 0 },
      ["floor(age) % floor(0)"] = { false, false },
    } do
      assert.same(expected, computed(expression), expression)
    end
  end)

  it("build on each other, and replace a column", function()
    local result = cleave.formulas({ "age = age + 1", "twice = 2 * age" }):fit(people()):transform(people())
    assert.same({ "1st fare", "age", "cabin", "name", "twice" }, result.features)
    assert.same({ { 8, 31, "Å12", "Ek, Mr. Jo", 62 }, "no" }, { result:row(1) })
  end)

  it("predict from raw rows in a new process, and keep no name", function()
    local path = helpers.temporary "model.cleave"
    cleave
      .pipeline({
        cleave.formulas { "title = before(after(name, ', '), '.')" },
        cleave.prepare { drop = { "name", "age", "cabin", "1st fare" } },
        cleave.svm(),
      })
      :fit(people())
      :save(path)
    local row = '{ name = "Wu, Miss. Bo", age = 1, cabin = 7, ["1st fare"] = 1 }'
    local result = helpers.run_lua(("print(cleave.load_model(%q):predict %s)"):format(path, row))
    assert.same({ "yes\n", "" }, { result.out, result.err })
    assert.is_nil(helpers.read(path):find "Ek,")
  end)

  it("need no column that they only hand on to a step that drops it", function()
    local dropping = cleave.prepare { drop = { "name", "age", "cabin", "1st fare" } }
    local title = cleave.formulas { "title = before(after(name, ', '), '.')" }
    local model = cleave.pipeline({ title, dropping, cleave.svm() }):fit(people())
    assert.equal("yes", model:predict { name = "Wu, Miss. Bo" })
    helpers.raises(function()
      model:predict { age = 1 }
    end, 'lacks the column "name"')
  end)

  it("name what is wrong, and run no Lua", function()
    for expression, message in pairs {
      ["agee + 1"] = 'did you mean "age"',
      ["name + 1"] = '"+" needs a number but gets text',
      ["fill(cabin, 0)"] = '"fill" needs text but gets a number',
      ["log(age, 2)"] = "log takes 1, not 2",
      ["(age"] = 'expected ")" before the end',
      ["1st fare"] = "backquotes",
      ["age != 1"] = "~=",
      ["os.exit(1)"] = "expected an operator",
      ["print(1)"] = 'no function "print"',
      [("("):rep(5000)] = "more than 1000",
    } do
      helpers.raises(function()
        computed(expression)
      end, message)
    end
  end)
end)
