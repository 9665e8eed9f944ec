--- Excel workbooks (ECMA-376). This finds the sheet and the styles, and C reads the cells.
local cells = require "cleave.data.formats.cells"
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"
local text = require "cleave.text"

local xlsx = { options = cells.options(false, "sheet") }

local NUMBER, DATE, TIME, DATE_AND_TIME = "n", "d", "t", "b"

--- The built-in number formats for dates and times. Those from 27 to 36 and 50 to 58 are East Asian.
local BUILT_IN = { [22] = DATE_AND_TIME, [45] = TIME, [47] = TIME }
for _, range in ipairs {
  { 14, 17, DATE },
  { 18, 21, TIME },
  { 27, 36, DATE },
  { 32, 33, TIME },
  { 50, 58, DATE },
} do
  for id = range[1], range[2] do
    BUILT_IN[id] = range[3]
  end
end

--- The elements that are read, and where each must lie.
local PARENTS = {
  Relationship = "Relationships",
  workbookPr = "workbook",
  sheet = "sheets",
  numFmt = "numFmts",
  xf = "cellXfs",
}

---@class cleave.Workbook
---@field archive cleave.Archive
---@field sheets { name: string, path: string, hidden: boolean }[]
---@field parts table<string, string> Paths by their type, such as "styles".
---@field from_1904 boolean

