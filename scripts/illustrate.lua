--- Runs the examples in the manual, and brings their output and pictures up to date. `make tutorial` runs it.
--- Usage: cleave illustrate.lua PAGE.md...   Examples may write files into the current folder.
---
--- After a block of Lua, an `output` block receives what it prints, and each line that holds only an image
--- receives the next picture that it draws. A page with an .ipynb beside it also becomes that notebook.
local files = require "cleave.files"
local frontend = require "cleave.frontend"
local native = require "cleave.native"
local tables = require "cleave.tables"

require("cleave.progress").enabled = false

---@alias Piece { kind: string, lines: string[], output: Piece?, pictures: string[] }

--- Cuts a page into prose, images and fenced blocks, whose kind is their language.
---@param page string
---@return Piece[]
local function pieces_of(page)
  local pieces, fenced, code = {}, false, nil
  for line in page:gmatch "([^\n]*)\n" do
    local language, picture = line:match "^```(%w*)$", line:match "^!%[.*%]%((.*)%)$"
    local kind = not fenced and (language or picture and "image" or "prose")
    if kind and (kind ~= "prose" or (pieces[#pieces] or {}).kind ~= "prose") then
      pieces[#pieces + 1] = { kind = kind, lines = {}, pictures = {} }
    end
    table.insert(pieces[#pieces].lines, line)
    code = kind == "lua" and pieces[#pieces] or code
    if kind == "output" then
      assert(code, "output must follow a block of Lua").output = pieces[#pieces]
    elseif kind == "image" and code then
      table.insert(code.pictures, picture)
    end
    fenced = fenced ~= (language ~= nil)
  end
  return pieces
end

---@param piece Piece
---@return string
local function source_of(piece)
  return table.concat(piece.lines, "\n", 2, #piece.lines - 1)
end

--- Runs the blocks as one script, as far as the last that has anything to show.
---@param path string
---@param pieces Piece[]
local function run(path, pieces)
  local chunks, needed, printed, drawn = {}, 0, {}, 0
  local current ---@type Piece
  for index, piece in ipairs(pieces) do
    chunks[#chunks + 1] = piece.kind == "lua"
        and ("begin(%d); %s\n;finish();"):format(index, source_of(piece))
      or nil
    needed = (piece.output or piece.pictures[1]) and #chunks or needed
  end
  local env = setmetatable({}, { __index = _G })
  function env.begin(index)
    current, printed, drawn = pieces[index], {}, 0
  end
  function env.finish()
    assert(drawn >= #current.pictures, ("%s: nothing drew %s"):format(path, current.pictures[drawn + 1]))
    if current.output then
      current.output.lines = { "```output", table.concat(printed, "\n"), "```" }
    end
  end
  function env.print(...)
    printed[#printed + 1] = table.concat(tables.map({ ... }, tostring), "\t")
  end
  local function save(bundle)
    drawn = drawn + 1
    local name = current.pictures[drawn]
    if name then
      files.write(path:gsub("[^/]*$", "", 1) .. name, bundle["image/" .. name:match "%a+$"])
    end
    return ""
  end
  rawset(frontend, "publisher", function()
    return save
  end)
  assert(load(table.concat(chunks, "\n", 1, needed), "=" .. path, "t", env))()
end

--- Prose for a notebook, which is copied away from the pages that it links to.
---@param prose string
---@return string
local function unlinked(prose)
  return (prose:gsub("%[([^%]]*)%]%(([%w-]+%.md)[^)]*%)", "%1 (`docs/%2`)"):match "^%s*(.-)%s*$")
end

---@param pieces Piece[]
---@return string
local function notebook_of(pieces)
  local cells = {}
  for _, piece in ipairs(pieces) do
    local is_code = piece.kind == "lua"
    local source = is_code and source_of(piece) or unlinked(table.concat(piece.lines, "\n"))
    if source ~= "" and piece.kind ~= "output" and piece.kind ~= "image" then
      cells[#cells + 1] = ('  {"cell_type": %s, "metadata": {}, "source": %s}'):format(
        is_code and '"code", "execution_count": null, "outputs": []' or '"markdown"',
        native.to_json { source }
      )
    end
  end
  local kernel =
    native.to_json { kernelspec = { name = "cleave", display_name = "cleave", language = "lua" } }
  return ('{"nbformat": 4, "nbformat_minor": 4, "metadata": %s, "cells": [\n%s\n]}\n'):format(
    kernel,
    table.concat(cells, ",\n")
  )
end

for _, path in ipairs(arg) do
  local pieces, lines = pieces_of(files.read(path)), {}
  run(path, pieces)
  for _, piece in ipairs(pieces) do
    tables.append(lines, piece.lines)
  end
  files.write(path, table.concat(lines, "\n") .. "\n")
  local notebook = path:gsub("%.md$", ".ipynb")
  local existing <close> = io.open(notebook)
  if existing then
    files.write(notebook, notebook_of(pieces))
  end
end
