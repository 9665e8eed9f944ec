--- Writes the reference page from the library's declarations.
--- Usage: cleave scripts/reference.lua [FILE]
local api = require "cleave.api"
local catalog = require "cleave.help.catalog"
local cleave = require "cleave"
local files = require "cleave.files"
local page = require "cleave.help.page"
local tables = require "cleave.tables"

local INTRODUCTION = [[
# Reference

Every public function and method. At the prompt, `?name` shows the same text. `make reference` writes
this page from the declarations that validate the options, so edit those instead.]]

--- A declaration goes to the first section that names its owner (`data` in `data:split`), or else
--- the folder of its module. The last takes the rest.
local SECTIONS = {
  { title = "Data", folders = { "data" }, owners = { "data", "matrix", "random" } },
  {
    title = "Transforms and pipelines",
    folders = { "transforms", "pipeline" },
    owners = { "transform", "pipeline" },
  },
  { title = "Models", folders = { "models", "storage" }, owners = {}, other_owners = true },
  { title = "Evaluation", folders = { "evaluation" }, owners = {} },
  { title = "Sweeps", folders = { "sweep", "cluster" }, owners = { "sweep", "range" } },
  { title = "Plots", folders = { "plot" }, owners = {} },
  { title = "Runtime and extending", folders = {}, owners = {} },
}

---@param name string
---@return table section
local function section_of(name)
  local owner = name:match "^(.*):"
  local module = getmetatable(cleave).modules[name:match "^cleave%.([^.]+)"] or ""
  local fallback = SECTIONS[#SECTIONS]
  for _, section in ipairs(SECTIONS) do
    if
      tables.positions(section.owners)[owner] or tables.positions(section.folders)[module:match "%.([^.]+)"]
    then
      return section
    end
    fallback = owner and section.other_owners and section or fallback
  end
  return fallback
end

--- Keeps Markdown from reading markup into text outside backquotes.
---@param words string
---@return string
local function prose(words)
  return (
    (words .. "``")
      :gsub("(.-)(`.-`)", function(plain, code)
        return plain:gsub("[*<|]", "\\%0") .. code:gsub("|", "\\|")
      end)
      :sub(1, -3)
  )
end

---@param option cleave.Option
---@return string
local function option_row(option)
  local default = page.default(option)
  default = default and "`" .. default .. "`" or option.required and "required" or ""
  return ("| `%s` | %s | %s | %s |"):format(
    option.name,
    default,
    prose(api.expected(option)),
    prose(option.help or "")
  )
end

---@param declaration cleave.Declaration
---@return string
local function entry(declaration)
  local parts = { ("### `%s`"):format(declaration.name) }
  parts[#parts + 1] = declaration.signature and "`" .. page.heading(declaration) .. "`"
  parts[#parts + 1] = prose(declaration.summary)
  if declaration.options and #declaration.options > 0 then
    parts[#parts + 1] = "| Option | Default | Takes | Meaning |\n|---|---|---|---|\n"
      .. table.concat(tables.map(declaration.options, option_row), "\n")
  end
  parts[#parts + 1] = declaration.example and "```lua\n" .. declaration.example:gsub("\n+$", "") .. "\n```"
  return table.concat(parts, "\n\n")
end

---@param name string
---@return string
local function link(name)
  return ("[`%s`](#%s)"):format(name:gsub("^cleave%.", ""), name:lower():gsub("[^%w_]", ""))
end

local names_in = {}
for _, name in ipairs(catalog.names()) do
  local section = section_of(name)
  names_in[section] = names_in[section] or {}
  table.insert(names_in[section], name)
end

local contents, body = { "| Section | Names |\n|---|---|" }, {}
for _, section in ipairs(SECTIONS) do
  local names = names_in[section] or {}
  contents[#contents + 1] = ("| %s | %s |"):format(section.title, table.concat(tables.map(names, link), " "))
  body[#body + 1] = "## " .. section.title
  for _, name in ipairs(names) do
    body[#body + 1] = entry(api.declared[name])
  end
end

local reference =
  table.concat({ INTRODUCTION, table.concat(contents, "\n"), table.concat(body, "\n\n") }, "\n\n")
files.write(arg[1] or "/dev/stdout", reference .. "\n")
