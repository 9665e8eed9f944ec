--- What the formula of a kernel, an activation or an export stage may call, under C's names.
return {
  cos = math.cos,
  exp = math.exp,
  fabs = math.abs,
  fmax = math.max,
  fmin = math.min,
  log = math.log,
  sqrt = math.sqrt,
  pow = function(base, power)
    return base ^ power
  end,
  tanh = function(x)
    return 1 - 2 / (math.exp(2 * x) + 1)
  end,
}
