--- The built-in kernels, registered as a user's would be. Models run their vectorised twins in C.
local kernels = {}

---@param a number[]
---@param b number[]
---@return number
function kernels.linear(a, b)
  local sum = 0
  for j = 1, math.min(#a, #b) do
    sum = sum + a[j] * b[j]
  end
  return sum
end

---@param a number[]
---@param b number[]
---@param options { gamma: number, coef0: number, degree: integer }
---@return number
function kernels.poly(a, b, options)
  return (options.gamma * kernels.linear(a, b) + options.coef0) ^ options.degree
end

---@param a number[]
---@param b number[]
---@param options { gamma: number }
---@return number
function kernels.rbf(a, b, options)
  local distance = 0
  for j = 1, math.max(#a, #b) do
    distance = distance + ((a[j] or 0) - (b[j] or 0)) ^ 2
  end
  return math.exp(-options.gamma * distance)
end

---@param a number[]
---@param b number[]
---@param options { gamma: number, coef0: number }
---@return number
function kernels.sigmoid(a, b, options)
  return 1 - 2 / (math.exp(2 * (options.gamma * kernels.linear(a, b) + options.coef0)) + 1)
end

return kernels
