--- An RBF network on XOR. Each hidden unit is a bump around a centre, and answers "how near is the
--- row to me?". In those answers the two classes are linearly separable.
local cleave = require "cleave"

local xor = cleave.datasets.xor()
local net =
  cleave.network { layers = { cleave.layers.rbf { units = 4 } }, rate = 0.05, epochs = 200, patience = false }
net:fit(xor)

local bumps, output = table.unpack(net:layers())
print "unit  centre          width  weight"
for j, center in ipairs(bumps.centers) do
  local width = math.exp(bumps.log_widths[j])
  print(("%4d  (%5.2f, %5.2f)  %5.2f  %6.2f"):format(j, center[1], center[2], width, output.weights[j][1]))
end

print "\nThe units' outputs for each row:"
print(net:activations(xor, 1))
print(("\n%.0f of 4 right\n"):format(4 * net:score(xor)))
cleave.plot.boundary(net, xor, { title = "Four RBF units", width = 60, height = 18 })
