-- Loading files that a spec writes out.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"

local loading = {}

-- The dataset in a file with this content, and the notices that loading it gave.
function loading.text(content, options, name)
  local notices, data = helpers.notices(function()
    return cleave.load(helpers.temporary(name or "data.txt", content), options)
  end)
  return data, notices
end

-- Each row's values and then its label, with "?" where one is missing.
function loading.rows(data)
  local rows = {}
  for i = 1, #data do
    local row, label = data:row(i)
    row[#row + 1] = label
    for j, value in ipairs(row) do
      row[j] = value ~= value and "?" or value
    end
    rows[i] = row
  end
  return rows
end

function loading.rows_of(content, options, name)
  return loading.rows((loading.text(content, options, name)))
end

-- Loading raises, with the file's name and each of the texts in the message.
function loading.refuses(content, options, ...)
  helpers.raises(function()
    loading.text(content, options, "bad.txt")
  end, "bad.txt", ...)
end

function loading.gzip(content)
  return helpers.run("gzip -c", content).out
end

return loading
