-- What the specs of the two tools share.
local assert = require "luassert"
local helpers = require "spec.support.helpers"

local support = {}

function support.train(arguments, input)
  return helpers.run({ helpers.build .. "/cleave-train", table.unpack(arguments) }, input)
end

function support.predict(arguments, input)
  return helpers.run({ helpers.build .. "/cleave-predict", table.unpack(arguments) }, input)
end

-- Trains on text, and gives the model's path, the report and the notices.
function support.trained(content, ...)
  local path = helpers.temporary "model.cleave"
  local result = support.train({ "-", "-o", path, ... }, content)
  assert.equal(0, result.status, result.err)
  return path, result.out, result.err
end

function support.lines(count, line)
  local list = {}
  for i = 1, count do
    list[i] = line(i) .. "\n"
  end
  return table.concat(list)
end

return support
