---@meta

---@class cleave.native
---@field spawn fun(body: fun(parent: cleave.Channel)): cleave.Channel Forks a worker, which runs `body` and exits.
---@field wait fun(channels: cleave.Channel[], seconds: number): boolean[] Which have a message, or have ended.
---@field discard_output fun() Sends standard output to /dev/null.

--- Closing the parent's end kills the worker.
---@class cleave.Channel: userdata
---@field send fun(self: cleave.Channel, message: string)
---@field receive fun(self: cleave.Channel): string? Waits for a message; nil if the other end is gone.
---@field stop fun(self: cleave.Channel): string Kills the worker if it lives, and says how it ended.
---@field close fun(self: cleave.Channel)
