--- Draws the README's picture: `build/cleave scripts/readme_picture.lua [FILE]`. It needs gnuplot.
local cleave = require "cleave"

local moons = cleave.datasets.moons { rows = 160, noise = 0.17 }
local svm = cleave.svm({ C = 10, gamma = 1 }):fit(moons)
cleave.plot.boundary(svm, moons, {
  file = arg[1] or "docs/boundary.png",
  title = "An RBF SVM, its margins and its support vectors",
  width = 840,
  height = 500,
})
