-- From a training file to the predictions for another: each row gets its own, right answer.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local support = require "spec.tools.support"

local lines, predict, train, trained = support.lines, support.predict, support.train, support.trained

local function answers(model, input, ...)
  local result = predict({ model, "-", "--bare", ... }, input)
  assert.equal(0, result.status, result.err)
  return (result.out:gsub("\n", " "))
end

local function figure(name, content, ...)
  return tonumber(select(2, trained(content, ...)):match("\n  " .. name .. " +(%S+)"))
end

local function two_classes(header, low, high)
  return ("%s\n1,1,%s\n2,2,%s\n8,8,%s\n9,9,%s\n"):format(header, low, low, high, high)
end

describe("a model remembers how its file was read:", function()
  it("a header of numbers", function()
    assert.equal(
      "p q ",
      answers(trained(two_classes("400,410,y", "p", "q"), "--target", "y"), "400,410\n1,1\n9,9\n")
    )
    local pandas = trained(two_classes("0,1,2", "p", "q"), "--header", "true")
    assert.same({ "p q ", "p q " }, { answers(pandas, "0,1\n1,1\n9,9\n"), answers(pandas, "1,1\n9,9\n") })
  end)

  it("a mark of missing values, which may be negative", function()
    local content = "a,y\n"
      .. lines(20, function(i)
        return ("%d,%d.5"):format(i == 3 and -999 or i, i)
      end)
    local test = helpers.temporary("test.csv", content)
    for _, flags in ipairs { { "--missing=-999" }, { "--missing", "-999", "--test", test } } do
      local model = trained(content, table.unpack(flags))
      assert.equal(answers(model, "a,b\nNA,1\n"), answers(model, "a,b\n-999,1\n"))
    end
  end)

  it("the spelling of its classes", function()
    for _, pair in ipairs { { "01", "02" }, { "1.1", "1.10" }, { "+1", "-1" }, { "+", "-" } } do
      local model =
        trained(two_classes("a,b,y", pair[1], pair[2]), "--task", "classification", "--model", "mlp")
      local out = predict({ model, "-", "--probability" }, "a,b\n1,1\n").out
      assert.matches("probability_" .. pair[2], out, 1, true)
      model = trained(two_classes("a,b,y", pair[1], pair[2]), "--task", "classification")
      assert.equal(("%s %s "):format(pair[1], pair[2]), answers(model, "a,b\n1,1\n9,9\n"))
    end
  end)

  it("the names that it was given", function()
    local model = trained("1,5,p\n2,5,p\n8,6,q\n9,6,q\n", "--names", "mass, ring,kind", "--target", "kind")
    assert.equal("q p ", answers(model, "ring,mass\n6,9\n5,1\n"))
  end)
end)

