--- Jupyter's messages on the wire (protocol 5.3): routing frames, a delimiter, a signature, and then
--- the header, the parent's header, the metadata and the content, each as JSON.
local errors = require "cleave.errors"
local files = require "cleave.files"
local native = require "cleave.native"
local tables = require "cleave.tables"
local wire = require "cleave.wire"

---@class cleave.Connection
---@field transport string
---@field ip string
---@field key string
---@field signature_scheme? string
---@field [string] any The ports, such as `shell_port`.

---@class cleave.Request
---@field kind string Such as "execute_request".
---@field content table
---@field routes string[] The frames that lead back to the sender.
---@field header string As it was sent.

local messages = { PROTOCOL = "5.3" }

local DELIMITER = "<IDS|MSG>"

---@param path string
---@return cleave.Connection
function messages.read_connection(path)
  local parsed, connection = pcall(native.from_json, files.read(path), true)
  if not (parsed and type(connection.key) == "string" and connection.ip and connection.shell_port) then
    errors.raise("%s is not a Jupyter connection file", path)
  elseif (connection.signature_scheme or "hmac-sha256") ~= "hmac-sha256" then
    errors.raise("%s: the kernel signs with hmac-sha256, not %s", path, connection.signature_scheme)
  end
  return connection
end

---@param connection cleave.Connection
---@param channel string
---@return string
function messages.address(connection, channel)
  local form = connection.transport == "ipc" and "%s://%s-%s" or "%s://%s:%s"
  return form:format(connection.transport, connection.ip, connection[channel .. "_port"])
end

--- Signs and checks the messages of one connection.
---@class cleave.Signer
---@field key string Empty if the user has turned signing off.
---@field session string
---@field sent integer
---@field seen table<string, boolean> The signatures received, so that none is obeyed twice.
local Signer = {}
Signer.__index = Signer

---@param key string
---@return cleave.Signer
function messages.signer(key)
  local session = ("%016x"):format(math.random(0))
  return setmetatable({ key = key, session = session, sent = 0, seen = {} }, Signer)
end

---@param parts string[]
---@return string
function Signer:sign(parts)
  return self.key == "" and "" or wire.sign(self.key, table.concat(parts))
end

--- Gives the request, or nil and why it is refused.
---@param frames string[]
---@return cleave.Request?, string?
function Signer:decode(frames)
  local at = tables.positions(frames)[DELIMITER]
  if not at or #frames < at + 5 then
    return nil, "it lacks parts"
  end
  local signature, parts = frames[at + 1], table.move(frames, at + 2, at + 5, 1, {})
  if not wire.same(signature, self:sign(parts)) then
    return nil, "its signature is wrong"
  elseif self.seen[signature] then
    return nil, "it was sent before"
  end
  self.seen[signature] = self.key ~= ""
  local parsed, both = pcall(native.from_json, ("[%s,%s]"):format(parts[1], parts[4]), true)
  if
    not (
      parsed
      and type(both[1]) == "table"
      and type(both[1].msg_type) == "string"
      and type(both[2]) == "table"
    )
  then
    return nil, "its JSON is damaged"
  end
  return {
    kind = both[1].msg_type,
    content = both[2],
    routes = table.move(frames, 1, at - 1, 1, {}),
    header = parts[1],
  }
end

---@param routes string[]
---@param kind string
---@param content table|string A string is JSON already.
---@param parent? cleave.Request
---@return string[] frames
function Signer:encode(routes, kind, content, parent)
  self.sent = self.sent + 1
  local header = native.to_json {
    msg_id = ("%s_%d"):format(self.session, self.sent),
    session = self.session,
    username = "cleave",
    date = os.date "!%Y-%m-%dT%H:%M:%S.000000Z",
    msg_type = kind,
    version = messages.PROTOCOL,
  }
  local json = type(content) == "string" and content or native.to_json(content --[[@as table]])
  local parts = { header, parent and parent.header or "{}", "{}", json }
  return tables.append(tables.merge(routes), { DELIMITER, self:sign(parts), table.unpack(parts) })
end

return messages
