local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local plots = require "spec.support.plots"

local animate, named = cleave.plot.animate, plots.named

describe("an animation", function()
  local data = plots.three_rows()

  it("follows the textbook's perceptron, with each line in view and the next mistake marked", function()
    local model = cleave.perceptron { order = "cyclic" }
    local frames = animate(model, data, { show = false })
    assert.same({ 7, false }, { #frames, model.fitted or false })
    plots.check_on_plane(named(frames[1], "boundary"), { 3, 3 }, 1)
    plots.check_on_plane(named(frames[7], "boundary"), { 1, 1 }, -3)
    plots.check_on_plane(named(frames[7], "line before"), { 2, 2 }, -2)
    local marked = {}
    for i, frame in ipairs(frames) do
      marked[i] = named(frame, "next mistake").x[1]
    end
    assert.same({ 1, 1, 1, 3, 1, 1 }, marked)
  end)

  it("keeps a line in view that lies far from the rows", function()
    local far = cleave.dataset({ { 100, 100 }, { 101, 102 } }, { 0, 1 })
    for _, frame in
      ipairs(animate(cleave.perceptron { epochs = 2, init = { w = { 1, 0 } } }, far, { show = false }))
    do
      assert.is_true(#named(frame, "boundary").x > 2)
    end
  end)

  it("shows SMO moving two α a step, and raising the dual to the optimum", function()
    local rows = cleave.datasets.blobs { classes = 2, rows = 12, noise = 2 }
    for _, options in ipairs { { C = math.huge }, { C = 0.02 }, { nu = 0.4 } } do
      local svm, dual = cleave.svm({ kernel = "linear" }):with(options), 0
      local frames = animate(svm, rows, { show = false, frames = 4 })
      assert.is_true(#frames > 1)
      for i, frame in ipairs(frames) do
        assert.equal(i < #frames and 2 or 0, #named(frame[1], "α just changed").x)
        local value = tonumber(frame.title:match "%S+$")
        assert.is_true(value >= dual)
        dual = value
      end
      plots.check_on_plane(named(frames[#frames][1], "boundary"), svm:fit(rows):weights())
    end
  end)

  it("shows a network beside its loss, also in a pipeline and in regression", function()
    local net = cleave.pipeline { cleave.standardize(), cleave.bp { epochs = 50 } }
    for _, rows in ipairs { data, plots.ramp() } do
      local frames = animate(net, rows, { show = false, frames = 3 })
      local losses = frames[3][2].series[1].y
      assert.same({ 3, 1, 50 }, { #frames, #frames[1][2].series[1].y, #losses })
      assert.equal(net:with({}):fit(rows).report.objective, losses[50])
    end
  end)

  it("is a GIF in a file, and a few stills in a pipe", function()
    local path, model = helpers.temporary "learning.gif", cleave.perceptron { order = "cyclic" }
    animate(model, data, { file = path, frames = 2, width = 300, delay = 3 })
    assert.same({ "GIF89a", 300, 200, 11 }, { string.unpack("<c6I2I2", helpers.read(path)) })
    assert.equal(2, plots.count(helpers.read(path), "\33\249\4"))
    local stills = plots.drawn("animate", model, data, {})
    assert.matches("update 1:.*update 3:.*update 5:.*update 7:", stills)
    assert.not_matches("\27", stills)
  end)

  it("says what it cannot show", function()
    for message, call in pairs {
      ["cannot see the steps of this linear_svm"] = { cleave.linear_svm(), data },
      ["pick two"] = { cleave.perceptron(), cleave.datasets.iris() },
      ["for two classes"] = { cleave.svm(), cleave.datasets.blobs() },
      ["ends in .gif"] = { cleave.perceptron(), data, { file = "a.png" } },
    } do
      helpers.raises(function()
        animate(table.unpack(call))
      end, message)
    end
  end)
end)
