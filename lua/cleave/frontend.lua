--- What the library can do beyond printing text, when a notebook shows its output.

--- One thing in several forms, by MIME type. It should include "text/plain". Pictures are raw bytes.
---@alias cleave.Bundle table<string, string>

--- Shows a bundle and returns its id. Given an earlier id, it replaces that one.
---@alias cleave.Publisher fun(bundle: cleave.Bundle, replaced: string?): string

local frontend = {}

--- The function that shows a bundle below the running cell, or nil outside a notebook. A value also
--- shows as a bundle, when it ends a cell, if its metatable has a function `__bundle` that gives one.
---@return cleave.Publisher?
function frontend.publisher()
  local evaluator = package.loaded["cleave.jupyter.evaluator"]
  return evaluator and evaluator.publisher()
end

return frontend
