local helpers = require "spec.support.helpers"
local support = require "spec.ship.support"

local it_unsanitized = support.unsanitized(it, pending)

local function run_host(command, ...)
  local paths = "export OMP_NUM_THREADS=4 LUA_PATH=%s/?.lua\\;%s/?/init.lua LUA_CPATH=%s/lib/?.so; "
  local lua = helpers.root .. "/lua"
  return support.shell(support.folder "host", paths .. command, lua, lua, helpers.build, ...)
end

local TRAIN = [[
  local cleave = require "cleave"
  local train, test = cleave.datasets.digits():split { test = 0.5 }
  local scores = {}
  for i, model in ipairs { cleave.perceptron(), cleave.mlp { epochs = 10 }, cleave.svm() } do
    scores[i] = cleave.pipeline({ cleave.standardize(), model }):fit(train):score(test)
    assert(scores[i] > 0.7)
  end
  assert(not pcall(cleave.load, "no such file"))
  io.write(("%a %a %a\n"):format(table.unpack(scores)))
]]

describe("in stock lua5.4, the module", function()
  local function run_stock(source)
    return run_host("lua5.4 %s", helpers.temporary("script.lua", source))
  end

  it_unsanitized("gives the executable's results", function()
    assert.equal(helpers.run_lua(TRAIN).out, run_stock(TRAIN))
  end)

  it_unsanitized("sets no globals and loads no Readline or Lua of its own", function()
    local out = run_stock [[
      setmetatable(_G, { __newindex = function(_, name) error("set the global " .. name) end })
      local cleave = require "cleave"
      for _ in pairs(cleave) do end -- loads every part
      print(#cleave.sweep { model = cleave.svm(), data = cleave.datasets.iris(), space = { C = { 1, 2 } } }.trials)
    ]]
    assert.equal("2\n", out)
    local libraries = support.shell(helpers.build, "ldd lib/cleave/native.so")
    assert.matches("libz", libraries)
    assert.not_matches("readline", libraries)
    assert.not_matches("liblua", libraries)
  end)

  it_unsanitized("lets the process exit cleanly while its threads still spin", function()
    local script = 'local cleave = require "cleave"; cleave.svm():fit(cleave.datasets.digits())'
    local runs = "for run in $(seq 10); do OMP_NUM_THREADS=2 lua5.4 -e %s; echo $?; done"
    assert.equal(("0\n"):rep(10), run_host(runs, script))
  end)
end)

describe("in a C host, the module", function()
  it_unsanitized("runs the example of docs/embedding.md", function()
    local page = helpers.read "docs/embedding.md"
    local source = helpers.temporary("host.c", page:match "```c\n(.-)```")
    assert.equal("setosa\n", run_host("cp %s host.c && " .. page:match "```sh\n(.-)\n```", source))
  end)

  it("works in two states at once, outlives one of them and leaves signal handlers alone", function()
    local out = run_host("%s/checks/two_states %s", helpers.build, helpers.temporary("script.lua", TRAIN))
    assert.equal(helpers.run_lua(TRAIN).out:rep(3) .. "the host finished\n", out)
  end)
end)
