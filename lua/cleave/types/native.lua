---@meta cleave.native
--- The C module. The other files in this folder add the parts of their bindings.

---@class cleave.native
---@field version string
---@field isa string
---@field max_threads integer
---@field parallel_seconds fun(): number Spent in loops on several threads so far.
---@field threads fun(count: integer?): integer
---@field clock fun(): number
---@field cpu_quota fun(): number CPUs' worth of time that the process may use; math.huge for any.
---@field memory_limit fun(): integer Bytes that the process may use.
---@field memory_budget fun(): integer Its share of them, for sizing caches.
---@field share_memory fun(processes: integer): integer Sets how many processes share; gives the last number.
---@field terminal_size fun(stream: "stdin"|"stdout"|"stderr"): integer?, integer? Columns and rows; nothing off a terminal.
---@field user_position fun(): string "file:line: " of the innermost frame outside the library.
---@field set_library_prefix fun(prefix: string)
---@field typename fun(value: any): string? The `__name` of one of our objects.
---@field members fun(object: userdata): table, table? Its methods and its fields.
---@field pin fun(...: any): any Keeps objects from closing or changing until the result is closed.
---@field check_unpinned fun(value: any) Raises if it is a pinned object.
---@field random fun(seed: integer, stream: integer?): cleave.Random
---@field random_methods table
---@field bytes_before fun(a: string, b: string): boolean
---@field column fun(numbers: number[]): cleave.Matrix
---@field values fun(matrix: cleave.Matrix): number[] The stored values, row by row.
---@field choose_labels fun(scores: cleave.Matrix, classes: any[], eligible: integer[]): any[]
local native = {}

---@class cleave.Random: userdata
---@field uniform fun(self: cleave.Random, rows: integer?, cols: integer?): any In (0, 1); a matrix if sizes are given.
---@field normal fun(self: cleave.Random, rows: integer?, cols: integer?): any
---@field integer fun(self: cleave.Random, low: integer, high: integer): integer
---@field shuffle fun(self: cleave.Random, list: any[]): any[] In place.

return native
