--- `cleave.random`: seeded generators that leave `math.random` alone.
local api = require "cleave.api"
local native = require "cleave.native"
local tables = require "cleave.tables"

require "cleave.data.matrix" -- gives the matrices that are drawn here their methods

---@class cleave.Random
local Random = native.random_methods

api.declare {
  name = "cleave.random",
  signature = "(seed) -> random",
  summary = "Makes a generator of random numbers. The seed is 1 by default, and one seed always gives the same numbers.",
  example = "print(cleave.random(7):normal(2, 3))",
}

-- stylua: ignore
for _, method in ipairs {
  { "normal", "([n, m]) -> number or matrix", "Draws from the standard normal distribution.", "random:normal(2, 3)" },
  { "uniform", "([n, m]) -> number or matrix", "Draws evenly from between 0 and 1.", "random:uniform(2, 3)" },
  { "integer", "(low, high) -> integer", "Draws a whole number from low to high.", "random:integer(1, 6)" },
  { "permutation", "(n) -> list", "Gives 1 to n in a random order.", "table.unpack(random:permutation(5))" },
  { "shuffle", "(list) -> list", "Puts a list in a random order, changing it.", 'random:shuffle({ "a", "b" })[1]' },
} do
  api.declare {
    name = "random:" .. method[1],
    signature = method[2],
    summary = method[3],
    example = ("local random = cleave.random(7)\nprint(%s)"):format(method[4]),
  }
end

---@param n integer
---@return integer[]
function Random:permutation(n)
  local BYTES_PER_ITEM = 32 -- 16 in a Lua list, which doubles as it grows
  local rule = { name = "n", type = "integer", min = 0, max = native.memory_limit() // BYTES_PER_ITEM }
  api.check("random:permutation", { name = "the receiver", type = "cleave.Random" }, self)
  return self:shuffle(tables.range(api.check("random:permutation", rule, n)))
end

return {
  ---@param seed? integer
  ---@return cleave.Random
  random = function(seed)
    return native.random(seed == nil and 1 or api.check("cleave.random", api.seed, seed))
  end,
}
