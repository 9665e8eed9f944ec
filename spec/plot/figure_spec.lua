local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local plots = require "spec.support.plots"
local tables = require "cleave.tables"
local text = require "cleave.text"
local view = require "cleave.plot.view"

local plot, named, HIDDEN = cleave.plot, plots.named, { show = false }

local function names(chart)
  local list = {}
  for _, series in ipairs(chart.series) do
    list[#list + 1] = series.name
  end
  return list
end

describe("a figure", function()
  it("is returned and not drawn with show = false, and prints as the plot", function()
    assert.equal("", plots.drawn("lines", { 1, 4 }, HIDDEN))
    local figure = plot.lines({ 1, 4 }, { show = false, width = 80, height = 23, color = false })
    assert.equal(plots.drawn("lines", { 1, 4 }, {}), tostring(figure) .. "\n")
  end)

  it("cuts a line at its limits, and leaves out the points beyond them", function()
    local chart = plot.lines(
      { x = { -10, 10, 10 }, y = { -10, 10, 0 } },
      { show = false, xlim = { 0, 4 }, ylim = { 0, 2 } }
    )
    local path = {}
    view.trace(chart, chart.series[1], function(x, y)
      tables.append(path, { x, y })
    end)
    helpers.near({ 0, 0, 0.5, 1 }, path, 1e-12)
    assert.equal(0, plots.count(tostring(chart):match "┌.*└", "●"))
  end)

  it("draws a square as a square with equal scales", function()
    local picture = plots.drawn("scatter", cleave.dataset { { 0, 0 }, { 5, 5 } }, { equal = true })
    assert.equal(2 * plots.count(picture, "│\n"), text.width(picture:match "┌(.-)┐"))
  end)

  it("shows the cells within the limits", function()
    local iris = cleave.datasets.iris()
    local grid =
      plot.confusion(cleave.evaluate(cleave.knn():fit(iris), iris), { show = false, xlim = { 2, 3 } })
    assert.same({ { "versicolor", "virginica" }, 2 }, { grid.x.names, #grid.cells[1] })
  end)

  it("shows hand-set weights of every kind", function()
    local w, b = { 1, 2 }, -6
    for _, model in ipairs {
      { w = w, b = b },
      cleave.neuron { weights = w, threshold = -b },
      cleave.perceptron { init = { w = w, b = b } },
      cleave.bp { init = { { weights = { { 1 }, { 2 } }, thresholds = { 6 } } } },
    } do
      plots.check_on_plane(named(plot.boundary(model, plots.three_rows(), HIDDEN), "boundary"), w, b)
    end
  end)
end)

describe("an overlay", function()
  it("draws shared rows once, and each boundary under its own name and colour", function()
    local data = plots.three_rows()
    local perceptron, svm = cleave.perceptron():fit(data), cleave.svm({ kernel = "linear" }):fit(data)
    local first = plot.boundary(perceptron, data, { show = false, title = "mine" })
    local chart = plot.overlay { first, plot.boundary(svm, data, HIDDEN), show = false }
    assert.same({ "-1", "1", "mine", "svm", "support vector" }, names(chart))
    plots.check_on_plane(named(chart, "mine"), perceptron:weights())
    plots.check_on_plane(named(chart, "svm"), svm:weights())
    assert.not_equal(named(chart, "mine").style.rgb, named(chart, "svm").style.rgb)
    assert.same({ "-1", "1", "boundary" }, names(first))
  end)

  it("holds the ranges of all its figures, logarithmic or not", function()
    local steep = plot.lines({ loss = { 1, 0.001 } }, { show = false, log_y = true, title = "a" })
    local chart =
      plot.overlay({ steep, plot.lines({ loss = { 50, 9, 8 } }, { show = false, title = "b" }) }, HIDDEN)
    assert.same({ "a: loss", "b: loss" }, names(chart))
    assert.is_true(chart.y:place(0.001) > 0 and chart.y:place(50) < 1 and chart.x:place(3) < 1)
  end)
end)

describe("panels", function()
  it("stand side by side, or below each other where the terminal is narrow", function()
    local figures = {
      plot.lines({ 1, 2 }, { show = false, title = "one" }),
      plot.lines({ 2, 1 }, { show = false, title = "two" }),
    }
    assert.matches("one +two\n", plots.drawn("panels", figures, {}))
    assert.matches("one\n.*two\n", plots.drawn("panels", figures, { width = 50 }))
  end)
end)

describe("the plot of", function()
  local function heights(series)
    local list = {}
    for i = 2, #series.y, 2 do
      list[i // 2] = series.y[i]
    end
    return list
  end

  it("a histogram counts each value once", function()
    assert.same(
      { 2, 0, 3 },
      heights(plot.histogram({ 0, 0.5, 2.1, 2.5, 3 }, { show = false, bins = 3 }).series[1])
    )
    assert.same({ 1, 2, 1 }, heights(plot.histogram({ 7, 8, 8, 9 }, HIDDEN).series[1]))
    assert.same({ 50, 50, 50 }, heights(plot.histogram(cleave.datasets.iris(), HIDDEN).series[1]))
  end)

  it("a comparison has a bar and a spread for each model", function()
    local result =
      cleave.compare { models = { near = cleave.knn(), flat = cleave.hebb() }, data = cleave.datasets.iris() }
    local chart = plot.bars(result, HIDDEN)
    assert.same({ result[2].model, result[1].model }, chart.y.names)
    assert.same({ 0, result[1].mean }, chart.series[1].x)
    helpers.near({ result[1].mean - result[1].std }, { chart.series[3].x[1] }, 1e-12)
  end)

  it("precision against recall has the average precision as its area", function()
    local data = cleave.dataset({ { 4 }, { 3 }, { 2 }, { 1 } }, { 1, 0, 1, 0 })
    local rising = cleave.hebb():fit({ { -1 }, { 1 } }, { 0, 1 })
    assert.same({ "1 (AP 0.8333)", "chance" }, names(plot.precision_recall(rising, data, HIDDEN)))
  end)

  it("calibration gives each bin's share", function()
    local data = cleave.dataset(
      { { 0 }, { 0 }, { 0 }, { 0 }, { 9 }, { 9 }, { 9 }, { 9 } },
      { 0, 0, 0, 1, 1, 1, 1, 1 }
    )
    local line = plot.calibration(cleave.knn({ k = 4 }):fit(data), data, HIDDEN).series[1]
    assert.same({ { 0.25, 1 }, { 0.25, 1 } }, { line.x, line.y })
  end)

  it("an SVR has its support vectors on or outside the tube", function()
    local data = plots.ramp()
    local svr = cleave.svr({ kernel = "linear", C = 100, epsilon = 0.25 }):fit(data)
    local chart = plot.fit(svr, data, HIDDEN)
    assert.near(0.25, named(chart, "tube").y[1] - named(chart, "prediction").y[1], 1e-12)
    assert.same({ 0, 3 }, named(chart, "support vector").x)
    helpers.near({ -0.25 }, { plot.residuals(svr, data, HIDDEN).series[1].y[1] }, 1e-3)
  end)

  it("a network has its weights and thresholds", function()
    local picture = plots.drawn("network", cleave.neuron { weights = { 3, -7 }, threshold = 1.5 }, {})
    assert.matches("x1.*3.*%(1%.5%).*%-7.*2 inputs", picture)
  end)

  it("images runs line by line, and finds mistakes and filters", function()
    assert.matches("^████    \n.*\n        \n", plots.drawn("images", { { 1, 0, 0, 0 } }, {}))
    local data = cleave.dataset({ { 0, 0, 0, 0 }, { 1, 1, 1, 1 } }, { "dark", "light" })
    local swapped = cleave.knn({ k = 1 }):fit(data:matrix(), { "light", "light2" })
    assert.equal("dark → light", plot.images(data, { show = false, mistakes = swapped }).tiles[1].caption)
    local net =
      cleave.network { input = { 2, 2 }, layers = { cleave.layers.conv { filters = 5 } }, epochs = 1 }
    local tiles = plot.images(net:fit(data), HIDDEN).tiles
    assert.same({ 5, 3, 3 }, { #tiles, #tiles[1].pixels, #tiles[1].pixels[1] })
  end)
end)

describe("figures refuse", function()
  for message, call in pairs {
    ["when given { show = false }"] = { "overlay", {} },
    ["has no axes to share"] = { "overlay", { plot.images({ { 1 } }, HIDDEN) } },
    ["the lower first"] = { "lines", { 1 }, { xlim = { 2, 1 } } },
    ["that axis is logarithmic"] = { "lines", { 1 }, { ylim = { 0, 1 }, log_y = true } },
    ["do not make a square"] = { "images", { { 1, 2, 3 } } },
    ["needs a regressor"] = { "fit", cleave.hebb():fit(plots.three_rows()), plots.three_rows() },
    ["there are 1 weights"] = { "boundary", { w = { 1 } }, plots.three_rows() },
  } do
    it("with: " .. message, function()
      helpers.raises(function()
        plot[call[1]](table.unpack(call, 2))
      end, message)
    end)
  end
end)

describe("the spirals", function()
  it("are opposite arms that wind outward", function()
    local data = cleave.datasets.spirals { noise = 0, rows = 40, turns = 1 }
    local radius = 0
    for i = 1, 39, 2 do
      local a, b = data:row(i), data:row(i + 1)
      helpers.near({ -a[1], -a[2] }, b, 1e-12)
      assert.is_true(a[1] ^ 2 + a[2] ^ 2 > radius)
      radius = a[1] ^ 2 + a[2] ^ 2
    end
  end)
end)
