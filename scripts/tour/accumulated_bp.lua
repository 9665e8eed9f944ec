--- Standard BP updates after every row. Accumulated BP updates once an epoch, down the gradient of
--- the mean error: its path is smooth, but at the same rate it needs many more epochs.
local cleave = require "cleave"

local data = cleave.datasets.moons()
local standard = cleave.bp { hidden = { 6 }, rate = 2, epochs = 3000 }
local accumulated = standard:with { batch = "all" }
standard:fit(data)
accumulated:fit(data)

print(("Mean error on %d rows, from the same start"):format(#data))
print "epoch   standard   accumulated"
for _, epoch in ipairs { 1, 10, 30, 100, 300, 1000, 3000 } do
  print(
    ("%5d %10.5f %13.5f"):format(
      epoch,
      standard.report.history[epoch].loss,
      accumulated.report.history[epoch].loss
    )
  )
end

print(
  ("standard:    %d updates, accuracy %.3f"):format(standard.report.iterations * #data, standard:score(data))
)
print(
  ("accumulated: %d updates, accuracy %.3f"):format(accumulated.report.iterations, accumulated:score(data))
)

local losses = { standard = {}, accumulated = {} }
for epoch = 1, standard.report.iterations do
  losses.standard[epoch] = standard.report.history[epoch].loss
  losses.accumulated[epoch] = accumulated.report.history[epoch].loss
end
print()
cleave.plot.lines(
  losses,
  { ylabel = "mean error", xlabel = "epoch", log_x = true, log_y = true, height = 20 }
)
