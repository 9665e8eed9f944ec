local helpers = require "spec.support.helpers"
local support = require "spec.ship.support"

-- Runs a command on a pretended machine, where only gcc is installed and apt-get prints its arguments.
local function on_bare_machine(changes, command, ...)
  local programs = {
    ["dpkg-query"] = "echo installed gcc; echo config-files libreadline-dev",
    ["apt-get"] = 'echo "$DEBIAN_FRONTEND apt-get $*"',
    ["pkg-config"] = "exit 1",
    sudo = 'printf "sudo "; exec "$@"',
    id = "echo 0",
  }
  local bin = support.folder "bin"
  for name, body in pairs(programs) do
    local script = helpers.temporary(name, "#!/bin/sh\n" .. (changes[name] or body))
    support.shell(bin, "install %s %s", script, name)
  end
  return support.try(helpers.root, "PATH=%s:$PATH " .. command, bin, ...)
end

describe("missing packages", function()
  local INSTALL = "scripts/packages.sh install gcc libreadline-dev lua5.4"

  it("are named and installed without a prompt", function()
    local result = on_bare_machine({}, INSTALL)
    assert.equal(0, result.status)
    assert.equal("Missing packages: libreadline-dev lua5.4\n", result.err)
    assert.matches(
      "\nnoninteractive apt%-get .*%-y .*install .*%-%-no%-remove libreadline%-dev lua5%.4\n$",
      result.out
    )
  end)

  it("are installed through sudo by anyone but root", function()
    assert.matches(
      "\nsudo noninteractive apt%-get .* install ",
      on_bare_machine({ id = "echo 1000" }, INSTALL).out
    )
  end)

  it("stop the work when they cannot be installed", function()
    local result = on_bare_machine({ ["apt-get"] = "exit 100" }, INSTALL)
    assert.equal(1, result.status)
    assert.matches("Try: apt-get install libreadline-dev lua5.4", result.err, 1, true)
  end)

  it("are the only reason to call apt-get", function()
    assert.same({ status = 0, out = "", err = "" }, on_bare_machine({}, "scripts/packages.sh install gcc"))
  end)

  it("include what the tools need, which make demo builds", function()
    local planned =
      support.shell(helpers.root, "make -n demo BUILD=%s | grep -v ^cc", helpers.temporary "build")
    assert.matches("packages.sh install [^\n]*lua%-argparse", planned)
    assert.matches("install [^\n]*cleave%-train", planned)
  end)

  -- pkg-config sees this machine's libraries, with one's description replaced.
  local function make_with(removed, added, version, target)
    local folder = support.folder "pkgconfig"
    support.shell(
      folder,
      "for d in $(pkg-config --variable pc_path pkg-config | tr : ' '); do cp -n $d/*.pc . 2>/dev/null; done; rm -f "
        .. removed
    )
    local description = ("Name: x\nDescription: x\nVersion: %s\nCflags: -DFROM_%s\n"):format(version, added)
    support.shell(folder, "cp %s %s.pc", helpers.temporary("pc", description), added)
    local build = helpers.temporary "build"
    return support.try(helpers.root, "PKG_CONFIG_LIBDIR=%s make BUILD=%s " .. target, folder, build, build)
  end

  it("do not include Lua where its description is lua.pc, as on Fedora", function()
    assert.matches(
      "-DFROM_lua ",
      make_with("lua*.pc", "lua", "5.4.6", "-n %s/obj/src/host/main.o").out,
      1,
      true
    )
  end)

  it("are named if they are too old", function()
    for name, case in pairs {
      lua = { "lua*.pc", "5.4.2", "5.4.3" },
      sqlite3 = { "sqlite3.pc", "3.26.0", "3.31" },
    } do
      local result = make_with(case[1], name, case[2], "%s/obj")
      assert.equal(2, result.status)
      assert.matches(">= " .. case[3], result.err, 1, true)
    end
  end)

  for target, package in pairs { all = "libreadline-dev", check = "lua-busted" } do
    it(("are only named by make %s"):format(target), function()
      local result = on_bare_machine({}, "make %s BUILD=%s", target, helpers.temporary "build")
      assert.equal(2, result.status)
      assert.matches(package, result.err:match "Missing packages: [^\n]*", 1, true)
      assert.not_matches("apt-get", result.out, 1, true)
    end)
  end
end)
