---@meta

---@class cleave.native
---@field open_database fun(path: string): cleave.Database?, string?

---@class cleave.Database: userdata
---@field query fun(self: cleave.Database, sql: string, ...: string|number|nil): table[]?, string? Rows keyed by column name.
---@field close fun(self: cleave.Database)
