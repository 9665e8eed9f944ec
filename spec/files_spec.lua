local files = require "cleave.files"
local helpers = require "spec.support.helpers"

local function folder_with_file(content)
  local folder = helpers.temporary "folder"
  helpers.run { "mkdir", folder }
  files.write(folder .. "/file", content)
  return folder, folder .. "/file"
end

local function listing(folder)
  return helpers.run({ "ls", "-A", folder }).out
end

describe("files", function()
  it("replaces a file with a text, or with what a function puts", function()
    local folder, path = folder_with_file "old\0"
    assert.equal("old\0", files.read(path))
    files.write(path, function(put)
      put("a", "b")
      put "c"
    end)
    assert.equal("abc", helpers.read(path))
    assert.equal("file\n", listing(folder))
  end)

  it("leaves the old file and nothing else when the writer fails", function()
    local folder, path = folder_with_file "old"
    helpers.raises(function()
      files.write(path, function(put)
        put "half"
        error "gave up"
      end)
    end, "gave up")
    assert.equal("old", helpers.read(path))
    assert.equal("file\n", listing(folder))
  end)

  it("leaves the old file when there is no room for the new one", function()
    local folder, path = folder_with_file "old"
    local script = ('require("cleave.files").write(%q, ("x"):rep(100000))'):format(path)
    local command = "trap '' XFSZ; ulimit -f 8; %s -e %s"
    local result = helpers.run(command:format(helpers.quote(helpers.executable), helpers.quote(script)))
    assert.matches("cannot write " .. path .. ": File too large", result.err, 1, true)
    assert.equal("old", helpers.read(path))
    assert.equal("file\n", listing(folder))
  end)

  it("leaves the old file when the process is killed halfway", function()
    local _, path = folder_with_file "old"
    local script = ([[
      require("cleave.files").write(%q, function(put)
        put(("x"):rep(100000))
        os.execute "kill -9 $PPID"
      end)]]):format(path)
    local result =
      helpers.run(("%s -e %s || exit"):format(helpers.quote(helpers.executable), helpers.quote(script)))
    assert.equal(128 + 9, result.status)
    assert.equal("old", helpers.read(path))
  end)

  it("keeps the mode, and follows links even to a file that is not there yet", function()
    local folder, path = folder_with_file "old"
    helpers.run(
      ("cd %s && chmod 640 file && ln -s file link && ln -s new early"):format(helpers.quote(folder))
    )
    files.write(folder .. "/link", "through")
    files.write(folder .. "/early", "made")
    assert.equal("through", helpers.read(path))
    assert.equal("made", helpers.read(folder .. "/new"))
    local modes = helpers.run { "stat", "-c", "%a %F", path, folder .. "/link" }
    assert.equal("640 regular file\n777 symbolic link\n", modes.out)
  end)

  it("writes /dev/stdout in step with print, even when that is a file", function()
    local path = helpers.temporary "out"
    local script = helpers.temporary(
      "script.lua",
      [[
      local files = require "cleave.files"
      io.write "1"
      files.write("/dev/stdout", "2")
      files.replace("/dev/stdout", function(temporary) files.write(temporary, "3") end)
      io.write "4"]]
    )
    helpers.run(
      ("%s %s >%s"):format(helpers.quote(helpers.executable), helpers.quote(script), helpers.quote(path))
    )
    assert.equal("1234", helpers.read(path))
  end)

  it("says why a path cannot be used", function()
    local folder = folder_with_file ""
    helpers.run { "ln", "-s", "loop", folder .. "/loop" }
    for path, reason in pairs {
      [folder] = "Is a directory",
      [folder .. "/absent/file"] = "No such file or directory",
      [folder .. "/loop"] = "Too many levels of symbolic links",
      [folder .. "/" .. ("x"):rep(5000)] = "File name too long",
      [folder .. "/a\0b"] = "expected the path of a file",
      [true] = "expected the path of a file",
    } do
      helpers.raises(function()
        files.write(path, "x")
      end, reason)
      helpers.raises(function()
        files.read(path)
      end, reason)
    end
  end)
end)
