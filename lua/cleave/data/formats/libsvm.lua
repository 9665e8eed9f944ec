--- LIBSVM and SVMlight files. Their rows stay sparse, and `qid:` values become groups.
local columns = require "cleave.data.formats.columns"
local dataset = require "cleave.data.dataset"
local errors = require "cleave.errors"

local libsvm = { options = { "encoding" } }

---@param source cleave.Source
---@param options cleave.LoadOptions
---@return cleave.ReadRows
function libsvm.open(source, options)
  if options.target then
    errors.raise("%s is a LIBSVM file, whose labels come first on each line; leave out `target`", source.name)
  end
  return function(bytes)
    local rows = source:libsvm(bytes)
    if rows.repeating > 0 then
      errors.notice(
        "%s: %d ranking rows give an index twice; its last value counts",
        source.name,
        rows.repeating
      )
    end
    return dataset.new {
      x = rows.x,
      y = options.target ~= false and rows.labels and columns.labels(rows.labels) or nil,
      groups = rows.queries and columns.labels(rows.queries),
      schema = { count = rows.x.cols, first_index = rows.first_index, categories = {}, kinds = {} },
      task = options.task,
      source = ("%s: LIBSVM, features numbered from %d"):format(source.name, rows.first_index),
    }
  end
end

return libsvm
