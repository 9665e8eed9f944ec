local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.tools.support"

local lines, predict, train, trained = support.lines, support.predict, support.train, support.trained

-- The label follows the mass; the tag is an ID.
local BIRDS = "tag,label,mass,ring\n"
  .. lines(40, function(i)
    return ("B%d,%s,%d,%s"):format(
      i,
      i % 2 == 0 and "big" or "=small",
      i % 2 == 0 and 90 + i or i,
      i % 3 == 0 and "7" or "x"
    )
  end)

describe("cleave-train", function()
  it("reports cross-validation and a test, and saves a pipeline with the options set", function()
    local path, report =
      trained(BIRDS, "--target", "label", "--set", "C=10", "--test", helpers.temporary("t.csv", BIRDS))
    assert.matches("5%-fold cross%-validation\n  accuracy +1.0000.*Test on", report)
    assert.equal(10, cleave.load_model(path).options.C)
  end)

  it("gives a numeric target the family's regressor, whatever its unit", function()
    local path, report = trained(lines(60, function(i)
      return ("%d.5,%d"):format(i, 10000 * i)
    end))
    assert.equal("svr", cleave.load_model(path).model.family.name)
    assert.is_true(tonumber(report:match "r2 +(%S+)") > 0.95)
  end)

  it("says when there are too few rows to cross-validate", function()
    assert.matches("too few rows", (select(2, trained "0,a\n1,b\n")))
  end)

  it("reads lists in --set as data", function()
    local path = trained(
      BIRDS,
      "--target",
      "2",
      "--model",
      "mlp",
      "--set",
      "hidden=4,3",
      "--set",
      "class_weight={big=2}",
      "--folds",
      "0"
    )
    local options = cleave.load_model(path).options
    assert.same({ { 4, 3 }, { big = 2 } }, { options.hidden, options.class_weight })
  end)

  it("tunes", function()
    local path, report = trained(BIRDS, "--target", "label", "--tune", "--model", "linear_svm")
    assert.matches("Tuning", report)
    assert.equal("big", cleave.load_model(path):predict { mass = 120, ring = "x" })
  end)

  it("exits with 2 on misuse, with 1 on bad data, and then writes nothing", function()
    local path = helpers.temporary "model.cleave"
    for message, arguments in pairs {
      ["did you mean 'svm'"] = { "--model", "smv" },
      ["did you mean 'gamma'"] = { "--set", "gama=1" },
      ["NAME=VALUE"] = { "--set", "C" },
      ["unknown option"] = { "--nope" },
    } do
      local result = train({ "-", "-o", path, table.unpack(arguments) }, BIRDS)
      assert.equal(2, result.status)
      assert.matches(message, result.err, 1, true)
    end
    local result = train({ "-", "-o", path }, "1,2,a\n3,b\n")
    assert.same({ 1, "" }, { result.status, result.out })
    assert.matches("^cleave%-train: standard input, line 2: .*%-%-separator", result.err)
    assert.is_nil((io.open(path)))
  end)

  it("has help, also through a link from another folder", function()
    local link = helpers.temporary "link"
    helpers.run { "ln", "-s", helpers.build .. "/cleave-train", link }
    for _, result in ipairs { helpers.run { link, "--help" }, predict { "--help" } } do
      assert.same({ 0, "Usage" }, { result.status, result.out:sub(1, 5) })
    end
  end)

  helpers.with_data(it, pending)("cross-validates Titanic to 0.80", function(folder)
    local _, report = trained(helpers.read(folder .. "/csv/titanic_train.csv"), "--target", "Survived")
    assert.is_true(tonumber(report:match "accuracy +(%S+)") >= 0.80)
  end)
end)

describe("cleave-predict", function()
  local model
  lazy_setup(function()
    model = trained(BIRDS, "--target", "label", "--probability", "--folds", "0")
  end)

  it("matches columns by name, reads them as in training and disarms formulas", function()
    local result = predict({ model, "-", "--id", "note" }, "Ring;note;MASS\n7;@cmd;3\n7;007;120\n")
    assert.same({ status = 0, out = "note,prediction\n'@cmd,'=small\n007,big\n", err = "" }, result)
  end)

  it("gives probabilities that sum to 1, or says how to get them", function()
    local out = predict({ model, "-", "--probability" }, "mass,ring\n120,x\n").out
    local small, big = out:match "^prediction,probability_=small,probability_big\nbig,(.-),(.-)\n$"
    assert.near(1, small + big, 1e-12)
    local result = predict({ trained "0,a\n1,b\n", "-", "--probability" }, "0\n")
    assert.equal(1, result.status)
    assert.matches("train a classifier with --probability", result.err, 1, true)
  end)

  it("finds the features of a file with no header, with or without its target", function()
    local path = trained("a,0,5\nb,9,6\na,1,6\nb,8,5\n", "--target", "1")
    assert.equal("b\na\n", predict({ path, "-", "--bare" }, "a,9,5\nb,0,5\n").out)
    assert.equal("b\na\n", predict({ path, "-", "--bare" }, "9,5\n0,5\n").out)
  end)

  it("gives one line for each row across batches, though a cell spans lines", function()
    local note = '"' .. ("a line\r\n"):rep(100) .. '"'
    local input = "mass,ring,note\r\n" .. ("3,x,%s\r\n120,7,%s\r\n"):format(note, note):rep(2000)
    assert.is_true(predict({ model, "-", "--bare" }, input).out == ("'=small\nbig\n"):rep(2000))
    assert.matches("line 404002", predict({ model, "-" }, input .. "heavy,x,\r\n").err)
  end)

  it("reads LIBSVM rows in batches", function()
    local path = trained("1 0:1 2:1\n-1 1:1\n", "--model", "linear_svm")
    local input = ("0 1:1 #" .. ("-"):rep(500) .. "\n"):rep(3000) .. "0 0:1 2:1 9:1\n"
    assert.is_true(predict({ path, "-", "--bare" }, input).out == ("-1\n"):rep(3000) .. "1\n")
  end)

  it("fails on a missing column, a damaged model and a full disk", function()
    assert.same({
      status = 1,
      out = "",
      err = 'cleave-predict: standard input has no column "mass", which the model needs\n',
    }, predict({ model, "-" }, "size,ring\n1,x\n"))
    assert.equal(1, predict({ helpers.temporary("model", "junk"), "-" }, BIRDS).status)
    local result = helpers.run(
      ("%s %s - >/dev/full"):format(helpers.quote(helpers.build .. "/cleave-predict"), helpers.quote(model)),
      BIRDS
    )
    assert.equal(1, result.status)
  end)
end)
