local Scope = require "cleave.repl.scope"
local cleave = require "cleave"
local complete = require "cleave.repl.complete"
local helpers = require "spec.support.helpers"

describe("completion", function()
  local scope = Scope.new()
  local function candidates(source)
    return table.concat(complete.at_end(source, scope), "|")
  end

  setup(function()
    scope:declare("iris", cleave.datasets.iris())
    scope:declare("net", cleave.mlp())
    scope:declare("nested", { { ["a b"] = { deep = 1 } } })
  end)

  for source, expected in pairs {
    ["x = nest"] = "nested",
    ["whi"] = "while",
    ["string.up"] = "upper",
    ['("x").. string.re'] = "rep|reverse",
    ["io.stdout:wr"] = "write",
    ['nested[1]["a b"].'] = "deep",
    ["iris.fea"] = "features",
    ["iris:sp"] = "split",
    ["iris.x:tot"] = "totable",
    ["net:set"] = "set_layers",
    ["net:fam"] = "",
    ["cleave.datasets.ir"] = "iris",
    ["cleave.datasets.iris():he"] = "head",
    ["cleave.mlp { hidden = { 3 } }:fit(iris):lay"] = "layers",
    ["cleave.mlp { hidden = { 3, 4 }, drop"] = "dropout = ",
    ["cleave.mlp({ drop"] = "dropout = ",
    ["cleave.mlp { hidden = { drop"] = "",
    ["cleave.mlp { hidden = nest"] = "nested",
    ["cleave.mlp { activation = 'ta"] = "tanh'",
    ['cleave.load("a.csv", { tar'] = "target = ",
    ["iris:split { te"] = "test = ",
    ["net:fit(iris, { time"] = "time_limit = ",
    ["net:with { drop"] = "dropout = ",
    ["unknown:fit(iris, { time"] = "time_limit = ",
    ["?cross_v"] = "cross_validate",
    ["%re"] = "reload ",
    ['io.open "spec/support/help'] = 'helpers.lua"',
    ["!cat spec/supp"] = "support/",
    ['"spec/*'] = "",
    ["nothing.here."] = "",
    [")]}."] = "",
  } do
    it("of " .. source, function()
      assert.equal(expected, candidates(source))
    end)
  end

  it("escapes a file's name for Lua and for the shell", function()
    local path = helpers.temporary([[a "b"\c;$d.csv]], "content")
    local function completed(source)
      local found, word = complete.at_end(source, scope)
      assert.equal(1, #found)
      return source:sub(1, #source - #word) .. found[1]
    end
    local start = path:match "^(.*)a "
    for _, typed in ipairs { "a", 'a \\"b' } do
      assert.equal(path, load("return " .. completed('"' .. start .. typed))())
    end
    for _, typed in ipairs { "a", "a\\ " } do
      assert.equal("content", helpers.run(completed("!cat " .. start .. typed):sub(2)).out)
    end
  end)

  it("runs none of the user's code", function()
    local calls = 0
    local function count()
      calls = calls + 1
    end
    scope:declare("trap", setmetatable({ own = count }, { __index = count, __pairs = count, __call = count }))
    assert.equal("own", candidates "trap.")
    for _, source in ipairs { "trap.x.", "trap.own().", "trap():", "trap { ", "trap:with { ", "trap[trap]." } do
      candidates(source)
    end
    assert.equal(0, calls)
  end)
end)
