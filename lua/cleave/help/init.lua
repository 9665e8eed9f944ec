--- Help for a name or an object, from the declarations that also validate options.
local api = require "cleave.api"
local catalog = require "cleave.help.catalog"
local errors = require "cleave.errors"
local members = require "cleave.help.members"
local page = require "cleave.help.page"
local registry = require "cleave.registry"
local tables = require "cleave.tables"

local help = {}

local TOUR = [[
cleave: perceptrons, neural networks and SVMs, in Lua 5.4

  data = cleave.datasets.iris()          -- or cleave.load("my.csv")
  train, test = data:split()
  model = cleave.svm { C = 10 }:fit(train)
  cleave.evaluate(model, test)

Models       svm svr oneclass linear_svm linear_svr perceptron mlp bp knn
Data         load dataset matrix datasets prepare standardize pipeline
Experiments  evaluate cross_validate sweep tune importance plot
Your own     define register

At the prompt
  ?svm  ?model.fit  ?data    help on a name, a method or a value
  ?kernel  ?gamma            help on an idea or an option
  ?cleave                    every name in the library
  Tab                        completes names, options and files
  _                          the last result; a final ; prints nothing
  %vars  %time CODE          list your variables; time some code
  %reload MODULE  !COMMAND   load a module again; run a shell command
  Ctrl-C  Ctrl-D             stop, keeping your variables; leave]]

---@param object any
---@return string?
local function methods_section(object)
  local declarations = {}
  for _, name in ipairs(tables.sorted_keys(members.all(object))) do
    declarations[#declarations + 1] = catalog.method(object, name)
  end
  return #declarations > 0 and "Methods\n" .. page.list(declarations) or nil
end

--- A declaration's page, and the list of what lies under it if it is a table such as `cleave.plot`.
---@param declaration cleave.Declaration
---@return string
local function about_declaration(declaration)
  local inside = not declaration.signature and catalog.under(declaration.name .. ".") or {}
  return page.of(declaration) .. (#inside > 0 and "\n\n" .. page.list(inside) or "")
end

---@return string
local function about_library()
  local names = {}
  for _, declaration in ipairs(catalog.under "cleave.") do
    names[#names + 1] = declaration.name:find "^cleave%.[^.]+$" and declaration or nil
  end
  return page.list(names)
end

---@param name string
---@return string?
local function about_topic(name)
  local plain = name:lower():gsub("[-_ ]", "")
  for _, topic in ipairs(require "cleave.help.topics") do
    if tables.positions(topic.names)[plain] then
      local declarations = tables.map(topic.see, function(declared)
        return catalog.named(declared)[1]
      end)
      local text = page.paragraph(topic.text, 0)
      return ("%s\n\n%s\n\nThe manual's %s has more."):format(text, page.list(declarations), topic.page)
    end
  end
end

--- What an option of that name does, in each function that takes it.
---@param name string
---@return string?
local function about_option(name)
  local takers_of, meanings = {}, {}
  for _, declared in ipairs(catalog.names()) do
    local option = api.declared[declared]:option(name)
    if option and option.help then
      meanings[#meanings + 1] = not takers_of[option.help] and option.help or nil
      takers_of[option.help] = tables.append(takers_of[option.help] or {}, { declared })
    end
  end
  return meanings[1]
    and table.concat(
      tables.map(meanings, function(meaning)
        local heading = ("%s is an option of %s"):format(name, table.concat(takers_of[meaning], ", "))
        return page.paragraph(heading, 0) .. "\n" .. page.paragraph(meaning, 2)
      end),
      "\n\n"
    )
end

--- An activation or a loss of that name, built in or registered.
---@param name string
---@return string?
local function about_registered(name)
  for _, kind in ipairs { "activation", "loss" } do
    local found = registry.find(kind, name)
    if found then
      local origin = registry.is_built_in(kind, name) and "built in" or "written in Lua"
      local use = ("%s is a network's %s, %s. Choose it with %s = %s."):format(
        name,
        kind,
        origin,
        kind,
        errors.show(name)
      )
      return page.paragraph(type(found.summary) == "string" and use .. " " .. found.summary or use, 0)
    end
  end
end

---@param name string
---@return string
local function about_name(name)
  local found = catalog.named(name)
  if #found == 1 then
    return about_declaration(found[1])
  end
  found = #found > 0 and found or catalog.under(name:gsub(":$", "") .. ":")
  found = #found > 0 and found or catalog.under("cleave." .. name:gsub("^cleave%.", "") .. ".")
  local other = #found == 0 and (about_topic(name) or about_option(name) or about_registered(name))
  if other then
    return other
  elseif #found == 0 then
    local short_names = tables.map(catalog.names(), function(declared)
      return (declared:gsub("^cleave%.", ""))
    end)
    local meant = errors.meant(name, short_names)
    local hint = meant and ('did you mean "%s"?'):format(meant) or 'cleave.help "cleave" lists every name'
    errors.raise("no help on %s; %s", errors.show(name), hint)
  end
  return page.list(found)
end

---@param f function
---@return string
local function about_undeclared(f)
  local info = debug.getinfo(f, "Su")
  if info.what == "C" then
    return "a C function; for Lua's own, see https://www.lua.org/manual/5.4/"
  end
  local parameters = {}
  for i = 1, info.nparams do
    parameters[i] = debug.getlocal(f, i)
  end
  parameters[#parameters + 1] = info.isvararg and "..." or nil
  local place = ("%s:%d"):format(info.short_src, info.linedefined)
  return ("function(%s), defined at %s"):format(table.concat(parameters, ", "), place)
end

---@param value any
---@return string
local function about_value(value)
  local declaration = catalog.of(value)
  if declaration then
    return about_declaration(declaration)
  elseif type(value) == "function" then
    return about_undeclared(value)
  end
  local maker, parts = catalog.maker(value), {}
  parts[#parts + 1] = maker and page.of(maker)
  parts[#parts + 1] = methods_section(value)
  if #parts > 0 then
    return table.concat(parts, "\n\n")
  end
  local names = table.concat(tables.sorted_keys(members.all(value)), " ")
  return "a " .. type(value) .. (names ~= "" and ", with\n" .. page.paragraph(names, 2) or "")
end

---@param topic any
---@return string
function help.text(topic)
  if topic == nil or topic == "" then
    return TOUR
  elseif topic == "cleave" or rawequal(topic, require "cleave") then
    return about_library()
  end
  return type(topic) == "string" and about_name(topic) or about_value(topic)
end

api.declare {
  name = "cleave.help",
  signature = "([topic])",
  summary = "Prints the signature, options and an example for a name, a function or an object; with no topic, a tour.",
  example = 'cleave.help "svm"',
}

---@param topic any
function help.help(topic)
  print(help.text(topic))
end

return help
