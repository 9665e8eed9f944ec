--- The columns that an ensemble expects. It only hands rows on, so it needs a column, and keeps a text,
--- only if one of its members does.
local tables = require "cleave.tables"

---@param layout cleave.Schema Of the training rows.
---@param members cleave.Member[]
---@return cleave.Schema
return function(layout, members)
  local unused, texts = nil, {}
  for _, member in ipairs(members) do
    for _, copy in ipairs(member.copies) do
      local own = require("cleave.estimator").instance(copy).schema
      unused = unused or tables.merge(own.unused)
      for j in pairs(unused) do
        unused[j] = own.unused and own.unused[j]
      end
      for j, categories in pairs(own.categories or {}) do
        texts[j] = tables.merge(texts[j], tables.positions(categories))
      end
    end
  end
  local shared = tables.merge(layout, { categories = {} })
  shared.unused = next(unused or {}) and unused or nil
  for j in pairs(layout.categories or {}) do
    shared.categories[j] = tables.sorted_keys(texts[j] or {})
  end
  return shared
end
