--- How a cell's results show in a notebook: as the prompt prints them, and in richer forms beside that.
local Link = require "cleave.jupyter.link"
local display = require "cleave.data.display"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local show = require "cleave.repl.show"
local tables = require "cleave.tables"
local text = require "cleave.text"
local wire = require "cleave.wire"

local bundles = {}

local FIRST_ROWS, MAX_ROWS, MAX_COLUMNS, CELL_WIDTH = 10, 200, 60, 80
local BINARY = tables.positions { "image/png", "image/gif", "image/jpeg" }

--- Markup's characters become references. A notebook would also set text between dollars or
--- backslashed brackets as mathematics, were it not for the classes of the table's wrapper.
---@param tag string
---@param value any
---@return string
local function element(tag, value)
  local plain = type(value) == "string" and text.truncate(text.visible(value), CELL_WIDTH)
    or display.cell(value)
  local escaped = plain:gsub("[&<>\"']", function(character)
    return ("&#%d;"):format(character:byte())
  end)
  return ("<%s>%s</%s>"):format(tag, escaped, tag)
end

---@param data cleave.Dataset
---@return string
local function html_table(data)
  local head = data:head(#data <= 3 * FIRST_ROWS and #data or math.min(data.shown or FIRST_ROWS, MAX_ROWS))
  local layout, lines = data.schema, {}
  local function add_column(name, kind, values)
    lines[1] = (lines[1] or "") .. element("th", name)
    lines[2] = (lines[2] or "") .. element("td", "<" .. kind .. ">")
    for i = 1, #head do
      lines[i + 2] = (lines[i + 2] or "") .. element("td", values[i])
    end
  end
  for j = 1, math.min(layout.count, MAX_COLUMNS) do
    add_column(schema.name(layout, j), display.column_type(layout, j), schema.column(head, j))
  end
  if head.y then
    add_column(data.target or "label", "target", head.y)
  end
  local size = ("%d of %s, %d of %s"):format(
    #head,
    text.count(#data, "row"),
    math.min(layout.count, MAX_COLUMNS),
    text.count(layout.count, "feature")
  )
  return ('<div class="tex2jax_ignore mathjax_ignore"><table><tr>%s</tr></table>%s</div>'):format(
    table.concat(lines, "</tr>\n<tr>"),
    element("p", size)
  )
end

---@param results { n: integer }
---@return cleave.Bundle
function bundles.of(results)
  local only = results.n == 1 and results[1] or nil
  local own = rawget(debug.getmetatable(only) or {}, "__bundle")
  if own then
    return own(only)
  end
  return {
    ["text/plain"] = show.results(results, show.screen()),
    ["text/html"] = native.typename(only) == "cleave.Dataset" and html_table(only --[[@as cleave.Dataset]]) or nil,
  }
end

--- The bundle as JSON can hold it.
---@param bundle cleave.Bundle
---@return table<string, string>
function bundles.encode(bundle)
  local encoded = Link.empty_object()
  for mime_type, content in pairs(bundle) do
    encoded[mime_type] = BINARY[mime_type] and wire.base64(content) or Link.as_text(content)
  end
  return encoded
end

return bundles
