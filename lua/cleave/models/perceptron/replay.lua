--- A perceptron's fit, update by update. Each step marks the row that causes the next.
local tables = require "cleave.tables"
local text = require "cleave.text"

local MAX_LISTED_WEIGHTS = 3

---@param value number
---@return string
local function short(value)
  return text.format("%.3g", value + 0)
end

---@param info { update: integer, w: number[]?, b: number, class: any }
---@param next_row? integer
---@param converged boolean
---@return string
local function caption(info, next_row, converged)
  local listed = info.w and #info.w <= MAX_LISTED_WEIGHTS and info.class == nil
  return ("%s%s\n%s"):format(
    info.update == 0 and "At the start" or "After update " .. info.update,
    listed and (": w = (%s), b = %s"):format(table.concat(tables.map(info.w, short), ", "), short(info.b))
      or "",
    next_row and ("Row %d is the next mistake"):format(next_row)
      or converged and "No mistake is left"
      or "The last epoch has ended"
  )
end

---@param self cleave.Perceptron
---@param data cleave.Dataset
---@return cleave.Replay
local function replay(self, data)
  local options, mistakes, two_classes = self.options, {}, #self.classes == 2
  local function fit_watching(on_update)
    local copy
    copy = self.handle:with {
      on_update = function(info)
        on_update(info, copy)
        return not options.on_update or info.update < self.report.updates -- where the user's callback stopped it
      end,
    }
    copy:fit(data)
  end
  fit_watching(function(info)
    mistakes[info.update] = info.row
  end)
  local straight = two_classes and (options.kernel or "linear") == "linear"
  local function step(info, model)
    local next_row = mistakes[info.update + 1]
    return {
      number = info.update,
      model = model,
      caption = caption(info, next_row, self.report.converged),
      marked = { next_row },
      alphas = two_classes and info.alpha or nil,
      score = function(row)
        local sum = info.b
        for j, weight in ipairs(info.w) do
          sum = sum + weight * row[j]
        end
        return sum
      end,
    }
  end
  local function play(wanted, visit)
    if two_classes and type(options.init) == "table" and options.init.w then
      visit(step({ update = 0, w = options.init.w, b = options.init.b or 0 }, self.handle:with {}))
    end
    fit_watching(function(info, copy)
      if wanted[info.update] then
        visit(step(info, copy))
      end
    end)
  end
  return { count = #mistakes, play = play, marks = "next mistake", straight = straight }
end

return replay