describe("cleave-predict", function()
  it("answers a row of empty cells", function()
    assert.matches("^p %a q $", answers(trained(two_classes("a,b,y", "p", "q")), "a,b\n1,1\n,\n9,9\n"))
  end)

  it("counts from the file's first row when a model cannot take a gap", function()
    local model = helpers.temporary "bare.cleave"
    cleave.svm():fit({ { 1, 1 }, { 9, 9 } }, { "p", "q" }):save(model)
    local result = predict { model, helpers.temporary("long.csv", ("1,1\n"):rep(300000) .. ",\n9,9\n") }
    assert.matches("missing value %(NaN%) in row 300001;", result.err)
    assert.equal(1, result.status)
  end)

  it("answers each line on a pipe before the next is written", function()
    local named, sparse = trained(two_classes("a,b,y", "p", "q")), trained "1 1:1\n2 2:1\n"
    for _, talk in ipairs {
      { named, "a,b\n1,1\n", "p", "9,9\n", "q", "2,2\n", "p" },
      { named, "9,9\n", "q", "1,1\n", "p" },
      { named, 'note;b;a\r\n"two\r\nlines";8,5;9\r\n', "q", "x;1;1\r\n", "p" },
      { sparse, "0 2:1\n", "2", "0 1:1\n", "1" },
      {
        named,
        '{"a": 9, "b": 9}\n',
        "q",
        '{"note": "x", "b": 1, "a": 1}\n',
        "p",
        '{"a": null, "b": 9}\n',
        "q",
      },
    } do
      local fifo = helpers.temporary "fifo"
      helpers.run { "mkfifo", fifo }
      local tool, model = helpers.quote(helpers.build .. "/cleave-predict"), helpers.quote(talk[1])
      local output <close> =
        assert(io.popen(("timeout 60 %s %s - --bare <%s"):format(tool, model, helpers.quote(fifo))))
      local input <close> = assert(io.open(fifo, "w"))
      for i = 2, #talk, 2 do
        assert(input:write(talk[i]):flush())
        assert.equal(talk[i + 1], output:read "l", talk[i])
      end
    end
  end)

  it("says which keys JSON Lines on a pipe lack, and names the line of a fault in a later batch", function()
    local model = trained(two_classes("a,b,y", "p", "q"))
    local function piped(input)
      local tool = helpers.quote(helpers.build .. "/cleave-predict")
      return helpers.run(("cat | %s %s -"):format(tool, helpers.quote(model)), input).err
    end
    assert.matches('a line lacks "a"', piped '{"b": 9}\n')
    assert.matches("none of the keys", piped '{"c": 9}\n')
    local long = ('{"a": 1, "b": 1, "note": "%s"}\n'):format(("x"):rep(1000)):rep(1100)
    assert.equal("", piped(long))
    assert.matches("line 1101", piped(long .. '{"a": "old", "b": 1}\n'))
  end)

  it("leaves formulas as they are with --verbatim", function()
    local model, input = trained(two_classes("a,b,y", "=p", "--")), "a,b,id\n1,1,@x\n9,9,-y\n"
    assert.equal("'@x,'=p '-y,'-- ", answers(model, input, "--id", "id"))
    assert.equal("@x,=p -y,-- ", answers(model, input, "--id", "id", "--verbatim"))
  end)
end)

