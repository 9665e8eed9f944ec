---@meta cleave.terminal
--- What the cleave executable gives its prompt. Other hosts have no such module.

--- Takes the line up to the cursor. Gives replacements for the word at its end, and that word, which
--- must not contain the character that comes before it.
---@alias cleave.Completer fun(before: string): string[], string

---@class cleave.terminal
---@field read fun(prompt: string, complete: cleave.Completer): string|false|nil False after Ctrl-C, nil at the end.
---@field remember fun(entry: string) Adds to Readline's history.
---@field call fun(f: function, handler: function): boolean, ... An `xpcall` that Ctrl-C can stop.
---@field glob fun(pattern: string): string[] Folders end in a slash.
---@field make_private_folders fun(path: string) Those that lead to the file.
local terminal = {}

return terminal
