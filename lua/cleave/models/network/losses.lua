--- The built-in losses, which src/models/network/layers/loss.h defines, with the outputs that each takes.
---@type table<string, table<string, boolean>>
return {
  squared = { identity = true, sigmoid = true },
  cross_entropy = { sigmoid = true, softmax = true },
  huber = { identity = true, sigmoid = true },
  absolute = { identity = true, sigmoid = true },
}
