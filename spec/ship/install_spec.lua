local helpers = require "spec.support.helpers"
local support = require "spec.ship.support"

local shell = support.shell
local it_unsanitized = support.unsanitized(it, pending)
local version = require("cleave").version

-- Every route starts from the archive of `make dist`, which shows that it is complete.
local function unpack_sources()
  local folder = support.folder "sources"
  shell(helpers.root, "make dist BUILD=%s", folder)
  shell(folder, "tar -xf cleave-%s.tar.gz", version)
  return folder .. "/cleave-" .. version
end

-- The suite's objects, dated ahead so that make links them instead of compiling everything again.
local function lend_objects(build)
  shell(helpers.build, "mkdir %s && cp -R obj %s", build, build)
  shell(build, "find obj -name '*.o' -exec touch -d '+1 hour' {} +")
end

local function new_checkout()
  local checkout = unpack_sources()
  lend_objects(checkout .. "/build")
  return checkout
end

local function remove(folder)
  shell(helpers.build, "rm -rf %s", folder)
end

local function files_under(folder)
  return shell(folder, "find . ! -type d")
end

local function assert_works(prefix, demo)
  local elsewhere = support.folder "elsewhere"
  local lua, bin = prefix .. "/share/lua/5.4", prefix .. "/bin"
  local source = 'print(debug.getinfo(cleave.datasets.iris, "S").source)'
  assert.equal(
    ("@%s/cleave/data/datasets.lua\n"):format(lua),
    shell(elsewhere, "%s/cleave -e %s", bin, source)
  )
  assert.matches("gamma", shell(elsewhere, "%s/cleave %s", bin, demo))

  local iris = lua .. "/cleave/data/bundled/iris.csv"
  shell(elsewhere, "%s/cleave-train %s -o iris.cleave", bin, iris)
  assert.matches("virginica", shell(elsewhere, "%s/cleave-predict iris.cleave %s", bin, iris))

  local stock = "LUA_PATH=%s/?.lua\\;%s/?/init.lua LUA_CPATH=%s/lib/lua/5.4/?.so lua5.4 -e %s"
  local predict = 'print(require("cleave").load_model("iris.cleave"):predict { 5.1, 3.5, 1.4, 0.2 })'
  assert.equal("setosa\n", shell(elsewhere, stock, lua, lua, prefix, predict))
  assert.matches("---@meta", helpers.read(lua .. "/cleave/types/native.lua"), 1, true)
end

describe("make install", function()
  it_unsanitized("gives a copy that works with the checkout gone", function()
    local checkout, prefix = new_checkout(), helpers.temporary "my prefix"
    shell(checkout, "umask 077 && make install PREFIX=%s", prefix)
    local built_mpi = shell(checkout, "find build/lib -name mpi.so -printf %%f")
    remove(checkout)
    assert_works(prefix, prefix .. "/share/doc/cleave/demo.lua")
    assert.equal(built_mpi, shell(prefix, "find lib -name mpi.so -printf %%f"))
    assert.equal(helpers.read "docs/cleave.1", helpers.read(prefix .. "/share/man/man1/cleave.1"))
    assert.equal("", shell(prefix, "find . ! -perm -o=r"))
  end)

  it_unsanitized("stages under DESTDIR, replaces an older copy, and is undone by make uninstall", function()
    local checkout, stage = new_checkout(), support.folder "stage"
    local prefix = helpers.temporary "prefix"
    local staged = stage .. prefix
    shell(stage, "install -D /dev/null %s/share/lua/5.4/cleave/stale.lua", staged)
    shell(stage, "install -D /dev/null %s/share/lua/5.4/other.lua", staged)
    shell(checkout, "make install PREFIX=%s DESTDIR=%s", prefix, stage)
    assert.is_nil(io.open(prefix))
    assert.not_matches("stale.lua", files_under(staged), 1, true)
    assert.equal("", shell(stage, "grep -rlF %s . || true", stage))
    assert.equal(version .. "\n", shell(staged, "bin/cleave -e 'print(cleave.version)'"))
    shell(checkout, "make uninstall PREFIX=%s DESTDIR=%s", prefix, stage)
    assert.equal("./share/lua/5.4/other.lua\n", files_under(staged))
  end)
end)

describe("make deb", function()
  it_unsanitized("builds a package that dpkg installs and removes", function()
    local checkout, root = new_checkout(), support.folder "root"
    shell(checkout, "make deb")
    local depends = shell(checkout, "dpkg-deb --field build/cleave_*.deb Depends")
    assert.matches("liblua5.4", depends, 1, true)
    assert.matches("lua-argparse", depends, 1, true)
    assert.not_matches("mpi", depends)

    local dpkg = "PATH=$PATH:/usr/sbin:/sbin dpkg --root=%s --log=/dev/null --force-not-root --force-depends "
    shell(root, "mkdir -p var/lib/dpkg/updates && touch var/lib/dpkg/status")
    shell(checkout, dpkg .. "--install build/cleave_*.deb", root)
    remove(checkout)
    local copyright = helpers.read(root .. "/usr/share/doc/cleave/copyright")
    for package in depends:gmatch "%f[%w]l[%w.-]+" do
      assert.matches(package, copyright, 1, true)
    end
    assert.matches("\\-\\-target COL", shell(root, "zcat usr/share/man/man1/cleave-train.1.gz"), 1, true)
    assert.matches("\\-\\-bare", shell(root, "zcat usr/share/man/man1/cleave-predict.1.gz"), 1, true)
    assert_works(root .. "/usr", root .. "/usr/share/doc/cleave/demo.lua")
    shell(root, dpkg .. "--purge cleave", root)
    assert.not_matches("./usr/", files_under(root), 1, true)
  end)
end)

describe("the rockspec", function()
  local LUAROCKS = "luarocks --lua-version 5.4 --tree %s "

  local function assert_rock_works(tree)
    local rock = shell(tree, LUAROCKS .. "show --rock-dir cleave", tree):match "[^\n]+"
    assert_works(tree, rock .. "/share/doc/cleave/demo.lua")
    shell(tree, LUAROCKS .. "remove cleave", tree)
    assert.not_matches("cleave", files_under(tree))
  end

  it_unsanitized("installs from the checkout", function()
    local checkout, tree = new_checkout(), helpers.temporary "user.luarocks"
    shell(checkout, LUAROCKS .. "make", tree)
    remove(checkout)
    assert_rock_works(tree)
  end)

  it_unsanitized("installs from a local git URL", function()
    local repository, tree, build =
      unpack_sources(), helpers.temporary "user.luarocks", helpers.temporary "build"
    local git = "GIT_CONFIG_GLOBAL=/dev/null git -c user.name=spec -c user.email=spec@localhost "
    shell(repository, git .. "init && " .. git .. "add . && " .. git .. "commit -m sources")
    shell(repository, "make rockspec")
    lend_objects(build)
    shell(repository, "BUILD=%s " .. LUAROCKS .. "install build/cleave-scm-1.rockspec", build, tree)
    remove(repository)
    remove(build)
    assert_rock_works(tree)
  end)
end)
