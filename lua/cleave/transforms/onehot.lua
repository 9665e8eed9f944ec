--- Turning categories into columns of 0 and 1.
local plan = require "cleave.transforms.plan"
local schema = require "cleave.data.schema"
local statistics = require "cleave.data.statistics"
local tables = require "cleave.tables"
local transform = require "cleave.transforms"

local onehot = {}

--- The most frequent codes, still ascending. Ties go to the earlier one.
---@param counts table<integer, integer>
---@param codes integer[]
---@param limit? integer
---@return integer[]
function onehot.most_frequent(counts, codes, limit)
  if not limit or #codes <= limit then
    return codes
  end
  local ranked = tables.merge(codes)
  table.sort(ranked, function(a, b)
    return counts[a] > counts[b] or (counts[a] == counts[b] and a < b)
  end)
  return tables.sorted_head(ranked, limit)
end

onehot.onehot = transform.family {
  name = "onehot",
  summary = "Replaces each column of categories with a 0/1 column for each category in the training rows. "
    .. "A missing or unknown category is 0 in all of them.",
  options = {
    { name = "max_categories", type = "integer", min = 1, help = "Keep only a column's most frequent ones." },
  },
  example = 'local data = cleave.dataset { { "red" }, { "blue" } }\nprint(cleave.onehot():fit(data):transform(data))',
  fit = function(self, data)
    local recipes = {}
    for j in ipairs(statistics.summarize(data.x)) do
      if schema.categories(data.schema, j) then
        local counts, codes = statistics.categories(data, j)
        for _, code in ipairs(onehot.most_frequent(counts, codes, self.options.max_categories)) do
          recipes[#recipes + 1] = { source = j, match = code }
        end
      else
        recipes[#recipes + 1] = { source = j }
      end
    end
    return plan.new(recipes)
  end,
  transform = plan.apply,
  export = plan.export,
  used_categories = plan.used_categories,
}

return onehot
