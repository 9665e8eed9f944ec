--- Help on ideas, as opposed to functions. Each names the declarations and the page that deal with it.

---@class cleave.Topic
---@field names string[] In lower case, without blanks or hyphens.
---@field text string
---@field see string[] Declarations.
---@field page string Of the manual.

---@type cleave.Topic[]
return {
  {
    names = { "kernel", "kernels", "kerneltrick" },
    text = "A kernel K(a, b) says how alike two rows are. It equals their dot product in a space with more features, "
      .. 'so a straight boundary there is a curved one here. The option `kernel` is "linear" for a·b, "poly" for '
      .. '(γ a·b + coef0)^degree, "rbf" for exp(−γ‖a − b‖²), "cauchy" for 1 / (1 + γ‖a − b‖²), '
      .. '"sigmoid" for tanh(γ a·b + coef0), or your own function.',
    see = { "cleave.svm", "cleave.svr", "cleave.perceptron", "cleave.register" },
    page = "svm.md",
  },
  {
    names = { "backpropagation", "backprop", "gradientdescent" },
    text = "Back-propagation finds how a network's error changes with each weight. A forward pass computes every "
      .. "unit's output. A backward pass carries the error from the last layer to the first by the chain rule. "
      .. "Gradient descent then moves each weight a small step against its slope.",
    see = { "cleave.bp", "cleave.mlp", "net:forward", "net:gradient" },
    page = "network.md",
  },
  {
    names = { "supportvector", "supportvectors", "softmargin", "hardmargin" },
    text = "An SVM picks the boundary with the widest margin, the empty strip between the classes. The support vectors "
      .. "are the rows on or inside that strip, and they alone fix the boundary. C is the price of a row inside it: "
      .. "a finite C gives a soft margin, and math.huge a hard one.",
    see = { "cleave.svm", "svm:support", "svm:margin" },
    page = "svm.md",
  },
  {
    names = { "overfitting", "crossvalidation", "regularization", "regularisation" },
    text = "A model overfits when it learns its training rows' noise, and so does worse on new rows. Cross-validation "
      .. "shows this by scoring each row with a model that never saw it. A lower C, a higher l2 or more rows reduce it.",
    see = { "cleave.cross_validate", "cleave.learning_curve", "cleave.tune" },
    page = "evaluation.md",
  },
}
