---@meta cleave.wire
--- The optional C module behind the Jupyter kernel.

---@class cleave.Socket: userdata

--- File descriptors. Only the server's side has `stdout` and `stderr`.
---@alias cleave.Pipes { input: integer, output: integer, stdout: integer?, stderr: integer? }

---@class cleave.wire
---@field bind fun(kind: "router"|"pub", address: string): cleave.Socket
---@field send fun(socket: cleave.Socket, frames: string[])
---@field receive fun(socket: cleave.Socket): string[]
---@field poll fun(watched: (cleave.Socket|integer)[], milliseconds: integer?): table<any, boolean>
---@field finish fun(sockets: cleave.Socket[])
---@field sign fun(key: string, text: string): string HMAC-SHA256, in hexadecimal.
---@field same fun(a: string, b: string): boolean
---@field base64 fun(bytes: string): string
---@field fork fun(): cleave.Pipes
---@field interrupt fun() Sends Ctrl-C to the evaluator.
---@field read fun(descriptor: integer): string?
---@field write fun(descriptor: integer, bytes: string, acknowledger: integer?)
---@field pid fun(): integer
local wire = {}

return wire
