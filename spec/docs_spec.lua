local api = require "cleave.api"
local helpers = require "spec.support.helpers"
local pages = require "spec.support.pages"

-- The names that GitHub gives a page's headings.
local function anchors(path)
  local found = {}
  for _, line in ipairs(pages.lines(path)) do
    local heading = line.language == nil and line.text:match "^#+ (.*)"
    if heading then
      found[heading:lower():gsub("[^%w_ \128-\255-]", ""):gsub(" ", "-")] = true
    end
  end
  return found
end

local function links(path)
  local list = {}
  for _, line in ipairs(pages.lines(path)) do
    for target in (line.language == nil and line.text or ""):gmatch "%]%(([^)%s]+)%)" do
      list[#list + 1] = not target:find "^%a+:" and target or nil
    end
  end
  return list
end

describe("the docs", function()
  for _, path in ipairs(pages.list ".") do
    if pages.has_examples(path) then
      it("have examples that run, and print what they show, in " .. path, function()
        assert.same({}, pages.faults(path:match "[^/]*$", pages.lua_of(path)))
      end)
    end
  end

  it("are held to each value that they show, up to its last digit", function()
    local function fault_count(source)
      return #pages.faults("example.lua", source)
    end
    assert.equal(0, fault_count "print(2 / 3, 'a') --> 0.667  a\nprint 'x y\\nz'\n--> x ...\n--> z")
    assert.equal(1, fault_count "print(2 / 3) --> 0.666")
    assert.equal(1, fault_count "print(2.4) --> 2")
    assert.equal(1, fault_count "print(1, 2) --> 1")
    assert.equal(1, fault_count "local _ = 1 --> 1")
  end)

  it("have an example that runs by itself for each declaration", function()
    local calls = {}
    for _, name in ipairs(require("cleave.help.catalog").names()) do
      local example = api.declared[name].example
      calls[#calls + 1] = example and ("assert(load(%q, %q))()"):format(example, "=" .. name)
    end
    assert.is_true(#calls > 100)
    assert.same({}, pages.faults("examples.lua", table.concat(calls, "\n")))
  end)

  it("link only to files and headings that exist", function()
    local broken, headings = {}, {}
    for _, path in ipairs(pages.list ".") do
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
