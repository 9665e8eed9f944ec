local axis = require "cleave.plot.axis"
local cleave = require "cleave"
local contour = require "cleave.plot.contour"
local helpers = require "spec.support.helpers"
local plots = require "spec.support.plots"
local tables = require "cleave.tables"
local text = require "cleave.text"

local plot, iris = cleave.plot, cleave.datasets.iris()
local count, drawn = plots.count, plots.drawn

local function sweep_of(objective, space, more)
  return cleave.sweep(tables.merge({ objective = objective, space = space, goal = "max", jobs = 1 }, more))
end

local function product(params)
  return params.a * params.b
end

-- The arguments of each plot, before its options.
local function subjects()
  local two = cleave.dataset({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { "yes", "yes", "no" })
  local model = cleave.adaline({ epochs = 40 }):fit(iris)
  local net, ramp = cleave.mlp({ hidden = { 3 }, epochs = 3 }):fit(two), plots.ramp()
  local line, svr = plot.lines({ 1, 2 }, { show = false }), cleave.svr():fit(ramp)
  return {
    bars = { { long = 3, short = -1 } },
    calibration = { net, two },
    fit = { svr, ramp },
    histogram = { iris },
    images = { cleave.matrix { { 0, 1, 2, 3 } } },
    network = { net },
    overlay = { { line, plot.scatter(two, { show = false }) } },
    panels = { { line } },
    precision_recall = { model, iris },
    residuals = { svr, ramp },
    boundary = { cleave.perceptron():fit(two), two },
    scatter = { iris },
    curve = { model },
    lines = { { up = { 1, 2, 3 }, down = { 3, 2, 1 } } },
    roc = { model, iris },
    confusion = { cleave.evaluate(model, iris) },
    heatmap = { sweep_of(product, { a = { 1, 2 }, b = { 3, 4, 5 } }) },
  }
end

local function with_options(arguments, options)
  return table.unpack(tables.merge(arguments, { [#arguments + 1] = options }))
end

describe("an axis", function()
  local function texts(values, fields)
    return tables.map(axis.new({ values }, fields or {}):ticks(6), function(tick)
      return tick.text
    end)
  end

  it("has round ticks", function()
    assert.same({ "0.0", "0.2", "0.4", "0.6", "0.8", "1.0" }, texts { 0, 1 })
    assert.same({ "1", "2" }, texts({ 1, 2 }, { whole = true }))
    assert.same({ "0.001", "0.01", "0.1", "1" }, texts({ 1e-3, 1 }, { log = true }))
    assert.same(
      { "1700000000.0", "1700000000.5", "1700000001.0", "1700000001.5", "1700000002.0" },
      texts { 1.7e9, 1.7e9 + 2 }
    )
  end)

  it("has ticks whatever the values", function()
    for _, values in ipairs {
      { 5 },
      { 0, 5e-324 },
      { -1e299, 1e299 },
      { 1, 1 + 2 ^ -52 },
      { 0 / 0, math.huge },
      { math.mininteger, math.maxinteger },
    } do
      assert.is_true(#texts(values) >= 2)
    end
  end)
end)

describe("a contour", function()
  it("follows a circle in one closed line, far closer than its grid", function()
    local function inside(x, y)
      return tables.map(tables.range(#x), function(i)
        return (x[i] - 0.5) ^ 2 + (y[i] - 0.5) ^ 2 < 0.09
      end)
    end
    local x, y = contour.trace(contour.sample(inside, 20, 15), inside)
    assert.is_true(#x > 30)
    assert.same({ x[1], y[1] }, { x[#x - 1], y[#y - 1] })
    for i = 1, #x - 1 do
      assert.near(0.3, math.sqrt((x[i] - 0.5) ^ 2 + (y[i] - 0.5) ^ 2), 0.002)
    end
  end)
end)

describe("in the terminal", function()
  it("every plot fits the screen, and has escape codes only in colour", function()
    for name, arguments in pairs(subjects()) do
      for _, width in ipairs { 30, 80 } do
        local plain =
          drawn(name, with_options(arguments, { width = width, title = "好瓜 \27[2J", xlabel = "across" }))
        assert.matches("好瓜.*across", plain)
        assert.is_nil(plain:find "\27")
        assert.is_true(count(plain, "\n") <= 23, plain)
        for line in plain:gmatch "[^\n]+" do
          assert.is_true(text.width(line) <= width, plain)
        end
      end
      assert.matches("\27%[38;5;", drawn(name, with_options(arguments, { color = true })))
    end
  end)

  it("piped output is plain, and needs no gnuplot", function()
    local result = helpers.run { "env", "PATH=", helpers.executable, "-e", "cleave.plot.lines { 1, 4, 9 }" }
    assert.equal(0, result.status)
    assert.matches("^y\n[^\27]*series 1\n$", result.out)
  end)

  it("points fall where their values say", function()
    local picture = drawn("scatter", cleave.dataset({ { 0, 0 }, { 10, 1 } }, { "low", "high" }), {})
    assert.matches("\n1.0 ┤ +● ? ? ?│\n.*\n0.0 ┤ ? ? ?▲ +│\n", picture)
    assert.matches("● high  ▲ low", picture)
  end)

  it("scatter takes numeric targets, categories, gaps and a single feature", function()
    assert.matches("progression:  ● 25 to 89.2", drawn("scatter", cleave.datasets.diabetes(), {}))
    local mixed = cleave.dataset({ { "red", 1 }, { "blue", 2 }, { "red", 0 / 0 } }, { "a", 0 / 0, "a" })
    assert.matches("blue +red.*no label", drawn("scatter", mixed, {}))
    assert.matches("\nb ┤", drawn("scatter", cleave.dataset({ { 1 }, { 2 } }, { "a", "b" }), {}))
  end)

  it("an SVM has margins, and rings on its support vectors alone", function()
    local data = cleave.dataset({ { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 1, 1, -1 })
    local svm = cleave.svm { kernel = "linear", C = math.huge }
    for _, model in ipairs { svm, cleave.pipeline { cleave.standardize(), svm } } do
      local area, legend = drawn("boundary", model:fit(data), data, {}):match "(.*)└(.*)"
      assert.same(
        { 1, 1, 1, 0 },
        { count(area, "○"), count(area, "△"), count(area, "▲"), count(area, "●") }
      )
      assert.matches("boundary.*margin.*support vector", legend)
    end
    local notices, picture = helpers.notices(function()
      return drawn("boundary", svm, data:take { 2, 3, 1 }, {})
    end)
    assert.matches("only on the data that the model was trained on", notices)
    assert.equal(0, count(picture, "○"))
  end)

  it("with many classes, the margins lie on both sides of each boundary", function()
    local data = cleave.dataset({ { 1, 0 }, { 5, 0 }, { 7, 0 }, { 11, 0 } }, { 1, 2, 2, 3 })
    local chart = plot.boundary(cleave.svm({ kernel = "linear", C = 100 }):fit(data), data, { show = false })
    local found = {}
    for _, series in ipairs(chart.series) do
      for _, x in ipairs(series.kind == "line" and series.x or {}) do
        found[x == x and ("%s %.1f"):format(series.name, x) or "end"] = true
      end
    end
    assert.same(
      { "boundary 3.0", "boundary 9.0", "end", "margin 1.0", "margin 11.0", "margin 5.0", "margin 7.0" },
      tables.sorted_keys(found)
    )
  end)

  it("a boundary over more than two features needs a choice", function()
    local model = cleave.linear_svm():fit(iris)
    helpers.raises(function()
      plot.boundary(model, iris)
    end, 'pick two, as in { features = { "sepal_length", "sepal_width" } }')
    assert.matches(
      "medians\npetal_width",
      drawn("boundary", model, iris, { features = { "Petal_Length", 4 } })
    )
    assert.matches(
      "^petal_width",
      drawn("boundary", cleave.linear_svm(), iris, { features = { 3, 4 }, refit = true })
    )
  end)

  it("lines come in several forms", function()
    local expected = drawn("lines", { a = { x = { 1, 2 }, y = { 5, 7 } } }, {})
    assert.equal(expected, drawn("lines", { a = { 5, 7 } }, {}))
    assert.equal(expected, drawn("lines", { a = { { 1, 5 }, { 2, 7 } } }, {}))
    assert.equal(expected, drawn("lines", { { name = "a", y = { 5, 7 } } }, { x = { 1, 2 } }))
  end)

  it("lines takes one list of pairs, and drops no series beside x and y", function()
    local list = { { 1, 5 }, { 2, 7 }, { 4, 6 } }
    assert.equal(drawn("lines", { list }, {}), drawn("lines", list, {}))
    assert.matches("series 3", drawn("lines", list, { x = { 0, 1 } }))
    assert.matches(
      "─ x .*─ y .*─ z\n",
      drawn("lines", { x = { 1, 2 }, y = { 2, 4 }, z = { 3, 9 } }, {})
    )
  end)

  it("an SVM's curve ends where training did", function()
    local picture = drawn("curve", cleave.svm():fit(cleave.datasets.moons()), {})
    assert.is_true(count(picture:match "┌.*└", "●") >= 2)
  end)

  it("support vectors are found among rows that have no label", function()
    local data = cleave.dataset({ { 9, 9 }, { 3, 3 }, { 4, 3 }, { 1, 1 } }, { 0 / 0, 1, 1, -1 })
    for _, model in ipairs { cleave.svm(), cleave.pipeline { cleave.standardize(), cleave.svm() } } do
      helpers.notices(function()
        assert.matches("support vector", drawn("boundary", model:fit(data), data, {}))
      end)
    end
  end)

  it("a one-class model's regions are not confused with the data's classes", function()
    local moons = cleave.datasets.moons()
    local model = cleave.oneclass():fit(moons)
    assert.equal(
      drawn("boundary", model, cleave.dataset(moons:matrix()), {}),
      drawn("boundary", model, moons, {})
    )
  end)

  it("a heatmap's scores are true to their last digit, and stay apart", function()
    local function picture(a, width)
      return drawn("heatmap", sweep_of(product, { a = a, b = { 1 } }), { width = width })
    end
    assert.matches(" 0%.00123 .* 2%.47 .* 4938%*", picture { 0.0012345, 2.469, 4938.2 })
    assert.matches(" 0%.99912 .* 0%.99987%*", picture { 0.99912, 0.99987 })
    assert.matches(" 0%.920 .* 0%.987 .* 1%.000%*", picture { 0.92, 0.9867, 1 })
    for width = 30, 40 do
      local cells = picture({ 0.111, 0.222, 0.333, 0.444, 0.555 }, width):match "┤(.-)│"
      assert.not_matches("%d%d%d%d", cells)
    end
    assert.matches("score: 0 ", picture { 0.5 })
  end)

  it("curve draws validation, and learning curves", function()
    local train, test = iris:split()
    assert.matches(
      "^loss.*epoch.*training.*validation",
      drawn("curve", cleave.mlp({ epochs = 5 }):fit(train, { validation = test }), {})
    )
    assert.matches(
      "^accuracy.*training rows.*held out",
      drawn("curve", cleave.learning_curve(cleave.knn(), iris), {})
    )
  end)

  it("a heatmap puts each score under its parameters, and marks the best and the failed", function()
    local _, sweep = helpers.notices(function()
      return sweep_of(function(params)
        return assert(product(params) ~= 3) and product(params)
      end, { a = { 1, 2 }, b = { 3, 4 } })
    end)
    assert.matches("\n4 ┤[^%d]*4[^%d]*8%*.*\n3 ┤ *failed[^%d]*6", drawn("heatmap", sweep, {}))
    assert.matches("^a\n", drawn("heatmap", sweep, { x = "b" }))
  end)

  it("a heatmap bins sampled numbers, and takes one parameter", function()
    local space = { a = cleave.loguniform(1e-3, 1), b = { 2 } }
    assert.matches(
      "a %(binned%)",
      drawn("heatmap", sweep_of(product, space, { search = "random", trials = 30 }), {})
    )
  end)

  it("the locale changes nothing", function()
    local source = [[
      local function draw() cleave.plot.lines { 0.5, 0.75 } print(cleave.metrics.per_class({ 0.5 }, { 0.5 })) end
      draw()
      assert(os.setlocale("comma", "numeric"))
      print(0.5)
      draw()]]
    local result =
      helpers.run { "env", "LOCPATH=" .. helpers.comma_locale(), helpers.executable, "-e", source }
    local before, after = result.out:match "^(.*\n)0,5\n(.*)$"
    assert.equal(before, assert(after, result.err))
  end)
end)

describe("in a file", function()
  it("every plot is drawn", function()
    for name, arguments in pairs(subjects()) do
      local path = helpers.temporary(name .. ".svg")
      plot[name](with_options(arguments, { file = path, xlabel = "across" }))
      assert.matches(">across<.*</svg>", helpers.read(path))
    end
  end)

  it("the extension picks the format, and the size is in pixels", function()
    local png, pdf = helpers.temporary "a.PNG", helpers.temporary "a.pdf"
    plot.lines({ 1, 2 }, { file = png, width = 450 })
    plot.lines({ 1, 2 }, { file = pdf })
    assert.same({ "\137PNG", 450, 300, 25 }, { string.unpack(">c4xxxxxxxxxxxxI4I4", helpers.read(png)) })
    assert.matches("^%%PDF", helpers.read(pdf))
  end)

  it("labels and paths stay text", function()
    local label = "a_b^c \"1 'q' `echo hi` @m \\n {x} 好瓜"
    local path = helpers.temporary 'it\'s `a` "plot" $x.svg'
    local data = cleave.dataset(
      { { 1 }, { 2 }, { 3 } },
      { label, "100%d\n" .. ("好"):rep(5), ("%好"):rep(30) }
    )
    plot.confusion(cleave.evaluate(cleave.knn({ k = 1 }):fit(data), data), { file = path, title = label })
    local picture = helpers.read(path)
    assert.equal(3, count(picture, label:gsub("%p", "%%%0") .. "<"))
    assert.matches(">100%%d<.*>好好好好好<", picture)
    assert.is_truthy(utf8.len(picture))
    plot.lines({ [label] = { 1, 2 } }, { file = path, ylabel = label })
    assert.is_true(count(helpers.read(path), label:gsub("%p", "%%%0") .. "<") >= 2)
  end)

  it("no label is markup in an SVG", function()
    local path = helpers.temporary "markup.svg"
    plot.lines({ 1, 2 }, { file = path, title = "a[b[1]]>0 &#x41;" })
    assert.is_truthy(helpers.read(path):find("a[b[1]]&gt;0 &amp;#x41;<", 1, true))
  end)

  it("without gnuplot, the message says how to get it and the old file stays", function()
    local path = helpers.temporary("old.png", "old")
    local source = ("cleave.plot.lines({ 1, 2 }, { file = %q })"):format(path)
    assert.matches(
      "apt install gnuplot",
      helpers.run({ "env", "PATH=/nowhere", helpers.executable, "-e", source }).err
    )
    assert.equal("old", helpers.read(path))
  end)
end)

describe("a plot refuses", function()
  local regressor = cleave.knn():fit({ { 1, 2 }, { 2, 1 } }, { 0.5, 1.5 })
  for message, call in pairs {
    ["ends in .png, .svg or .pdf"] = { "lines", { 1 }, { file = "plot.jpg" } },
    ["nothing to plot"] = { "lines", { 0 / 0 } },
    ['value 2 of "a" must be a number'] = { "lines", { a = { 1, "x" } } },
    ["has 1 x values and 2 y values"] = { "lines", { x = { 1 }, y = { 1, 2 } } },
    ['did you mean "petal_width"'] = { "scatter", iris, { features = { 1, "petal width" } } },
    ["at most 30 classes"] = {
      "scatter",
      cleave.dataset(cleave.matrix(40, 2), tables.range(40), { task = "classification" }),
    },
    ["needs a classifier"] = { "boundary", regressor, cleave.dataset { { 1, 2 } } },
    ["not fitted"] = { "curve", cleave.adaline() },
    ["at least two classes"] = { "roc", cleave.hebb():fit(iris), iris:head(5) },
    ["what cleave.evaluate gives"] = { "confusion", regressor },
    ["the result of a cleave.sweep"] = { "heatmap", {} },
  } do
    it("with: " .. message, function()
      helpers.raises(function()
        plot[call[1]](table.unpack(call, 2))
      end, message)
    end)
  end
end)

describe("the boundary of a hard margin that does not exist", function()
  it("shows the rows alone, and says why", function()
    local shown = helpers.run_lua([[
      local xor = cleave.datasets.xor()
      cleave.plot.boundary(cleave.svm { kernel = "linear", C = math.huge }:fit(xor), xor)]]).out
    assert.matches("No margin: the classes are not separable", shown)
    assert.same({}, { shown:match "boundary", (shown:match "support vector") })
  end)
end)