describe("cleave-train", function()
  it("never saves over one of its inputs, by whatever path", function()
    local content = two_classes("a,b,y", "p", "q")
    local data, soft, hard = helpers.temporary("v.csv", content), helpers.temporary(), helpers.temporary()
    helpers.run { "ln", "-s", data, soft }
    helpers.run { "ln", data, hard }
    for _, output in ipairs { (data:gsub("[^/]*$", "./%0")), soft, hard } do
      assert.equal(2, train({ data, "-o", output }).status)
      assert.equal(2, train({ "-", "--test", data, "-o", output }, content).status)
    end
    assert.equal(
      2,
      helpers.run({ "sh", "-c", '"$0" - -o "$1" <"$1"', helpers.build .. "/cleave-train", data }).status
    )
    assert.equal(content, helpers.read(data))
  end)

  it("fails before training if it could not save", function()
    for _, output in ipairs { helpers.build, helpers.temporary "absent" .. "/model", "/proc/model" } do
      local result = train({ "-", "-o", output }, two_classes("a,b,y", "p", "q"))
      assert.same({ 1, "" }, { result.status, result.out })
      assert.matches("cannot write", result.err)
    end
  end)

  it("leaves kernel values as they are, square or in LIBSVM's layout", function()
    local a = { 1, 2, 8, 9, 1.5, 8.5, 0.5, 7.5, 2.5, 9.5 }
    local function kernel(count, first, cell, last)
      return lines(count, function(i)
        local label = a[i] < 5 and 1 or 2
        local row = lines(count, function(j)
          return cell(j, a[i] * a[j])
        end)
        return first(i, label) .. row:gsub("\n", "") .. last(label)
      end)
    end
    local function nothing()
      return ""
    end
    local function square(count)
      return kernel(count, nothing, function(_, value)
        return value .. ","
      end, tostring)
    end
    local serial = kernel(10, function(i, label)
      return ("%d 0:%d"):format(label, i)
    end, function(j, value)
      return (" %d:%s"):format(j, value)
    end, nothing)
    assert.equal("1 1 2 2 ", answers(trained(square(4), "--set", "kernel=precomputed"), square(4)))
    for _, content in ipairs { square(10), serial } do
      assert.equal(1, figure("accuracy", content, "--set", "kernel=precomputed"))
      assert.equal(
        "1 1 2 2 1 2 1 2 1 2 ",
        answers(trained(content, "--set", "kernel=precomputed", "--tune"), content)
      )
    end
  end)

  it("gives the same result whatever the target's offset and unit", function()
    for _, flags in ipairs { { "linear_svm" }, { "linear_svr", "--set", "C=10" }, { "svm" }, { "knn" } } do
      local scores = {}
      for i, target in ipairs { { 0.5, 1 }, { 1000.5, 1 }, { 0.01, 1e-3 }, { 0, 1e-9 } } do
        scores[i] = figure(
          "r2",
          lines(10, function(a)
            return ("%d,%.15g"):format(a, target[1] + target[2] * a)
          end),
          "--model",
          table.unpack(flags)
        )
        assert.near(scores[1], scores[i], 2e-3, flags[1])
      end
      assert.is_true(not flags[1]:find "linear" or scores[1] > 0.99)
    end
  end)

  it("names --task where classes look like a quantity", function()
    local function notices(count, label, ...)
      return (
        select(
          3,
          trained(
            lines(count, function(i)
              return ("%d,%d"):format(i % 7, label(i))
            end),
            "--folds",
            "0",
            ...
          )
        )
      )
    end
    local function age(i)
      return i % 28
    end
    assert.matches("28 whole numbers.*%-%-task regression", notices(56, age))
    assert.matches(
      "%-%-task regression",
      notices(60, function(i)
        return i < 5 and 4 + i or 4
      end)
    )
    assert.equal("", notices(56, age, "--task", "classification"))
    assert.equal(
      "",
      notices(60, function(i)
        return i % 10
      end)
    )
  end)

  it("names --keep for a column that it drops as an ID, and keeps it then", function()
    local content = "hours,noise,y\n"
      .. lines(12, function(i)
        return ("%d,%d,%d.5"):format(i, i * 5 % 7, 3 * i)
      end)
    local notices = select(3, trained(content))
    assert.matches('--keep "hours"', notices, 1, true)
    assert.is_nil(notices:find("--drop", 1, true))
    for _, column in ipairs { "hours", "1" } do
      assert.is_true(figure("r2", content, "--model", "linear_svr", "--keep", column) > 0.99)
    end
  end)

  it("tunes for --metric, reports it, and refuses one that does not suit", function()
    local content = lines(30, function(i)
      return ("%d.5,%s"):format(i, i > 10 and "p" or "q")
    end)
    assert.matches("Tuning.*f1", (select(2, trained(content, "--tune", "--metric", "f1", "--model", "knn"))))
    assert.is_true(figure("auc", content, "--metric", "auc") > 0.9)
    for metric, message in pairs { acuracy = "did you mean", rmse = "is for regression" } do
      local result = train({ "-", "-o", helpers.temporary(), "--metric", metric }, content)
      assert.same({ 2, "" }, { result.status, result.out })
      assert.matches(message, result.err)
    end
  end)

  it("keeps a group within one fold, and weighs rows", function()
    local twins = "x,patient,y\n"
      .. lines(40, function(i)
        return ("%d.5,P%d,%s"):format((i - 1) // 4, (i - 1) // 4, (i - 1) // 4 % 2 == 0 and "p" or "q")
      end)
    assert.equal(1, figure("accuracy", twins, "--model", "knn", "--set", "k=1", "--drop", "patient"))
    assert.is_true(figure("accuracy", twins, "--model", "knn", "--set", "k=1", "--groups", "patient") < 0.5)
    local weighed = "x,w,y\n0.5,1,p\n0.5,1,p\n0.5,9,q\n5.5,1,p\n"
    assert.equal("q ", answers(trained(weighed, "--weights", "w"), "x\n0.5\n"))
  end)

  it("learns from a file of labels and messages with no flag but its target", function()
    local content = "label,message\n"
      .. lines(40, function(i)
        local label, words = "ham", "see you at home for dinner on day"
        if i % 2 == 0 then
          label, words = "spam", "win a free prize now by calling line"
        end
        return ("%s,%s %d"):format(label, words, i)
      end)
    local model = trained(content, "--target", "label")
    assert.equal("linear_svm", cleave.load_model(model).model.family.name)
    assert.equal("spam ham ", answers(model, "message\nyour free prize\ndinner at home\n"))
    assert.equal(
      "svm",
      cleave.load_model((trained(content, "--target", "label", "--probability"))).model.family.name
    )
  end)

  it("uses text and dates beside other columns when it is asked, and says how to ask", function()
    local content = "noise,when,note,y\n"
      .. lines(48, function(i)
        local month = i % 12 + 1
        local note = ("the %s one of all that we saw, number %d"):format(month > 6 and "late" or "early", i)
        return ('%d,%02d/%02d/2024,"%s",%s'):format(i % 5, i // 12 + 1, month, note, month > 6 and "p" or "q")
      end)
    local _, _, notices = trained(content)
    assert.matches('--text "note"', notices, 1, true)
    assert.matches('--dates "when"', notices, 1, true)
    assert.matches("--order", train({ "-", "-o", helpers.temporary(), "--dates" }, content).err, 1, true)
    for _, flags in ipairs {
      { "--text" },
      { "--text", "note" },
      { "--text", "3" },
      { "--dates", "--order", "dmy" },
      { "--dates", "when", "--order", "dmy" },
    } do
      assert.is_true(figure("accuracy", content, table.unpack(flags)) > 0.85, flags[1])
    end
  end)

  it("does not take the data's file for the column of --dates or --text", function()
    local content = "when,y\n"
      .. lines(12, function(i)
        return ("2024-%02d-15,%s"):format(i, i > 6 and "p" or "q")
      end)
    for _, source in ipairs { helpers.temporary("days.csv", content), "-" } do
      local result =
        train({ "--dates", source, "--text", "--folds", "0", "-o", helpers.temporary() }, content)
      assert.equal(0, result.status, result.err)
    end
  end)

  helpers.with_data(it, pending)("cross-validates the SMS messages to 0.98", function(folder)
    local content = helpers.read(folder .. "/text/spam.csv")
    assert.is_true(figure("accuracy", content, "--target", "v1", "--encoding", "latin1") >= 0.98)
  end)

  it("says early how long a large run will take, and what is quicker", function()
    local native, clock, now = require "cleave.native", require("cleave.native").clock, 0
    finally(function()
      native.clock = clock
    end)
    local slow = cleave.define {
      name = "slow",
      fit = function(_, data)
        now = now + #data / 1000
        return {}
      end,
      predict = error,
    }
    function native.clock()
      return now
    end
    local function forecast(rows)
      local labels = require("cleave.tables").map(require("cleave.tables").range(rows), function(i)
        return i % 2
      end)
      return (
        helpers.notices(function()
          require("cleave.tools.forecast").tell(
            slow(),
            cleave.dataset(cleave.matrix(rows, 1), labels),
            { folds = 5 }
          )
        end)
      )
    end
    assert.matches(
      "slow on 60000 rows will take about 5 minutes; %-%-model linear_svm or %-%-folds 0",
      forecast(60000)
    )
    assert.equal("", forecast(2000))
  end)
end)

describe("decisions are saved with the model:", function()
  local rows = { "x,y" }
  for i = 1, 60 do
    rows[i + 1] = ("%d,%s"):format(i, (i > 45 or i > 20 and i % 4 == 0) and "ill" or "well")
  end
  local content = table.concat(rows, "\n") .. "\n"

  it("costs move the cut", function()
    local function answer(costs)
      return answers(trained(content, "--calibrate", "--positive", "ill", "--costs", costs), "x\n35\n")
    end
    assert.same({ "ill ", "well " }, { answer "1,20", answer "20,1" })
  end)

  it("a target transform answers in the target's unit", function()
    local growth = { "x,y" }
    for i = 1, 40 do
      growth[i + 1] = ("%d,%.3f"):format(i, math.exp(i / 4))
    end
    local model = trained(table.concat(growth, "\n"), "--model", "linear_svm", "--transform-target", "log")
    assert.near(1, tonumber(answers(model, "x\n20\n")) / math.exp(5), 0.05)
  end)
end)
