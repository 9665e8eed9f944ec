--- `cleave.plot`. Each function describes a figure, which the terminal or gnuplot then draws.
local api = require "cleave.api"
local curves = require "cleave.plot.curves"
local grids = require "cleave.plot.grids"

api.declare {
  name = "cleave.plot",
  summary = "Pictures for the terminal or a file: boundary, scatter, curve, lines, roc, confusion and heatmap.",
}

return {
  plot = {
    boundary = require("cleave.plot.boundary").boundary,
    scatter = require("cleave.plot.points").scatter,
    curve = curves.curve,
    lines = curves.lines,
    roc = curves.roc,
    confusion = grids.confusion,
    heatmap = grids.heatmap,
  },
}
