local Terminal = require "spec.support.terminal"
local helpers = require "spec.support.helpers"

local CTRL_C = "\3"

-- Each piece of work calls go() once it is under way.
local PRELUDE = [[
function go() if not went then went = true print("under" .. " way") end end
function spin() go() while true do end end
function endless_fit()
  model = cleave.perceptron { epochs = 1e9 }
  model:fit(cleave.datasets.xor(), { on_progress = go })
end
]]

local WORK = {
  ["an endless loop"] = "spin()",
  ["a loop in nested coroutines"] = "coroutine.wrap(function() coroutine.wrap(spin)() end)()",
  ["coroutines that keep yielding"] = "local f = coroutine.wrap(function() while true do go() coroutine.yield() end end) "
    .. "while true do f() end",
  ["a loop that swallows errors"] = "while true do pcall(spin) end",
  ["nested loops that swallow errors"] = "while true do xpcall(function() repeat pcall(spin) until false end, type) end",
  ["a loop that ignores failed coroutines"] = "while true do coroutine.resume(coroutine.create(spin)) end",
  ["a fit"] = "endless_fit()",
  ["fits whose errors are swallowed"] = "while true do pcall(endless_fit) end",
  ["a sweep"] = "cleave.sweep { objective = spin, space = { x = { 1, 2, 3 } }, jobs = 1 }",
  ["a sweep in workers"] = "cleave.sweep { objective = spin, space = { x = { 1, 2, 3 } }, jobs = 2 }",
}

local function start_script(source)
  local terminal =
    Terminal.start { arguments = helpers.quote(helpers.temporary("script.lua", PRELUDE .. source)) }
  terminal:wait "under way"
  return terminal
end

describe("Ctrl-C", function()
  it("leaves the rest of a 1,000-class SVM's half a million machines unsolved", function()
    local terminal <close> = start_script [[
      local data, model = cleave.datasets.blobs { rows = 2000, classes = 1000 }, cleave.svm()
      print(pcall(model.fit, model, data, { on_progress = function() go() io.read() end }))
      print(model.report.converged, model.report.iterations < 499500, #model.classes)]]
    assert.matches("interrupted!%s+false%s+true%s+1000", (select(2, terminal:type(CTRL_C):finish())))
  end)

  for name, source in pairs(WORK) do
    it("ends a script in " .. name, function()
      local terminal <close> = start_script(source)
      local status, output = terminal:type(CTRL_C):finish()
      assert.matches("interrupted!", output)
      assert.equal(130, status)
    end)

    it("keeps the prompt and its variables after " .. name, function()
      local terminal <close> = Terminal.prompt()
      terminal:paste(PRELUDE)
      terminal:type("local kept = 42; " .. source .. "\r"):wait "under way"
      assert.matches("interrupted!", (terminal:type(CTRL_C):wait_for_prompt()))
      assert.equal("42", terminal:enter "kept")
    end)
  end

  it("lets a script catch it, use the model and go on", function()
    local terminal <close> = start_script [[
local function try(f) return pcall(f) end
print(try(endless_fit))
print(try(function() return #model:predict(cleave.datasets.xor()) end))
for _ = 1, 3 do pcall(error) end
for _ = 1, 1e6 do end
print("hook:", (debug.gethook()))]]
    local status, output = terminal:type(CTRL_C):finish()
    assert.matches("false\t[^\n]*interrupted!\ntrue\t4\nhook:\tnil", output)
    assert.equal(0, status)
  end)

  it("sets no hook until it is pressed", function()
    assert.equal(
      "nil\tnil\n",
      helpers.run_lua("print(debug.gethook(), (coroutine.wrap(debug.gethook)()))").out
    )
  end)

  it("clears the line, and an unfinished block", function()
    local terminal <close> = Terminal.prompt()
    terminal:type("x = 'typed'"):wait "typed'"
    terminal:type(CTRL_C):wait_for_prompt()
    terminal:enter "if true then x = 1"
    assert.matches("\n> $", (terminal:type(CTRL_C):wait_for_prompt()))
    assert.equal("nil", terminal:enter "x")
  end)

  it("leaves a history search", function()
    local terminal <close> = Terminal.prompt()
    terminal:type("\18"):wait "search"
    terminal:type(CTRL_C):wait_for_prompt()
    assert.equal("2", terminal:enter "1 + 1")
  end)
end)
