-- The prompt on a pipe, where it must also be plain.
local helpers = require "spec.support.helpers"

-- What the lines print, errors included, without the version and the prompts.
local function session(lines)
  local result =
    helpers.run(helpers.quote(helpers.executable) .. ' -e \'_PROMPT, _PROMPT2 = "", ""\' -i 2>&1', lines)
  assert.equal(0, result.status, result.out)
  return (result.out:gsub("^[^\n]*\n", ""):gsub("\n+$", ""))
end

describe("a session", function()
  it("prints expressions, keeps the last in _, and is silent after a semicolon", function()
    assert.equal('2\t"a"\tnil\n20\n7\n3', session '1 + 1, "a", nil\n_ * 5;\n_ * 2\nx = 7 x\n=3')
  end)

  it("gives locals the meaning that they have in a file", function()
    local lines = {
      "local n = 0; local function bump() n = n + 1 end",
      "bump() bump() print(n, _G.n)",
      "n = 10 bump() print(n)",
      "local n = n * 2 bump() print(n)",
      "local a <const>, b = 1, 2 local print, c = print",
      "do local a = 5 end for b = 1, 2 do local c = b end print(a, b, c)",
      "local s = 'local q = 1' --[[ local r ]] print(s, q, r)",
      "local i = 0 ::again:: i = i + 1 if i < 3 then goto again end print(i)",
      "repeat local z = 1 until z == 1 local w = -i print(z, w)",
      "local x = 1 local f = function() return x end local x = 2",
      "print(f(), x)",
      "local file <close> = io.tmpfile()",
      "print(io.type(file))",
    }
    local source = table.concat(lines, "\n")
    assert.equal(helpers.run({ "lua5.4", "-" }, source).out, session(source) .. "\n")
  end)

  it("keeps more locals than one function may have", function()
    local lines = {}
    for i = 1, 300 do
      lines[i] = ("local v%d = %d"):format(i, i)
    end
    assert.equal("301", session(table.concat(lines, "\n") .. "\nv1 + v300"))
  end)

  it("waits for unfinished input", function()
    assert.equal("3\n{ 1 }\na\nb", session "1 +\n2\n{\n1 }\n[[a\nb]]")
  end)

  for _, wrong in ipairs { 'x = "open', "break", "print hello", "x = = 1", "goto nowhere", "end", "f(1 2" } do
    it("does not wait after " .. wrong, function()
      assert.matches("^error: [^\n]+\n5$", session(wrong .. "\n5"))
    end)
  end

  it("shows the user's lines and not the library's", function()
    local output = session "local function make()\n  local m = cleave.perceptron { rat = 1 }\nend\nmake()"
    assert.equal(
      "error: cleave.perceptron: unknown option 'rat'; did you mean 'rate'?\n"
        .. "  at input 1:2  local m = cleave.perceptron { rat = 1 }\n"
        .. "  at input 2:1  make()",
      output
    )
  end)

  it("points from a mistyped name to the right one", function()
    assert.matches("did you mean cleave%.svm%?$", session "cleave.smv()")
    assert.matches("type %? for help", session "help(cleave.svm)")
    assert.matches("%(field 'smv'%)$", session "string.smv()")
  end)

  it("survives odd errors and results", function()
    local output = session(table.concat({
      "error { code = 1 }",
      "error()",
      "setmetatable({}, { __tostring = function() error 'unprintable' end })",
      "local function f() return 1 + f() end f()",
      "type, table = 1, nil",
      "{ type }",
    }, "\n"))
    assert.matches("^error: { code = 1 }\nerror: nil\nerror: unprintable.*stack overflow.*\n{ 1 }$", output)
  end)

  it("spells out the control characters of an error", function()
    assert.equal("error: a\\x1B[2J\n\tb", session [[error "a\27[2J\n\tb"]])
  end)

  it("lists variables, times code and runs commands", function()
    assert.matches('\na +{ 1 }\nb +"x"$', session 'local a = { 1 } b = "x"\n%vars')
    assert.matches("^2\n%([%d.]+ %S*s%)$", session "%time 1 + 1")
    assert.equal("hi\n(exit 3)", session "!echo hi; exit 3")
    assert.matches("the commands are", session "%nonsense")
    assert.equal("", session "exit\n1")
  end)

  it("reloads a module, and keeps the old one if the new one is broken", function()
    local path = helpers.temporary("mod.lua", "return { v = 1 }")
    local output = session(table.concat({
      ("package.path = %q .. ';' .. package.path"):format((path:gsub("mod%.lua$", "?.lua"))),
      "local m = require 'mod'; holder = { m }",
      "!echo 'return { v = 2 }' > " .. helpers.quote(path),
      "%reload mod",
      "!echo 'return {' > " .. helpers.quote(path),
      "%reload mod",
      "m.v, holder[1].v, m == require 'mod'",
    }, "\n"))
    assert.matches("^reloaded mod\nerror: .*\n2\t2\ttrue$", output)
  end)
end)

