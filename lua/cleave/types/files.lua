---@meta

---@class cleave.native
---@field draft fun(target: string): cleave.Draft?, string The draft and its path, or nil and the reason.
---@field file_kind fun(path: string): "file"|"stdout"|"stderr"|"stream"|"folder" A path that does not exist is a "file".
---@field same_file fun(a: string, b: string): boolean

--- An empty file beside its target. Closing it removes the file, unless it was committed.
---@class cleave.Draft: userdata
---@field commit fun(self: cleave.Draft): boolean?, string? Flushes it to disk and renames it over the target.
