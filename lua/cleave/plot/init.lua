--- `cleave.plot`. Each function describes a figure, which the terminal or gnuplot then draws.
local api = require "cleave.api"
local bars = require "cleave.plot.bars"
local combine = require "cleave.plot.combine"
local curves = require "cleave.plot.curves"
local grids = require "cleave.plot.grids"
local regression = require "cleave.plot.regression"
local scores = require "cleave.plot.scores"

api.declare {
  name = "cleave.plot",
  summary = "Pictures and animations of data, models and results, for the terminal, a notebook or a file.",
}

return {
  plot = {
    animate = require("cleave.plot.animate").animate,
    bars = bars.bars,
    boundary = require("cleave.plot.boundary").boundary,
    calibration = scores.calibration,
    confusion = grids.confusion,
    curve = curves.curve,
    fit = regression.fit,
    heatmap = grids.heatmap,
    histogram = bars.histogram,
    images = require("cleave.plot.images").images,
    lines = curves.lines,
    network = require("cleave.plot.network").network,
    overlay = combine.overlay,
    panels = combine.panels,
    precision_recall = scores.precision_recall,
    residuals = regression.residuals,
    roc = scores.roc,
    scatter = require("cleave.plot.points").scatter,
  },
}