describe("a newcomer at the prompt", function()
  -- stylua: ignore
  for _, case in ipairs {
    { "cleave.svm(C=10)", "f { C = ... }" },
    { "print(1, sep=2)", "f(x, { sep = ... })" },
    { "x = [1, 2]", "{ 1, 2 }" },
    { "x = [[1, 2], [3, 4]]", "{ { 1, 2 }, { 3, 4 } }" },
    { "print(1 != 2)", "~=" },
    { "# comment", "start with --" },
    { "x = 1 # a longer comment", "start with --" },
    { "cleave.svm { probability = True };", "spells it true" },
    { "len({})", "#x" },
    { 'print(f"{1 + 2}")', "string.format" },
    { "print(arg[1:3])", "no slices" },
    { "for i in range(3):", "for i = 1, n do" },
    { "for i in range(3) do end", "for i = 1, n do" },
    { "if 1 < 2:", "then ... end" },
    { "d = cleave.datasets.iris()\nd[0]", "d:row(1)" },
    { "d = { 5 }\nd[0]", "d[1]" },
    { "x = { 1，2 }", "type , instead" },
    { "cleave.svm { kernel = linear };", 'write "linear"' },
    { "x = 1 x += 1", "x = x + ..." },
    { "import numpy", "require" },
  } do
    it("gets one hint for " .. case[1], function()
      local output = session(case[1])
      assert.matches(case[2], output:match "hint: ([^\n]*)$" or output, 1, true)
      assert.equal(1, select(2, output:gsub("hint: ", "")))
    end)
  end

  it("gets no hint for good Lua", function()
    local lines = {
      "local none; t = { a = none, [1] = 2, b = print }",
      "function f(len, True) return { x = len, y = True } end",
      "for _, kernel in ipairs { 'rbf' } do cleave.svm { kernel = kernel } end",
      "t[0] = 1",
      "error('x != [1]', 0)",
    }
    assert.equal("error: x != [1]", session(table.concat(lines, "\n")))
  end)

  it("can paste a transcript, or bare expressions", function()
    local function paste(text)
      return session(
        ("require('cleave.repl.session').new():handle(%q)"):format(text):gsub("\\\n", "\\n") .. ""
      )
    end
    assert.equal("3\n1\n2", paste "> local a = 1\n> a + 2\n3\n> for i = 1, 2 do\n>>   print(i)\n>> end\n1\n2")
    assert.equal('1\n"b"\n4', paste "local a = 1\na -- shown\nlocal t = { x = 'b' }\nt.x\ntostring(9)\na + 3")
    assert.equal("1\n2", session "> for i = 1, 2 do\n>> print(i) end")
  end)

  it("finds help on ideas and options", function()
    assert.matches("how alike two rows.*cleave%.svm", session "?kernel")
    assert.matches("chain rule.*cleave%.bp", session "?backpropagation")
    assert.matches("gamma is an option of [^\n]*cleave%.svm", session "?gamma")
    for _, topic in ipairs(require "cleave.help.topics") do
      assert.truthy(helpers.read("docs/" .. topic.page))
      for _, name in ipairs(topic.see) do
        assert.equal(1, #require("cleave.help.catalog").named(name), name)
      end
    end
  end)

  it("is not offered private fields", function()
    local scope = require("cleave.repl.scope").new()
    scope:declare("data", require("cleave").datasets.iris())
    scope:declare("point", { x = 1 })
    local offered =
      require("cleave.tables").positions((require("cleave.repl.complete").at_end("data.", scope)))
    assert.same({ true, false, false }, { offered.features ~= nil, offered.x ~= nil, offered.schema ~= nil })
    assert.same({ "x" }, (require("cleave.repl.complete").at_end("point.", scope)))
  end)
end)
