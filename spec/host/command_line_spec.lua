-- The truth here is the real lua5.4.
local helpers = require "spec.support.helpers"

local quote = helpers.quote

describe("the command line", function()
  local folder = helpers.temporary "commands"

  setup(function()
    helpers.run { "mkdir", folder }
    local files = {
      ["args.lua"] = "for i = -4, #arg do print(i, arg[i]) end print(select('#', ...), ...)",
      ["fails.lua"] = "local function inner() error('boom') end\nlocal t = { f = inner }\nt.f()",
      ["broken.lua"] = "x = = 1",
      ["mod.lua"] = "return { answer = 42, name = ... }",
      ["shebang"] = "#!/usr/bin/env lua\nprint(debug.getinfo(1, 'l').currentline, ...)",
      ["-"] = "print 'the file named -'",
    }
    for name, source in pairs(files) do
      local file <close> = assert(io.open(folder .. "/" .. name, "w"))
      file:write(source)
    end
    -- Both are called `lua`, so that `arg` and messages can agree to the letter.
    helpers.run(
      ("cd %s && mkdir ours theirs && chmod +x shebang && ln -s %s ours/lua && ln -s $(command -v lua5.4) theirs/lua"):format(
        quote(folder),
        quote(helpers.executable)
      )
    )
  end)

  local function run(which, command)
    local result = helpers.run(("cd %s && PATH=$PWD/%s:$PATH && %s"):format(quote(folder), which, command))
    result.out = result.out:gsub("^cleave [%d.]+, ", "")
    result.err = result.err:gsub("(\nusage: [^\n]*).*", "%1")
    return result
  end

  for _, command in ipairs {
    "lua args.lua a 'b c' '' -e",
    "lua -W -e 'x=1' -- args.lua --help",
    "lua -e 'print(arg[0], #arg, ...)' -e'print(2)' --",
    "lua -e 'arg[1] = 5' args.lua 1 2",
    "lua -e 'arg = nil' args.lua",
    "./shebang one",
    "echo 'print(arg[0], ...)' | lua - a b",
    "echo 'print(1)' | lua",
    "echo 'error(1)' | lua",
    "echo 'error(1)' | lua -",
    "echo 'print(1)' | lua -lmod",
    "echo 'print(1)' | lua -v",
    "echo 'print(1)' | lua -e ''",
    "lua -- -",
    "lua -v args.lua",
    "lua -l mod -lm=mod -e 'print(mod.answer, m.name)'",
    'lua -l lfs -e \'print(lfs.attributes(".", "mode"))\'',
    "lua -e 'warn \"a\"' -W -e 'warn \"b\"'",
    "LUA_INIT='x = #arg' lua -e 'print(x)'",
    "LUA_INIT=@args.lua lua -e ''",
    "LUA_INIT='print(1)' LUA_INIT_5_4='error(2)' lua -e 'print(3)'",
    "LUA_INIT='print(1)' LUA_PATH=none lua -E -lmod -e 'print(mod.answer)'",
    "LUA_PATH='../?.lua;;' && export LUA_PATH && cd ours && lua -lmod -e 'print(mod.answer)'",
    "lua fails.lua",
    "lua broken.lua",
    "lua absent.lua",
    "lua -i fails.lua",
    "lua -e 'error {}'",
    "lua -e 'error()'",
    "lua -e 'error(setmetatable({}, { __tostring = function() return \"mine\" end }))'",
    "lua -e 'os.exit(7)'",
    "lua -e 'x = setmetatable({}, { __gc = function() print \"closed\" end })'",
    "lua -e",
    "lua -l -e",
    "lua -x",
    "lua -vi",
    "lua --nonsense",
    "lua -e 'f = coroutine.wrap(function(...) print(coroutine.yield(...)) end) print(f(1, nil)) f(2) f()'",
    "lua -e 'coroutine.wrap(function() local x <close> = setmetatable({}, { __close = error }) error(1) end)()'",
    "lua -e 'coroutine.wrap(function() error \"inside\" end)()'",
    "lua -e 'f = coroutine.wrap(function() f() end) f()'",
    "lua -e 'coroutine.wrap()'",
    "lua -e 'coroutine.resume(1)'",
    "lua -e 'coroutine.close(coroutine.running())'",
    "lua -e 'c = coroutine.create(coroutine.yield) print(coroutine.resume(c, 1)) print(coroutine.close(c))'",
  } do
    it("agrees with lua5.4: " .. command, function()
      local expected = run("theirs", command)
      assert.is_true(expected.status < 126, expected.err)
      assert.same(expected, run("ours", command))
    end)
  end

  it("has --help and --version", function()
    local help = run("ours", "lua --help")
    assert.equal(0, help.status)
    assert.matches("usage: lua [options]", help.out, 1, true)
    assert.same(run("ours", "lua -v"), run("ours", "lua --version"))
  end)

  it("finds its library through a link, whatever the paths say", function()
    local result = run("ours", "LUA_PATH=none LUA_CPATH=none lua -e 'print(cleave.version)'")
    assert.equal(require("cleave").version .. "\n", result.out)
  end)

  it("loads the library's bytecode only while that matches the source", function()
    local function loaded_after(steps)
      return run("ours", steps .. " && copy/cleave -e 'print(cleave)'").out
    end
    local compile = "echo 'return \"bytecode\"' > lua/cleave/init.lua && lua %s/scripts/precompile.lua "
      .. "copy/lib/cleave/bytecode $PWD/%s/lua lua/cleave/init.lua"
    run("ours", "mkdir -p lua/cleave copy/lua/cleave copy/lib/cleave/bytecode && cp ours/lua copy/cleave")
    run("ours", "echo 'return \"source\"' > copy/lua/cleave/init.lua && cp -r copy elsewhere")
    assert.equal("source\n", loaded_after(compile:format(quote(helpers.root), "elsewhere")))
    assert.equal("bytecode\n", loaded_after(compile:format(quote(helpers.root), "copy")))
    assert.equal("source\n", loaded_after "touch -d tomorrow copy/lua/cleave/init.lua")
  end)

  it("finds an installed library, and says when there is none", function()
    local lone = run("ours", "mkdir -p usr/bin && cp ours/lua usr/bin/cleave && usr/bin/cleave -e ''")
    assert.equal(1, lone.status)
    assert.matches("found no library", lone.err)
    local install = "mkdir -p usr/share/lua && ln -s %s/lua usr/share/lua/5.4 && usr/bin/cleave -e %s"
    local installed = run("ours", install:format(quote(helpers.root), quote "print(cleave, package.cpath)"))
    assert.matches(folder .. "/usr/lib/lua/5.4/?.so;", installed.out, 1, true)
  end)
end)
