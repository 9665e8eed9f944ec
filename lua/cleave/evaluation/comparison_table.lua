--- A comparison as a table for a terminal, a spreadsheet, Markdown or LaTeX.
local display = require "cleave.evaluation.display"
local tables = require "cleave.tables"
local text = require "cleave.text"

--- How a format writes a name, the best score, and a score that is significantly worse.
---@class cleave.TableStyle
---@field escape fun(name: string): string
---@field best string
---@field worse string
---@field other string
---@field spread string
---@field below string

local comparison_table = {}

local LEVEL = 0.05
local LEAST_P = 0.0001

---@param p? number
---@param style cleave.TableStyle
---@return string
local function p_value(p, style)
  if p and p < LEAST_P then
    return style.below .. display.number(LEAST_P)
  end
  return p and display.number(p) or "best"
end

---@param contender cleave.Contender
---@param style cleave.TableStyle
---@return string
local function score(contender, style)
  local mark = not contender.p and style.best or contender.p < LEVEL and style.worse or style.other
  return mark:format(display.number(contender.mean) .. style.spread .. display.number(contender.std))
end

--- One dataset gives a row for each model. Several give a row for each dataset and a column for each model.
---@param self cleave.Comparison
---@param style cleave.TableStyle
---@return string[][]
local function cells(self, style)
  local function name(value)
    return style.escape(text.visible(value))
  end
  if not self.overall then
    return tables.append(
      { { "model", name(self.metric), "p" } },
      tables.map(self, function(contender)
        return { name(contender.model), score(contender, style), p_value(contender.p, style) }
      end)
    )
  end
  local rows, ranks, p_values = { { name(self.metric) } }, { "mean rank" }, { "p" }
  for j, contender in ipairs(self.overall) do
    rows[1][j + 1], ranks[j + 1] = name(contender.model), text.format("%.2f", contender.rank)
    p_values[j + 1] = p_value(contender.p, style)
  end
  for i, contender in ipairs(self) do
    if (i - 1) % #self.models == 0 then
      rows[#rows + 1] = { name(contender.dataset) }
    end
    table.insert(rows[#rows], score(contender, style))
  end
  return tables.append(rows, { ranks, p_values })
end

--- The sentences that say what the marks and the p-values mean.
---@param self cleave.Comparison
---@param mark string
---@return string[]
local function legend(self, mark)
  return {
    mark .. " Worse than the best at the 0.05 level, by the corrected resampled t-test.",
    self.overall and "p is that of the signed-rank test across the datasets, against the best mean rank."
      or "p is that of this test, against the best model.",
    "The tests of all pairs are adjusted by Holm's method.",
  }
end

---@param self cleave.Comparison
---@return string
function comparison_table.text(self)
  local style =
    { escape = tostring, best = "%s  ", worse = "%s *", other = "%s  ", spread = " ± ", below = "< " }
  local rows, align = cells(self, style), { "left" }
  for j = 2, #rows[1] do
    align[j] = "right"
  end
  return text.table(rows, { align = align }) .. "\n" .. table.concat(legend(self, "*"), "\n")
end

--- Every figure in full. The rows across the datasets have no dataset.
---@param self cleave.Comparison
---@return string
function comparison_table.csv(self)
  local lines = { "dataset,model,metric,mean,std,rank,p" }
  for _, entry in ipairs(tables.append(tables.slice(self, 1, #self), self.overall or {})) do
    local line =
      { entry.dataset or "", entry.model, self.metric, entry.mean or "", entry.std or "", entry.rank }
    lines[#lines + 1] = text.csv_line(tables.append(line, { entry.p or "" }))
  end
  return table.concat(lines, "\n")
end

---@param name string
---@return string
local function escape_markdown(name)
  return (name:gsub("[\\`*_%[%]<>|&~$!#]", "\\%0"))
end

---@param self cleave.Comparison
---@return string
function comparison_table.markdown(self)
  local style = {
    escape = escape_markdown,
    best = "**%s**",
    worse = "%s †",
    other = "%s",
    spread = " ± ",
    below = "< ",
  }
  local rows = cells(self, style)
  local lines = tables.map(rows, function(row)
    return "| " .. table.concat(row, " | ") .. " |"
  end)
  table.insert(lines, 2, "|---|" .. ("---:|"):rep(#rows[1] - 1))
  return table.concat(lines, "\n") .. "\n\n" .. table.concat(legend(self, "†"), "\n")
end

--- A bracket or a star that starts a row would be read as an argument of the `\\` before it.
local LATEX_ESCAPES = {
  ["\\"] = "\\textbackslash{}",
  ["~"] = "\\textasciitilde{}",
  ["^"] = "\\textasciicircum{}",
  ["<"] = "\\textless{}",
  [">"] = "\\textgreater{}",
  ["|"] = "\\textbar{}",
  ["["] = "{[}",
  ["*"] = "{*}",
}

---@param name string
---@return string
local function escape_latex(name)
  return (
    name:gsub("[\\~^<>|%[*&%%$#_{}]", function(character)
      return LATEX_ESCAPES[character] or ("\\" .. character)
    end)
  )
end

--- A `tabular` that needs no package. The legend follows as comments, for the caption.
---@param self cleave.Comparison
---@return string
function comparison_table.latex(self)
  local rows = cells(self, {
    escape = escape_latex,
    best = "\\textbf{%s}",
    worse = "%s$^\\dagger$",
    other = "%s",
    spread = " $\\pm$ ",
    below = "$<$ ",
  })
  local lines = { ("\\begin{tabular}{l%s}"):format(("r"):rep(#rows[1] - 1)), "\\hline" }
  for i, row in ipairs(rows) do
    lines[#lines + 1] = table.concat(row, " & ") .. " \\\\"
    lines[#lines + 1] = (i == 1 or i == #rows or self.overall and i == #rows - 2) and "\\hline" or nil
  end
  lines[#lines + 1] = "\\end{tabular}\n% " .. table.concat(legend(self, "$^\\dagger$"), "\n% ")
  return table.concat(lines, "\n")
end

return comparison_table
