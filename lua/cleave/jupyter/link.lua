--- The pipes between the kernel's two processes. Each message is one line of JSON.
local native = require "cleave.native"
local wire = require "cleave.wire"

---@class cleave.Link
---@field pipes cleave.Pipes
local Link = {}
Link.__index = Link

local OBJECT = {}

--- A table that JSON writes as {}, where a plain empty one is [].
---@return table
function Link.empty_object()
  return setmetatable({}, OBJECT)
end

--- JSON holds only valid UTF-8, and Jansson no NUL, so each other byte becomes U+FFFD.
---@param bytes string
---@return string
function Link.as_text(bytes)
  local pieces, from = {}, 1
  repeat
    local _, invalid = utf8.len(bytes, from)
    pieces[#pieces + 1] = bytes:sub(from, (invalid or 0) - 1)
    from = (invalid or 0) + 1
  until not invalid
  return (table.concat(pieces, "\u{FFFD}"):gsub("%z", "\u{FFFD}"))
end

---@param pipes cleave.Pipes
---@return cleave.Link
function Link.new(pipes)
  return setmetatable({ pipes = pipes }, Link)
end

---@param head table
---@param content? table
---@return string
local function line_of(head, content)
  head.json = content and native.to_json(content)
  return native.to_json(head) .. "\n"
end

--- The two sides take turns, so a pipe never holds more than one line.
---@param head table Without empty objects, which would arrive as lists.
---@param content? table Arrives as JSON text, in the field `json`.
function Link:send(head, content)
  wire.write(self.pipes.output, line_of(head, content))
end

--- Sends, and waits for an acknowledgement. One C call does both, so Ctrl-C cannot come between them.
---@param head table
---@param content table
function Link:exchange(head, content)
  wire.write(self.pipes.output, line_of(head, content), self.pipes.input)
end

function Link:acknowledge()
  wire.write(self.pipes.output, "\n")
end

--- Waits for a whole message. Gives nil if the other side has ended.
---@return table?
function Link:receive()
  local pieces = {}
  repeat
    local piece = wire.read(self.pipes.input)
    if not piece then
      return nil
    end
    pieces[#pieces + 1] = piece
  until piece:sub(-1) == "\n"
  return native.from_json(table.concat(pieces))
end

return Link
