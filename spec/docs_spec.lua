local api = require "cleave.api"
local helpers = require "spec.support.helpers"

local function pages()
  local listing, list = helpers.run "ls *.md docs/*.md", {}
  for path in listing.out:gmatch "[^\n]+" do
    list[#list + 1] = path
  end
  return list
end

-- A page's lines, each with the language of the block that holds it: nil for prose, false for a fence.
local function lines_of(path)
  local lines, language = {}, nil
  for text in helpers.read(path):gmatch "([^\n]*)\n" do
    local fence = text:match "^%s*```(%w*)"
    language = fence and not language and fence or not fence and language or nil
    lines[#lines + 1] = { text = text, language = not fence and language }
  end
  return lines
end

-- The page with all but its Lua blanked, so that an error gives the page's line number.
local function lua_of(path)
  local code = {}
  for number, line in ipairs(lines_of(path)) do
    code[number] = line.language == "lua" and line.text or line.language == false and ";" or ""
  end
  return table.concat(code, "\n")
end

local function run_in_scratch(name, source)
  local folder = helpers.temporary "folder"
  local words = { folder, folder, helpers.executable, helpers.temporary(name, source) }
  local result = helpers.run(
    ("mkdir %s && cd %s && %s %s"):format(table.unpack(require("cleave.tables").map(words, helpers.quote)))
  )
  assert.equal(0, result.status, result.err)
end

-- The names that GitHub gives a page's headings.
local function anchors(path)
  local found = {}
  for _, line in ipairs(lines_of(path)) do
    local heading = line.language == nil and line.text:match "^#+ (.*)"
    if heading then
      found[heading:lower():gsub("[^%w_ \128-\255-]", ""):gsub(" ", "-")] = true
    end
  end
  return found
end

local function links(path)
  local list = {}
  for _, line in ipairs(lines_of(path)) do
    for target in (line.language == nil and line.text or ""):gmatch "%]%(([^)%s]+)%)" do
      list[#list + 1] = not target:find "^%a+:" and target or nil
    end
  end
  return list
end

describe("the docs", function()
  for _, path in ipairs(pages()) do
    if path ~= "docs/reference.md" and lua_of(path):find "[^;\n]" then
      it("have examples that run in " .. path, function()
        run_in_scratch(path:match "[^/]*$", lua_of(path))
      end)
    end
  end

  it("have an example that runs by itself for each declaration", function()
    local calls = {}
    for _, name in ipairs(require("cleave.help.catalog").names()) do
      local example = api.declared[name].example
      calls[#calls + 1] = example and ("assert(load(%q, %q))()"):format(example, "=" .. name)
    end
    assert.is_true(#calls > 100)
    run_in_scratch("examples.lua", table.concat(calls, "\n"))
  end)

  it("link only to files and headings that exist", function()
    local broken, headings = {}, {}
    for _, path in ipairs(pages()) do
      for _, target in ipairs(links(path)) do
        local file, anchor = target:match "^([^#]*)#?(.*)"
        file = file == "" and path or path:gsub("[^/]*$", "", 1) .. file
        local opened <close> = io.open(file)
        headings[file] = headings[file] or opened and anchor ~= "" and anchors(file)
        if not opened or anchor ~= "" and not headings[file][anchor] then
          broken[#broken + 1] = path .. ": " .. target
        end
      end
    end
    assert.same({}, broken)
  end)

  it("hold the reference page that `make reference` writes", function()
    local path = helpers.temporary "reference.md"
    assert.equal(0, helpers.run({ helpers.executable, "scripts/reference.lua", path }).status)
    assert.is_true(helpers.read(path) == helpers.read "docs/reference.md", "run `make reference`")
  end)
end)
