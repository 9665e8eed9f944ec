--- The activations of hidden units, in the order that help lists them. `formula` is the function of
--- the net input `x`, as `stages:map` takes it.
---@type { name: string, formula: string }[]
return {
  { name = "relu", formula = "fmax(x, 0)" },
  { name = "sigmoid", formula = "1 / (1 + exp(-x))" },
  { name = "tanh", formula = "tanh(x)" },
  { name = "identity", formula = "x" },
}