--- The attributes of an XML part's elements, listed by name. Empty if there is no such part.
---@param archive cleave.Archive
---@param path string?
---@return table<string, table<string, string>[]>
local function elements_of(archive, path)
  local source <close> = archive:open(path)
  local found, open = {}, {}
  for tag in (source and native.formats.outline(source) or ""):gmatch "([^\1]*)\1" do
    local name, rest = tag:match "^([^\0]*)\0(.*)"
    local key = PARENTS[name] and PARENTS[name] == open[#open] and name
    if key then
      local attributes = {}
      for attribute, value in rest:gmatch "([^\0]*)\0([^\0]*)\0" do
        attributes[attribute] = value
      end
      found[key] = found[key] or {}
      table.insert(found[key], attributes)
    end
    open[name and #open + 1 or #open] = name
  end
  return found
end

--- What a part refers to: the type and path of each by its ID, and the paths by type.
---@param archive cleave.Archive
---@param path string "" for the package itself.
---@return table<string, { type: string, path: string }>
---@return table<string, string>
local function relationships_of(archive, path)
  local folder, by_id, by_type = path:match "^.*/" or "", {}, {}
  local list = folder .. "_rels/" .. path:sub(#folder + 1) .. ".rels"
  for _, link in ipairs(elements_of(archive, list).Relationship or {}) do
    local target, kind = link.Target or "", (link.Type or ""):match "^.*/(.*)" or ""
    by_type[kind] = target:match "^/(.*)" or folder .. target:gsub("^%./", "")
    by_id[link.Id or ""] = { type = kind, path = by_type[kind] }
  end
  return by_id, by_type
end

---@param archive cleave.Archive
---@return cleave.Workbook
local function read_workbook(archive)
  local path = select(2, relationships_of(archive, "")).officeDocument or "xl/workbook.xml"
  if path:find "%.bin$" then
    errors.raise("%s is a binary workbook (xlsb); save it as xlsx or CSV", archive.name)
  end
  local elements, links, parts = elements_of(archive, path), relationships_of(archive, path)
  local system = ((elements.workbookPr or {})[1] or {}).date1904
  local book =
    { archive = archive, sheets = {}, parts = parts, from_1904 = system == "1" or system == "true" }
  for _, sheet in ipairs(elements.sheet or {}) do
    local link = links[sheet.id]
    if link and link.type == "worksheet" then
      table.insert(
        book.sheets,
        { name = sheet.name or "", path = link.path, hidden = (sheet.state or "visible") ~= "visible" }
      )
    end
  end
  if #book.sheets == 0 then
    errors.raise("%s is not a workbook with a sheet of cells", archive.name)
  end
  return book
end

--- What a format such as "dd/mm/yyyy" shows. A length of time, such as "[h]:mm", stays a number of days.
---@param code string
---@return string
local function style_of(code)
  local MAX_CODE_BYTES = 1024
  code = code:sub(1, MAX_CODE_BYTES):lower():gsub('"[^"]*"', ""):gsub("[\\_*].", "")
  if code:find "%[[hms]+%]" then
    return NUMBER
  end
  code = code:gsub("%[[^%[%]]*%]", ""):gsub("general", ""):gsub("am/pm", ""):match "^[^;]*"
  local has_time = code:find "[hs]"
  local has_date = code:find "[yd]" or (code:find "m" and not has_time)
  return has_date and (has_time and DATE_AND_TIME or DATE) or has_time and TIME or NUMBER
end

--- A letter for each cell format, in the order that cells refer to them.
---@param book cleave.Workbook
---@return string
local function read_styles(book)
  local elements, styles = elements_of(book.archive, book.parts.styles), tables.merge(BUILT_IN)
  for _, format in ipairs(elements.numFmt or {}) do
    styles[tonumber(format.numFmtId or "") or -1] = style_of(format.formatCode or "")
  end
  return table.concat(tables.map(elements.xf or {}, function(format)
    return styles[tonumber(format.numFmtId or "")] or NUMBER
  end))
end

---@param book cleave.Workbook
---@return string[]
local function sheet_names(book)
  return tables.map(book.sheets, function(sheet)
    return sheet.name
  end)
end

--- The sheets to try: the one that is wanted, or else those that are not hidden.
---@param book cleave.Workbook
---@param wanted string|integer?
---@return table[]
local function candidates(book, wanted)
  local MAX_TRIED = 16
  local names, visible = sheet_names(book), {}
  if wanted then
    local position = type(wanted) == "number" and wanted
      or tables.positions(names)[wanted]
      or tables.positions(tables.map(names, text.fold))[
        text.fold(wanted --[[@as string]])
      ]
      or math.tointeger(tonumber(wanted))
    return {
      book.sheets[position] or errors.raise(
        "%s has no sheet %s; it has %s",
        book.archive.name,
        errors.show(wanted),
        errors.show_list(names)
      ),
    }
  end
  for _, sheet in ipairs(book.sheets) do
    visible[#visible + 1] = not sheet.hidden and #visible < MAX_TRIED and sheet or nil
  end
  return visible
end

--- Such as "AB12".
---@param place cleave.Omission
---@return string
local function cell_name(place)
  local letters, column = "", place.column
  while column > 0 do
    letters, column = string.char(("A"):byte() + (column - 1) % 26) .. letters, (column - 1) // 26
  end
  return letters .. place.row
end

---@param book cleave.Workbook
---@param sheet table
---@param styles string
---@return cleave.Cells
local function read_sheet(book, sheet, styles)
  local name = book.archive.name
  local source <close> = book.archive:open(sheet.path, name)
    or errors.raise("%s is damaged: it lacks the cells of sheet %s", name, errors.show(sheet.name))
  ---@cast source -nil
  local strings <close> = book.archive:open(book.parts.sharedStrings, name)
  local found, faulty, uncomputed = native.formats.worksheet(source, strings, styles, book.from_1904)
  if faulty.count > 0 then
    errors.notice(
      "%s: read %s with an error such as #DIV/0! as missing; the first is %s",
      name,
      text.count(faulty.count, "cell"),
      cell_name(faulty)
    )
  end
  if uncomputed.count > 0 then
    errors.notice(
      "%s: read %s with no stored value as missing; the first is %s. Save the file from a spreadsheet program to compute them",
      name,
      text.count(uncomputed.count, "formula"),
      cell_name(uncomputed)
    )
  end
  return found
end

--- Whether a sheet after the kth begins with any value. New workbooks often come with empty ones.
---@param archive cleave.Archive
---@param sheets table[]
---@param k integer
---@return boolean
local function has_later_cells(archive, sheets, k)
  for later = k + 1, #sheets do
    local source <close> = archive:open(sheets[later].path)
    if source and source:peek(1 << 16):find "[<:][vt][> ]" then
      return true
    end
  end
  return false
end

---@param archive cleave.Archive
---@param options cleave.LoadOptions
---@return cleave.ReadRows
---@return cleave.Source
function xlsx.open(archive, options)
  local book = read_workbook(archive)
  local styles, sheets = read_styles(book), candidates(book, options.sheet)
  local found, columns, k = nil, {}, 0
  while #columns == 0 do
    k = k + 1
    if not sheets[k] then
      errors.raise("%s has no rows of data%s", archive.name, options.sheet and " in that sheet" or "")
    end
    found = read_sheet(book, sheets[k], styles)
    for j, use in ipairs(found:columns()) do
      columns[#columns + 1] = use.filled > 0 and j or nil
    end
  end
  local description = "sheet " .. errors.show(sheets[k].name)
  if has_later_cells(archive, sheets, k) then
    errors.notice(
      "%s: read the %s; the option `sheet` chooses among %s",
      archive.name,
      description,
      errors.show_list(sheet_names(book))
    )
  end
  ---@cast found -nil
  return cells.open(
    { cells = found, columns = columns, name = archive.name, description = description },
    options
  )
end

return xlsx
