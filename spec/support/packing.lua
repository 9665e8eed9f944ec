-- Packs files with the usual programs.
local helpers = require "spec.support.helpers"

local packing = {}

function packing.compressed(program, content)
  return helpers.run(program .. " -c", content).out
end

-- The bytes of an archive of { [path] = content }. The command runs in their folder.
function packing.archive(files, command)
  local folder = helpers.temporary "folder"
  for path, content in pairs(files) do
    helpers.run { "install", "-D", helpers.temporary("member", content), folder .. "/" .. path }
  end
  local made = helpers.run(("cd %s && %s"):format(helpers.quote(folder), command or "zip -qr - ."))
  assert(made.status == 0, made.err)
  return made.out
end

return packing
