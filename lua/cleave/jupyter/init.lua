--- `cleave --install-kernel` and `cleave --kernel FILE`.
---
--- The kernel is two processes. The server owns the sockets, so it can answer a heartbeat or an
--- interrupt at any time. The evaluator runs the cells. It is forked before ZeroMQ starts a thread,
--- so a sweep can fork it in turn.
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local terminal = require "cleave.terminal"

local jupyter = {}

local function require_wire()
  if not package.searchpath("cleave.wire", package.cpath) then
    errors.raise "this cleave was built without its Jupyter kernel; install libzmq3-dev and nettle-dev, and run make again"
  end
  return require "cleave.wire"
end

--- Where Jupyter looks for this user's kernels.
---@return string
local function data_folder()
  local shared = (os.getenv "XDG_DATA_HOME" or ""):match "^/.*" or files.expand "~/.local/share"
  return (os.getenv "JUPYTER_DATA_DIR" or ""):match ".+" or shared .. "/jupyter"
end

---@param executable string
function jupyter.install(executable)
  require_wire()
  local folder = data_folder() .. "/kernels/cleave"
  terminal.make_private_folders(folder .. "/")
  local kernel = {
    argv = { executable, "--kernel", "{connection_file}" },
    display_name = "cleave",
    language = "lua",
    interrupt_mode = "message",
  }
  files.write(folder .. "/kernel.json", native.to_json(kernel) .. "\n")
  print(("Installed the Jupyter kernel cleave in %s"):format(folder))
end

---@param path string The connection file, in which Jupyter gives the ports and the key.
function jupyter.run(path)
  local wire = require_wire()
  local connection = require("cleave.jupyter.messages").read_connection(path)
  local pipes = wire.fork()
  if pipes.stdout then
    require("cleave.jupyter.server").run(connection, pipes)
  else
    require("cleave.jupyter.evaluator").run(pipes)
  end
end

return jupyter
