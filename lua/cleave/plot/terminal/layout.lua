--- The text round a plot in the terminal: titles, tick labels and the legend.
local text = require "cleave.text"

local layout = {
  --- The frame's two edges, the ticks' text, and the two axes' names.
  frame_rows = 5,
  --- Lines over which names that would collide may spread.
  max_stagger = 3,
}

--- A user's text as one harmless line of at most `width` columns.
---@param s string
---@param width integer
---@return string
function layout.fitted(s, width)
  return text.truncate(text.visible(s), width)
end

--- Adds a text, line by line, in the middle of a span of columns.
---@param lines string[]
---@param s? string
---@param indent integer
---@param width integer
function layout.add_centred(lines, s, indent, width)
  for line in (s or ""):gmatch "[^\n]+" do
    line = layout.fitted(line, width)
    lines[#lines + 1] = (" "):rep(indent + (width - text.width(line)) // 2) .. line
  end
end

--- Adds texts centred on their columns, on up to `depth` lines. One that finds no room is left out.
---@param lines string[]
---@param labels { column: integer, text: string }[]
---@param width integer
---@param depth integer
function layout.add_labels(lines, labels, width, depth)
  local first = #lines + 1
  for _, label in ipairs(labels) do
    local size = text.width(label.text)
    local start = math.max(0, math.min(label.column - 1 - (size - 1) // 2, width - size))
    for i = first, first + depth - 1 do
      if not lines[i] or text.width(lines[i]) < start then
        lines[i] = text.pad(lines[i] or "", start) .. label.text
        break
      end
    end
  end
end

--- Adds the entries of a legend, as many on a line as fit.
---@param lines string[]
---@param entries { sample: string, sample_width: integer, name: string }[]
---@param indent integer
---@param width integer
function layout.add_legend(lines, entries, indent, width)
  local used = math.huge
  for _, entry in ipairs(entries) do
    local name = layout.fitted(entry.name, width - indent - entry.sample_width)
    local size = entry.sample_width + text.width(name)
    if used + 2 + size > width then
      lines[#lines + 1], used = (" "):rep(indent) .. entry.sample .. name, indent + size
    else
      lines[#lines], used = lines[#lines] .. "  " .. entry.sample .. name, used + 2 + size
    end
  end
end

return layout
