--- Principal component analysis: the rows' coordinates along the directions in which they vary most.
--- With X the centred rows, those directions are the eigenvectors of XᵀX. For wide data they come
--- from the smaller XXᵀ instead, whose eigenvector u gives the direction Xᵀu.
local api = require "cleave.api"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"
local estimator = require "cleave.estimator"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

--- The eigenproblem takes the cube of this in time, and cannot be interrupted.
local MAX_SIDE = 10000

--- An eigenvalue below this share of the largest is rounding error.
local NEGLIGIBLE = 1e-13

--- Sparse rows would fill up if they were centred, so the mean is taken out of their products instead.
---@param x cleave.Matrix
---@param mean cleave.Matrix
---@param right cleave.Matrix
---@return cleave.Matrix
local function centred_dot(x, mean, right)
  return x.sparse and x:dot(right) - mean:dot(right) or (x - mean):dot(right)
end

--- The eigenvalues of XᵀX, and a function that gives the first so many directions as columns.
---@param x cleave.Matrix
---@param mean cleave.Matrix
---@return cleave.Matrix, fun(count: integer): cleave.Matrix
local function decompose(x, mean)
  if not x.sparse then
    x, mean = x - mean, mean * 0
  end
  if x.cols <= x.rows then
    local values, vectors = (x:t():dot(x) - mean:t():dot(mean) * x.rows):eigen()
    return values, function(count)
      return vectors:columns(tables.range(count))
    end
  end
  local along_mean = x:dot(mean:t())
  local values, vectors = (x:dot(x:t()) - along_mean - along_mean:t() + (mean ^ 2):sum()):eigen()
  return values,
    function(count)
      local u = vectors:columns(tables.range(count))
      local directions = x:t():dot(u) - mean:t():dot(u:sum(1))
      local signs = (directions:max(1) + directions:min(1)):greater(0) * 2 - 1
      return directions * signs / (directions ^ 2):sum(1):sqrt()
    end
end

--- How many components the option asks for. Directions in which nothing varies are never kept.
---@param wanted number?
---@param shares number[]
---@return integer
local function kept_count(wanted, shares)
  local varying, covered, enough = 0, 0, nil
  while varying < #shares and shares[varying + 1] > NEGLIGIBLE * shares[1] do
    varying = varying + 1
    covered = covered + shares[varying]
    enough = enough or wanted and wanted < 1 and covered >= wanted and varying or nil
  end
  if varying == 0 then
    errors.raise "cleave.pca: all the rows are the same, so they vary in no direction"
  elseif wanted and wanted > varying then
    errors.notice(
      "pca: the rows vary in only %s, so it keeps no more",
      require("cleave.text").count(varying, "direction")
    )
  end
  return enough or wanted and wanted >= 1 and math.tointeger(math.min(wanted, varying)) or varying
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return table
local function fit(self, data)
  schema.check_numeric(data)
  local x = data.x
  if math.min(x.rows, x.cols) > MAX_SIDE or x.cols == 0 then
    errors.raise(
      "cleave.pca needs 1 to %d rows or columns, not %d x %d; fit it on a sample of the rows",
      MAX_SIDE,
      x.rows,
      x.cols
    )
  end
  local mean = x:mean(1)
  local values, directions = decompose(x, mean)
  local shares = (values / values:sum()):row(1)
  local count = kept_count(self.options.components, shares)
  return { mean = mean, directions = directions(count), shares = table.move(shares, 1, count, 1, {}) }
end

local EXAMPLE = "local pca = cleave.pca { components = 2 }:fit(cleave.datasets.iris())\n"

api.declare {
  name = "pca:components",
  signature = "() -> matrix, shares",
  summary = "Gives each direction as a row of length 1, and a list of the share of the variance along each.",
  example = EXAMPLE .. "print((pca:components()))",
}

return {
  pca = transform.family {
    name = "pca",
    summary = "Gives the rows' coordinates along the directions in which they vary most. It centres, and does not scale.",
    options = {
      {
        name = "components",
        type = "number",
        above = 0,
        max = MAX_SIDE,
        help = "How many to keep or, below 1, the share of the variance to cover. By default all.",
        check = function(components)
          return components > 1 and not math.tointeger(components) and "a whole number, or a share below 1"
            or nil
        end,
      },
    },
    example = EXAMPLE .. "print(pca:transform(cleave.datasets.iris()))",
    fit = fit,
    transform = function(self, data)
      schema.check_numeric(data)
      local x = centred_dot(data.x, self.state.mean, self.state.directions)
      local names = tables.map(tables.range(x.cols), function(k)
        return "pc" .. k
      end)
      return dataset.derive(
        data,
        { x = x, schema = { count = x.cols, names = names, categories = {} }, source = false }
      )
    end,
    export = function(self, stages)
      stages:add "finite"
      local shift = self.state.mean:dot(self.state.directions) ---@type cleave.Matrix
      stages:affine(self.state.directions:t(), native.values(-shift))
    end,
    describe = function(self)
      local covered = native.column(self.state.shares):sum()
      return { ("components: %d, with %.1f%% of the variance"):format(#self.state.shares, 100 * covered) }
    end,
    methods = {
      components = function(self)
        estimator.check_fitted(self)
        return self.state.directions:t(), tables.copy(self.state.shares)
      end,
    },
  },
}
