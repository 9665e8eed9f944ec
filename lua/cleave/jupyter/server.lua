--- The kernel's server: it answers Jupyter's sockets, hands the requests that need the user's
--- variables to the evaluator, and publishes what that prints.
local Link = require "cleave.jupyter.link"
local messages = require "cleave.jupyter.messages"
local native = require "cleave.native"
local tables = require "cleave.tables"
local wire = require "cleave.wire"

---@class cleave.Server
---@field sockets table<string, cleave.Socket>
---@field signer cleave.Signer
---@field link cleave.Link
---@field current? cleave.Request The last one given to the evaluator, to which output belongs.
---@field busy? boolean
---@field unfinished table<string, string> For each stream, the bytes of a character that a read cut.
local Server = {}
Server.__index = Server

--- Output is gathered for this long between messages, since Jupyter drops a faster flood.
local GATHER_MILLISECONDS = 20

local CHANNELS = { shell = "router", control = "router", stdin = "router", hb = "router", iopub = "pub" }
local EVALUATED =
  tables.positions { "execute_request", "complete_request", "inspect_request", "is_complete_request" }

--- The replies that never change.
local FIXED = {
  kernel_info_request = {
    status = "ok",
    protocol_version = messages.PROTOCOL,
    implementation = "cleave",
    implementation_version = native.version,
    banner = "cleave " .. native.version,
    help_links = {},
    language_info = { name = "lua", version = "5.4", mimetype = "text/x-lua", file_extension = ".lua" },
  },
  comm_info_request = { status = "ok", comms = Link.empty_object() },
  history_request = { status = "ok", history = {} },
}

---@param kind string
---@param content table|string A string is JSON already.
---@param parent? cleave.Request
function Server:publish(kind, content, parent)
  wire.send(self.sockets.iopub, self.signer:encode({ kind }, kind, content, parent))
end

---@param name "stdout"|"stderr"
---@return boolean open
function Server:publish_stream(name)
  local bytes = wire.read(self.link.pipes[name] --[[@as integer]])
  if not bytes then
    return false
  end
  bytes = (self.unfinished[name] or "") .. bytes
  local last = bytes:find("[\xC2-\xF4][\x80-\xBF]*$", -3)
  local cut = last and not utf8.len(bytes, last) and last or #bytes + 1
  self.unfinished[name] = bytes:sub(cut)
  self:publish("stream", { name = name, text = Link.as_text(bytes:sub(1, cut - 1)) }, self.current)
  return true
end

--- Publishes what the evaluator has printed. One read takes all that a pipe can hold.
function Server:publish_output()
  for _, name in ipairs { "stdout", "stderr" } do
    local descriptor = self.link.pipes[name]
    if wire.poll({ descriptor }, 0)[descriptor] and not self:publish_stream(name) then
      self:exit(false)
    end
  end
end

--- The evaluator is killed when this process ends.
---@param success boolean
function Server:exit(success)
  wire.finish(tables.map(tables.sorted_keys(self.sockets), function(channel)
    return self.sockets[channel]
  end))
  os.exit(success)
end

--- Serves the heartbeat, the control channel and the output, until `wanted` can be read.
---@param wanted cleave.Socket|integer
function Server:wait_for(wanted)
  local sockets, pipes = self.sockets, self.link.pipes
  repeat
    local ready = wire.poll { wanted, sockets.hb, sockets.control, pipes.stdout, pipes.stderr }
    if ready[sockets.hb] then
      wire.send(sockets.hb, wire.receive(sockets.hb))
    end
    if ready[sockets.control] then
      self:serve "control"
    end
    if ready[pipes.stdout] or ready[pipes.stderr] then
      wire.poll({ wanted }, GATHER_MILLISECONDS)
    end
    self:publish_output()
  until ready[wanted]
end

--- Has the evaluator answer. Meanwhile it may send things to publish, each of which is acknowledged
--- so that it keeps its place among the printed text.
---@param request cleave.Request
---@return string json
---@return boolean? failed
function Server:evaluate(request)
  self.current, self.busy = request.kind == "execute_request" and request or self.current, true
  local content = request.content
  self.link:send {
    kind = request.kind,
    code = type(content.code) == "string" and content.code or "",
    cursor = math.tointeger(content.cursor_pos),
    silent = content.silent == true,
    counted = content.store_history ~= false and not content.silent,
  }
  while true do
    self:wait_for(self.link.pipes.input)
    local answer = self.link:receive() or self:exit(false) --[[@as table]]
    if not answer.publish then
      self.busy = false
      return answer.json, answer.failed
    end
    self:publish(answer.publish, answer.json, request)
    self.link:acknowledge()
  end
end

--- The content of the reply, or nil for a request that has none here.
---@param request cleave.Request
---@param channel string
---@param aborting? boolean
---@return table|string|nil content
---@return boolean? failed
function Server:answer(request, channel, aborting)
  if request.kind == "execute_request" and aborting then
    return { status = "aborted" }
  elseif EVALUATED[request.kind] and channel == "shell" then
    return self:evaluate(request)
  elseif request.kind == "interrupt_request" then
    if self.busy then
      wire.interrupt()
    end
    return { status = "ok" }
  elseif request.kind == "shutdown_request" then
    return { status = "ok", restart = request.content.restart == true }
  end
  return FIXED[request.kind]
end

--- Reads and answers one request.
---@param channel "shell"|"control"
---@param aborting? boolean Whether cells are refused, since one before them failed.
function Server:serve(channel, aborting)
  local socket = self.sockets[channel]
  local request, fault = self.signer:decode(wire.receive(socket))
  if not request then
    io.stderr:write("cleave: ignored a message, as ", fault, "\n")
    return
  end
  self:publish("status", { execution_state = "busy" }, request)
  local content, failed = self:answer(request, channel, aborting)
  -- Cells that wait behind a failed one are dropped. Those sent after its reply are meant to run.
  while failed and request.content.stop_on_error ~= false and wire.poll({ socket }, 0)[socket] do
    self:serve(channel, true)
  end
  if content then
    local kind = request.kind:gsub("request$", "reply")
    wire.send(socket, self.signer:encode(request.routes, kind, content, request))
  end
  self:publish("status", { execution_state = "idle" }, request)
  if request.kind == "shutdown_request" then
    self:exit(true)
  end
end

local server = {}

---@param connection cleave.Connection
---@param pipes cleave.Pipes
function server.run(connection, pipes)
  local self =
    { sockets = {}, signer = messages.signer(connection.key), link = Link.new(pipes), unfinished = {} }
  setmetatable(self, Server)
  for channel, kind in pairs(CHANNELS) do
    self.sockets[channel] = wire.bind(kind, messages.address(connection, channel))
  end
  local shell = self.sockets.shell
  self:publish("status", { execution_state = "starting" })
  while true do
    self:wait_for(shell)
    self:serve "shell"
  end
end

return server
